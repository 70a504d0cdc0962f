//! Pretrained models for Warpweft, from a folder or by name from the Hugging Face hub.
//!
//! [`ModelFiles`] gives a model's files wherever they are kept. The `hub` module (feature `hub`, on by default,
//! native only) downloads them into the cache that Python's `huggingface_hub` uses.
//!
//! ```
//! use warpweft_models::ModelFiles;
//!
//! // With the hub: `Hub::from_env().open("sentence-transformers/all-MiniLM-L6-v2")?`.
//! let files = ModelFiles::folder("tests/fixtures/tiny-bert")?;
//! assert!(files.get("model.safetensors")?.is_file());
//! assert_eq!(files.optional("vocab.txt")?, None);
//! # Ok::<(), warpweft_models::Error>(())
//! ```

mod bert;
mod error;
mod files;
#[cfg(all(feature = "hub", not(target_family = "wasm")))]
pub mod hub;
mod json;
mod sentence;
#[cfg(test)]
mod test_fixtures;

pub use error::{Error, Result};
pub use files::ModelFiles;
