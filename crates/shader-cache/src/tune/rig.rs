//! Checking and timing the candidates of one problem, on a handle of the tuner's own.

use std::{collections::HashMap, pin::Pin, sync::Arc, time::Duration};

use warpweft_runtime::{
    Buffer, Gpu, Result,
    internal::{Portable, Recipe, time_on_host},
};

use super::Objective;

/// A problem whose default takes longer is tried smaller. A bad candidate can take thirty times as long, and some systems
/// reset a GPU that is busy for two seconds.
const LONGEST_RUN_SECONDS: f64 = 0.02;

const MOST_REPETITIONS: u32 = 1000;

/// A kernel to tune, on one problem.
pub(crate) trait Subject: Portable {
    /// Makes up the problem's data, with its work halved so many times if it is one of ours.
    fn open(&self, halvings: u32) -> Result<Box<dyn Bench>>;
}

/// A problem with its data.
pub(crate) trait Bench {
    /// The shaders that `candidate` needs.
    fn recipes(&self, gpu: &Gpu, candidate: usize) -> Result<Vec<Arc<Recipe>>>;

    /// Makes `candidate` the one that runs.
    fn select<'a>(&'a mut self, gpu: &'a Gpu, candidate: usize) -> Selecting<'a>;

    /// Records one run, and gives its outputs.
    fn run(&self, gpu: &Gpu) -> Result<Vec<Buffer<u8>>>;

    /// Whether an output is as good as the default's, which is as long.
    fn agrees(&self, expected: &[u8], found: &[u8]) -> bool;
}

pub(crate) type Selecting<'a> = Pin<Box<dyn Future<Output = Result<()>> + 'a>>;

/// What the first, checked run of a candidate showed.
#[derive(Clone, Copy)]
struct Checked {
    peak_bytes: u64,
    /// The seconds of one run on an idle device, with its wait.
    alone: f64,
}

pub(super) struct Rig {
    gpu: Gpu,
    bench: Box<dyn Bench>,
    default: usize,
    sample_seconds: f64,
    /// The default's outputs, and the seconds of each of its runs among many.
    expected: Vec<Vec<u8>>,
    usual_seconds: f64,
    checked: HashMap<usize, Checked>,
}

impl Rig {
    /// It must be [calibrated](Self::calibrate) before it measures.
    pub(super) fn new(
        gpu: Gpu,
        subject: &dyn Subject,
        default: usize,
        sample_time: Duration,
    ) -> Result<Self> {
        let (bench, sample_seconds) = (subject.open(0)?, sample_time.as_secs_f64());
        Ok(Self {
            gpu,
            bench,
            default,
            sample_seconds,
            expected: Vec::new(),
            usual_seconds: 0.0,
            checked: HashMap::new(),
        })
    }

    /// The shaders of `candidate`. One that fails here fails again in its check, where that is noted.
    pub(super) fn recipes(&self, candidate: usize) -> Vec<Arc<Recipe>> {
        self.bench.recipes(&self.gpu, candidate).unwrap_or_default()
    }

    /// The most memory that `candidate` held, if it has passed its check.
    pub(super) fn peak_bytes(&self, candidate: usize) -> Option<u64> {
        Some(self.checked.get(&candidate)?.peak_bytes)
    }

    /// Takes the default's outputs as the right ones, and its time as the measure of a sample.
    pub(super) async fn calibrate(&mut self, subject: &dyn Subject) -> Result<()> {
        let (mut outputs, mut usual) = self.first_run(self.default).await?;
        // Where a wait itself is long, the sample time says so.
        let excess = usual.alone / LONGEST_RUN_SECONDS.max(self.sample_seconds / 4.0);
        if excess > 1.0 {
            self.bench = subject.open(excess.log2().ceil() as u32)?;
            (outputs, usual) = self.first_run(self.default).await?;
        }
        self.expected = outputs;
        self.checked.insert(self.default, usual);
        self.usual_seconds = self.time(Objective::Throughput, self.repetitions(usual.alone)).await?;
        Ok(())
    }

    async fn first_run(&mut self, candidate: usize) -> Result<(Vec<Vec<u8>>, Checked)> {
        self.bench.select(&self.gpu, candidate).await?;
        // Pooled memory still holds right answers, which a candidate that writes nothing would pass off as its own.
        self.gpu.trim()?;
        let mut outputs = Vec::new();
        for buffer in self.bench.run(&self.gpu)? {
            outputs.push(buffer.to_vec_async().await?);
        }
        let peak_bytes = self.gpu.stats().memory.peak_live;
        Ok((outputs, Checked { peak_bytes, alone: self.time(Objective::Latency, 1).await? }))
    }

    /// The seconds of each of `repetitions` runs of the selected candidate, as `objective` counts them.
    async fn time(&self, objective: Objective, repetitions: u32) -> Result<f64> {
        let runs = |count: u32| (0..count).try_for_each(|_| self.bench.run(&self.gpu).map(drop));
        let mut time = Duration::ZERO;
        match objective {
            Objective::GpuTime => {
                let timer = self.gpu.timer()?;
                runs(repetitions)?;
                time += timer.finish_async().await?.busy;
            }
            Objective::Latency => {
                for _ in 0..repetitions {
                    time += time_on_host(&self.gpu, || runs(1)).await?.busy;
                }
            }
            _ => time += time_on_host(&self.gpu, || runs(repetitions)).await?.busy,
        }
        Ok(time.as_secs_f64().max(1e-9) / f64::from(repetitions))
    }

    fn repetitions(&self, seconds: f64) -> u32 {
        ((self.sample_seconds / seconds) as u32).clamp(1, MOST_REPETITIONS)
    }

    /// One measure of the cost of `candidate`, which is checked first if it is new. Nothing if its outputs are wrong.
    pub(super) async fn sample(&mut self, candidate: usize, objective: Objective) -> Result<Option<f64>> {
        if !self.checked.contains_key(&candidate) {
            let (found, checked) = self.first_run(candidate).await?;
            let agrees = |(expected, found): (&Vec<u8>, &Vec<u8>)| {
                expected.len() == found.len() && self.bench.agrees(expected, found)
            };
            if found.len() != self.expected.len() || !self.expected.iter().zip(&found).all(agrees) {
                return Ok(None);
            }
            self.checked.insert(candidate, checked);
        }
        // All get as many runs as the default, so that a sample's fixed costs are the same; but not a hopeless one.
        let (Checked { peak_bytes, alone }, usual) =
            (self.checked[&candidate], self.checked[&self.default].alone);
        let each = match objective {
            _ if alone > 4.0 * usual => alone,
            Objective::Latency => usual,
            _ => self.usual_seconds,
        };
        self.bench.select(&self.gpu, candidate).await?;
        let seconds = self.time(objective, self.repetitions(each)).await?;
        // For memory, time decides only among near equals.
        let slowness = seconds / (seconds + self.usual_seconds);
        Ok(Some(if objective == Objective::Memory {
            peak_bytes as f64 * (1.0 + 0.02 * slowness)
        } else {
            seconds
        }))
    }
}
