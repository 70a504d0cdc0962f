//! Small working arrays that each thread reuses.

use std::{
    cell::RefCell,
    mem,
    ops::{Deref, DerefMut},
};

use super::BLOCK;

/// The most words of an array that is kept for reuse.
const MAX_KEPT: usize = 128 * BLOCK;

thread_local! {
    static FREE: RefCell<Vec<Vec<u32>>> = const { RefCell::new(Vec::new()) };
}

/// Words with arbitrary values.
#[derive(Default)]
pub(super) struct Scratch {
    words: Vec<u32>,
    start: usize,
    len: usize,
}

impl Scratch {
    pub(super) fn new(len: usize) -> Self {
        // Starting on a cache line, no vector straddles two.
        const LINE: usize = 16;
        let mut words = FREE.try_with(|free| free.borrow_mut().pop()).ok().flatten().unwrap_or_default();
        if words.len() < len + LINE {
            words = vec![0; len + LINE];
        }
        let start = (words.as_ptr().addr() / size_of::<u32>()).wrapping_neg() % LINE;
        Self { words, start, len }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if (1..=MAX_KEPT).contains(&self.words.len()) {
            // A thread that is ending has no use for it.
            let _ = FREE.try_with(|free| free.borrow_mut().push(mem::take(&mut self.words)));
        }
    }
}

impl Deref for Scratch {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.words[self.start..][..self.len]
    }
}

impl DerefMut for Scratch {
    fn deref_mut(&mut self) -> &mut [u32] {
        &mut self.words[self.start..][..self.len]
    }
}
