//! One user's messages, cache and settings.

use std::fmt;

use super::{LanguageModel, Reply};
use crate::{
    Error, Message, Result, Sendable,
    llama::{Decoder, Sampling},
};

pub(super) trait Hook: FnMut(&[u32], &mut [f32]) + Sendable {}
impl<F: FnMut(&[u32], &mut [f32]) + Sendable> Hook for F {}

/// Messages, with a cache of their keys and values, so that each turn runs only what is new. See [`LanguageModel`]'s example.
///
/// By default it is greedy, and a reply goes on until the model ends it or the context is full.
#[must_use]
pub struct Conversation {
    pub(super) model: LanguageModel,
    pub(super) decoder: Decoder,
    pub(super) messages: Vec<Message>,
    pub(super) sampling: Sampling,
    pub(super) max_tokens: usize,
    pub(super) stops: Vec<String>,
    pub(super) hook: Option<Box<dyn Hook>>,
}

impl Conversation {
    pub(super) fn new(model: &LanguageModel) -> Result<Self> {
        Ok(Self {
            model: model.clone(),
            decoder: Decoder::new(model.network())?,
            messages: Vec::new(),
            sampling: Sampling::greedy(),
            max_tokens: usize::MAX,
            stops: Vec::new(),
            hook: None,
        })
    }

    /// Sets how tokens are picked.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Sets the most tokens in one reply.
    pub fn max_tokens(self, max_tokens: usize) -> Self {
        Self { max_tokens, ..self }
    }

    /// Adds a string that ends a reply, and is left out of it. It may span tokens or lie within one.
    pub fn stop(mut self, text: impl Into<String>) -> Self {
        self.stops.push(text.into());
        self
    }

    /// Sets a function that is given all the tokens so far, and may change the logits before each is picked. Minus infinity
    /// forbids a token. The logits then pass through the host.
    pub fn logits_hook(self, hook: impl FnMut(&[u32], &mut [f32]) + Sendable + 'static) -> Self {
        Self { hook: Some(Box::new(hook)), ..self }
    }

    /// The messages so far, the model's replies among them.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The messages, to add a system prompt, to edit one, or to drop old ones once the context is full.
    pub fn messages_mut(&mut self) -> &mut Vec<Message> {
        &mut self.messages
    }

    /// Starts the [reply](Self::reply) to `text`, which becomes the user's message with the reply's first token. A reply
    /// that is dropped or fails before then leaves the messages as they were.
    ///
    /// # Errors
    ///
    /// As [`Self::reply`].
    pub fn say(&mut self, text: impl Into<String>) -> Result<Reply<'_>> {
        self.messages.push(Message::new("user", text));
        let (prompt, question) = (self.chat_prompt(), self.messages.pop());
        Ok(Reply::new(self, prompt?, true)?.asked(question))
    }

    /// Starts the model's reply to the messages. Its text becomes the assistant's message as it is given out.
    ///
    /// # Errors
    ///
    /// [`Error::Template`] as for [`LanguageModel::prompt`]; [`Error::Context`] if the messages are too long; [`Error::Invalid`]
    /// for settings out of range.
    pub fn reply(&mut self) -> Result<Reply<'_>> {
        let prompt = self.chat_prompt()?;
        Reply::new(self, prompt, true)
    }

    /// Starts the continuation of `text` as it is, with no chat template. The messages are neither used nor changed.
    ///
    /// # Errors
    ///
    /// [`Error::Context`] if the text is too long; [`Error::Invalid`] if it has no tokens, or for settings out of range.
    pub fn complete(&mut self, text: &str) -> Result<Reply<'_>> {
        let prompt = self.tokens(text, true)?;
        Reply::new(self, prompt, false)
    }

    fn chat_prompt(&self) -> Result<Vec<u32>> {
        self.tokens(&self.model.prompt(&self.messages)?, false)
    }

    /// The ids of `prompt`, if a reply to it can begin.
    fn tokens(&self, prompt: &str, special: bool) -> Result<Vec<u32>> {
        self.sampling.check()?;
        if self.stops.iter().any(String::is_empty) {
            return Err(Error::Invalid("a stop string is empty".into()));
        }
        let tokens = self.model.tokenizer().encode(prompt, special)?;
        self.model.network().check(&tokens).map(|()| tokens)
    }
}

impl fmt::Debug for Conversation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { messages, sampling, stops, .. } = self;
        f.debug_struct("Conversation")
            .field("messages", messages)
            .field("sampling", sampling)
            .field("stops", stops)
            .finish_non_exhaustive()
    }
}
