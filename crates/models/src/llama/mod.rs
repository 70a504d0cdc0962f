//! The Llama family, on token ids: Llama 1 to 3, SmolLM, Mistral and Qwen 2. For text, use [`LanguageModel`](crate::LanguageModel).
//!
//! ```
//! use warpweft_models::{ModelFiles, llama::{Decoder, Llama, Options, Sampling}};
//! use warpweft_tensor::Device;
//!
//! let llama = Llama::load(&ModelFiles::folder("tests/fixtures/llama")?, &Device::best()?, &Options::new())?;
//! let (mut decoder, mut tokens) = (Decoder::new(&llama)?, vec![1, 72, 101]);
//! for _ in 0..4 {
//!     tokens.push(decoder.sample(&tokens, Sampling::greedy())?);
//! }
//! # Ok::<(), warpweft_models::Error>(())
//! ```

mod config;
mod decoder;
mod gguf;
mod load;
mod network;
mod options;
mod sampling;

pub use decoder::Decoder;
pub(crate) use load::Header;
pub use network::Llama;
pub use options::Options;
pub use sampling::Sampling;
