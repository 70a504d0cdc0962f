//! Typed-in formulas with exact derivatives, interpreted on any GPU and on the CPU.
//!
//! Each stage is a type. Text, or an [`Expr`] built in Rust, becomes a [`Formula`]: a graph in which equal parts
//! are one node, and whose derivatives are formulas too. An [`Evaluator`] turns that into bytecode for a shader that
//! serves every formula, so a new formula is a buffer upload and never a wait for a compiler.
//!
//! ```
//! use warpweft_expr::{Buffer, Evaluator, Formula, Gpu, Inputs};
//!
//! let formula = Formula::parse("k x³ - 2x")?.with_gradient(["x"])?;
//! assert_eq!(formula.output("d/dx")?.to_string(), "3*(x^2*k) - 2");
//!
//! // With no GPU, the same code runs on the CPU.
//! let gpu = Gpu::best()?;
//! let inputs = Inputs::new().column("x", &Buffer::from_vec(vec![0.0, 1.0, 2.0])).parameter("k", 0.5);
//! let outputs = Evaluator::new(&formula, gpu.as_ref())?.run(&inputs)?;
//! assert_eq!(outputs.get("value")?.to_vec()?, [0.0, -1.5, 0.0]);
//! assert_eq!(outputs.get("d/dx")?.to_vec()?, [-2.0, -0.5, 4.0]);
//! # Ok::<(), warpweft_expr::Error>(())
//! ```
//!
//! A fault in a text is a [`Diagnostic`], which displays with a caret and gives an editor the span to mark. The
//! manual's `formulas.md` defines the language, its limits and the conventions of its derivatives.

mod builder;
mod derivative;
mod diagnostic;
mod error;
mod eval;
mod formula;
mod function;
mod graph;
mod interval;
mod parse;
mod print;
mod program;
mod scalar;
mod shape;
mod threads;
mod variants;

pub use builder::Expr;
pub use diagnostic::Diagnostic;
pub use error::{Error, Result};
pub use eval::{Axis, Evaluator, Inputs, Outputs, Real, Tier};
pub use formula::Formula;
pub use interval::{Interval, Intervals};
pub use shape::{Camera, Curve, Hit, Mask, Picture, Shape, Surface, View};
pub use warpweft_runtime::{self as runtime, Buffer, Gpu};

/// What Warpweft's own tests and benchmarks use. No promise of compatibility covers it.
#[doc(hidden)]
pub mod internal {
    pub use crate::{shape::Tuning, variants::variants};
}
