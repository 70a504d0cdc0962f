//! Reverse-mode gradients.
//!
//! A tracked tensor holds a [`Trace`]: for each tracked input of the operation that made it, a rule that turns the
//! result's gradient into that input's. Rules are ordinary lazy operations, so a backward pass fuses as any work does.
//! Traces point only at older ones and tensors never change, so there are no cycles and nothing to reset.

mod backward;
mod optimizer;
mod trace;

pub use backward::Gradients;
pub use optimizer::{AdamW, Sgd};
pub use trace::no_grad;
pub(crate) use trace::{Saved, Trace};
