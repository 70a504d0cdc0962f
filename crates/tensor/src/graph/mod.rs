//! The lazy graph: what is yet to be computed, how it fuses, and running it.
//!
//! A [`Node`] is a flat array that is either computed or described by an [`Op`] on views of older nodes. To
//! compute one, [`fuse`] gathers the elementwise nodes around it into one job, and [`eval`] runs whatever that
//! job reads and then the job. A computed node drops its op, which frees its inputs at the earliest moment.

mod eval;
mod fuse;
mod kernel;
mod node;
mod patterns;

pub(crate) use eval::evaluate;
pub(crate) use kernel::{Kernel, Ordering};
pub(crate) use node::{Function, Input, Node, Op, Source};
