//! A reply, made a token at a time as it is asked for.

use std::fmt;

use futures_lite::{Stream, stream};

use super::{Conversation, stream_text::StreamText};
use crate::{Message, Result, wait::Wait};

/// One token of a [`Reply`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Token {
    /// Its id. The token that ends a reply is given too.
    pub id: u32,
    /// The text that it settles, which is empty while a character or a possible stop string is unfinished.
    pub text: String,
}

/// Why a [`Reply`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finish {
    /// The model ended it.
    EndOfText,
    /// It came to a [stop string](Conversation::stop).
    StopString,
    /// It has [as many tokens as it may](Conversation::max_tokens).
    MaxTokens,
    /// The model's context is full.
    Context,
    /// It gave an error.
    Error,
}

/// The tokens of one reply: an [`Iterator`] on native targets, and async through [`Self::next_async`] or [`Self::into_stream`].
///
/// Nothing runs until a token is asked for, so dropping it cancels the reply. The conversation keeps the text that was given out.
#[must_use]
pub struct Reply<'a> {
    conversation: &'a mut Conversation,
    /// The prompt, and then the reply.
    tokens: Vec<u32>,
    prompt_len: usize,
    text: StreamText,
    /// Whether it is a message.
    is_chat: bool,
    /// The user's message, until the first token.
    question: Option<Message>,
    finish: Option<Finish>,
}

impl<'a> Reply<'a> {
    pub(super) fn new(conversation: &'a mut Conversation, tokens: Vec<u32>, is_chat: bool) -> Result<Self> {
        let text = StreamText::new(if is_chat { &[] } else { &tokens }, conversation.model.tokenizer())?;
        let finish = (conversation.max_tokens == 0).then_some(Finish::MaxTokens);
        Ok(Self { conversation, prompt_len: tokens.len(), tokens, text, is_chat, question: None, finish })
    }

    pub(super) fn asked(self, question: Option<Message>) -> Self {
        Self { question, ..self }
    }

    /// The ids of the prompt.
    pub fn prompt(&self) -> &[u32] {
        &self.tokens[..self.prompt_len]
    }

    /// Why it ended, once it has given its last token.
    pub fn finish(&self) -> Option<Finish> {
        self.finish
    }

    /// The next token, or `None` after the last or after an error. Dropping the future loses nothing.
    pub async fn next_async(&mut self) -> Option<Result<Token>> {
        self.advance(Wait::Async).await
    }

    /// The tokens as a stream, for `futures` or `tokio-stream`.
    pub fn into_stream(self) -> impl Stream<Item = Result<Token>> + 'a {
        stream::unfold(self, async |mut reply| Some((reply.next_async().await?, reply)))
    }

    async fn advance(&mut self, wait: Wait) -> Option<Result<Token>> {
        if self.finish.is_some() {
            return None;
        }
        Some(
            self.pick(wait)
                .await
                .and_then(|id| self.accept(id))
                .inspect_err(|_| self.finish = Some(Finish::Error)),
        )
    }

    async fn pick(&mut self, wait: Wait) -> Result<u32> {
        let (Conversation { decoder, hook, sampling, .. }, mut logits) = (&mut *self.conversation, None);
        if let Some(hook) = hook {
            hook(&self.tokens, logits.insert(decoder.read_logits(wait, &self.tokens).await?));
        }
        decoder.pick(wait, &self.tokens, *sampling, logits).await
    }

    fn accept(&mut self, id: u32) -> Result<Token> {
        let Conversation { model, messages, max_tokens, stops, .. } = &mut *self.conversation;
        self.tokens.push(id);
        let (count, is_end) = (self.tokens.len() - self.prompt_len, model.ends_a_reply(id));
        let finish = match () {
            () if is_end => Some(Finish::EndOfText),
            () if count >= *max_tokens => Some(Finish::MaxTokens),
            () => (self.tokens.len() > model.network().context()).then_some(Finish::Context),
        };
        let (text, stopped) =
            self.text.push((!is_end).then_some(id), finish.is_some(), model.tokenizer(), stops)?;
        self.finish = if stopped { Some(Finish::StopString) } else { finish };
        if self.is_chat {
            messages.extend(self.question.take());
            messages.extend((count == 1).then(|| Message::new("assistant", "")));
            messages.last_mut().expect("the first token added one").content.push_str(&text);
        }
        Ok(Token { id, text })
    }
}

#[cfg(not(target_family = "wasm"))]
impl Iterator for Reply<'_> {
    type Item = Result<Token>;

    fn next(&mut self) -> Option<Self::Item> {
        futures_lite::future::block_on(self.advance(Wait::Blocking))
    }
}

impl fmt::Debug for Reply<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reply")
            .field("tokens", &&self.tokens[self.prompt_len..])
            .field("finish", &self.finish)
            .finish_non_exhaustive()
    }
}
