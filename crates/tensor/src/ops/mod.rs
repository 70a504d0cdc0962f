//! The operations: each one's checks, its shape rule, and the node that it adds to the graph.
//!
//! What a node computes is a `warpweft_kernels::Job`, whose GPU form is in that crate and whose CPU form is
//! in the file of the same name under `cpu`.

mod binary;
mod create;
mod index;
mod matmul;
mod normalize;
mod operators;
mod reduce;
mod unary;
mod view;
