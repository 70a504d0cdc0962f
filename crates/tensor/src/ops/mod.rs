//! The operations: each one's checks, its shape rule, the nodes that it adds to the graph, and its gradient.
//!
//! What a node computes is a `warpweft_kernels::Job`, whose GPU form is in that crate and whose CPU form is
//! under `cpu`. Most operations are made of others, and get their gradients from those.

mod activation;
mod assemble;
mod attention;
mod binary;
mod conv;
mod correlate;
mod create;
mod custom;
mod einsum;
mod index;
mod linear;
mod loss;
mod mask;
mod matmul;
mod nonzero;
mod normalize;
mod operators;
mod pieces;
mod pool;
mod reduce;
mod resize;
mod rotary;
mod scatter;
mod slice;
mod sort;
mod statistics;
mod unary;
mod view;

pub use assemble::Pad;
pub use attention::Attention;
pub(crate) use attention::sizes_of;
pub use conv::{Conv, PerAxis};
pub use custom::CustomOp;
pub use normalize::Statistics;
pub use pool::Pool;
pub use rotary::Rotary;
pub use slice::{Slice, Slices};
