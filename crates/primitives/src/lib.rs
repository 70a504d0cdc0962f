//! Scan, reduce, sort, compaction and histograms on any GPU, at any length.
//!
//! Declare a primitive, give it buffers, and you have a [`Job`]. Execute that, or [record](wgpu31::Record) it into
//! your own command encoder. Pipelines, scratch memory and their caching are taken care of.
//!
//! ```
//! use warpweft_primitives::{Add, Buffer, Gpu, Scan, Select, Sort};
//!
//! let gpu = Gpu::open()?;
//! let (counts, offsets) = (Buffer::from_vec(vec![3u32, 1, 4, 1]), Buffer::zeros(4)?);
//! Scan::new(Add).exclusive().of(&counts, &offsets).execute(&gpu)?;
//! assert_eq!(offsets.to_vec()?, [0, 3, 4, 8]);
//!
//! // The number kept stays on the GPU, where the sort reads it.
//! let depths = Buffer::from_vec(vec![0.5f32, 9.0, 2.5, 1.0]);
//! let (visible, kept) = (Buffer::from_vec(vec![1, 0, 1, 1]), Buffer::zeros(1)?);
//! Select::flagged(&visible).compact(&depths, &depths, &kept).execute(&gpu)?;
//! Sort::new().descending().keys(&depths, &depths).counted(&kept).execute(&gpu)?;
//! assert_eq!(depths.to_vec()?[..3], [2.5, 1.0, 0.5]);
//! # Ok::<(), warpweft_primitives::Error>(())
//! ```
//!
//! | To get | Use |
//! |---|---|
//! | running totals, whole or by segment | [`Scan`] |
//! | totals, whole, by segment or by key | [`Reduce`] |
//! | the index of the least or the greatest | [`argmin`], [`argmax`] |
//! | keys, pairs or indices in order; the first k | [`Sort`] |
//! | some of the items; runs of equal ones | [`Select`], [`run_lengths`] |
//! | counts by bin | [`Histogram`] |

mod foreign;
mod histogram;
mod items;
mod job;
mod mask;
mod operator;
mod planner;
mod ports;
mod reduce;
mod scan;
mod segments;
mod select;
mod sort;
mod trial;
mod tuning;
mod variants;
pub mod wgpu31;

pub use histogram::Histogram;
pub use items::{Integer, Number};
pub use job::Job;
pub use operator::{Add, And, Max, Min, Multiply, Operator, Or, Xor};
pub use reduce::{Reduce, argmax, argmin};
pub use scan::Scan;
pub use segments::Segments;
pub use select::{Predicate, Select, run_lengths};
pub use sort::Sort;
pub use warpweft_runtime::{self as runtime, Buffer, Clock, Error, Gpu, Result};

/// What Warpweft's own tests and benchmarks use. No promise of compatibility covers it.
#[doc(hidden)]
pub mod internal {
    pub use crate::{tuning::Tuning, variants::variants};
}
