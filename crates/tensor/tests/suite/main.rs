//! The tensor tests. Each body runs on the CPU, on adapter 0, and on adapter 0 under the baseline profile, as
//! `topic::name::cpu`, `::gpu` and `::baseline`. Without an adapter the last two fail.
//!
//! Every distinct fused program is a shader for the driver to compile, so a test varies sizes and values
//! freely, and dtypes and layouts with care.

#[macro_use]
mod backends;
mod reference;

mod attention;
mod binary;
mod cases;
mod casts;
mod concurrency;
mod convolution;
mod creation;
mod custom;
mod empty;
mod errors;
mod fusion;
mod gradients;
mod graphs;
mod indexing;
mod interop;
mod limits;
mod matmul;
mod normalize;
mod operations;
mod pytorch;
mod reduce;
mod refusals;
mod scatter;
mod seams;
mod sorting;
mod unary;
mod views;
mod weights;
mod wide;

type Outcome = warpweft_tensor::Result<()>;
