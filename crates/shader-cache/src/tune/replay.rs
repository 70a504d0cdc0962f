//! The searches against random search, replayed on samples of every candidate: those of a model of a matmul, and any that
//! `warpweft-bench --timings` recorded on a GPU.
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

/// The cycles of an `m` by `k` by `n` product on 132 multiprocessors, in `tile`: its three sides, its threads, and each
/// thread's rows and columns.
fn cycles([m, n, k]: [u32; 3], [tile_m, tile_n, depth, threads, rows, columns, ..]: [u32; 8]) -> f64 {
    let each_unit = (m.div_ceil(tile_m) * n.div_ceil(tile_n)).div_ceil(132);
    let resident = (65_536 / (threads * (48 + 2 * rows * columns))).clamp(1, 8);
    let multiplying = f64::from(tile_m * tile_n * depth) / (11.5 * f64::from(rows * columns).sqrt());
    let (step, steps) = (multiplying.max(f64::from(depth * (tile_m + tile_n)) / 6.0), f64::from(k / depth));
    4000.0
        + (f64::from(each_unit) * steps * step).hypot(f64::from(each_unit.div_ceil(resident)) * steps * 500.0)
}

/// A large and a small space for each of some products. A candidate is up to 10% off the model, and a sample is late by 3%
/// on average.
fn modelled() -> Vec<Problem> {
    let (mut random, mut problems) = (Rng::with_seed(1), Vec::new());
    let tile = |code: u32| {
        let [m, n, k, slices] =
            [16 << (code & 3), 16 << (code >> 2 & 3), 8 << (code >> 4 & 3), 1 << (code >> 6 & 3)];
        let [rows, columns] = [4 << (code >> 8 & 1), 4 << (code >> 9)];
        [m, n, k, m / rows * n / columns * slices, rows, columns, slices, 1]
    };
    let fits =
        |&[_, _, k, threads, _, _, slices, _]: &[u32; 8]| (64..=512).contains(&threads) && k / slices >= 4;
    let tiles: Vec<_> = (0..1024).map(tile).filter(fits).collect();
    for sizes in [[128, 1152, 384], [8192, 384, 384], [16, 4096, 4096], [512; 3], [2048; 3], [64, 64, 16_384]]
    {
        // Hand-picked tiles are all good ones, and so are close together.
        let mut best = tiles.clone();
        best.sort_by(|a, b| cycles(sizes, *a).total_cmp(&cycles(sizes, *b)));
        best.truncate(16);
        for (knobs, count) in [(tiles.clone(), 4), (best.clone(), 24)] {
            let sample = |&tile: &[u32; 8]| {
                let time = cycles(sizes, tile) * (0.9 + 0.2 * random.f64());
                (0..count).map(|_| time * (1.0 - 0.03 * (1.0 - random.f64()).ln())).collect()
            };
            let (samples, default) =
                (knobs.iter().map(sample).collect(), knobs.iter().position(|&it| it == best[15]));
            problems.push(Problem {
                problem: format!("{sizes:?}"),
                default: default.unwrap(),
                knobs,
                samples,
            });
        }
    }
    problems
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

fn both_searches_win(problems: &[Problem]) {
    for [ours, random] in
        [(true, true), (true, false), (false, true)].map(|(large, start)| compare(problems, large, start))
    {
        assert!(ours < random, "{ours}% against {random}%");
    }
}

#[test]
fn on_a_model_both_searches_beat_random_search() {
    both_searches_win(&modelled());
}

#[test]
#[ignore = "it needs the output of `warpweft-bench --timings`, in the file that WARPWEFT_TIMINGS names"]
fn on_recorded_timings_both_searches_beat_random_search() {
    let lines = std::fs::read_to_string(std::env::var("WARPWEFT_TIMINGS").unwrap()).unwrap();
    both_searches_win(&lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<_>>());
}
