//! Models' settings, indexes, tokenizers and templates, and recordings. A model is loaded and then run.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;
use std::{fmt, fs};

use warpweft_models::vision::{Classifier, Clip, Image};
use warpweft_models::whisper::{self, Audio, Whisper};
use warpweft_models::{Device, Embedder, LanguageModel, ModelFiles, Pending, Source, llama};

use crate::{Outcome, Target, fixtures, in_repository, texts};

#[path = "../../../crates/models/src/hub/name.rs"]
#[allow(dead_code, reason = "only its parser is wanted")]
mod name;

const FIXTURES: &str = "crates/models/tests/fixtures";

/// The files that may be replaced, by the first byte of an input.
const SETTINGS: [(&str, &str); 17] = [
    ("tiny-bert", "config.json"),
    ("tiny-bert", "modules.json"),
    ("tiny-bert", "1_Pooling/config.json"),
    ("tiny-bert", "sentence_bert_config.json"),
    ("tiny-bert", "tokenizer_config.json"),
    ("llama", "config.json"),
    ("llama", "generation_config.json"),
    ("llama", "tokenizer_config.json"),
    ("llama", "model.safetensors.index.json"),
    ("vit", "config.json"),
    ("vit", "preprocessor_config.json"),
    ("resnet", "config.json"),
    ("resnet", "preprocessor_config.json"),
    ("clip", "config.json"),
    ("whisper", "config.json"),
    ("whisper", "generation_config.json"),
    ("whisper", "preprocessor_config.json"),
];

pub(crate) const TARGETS: &[Target] = &[
    Target {
        name: "model_settings",
        run: settings,
        seeds: || {
            let seed = |(number, (model, file)): (u8, &(&str, &str))| {
                [&[number], stored(model, file).expect("it is a fixture")].concat()
            };
            (0..).zip(&SETTINGS).map(seed).collect()
        },
    },
    Target {
        name: "gguf_model",
        run: |bytes| generate(&replaced("", "model.gguf", bytes).gguf("model.gguf")),
        seeds: || fixtures(FIXTURES, ".gguf"),
    },
    Target { name: "wav", run: |bytes| Ok(Audio::from_wav(bytes).map(drop)?), seeds: recordings },
    Target {
        name: "hub_name",
        run: |bytes| {
            name::Name::parse(str::from_utf8(bytes)?).map(drop).ok_or_else(|| anyhow::anyhow!("no name"))
        },
        seeds: || texts(&["owner/model", "owner/model-1.5@refs/pr/1", "owner/model/q4_0.gguf@main"]),
    },
];

/// The start of a recording, and of the same in stereo floats at another rate.
fn recordings() -> Vec<Vec<u8>> {
    let recording = |format: u16, channels: u16, rate: u32, bits: u16| {
        let frame = channels * bits / 8;
        let fields: [&[u8]; 9] = [
            b"RIFF\x24\x01\0\0WAVEfmt \x10\0\0\0",
            &format.to_le_bytes(),
            &channels.to_le_bytes(),
            &rate.to_le_bytes(),
            &(rate * u32::from(frame)).to_le_bytes(),
            &frame.to_le_bytes(),
            &bits.to_le_bytes(),
            b"data\0\x01\0\0",
            &[1; 256],
        ];
        fields.concat()
    };
    vec![recording(1, 1, 16_000, 16), recording(3, 2, 44_100, 32)]
}

fn stored(model: &str, file: &str) -> Option<&'static [u8]> {
    static FILES: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| {
        let folders = ["tiny-bert", "tiny-bert/1_Pooling", "llama", "vit", "resnet", "clip", "whisper"];
        let files = folders.into_iter().flat_map(|folder| {
            let entries =
                fs::read_dir(in_repository(FIXTURES).join(folder)).expect("it is a fixture").flatten();
            entries.filter_map(move |it| {
                Some((format!("{folder}/{}", it.file_name().display()), fs::read(it.path()).ok()?))
            })
        });
        files.collect()
    });
    FILES.get(&format!("{model}/{file}")).map(Vec::as_slice)
}

/// A fixture with one file replaced.
struct Replaced {
    model: &'static str,
    file: &'static str,
    bytes: Vec<u8>,
}

impl Replaced {
    fn get(&self, name: &str) -> Option<&[u8]> {
        if name == self.file { Some(&self.bytes) } else { stored(self.model, name) }
    }
}

impl fmt::Display for Replaced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.model)
    }
}

impl Source for Replaced {
    fn size<'a>(&'a self, name: &'a str) -> Pending<'a, Option<u64>> {
        Box::pin(async { Ok(self.get(name).map(|bytes| bytes.len() as u64)) })
    }

    fn read<'a>(&'a self, name: &'a str, range: Range<u64>) -> Pending<'a, Vec<u8>> {
        Box::pin(async move {
            Ok(self.get(name).expect("it has a size")[range.start as usize..range.end as usize].into())
        })
    }
}

fn replaced(model: &'static str, file: &'static str, bytes: &[u8]) -> ModelFiles {
    ModelFiles::new(Replaced { model, file, bytes: bytes.into() })
}

fn settings(bytes: &[u8]) -> Outcome {
    let (&number, bytes) = bytes.split_first().unwrap_or((&0, &[]));
    let (model, file) = SETTINGS[usize::from(number) % SETTINGS.len()];
    let (files, cpu, images) =
        (replaced(model, file, bytes), Device::cpu(), [Image::from_rgb(3, 2, vec![9; 18])?]);
    match model {
        "tiny-bert" => drop(Embedder::load(&files, &cpu)?.embed(&["the quick fox", ""])?),
        "llama" => generate(&files)?,
        "clip" => drop(Clip::load(&files, &cpu)?.classify(&images, &["a cat", "a dog"])?),
        "whisper" => {
            let audio = Audio::from_samples(&[0.1; 1600], 16_000)?;
            Whisper::load(&files, &cpu)?.transcribe(&audio, &whisper::Options::new())?;
        }
        _ => drop(Classifier::load(&files, &cpu)?.classify(&images)?),
    }
    Ok(())
}

fn generate(files: &ModelFiles) -> Outcome {
    let model = LanguageModel::load(files, &Device::cpu(), &llama::Options::new())?;
    let mut conversation = model.conversation()?.max_tokens(2);
    let reply = if model.has_chat_template() {
        conversation.say("the 🙂")
    } else {
        conversation.complete("the 🙂")
    };
    Ok(reply?.try_for_each(|token| token.map(drop))?)
}
