//! Typed-in formulas with exact derivatives, interpreted on any GPU and on the CPU.

mod builder;
mod derivative;
mod diagnostic;
mod error;
mod formula;
mod function;
mod graph;
mod parse;
mod print;
mod scalar;

pub use builder::Expr;
pub use diagnostic::Diagnostic;
pub use error::{Error, Result};
pub use formula::Formula;
