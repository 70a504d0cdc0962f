//! Precompiles, stores and tunes shaders, so that a first run does not stall.
//!
//! One line attaches a [`ShaderCache`] to a device. From then on it remembers which shaders the program uses, has the
//! driver keep them, compiles them in the background at the next start, and tunes kernels while the device is idle. To
//! have even the very first run ready, list its shaders in a [`Manifest`] and precompile that:
//!
//! ```
//! use warpweft_shader_cache::{DryRun, ShaderCache, runtime::{Buffer, Gpu, Kernel, Result}};
//!
//! fn workload(gpu: &Gpu) -> Result<Vec<u32>> {
//!     let double = Kernel::new(gpu, "double", "
//!         @group(0) @binding(0) var<storage, read_write> data: array<u32>;
//!         @compute @workgroup_size(3)
//!         fn main(@builtin(local_invocation_index) i: u32) { data[i] *= 2u; }")?;
//!     let data = Buffer::from_vec(vec![1u32, 2, 3]);
//!     double.threads(3).bind("data", &data).run()?;
//!     data.to_vec()
//! }
//!
//! let gpu = Gpu::open()?;
//! let cache = ShaderCache::attach(&gpu)?;
//!
//! let dry = DryRun::new(&gpu);
//! workload(dry.gpu())?;
//! cache.precompile(&dry.manifest()).wait()?;
//!
//! assert_eq!(workload(&gpu)?, [2, 4, 6]);
//! assert_eq!(cache.report().misses(), 0);
//! # Ok::<(), warpweft_shader_cache::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | list a workload's shaders | [`DryRun`], [`Recording`], [`Folder`], [`build`] |
//! | compile them ahead, with progress | [`ShaderCache::precompile`], [`Warmup`] |
//! | see what compiled and what stalled | [`ShaderCache::report`] |
//! | choose the folder, size, threads, profile and power level | [`CacheConfig`] |
//! | tune our kernels, or yours | [`ShaderCache::tune_async`], [`Tunable`] |
//! | ship all that, signed | `Bundle` and `Trust`, with the features `bundle` and `fetch` |

#[cfg(feature = "bundle")]
mod bundle;
mod cache;
mod config;
mod error;
#[cfg(not(target_family = "wasm"))]
mod files;
#[cfg(not(target_family = "wasm"))]
mod folder;
mod keeper;
mod learned;
mod listing;
mod manifest;
mod peers;
mod power;
mod profile;
mod queue;
mod report;
mod state;
mod store;
mod task;
mod tune;
mod warmup;
#[cfg(target_family = "wasm")]
mod web_lock;

#[cfg(feature = "bundle")]
pub use bundle::{Bundle, PublicKey, SecretKey, Trust};
pub use cache::ShaderCache;
pub use config::{CacheConfig, Threads, Tuning};
pub use error::{Error, Refusal, Result};
#[cfg(not(target_family = "wasm"))]
pub use folder::{Folder, build};
pub use listing::{DryRun, Recording};
pub use manifest::Manifest;
pub use power::{Conduct, Signals, Strain};
pub use profile::{DeviceProfile, StartingPoint};
pub use report::{Report, ShaderReport};
pub use store::{Contents, Stored, StoredKind};
pub use tune::{Objective, Tunable, Tuned, TuningResult};
pub use warmup::{Progress, Warmup};
pub use warpweft_runtime::{self as runtime, Buffer, Gpu};
