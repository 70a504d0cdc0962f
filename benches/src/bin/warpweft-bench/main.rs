//! Measures the benchmark cases on the best device, and prints a JSON line for each.

mod configs;
mod first_runs;
mod queue;
mod soak;
mod startup;
mod timings;

use std::io::Write;
use std::process::ExitCode;

use warpweft_benches::{CASES, Failure, Setup, growth, missing_input, sweep_primitives, sweep_shapes, sweep_tiles};
use warpweft_tensor::{
    Device,
    cache::CacheConfig,
    runtime::{Gpu, GpuConfig, Profile},
};

const OURS: &str = "warpweft";

const USAGE: &str =
    "usage: warpweft-bench [--cpu | --baseline | --compute-queue] [--profile | --configs | --tiles | --primitives | --timings | --soak] [FILTER...]
  FILTER     only what has this in its name; one for the sweep or for growth begins with that word
  --cpu      on the CPU, even if there is a GPU
  --baseline  on the baseline profile, reported as a peer
  --compute-queue  on a Vulkan queue that only computes, likewise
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
        !["--cpu", "--baseline", "--compute-queue", "--profile", "--configs", "--tiles", "--primitives", "--timings", "--soak"]
            .contains(&flag.as_str())
    }) {
        return Err(USAGE.into());
    }
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    let wanted = |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    // The default cache, but an empty one, so that no run gains from an earlier one.
    let folder = tempfile::tempdir()?;
    let (cache, hardware) = (CacheConfig::new().folder(folder.path()), GpuConfig::new().hardware_only(true));
    let baseline = || Ok::<_, Failure>(hardware.clone().profile(Profile::Baseline).open()?.into());
    let (device, way) = match () {
        () if has("--cpu") => (Device::cpu(), OURS),
        () if has("--baseline") => (baseline()?, "baseline"),
        () if has("--compute-queue") => (queue::open()?.into(), "compute_queue"),
        () => (cache.open(hardware.clone()).map_or_else(|_| Device::best(), |cache| Ok(cache.gpu().clone().into()))?, OURS),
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
    for &(name, setup) in CASES.iter().filter(|(name, _)| wanted(name) && (way == OURS || !name.contains('/'))) {
        if let Some(remedy) = missing_input(name) {
            eprintln!("{name} is left out: {remedy}");
        } else if let Err(failure) = measure(&device, name.split_once('/').unwrap_or((name, way)), setup, has("--profile")) {
            eprintln!("{name}: {failure}");
            failed.push(name);
        }
    }
    if way == OURS {
        let gpus = match device.as_gpu() {
            Some(_) if wanted("sweep") || filters.iter().any(|filter| filter.starts_with("sweep")) => {
                vec![("seconds", device.clone()), ("baseline", baseline()?)]
            }
            _ => Vec::new(),
        };
        let named = |prefix: &str, name: &str| {
            filters.is_empty() || filters.iter().any(|filter| filter.starts_with(prefix) && name.contains(filter))
        };
        for rows in [sweep_shapes(&gpus, |name| named("sweep", name)), growth(&device, |name| named("growth", name))] {
            rows?.into_iter().try_for_each(|row| report(&device, OURS, row))?;
        }
        device.as_gpu().map(|gpu| startup::measure(&gpu.info().name, wanted)).transpose()?;
    }
    if failed.is_empty() { Ok(()) } else { Err(format!("failed: {}", failed.join(", ")).into()) }
}

fn gpu(device: &Device) -> Result<&Gpu, Failure> {
    device.as_gpu().ok_or_else(|| "this needs a hardware GPU, or one named by WARPWEFT_ADAPTER".into())
}

fn report(device: &Device, way: &str, mut row: serde_json::Value) -> std::io::Result<()> {
    (row["impl"], row["device"]) = (way.into(), device.as_gpu().map_or("CPU", |gpu| &gpu.info().name).into());
    writeln!(std::io::stdout(), "{row}")
}

fn measure(device: &Device, (name, way): (&str, &str), setup: Setup, profile: bool) -> Result<(), Failure> {
    let case = setup(device)?;
    let error = case.check()?;
    device.as_gpu().map(Gpu::trim).transpose()?;
    let (seconds, repetitions) = case.measure()?;
    let row = serde_json::json!({
        "case": name, "seconds": seconds, "error": error, "repetitions": repetitions,
        "peak_bytes": device.as_gpu().map(|gpu| gpu.stats().memory.peak_reserved),
    });
    report(device, way, row)?;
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
