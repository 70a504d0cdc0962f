//! Errors that are found after the call that caused them has returned.
//!
//! A kernel that meets a bad index, or a shader still compiling in the background, has a [`Verdict`] that is
//! not in yet. The buffers it writes carry that verdict, and pass it to everything computed from them. Reading
//! a buffer waits for its own verdicts and no others, so one task's mistake never fails another's read.

use std::sync::{Arc, OnceLock};

use crate::{Result, health::Health};

/// Whether one piece of work went well, once that is known.
#[derive(Default)]
pub(crate) struct Verdict {
    outcome: OnceLock<Result<()>>,
    /// The work lies in a caller's encoder and may never be submitted, so nobody may wait for it.
    unscheduled: bool,
}

impl Verdict {
    pub(crate) fn unscheduled() -> Self {
        Self { unscheduled: true, ..Self::default() }
    }

    /// Gives the verdict; only the first call counts.
    pub(crate) fn settle(&self, outcome: Result<()>) {
        let _ = self.outcome.set(outcome);
    }

    pub(crate) fn get(&self) -> Option<&Result<()>> {
        self.outcome.get()
    }
}

/// The verdicts that a buffer's contents depend on. Almost always none.
#[derive(Clone, Default)]
pub(crate) struct Faults(Vec<Arc<Verdict>>);

impl Faults {
    /// Adds `verdict`. Good ones are forgotten and one bad one is enough, so the list is never longer than
    /// the work in flight.
    pub(crate) fn add(&mut self, verdict: &Arc<Verdict>) {
        self.0.retain(|known| !matches!(known.get(), Some(Ok(()))));
        let matters = !matches!(verdict.get(), Some(Ok(())));
        if matters
            && !self
                .0
                .iter()
                .any(|known| Arc::ptr_eq(known, verdict) || known.get().is_some_and(Result::is_err))
        {
            self.0.push(verdict.clone());
        }
    }

    pub(crate) fn inherit(&mut self, other: &Self) {
        other.0.iter().for_each(|verdict| self.add(verdict));
    }

    /// Waits for every verdict, whose work has been submitted and waited for, and gives the first error.
    pub(crate) async fn settled(&self, health: &Health) -> Result<()> {
        for verdict in &self.0 {
            health.until(|| verdict.get().cloned().or(verdict.unscheduled.then_some(Ok(())))).await??;
        }
        Ok(())
    }
}
