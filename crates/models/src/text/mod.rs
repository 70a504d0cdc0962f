//! Between text and token ids.

#[cfg(feature = "generate")]
mod gguf;
#[cfg(feature = "generate")]
mod template;
mod tokenizer;

#[cfg(feature = "generate")]
pub use self::template::Message;
#[cfg(feature = "generate")]
pub(crate) use self::template::Template;
pub use self::tokenizer::Tokenizer;
pub(crate) use self::tokenizer::{from_json, without_panic};
