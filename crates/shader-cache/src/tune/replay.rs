//! The searches against random search, replayed on the samples of every candidate that `warpweft-bench --timings` recorded
//! on an H200.
//!
//! A replay draws each sample from those of its candidate. Its *regret* is how much slower its pick is than the
//! best candidate, by the medians of all samples. `--nocapture` shows the table.

use fastrand::Rng;
use serde::Deserialize;

use super::{
    bayes::EVALUATIONS,
    search::{Log, Search},
};

const REPLAYS: u64 = 50;

#[derive(Deserialize)]
struct Problem {
    problem: String,
    default: usize,
    knobs: Vec<[u32; 8]>,
    /// For each candidate, in any unit of time.
    samples: Vec<Vec<f64>>,
}

fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    (sorted[sorted.len() / 2] + sorted[(sorted.len() - 1) / 2]) / 2.0
}

impl Problem {
    fn regret(&self, pick: usize) -> f64 {
        let truth = |samples: &Vec<f64>| median(samples);
        truth(&self.samples[pick]) / self.samples.iter().map(truth).fold(f64::INFINITY, f64::min) - 1.0
    }

    /// Adds a sample to `log`, and gives the GPU time that it took.
    fn sample(&self, candidate: usize, log: &mut Log, random: &mut Rng) -> f64 {
        let time = *random.choice(&self.samples[candidate]).unwrap();
        log.note(candidate, Some(time));
        time
    }

    /// The pick of our search from the candidate `first`, and the GPU time that it spent.
    fn ours(&self, first: usize, seed: u64) -> (usize, f64) {
        let (mut search, mut log) = (Search::new(&self.knobs, vec![first], seed), Log::new(self.knobs.len()));
        let (mut random, mut spent) = (Rng::with_seed(seed), 0.0);
        while let Some(round) = search.next(&log) {
            for &candidate in round.candidates.iter().cycle().take(round.candidates.len() * round.samples) {
                spent += self.sample(candidate, &mut log, &mut random);
            }
        }
        (search.best(&log).unwrap(), spent)
    }

    /// The pick of a random search from `first`, which times up to `most` different candidates `each` times, and then
    /// again in turn, until `time` is spent.
    fn at_random(&self, first: usize, (most, time): (usize, f64), each: usize, seed: u64) -> usize {
        let (mut random, mut log, mut spent) = (Rng::with_seed(seed), Log::new(self.knobs.len()), 0.0);
        let mut order: Vec<_> = (0..self.knobs.len()).collect();
        order.swap(0, first);
        random.shuffle(&mut order[1..]);
        order.truncate(most);
        // In a large space compiles cost more than timings, so there it gets through its candidates whatever the time.
        let least = if self.knobs.len() > most { most * each } else { 0 };
        let turns = order.iter().flat_map(|candidate| std::iter::repeat_n(candidate, each)).cycle();
        for (turn, &candidate) in turns.enumerate() {
            if spent >= time && turn >= least {
                break;
            }
            spent += self.sample(candidate, &mut log, &mut random);
        }
        log.ranked(order)[0]
    }
}

/// The mean regrets over all problems, of our search and of the best of the random ones. Those get at least as much GPU time, and
/// as many compiles. With `from_default` all begin at the kernel's default, and otherwise anywhere.
fn compare(all: &[Problem], large: bool, from_default: bool) -> [f64; 2] {
    let problems: Vec<_> =
        all.iter().filter(|problem| (problem.knobs.len() > EVALUATIONS) == large).collect();
    assert!(!problems.is_empty());
    let mut totals = [0.0; 4];
    for problem in &problems {
        let mut regrets = [0.0; 4];
        for seed in 0..REPLAYS {
            let first = if from_default {
                problem.default
            } else {
                Rng::with_seed(!seed).usize(..problem.knobs.len())
            };
            let (pick, time) = problem.ours(first, seed);
            let [a, b, c] = [1, 3, 9].map(|each| problem.at_random(first, (EVALUATIONS, time), each, seed));
            regrets
                .iter_mut()
                .zip([pick, a, b, c])
                .for_each(|(sum, pick)| *sum += 100.0 * problem.regret(pick) / REPLAYS as f64);
        }
        let (name, count, untuned) =
            (&problem.problem, problem.knobs.len(), 100.0 * problem.regret(problem.default));
        println!(
            "{name:28} {count:4} candidates; regret in %: default {untuned:5.1}, ours and random {regrets:5.2?}"
        );
        totals.iter_mut().zip(regrets).for_each(|(total, regret)| *total += regret / problems.len() as f64);
    }
    println!("large {large}, from the default {from_default}: {totals:.3?}");
    [totals[0], totals[1..].iter().copied().fold(f64::INFINITY, f64::min)]
}

#[test]
fn on_recorded_timings_both_searches_beat_random_search() {
    let lines = include_str!("../../tests/fixtures/timings.jsonl").lines();
    let problems: Vec<_> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    for [ours, random] in
        [(true, true), (true, false), (false, true)].map(|(large, start)| compare(&problems, large, start))
    {
        assert!(ours < random, "{ours}% against {random}%");
    }
}
