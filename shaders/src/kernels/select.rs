//! The kernel that picks slices along an axis by index.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{DType, Expr, THREADS, library::Library, output::Output};
use crate::{Binding, Interface, Shader, params, render, shader::sealed::Sealed};

/// Takes `[outer, picks, inner]` from a source seen as `[outer, size, inner]`.
///
/// It binds `out`, the inputs of `source`, those of `indices`, and then a fault flag. On an index out of range
/// the flag gets one more than `caller`, the low word of one such index, `size`, and 0, [`Self::SIGNED`] or
/// [`Self::HUGE`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "kernels/index_select.wgsl")]
pub struct IndexSelect {
    /// The values.
    pub source: Expr,
    /// The indices, of any integer type, one at a time.
    pub indices: Expr,
    /// Whether each result has an index of its own, rather than each slice. The values then come one at a time.
    pub each: bool,
    /// Whether the device has `f16` in shaders.
    pub f16: bool,
}

params! {
    /// The parameters of [`IndexSelect`], which come before those of its two expressions.
    IndexSelectParams {
        /// The evaluations in the result.
        count: u32,
        /// The source's size along the axis; at least 1.
        size: u32,
        /// The number of indices.
        picks: u32,
        /// The evaluations after the axis.
        inner: u32,
        /// A number for the operation that asks, for the message.
        caller: u32,
    }
}

impl IndexSelect {
    /// In the flag: the index is an i32.
    pub const SIGNED: u32 = 1;
    /// In the flag: an index does not fit an i32.
    pub const HUGE: u32 = 2;

    /// The evaluations that a thread takes.
    pub fn loads(&self) -> u32 {
        4 / self.source.width.lanes()
    }

    fn output(&self) -> Output {
        Output::new(self.source.dtype(), self.source.width, self.f16)
    }
}

impl Sealed for IndexSelect {}

impl Shader for IndexSelect {
    const FAMILY: &'static str = "index_select";

    fn label(&self) -> String {
        format!("index select {}{}", self.source.dtype(), self.source.summary())
    }

    fn interface(&self) -> Interface {
        let mut interface = IndexSelectParams::interface();
        self.output().declare(&mut interface);
        self.source.declare("value", &mut interface);
        self.indices.declare("index", &mut interface);
        interface.bindings.push(Binding::write("fault", "atomic<u32>"));
        interface
    }

    fn body(&self) -> String {
        let (source, indices) = (self.source.source("value", true), self.indices.source("index", false));
        Library::link([render(self), source, indices, render(&self.output())], [&self.source, &self.indices])
    }
}
