//! Samples every candidate of some tunable problems as the tuner would: the data on which its searches are compared.

use std::{
    io::Write,
    sync::{Arc, Mutex, PoisonError},
    time::Instant,
};

use serde_json::json;
use warpweft_benches::{Failure, Gemm};
use warpweft_primitives::{Add, Buffer, Scan, Sort};
use warpweft_tensor::{
    DType::{F16, F32},
    Device,
    runtime::{
        Gpu,
        internal::{Candidate, Choice, Hooks, Trial, set_hooks},
    },
};

const SAMPLE_SECONDS: f64 = 2e-3;

/// The samples of each candidate, in a space that is searched by halving and in a larger one.
const SAMPLES: [usize; 2] = [24, 4];

const PRODUCTS: [Gemm; 12] = [
    Gemm::new([1, 128, 384, 1152], F32).transposed(),
    Gemm::new([1, 128, 1536, 384], F32).transposed(),
    Gemm::new([1, 8192, 384, 384], F32).transposed(),
    Gemm::new([1, 16, 4096, 4096], F32).transposed(),
    Gemm::new([1, 512, 512, 512], F32),
    Gemm::new([1, 2048, 2048, 2048], F32),
    Gemm::new([1, 4096, 4096, 16], F32),
    Gemm::new([1, 64, 16384, 64], F32),
    Gemm::new([1, 128, 384, 1152], F16).transposed(),
    Gemm::new([1, 16, 4096, 4096], F16).transposed(),
    Gemm::new([1, 512, 512, 512], F16),
    Gemm::new([1, 2048, 2048, 2048], F16),
];

#[derive(Clone)]
struct Asked {
    family: &'static str,
    candidates: Vec<Candidate>,
    default: usize,
    trial: Trial,
}

/// Keeps the first question that it is asked.
#[derive(Default)]
struct Listener(Mutex<Option<Asked>>);

impl Hooks for Listener {
    fn choose(&self, &Choice { family, candidates, default, trial, .. }: &Choice<'_>) -> Option<usize> {
        let asked = || Asked { family, candidates: candidates.into(), default, trial: trial() };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(asked);
        None
    }
}

struct Forced(&'static str, usize);

impl Hooks for Forced {
    fn choose(&self, choice: &Choice<'_>) -> Option<usize> {
        (choice.family == self.0).then_some(self.1)
    }
}

pub(crate) fn record(device: &Device, gpu: &Gpu, wanted: impl Fn(&str) -> bool) -> Result<(), Failure> {
    for gemm in PRODUCTS.into_iter().filter(|gemm| wanted(&gemm.to_string())) {
        sample(gpu, &gemm.to_string(), || gemm.case(device)?.start().map(drop))?;
    }
    for power in [18, 21, 24] {
        let (from, to) = (Buffer::<u32>::zeros(1 << power)?, Buffer::zeros(1 << power)?);
        for (name, job) in [("scan", Scan::new(Add).of(&from, &to)), ("sort", Sort::new().keys(&from, &to))] {
            let name = format!("{name} 2^{power}");
            wanted(&name).then(|| sample(gpu, &name, || Ok(job.execute(gpu)?))).transpose()?;
        }
    }
    Ok(())
}

/// Prints a line for the problem that `launch` asks about, having checked every candidate against the default.
fn sample(gpu: &Gpu, name: &str, launch: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
    let listener = Arc::new(Listener::default());
    set_hooks(gpu, listener.clone());
    launch()?;
    let asked = listener.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let Asked { family, candidates, default, trial } = asked.ok_or("nothing was asked")?;
    let trial = trial(0)?;
    let run = |candidate| {
        set_hooks(gpu, Arc::new(Forced(family, candidate)));
        trial(gpu)
    };
    let time = |candidate, repetitions: u32| {
        let start = Instant::now();
        (0..repetitions).try_for_each(|_| run(candidate).map(drop))?;
        gpu.synchronize().map(|()| start.elapsed().as_secs_f64() / f64::from(repetitions))
    };
    // Starting them all before the first wait compiles them side by side.
    (0..candidates.len()).try_for_each(|candidate| run(candidate).map(drop))?;
    let output = |candidate| gpu.trim().and_then(|()| run(candidate)?[0].to_vec());
    let expected = output(default)?;
    for (index, candidate) in candidates.iter().enumerate() {
        if output(index)? != expected {
            return Err(format!("{name}: {} is wrong", candidate.name).into());
        }
    }

    let repetitions = ((SAMPLE_SECONDS / time(default, 20)?) as u32).max(1);
    let mut samples = vec![Vec::new(); candidates.len()];
    for _ in 0..SAMPLES[usize::from(candidates.len() > 32)] {
        for (candidate, samples) in samples.iter_mut().enumerate() {
            samples.push((time(candidate, repetitions)? * 1e8).round() as u64);
        }
    }
    let knobs: Vec<_> = candidates.iter().map(|candidate| candidate.knobs).collect();
    let line = json!({ "problem": name, "adapter": gpu.info().name, "default": default, "knobs": knobs, "samples": samples });
    Ok(writeln!(std::io::stdout(), "{line}")?)
}
