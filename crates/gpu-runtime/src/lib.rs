//! Devices, buffers, recording and timing for GPU computing on wgpu.
//!
//! A [`Gpu`] is a cheap handle to one device. A [`Buffer`] holds data on the host, on a GPU or on both, and
//! moves it when it is needed elsewhere. Work is recorded in order, submitted in batches, and waited for only
//! when something is read. A [`Kernel`] runs your own WGSL on those buffers:
//!
//! ```
//! use warpweft_runtime::{Buffer, Gpu, Kernel};
//!
//! let gpu = Gpu::open()?;
//! let scale = Kernel::new(&gpu, "scale", "
//!     @group(0) @binding(0) var<storage, read_write> data: array<f32>;
//!     @group(0) @binding(1) var<uniform> factor: f32;
//!
//!     @compute @workgroup_size(64)
//!     fn main(@builtin(global_invocation_id) id: vec3<u32>) {
//!         if id.x < arrayLength(&data) { data[id.x] *= factor; }
//!     }")?;
//!
//! let data = Buffer::from_vec(vec![1.0f32, 2.0, 3.0]);
//! scale.threads(data.len()).bind("data", &data).uniform("factor", &10.0f32).run()?;
//! assert_eq!(data.to_vec()?, [10.0, 20.0, 30.0]);
//! # Ok::<(), warpweft_runtime::Error>(())
//! ```
//!
//! Whatever waits has an `_async` form, which completes under any executor with no polling by you. The
//! blocking forms exist on native targets only. To share a device with your own wgpu code, see [`wgpu31`].

mod adapter;
mod backstage;
mod buffer;
mod bytes;
mod capabilities;
mod capture;
mod config;
mod error;
#[cfg(unix)]
mod exit;
mod fault;
mod gpu;
mod health;
mod hooks;
#[cfg(target_family = "wasm")]
#[doc(hidden)]
pub mod js;
mod kernel;
mod launch;
mod pipeline;
mod plan;
#[cfg(not(target_family = "wasm"))]
mod poller;
mod pool;
mod present;
mod prime;
mod recipe;
mod record;
mod sharing;
mod stats;
mod task;
mod timing;
mod turnstile;
pub mod wgpu31;

pub use adapter::{AdapterInfo, AdapterKind, Backend, adapters_async, is_available_async};
#[cfg(not(target_family = "wasm"))]
pub use adapter::{adapters, is_available};
pub use buffer::{Buffer, HostView};
pub(crate) use bytes::Bytes;
pub use capabilities::{Capabilities, CooperativeMatrix, Profile, Subgroups};
pub use capture::Capture;
pub use config::{GpuConfig, Power};
pub use error::{Error, Result};
pub use gpu::Gpu;
pub use kernel::{Call, Kernel};
pub use sharing::{Sendable, Shareable};
pub use stats::{MemoryStats, PipelineStats, Stats};
pub use timing::{Clock, KernelTime, Timer, Timing};

/// What Warpweft's other crates build on. It changes with them, and no promise of compatibility covers it.
#[doc(hidden)]
pub mod internal {
    #[cfg(not(target_family = "wasm"))]
    pub use crate::task::{DEEP_STACK, join};
    pub use crate::{
        backstage::{Backstage, dry, multiprocessors, rehearsed},
        buffer::{Reading, zeroed},
        bytes::Bytes,
        config::{advise_power, one_of, or_cpu, setting},
        hooks::{Candidate, Choice, Hooks, Portable, Run, Trial, choose, hooks, noise, set_hooks},
        kernel::{check_offline, snippet::Snippet},
        launch::{
            Launch, Overlap, binding_lead, check_writable, distance, ends_on_a_vector, into_exclusive,
            is_compiled, is_shared, is_unique, overlap, pieces, read_only, unfilled, whole_bytes,
        },
        pipeline::Usage,
        plan::Plan,
        present::{check_presentable, present},
        prime::prime,
        recipe::Recipe,
        task::{Wait, offload, offload_future},
        timing::time_on_host,
    };
}
