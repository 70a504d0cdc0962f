//! Memory over many runs of a model, as the pool, the driver's allocator and the operating system see it.

use std::io::Write;

use warpweft_benches::{Failure, minilm_inputs, random_minilm};
use warpweft_tensor::{
    Device,
    runtime::{Gpu, wgpu31},
};

const RUNS: u64 = 10_000;

/// The process's resident memory, where the system tells it.
fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.trim().strip_suffix(" kB")?;
    kibibytes.parse::<u64>().ok().map(|kibibytes| kibibytes << 10)
}

pub(crate) fn run(device: &Device, gpu: &Gpu) -> Result<(), Failure> {
    let model = random_minilm(device)?;
    gpu.trim()?;
    for run in 1..=RUNS {
        // Mostly single texts, with a large batch now and then, so that the pool sees mixed sizes.
        let batch = if run % 50 == 0 { 64 } else { 1 + run as usize % 3 };
        let [ids, type_ids, mask] = minilm_inputs(device, batch, run)?;
        model.forward(&ids, &type_ids, &mask)?.mean(1)?.to_vec::<f32>()?;
        if run % (RUNS / 10) == 0 {
            let (memory, driver) = (gpu.stats().memory, wgpu31::device(gpu).generate_allocator_report());
            let row = serde_json::json!({
                "runs": run, "host": resident_bytes(), "reserved": memory.reserved, "allocations": memory.allocations,
                "driver": driver.map(|report| report.total_reserved_bytes), "peak_live": memory.peak_live,
                "peak_ratio": memory.peak_reserved as f64 / memory.peak_live as f64,
            });
            writeln!(std::io::stdout(), "{row}")?;
        }
    }
    Ok(())
}
