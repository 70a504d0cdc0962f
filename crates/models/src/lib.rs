//! Layers and pretrained models for Warpweft, from a folder, a URL or the Hugging Face hub.
//!
//! | For | Use | Feature |
//! |---|---|---|
//! | text from Llama, Mistral, Qwen 2 and SmolLM, also from GGUF | [`LanguageModel`], or [`llama`] on token ids | `generate` |
//! | sentence embeddings | [`Embedder`], or [`bert`] on token ids | |
//! | ViT, ResNet and CLIP | [`vision`] | `vision` |
//! | speech to text | [`whisper`] | `whisper` |
//! | networks of your own | [`layers`] | |
//!
//! [`ModelFiles`] gives a model's files wherever they are kept. [`hub`] (feature `hub`) downloads them. All features are on by default.
//! Whatever waits has an `_async` form, which works under any executor and in a browser.
//!
//! ```
//! use warpweft_models::{Device, Embedder, ModelFiles};
//!
//! // With the hub: `Hub::new().open("sentence-transformers/all-MiniLM-L6-v2")?`.
//! let files = ModelFiles::folder("tests/fixtures/tiny-bert")?;
//! let embedder = Embedder::load(&files, &Device::best()?)?;
//!
//! let vectors = embedder.embed(&["the quick brown fox", "a lazy dog"])?;
//! let similarity: f32 = vectors[0].iter().zip(&vectors[1]).map(|(a, b)| a * b).sum();
//! assert!(similarity.abs() < 1.0);
//! # Ok::<(), warpweft_models::Error>(())
//! ```
#![cfg_attr(
    not(all(feature = "generate", feature = "vision", feature = "whisper")),
    allow(dead_code, unused_imports, reason = "the models that are left out use the rest")
)]

pub mod bert;
mod checkpoint;
mod error;
mod files;
#[cfg(feature = "generate")]
mod generate;
#[cfg(feature = "hub")]
#[cfg_attr(target_family = "wasm", path = "hub/browser.rs")]
pub mod hub;
pub mod layers;
#[cfg(feature = "generate")]
pub mod llama;
#[cfg(feature = "generate")]
mod metadata;
mod sentence;
mod sizes;
#[cfg(test)]
mod test_fixtures;
mod text;
#[cfg(feature = "vision")]
pub mod vision;
mod wait;
#[cfg(feature = "whisper")]
pub mod whisper;

pub use checkpoint::Precision;
pub use error::{Error, Result};
pub use files::{ModelFiles, Pending, Progress, Source};
#[cfg(feature = "generate")]
pub use generate::{Conversation, Finish, LanguageModel, Reply, Token};
pub use sentence::Embedder;
#[cfg(feature = "generate")]
pub use text::Message;
pub use text::Tokenizer;
pub use warpweft_tensor::{
    self as tensor, Device,
    runtime::{self, Sendable, Shareable},
};
