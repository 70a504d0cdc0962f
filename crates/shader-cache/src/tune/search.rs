//! Which candidates to time next. Nothing here touches a device.

use super::bayes::Bayes;

/// Spaces of up to this many candidates are searched by halving, which compiles them all.
const SMALL_SPACE: usize = 32;

/// How many of a large space's best go on to be told apart by halving.
const FINALISTS: usize = 4;

/// The costs measured so far.
pub(super) struct Log {
    samples: Vec<Vec<f64>>,
    rejected: Vec<bool>,
}

pub(super) fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    Some((sorted.get(sorted.len() / 2)? + sorted[(sorted.len() - 1) / 2]) / 2.0)
}

impl Log {
    pub(super) fn new(candidates: usize) -> Self {
        Self { samples: vec![Vec::new(); candidates], rejected: vec![false; candidates] }
    }

    pub(super) fn add(&mut self, candidate: usize, cost: f64) {
        self.samples[candidate].push(cost);
    }

    pub(super) fn reject(&mut self, candidate: usize) {
        self.rejected[candidate] = true;
    }

    pub(super) fn is_rejected(&self, candidate: usize) -> bool {
        self.rejected[candidate]
    }

    pub(super) fn is_tried(&self, candidate: usize) -> bool {
        self.rejected[candidate] || !self.samples[candidate].is_empty()
    }

    pub(super) fn cost(&self, candidate: usize) -> Option<f64> {
        median(&self.samples[candidate]).filter(|_| !self.rejected[candidate])
    }

    /// Those of `candidates` that have a cost, the cheapest first.
    pub(super) fn ranked(&self, candidates: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut costs: Vec<_> =
            candidates.into_iter().filter_map(|index| Some((self.cost(index)?, index))).collect();
        costs.sort_by(|a, b| a.0.total_cmp(&b.0));
        costs.into_iter().map(|(_, index)| index).collect()
    }
}

/// Candidates to time by turns, `samples` times each.
pub(super) struct Round {
    pub(super) candidates: Vec<usize>,
    pub(super) samples: usize,
}

pub(super) enum Search {
    /// Successive halving: each round drops the worse half, and times the rest twice as often.
    Halving { alive: Vec<usize>, rounds: u32 },
    /// Bayesian optimisation, until its finalists go to halving.
    Bayes(Bayes),
}

impl Search {
    /// A search among candidates with these `knobs`, which tries the `first` ones first.
    pub(super) fn new(knobs: &[[u32; 8]], first: Vec<usize>, seed: u64) -> Self {
        if knobs.len() > SMALL_SPACE {
            return Self::Bayes(Bayes::new(knobs, first, seed));
        }
        let rest = (0..knobs.len()).filter(|index| !first.contains(index));
        Self::among(first.iter().copied().chain(rest).collect())
    }

    pub(super) fn among(alive: Vec<usize>) -> Self {
        Self::Halving { alive, rounds: 0 }
    }

    /// The next round, given the `log` of those before it; nothing at the end.
    pub(super) fn next(&mut self, log: &Log) -> Option<Round> {
        match self {
            Self::Halving { alive, rounds } => {
                if *rounds > 0 {
                    *alive = log.ranked(alive.iter().copied());
                    alive.truncate(alive.len().div_ceil(2));
                }
                *rounds += 1;
                (alive.len() > 1).then(|| Round { candidates: alive.clone(), samples: 1 << (*rounds - 1) })
            }
            Self::Bayes(bayes) => {
                bayes.propose(log).map(|candidates| Round { candidates, samples: 1 }).or_else(|| {
                    let alive = log.ranked(0..log.samples.len()).into_iter().take(2 * FINALISTS).collect();
                    *self = Self::Halving { alive, rounds: 1 };
                    self.next(log)
                })
            }
        }
    }

    /// The best so far. In halving that is among the survivors, whose costs are the best known.
    pub(super) fn best(&self, log: &Log) -> Option<usize> {
        let ranked = match self {
            Self::Halving { alive, .. } => log.ranked(alive.iter().copied()),
            Self::Bayes(_) => log.ranked(0..log.samples.len()),
        };
        ranked.first().copied()
    }
}
