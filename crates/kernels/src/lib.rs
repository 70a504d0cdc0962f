//! GPU launchers for Warpweft's fused elementwise, reduction, indexing, matmul, convolution and attention kernels.
//!
//! A [`Job`] says what to compute, with nothing of any device in it. Running it on a GPU checks it against its
//! buffers, picks a shader variant and records it. Every job reads its input, or finishes its results, through
//! a [`Program`]: a list of elementwise steps over strided [`View`]s.
//!
//! ```
//! use warpweft_kernels::{DType, Job, Op, Program, Unary, View};
//! use warpweft_runtime::{Buffer, Gpu};
//!
//! // The square roots of a 2 by 2 matrix, transposed.
//! let data = Buffer::from_vec(vec![1.0f32, 4.0, 9.0, 16.0]).cast()?;
//! let mut program = Program::new(4);
//! let x = program.input(View::new(data, DType::F32, 0, [(2, 1), (2, 2)])?);
//! program.push(Op::Unary(Unary::Sqrt, x), DType::F32);
//!
//! let result = Job::Map(program).run(&Gpu::open()?)?;
//! assert_eq!(result.cast::<f32>()?.to_vec()?, [1.0, 3.0, 2.0, 4.0]);
//! # Ok::<(), warpweft_runtime::Error>(())
//! ```
//!
//! This crate serves `warpweft-tensor`, which is the one to depend on, and its API changes with it.

mod assemble;
mod attention;
mod bind;
mod job;
mod map;
mod matmul;
mod program;
mod reduce;
mod rows;
mod scatter;
mod seams;
mod select;
mod sort;
mod variants;
mod view;
mod weights;
mod window;

pub use assemble::Part;
pub use attention::{Appending, Attending, Heads, MAX_HEAD, Sizes};
pub use job::Job;
pub use matmul::{BatchAxis, Convolution, Factor, Product, prepare};
pub use program::Program;
pub use rows::{HELD_ROW, MAX_ROW};
pub use scatter::Scattering;
pub use select::{Caller, Picking};
pub use sort::Sorting;
pub use variants::variants;
pub use view::{Axis, View};
pub use warpweft_shaders::kernels::{
    Binary, DType, Format, KvFormat, Op, Pairing, Quantization, Reduction, RowOp, Scales, Step, Unary,
    WindowOp,
};
pub use warpweft_shaders::math;
pub use weights::{Matrix, Projection, decode_row, quantize_row, rearrange_row};
pub use window::{Geometry, Slide, Sliding};
