//! Each model against transformers or sentence-transformers, on every kind of device.

/// Makes a test of `fn $test(&Device)` for each device that is named.
macro_rules! stamp {
    ($test:ident: $($name:ident $device:expr),*) => {
        mod $test {$(
            #[test]
            fn $name() {
                super::$test(&$device);
            }
        )*}
    };
}

/// On the CPU, on a GPU, and on a GPU with the baseline profile.
macro_rules! on_every_device {
    ($($test:ident),* $(,)?) => {$(
        stamp!($test: cpu crate::Device::cpu(), gpu crate::gpu(crate::Profile::Full), baseline crate::gpu(crate::Profile::Baseline));
    )*};
}

/// For models made of operations that others already try on the baseline profile. A software driver is slow to compile.
macro_rules! on_cpu_and_gpu {
    ($($test:ident),* $(,)?) => {$(
        stamp!($test: cpu crate::Device::cpu(), gpu crate::gpu(crate::Profile::Full));
    )*};
}

mod conversations;
mod embedding;
#[allow(dead_code, reason = "the unit tests read the rest")]
#[path = "../../src/test_fixtures.rs"]
mod fixtures;
mod language;
mod reference;
mod speech;
mod vision;

use std::path::Path;
use std::sync::LazyLock;

use warpweft_models::{Embedder, ModelFiles, Result};
use warpweft_tensor::Device;
use warpweft_tensor::runtime::{GpuConfig, Profile};

/// A device that the tests share, so that each shader is compiled once. A test that reads counters opens its own.
fn gpu(profile: Profile) -> Device {
    static FULL: LazyLock<Device> = LazyLock::new(|| open(GpuConfig::new().profile(Profile::Full)));
    static BASELINE: LazyLock<Device> = LazyLock::new(|| open(GpuConfig::new().profile(Profile::Baseline)));
    if profile == Profile::Full { FULL.clone() } else { BASELINE.clone() }
}

fn open(config: GpuConfig) -> Device {
    config.open().expect("the tests need a GPU or a software driver").into()
}

/// `folder` may be a temporary one, and so must outlive the loading.
fn load(folder: impl AsRef<Path>, device: &Device) -> Result<Embedder> {
    Embedder::load(&ModelFiles::folder(&folder)?, device)
}

/// The largest difference between two sets of vectors of one shape; NaN if any is.
fn difference(found: &[Vec<f32>], expected: &[Vec<f32>]) -> f32 {
    assert!(found.iter().map(Vec::len).eq(expected.iter().map(Vec::len)), "the shapes differ");
    let pairs = found.iter().flatten().zip(expected.iter().flatten());
    pairs.map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}
