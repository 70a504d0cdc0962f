//! A tokenizer that cannot panic.

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};

use tokenizers::ModelWrapper;

use crate::{Error, ModelFiles, Result, files::Document, wait::both_forms};

/// The library panics on some damaged files, such as one whose template names an undefined token.
pub(crate) fn without_panic<T>(work: impl FnOnce() -> tokenizers::Result<T>) -> tokenizers::Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err("the tokenizer's definition is damaged".into()))
}

/// The library's tokenizer of a `tokenizer.json`.
pub(crate) fn from_json(bytes: &[u8]) -> tokenizers::Result<tokenizers::Tokenizer> {
    let mut tokenizer = tokenizers::Tokenizer::from_bytes(bytes)?;
    // Each thread would keep up to 10,000 words of it until the thread ends, long after the tokenizer.
    if let ModelWrapper::BPE(model) = tokenizer.get_model() {
        let mut model = model.clone();
        model.resize_cache(0);
        tokenizer.with_model(model);
    }
    Ok(tokenizer)
}

/// A model's tokenizer. It neither pads nor truncates.
pub struct Tokenizer(tokenizers::Tokenizer);

impl Tokenizer {
    /// From a `tokenizer.json`.
    pub(crate) fn parse(file: &Document) -> Result<Self> {
        let parse = || {
            let mut inner = from_json(&file.bytes)?;
            inner.with_padding(None).with_truncation(None)?;
            Ok(Self(inner))
        };
        without_panic(parse).map_err(|error| file.damaged(error))
    }

    pub(crate) async fn read(wait: crate::wait::Wait, files: &ModelFiles) -> Result<Self> {
        let file = files.read(wait, "tokenizer.json").await?;
        wait.run(move || Self::parse(&file)).await
    }

    both_forms! {
        /// Loads the model's `tokenizer.json`.
        ///
        /// # Errors
        ///
        /// If that cannot be had or is damaged.
        fn load / load_async(wait; files: &ModelFiles) -> Result<Self> {
            Self::read(wait, files).await
        }
    }

    /// The ids of `text`. With `special`, the model's own tokens for the start and the end of a text are added.
    ///
    /// # Errors
    ///
    /// [`Error::Tokenize`] if the tokenizer rejects the text.
    pub fn encode(&self, text: &str, special: bool) -> Result<Vec<u32>> {
        let encoding = without_panic(|| self.0.encode_fast(text, special));
        Ok(encoding.map_err(|error| Error::Tokenize(error.to_string()))?.get_ids().to_vec())
    }

    /// The text of `ids`, leaving out special tokens and unknown ids.
    ///
    /// # Errors
    ///
    /// [`Error::Tokenize`] if the tokenizer is damaged.
    pub fn decode(&self, ids: &[u32]) -> Result<String> {
        without_panic(|| self.0.decode(ids, true)).map_err(|error| Error::Tokenize(error.to_string()))
    }

    /// The id of one token, such as `<|endoftext|>`.
    pub fn id(&self, token: &str) -> Option<u32> {
        self.0.token_to_id(token)
    }
}

// Written out to leave out the vocabulary.
impl fmt::Debug for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokenizer").finish_non_exhaustive()
    }
}
