//! The kernel that adds slices into places given by index.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{DType, Expr, Reduction, THREADS, library::Library};
use crate::{Binding, Interface, Shader, params, render, shader::sealed::Sealed};

/// One level of combining `[outer, items, inner]` into `[outer, size, inner]`, in the values' widened type.
///
/// It binds `out`, `keys`, then unless it [is atomic](Self::is_atomic) `order` and `carries`, and then the inputs of
/// `values`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "kernels/scatter.wgsl")]
pub struct Scatter {
    /// The values, one at a time.
    pub values: Expr,
    /// The sum or the greatest.
    pub op: Reduction,
}

params! {
    /// The parameters of [`Scatter`], which come before its expression's.
    ScatterParams {
        /// The threads: outer by `chunks` by `inner`.
        count: u32,
        /// The output's size along the axis; at least 1.
        size: u32,
        /// The size after the axis.
        inner: u32,
        /// The number of keys.
        picks: u32,
        /// The values along the axis at this level.
        items: u32,
        /// How many keys each stands for.
        span: u32,
        /// The threads along the axis.
        chunks: u32,
    }
}

impl Scatter {
    /// The items that a thread takes where keys are sorted.
    pub const CHUNK: u32 = 16;

    /// Whether values of `dtype` are combined by atomics, so that their keys need no sorting.
    pub const fn has_atomics(dtype: DType) -> bool {
        matches!(dtype.widened(), DType::U32 | DType::I32)
    }

    /// [`Self::has_atomics`] of the values' type.
    pub fn is_atomic(&self) -> bool {
        Self::has_atomics(self.values.dtype())
    }
}

impl Sealed for Scatter {}

impl Shader for Scatter {
    const FAMILY: &'static str = "scatter";

    fn label(&self) -> String {
        format!("scatter {} {}{}", self.op.binary().name(), self.values.dtype(), self.values.summary())
    }

    fn interface(&self) -> Interface {
        let (mut interface, dtype) = (ScatterParams::interface(), self.values.dtype().widened());
        let element = match dtype {
            DType::U32 => "atomic<u32>",
            DType::I32 => "atomic<i32>",
            _ => dtype.scalar(),
        };
        interface.bindings.extend([Binding::write("out", element), Binding::read("keys", "u32")]);
        if !self.is_atomic() {
            interface.bindings.extend([Binding::read("order", "u32"), Binding::write("carries", element)]);
        }
        self.values.declare("value", &mut interface);
        interface
    }

    fn body(&self) -> String {
        Library::link([render(self), self.values.source("value", false)], [&self.values])
    }
}
