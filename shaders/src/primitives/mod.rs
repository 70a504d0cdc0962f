//! The shaders of `warpweft-primitives`.
//!
//! Items are 32-bit words to all of them; only the operator or the order knows a type. Every shader binds `count`
//! first and takes an [`Extent`] first. Its own parameters follow, and then, for each buffer, the word at which the
//! data begins in its binding, as `NAME_at`.

mod algebra;
mod chore;
mod frame;
pub(crate) mod keys;
mod scalar;
mod scan;
mod select;
mod sort;

pub use algebra::{Algebra, Foreign, Operation};
pub use chore::{Chore, ChoreParams};
pub use frame::Extent;
pub use scalar::Scalar;
pub use scan::{Reduce, ReduceParams, Scan, ScanParams, Tile};
pub use select::{Histogram, HistogramParams, Mark, MarkParams, Pack, PackParams, Test};
pub use sort::{
    Ballots, CountDigits, CountParams, Exchange, ExchangeParams, Narrow, NarrowParams, OrderParams, Scatter,
    ScatterParams, Values,
};

/// The threads in a workgroup, where it is not a setting: the most that WebGPU promises.
pub const THREADS: u32 = 256;

/// The values of a radix sort's digit.
pub const DIGITS: u32 = 256;
