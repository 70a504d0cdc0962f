//! Finds results that have lost digits in f64, by evaluating some rows again with their inputs nudged.
//!
//! An input that was rounded on reading could as well be the next float, so a result that follows it there is in
//! doubt. An exact input could not, but the results near it should lie on a smooth curve, and they scatter when a step
//! of the formula rounds away digits that a later one needs. Short decimals are left alone: what they leave of
//! `0.3 - 0.1 - 0.2` surprises no one, and they often sit right on a threshold.

use anyhow::Result;

use super::engine::TOLERANCE;

/// How many rows of a batch are tried, besides that of each output's smallest result.
const SAMPLE_ROWS: usize = 512;

/// The difference of two numbers with fewer digits keeps five, unless it is zero.
const LONG_DIGITS: usize = 11;

/// How many times the rounded inputs are moved, each up or down.
const SHAKES: usize = 8;

/// Exact inputs of these sizes are tried. The [`STEPS`] of a larger one would reach the next whole number.
const LARGE: std::ops::Range<f64> = 1e7..4e12;

/// Steps to one side of an exact input, in units in the last place, and the weights that extrapolate a parabola back.
const STEPS: [(i64, f64); 3] = [(11, 1537.0 / 756.0), (29, -583.0 / 432.0), (53, 319.0 / 1008.0)];

/// An error below this, and below this much of the output's largest value, is that of `sin(pi)`: no news.
const NEGLIGIBLE: f64 = 1e-9;

/// Arithmetic on whole numbers is exact up to 2^53, and until then scatters by less than this.
const WHOLE_SCATTER: f64 = 4.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    Rounded,
    Large,
}

/// A result that may have fewer than five right digits.
pub(super) struct Doubt {
    pub(super) output: usize,
    pub(super) row: usize,
    pub(super) error: f64,
}

fn kind(value: f64) -> Kind {
    if !value.is_normal() {
        return Kind::Plain;
    }
    let text = format!("{:e}", value.abs());
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count();
    let decimals = digits as i32 - 1 - exponent.parse().unwrap_or(0);
    let is_exact = f64::from(value as f32) == value
        || value.abs() <= 2f64.powi(53) && (value * 2f64.powi(decimals.max(0))).fract() == 0.0;
    match is_exact {
        true if LARGE.contains(&value.abs()) => Kind::Large,
        false if digits >= LONG_DIGITS => Kind::Rounded,
        _ => Kind::Plain,
    }
}

/// An input in one of the trials: the shakes, then the steps up, then the steps down.
fn nudge(value: f64, kind: Kind, trial: usize) -> f64 {
    let units = match (kind, trial.checked_sub(SHAKES)) {
        // The direction depends on the value alone, so equal inputs stay equal.
        (Kind::Rounded, None) => {
            let hash = value.abs().to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let hash = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            if hash >> (63 - trial) & 1 == 0 { 1 } else { -1 }
        }
        (Kind::Large, Some(step)) => STEPS[step % STEPS.len()].0 * if step < STEPS.len() { 1 } else { -1 },
        _ => 0,
    };
    f64::from_bits(value.to_bits().wrapping_add_signed(units))
}

/// How far `value` may be off, given its `trials`.
fn error(value: f64, trials: &[f64]) -> f64 {
    let (shakes, steps) = trials.split_at(SHAKES);
    // Reading rounds by half a unit at most.
    let shaken = shakes.iter().map(|other| (other - value).abs() / 2.0).filter(|error| error.is_finite());
    let scatter = |side: &[f64]| {
        let miss: f64 = side.iter().zip(STEPS).map(|(other, (_, weight))| (other - value) * weight).sum();
        let is_flat = side.iter().all(|&other| other == side[0]);
        if is_flat || !miss.is_finite() { 0.0 } else { miss.abs() }
    };
    // A jump, as of `floor` or `mod`, is on one side only.
    let scatter = steps.chunks(STEPS.len()).map(scatter).fold(f64::MAX, f64::min);
    shaken.fold(if value.fract() == 0.0 && scatter < WHOLE_SCATTER { 0.0 } else { scatter }, f64::max)
}

/// The first doubt about `values`, which has `rows` for each output. An input has as many, or one for all.
pub(super) fn first_doubt(
    inputs: &[(&str, &[f64])],
    values: &[f64],
    rows: usize,
    evaluate: impl FnOnce(Vec<Vec<f64>>) -> Result<Vec<f64>>,
) -> Result<Option<Doubt>> {
    const TRIALS: usize = SHAKES + 2 * STEPS.len();
    let smallest = values.chunks(rows).filter_map(|output| {
        let rows = (0..rows).filter(|&row| output[row].is_normal());
        rows.min_by(|&a, &b| output[a].abs().total_cmp(&output[b].abs()))
    });
    let mut sample: Vec<usize> = (0..rows).step_by(rows.div_ceil(SAMPLE_ROWS)).chain(smallest).collect();
    sample.sort_unstable();

    let mut is_nudged = false;
    let mut columns = vec![Vec::with_capacity(sample.len() * TRIALS); inputs.len()];
    for (column, (_, input)) in columns.iter_mut().zip(inputs) {
        for value in sample.iter().map(|&row| input[row % input.len()]) {
            let kind = kind(value);
            is_nudged |= kind != Kind::Plain;
            column.extend((0..TRIALS).map(|trial| nudge(value, kind, trial)));
        }
    }
    if !is_nudged {
        return Ok(None);
    }
    let results = evaluate(columns)?;
    let mut outputs = values.chunks(rows).zip(results.chunks(sample.len() * TRIALS)).enumerate();
    Ok(outputs.find_map(|(output, (values, results))| {
        let peak =
            values.iter().filter(|value| value.is_finite()).fold(0.0, |peak, value| value.abs().max(peak));
        sample.iter().zip(results.chunks(TRIALS)).find_map(|(&row, trials)| {
            let error = error(values[row], trials);
            let is_lost = error > TOLERANCE * values[row].abs() && error > NEGLIGIBLE * peak.min(1.0);
            is_lost.then_some(Doubt { output, row, error })
        })
    }))
}
