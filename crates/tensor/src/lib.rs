//! Lazy, fused tensors with gradients, on any GPU and on the CPU.
//!
//! There is one [`Tensor`] type, with its shape and [`DType`] known at run time. Operations follow NumPy's and
//! PyTorch's rules. They check their arguments at once and return a `Result`, but run only when a value is
//! needed, so that elementwise chains fuse with each other, into a matmul and into a reduction.
//!
//! ```
//! use warpweft_tensor::{Device, Tensor};
//!
//! let device = Device::best()?; // `Device::best_async().await?` in a browser
//! let a = Tensor::randn([64, 32], &device)?;
//! let scores = (a.matmul(&a.t()?)? * 0.125)?.softmax(-1)?;
//!
//! let sums: Vec<f32> = scores.sum(-1)?.to_vec()?;
//! assert!(sums.iter().all(|sum| (sum - 1.0).abs() < 1e-5));
//! # Ok::<(), warpweft_tensor::Error>(())
//! ```
//!
//! Whatever waits has an `_async` form, which works under any executor; the blocking forms exist on native
//! targets only.

#[cfg(any(feature = "npz", feature = "safetensors"))]
mod archives;
mod axes;
mod cpu;
mod device;
mod display;
mod element;
mod error;
#[cfg(any(feature = "npy", feature = "safetensors"))]
mod files;
mod grad;
mod graph;
mod kv_cache;
mod layout;
#[cfg(feature = "ndarray")]
mod ndarray;
mod operand;
mod ops;
mod primitives;
mod tensor;
mod transfer;
mod weights;

pub use axes::{Axes, Axis};
pub use device::Device;
pub use element::Element;
pub use error::{Error, Result};
pub use grad::{AdamW, Gradients, Sgd, no_grad};
pub use half::{bf16, f16};
pub use kv_cache::KvCache;
pub use operand::Operand;
pub use ops::{Attention, Conv, CustomOp, Pad, PerAxis, Pool, Rotary, Slice, Slices, Statistics};
pub use tensor::Tensor;
#[cfg(any(feature = "npy", feature = "safetensors"))]
pub use warpweft_io as io;
pub use warpweft_kernels::{DType, KvFormat, Pairing, Quantization};
pub use warpweft_runtime::{self as runtime, Buffer, Gpu, Shareable};
#[cfg(feature = "cache")]
pub use warpweft_shader_cache as cache;
pub use weights::Weights;
