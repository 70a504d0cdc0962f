//! Tuning Warpweft's own kernels, which ask through the runtime's hook and bring their own trials.

use std::sync::Arc;

use warpweft_runtime::{
    Buffer, Gpu, Result,
    internal::{Candidate, Choice, Hooks, Recipe, Run, Trial, dry, rehearsed, set_hooks},
};

use super::{
    book::Question,
    rig::{Bench, Selecting, Subject},
};
use crate::{Tuning, state::State};

/// Counts a launch, and gives the index of the winner for its class if there is one.
pub(super) fn answer(
    state: &State,
    question: &Question<'_>,
    subject: impl FnOnce(&Arc<[Candidate]>) -> Box<dyn Subject>,
) -> Option<usize> {
    if state.tuning() == Tuning::Off || question.candidates.len() < 2 {
        return None;
    }
    let (pick, became_hot) = state.book.lock().answer(question, subject);
    if became_hot {
        state.bell.ring();
    }
    pick
}

pub(crate) fn choose_builtin(state: &State, choice: &Choice<'_>) -> Option<usize> {
    let Choice { family, kind, sizes, candidates, default, trial, .. } = *choice;
    let subject = |shared: &Arc<[Candidate]>| {
        Box::new(Builtin { family, candidates: shared.clone(), trial: trial() }) as _
    };
    answer(state, &Question { family, kind, sizes, candidates, default }, subject)
}

#[derive(Clone)]
struct Builtin {
    family: &'static str,
    candidates: Arc<[Candidate]>,
    trial: Trial,
}

struct Loaded(Builtin, Run);

/// Hooks that pick one configuration of one family.
struct Forced(&'static str, Candidate);

impl Hooks for Forced {
    fn choose(&self, choice: &Choice<'_>) -> Option<usize> {
        choice
            .candidates
            .iter()
            .position(|candidate| choice.family == self.0 && candidate.name == self.1.name)
    }
}

impl Subject for Builtin {
    fn open(&self, halvings: u32) -> Result<Box<dyn Bench>> {
        Ok(Box::new(Loaded(self.clone(), (self.trial)(halvings)?)))
    }
}

impl Loaded {
    fn force(&self, gpu: &Gpu, candidate: usize) {
        set_hooks(gpu, Arc::new(Forced(self.0.family, self.0.candidates[candidate].clone())));
    }
}

impl Bench for Loaded {
    fn recipes(&self, gpu: &Gpu, candidate: usize) -> Result<Vec<Arc<Recipe>>> {
        let dry = dry(gpu);
        self.force(&dry, candidate);
        self.run(&dry).map(|_| rehearsed(&dry))
    }

    fn select<'a>(&'a mut self, gpu: &'a Gpu, candidate: usize) -> Selecting<'a> {
        self.force(gpu, candidate);
        Box::pin(async { Ok(()) })
    }

    fn run(&self, gpu: &Gpu) -> Result<Vec<Buffer<u8>>> {
        self.1(gpu)
    }

    fn agrees(&self, expected: &[u8], found: &[u8]) -> bool {
        expected == found
    }
}
