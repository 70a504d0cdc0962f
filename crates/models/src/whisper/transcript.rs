//! What is asked of Whisper, and what it gives.

use std::{fmt, sync::Arc};

use crate::Shareable;

pub(super) trait OnSegment: Fn(&Segment) + Shareable {}
impl<F: Fn(&Segment) + Shareable> OnSegment for F {}

/// How to transcribe. By default the language is detected, and kept.
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    pub(super) language: Option<String>,
    pub(super) translate: bool,
    pub(super) timestamps: bool,
    pub(super) on_segment: Option<Arc<dyn OnSegment>>,
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says which language is spoken, by its code, such as `de`.
    pub fn language(self, code: &str) -> Self {
        Self { language: Some(code.to_owned()), ..self }
    }

    /// Asks for the text in English.
    pub fn translate(self, translate: bool) -> Self {
        Self { translate, ..self }
    }

    /// Asks for segments of a phrase or so. A recording of over 30 seconds always has them.
    pub fn timestamps(self, timestamps: bool) -> Self {
        Self { timestamps, ..self }
    }

    /// Sets a function to call with each segment as soon as it is known.
    pub fn on_segment(self, callback: impl Fn(&Segment) + Shareable + 'static) -> Self {
        Self { on_segment: Some(Arc::new(callback)), ..self }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { language, translate, timestamps, .. } = self;
        f.debug_struct("Options")
            .field("language", language)
            .field("translate", translate)
            .field("timestamps", timestamps)
            .finish_non_exhaustive()
    }
}

/// A stretch of speech.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Segment {
    /// When it begins, in seconds.
    pub start: f64,
    /// When it ends.
    pub end: f64,
    /// Its text, usually with a space first.
    pub text: String,
    /// The ids of that text.
    pub tokens: Vec<u32>,
}

/// What was said.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Transcript {
    /// The code of the language that was spoken; empty if there was no sound to tell it by.
    pub language: String,
    /// The speech, in order.
    pub segments: Vec<Segment>,
}

impl Transcript {
    /// All of the text, without spaces at its ends.
    pub fn text(&self) -> String {
        self.segments.iter().map(|segment| segment.text.as_str()).collect::<String>().trim().to_owned()
    }
}
