//! Tuning one wish within its time: compiling what a search proposes, having it measured, and giving way to the program.

use std::time::Duration;

use warpweft_runtime::Error;
use web_time::Instant;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    IDLE, Objective, TuningResult,
    book::{Lead, Wish},
    rig::Rig,
    search::{Log, Round, Search},
};
use crate::{Manifest, peers::Claim, state::State};

/// A winner must be this much better than the default, whose choice follows each problem's own sizes.
const MARGIN: f64 = 1.03;

/// The pairs of timings that settle it between the default and the best of a search.
const DUEL: usize = 7;

/// The share of a session's time that is kept for them.
const DUEL_SHARE: f64 = 0.15;

/// How long a session in the background waits for the program to pause before it lets go of its memory.
const PATIENCE: Duration = Duration::from_secs(3);

/// How often to look whether a peer has finished its timings.
const TURN_POLL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) time: Duration,
    /// Whether it gives way to the program, to callers' requests and to the power policy.
    pub(super) yields: bool,
}

/// Why a session has no result.
pub(super) enum Halt {
    Stopped,
    Failed(String),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error.to_string())
    }
}

struct Session<'a> {
    state: &'a State,
    claim: &'a Claim,
    /// The claim on the GPU. Peers that timed at once would time each other, so they only compile side by side.
    turn: Option<Claim>,
    objective: Objective,
    limits: Limits,
    start: Instant,
    rig: Rig,
    /// The program's count of uses when it was last looked at.
    uses: u64,
    default: usize,
    log: Log,
}

pub(super) async fn run(
    state: &State,
    wish: &Wish,
    (objective, lead): (Objective, Lead),
    limits: Limits,
    claim: &Claim,
) -> Result<TuningResult, Halt> {
    let Wish { candidates, default, subject, .. } = wish;
    let mut session = Session {
        state,
        claim,
        turn: None,
        objective,
        limits,
        start: Instant::now(),
        uses: state.stage.uses(),
        rig: Rig::new(
            state.stage.aside(state.start.trial_bytes),
            &**subject,
            *default,
            state.start.sample_time,
        )?,
        default: *default,
        log: Log::new(candidates.len()),
    };
    if !session.compile(&[*default]).await? {
        return Err(Halt::Stopped);
    }
    session.give_way().await?;
    session.rig.calibrate(&**subject).await?;

    let first: Vec<_> = [*default].into_iter().chain(lead.candidate.filter(|lead| lead != default)).collect();
    let mut found = None;
    if lead.is_trusted {
        // A hint that does not hold here says nothing of the other candidates.
        let checked = session.search(Search::among(first.clone())).await?;
        found = Some(checked).filter(|(winner, complete)| winner.is_some() || !complete || first.len() == 1);
    }
    let knobs: Vec<_> = candidates.iter().map(|candidate| candidate.knobs).collect();
    let (winner, complete) = match found {
        Some(found) => found,
        None => session.search(Search::new(&knobs, first, xxh3_64(wish.class.as_bytes()))).await?,
    };

    let (name, log) = (|index: usize| candidates[index].name.to_string(), &session.log);
    Ok(TuningResult {
        family: wish.family.clone(),
        sizes: wish.sizes.clone(),
        class: wish.class.clone(),
        adapter: state.stage.info().name.clone(),
        objective,
        default: name(*default),
        winner: winner.map(|(index, _)| name(index)),
        gain: winner.map_or(1.0, |(_, gain)| gain),
        tried: (0..candidates.len()).filter(|&index| index == *default || log.is_tried(index)).count(),
        rejected: (0..candidates.len()).filter(|&index| log.is_rejected(index)).map(name).collect(),
        complete,
    })
}

impl Session<'_> {
    fn must_stop(&self) -> bool {
        let state = self.state;
        state.is_closing() || (self.limits.yields && (state.has_requests() || state.conduct().pauses_tuning))
    }

    /// Whether the search should end, leaving time for the duel.
    fn is_late(&self) -> bool {
        self.start.elapsed().as_secs_f64() >= self.limits.time.as_secs_f64() * (1.0 - DUEL_SHARE)
    }

    /// Comes before every piece of work on the GPU, and waits until neither the program nor a peer is using it.
    async fn give_way(&mut self) -> Result<(), Halt> {
        let (state, start) = (self.state, Instant::now());
        loop {
            [self.claim].into_iter().chain(&self.turn).for_each(Claim::beat);
            let uses = state.stage.uses();
            let is_busy = self.limits.yields && std::mem::replace(&mut self.uses, uses) != uses;
            if self.must_stop() || (is_busy && start.elapsed() > PATIENCE) {
                return Err(Halt::Stopped);
            }
            self.turn = match self.turn.take() {
                _ if is_busy => None,
                None => state.peers.claim(state.store.shelf.as_ref(), "timing").await,
                held => held,
            };
            match self.turn {
                Some(_) => return Ok(()),
                None if self.start.elapsed() > self.limits.time => return Err(Halt::Stopped),
                None => state.bell.pause(if is_busy { IDLE } else { TURN_POLL }, || self.must_stop()).await,
            }
        }
    }

    /// Compiles the shaders of `candidates` side by side. False if time ran out.
    async fn compile(&mut self, candidates: &[usize]) -> Result<bool, Halt> {
        self.turn = None;
        let recipes = candidates.iter().flat_map(|&candidate| self.rig.recipes(candidate));
        let (queue, manifest) = (&self.state.queue, Manifest::of(recipes));
        let ticket = queue.add(&manifest);
        queue.hurry(&ticket);
        while !ticket.progress().is_finished() && !self.is_late() && !self.must_stop() {
            self.claim.beat();
            ticket.bell.pause(Duration::from_millis(50), || ticket.progress().is_finished()).await;
        }
        queue.cancel(&ticket);
        if self.must_stop() { Err(Halt::Stopped) } else { Ok(!self.is_late()) }
    }

    /// One measure of the cost of `candidate`. Nothing if it is wrong or fails.
    async fn sample(&mut self, candidate: usize, objective: Objective) -> Result<Option<f64>, Halt> {
        self.give_way().await?;
        match self.rig.sample(candidate, objective).await {
            Err(loss @ Error::DeviceLost(_)) => Err(loss.into()),
            outcome => Ok(outcome.ok().flatten()),
        }
    }

    /// The winner with its gain, if there is one, and whether `search` came to its end.
    async fn search(&mut self, mut search: Search) -> Result<(Option<(usize, f64)>, bool), Halt> {
        let mut complete = true;
        while let Some(round) = complete.then(|| search.next(&self.log)).flatten() {
            complete = self.play(&round).await?;
        }
        // The runner-up gets its duel too, since a few noisy samples may have put the default first.
        let others = self.log.ranked(0..self.log.len()).into_iter();
        let Some(best) = search.best(&self.log).into_iter().chain(others).find(|&best| best != self.default)
        else {
            return Ok((None, complete));
        };
        Ok((Some((best, self.duel(best).await?)).filter(|&(_, gain)| gain >= MARGIN), complete))
    }

    /// Plays a round into the log. False if time ran out.
    async fn play(&mut self, Round { candidates, samples }: &Round) -> Result<bool, Halt> {
        for _ in 0..*samples {
            // No more at once than the pool compiles, so that a session that runs out of time has something to show.
            for group in candidates.chunks(self.state.threads()) {
                let is_new =
                    |&index: &usize| self.rig.peak_bytes(index).is_none() && !self.log.is_rejected(index);
                let uncompiled: Vec<_> = group.iter().copied().filter(is_new).collect();
                if !uncompiled.is_empty() {
                    if !self.compile(&uncompiled).await? {
                        return Ok(false);
                    }
                    // The GPU's clock has dropped meanwhile.
                    self.sample(self.default, self.objective).await?;
                }
                for &candidate in group {
                    if self.is_late() {
                        return Ok(false);
                    } else if !self.log.is_rejected(candidate) {
                        let cost = self.sample(candidate, self.objective).await?;
                        self.log.note(candidate, cost);
                    }
                }
            }
        }
        Ok(true)
    }

    /// The default's cost over that of `challenger`, from fresh timings by turns. The search's own favour its best by luck.
    async fn duel(&mut self, challenger: usize) -> Result<f64, Halt> {
        let [usual, best] =
            [self.default, challenger].map(|index| self.rig.peak_bytes(index).unwrap_or(0) as f64);
        let is_a_tie = self.objective == Objective::Memory && (best..best * MARGIN).contains(&usual);
        let objective = if is_a_tie { Objective::Throughput } else { self.objective };
        let mut log = Log::new(2);
        for pair in 0..DUEL {
            if pair > 0 && self.start.elapsed() > self.limits.time {
                break;
            }
            for (side, candidate) in [self.default, challenger].into_iter().enumerate() {
                log.note(side, self.sample(candidate, objective).await?);
            }
        }
        Ok(log
            .cost(0)
            .zip(log.cost(1))
            .map(|(usual, best)| usual / best)
            .filter(|gain| gain.is_finite())
            .unwrap_or(1.0))
    }
}
