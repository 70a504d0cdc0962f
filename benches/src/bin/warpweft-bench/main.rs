//! Measures the benchmark cases on the best device, and prints a JSON line for each.

mod configs;
mod first_runs;
mod queue;
mod soak;
mod startup;
mod timings;

use std::io::Write;
use std::process::ExitCode;

use warpweft_benches::{
    CASES, Failure, Setup, growth, obstacle, sweep_primitives, sweep_shapes, sweep_tiles,
};
use warpweft_tensor::{
    Device,
    cache::CacheConfig,
    runtime::{Gpu, GpuConfig, Profile},
};

const OURS: &str = "warpweft";

type Open = fn() -> Result<Gpu, Failure>;

/// Other ways to open the same GPU, each reported as a peer for the cases named.
#[rustfmt::skip]
const OTHER_DEVICES: [(&str, Open, &[&str]); 2] = [
    ("baseline", baseline, &[
        "add", "sum", "softmax", "small_ops", "gemm_f32", "gemm_f16", "conv_f32", "scan_u32", "sort_keys",
        "formula_interpreted", "prospero_1024", "minilm_b1", "attention_f32", "gemv_q4", "decode_135m",
    ]),
    ("compute_queue", queue::open, &["ceiling_matrix_deep", "ceiling_dispatch"]),
];

const USAGE: &str =
    "usage: warpweft-bench [--cpu] [--profile | --configs | --tiles | --primitives | --timings | --soak] [FILTER...]
  FILTER     only what has this in its name; one for the sweep or for growth begins with that word
  --cpu      on the CPU, even if there is a GPU; only there do the cases named cpu_* run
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
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    if has("--help") || has("-h") {
        return Ok(writeln!(std::io::stdout(), "{USAGE}")?);
    }
    if flags.iter().any(|flag| {
        !["--cpu", "--profile", "--configs", "--tiles", "--primitives", "--timings", "--soak"]
            .contains(&flag.as_str())
    }) {
        return Err(USAGE.into());
    }
    let wanted = |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    // The default cache, but an empty one, so that no run gains from an earlier one.
    let folder = tempfile::tempdir()?;
    let device = match has("--cpu") {
        true => Device::cpu(),
        false => match CacheConfig::new().folder(folder.path()).open(GpuConfig::new().hardware_only(true)) {
            Ok(cache) => cache.gpu().clone().into(),
            Err(_) => Device::best()?,
        },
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

    // Another way to do a case is a peer of the GPU's.
    let suits = |name: &str| {
        wanted(name) && if has("--cpu") { !name.contains('/') } else { !name.starts_with("cpu_") }
    };
    let mut failed = measure_all(&device, OURS, suits, has("--profile"));
    for (way, open, names) in OTHER_DEVICES {
        if device.as_gpu().is_some() && names.iter().any(|name| wanted(name)) {
            match open() {
                Ok(gpu) => failed.extend(measure_all(
                    &gpu.into(),
                    way,
                    |name| wanted(name) && names.contains(&name),
                    false,
                )),
                Err(failure) => eprintln!("{way} is left out: {failure}"),
            }
        }
    }
    let named = |prefix: &str, name: &str| {
        filters.is_empty() || filters.iter().any(|filter| filter.starts_with(prefix) && name.contains(filter))
    };
    let gpus = || match device.as_gpu() {
        Some(_) => Ok(vec![("seconds", device.clone()), ("baseline", baseline()?.into())]),
        None => Ok(Vec::new()),
    };
    sweep_shapes(gpus, |name| named("sweep", name))?
        .into_iter()
        .try_for_each(|row| report(&device, OURS, row))?;
    growth(&device, |name| named("growth", name), |row| Ok(report(&device, OURS, row)?))?;
    device.as_gpu().map(|gpu| startup::measure(&gpu.info().name, wanted)).transpose()?;
    if failed.is_empty() { Ok(()) } else { Err(format!("failed: {}", failed.join(", ")).into()) }
}

fn baseline() -> Result<Gpu, Failure> {
    Ok(GpuConfig::new().hardware_only(true).profile(Profile::Baseline).open()?)
}

/// Measures the cases that are `wanted`, as `way` unless they name their own, and gives those that failed.
fn measure_all(
    device: &Device,
    way: &str,
    wanted: impl Fn(&str) -> bool,
    profile: bool,
) -> Vec<&'static str> {
    let mut failed = Vec::new();
    for &(name, setup) in CASES.iter().filter(|(name, _)| wanted(name)) {
        if let Some(reason) = obstacle(name, device) {
            eprintln!("{name} is left out: {reason}");
        } else if let Err(failure) =
            measure(device, name.split_once('/').unwrap_or((name, way)), setup, profile)
        {
            eprintln!("{name}, as {way}: {failure}");
            failed.push(name);
        }
    }
    failed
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
