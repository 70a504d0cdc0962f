//! Chat templates: the Jinja with which a model turns messages into its prompt.

use std::io::{self, Write};

use minijinja::{Environment, ErrorKind, Value, context, syntax::SyntaxConfig};

use crate::{Error, Result};

/// The steps that a template may take: so many, and so many more for each message.
const FUEL: [u64; 2] = [1_000_000, 10_000];

/// What a prompt may hold besides a few times its messages.
const SPARE_BYTES: usize = 1 << 20;

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Who speaks: `system`, `user`, `assistant`, or another role that the model's template knows.
    pub role: String,
    /// What they say.
    pub content: String,
}

impl Message {
    /// What `role` says.
    pub fn new(role: impl Into<String>, content: impl Into<String>) -> Self {
        Self { role: role.into(), content: content.into() }
    }
}

#[derive(Debug)]
pub(crate) struct Template {
    pub(crate) source: String,
    pub(crate) bos_token: String,
    pub(crate) eos_token: String,
}

/// Takes up to so many more bytes.
struct Bounded(Vec<u8>, usize);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1 = self
            .1
            .checked_sub(bytes.len())
            .ok_or_else(|| io::Error::other("it writes far more than the messages hold"))?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Template {
    /// The prompt for the assistant's next turn, as transformers renders it. The template comes with the model, so its time and its
    /// output are bounded.
    pub(crate) fn render(&self, messages: &[Message]) -> Result<String> {
        let mut out = Bounded(
            Vec::new(),
            SPARE_BYTES + 8 * messages.iter().map(|message| message.content.len() + 256).sum::<usize>(),
        );
        let mut render = || {
            let mut jinja = Environment::new();
            jinja.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
            jinja.set_fuel(Some(FUEL[0] + FUEL[1] * messages.len() as u64));
            jinja.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
            jinja.add_function("raise_exception", |reason: String| {
                Err::<Value, _>(minijinja::Error::new(ErrorKind::InvalidOperation, reason))
            });
            let messages: Value =
                messages.iter().map(|it| context! { role => &it.role, content => &it.content }).collect();
            let values = context! { messages, add_generation_prompt => true, bos_token => &self.bos_token, eos_token => &self.eos_token };
            jinja.template_from_str(&self.source)?.render_captured_to(values, &mut out).map(drop)
        };
        render().map_err(|error| {
            let cause = std::error::Error::source(&error).map(|cause| format!(": {cause}"));
            Error::Template(format!("failed: {error}{}", cause.unwrap_or_default()))
        })?;
        Ok(String::from_utf8_lossy(&out.0).into())
    }
}
