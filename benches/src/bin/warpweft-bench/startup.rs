//! The cases of the shader cache. Each sample is a new process, with the driver's own disk cache turned off.

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use warpweft_benches::{Failure, minilm_inputs, uploaded_minilm};
use warpweft_tensor::{
    DType, Device, Tensor,
    cache::{CacheConfig, DryRun, Manifest, ShaderCache, Threads},
    runtime::{Gpu, GpuConfig},
};

use crate::first_runs;

/// The flag by which the program runs one step for its parent.
pub(crate) const CHILD: &str = "--child";

const PIPELINES: usize = 32;

/// M, K and N of the products that those pipelines come from, each in four layouts.
const SHAPES: [[usize; 3]; 12] = [
    [4096, 4096, 4096],
    [4096, 4100, 4096],
    [1024, 1024, 1024],
    [8192, 384, 384],
    [512, 512, 512],
    [128, 384, 1152],
    [256, 256, 256],
    [16, 4096, 4096],
    [4096, 4096, 16],
    [1024, 1028, 1024],
    [64, 64, 64],
    [1, 4096, 14336],
];

/// The most later runs, and about the most seconds that they take together.
const LATER_RUNS: f64 = 300.0;
const LATER_SECONDS: f64 = 2.0;

/// Long enough for the processors to go idle, as they have before any first run.
const PAUSE: Duration = Duration::from_millis(100);

/// Runs `step` in a new process, and gives what it printed.
fn spawn(step: &str, folder: &Path) -> Result<Value, Failure> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([CHILD, step]).arg(folder).stderr(Stdio::inherit());
    let output =
        command.env("__GL_SHADER_DISK_CACHE", "0").env("MESA_SHADER_CACHE_DISABLE", "true").output()?;
    if output.status.success() {
        Ok(serde_json::from_slice(&output.stdout)?)
    } else {
        Err(format!("{step} failed").into())
    }
}

/// The median of each number over `samples` runs of `step`. With `cold`, each starts from an empty cache.
fn medians(step: &str, folder: &Path, samples: usize, cold: bool) -> Result<Value, Failure> {
    let sample = |_| {
        cold.then(|| CacheConfig::new().folder(folder).clear()).transpose()?;
        spawn(step, folder)
    };
    let runs = (0..samples).map(sample).collect::<Result<Vec<_>, _>>()?;
    let median = |name: &String| {
        let mut values: Vec<_> = runs.iter().filter_map(|run| run[name].as_f64()).collect();
        values.sort_by(f64::total_cmp);
        (name.clone(), json!(values.get(values.len() / 2)))
    };
    Ok(runs[0].as_object().into_iter().flat_map(|run| run.keys()).map(median).collect())
}

pub(crate) fn measure(device: &str, wanted: impl Fn(&str) -> bool) -> Result<(), Failure> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    let report = |case: &str, way: &str, mut row: Value, seconds: &str| {
        [row["case"], row["impl"], row["device"], row["seconds"]] =
            [case.into(), way.into(), device.into(), row[seconds].clone()];
        writeln!(std::io::stdout(), "{row}")
    };
    if wanted("compile_parallel") || wanted("compile_warm") {
        spawn("list-products", folder)?;
        let serial = medians("compile-serially", folder, 1, true)?;
        for (case, cold) in [("compile_parallel", true), ("compile_warm", false)] {
            report(case, "warpweft", medians("compile", folder, 5, cold)?, "seconds")?;
            report(case, "serial", serial.clone(), "seconds")?;
        }
    }
    if wanted("first_inference") {
        spawn("list-model", folder)?;
        let precompiled = medians("infer-precompiled", folder, 5, true)?;
        report("first_inference", "steady", json!({ "later": precompiled["later"] }), "later")?;
        report("first_inference", "warpweft", precompiled, "first")?;
        report("first_inference", "warm", medians("infer-precompiled", folder, 5, false)?, "first")?;
        report("first_inference", "no_cache", medians("infer", folder, 3, true)?, "first")?;
    }
    for kind in first_runs::KINDS {
        let case = format!("first_{kind}");
        if wanted(&case) && first_runs::folder().is_none() {
            eprintln!(
                "{case} is left out: set WARPWEFT_BENCH_MODELS to a folder that checkpoints.py has filled"
            );
        } else if wanted(&case) {
            spawn(&format!("list:{kind}"), folder)?;
            report(&case, "warpweft", medians(&format!("precompiled:{kind}"), folder, 1, true)?, "first")?;
            report(&case, "no_cache", medians(&format!("cold:{kind}"), folder, 1, true)?, "first")?;
        }
    }
    Ok(())
}

pub(crate) fn child(step: &str, folder: &Path) -> Result<(), Failure> {
    let (gpu, manifest) = (GpuConfig::new().hardware_only(true).open()?, folder.join("manifest.json"));
    let config = CacheConfig::new().folder(folder);
    let figures = match step {
        "list-products" => products(&gpu)?.save(manifest).map(|()| json!({}))?,
        "list-model" => model(&gpu)?.save(manifest).map(|()| json!({}))?,
        "compile" => json!({ "seconds": precompile(config, &gpu, &manifest)?.1 }),
        "compile-serially" => {
            json!({ "seconds": precompile(config.persistent(false).threads(Threads::Exactly(1)), &gpu, &manifest)?.1 })
        }
        "infer" => infer(&gpu, || Ok(None))?,
        "infer-precompiled" => infer(&gpu, || precompile(config, &gpu, &manifest).map(Some))?,
        _ => match step.split_once(':') {
            Some(("list", kind)) => first_runs::shaders(kind, &gpu)?.save(manifest).map(|()| json!({}))?,
            Some(("precompiled", kind)) => {
                first_runs::run(kind, &gpu, Some(precompile(config, &gpu, &manifest)?.1))?
            }
            Some(("cold", kind)) => first_runs::run(kind, &gpu, None)?,
            _ => return Err(format!("there is no step {step}").into()),
        },
    };
    Ok(writeln!(std::io::stdout(), "{figures}")?)
}

/// The first [`PIPELINES`] matmul pipelines that [`SHAPES`] need.
fn products(gpu: &Gpu) -> Result<Manifest, Failure> {
    let dry = DryRun::new(gpu);
    let device = Device::from(dry.gpu().clone());
    let factor = |rows, columns, turned: bool| match turned {
        true => Tensor::zeros([columns, rows], DType::F32, &device)?.add(1.0)?.eval()?.t(),
        false => Tensor::zeros([rows, columns], DType::F32, &device)?.add(1.0)?.eval(),
    };
    for ([m, k, n], layout) in SHAPES.into_iter().flat_map(|shape| (0..4).map(move |layout| (shape, layout)))
    {
        factor(m, k, layout & 1 == 1)?.matmul(&factor(k, n, layout & 2 == 2)?)?.eval()?;
    }
    let mut document: Value = serde_json::from_str(&dry.manifest().to_json())?;
    let shaders = document["shaders"].as_array_mut().ok_or("a manifest lists shaders")?;
    shaders.retain(|shader| shader["builtin"]["family"] == "matmul");
    shaders.truncate(PIPELINES);
    if shaders.len() < PIPELINES {
        return Err(format!("the shapes need only {} pipelines here", shaders.len()).into());
    }
    Ok(Manifest::from_json(&document.to_string())?)
}

fn model(gpu: &Gpu) -> Result<Manifest, Failure> {
    let dry = DryRun::new(gpu);
    let device = Device::from(dry.gpu().clone());
    let [ids, type_ids, mask] = inputs(&device)?;
    uploaded_minilm(&device)?.forward(&ids, &type_ids, &mask)?.eval()?;
    Ok(dry.manifest())
}

fn inputs(device: &Device) -> Result<[Tensor; 3], Failure> {
    let [ids, type_ids, mask] = minilm_inputs(&Device::cpu(), 1, 2)?;
    Ok([ids.to_device(device)?, type_ids.to_device(device)?, mask.to_device(device)?])
}

/// Attaches a cache, reads a manifest and compiles it, and gives the seconds of all three.
fn precompile(config: CacheConfig, gpu: &Gpu, manifest: &Path) -> Result<(ShaderCache, f64), Failure> {
    let start = Instant::now();
    let cache = config.attach(gpu)?;
    let progress = cache.precompile(&Manifest::load(manifest)?).wait()?;
    let seconds = start.elapsed().as_secs_f64();
    if progress.compiled != progress.total || !cache.warnings().is_empty() {
        return Err(format!("{progress:?}; {:?}", cache.warnings()).into());
    }
    Ok((cache, seconds))
}

/// Loads the model, runs `start_up`, and times the first run and later ones, each with its wait.
fn infer(
    gpu: &Gpu,
    start_up: impl FnOnce() -> Result<Option<(ShaderCache, f64)>, Failure>,
) -> Result<Value, Failure> {
    let device = Device::from(gpu.clone());
    let (model, [ids, type_ids, mask]) = (uploaded_minilm(&device)?, inputs(&device)?);
    device.synchronize()?;
    let started = start_up()?;
    let run = || {
        let start = Instant::now();
        let output = model.forward(&ids, &type_ids, &mask)?.eval()?;
        device.synchronize()?;
        Ok::<_, Failure>((start.elapsed().as_secs_f64(), output))
    };
    let created = gpu.stats().pipelines.created;
    let (first, output) = run()?;
    let (created, host_bytes) = (gpu.stats().pipelines.created - created, resident_bytes());
    if started.is_some() && created > 0 {
        return Err(format!("the first run created {created} pipelines").into());
    }
    let (values, gpu_bytes) = (output.to_vec::<f32>()?, gpu.stats().memory.reserved);
    drop(output);
    let second = run()?.0;
    let mut later = (0..(LATER_SECONDS / second).clamp(3.0, LATER_RUNS) as usize)
        .map(|_| Ok(run()?.0))
        .collect::<Result<Vec<_>, Failure>>()?;
    later.sort_by(f64::total_cmp);
    let after_a_pause = |_| {
        std::thread::sleep(PAUSE);
        Ok(run()?.0)
    };
    let mut woken = (0..3).map(after_a_pause).collect::<Result<Vec<_>, Failure>>()?;
    woken.sort_by(f64::total_cmp);

    let [ids, type_ids, mask] = inputs(&Device::cpu())?;
    let expected = uploaded_minilm(&Device::cpu())?.forward(&ids, &type_ids, &mask)?.to_vec::<f32>()?;
    let largest = |values: &mut dyn Iterator<Item = f32>| {
        values.map(f32::abs).max_by(f32::total_cmp).unwrap_or(f32::NAN)
    };
    let error = largest(&mut values.iter().zip(&expected).map(|(a, b)| a - b))
        / largest(&mut expected.iter().copied());
    if error.is_nan() || error > 1e-4 {
        return Err(format!("wrong output: relative error {error:.1e}").into());
    }
    Ok(json!({
        "startup": started.map_or(0.0, |(_, seconds)| seconds), "first": first, "later": later[later.len() / 2],
        "woken": woken[1], "created": created, "host_bytes": host_bytes, "gpu_bytes": gpu_bytes, "error": error,
    }))
}

/// The memory that this process holds, where the system tells it as Linux does.
fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"))?;
    Some(1024 * kibibytes.trim().parse::<u64>().ok()?)
}
