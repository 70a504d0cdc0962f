//! An error at a place in a text, and its display with a caret.

use std::fmt;
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use crate::Error;

/// The characters shown on either side of a fault, and of the fault itself.
const CONTEXT: usize = 48;

/// A fault at a place in a formula's text. It displays as the message, the line, and carets under the fault.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What is wrong, in one line.
    pub message: String,
    /// The bytes of the text that are at fault. It is empty where something is missing.
    pub span: Range<usize>,
    /// The line on which the span starts, from 1.
    pub line: usize,
    /// The character of that line at which the span starts, from 1.
    pub column: usize,
    /// Text that was probably meant in place of the span.
    pub suggestion: Option<String>,
    excerpt: String,
}

impl Diagnostic {
    pub(crate) fn new(text: &str, span: Range<usize>, message: impl Into<String>) -> Self {
        let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
        let end = text[span.start..].find('\n').map_or(text.len(), |at| span.start + at);
        let line = text[..start].matches('\n').count() + 1;
        let column = text[start..span.start].chars().count() + 1;

        let before = visible(text[start..span.start].chars().skip((column - 1).saturating_sub(CONTEXT)));
        let mut rest = text[span.start..end].trim_end().chars();
        let marked = text[span.start..span.end.min(end)].chars().count().min(CONTEXT);
        let fault = visible(rest.by_ref().take(marked));
        let after = visible(rest.by_ref().take(CONTEXT));
        let number = if text.trim_end().contains('\n') { format!("line {line}: ") } else { String::new() };
        let lead = format!("  {number}{}{before}", if column - 1 > CONTEXT { "..." } else { "" });
        let cut = if rest.next().is_some() { "..." } else { "" };
        let (indent, carets) = (" ".repeat(lead.width()), "^".repeat(fault.width().max(1)));
        let excerpt = format!("{lead}{fault}{after}{cut}\n{indent}{carets}");
        Self { message: visible(message.into().chars()), span, line, column, suggestion: None, excerpt }
    }

    pub(crate) fn suggest(mut self, suggestion: Option<impl Into<String>>) -> Self {
        self.suggestion = suggestion.map(Into::into);
        self
    }
}

/// Keeps a user's control characters from reaching a terminal.
fn visible(characters: impl Iterator<Item = char>) -> String {
    characters.map(|c| if c.is_control() { ' ' } else { c }).collect()
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(suggestion) = &self.suggestion {
            write!(f, "; did you mean `{}`?", visible(suggestion.chars()))?;
        }
        write!(f, "\n{}", self.excerpt)
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Syntax(Box::new(diagnostic))
    }
}
