//! Typed-in formulas with exact derivatives, interpreted on any GPU and on the CPU.

mod diagnostic;
mod error;
mod formula;
mod graph;
mod scalar;

pub use diagnostic::Diagnostic;
pub use error::{Error, Result};
pub use formula::Formula;
