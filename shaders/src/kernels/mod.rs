//! The shaders of `warpweft-kernels`.
//!
//! Every kernel reads its input through an [`Expr`] or finishes its results with one, which is how elementwise
//! work fuses into it.

mod append;
mod attention;
mod dtype;
mod entry;
mod expr;
mod heads;
pub(crate) mod keys;
mod library;
mod map;
mod matmul;
mod ops;
mod output;
mod quantization;
mod reduce;
mod rows;
mod scatter;
mod select;
mod sort;
mod weights;
mod window;

pub use append::{Append, AppendParams, Pairing};
pub use attention::{Attention, AttentionParams, Fresh, Merge, MergeParams, Sweep};
pub use dtype::DType;
pub use expr::{Expr, Input, Load, Width};
pub use heads::KvFormat;
pub use map::{Map, MapParams, Walk};
pub use matmul::{CooperativeTile, Engine, Matmul, MatmulParams, Operand, Tile};
pub use ops::{Binary, Op, Step, Unary};
pub use quantization::{Quantization, Scales};
pub use reduce::{Lanes, Reduce, ReduceParams, Reduction};
pub use rows::{RowOp, Rows, RowsParams};
pub use scatter::{Scatter, ScatterParams};
pub use select::{IndexSelect, IndexSelectParams};
pub use sort::{SortRows, SortRowsParams};
pub use weights::{Dequantize, DequantizeParams, Format, Matvec, MatvecParams};
pub use window::{Column, SlideParams, Window, WindowOp, WindowParams};

/// The threads in a workgroup of most kernels: the most that WebGPU promises.
pub const THREADS: u32 = 256;
