//! The three back ends, and the macros that stamp a test out for them.

use std::sync::{Arc, LazyLock};

use warpweft_tensor::{
    Device,
    runtime::{Gpu, GpuConfig, Profile},
};

use crate::reference::products::Steering;

pub(crate) static GPU: LazyLock<Device> = LazyLock::new(|| open(gpu_config()).0);
pub(crate) static BASELINE: LazyLock<Device> = LazyLock::new(|| open(baseline_config()).0);

pub(crate) fn gpu_config() -> GpuConfig {
    GpuConfig::new().adapter(0)
}

/// With so few groups along an axis, small tensors fold the grid.
pub(crate) fn baseline_config() -> GpuConfig {
    gpu_config().profile(Profile::Baseline).checks(true).max_groups(64)
}

pub(crate) fn open(config: GpuConfig) -> (Device, Gpu) {
    let gpu = config.open().expect("these tests need an adapter; a software driver will do");
    warpweft_tensor::runtime::internal::set_hooks(&gpu, Arc::new(Steering));
    (gpu.clone().into(), gpu)
}

/// Makes a test for each back end named, from a function and its argument there.
macro_rules! stamp {
    ($test:ident: $($backend:ident $argument:expr),*) => {
        mod $test {
            use super::*;
            $(
                #[test]
                fn $backend() -> Outcome {
                    $test($argument)
                }
            )*
        }
    };
}

/// For functions of a `&Device`, which all tests share so that each shader is compiled once.
macro_rules! on_every_backend {
    ($($test:ident),* $(,)?) => {$(
        stamp!($test: cpu &Device::cpu(), gpu &crate::backends::GPU, baseline &crate::backends::BASELINE);
    )*};
}

/// For functions of a `GpuConfig`, which open a device of their own to count its work or to limit it.
macro_rules! on_own_gpus {
    ($($test:ident),* $(,)?) => {$(
        stamp!($test: gpu crate::backends::gpu_config(), baseline crate::backends::baseline_config());
    )*};
}
