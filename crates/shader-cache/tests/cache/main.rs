//! The shader cache on a real device, in real folders and processes. The tests of tabs are among the browser's.

mod bundles;
mod formats;
mod planted;
mod power;
mod precompiling;
mod storage;
mod tuning;

use std::{
    path::Path,
    time::{Duration, Instant},
};

use warpweft_shader_cache::{
    CacheConfig, Manifest, ShaderCache, Signals, Tuning,
    runtime::{Buffer, Gpu, GpuConfig, Kernel},
};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Settings under which neither the machine's battery nor an idle moment changes what happens.
fn config() -> CacheConfig {
    CacheConfig::new().persistent(false).signals(Signals::default()).tuning(Tuning::Manual).program("test")
}

fn in_folder(folder: &Path) -> CacheConfig {
    config().persistent(true).folder(folder)
}

fn open(config: CacheConfig) -> ShaderCache {
    config.open(GpuConfig::new()).expect("these tests need an adapter")
}

/// A kernel that stores `number`, and so differs from that of any other number.
fn storing(number: u32) -> String {
    format!(
        "@group(0) @binding(0) var<storage, read_write> out: array<u32>;
         @compute @workgroup_size(1) fn main() {{ out[0] = {number}u; }}"
    )
}

/// The kernels of these numbers, labelled with them.
fn manifest_of(numbers: impl IntoIterator<Item = u32>) -> Manifest {
    numbers
        .into_iter()
        .fold(Manifest::new(), |all, number| all.with_wgsl(&number.to_string(), &storing(number)))
}

/// Runs the kernel of `number`, and checks its result.
fn run(gpu: &Gpu, number: u32) -> Outcome {
    let out = Buffer::<u32>::zeros(1)?;
    Kernel::new(gpu, &number.to_string(), &storing(number))?.threads(1).bind("out", &out).run()?;
    assert_eq!(out.to_vec()?, [number]);
    Ok(())
}

/// The numbers of the kernels that are compiled, in order.
fn compiled(cache: &ShaderCache) -> Vec<u32> {
    let shaders = cache.report().shaders.into_iter().filter(|shader| shader.compile_time.is_some());
    let mut numbers: Vec<_> = shaders.filter_map(|shader| shader.label.parse().ok()).collect();
    numbers.sort_unstable();
    numbers
}

/// Waits for what the background will bring about.
#[track_caller]
fn eventually(mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never came about");
        std::thread::sleep(Duration::from_millis(10));
    }
}
