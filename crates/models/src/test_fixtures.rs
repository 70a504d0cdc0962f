//! The reference data in `tests/fixtures`, which the scripts there describe. The integration tests share this file.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

/// What sentence-transformers gave, a row for each text.
#[derive(Deserialize)]
pub(crate) struct Outputs {
    pub(crate) ids: Vec<Vec<u32>>,
    pub(crate) type_ids: Vec<Vec<u32>>,
    pub(crate) embeddings: Vec<Vec<f32>>,
}

#[derive(Deserialize)]
pub(crate) struct Variant {
    /// The argument to [`tiny_bert_with`].
    pub(crate) files: Value,
    #[serde(flatten)]
    pub(crate) outputs: Outputs,
}

pub(crate) fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub(crate) fn load(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn read<T: serde::de::DeserializeOwned>(value: &Value) -> T {
    T::deserialize(value).unwrap()
}

/// The texts and outputs of `sentence-transformers/all-MiniLM-L6-v2`.
#[cfg(feature = "hub")]
pub(crate) fn minilm() -> (Vec<String>, Outputs) {
    let fixture = load(&path("all-MiniLM-L6-v2.json"));
    (read(&fixture["texts"]), read(&fixture))
}

/// The texts, and the variants of the tiny checkpoint by name.
pub(crate) fn tiny_bert_variants() -> (Vec<String>, BTreeMap<String, Variant>) {
    let fixture = load(&path("tiny-bert.json"));
    (read(&fixture["texts"]), read(&fixture["variants"]))
}

pub(crate) fn tiny_bert_with(files: &Value) -> TempDir {
    copy_with("tiny-bert", files)
}

/// A copy of a checkpoint. `files` maps a file's name to keys to set in it, its new contents, or null.
pub(crate) fn copy_with(checkpoint: &str, files: &Value) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    copy_folder(&path(checkpoint), folder.path());
    for (name, change) in files.as_object().unwrap() {
        let path = folder.path().join(name);
        match change {
            Value::Null => fs::remove_file(path),
            Value::String(text) => fs::write(path, text),
            Value::Object(keys) => {
                let mut settings: serde_json::Map<_, _> = read(&load(&path));
                settings.extend(keys.clone());
                fs::write(path, Value::Object(settings).to_string())
            }
            list => fs::write(path, list.to_string()),
        }
        .unwrap();
    }
    folder
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            copy_folder(&from, &to);
        } else {
            fs::copy(from, to).unwrap();
        }
    }
}

/// The made-up sound of `generate_speech.py`.
pub(crate) fn sound(samples: usize) -> Vec<f32> {
    let at = |t: f64| 0.5 * (900.0 * t + 2500.0 * t * t).sin() + 0.2 * (4000.0 * t).sin() * (9.0 * t).sin();
    (0..samples).map(|index| at(index as f64 / 16_000.0) as f32).collect()
}
