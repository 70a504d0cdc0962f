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

impl Log {
    pub(super) fn new(candidates: usize) -> Self {
        Self { samples: vec![Vec::new(); candidates], rejected: vec![false; candidates] }
    }

    pub(super) fn len(&self) -> usize {
        self.samples.len()
    }

    /// Adds a sample, or with none rejects the candidate.
    pub(super) fn note(&mut self, candidate: usize, cost: Option<f64>) {
        self.rejected[candidate] |= cost.is_none();
        self.samples[candidate].extend(cost);
        self.samples[candidate].sort_by(f64::total_cmp);
    }

    pub(super) fn is_rejected(&self, candidate: usize) -> bool {
        self.rejected[candidate]
    }

    pub(super) fn is_tried(&self, candidate: usize) -> bool {
        self.rejected[candidate] || !self.samples[candidate].is_empty()
    }

    /// The lower quartile of its samples. Other work on the machine only ever adds to a time.
    pub(super) fn cost(&self, candidate: usize) -> Option<f64> {
        let samples = &self.samples[candidate];
        samples.get(samples.len() / 4).copied().filter(|_| !self.rejected[candidate])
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
                    let alive = log.ranked(0..log.len()).into_iter().take(2 * FINALISTS).collect();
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
            Self::Bayes(_) => log.ranked(0..log.len()),
        };
        ranked.first().copied()
    }
}
