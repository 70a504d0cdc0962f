//! What tuning aims for, and what it finds.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The most results kept for one adapter; the oldest go.
const MOST_RESULTS: usize = 4096;

/// What makes one configuration better than another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Objective {
    /// The time from recording one run on an idle device until it is known to be done.
    Latency,
    /// The time of each run, when many follow each other.
    Throughput,
    /// The most GPU memory that a run holds; among equals, the time.
    Memory,
    /// The time for which the GPU is busy, by its own clock where it has one.
    GpuTime,
}

impl Objective {
    pub(crate) const NAMES: [(&str, Self); 4] = [
        ("latency", Self::Latency),
        ("throughput", Self::Throughput),
        ("memory", Self::Memory),
        ("gpu-time", Self::GpuTime),
    ];
}

impl fmt::Display for Objective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::NAMES.iter().find(|(_, known)| known == self).map_or("", |(name, _)| name))
    }
}

/// The outcome of tuning one class of problem on one adapter. It prints as a line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TuningResult {
    /// The kernel, such as `matmul_f32`, or the name of a [`Tunable`](crate::Tunable).
    pub family: String,
    /// The sizes of the problem that stood for its class.
    pub sizes: Vec<u64>,
    /// The family, its source, the types and layouts, and the ranges of the sizes.
    pub(crate) class: String,
    /// The adapter's name.
    pub adapter: String,
    /// What was aimed for.
    pub objective: Objective,
    /// The configuration that runs untuned.
    pub default: String,
    /// The one that beat it by 3% or more, if any did.
    pub winner: Option<String>,
    /// The default's cost over the winner's, or 1.
    pub gain: f64,
    /// How many configurations were tried.
    pub tried: usize,
    /// Those of them that gave a wrong output, or none.
    pub rejected: Vec<String>,
    /// Whether the search came to its end. One that ran out of time is taken up again in a later run.
    pub complete: bool,
}

impl fmt::Display for TuningResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { family, sizes, objective, default, gain, tried, .. } = self;
        write!(f, "{family} {sizes:?} for {objective}: ")?;
        match &self.winner {
            Some(winner) => write!(f, "{winner} is {gain:.2} times as good as {default}"),
            None => write!(f, "{default} stays"),
        }?;
        write!(f, " ({tried} tried")?;
        if !self.rejected.is_empty() {
            write!(f, ", {} rejected", self.rejected.len())?;
        }
        f.write_str(if self.complete { ")" } else { ", out of time)" })
    }
}

/// The results of one adapter, oldest first, as they are stored.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Results {
    pub(super) results: Vec<TuningResult>,
}

impl Results {
    /// Adds `new` in place of any result for the same, unless only that one is complete.
    pub(crate) fn add(&mut self, new: TuningResult) {
        if let Some(old) =
            self.results.iter().position(|old| old.class == new.class && old.objective == new.objective)
        {
            if self.results[old].complete && !new.complete {
                return;
            }
            self.results.remove(old);
        }
        self.results.push(new);
        self.results.drain(..self.results.len().saturating_sub(MOST_RESULTS));
    }
}
