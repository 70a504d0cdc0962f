//! Measures the benchmark cases on the best device, and prints a JSON line for each.

mod configs;
mod first_runs;
mod soak;
mod startup;
mod timings;

use std::io::Write;
use std::process::ExitCode;

use warpweft_benches::{CASES, Failure, Setup, missing_input, sweep_primitives, sweep_tiles};
use warpweft_tensor::{
    Device,
    cache::CacheConfig,
    runtime::{Gpu, GpuConfig},
};

const USAGE: &str =
    "usage: warpweft-bench [--cpu] [--profile | --configs | --tiles | --primitives | --timings | --soak] [FILTER...]
  FILTER     only what has this in its name
  --cpu      on the CPU, even if there is a GPU
  --profile  also each case's time by kernel, on stderr
  --configs  instead, every matmul configuration on a range of shapes
  --tiles    instead, prospero.vm with a range of tile sizes
  --primitives  instead, scans and sorts with a range of tiles
  --timings  instead, samples of every candidate of a tuner on a range of problems, as JSON
  --soak     instead, memory over 10,000 runs of a model";

fn main() -> ExitCode {
    run().map_or_else(
        |failure| {
            eprintln!("error: {failure}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), Failure> {
    if let [flag, step, folder] = &std::env::args().skip(1).collect::<Vec<_>>()[..]
        && flag == startup::CHILD
    {
        return startup::child(step, folder.as_ref());
    }
    let (flags, filters): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|argument| argument.starts_with('-'));
    if flags.iter().any(|flag| {
        !["--cpu", "--profile", "--configs", "--tiles", "--primitives", "--timings", "--soak"]
            .contains(&flag.as_str())
    }) {
        return Err(USAGE.into());
    }
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    let wanted = |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    // The default cache, but an empty one, so that no run gains from an earlier one.
    let folder = tempfile::tempdir()?;
    let device = match CacheConfig::new().folder(folder.path()).open(GpuConfig::new().hardware_only(true)) {
        _ if has("--cpu") => Device::cpu(),
        Ok(cache) => cache.gpu().clone().into(),
        Err(_) => Device::best()?,
    };
    eprintln!("on {device}");
    if has("--configs") {
        return configs::sweep(&device, gpu(&device)?, wanted);
    }
    if has("--tiles") {
        return sweep_tiles(&device);
    }
    if has("--primitives") {
        return sweep_primitives(gpu(&device)?, wanted);
    }
    if has("--timings") {
        return timings::record(&device, gpu(&device)?, wanted);
    }
    if has("--soak") {
        return soak::run(&device, gpu(&device)?);
    }

    let mut failed = Vec::new();
    for &(name, setup) in CASES.iter().filter(|(name, _)| wanted(name)) {
        if let Some(remedy) = missing_input(name) {
            eprintln!("{name} is left out: {remedy}");
        } else if let Err(failure) = measure(&device, name, setup, has("--profile")) {
            eprintln!("{name}: {failure}");
            failed.push(name);
        }
    }
    if let Some(gpu) = device.as_gpu() {
        startup::measure(&gpu.info().name, wanted)?;
    }
    if failed.is_empty() { Ok(()) } else { Err(format!("failed: {}", failed.join(", ")).into()) }
}

fn gpu(device: &Device) -> Result<&Gpu, Failure> {
    device.as_gpu().ok_or_else(|| "this needs a hardware GPU, or one named by WARPWEFT_ADAPTER".into())
}

fn measure(device: &Device, name: &str, setup: Setup, profile: bool) -> Result<(), Failure> {
    let case = setup(device)?;
    let error = case.check()?;
    device.as_gpu().map(Gpu::trim).transpose()?;
    let (seconds, repetitions) = case.measure()?;
    let (case_name, way) = name.split_once('/').unwrap_or((name, "warpweft"));
    let device_name = device.as_gpu().map_or("CPU", |gpu| &gpu.info().name);
    let row = serde_json::json!({
        "case": case_name, "impl": way, "seconds": seconds, "error": error, "repetitions": repetitions,
        "device": device_name, "peak_bytes": device.as_gpu().map(|gpu| gpu.stats().memory.peak_reserved),
    });
    writeln!(std::io::stdout(), "{row}")?;
    if profile {
        let start = std::time::Instant::now();
        case.start()?;
        let recording = start.elapsed();
        device.synchronize()?;
        let profiler = gpu(device)?.profiler()?;
        case.start()?;
        eprintln!("{name}: {recording:.1?} to record; {}", profiler.finish()?);
    }
    Ok(())
}
