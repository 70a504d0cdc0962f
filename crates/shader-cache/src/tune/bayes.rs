//! Bayesian optimisation over a list of candidates.
//!
//! A Gaussian process with a Matérn 5/2 kernel models the logarithm of the cost over the logarithms of the knobs, each
//! scaled to unit variance. Its length scale is the likeliest of a few. The next candidate is the one of the greatest
//! expected improvement. Several are proposed at once, to be compiled side by side, each taking the model's means for those
//! before it as if measured.

use warpweft_runtime::internal::noise;

use super::search::Log;

/// How many candidates are tried in all, how many of them before there is a model, and how many at once after that.
pub(super) const EVALUATIONS: usize = 32;
const OPENING: usize = 8;
const BATCH: usize = 4;

const LENGTH_SCALES: [f64; 4] = [2.0, 3.5, 6.0, 10.0];

/// The share of the variance that is taken for noise, or for effects that no smooth function explains.
const NOISE: f64 = 0.02;

/// A candidate is modelled as at most this much worse than the best. How bad the bad ones are says nothing of the good.
const WORST: f64 = 4.0;

type Point = [f64; 8];

pub(super) struct Bayes {
    points: Vec<Point>,
    opening: Vec<usize>,
    proposed: Vec<usize>,
}

impl Bayes {
    pub(super) fn new(knobs: &[[u32; 8]], mut opening: Vec<usize>, seed: u64) -> Self {
        let mut points: Vec<Point> =
            knobs.iter().map(|knobs| knobs.map(|knob| f64::from(knob).max(0.5).log2())).collect();
        for axis in 0..8 {
            let (mean, deviation) = moments(&points.iter().map(|point| point[axis]).collect::<Vec<_>>());
            points.iter_mut().for_each(|point| point[axis] = (point[axis] - mean) / deviation);
        }
        let mut random = noise(seed).map(|word| word as usize % knobs.len());
        while opening.len() < OPENING.min(knobs.len()) {
            let fresh = random.find(|index| !opening.contains(index));
            opening.extend(fresh);
        }
        Self { points, opening, proposed: Vec::new() }
    }

    /// The next candidates to try; nothing once enough have been.
    pub(super) fn propose(&mut self, log: &Log) -> Option<Vec<usize>> {
        let count = BATCH.min(EVALUATIONS.min(self.points.len()).saturating_sub(self.proposed.len()));
        let batch =
            if self.proposed.is_empty() { self.opening.clone() } else { self.most_promising(log, count)? };
        self.proposed.extend(&batch);
        Some(batch).filter(|batch| !batch.is_empty())
    }

    fn most_promising(&self, log: &Log, count: usize) -> Option<Vec<usize>> {
        let least = log.cost(*log.ranked(self.proposed.iter().copied()).first()?)?;
        // A rejected candidate counts as a bad one, which steers the search away from its neighbours.
        let badness = |&index: &usize| log.cost(index).map_or(WORST, |cost| (cost / least).min(WORST)).ln();
        let mut values: Vec<_> = self.proposed.iter().map(badness).collect();
        let (mean, deviation) = moments(&values);
        values.iter_mut().for_each(|value| *value = (*value - mean) / deviation);

        let mut known: Vec<_> = self.proposed.iter().map(|&index| self.points[index]).collect();
        let fits = LENGTH_SCALES.map(|scale| (Process::fit(&known, &values, scale).log_likelihood(), scale));
        let (_, scale) = fits.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let mut batch = Vec::new();
        for _ in 0..count {
            let process = Process::fit(&known, &values, scale);
            let best = values.iter().copied().fold(f64::INFINITY, f64::min);
            let open = (0..self.points.len())
                .filter(|index| !self.proposed.contains(index) && !batch.contains(index));
            let (_, mean, index) = open
                .map(|index| {
                    let (mean, deviation) = process.predict(&self.points[index]);
                    (expected_improvement(best - mean, deviation), mean, index)
                })
                .max_by(|a, b| a.0.total_cmp(&b.0))?;
            batch.push(index);
            known.push(self.points[index]);
            values.push(mean);
        }
        Some(batch)
    }
}

/// The mean, and the standard deviation or 1 if there is none.
fn moments(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
    (mean, if deviation > 1e-9 { deviation } else { 1.0 })
}

/// The mean of `max(x, 0)` for a normal `x`.
fn expected_improvement(mean: f64, deviation: f64) -> f64 {
    let z = mean / deviation;
    let density = (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt();
    mean * libm::erfc(-z / std::f64::consts::SQRT_2) / 2.0 + deviation * density
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// A Gaussian process, conditioned on values at some points.
struct Process<'a> {
    points: &'a [Point],
    scale: f64,
    /// The rows of the covariance's Cholesky factor, up to the diagonal.
    factor: Vec<Vec<f64>>,
    /// The values, divided by that factor.
    whitened: Vec<f64>,
}

impl<'a> Process<'a> {
    fn fit(points: &'a [Point], values: &[f64], scale: f64) -> Self {
        let mut process = Self { points, scale, factor: Vec::new(), whitened: Vec::new() };
        for (point, value) in points.iter().zip(values) {
            let mut row = process.project(point);
            let diagonal = (1.0 + NOISE - dot(&row, &row)).max(NOISE).sqrt();
            process.whitened.push((value - dot(&row, &process.whitened)) / diagonal);
            row.push(diagonal);
            process.factor.push(row);
        }
        process
    }

    /// The covariances of `point` with the points factored so far, divided by the factor.
    fn project(&self, point: &Point) -> Vec<f64> {
        let mut solved = Vec::with_capacity(self.factor.len() + 1);
        for (row, other) in self.factor.iter().zip(self.points) {
            let distance = point.iter().zip(other).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
            let r = 5f64.sqrt() * distance / self.scale;
            let covariance = (1.0 + r + r * r / 3.0) * (-r).exp();
            solved.push((covariance - dot(row, &solved)) / row[solved.len()]);
        }
        solved
    }

    /// The variance that makes the values likeliest.
    fn variance(&self) -> f64 {
        (dot(&self.whitened, &self.whitened) / self.whitened.len() as f64).max(1e-9)
    }

    /// At that variance, and less a constant.
    fn log_likelihood(&self) -> f64 {
        let volume: f64 = self.factor.iter().enumerate().map(|(index, row)| row[index].ln()).sum();
        -volume - self.whitened.len() as f64 / 2.0 * self.variance().ln()
    }

    /// The mean and the standard deviation at `point`.
    fn predict(&self, point: &Point) -> (f64, f64) {
        let projected = self.project(point);
        (
            dot(&projected, &self.whitened),
            (self.variance() * (1.0 - dot(&projected, &projected)).max(1e-9)).sqrt(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_process_agrees_with_the_inverse_of_a_two_by_two_covariance() {
        let at = |x: f64| std::array::from_fn(|axis| if axis == 0 { x } else { 0.0 });
        let matern = |d: f64| (1.0 + 5f64.sqrt() * d + 5.0 * d * d / 3.0) * (-5f64.sqrt() * d).exp();
        let (own, shared, [near, far]) = (1.0 + NOISE, matern(1.0), [0.25, 0.75].map(matern));
        let weights =
            [own * near - shared * far, own * far - shared * near].map(|w| w / (own * own - shared * shared));
        let points = [at(0.0), at(1.0)];
        let process = Process::fit(&points, &[2.0, -1.0], 1.0);
        let (mean, deviation) = process.predict(&at(0.25));
        assert!((mean - dot(&weights, &[2.0, -1.0])).abs() < 1e-12);
        assert!((deviation.powi(2) / process.variance() - (1.0 - dot(&weights, &[near, far]))).abs() < 1e-12);
    }

    #[test]
    fn the_expected_improvement_is_that_of_a_normal_distribution() {
        assert!((expected_improvement(0.0, 2.0) - 0.797_884_560_8).abs() < 1e-9);
        assert!((expected_improvement(1.0, 1.0) - 1.083_315_470_6).abs() < 1e-9);
        assert!((expected_improvement(3.0, 1e-3) - 3.0).abs() < 1e-12);
    }
}
