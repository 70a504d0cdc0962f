//! Real checkpoints against transformers, on the best device. They take 900 MB to download, so this target runs only when it is
//! named: `cargo xtask test --checkpoints`.

#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "models/reference.rs"]
mod reference;

use std::sync::LazyLock;

use reference::{expected, path};
use serde::Deserialize;
use warpweft_models::{
    LanguageModel, ModelFiles, Precision,
    hub::Hub,
    llama::Options,
    vision::{Classifier, Image},
    whisper::{self, Audio, Whisper},
};
use warpweft_tensor::{Device, Tensor};

const SMOL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

/// `WARPWEFT_ADAPTER` can name a software GPU.
static DEVICE: LazyLock<Device> = LazyLock::new(|| Device::best().unwrap());

fn files(name: &str) -> ModelFiles {
    Hub::new().open(name).unwrap()
}

#[test]
fn greedy_replies_equal_transformers_token_for_token() {
    #[derive(Deserialize)]
    struct Chat {
        question: String,
        prompt: Vec<u32>,
        tokens: Vec<u32>,
        text: String,
    }
    let model = LanguageModel::load(&files(SMOL), &DEVICE, &Options::new()).unwrap();
    for Chat { question, prompt, tokens, text } in expected::<Vec<_>>("real", &[SMOL, "chats"]) {
        let mut chat = model.conversation().unwrap().max_tokens(96);
        let reply = chat.say(question).unwrap();
        assert_eq!(reply.prompt(), prompt);
        assert_eq!(
            reply.map(Result::unwrap).map(|token| (token.id, token.text)).collect::<(Vec<_>, String)>(),
            (tokens, text)
        );
    }
}

/// `--nocapture` shows the figures.
#[test]
fn perplexity_is_that_of_transformers_and_suffers_little_from_quantising() {
    let (exact, text): (f32, _) =
        (expected("real", &[SMOL, "perplexity"]), include_str!("../../../LICENSE-APACHE"));
    let of = |precision| Options::new().precision(precision);
    let cases = [
        ("f16", of(Precision::F16), 0.002),
        ("Q8_0", of(Precision::Q8_0), 0.02),
        ("Q4_0", of(Precision::Q4_0), 0.18),
        ("Q4_0 throughout", of(Precision::Q4_0).keep("embed_tokens", Precision::Q4_0), 0.25),
        ("Q4_0, with down_proj in Q8_0", of(Precision::Q4_0).keep("down_proj", Precision::Q8_0), 0.13),
        ("f16, with a cache of 8 bits", of(Precision::F16).cache(warpweft_tensor::KvFormat::Q8), 0.02),
    ];
    for (name, options, tolerance) in cases {
        let model = LanguageModel::load(&files(SMOL), &DEVICE, &options).unwrap();
        let ids = &model.tokenizer().encode(text, true).unwrap()[..1024];
        let (logits, next) = (
            model.network().forward(&ids[..1023]).unwrap(),
            Tensor::from_slice(&ids[1..], [1023], &DEVICE).unwrap(),
        );
        let found = logits.cross_entropy(&next).unwrap().to_scalar::<f32>().unwrap().exp();
        println!(
            "{name}: {found:.3} against {exact:.3} in f32; {} MB on {}",
            model.network().bytes() / 1_000_000,
            *DEVICE
        );
        assert!((found / exact - 1.0).abs() <= tolerance, "{name}: {found}");
    }
}

#[test]
fn classifiers_agree() {
    for name in ["google/vit-base-patch16-224", "microsoft/resnet-50"] {
        let ranked = Classifier::load(&files(name), &DEVICE)
            .unwrap()
            .classify(&[Image::open(path("cat.png")).unwrap()])
            .unwrap();
        let (indices, probabilities): (Vec<usize>, Vec<f32>) =
            (expected("real", &[name, "indices"]), expected("real", &[name, "probabilities"]));
        for (found, (index, probability)) in ranked[0].iter().zip(indices.into_iter().zip(probabilities)) {
            assert!(
                found.index == index && (found.probability - probability).abs() < 2e-3,
                "{name}: {found:?} against {probability}"
            );
        }
    }
}

#[test]
fn transcripts_agree() {
    const NAME: &str = "openai/whisper-tiny";
    let (whisper, short) =
        (Whisper::load(&files(NAME), &DEVICE).unwrap(), Audio::open(path("speech.wav")).unwrap());
    let repeated: Vec<_> =
        (0..8).flat_map(|turn| [short.samples(), &vec![0.0; 4000 * turn]].concat()).collect();
    for (audio, key) in [(&short, "short"), (&Audio::from_samples(&repeated, 16_000).unwrap(), "long")] {
        let transcript = whisper.transcribe(audio, &whisper::Options::new()).unwrap();
        assert_eq!((transcript.text(), transcript.language.as_str()), (expected("real", &[NAME, key]), "en"));
    }
}
