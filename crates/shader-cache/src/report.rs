//! The tracker's account of each shader.

use std::{fmt, time::Duration};

use warpweft_runtime::internal::Backstage;

/// What became of one shader.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShaderReport {
    /// Its name. Variants of one kernel may share it.
    pub label: String,
    /// How long it took to compile; nothing while it is compiling, or if it failed.
    pub compile_time: Option<Duration>,
    /// The uses that found it compiled or compiling.
    pub hits: u64,
    /// The uses that had to start the compiler: at most one, since nothing is compiled twice.
    pub misses: u64,
    /// How long the program waited for it.
    pub stalled: Duration,
}

/// Every shader that a device has compiled or used, the longest stall first. It prints as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The shaders.
    pub shaders: Vec<ShaderReport>,
}

impl Report {
    pub(crate) fn of(stage: &Backstage) -> Self {
        let known =
            stage.usage().into_iter().filter(|usage| usage.compile_time.is_some() || usage.used[1] > 0);
        let mut shaders: Vec<_> = known
            .map(|usage| ShaderReport {
                label: usage.label.to_string(),
                compile_time: usage.compile_time,
                hits: usage.hits,
                misses: usage.misses,
                stalled: usage.stalled,
            })
            .collect();
        shaders.sort_by(|a, b| {
            (b.stalled, b.compile_time, &a.label).cmp(&(a.stalled, a.compile_time, &b.label))
        });
        Self { shaders }
    }

    /// The hits of all shaders.
    pub fn hits(&self) -> u64 {
        self.shaders.iter().map(|shader| shader.hits).sum()
    }

    /// How many shaders had to be compiled on demand.
    pub fn misses(&self) -> u64 {
        self.shaders.iter().map(|shader| shader.misses).sum()
    }

    /// The time spent compiling, summed over threads.
    pub fn compile_time(&self) -> Duration {
        self.shaders.iter().filter_map(|shader| shader.compile_time).sum()
    }

    /// The time spent waiting for the compiler, summed over the threads that waited.
    pub fn stalled(&self) -> Duration {
        self.shaders.iter().map(|shader| shader.stalled).sum()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:>10} {:>10} {:>8} {:>6}  shader", "compiled", "stalled", "hits", "misses")?;
        let mut row = |time: Option<Duration>, stalled: Duration, hits: u64, misses: u64, label: &str| {
            let time = time.map_or("-".into(), |time| format!("{time:.1?}"));
            write!(f, "\n{time:>10} {stalled:>10.1?} {hits:>8} {misses:>6}  {}", label.escape_debug())
        };
        for ShaderReport { label, compile_time, hits, misses, stalled } in &self.shaders {
            row(*compile_time, *stalled, *hits, *misses, label)?;
        }
        let all = format!("all {}", self.shaders.len());
        row(Some(self.compile_time()), self.stalled(), self.hits(), self.misses(), &all)
    }
}
