//! The checkpoints in `fixtures`, and what the scripts there had transformers compute.

use std::{fmt::Debug, fs, path::PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;
use warpweft_models::{ModelFiles, Result};

pub(crate) fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/fixtures", name].iter().collect()
}

pub(crate) fn files(name: &str) -> ModelFiles {
    if name.ends_with(".gguf") { ModelFiles::gguf_file(path(name)) } else { ModelFiles::folder(path(name)) }
        .unwrap()
}

/// What `{file}.json` has under `keys`.
pub(crate) fn expected<T: DeserializeOwned>(file: &str, keys: &[&str]) -> T {
    let all: Value = serde_json::from_slice(&fs::read(path(&format!("{file}.json"))).unwrap()).unwrap();
    T::deserialize(keys.iter().fold(&all, |value, key| &value[key])).unwrap()
}

#[track_caller]
pub(crate) fn assert_fails<T: Debug>(result: Result<T>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
}
