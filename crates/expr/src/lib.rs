//! Typed-in formulas with exact derivatives, interpreted on any GPU and on the CPU.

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
mod variants;

pub use builder::Expr;
pub use diagnostic::Diagnostic;
pub use error::{Error, Result};
pub use eval::{Axis, Evaluator, Inputs, Outputs, Real, Tier};
pub use formula::Formula;
pub use interval::{Interval, Intervals};
pub use shape::{Camera, Curve, Hit, Mask, Picture, Shape, Surface, Tuning, View};
pub use variants::variants;
