//! The kernel that sums, multiplies, or finds the least or greatest, along one axis.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{Binary, Expr, THREADS, Width, library::Library, output::Output};
use crate::{Interface, Shader, params, render, shader::sealed::Sealed};

/// How values are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reduction {
    /// Their sum.
    Sum,
    /// Their product.
    Product,
    /// The least; NaN if any is.
    Min,
    /// The greatest; NaN if any is.
    Max,
}

impl Reduction {
    /// The operation that combines two.
    pub const fn binary(self) -> Binary {
        match self {
            Self::Sum => Binary::Add,
            Self::Product => Binary::Mul,
            Self::Min => Binary::Min,
            Self::Max => Binary::Max,
        }
    }
}

/// Which way the elements of one evaluation lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Lanes {
    /// Along the reduced axis, so that they give one result.
    Along,
    /// Across it, so that each gives its own.
    Across,
}

/// Reduces an [`Expr`], seen as `[outer, len, inner]`, to `[outer, splits, inner]` in its widened type.
/// It binds `out` and then the expression's inputs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "kernels/reduce.wgsl")]
pub struct Reduce {
    /// The values; one at a time if they have 64 bits and lie across the axis.
    pub expr: Expr,
    /// How they are combined.
    pub op: Reduction,
    /// Which way an evaluation lies; of no account at [`Width::One`].
    pub lanes: Lanes,
}

params! {
    /// The parameters of [`Reduce`], which come before its expression's. Sizes count evaluations.
    ReduceParams {
        /// The size before the axis.
        outer: u32,
        /// The axis.
        len: u32,
        /// The size after it.
        inner: u32,
        /// How many parts the axis is cut into.
        splits: u32,
        /// The length of a part.
        chunk: u32,
        /// The log of the threads side by side along `inner`.
        inner_shift: u32,
        /// The log of the threads that share one result.
        team_shift: u32,
        /// The bits of the value that changes nothing.
        identity: u32,
        /// Its high word, for a 64-bit type.
        identity_high: u32,
    }
}

impl Reduce {
    fn folds_lanes(&self) -> bool {
        self.lanes == Lanes::Along && self.expr.width == Width::Four
    }

    fn result_width(&self) -> Width {
        if self.folds_lanes() { Width::One } else { self.expr.width }
    }

    fn output(&self) -> Output {
        Output::new(self.expr.dtype().widened(), self.result_width(), false)
    }
}

impl Sealed for Reduce {}

impl Shader for Reduce {
    const FAMILY: &'static str = "reduce";

    fn label(&self) -> String {
        format!("{} {}{}", format!("{:?}", self.op).to_lowercase(), self.expr.dtype(), self.expr.summary())
    }

    fn interface(&self) -> Interface {
        let mut interface = ReduceParams::interface();
        self.output().declare(&mut interface);
        self.expr.declare("value", &mut interface);
        interface
    }

    fn body(&self) -> String {
        Library::link([render(self), self.expr.source("value", false), render(&self.output())], [&self.expr])
    }
}
