//! The kernel that adds tokens to a cache of keys and values.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{Attention, KvFormat, Width, entry::Entry, heads, library::Library, output::Output};
use crate::{Binding, Interface, Shader, params, render, shader::sealed::Sealed};

/// Which two values of a head a rotary embedding turns together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Pairing {
    /// Each of the first half with its like in the second, as in transformers.
    #[default]
    Halves,
    /// Each even one with the next, as in GGUF's Llama.
    Neighbors,
}

/// Writes keys and values into a cache, and gives the queries as `[batch, heads, tokens, width]`. Queries and keys may be
/// turned by their positions on the way.
///
/// It binds `out`, `q`, `k`, `v`, the cache's `keys` and `values`, `position`, and for turning the `frequencies`. After
/// [`AppendParams`] come the offset and three strides of each of `q`, `k` and `v`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "kernels/attention/append.wgsl")]
pub struct Append {
    /// The values in a row: a multiple of 8.
    pub width: u32,
    /// How the new rows are stored, and the results; not in 8 bits.
    pub inputs: KvFormat,
    /// How the cache is.
    pub cache: KvFormat,
    /// How to turn, if at all.
    pub pairing: Option<Pairing>,
    /// Whether the device has `f16` in shaders.
    pub f16: bool,
}

params! {
    /// The fixed parameters of [`Append`].
    AppendParams {
        /// The new tokens.
        tokens: u32,
        /// The heads of the queries.
        heads: u32,
        /// Those of the keys and of the values.
        kv_heads: u32,
        /// The tokens that the cache has room for.
        capacity: u32,
    }
}

impl Append {
    fn inputs(&self) -> [(&'static str, KvFormat); 3] {
        ["q", "k", "v"].map(|name| (name, self.inputs))
    }

    fn output(&self) -> Output {
        Output::new(self.inputs.dtype(), Width::Four, self.f16)
    }
}

impl Sealed for Append {}

impl Shader for Append {
    const FAMILY: &'static str = "attention_append";

    fn label(&self) -> String {
        let turning = if self.pairing.is_some() { " rotary" } else { "" };
        format!("append {} to {} width {}{turning}", self.inputs, self.cache, self.width)
    }

    fn interface(&self) -> Interface {
        let mut interface = AppendParams::interface();
        self.output().declare(&mut interface);
        self.inputs().into_iter().for_each(|input| heads::declare(input, false, &mut interface));
        interface.bindings.extend([Binding::write("keys", "u32"), Binding::write("values", "u32")]);
        interface.bindings.push(Binding::read("position", "u32"));
        interface.bindings.extend(self.pairing.map(|_| Binding::read("frequencies", "f32")));
        interface
    }

    fn body(&self) -> String {
        Library::link(
            [
                render(self),
                heads::loaders(self.inputs(), self.width),
                render(&Entry { threads: Attention::MAX_WIDTH / 4, lanes: 1 }),
                render(&self.output()),
            ],
            [],
        )
    }
}
