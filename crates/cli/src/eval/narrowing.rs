//! Compares a GPU's results in f32 with those in f64.

use super::engine::TOLERANCE;

/// The operations that checking may cost for each row. A larger formula is checked on a sample of rows.
const CHECKED_OPERATIONS: usize = 500;

/// An error of this much of an output's range blurs its rows, however many leading digits are right.
const BLUR: f64 = 0.01;

/// Past this, f64 has only whole numbers, so being one says nothing.
const LAST_COUNT: f64 = (1u64 << 53) as f64;

#[derive(Default)]
pub(super) struct Watch {
    /// One row in this many is checked.
    pub(super) stride: usize,
    has_skipped: bool,
    checked: u64,
    wrong: u64,
    /// The first loss of each kind, from the worst to the least.
    first_wrong: Option<String>,
    first_rounded: Option<String>,
    first_blurred: Option<String>,
}

impl Watch {
    pub(super) fn new(operations: usize) -> Self {
        Self { stride: 1 + operations / CHECKED_OPERATIONS, ..Self::default() }
    }

    /// `found` is an output at every row of a batch, and `exact` the same at the rows that are checked.
    pub(super) fn compare(&mut self, output: &str, rows_before: usize, found: &[f64], exact: &[f64]) {
        self.has_skipped |= exact.len() < found.len();
        let finite = || exact.iter().copied().filter(|value| value.is_finite());
        let range = finite().fold(f64::MIN, f64::max) - finite().fold(f64::MAX, f64::min);
        for ((row, &found), &exact) in (rows_before + 1..).zip(found).step_by(self.stride).zip(exact) {
            self.checked += 1;
            if found == exact || found.is_nan() && exact.is_nan() {
                continue;
            }
            let error = (found - exact).abs();
            let describe = || format!("`{output}` in row {row} is {:?}, not {exact:?}", found as f32);
            if !(exact.is_finite() && error <= TOLERANCE * exact.abs()) {
                self.wrong += 1;
                self.first_wrong.get_or_insert_with(describe);
                continue;
            }
            let is_count =
                exact.fract() == 0.0 && exact.abs() < LAST_COUNT && f64::from(exact as f32) != exact;
            // A smaller range is the rounding of a constant in f64.
            let is_blurred = range > 1e-14 * exact.abs() && error > BLUR * range;
            if is_count || is_blurred {
                self.first_blurred.get_or_insert_with(describe);
            }
        }
    }

    /// Every digit of a count, a time or an identifier matters, however near the rounded value is.
    pub(super) fn look_for_rounding(&mut self, name: &str, values: &[f64]) {
        let is_rounded =
            |value: &&f64| value.fract() == 0.0 && value.abs() < 1e19 && f64::from(**value as f32) != **value;
        if self.first_rounded.is_none() {
            self.first_rounded =
                values.iter().find(is_rounded).map(|value| format!("they cannot hold {value} of `{name}`"));
        }
    }

    pub(super) fn messages(&self) -> impl Iterator<Item = String> {
        let Self { wrong, checked, stride, .. } = self;
        let wrong = self.first_wrong.as_ref().map(|first| {
            format!("{wrong} of {checked} values checked have fewer than five right digits: {first}")
        });
        let loss = wrong.or_else(|| self.first_rounded.clone()).or_else(|| self.first_blurred.clone()).map(|loss| {
            format!("warning: the GPU's 32-bit floats lose precision here; {loss}. --device cpu uses 64-bit floats")
        });
        let sampled = self.has_skipped.then(|| {
            format!(
                "note: the formula is large, so only one row in {stride} is checked against 64-bit floats"
            )
        });
        loss.into_iter().chain(sampled)
    }
}
