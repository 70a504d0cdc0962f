//! The text of tokens that come one at a time.

use crate::{Result, Tokenizer};

/// The most tokens that one character is spread over. Several such may run on before a token ends with a whole one.
const MOST_PENDING: usize = 4;

/// Gives text only once no later token can change it: not half a character, and not the start of a stop string.
pub(super) struct StreamText {
    /// The last tokens. A token's text may depend on those before it, as when a text's first space is dropped.
    window: Vec<u32>,
    /// How many of them have had their text taken.
    taken: usize,
    /// Text that may begin a stop string.
    held: String,
}

impl StreamText {
    /// For text that continues that of `before`.
    pub(super) fn new(before: &[u32], tokenizer: &Tokenizer) -> Result<Self> {
        let mut window = &before[before.len().saturating_sub(2 * MOST_PENDING)..];
        // A window must not begin in the middle of a character.
        while window.len() > 1 && tokenizer.decode(window)?.starts_with(char::REPLACEMENT_CHARACTER) {
            window = &window[1..];
        }
        Ok(Self { window: window.into(), taken: window.len(), held: String::new() })
    }

    /// The text that `token` settles, and whether a stop string ends it. With `is_last`, nothing is held back.
    pub(super) fn push(
        &mut self,
        token: Option<u32>,
        is_last: bool,
        tokenizer: &Tokenizer,
        stops: &[String],
    ) -> Result<(String, bool)> {
        self.window.extend(token);
        let (old, all) = (tokenizer.decode(&self.window[..self.taken])?, tokenizer.decode(&self.window)?);
        let is_unfinished =
            all.ends_with(char::REPLACEMENT_CHARACTER) && self.window.len() - self.taken < 4 * MOST_PENDING;
        if is_last || (all != old && !is_unfinished) {
            match all.strip_prefix(&old) {
                Some(new) => self.held.push_str(new),
                // Bytes that are no character have spoiled those before them, which have been given out.
                None => self.held.push_str(&tokenizer.decode(&self.window[self.taken..])?),
            }
            self.window.drain(..self.taken);
            self.taken = self.window.len();
        }

        let stop = stops.iter().filter_map(|stop| self.held.find(stop)).min();
        let may_stop = |at: &usize| !is_last && stops.iter().any(|stop| stop.starts_with(&self.held[*at..]));
        let settled = stop
            .or_else(|| self.held.char_indices().map(|(at, _)| at).find(may_stop))
            .unwrap_or(self.held.len());
        Ok((self.held.drain(..settled).collect(), stop.is_some()))
    }
}
