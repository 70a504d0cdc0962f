//! A Llama as GGUF describes it.

use warpweft_tensor::Pairing;

use super::config::{Config, Rope, Stretch};
use crate::{Result, checkpoint::Index, metadata::Metadata};

/// The weight that holds what each frequency is divided by, as for Llama 3.
pub(super) const FREQUENCY_FACTORS: &str = "rope_freqs.weight";

/// The parts of transformers' names, and GGUF's for them.
const NAMES: [(&str, &str); 13] = [
    ("model.embed_tokens", "token_embd"),
    ("model.norm", "output_norm"),
    ("lm_head", "output"),
    ("model.layers", "blk"),
    ("input_layernorm", "attn_norm"),
    ("post_attention_layernorm", "ffn_norm"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.o_proj", "attn_output"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
];

pub(super) fn stored_names(name: &str) -> Vec<String> {
    vec![NAMES.iter().fold(name.to_owned(), |name, (theirs, ours)| name.replace(theirs, ours))]
}

impl Config {
    pub(super) fn from_gguf(metadata: &Metadata, index: &Index) -> Result<Self> {
        let architecture = metadata.required("general.architecture", Metadata::text)?;
        let pairing = match architecture {
            "llama" => Pairing::Neighbors,
            "qwen2" => Pairing::Halves,
            other => return Err(metadata.unsupported(format!("the architecture {other:?}"), "llama, qwen2")),
        };
        let key = |name| format!("{architecture}.{name}");
        let (size, number) = (|name| metadata.size(&key(name)), |name| metadata.number(&key(name)));
        let required = |name| metadata.required(&key(name), Metadata::size);
        if let Some(count @ 2..) = metadata.size("split.count")? {
            return Err(metadata
                .unsupported(format!("a model split over {count} files"), "one file; merge them first"));
        }
        if let Some(count @ 1..) = size("expert_count")? {
            return Err(metadata.unsupported(format!("a mixture of {count} experts"), "dense models"));
        }
        if let Some(name) = index.names().find(|name| name.contains(".ffn_") && name.ends_with(".bias")) {
            return Err(
                metadata.unsupported(format!("the weight {name}"), "feed-forward layers without biases")
            );
        }

        let (hidden, heads) = (required("embedding_length")?, required("attention.head_count")?);
        let head_width = size("attention.key_length")?.unwrap_or(hidden / heads.max(1));
        if let Some(turned) = size("rope.dimension_count")?.filter(|&turned| turned != head_width) {
            return Err(metadata
                .unsupported(format!("turning {turned} of a head's {head_width} values"), "whole heads"));
        }
        let factor = match metadata.text(&key("rope.scaling.type"))?.unwrap_or("linear") {
            "none" => None,
            "linear" => number("rope.scaling.factor")?
                .or(number("rope.scale_linear")?)
                .filter(|&factor| factor != 0.0),
            other => return Err(metadata.unsupported(format!("the rope scaling {other:?}"), "none, linear")),
        };
        let Some(&[vocabulary, _]) = index.shape("token_embd.weight") else {
            return Err(metadata.damaged("the weight token_embd.weight is missing, or is no matrix"));
        };
        let window = size("attention.sliding_window")?.filter(|&window| window > 0);
        let config = Self {
            vocabulary,
            hidden,
            intermediate: required("feed_forward_length")?,
            layers: required("block_count")?,
            heads,
            kv_heads: size("attention.head_count_kv")?.unwrap_or(heads),
            head_width,
            context: required("context_length")?.min(window.unwrap_or(usize::MAX)),
            epsilon: metadata.required(&key("attention.layer_norm_rms_epsilon"), Metadata::number)?,
            biases: ["blk.0.attn_q.bias", "blk.0.attn_output.bias"].map(|name| index.shape(name).is_some()),
            tied: index.shape("output.weight").is_none(),
            rope: Rope {
                base: number("rope.freq_base")?.unwrap_or(1e4),
                stretch: Stretch::All(factor.unwrap_or(1.0)),
            },
            pairing,
        };
        let next_layer = format!("blk.{}.attn_norm.weight", config.layers);
        if index.shape(&next_layer).is_some() {
            return Err(metadata.damaged(format!(
                "{} is {}, but there is a weight {next_layer}",
                key("block_count"),
                config.layers
            )));
        }
        config.check().map_err(|reason| metadata.damaged(reason)).map(|()| config)
    }
}
