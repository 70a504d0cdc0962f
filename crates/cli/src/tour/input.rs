//! The tour's input, made on the host so that checking it relies on nothing that the device did.

use warpweft_tensor::{Device, Result, Tensor};

/// A square matrix on the device, and the same values on the host.
pub(super) struct Matrix {
    pub(super) tensor: Tensor,
    pub(super) values: Vec<f32>,
    side: usize,
}

/// An endless, repeatable sequence in `0.0..1.0`, from Knuth's linear congruential generator.
pub(super) fn fractions(mut state: u64) -> impl Iterator<Item = f64> {
    std::iter::repeat_with(move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 32) as f64 / (1u64 << 32) as f64
    })
}

impl Matrix {
    /// Values between -1 and 1.
    pub(super) fn random(side: usize, seed: u64, device: &Device) -> Result<Self> {
        let values: Vec<_> = fractions(seed).take(side * side).map(|x| (2.0 * x - 1.0) as f32).collect();
        Ok(Self { tensor: Tensor::from_slice(&values, [side, side], device)?, values, side })
    }

    pub(super) fn at(&self, row: usize, column: usize) -> f64 {
        self.values[row * self.side + column].into()
    }

    pub(super) fn row(&self, row: usize) -> impl Iterator<Item = f64> {
        (0..self.side).map(move |column| self.at(row, column))
    }
}
