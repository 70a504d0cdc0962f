//! Finding the best configuration of a kernel for each class of problem.
//!
//! A launcher asks at every launch, and the [`Book`] answers with a winner or notes a wish. The keeper turns wishes into
//! results: a session tries candidates on made-up data and a handle of its own, as a search proposes them.

mod bayes;
mod book;
mod builtin;
mod custom;
#[cfg(test)]
mod replay;
mod result;
mod rig;
mod search;
mod session;

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

pub(crate) use book::Book;
use book::Wish;
pub(crate) use builtin::choose_builtin;
pub use custom::{Tunable, Tuned};
use futures_lite::FutureExt;
pub(crate) use result::Results;
pub use result::{Objective, TuningResult};
use session::{Halt, Limits};
use web_time::Instant;
use xxhash_rust::xxh3::xxh3_64;

use crate::{StoredKind, state::State};

/// A device that has been given no work for this long is idle.
pub(crate) const IDLE: Duration = Duration::from_millis(400);

/// The least time that a problem is given while the budget lasts. With less, the search would end in its first compiles.
const LEAST_SHARE: Duration = Duration::from_secs(3);

/// How often to look whether a peer has finished, closed or frozen.
const POLL: Duration = Duration::from_millis(200);

enum Attempt {
    Found(TuningResult),
    /// A peer is at it.
    Taken,
    /// A peer has done it, or it failed or was stopped.
    Nothing,
}

/// Tunes every wish within `budget`, or waits for the peers that do.
pub(crate) async fn all(state: &State, budget: Duration) -> Vec<TuningResult> {
    let (start, mut found) = (Instant::now(), Vec::new());
    state.reload_results().await;
    let mut wishes = state.book.lock().wishes(false);
    while !wishes.is_empty() {
        let (mut taken, count) = (Vec::new(), wishes.len());
        for (position, wish) in wishes.into_iter().enumerate() {
            let left = budget.saturating_sub(start.elapsed());
            if left.is_zero() || state.is_closing() {
                return found;
            }
            let time = (left / (count - position) as u32).max(LEAST_SHARE).min(left);
            match attempt(state, &wish, Limits { time, yields: false }).await {
                Attempt::Found(result) => found.push(result),
                Attempt::Taken => taken.push(wish),
                Attempt::Nothing => {}
            }
        }
        if !taken.is_empty() {
            state.bell.pause(POLL, || state.is_closing()).await;
        }
        wishes = taken;
    }
    found
}

/// Tunes the most frequent wish that no peer is at, giving way to the program.
pub(crate) async fn one_while_idle(state: &State, budget: Duration) {
    let wishes = state.book.lock().wishes(true);
    for wish in wishes {
        let limits = Limits { time: budget.min(3 * LEAST_SHARE), yields: true };
        if !matches!(attempt(state, &wish, limits).await, Attempt::Taken) {
            return;
        }
    }
}

async fn attempt(state: &State, wish: &Arc<Wish>, limits: Limits) -> Attempt {
    let (objective, key) = (state.objective(), state.key(StoredKind::Tuning));
    let task = format!("{:016x}", xxh3_64(format!("{} {} {objective}", key.text, wish.class).as_bytes()));
    let Some(claim) = state.peers.claim(state.store.shelf.as_ref(), &task).await else {
        return Attempt::Taken;
    };
    state.reload_results().await;
    let Some(lead) = state.book.lock().lead(wish, objective) else { return Attempt::Nothing };

    // The caller's own code runs in there.
    let session =
        AssertUnwindSafe(session::run(state, wish, (objective, lead), limits, &claim)).catch_unwind();
    let result = match session.await.map_err(|_| "it panicked".to_owned()) {
        Ok(Ok(result)) => result,
        Ok(Err(Halt::Stopped)) => return Attempt::Nothing,
        Ok(Err(Halt::Failed(why))) | Err(why) => {
            state.store.warnings.add(format!("{} {:?} cannot be tuned: {why}", wish.family, wish.sizes));
            state.book.lock().give_up(wish);
            return Attempt::Nothing;
        }
    };
    state.book.lock().add(wish, result.clone());
    if state.store.update_json(&key, |results: &mut Results| results.add(result.clone())).await {
        state.peers.announce();
    }
    Attempt::Found(result)
}
