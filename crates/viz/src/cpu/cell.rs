//! The values in one cell of a grid, reduced to a form that merges.

use bytemuck::{Pod, Zeroable};

use crate::Reduce;

/// All zeros is an empty cell.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Cell {
    pub(super) count: u64,
    /// The sum, or the value that is picked.
    pub(super) value: f64,
    /// What rounding took from the sum.
    pub(super) error: f64,
}

/// A sum and its rounding error, exactly (Knuth's TwoSum).
#[inline(always)]
pub(super) fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let share = sum - a;
    (sum, (a - (sum - share)) + (b - share))
}

/// Whether a reduction that picks one value prefers `new` to `old`.
#[inline(always)]
pub(super) fn prefers(reduce: Reduce, new: f64, old: f64) -> bool {
    match reduce {
        Reduce::Min => new < old,
        Reduce::Max => new > old,
        _ => (new.abs() > old.abs()) | ((new.abs() == old.abs()) & (new > old)),
    }
}

impl Cell {
    #[inline(always)]
    pub(super) fn merge(&mut self, other: Self, reduce: Reduce) {
        if reduce.adds() {
            let (sum, error) = two_sum(self.value, other.value);
            (self.value, self.error) = (sum, self.error + other.error + error);
        } else if other.count > 0 && (self.count == 0 || prefers(reduce, other.value, self.value)) {
            self.value = other.value;
        }
        self.count += other.count;
    }

    pub(super) fn finish(&self, reduce: Reduce) -> f64 {
        let value = match reduce {
            Reduce::Count => self.count as f64,
            Reduce::Mean => (self.value + self.error) / self.count as f64,
            _ => self.value + self.error,
        };
        if self.count > 0 && value.is_finite() { value } else { f64::NAN }
    }
}
