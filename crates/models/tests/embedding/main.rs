//! The network and the embedder against sentence-transformers, on every kind of device.

/// Makes tests of each `fn(&Device)`: on the CPU, on a GPU, and on a GPU with the baseline profile.
macro_rules! on_every_device {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use warpweft_tensor::{Device, runtime::Profile};

            #[test]
            fn cpu() {
                super::$test(&Device::cpu());
            }

            #[test]
            fn gpu() {
                super::$test(&crate::gpu(Profile::Full));
            }

            #[test]
            fn baseline() {
                super::$test(&crate::gpu(Profile::Baseline));
            }
        }
    )*};
}

#[allow(dead_code, reason = "the unit tests read the rest")]
#[path = "../../src/test_fixtures.rs"]
mod fixtures;
mod network;
mod real;
mod tiny;
mod weights;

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
