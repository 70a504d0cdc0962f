//! Where a shader cache or a tuner attaches to a device.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What a pipeline is built from. It holds nothing of one device, so it can be stored.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Recipe {
    /// One of Warpweft's own shaders, by name.
    #[non_exhaustive]
    Builtin {
        /// The template.
        family: String,
        /// The variant, as JSON.
        key: String,
    },
    /// A caller's WGSL.
    #[non_exhaustive]
    Source {
        /// The name that it was given.
        label: String,
        /// The module.
        wgsl: String,
        /// The entry point.
        entry: String,
    },
}

/// A tunable kernel asking which configuration to run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Choice<'a> {
    /// The kernel, such as `matmul_f32`.
    pub family: &'static str,
    /// The sizes of the problem; for a matmul, the batch, M, N and K.
    pub problem: &'a [u64],
    /// The names of the configurations that can run it on this device.
    pub candidates: &'a [&'static str],
    /// The index of the one that runs unless the hook says otherwise.
    pub default: usize,
}

/// Observes compiles and steers tunable kernels. Attach with [`Gpu::set_hooks`](crate::Gpu::set_hooks).
///
/// The methods are called from any thread, and must not use the device.
pub trait Hooks: Send + Sync {
    /// A pipeline was compiled, in `time`.
    fn compiled(&self, recipe: &Recipe, time: Duration) {
        let _ = (recipe, time);
    }

    /// Picks one of `choice.candidates` by index. `None`, or an index past the end, leaves the default.
    fn choose(&self, choice: &Choice<'_>) -> Option<usize> {
        let _ = choice;
        None
    }
}
