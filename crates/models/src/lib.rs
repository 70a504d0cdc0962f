//! Pretrained models for Warpweft, from a folder or by name from the Hugging Face hub.
//!
//! An [`Embedder`] turns texts into the vectors that sentence-transformers gives, with the network in [`bert`].
//! [`ModelFiles`] gives a model's files wherever they are kept. The `hub` module (feature `hub`, on by default,
//! native only) downloads them into the cache that Python's `huggingface_hub` uses.
//!
//! ```
//! use warpweft_models::{Embedder, ModelFiles};
//! use warpweft_tensor::Device;
//!
//! // With the hub: `Hub::from_env().open("sentence-transformers/all-MiniLM-L6-v2")?`.
//! let files = ModelFiles::folder("tests/fixtures/tiny-bert")?;
//! let embedder = Embedder::load(&files, &Device::best()?)?;
//!
//! let vectors = embedder.embed(&["the quick brown fox", "a lazy dog"])?;
//! let similarity: f32 = vectors[0].iter().zip(&vectors[1]).map(|(a, b)| a * b).sum();
//! assert!(similarity.abs() < 1.0);
//! # Ok::<(), warpweft_models::Error>(())
//! ```

pub mod bert;
mod error;
mod files;
#[cfg(all(feature = "hub", not(target_family = "wasm")))]
pub mod hub;
mod json;
mod layers;
mod sentence;
#[cfg(test)]
mod test_fixtures;
mod weights;

pub use error::{Error, Result};
pub use files::ModelFiles;
pub use sentence::Embedder;
