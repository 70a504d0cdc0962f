//! The kernel that normalises rows.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{DType, Expr, THREADS, Width, library::Library, output::Output};
use crate::{Interface, Shader, params, render, shader::sealed::Sealed};

/// What is done to each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RowOp {
    /// `exp(x - max) / sum`.
    Softmax,
    /// `x - max - ln(sum)`.
    LogSoftmax,
    /// `x / sqrt(mean(x^2) + epsilon)`.
    RootMeanSquare,
    /// `(x - mean) / sqrt(variance + epsilon)`, with the biased variance.
    Standardize,
}

/// Normalises the rows of a float [`Expr`] and passes the f32 results through another.
/// It binds `out`, the inputs of `input`, and then those of `epilogue`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "kernels/rows/frame.wgsl")]
pub struct Rows {
    /// The normalisation.
    pub op: RowOp,
    /// The values.
    pub input: Expr,
    /// What becomes of the results; of the same width.
    pub epilogue: Expr,
    /// The threads that share a row: a power of two up to [`THREADS`].
    pub team: u32,
    /// The evaluations that each holds; or 0 for rows that are read twice, by a team of [`THREADS`], and have over 8,192 values.
    pub held: u32,
    /// Whether a team combines its values by subgroup shuffles.
    pub subgroups: bool,
    /// Whether the device has `f16` in shaders.
    pub f16: bool,
}

params! {
    /// The parameters of [`Rows`], which come before those of its two expressions.
    RowsParams {
        /// The number of rows.
        rows: u32,
        /// The evaluations in a row.
        len: u32,
        /// What is added to the variance.
        epsilon: f32,
    }
}

impl Rows {
    fn output(&self) -> Output {
        Output::new(self.epilogue.dtype(), self.epilogue.width, self.f16)
    }

    /// Each way in which a team combines values: a name, and the function of two values.
    fn combiners(&self) -> &'static [(&'static str, &'static str)] {
        &[("sum", "add_f32"), ("max", "max")][..if self.exponentiates() { 2 } else { 1 }]
    }

    /// The loads that a thread has in flight where it holds none.
    fn streamed_loads(&self) -> u32 {
        if self.input.width == Width::Four { 4 } else { 8 }
    }

    fn exponentiates(&self) -> bool {
        matches!(self.op, RowOp::Softmax | RowOp::LogSoftmax)
    }
}

impl Sealed for Rows {}

impl Shader for Rows {
    const FAMILY: &'static str = "rows";

    fn label(&self) -> String {
        let name = match self.op {
            RowOp::Softmax => "softmax",
            RowOp::LogSoftmax => "log softmax",
            RowOp::RootMeanSquare => "rms norm",
            RowOp::Standardize => "layer norm",
        };
        format!("{name} {}{}{}", self.epilogue.dtype(), self.input.summary(), self.epilogue.summary())
    }

    fn interface(&self) -> Interface {
        let mut interface = RowsParams::interface();
        interface.needs.subgroups = self.subgroups;
        self.output().declare(&mut interface);
        self.input.declare("value", &mut interface);
        self.epilogue.declare("finish", &mut interface);
        interface
    }

    fn body(&self) -> String {
        let (input, epilogue) = (self.input.source("value", false), self.epilogue.source("finish", true));
        Library::link([render(self), input, epilogue, render(&self.output())], [&self.input, &self.epilogue])
    }
}
