//! The kernel that picks slices along an axis by index.

use askama::Template;
use serde::Serialize;

use super::{DType, Expr, THREADS, expr::Library, output::Output};
use crate::{Binding, Interface, Shader, params, render, shader::sealed::Sealed};

/// Takes `[outer, picks, inner]` from a source seen as `[outer, size, inner]`.
///
/// It binds `out`, the inputs of `source`, those of `indices`, and then a fault flag. On an index out of range
/// the flag gets 1, one such index, `size`, and 1 if indices are signed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Template)]
#[template(path = "kernels/index_select.wgsl")]
pub struct IndexSelect {
    /// The values.
    pub source: Expr,
    /// The indices, u32 or i32, one at a time.
    pub indices: Expr,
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
    }
}

impl IndexSelect {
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
        let (source, indices) =
            (self.source.source("value", true, "0u"), self.indices.source("index", false, "0u"));
        [render(self), source, indices, render(&self.output()), render(&Library)].join("\n")
    }
}
