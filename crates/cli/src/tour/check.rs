//! Comparing a result with what it should be.

use std::fmt;

use warpweft_tensor::{DType, Result, Tensor};

use super::input::fractions;

const SAMPLES: usize = 128;

pub(super) struct Check {
    error: f64,
    tolerance: f64,
}

impl Check {
    /// Compares the first, the last and some random elements of `result` with `expected(row, column)`, where a
    /// row runs along the last axis. The error is relative to the largest value expected.
    pub(super) fn samples(result: &Tensor, expected: impl Fn(usize, usize) -> f64) -> Result<Self> {
        let tolerance = if result.dtype() == DType::F16 { 2e-3 } else { 1e-4 };
        let (found, columns) = (result.cast(DType::F32)?.to_vec::<f32>()?, result.shape()[result.rank() - 1]);
        let random = fractions(3).take(SAMPLES).map(|fraction| (fraction * found.len() as f64) as usize);
        let (mut error, mut scale) = (0.0, f64::MIN_POSITIVE);
        for index in random.chain([0, found.len() - 1]) {
            let expected = expected(index / columns, index % columns);
            // Unlike `f64::max`, this order keeps a NaN.
            error = std::cmp::max_by(error, (f64::from(found[index]) - expected).abs(), f64::total_cmp);
            scale = scale.max(expected.abs());
        }
        Ok(Self { error: error / scale, tolerance })
    }

    /// For a result that must be the same bit for bit.
    pub(super) fn exact(is_same: bool) -> Self {
        Self { error: if is_same { 0.0 } else { f64::INFINITY }, tolerance: 0.0 }
    }

    pub(super) fn passed(&self) -> bool {
        self.error <= self.tolerance
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.error {
            0.0 => f.write_str("ok, exact"),
            error => write!(f, "{}, error {error:.0e}", if self.passed() { "ok" } else { "WRONG" }),
        }
    }
}

#[cfg(test)]
mod tests {
    use warpweft_tensor::Device;

    use super::*;

    #[test]
    fn a_wrong_or_missing_number_fails() {
        for (last, passes) in [(4.0, true), (4.01, false), (f32::NAN, false), (-f32::NAN, false)] {
            let result = Tensor::from_slice(&[1.0, 2.0, 3.0, last], [2, 2], &Device::cpu()).unwrap();
            let check = Check::samples(&result, |row, column| (2 * row + column + 1) as f64).unwrap();
            assert_eq!(check.passed(), passes, "{last}: {check}");
        }
    }
}
