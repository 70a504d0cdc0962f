//! The one background task of a cache. It saves, follows the power signals and the other tabs, and tunes.

use std::{
    collections::HashSet,
    sync::{Arc, OnceLock, atomic::Ordering::SeqCst},
    time::Duration,
};

use warpweft_runtime::internal::Recipe;
use web_time::Instant;

use crate::{
    StoredKind, Tuning, TuningResult,
    learned::Learned,
    listing::used_since,
    power::Sensors,
    state::State,
    task::{Task, now},
    tune::{self, IDLE},
};

/// Compiles come in bursts, so a save waits until there has been none for this long.
const CALM: Duration = Duration::from_secs(1);

/// How often the power signals are read, where that takes time.
const SENSING: Duration = Duration::from_secs(5);

pub(crate) enum Errand {
    Save,
    Tune(Duration),
}

pub(crate) struct Request {
    errand: Errand,
    answer: OnceLock<Answer>,
}

#[derive(Clone, Default)]
pub(crate) struct Answer {
    pub(crate) results: Vec<TuningResult>,
    pub(crate) is_saved: bool,
}

/// Has the keeper do `errand`, and waits for that or for its end.
pub(crate) async fn ask(state: &State, errand: Errand) -> Answer {
    let request = Arc::new(Request { errand, answer: OnceLock::new() });
    state.requests.lock().iter_mut().for_each(|requests| requests.push(request.clone()));
    state.bell.ring();
    let has_ended = || state.requests.lock().is_none();
    state.bell.until(|| request.answer.get().cloned().or_else(|| has_ended().then(Answer::default))).await
}

pub(crate) fn start(state: &Arc<State>) -> Option<Task> {
    let keeper = Keeper {
        state: state.clone(),
        budget: state.config.tuning_budget.unwrap_or(Duration::from_secs(30)),
        credited: HashSet::new(),
        saved_compiles: 0,
    };
    Task::spawn("warpweft-cache", || keeper.run())
}

struct Keeper {
    state: Arc<State>,
    /// What is left for tuning in the background.
    budget: Duration,
    /// The shaders that this run has put in the learned manifest.
    credited: HashSet<Arc<Recipe>>,
    saved_compiles: u64,
}

/// However the keeper ends, or if it never starts, nobody is left waiting for it.
impl Drop for Keeper {
    fn drop(&mut self) {
        *self.state.requests.lock() = None;
        self.state.bell.ring();
    }
}

/// A count, and how long it has stood still.
struct Watch(u64, Instant);

impl Watch {
    fn still_for(&mut self, now: u64) -> Duration {
        if now != self.0 {
            *self = Self(now, Instant::now());
        }
        self.1.elapsed()
    }
}

impl Keeper {
    async fn run(mut self) {
        let state = self.state.clone();
        let [mut compiles, mut uses, mut sensed] = [(); 3].map(|()| Watch(0, Instant::now()));
        while !state.is_closing() {
            // A device that nobody uses has no need of fresh signals.
            if Sensors::ARE_CHEAP || (sensed.1.elapsed() >= SENSING && sensed.0 != state.stage.uses()) {
                sensed = Watch(state.stage.uses(), Instant::now());
                let signals = state.sensors.read();
                state.change_power(|power| power.sensed = signals);
            }
            if state.peers.take_news() {
                state.reload().await;
            }
            let requests = state.requests.lock().as_mut().map(std::mem::take);
            for request in requests.into_iter().flatten() {
                let results = match request.errand {
                    Errand::Save => Vec::new(),
                    Errand::Tune(budget) => tune::all(&state, budget).await,
                };
                let is_saved = self.save().await;
                request.answer.get_or_init(|| Answer { results, is_saved });
                state.bell.ring();
            }

            let is_calm = compiles.still_for(state.compiles.load(SeqCst)) >= CALM;
            if is_calm && self.is_unsaved() {
                self.save().await;
            }
            let is_idle = uses.still_for(state.stage.uses()) >= IDLE;
            if is_idle && self.would_tune() {
                let start = Instant::now();
                tune::one_while_idle(&state, self.budget).await;
                self.budget = self.budget.saturating_sub(start.elapsed());
            }

            let is_busy = || self.is_unsaved() || self.would_tune();
            let (was_busy, signals) = (is_busy(), state.power.lock().sensed);
            let is_called = || {
                let sensed_a_change = Sensors::ARE_CHEAP && state.sensors.read() != signals;
                state.is_closing() || state.has_requests() || state.peers.has_news() || sensed_a_change
            };
            state
                .bell
                .pause(if was_busy { IDLE / 2 } else { SENSING }, || is_called() || (!was_busy && is_busy()))
                .await;
        }
        self.save().await;
    }

    fn is_unsaved(&self) -> bool {
        self.state.compiles.load(SeqCst) != self.saved_compiles
    }

    fn would_tune(&self) -> bool {
        let state = &self.state;
        state.tuning() == Tuning::Idle
            && !self.budget.is_zero()
            && !state.conduct().pauses_tuning
            && state.book.lock().has_hot_wishes()
    }

    /// Whether all is stored. Tuning results are stored as they are found.
    async fn save(&mut self) -> bool {
        let has_compiled = self.is_unsaved();
        self.saved_compiles = self.state.compiles.load(SeqCst);
        self.state.store.shelf.is_some()
            && self.save_manifest().await & (!has_compiled || self.save_driver_data().await)
    }

    async fn save_manifest(&mut self) -> bool {
        let State { stage, store, peers, remembered, .. } = &*self.state;
        let mut used = used_since(stage, 0);
        used.extend(remembered.lock().iter().cloned());
        used.retain(|recipe| !self.credited.contains(recipe));
        if used.is_empty() {
            return true;
        }
        let credit = |learned: &mut Learned| learned.credit(&used, self.credited.is_empty().then(now));
        let is_saved = store.update_json(&self.state.key(StoredKind::Manifest), credit).await;
        if is_saved {
            self.credited.extend(used);
            peers.announce();
        }
        is_saved
    }

    async fn save_driver_data(&self) -> bool {
        let State { stage, store, driver_bytes, .. } = &*self.state;
        // The driver only ever adds to its data, so the same length means the same pipelines.
        let Some(data) = stage.driver_cache().filter(|data| data.len() as u64 != driver_bytes.load(SeqCst))
        else {
            return true;
        };
        let (key, len) = (self.state.key(StoredKind::Driver), data.len());
        let is_saved = store.update(&key, |_| data).await;
        if is_saved {
            driver_bytes.store(len as u64, SeqCst);
        } else if let Some(shelf) = store.shelf.as_ref().filter(|_| !store.could_hold(len)) {
            // It is full of pipelines that may be long out of use, so the next run starts afresh.
            let _ = shelf.remove(&key.name()).await;
        }
        is_saved
    }
}
