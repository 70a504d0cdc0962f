//! Text from language models: conversations, and replies that stream.

mod conversation;
mod model;
mod reply;
mod stream_text;

pub use conversation::Conversation;
pub use model::LanguageModel;
pub use reply::{Finish, Reply, Token};
