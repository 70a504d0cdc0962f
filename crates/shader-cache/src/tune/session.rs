//! Trying the candidates of one wish on the device: compiling, checking and timing them.

use std::{collections::HashMap, sync::Arc, time::Duration};

use warpweft_runtime::{
    Buffer, Error, Gpu, Result,
    internal::{Portable, Recipe, time_on_host},
};
use web_time::Instant;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    IDLE, Objective, TuningResult,
    book::{Lead, Wish},
    search::{Log, Round, Search},
};
use crate::{Manifest, peers::Claim, state::State};

/// A winner must be this much better than the default, whose choice follows each problem's own sizes.
const MARGIN: f64 = 1.03;

/// The pairs of timings that settle it between the default and the best of a search.
const DUEL: usize = 7;

/// The share of a session's time that is kept for them.
const DUEL_SHARE: f64 = 0.15;

const MOST_REPETITIONS: u32 = 1000;

/// How long a session in the background waits for the program to pause before it lets go of its memory.
const PATIENCE: Duration = Duration::from_secs(3);

/// A kernel to tune, on one problem.
pub(crate) trait Subject: Portable {
    /// Makes up the problem's data.
    fn open(&self) -> Result<Box<dyn Bench>>;
}

/// A problem with its data.
pub(crate) trait Bench {
    /// The shaders that `candidate` needs.
    fn recipes(&self, gpu: &Gpu, candidate: usize) -> Result<Vec<Arc<Recipe>>>;

    /// Makes `candidate` the one that runs.
    fn select<'a>(&'a mut self, gpu: &'a Gpu, candidate: usize) -> Selecting<'a>;

    /// Records one run, and gives its outputs.
    fn run(&self, gpu: &Gpu) -> Result<Vec<Buffer<u8>>>;

    /// Whether an output is as good as the default's.
    fn agrees(&self, expected: &[u8], found: &[u8]) -> bool;
}

pub(crate) type Selecting<'a> = std::pin::Pin<Box<dyn Future<Output = Result<()>> + 'a>>;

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

/// What the first, checked run of a candidate showed.
#[derive(Clone, Copy)]
struct Checked {
    peak_bytes: u64,
    repetitions: u32,
}

struct Session<'a> {
    state: &'a State,
    claim: &'a Claim,
    objective: Objective,
    limits: Limits,
    start: Instant,
    gpu: Gpu,
    bench: Box<dyn Bench>,
    /// The program's count of uses when it was last looked at.
    uses: u64,
    default: usize,
    /// The default's outputs, and the seconds of one of its runs among many and alone.
    expected: Vec<Vec<u8>>,
    usual_seconds: [f64; 2],
    checked: HashMap<usize, Checked>,
    log: Log,
}

pub(super) async fn run(
    state: &State,
    wish: &Wish,
    (objective, lead): (Objective, Lead),
    limits: Limits,
    claim: &Claim,
) -> Result<TuningResult, Halt> {
    let Wish { candidates, default, .. } = wish;
    let mut session = Session {
        state,
        claim,
        objective,
        limits,
        start: Instant::now(),
        gpu: state.stage.aside(state.start.trial_bytes),
        uses: state.stage.uses(),
        bench: wish.subject.open()?,
        default: *default,
        expected: Vec::new(),
        usual_seconds: [0.0; 2],
        checked: HashMap::new(),
        log: Log::new(candidates.len()),
    };
    session.calibrate().await?;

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

    /// Comes before every piece of work on the GPU.
    async fn give_way(&mut self) -> Result<(), Halt> {
        let start = Instant::now();
        loop {
            self.claim.beat();
            if self.must_stop() || start.elapsed() > PATIENCE {
                return Err(Halt::Stopped);
            }
            let uses = self.state.stage.uses();
            if !self.limits.yields || std::mem::replace(&mut self.uses, uses) == uses {
                return Ok(());
            }
            self.state.bell.pause(IDLE, || self.must_stop()).await;
        }
    }

    /// Compiles the shaders of `candidates` side by side. False if time ran out.
    async fn compile(&mut self, candidates: &[usize]) -> Result<bool, Halt> {
        // One that fails here fails again in its check, where that is noted.
        let recipes =
            candidates.iter().flat_map(|&index| self.bench.recipes(&self.gpu, index).unwrap_or_default());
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

    /// The outputs of one run of `candidate`, and the most memory that it held.
    async fn outputs(&mut self, candidate: usize) -> Result<(Vec<Vec<u8>>, u64)> {
        self.bench.select(&self.gpu, candidate).await?;
        // Pooled memory still holds right answers, which a candidate that writes nothing would pass off as its own.
        self.gpu.trim()?;
        let mut outputs = Vec::new();
        for buffer in self.bench.run(&self.gpu)? {
            outputs.push(buffer.to_vec_async().await?);
        }
        Ok((outputs, self.gpu.stats().memory.peak_live))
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
        ((self.state.start.sample_time.as_secs_f64() / seconds) as u32).clamp(1, MOST_REPETITIONS)
    }

    /// Takes the default's outputs as the right ones, and its time as the measure of a sample.
    async fn calibrate(&mut self) -> Result<(), Halt> {
        if !self.compile(&[self.default]).await? {
            return Err(Halt::Stopped);
        }
        self.give_way().await?;
        let peak_bytes;
        (self.expected, peak_bytes) = self.outputs(self.default).await?;
        let alone = self.time(Objective::Latency, 1).await?;
        self.usual_seconds = [self.time(Objective::Throughput, self.repetitions(alone)).await?, alone];
        let repetitions =
            self.repetitions(self.usual_seconds[usize::from(self.objective == Objective::Latency)]);
        self.checked.insert(self.default, Checked { peak_bytes, repetitions });
        Ok(())
    }

    /// Nothing if the outputs of `candidate` are wrong.
    async fn check(&mut self, candidate: usize) -> Result<Option<Checked>> {
        let (found, peak_bytes) = self.outputs(candidate).await?;
        let agrees = |(expected, found): (&Vec<u8>, &Vec<u8>)| {
            expected.len() == found.len() && self.bench.agrees(expected, found)
        };
        if found.len() != self.expected.len() || !self.expected.iter().zip(&found).all(agrees) {
            return Ok(None);
        }
        // All get as many runs as the default, so that a sample's fixed costs are the same; but not a hopeless one.
        let (alone, usual) =
            (self.time(Objective::Latency, 1).await?, self.checked[&self.default].repetitions);
        let is_hopeless = alone > 4.0 * self.usual_seconds[1];
        Ok(Some(Checked {
            peak_bytes,
            repetitions: if is_hopeless { self.repetitions(alone).min(usual) } else { usual },
        }))
    }

    /// One measure of the cost of `candidate`, which is checked first if it is new. Nothing if it is wrong or fails.
    async fn sample(&mut self, candidate: usize) -> Result<Option<f64>, Halt> {
        self.give_way().await?;
        let measure = async {
            if !self.checked.contains_key(&candidate) {
                let Some(checked) = self.check(candidate).await? else { return Ok(None) };
                self.checked.insert(candidate, checked);
            }
            let Checked { peak_bytes, repetitions } = self.checked[&candidate];
            self.bench.select(&self.gpu, candidate).await?;
            let seconds = self.time(self.objective, repetitions).await?;
            // Time decides only among near equals.
            let slowness = seconds / (seconds + self.usual_seconds[0]);
            Ok(Some(if self.objective == Objective::Memory {
                peak_bytes as f64 * (1.0 + 0.02 * slowness)
            } else {
                seconds
            }))
        };
        match measure.await {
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
        let fresh: Vec<_> =
            candidates.iter().copied().filter(|index| !self.checked.contains_key(index)).collect();
        for _ in 0..*samples {
            // No more at once than the pool compiles, so that a session that runs out of time has something to show.
            for group in candidates.chunks(self.state.threads()) {
                let uncompiled: Vec<_> = group
                    .iter()
                    .copied()
                    .filter(|index| fresh.contains(index) && !self.log.is_tried(*index))
                    .collect();
                if !uncompiled.is_empty() {
                    if !self.compile(&uncompiled).await? {
                        return Ok(false);
                    }
                    // The GPU's clock has dropped meanwhile.
                    self.sample(self.default).await?;
                }
                for &candidate in group {
                    if self.is_late() {
                        return Ok(false);
                    } else if !self.log.is_rejected(candidate) {
                        let cost = self.sample(candidate).await?;
                        self.log.note(candidate, cost);
                    }
                }
            }
        }
        Ok(true)
    }

    /// The default's cost over that of `challenger`, from fresh timings by turns. The search's own favour its best by luck.
    async fn duel(&mut self, challenger: usize) -> Result<f64, Halt> {
        let [usual, best] = [self.default, challenger].map(|index| self.checked[&index].peak_bytes as f64);
        let objective = self.objective;
        if objective == Objective::Memory && (best..best * MARGIN).contains(&usual) {
            self.objective = Objective::Throughput;
        }
        let mut log = Log::new(2);
        for pair in 0..DUEL {
            if pair > 0 && self.start.elapsed() > self.limits.time {
                break;
            }
            for (side, candidate) in [self.default, challenger].into_iter().enumerate() {
                log.note(side, self.sample(candidate).await?);
            }
        }
        self.objective = objective;
        Ok(log
            .cost(0)
            .zip(log.cost(1))
            .map(|(usual, best)| usual / best)
            .filter(|gain| gain.is_finite())
            .unwrap_or(1.0))
    }
}
