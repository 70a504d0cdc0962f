//! One pipeline, from its first mention on, and the counts of its use.

use std::{
    ops::Deref,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;

use super::Layout;
use crate::{fault::Verdict, recipe::Recipe};

/// A module that is ready for the compiler.
pub(super) struct Source {
    pub(super) wgsl: String,
    pub(super) entry_point: String,
    /// Whether all of the text comes from our templates.
    pub(super) ours: bool,
}

pub(super) type Render = Box<dyn Fn() -> Source + Send + Sync>;

/// A compute pipeline that may not be compiled yet. Its layout is known at once, so work can be recorded with it.
pub(crate) struct Entry {
    pub(crate) recipe: Arc<Recipe>,
    /// In once the compiler is done; `raw` is set before a good one.
    pub(crate) verdict: Arc<Verdict>,
    pub(crate) raw: OnceLock<wgpu::ComputePipeline>,
    /// Whoever takes this compiles the pipeline, which is how none is compiled twice.
    pub(super) render: Mutex<Option<Render>>,
    pub(super) counts: Counts,
    /// Whether all of its text is ours, and it has not been dispatched.
    pub(crate) wants_priming: AtomicBool,
    /// Last to be dropped, since it may close the device.
    pub(crate) layout: Arc<Layout>,
}

/// An [`Entry`] under a name. Kernels of one source share the entry and keep their own labels.
pub(crate) struct Pipeline {
    pub(crate) label: Arc<str>,
    pub(super) entry: Arc<Entry>,
}

#[derive(Default)]
pub(super) struct Counts {
    pub(super) hits: AtomicU64,
    pub(super) misses: AtomicU64,
    /// Readings of the device's count of uses.
    pub(super) first_use: AtomicU64,
    pub(super) last_use: AtomicU64,
    pub(super) compile_time: OnceLock<Duration>,
    stalled_nanos: AtomicU64,
}

/// What became of one pipeline.
#[derive(Clone, Debug)]
pub struct Usage {
    /// Its name.
    pub label: Arc<str>,
    /// What builds it again.
    pub recipe: Arc<Recipe>,
    /// How long it took to compile, if it has and that went well.
    pub compile_time: Option<Duration>,
    /// Whether it failed to compile.
    pub is_broken: bool,
    /// The uses that found it compiled or compiling.
    pub hits: u64,
    /// The uses that had to start the compiler: 0 or 1.
    pub misses: u64,
    /// How long callers waited for it.
    pub stalled: Duration,
    /// The device's count of uses at this one's first and last; 0 if it had none.
    pub used: [u64; 2],
}

impl Deref for Pipeline {
    type Target = Entry;

    fn deref(&self) -> &Entry {
        &self.entry
    }
}

impl Entry {
    pub(crate) fn is_compiled(&self) -> bool {
        matches!(self.verdict.get(), Some(Ok(())))
    }

    pub(crate) fn is_broken(&self) -> bool {
        matches!(self.verdict.get(), Some(Err(_)))
    }

    /// Notes that a caller waited `time` for the compiler.
    pub(crate) fn stalled(&self, time: Duration) {
        self.counts.stalled_nanos.fetch_add(time.as_nanos() as u64, Relaxed);
    }
}

impl Pipeline {
    pub(super) fn usage(&self) -> Usage {
        let Counts { hits, misses, first_use, last_use, compile_time, stalled_nanos } = &self.counts;
        Usage {
            label: self.label.clone(),
            recipe: self.recipe.clone(),
            compile_time: compile_time.get().copied(),
            is_broken: self.is_broken(),
            hits: hits.load(Relaxed),
            misses: misses.load(Relaxed),
            stalled: Duration::from_nanos(stalled_nanos.load(Relaxed)),
            used: [first_use.load(Relaxed), last_use.load(Relaxed)],
        }
    }
}
