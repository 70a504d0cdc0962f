"""Make a checkpoint of each kind of model in DIR, with a real model's shape and random weights.

The `first_*` cases run on them, given DIR in WARPWEFT_BENCH_MODELS.
"""

import argparse
import json
from pathlib import Path

import torch
import transformers as hf

END = 50257


def write(path: Path, settings: object) -> None:
    path.write_text(json.dumps(settings))


def write_tokenizer(folder: Path, end: int) -> None:
    """Every word is unknown, which the timings do not depend on."""
    word, ending = {"Sequence": {"id": "A", "type_id": 0}}, {"SpecialToken": {"id": "end", "type_id": 0}}
    processor = {
        "type": "TemplateProcessing",
        "single": [word, ending],
        "pair": [word, ending],
        "special_tokens": {"end": {"id": "end", "ids": [end], "tokens": ["end"]}},
    }
    model = {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
    write(
        folder / "tokenizer.json",
        {"model": model, "pre_tokenizer": {"type": "Whitespace"}, "post_processor": processor},
    )


def text(folder: Path) -> None:
    """SmolLM2-135M."""
    config = hf.LlamaConfig(
        vocab_size=49152,
        hidden_size=576,
        intermediate_size=1536,
        num_hidden_layers=30,
        num_attention_heads=9,
        num_key_value_heads=3,
        tie_word_embeddings=True,
    )
    hf.LlamaForCausalLM(config).to(torch.bfloat16).save_pretrained(folder)


def vision(folder: Path) -> None:
    """ViT-B/16."""
    hf.ViTForImageClassification(hf.ViTConfig(num_labels=1000)).save_pretrained(folder)
    write(folder / "preprocessor_config.json", {})


def audio(folder: Path) -> None:
    """Whisper tiny, with room for 32 tokens, since random weights never end a text."""
    hf.WhisperForConditionalGeneration(hf.WhisperConfig(max_target_positions=35)).save_pretrained(folder)
    rules = {"decoder_start_token_id": END + 1, "eos_token_id": END, "no_timestamps_token_id": END + 106}
    write(folder / "generation_config.json", rules)
    write_tokenizer(folder, END)


def clip(folder: Path) -> None:
    """CLIP ViT-B/32."""
    config = hf.CLIPConfig()
    hf.CLIPModel(config).save_pretrained(folder)
    write(folder / "preprocessor_config.json", {})
    write_tokenizer(folder, config.text_config.eos_token_id)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path)
    folder = parser.parse_args().folder
    for make in [text, vision, audio, clip]:
        make(folder / make.__name__)


if __name__ == "__main__":
    main()
