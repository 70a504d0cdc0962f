//! Laying the same values out in memory in different ways.

use warpweft_tensor::{Device, Result, Tensor};

use super::array::Array;

/// Where a tensor's elements lie in its storage. All else there is poison, which spoils whatever reads it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// The last two axes lie the other way round.
    pub(crate) transposed: bool,
    /// Elements before the first.
    pub(crate) offset: usize,
    /// Positions after each row.
    pub(crate) padding: usize,
    /// The distance between neighbours in a row.
    pub(crate) step: usize,
}

impl Place {
    pub(crate) const DENSE: Self = Self { transposed: false, offset: 0, padding: 0, step: 1 };
    pub(crate) const TRANSPOSED: Self = Self { transposed: true, ..Self::DENSE };
    /// Contiguous, but aligned to no vector and no word.
    pub(crate) const OFFSET: Self = Self { offset: 3, ..Self::DENSE };
    /// With gaps, and past the first binding boundary, but as aligned for vectors as the dense form is.
    pub(crate) const PADDED: Self = Self { offset: 136, padding: 8, ..Self::DENSE };
    pub(crate) const STRIDED: Self = Self { transposed: false, offset: 1, padding: 1, step: 3 };
    pub(crate) const SCATTERED: [Self; 4] = [Self::TRANSPOSED, Self::OFFSET, Self::PADDED, Self::STRIDED];

    pub(crate) fn turned(self, transposed: bool) -> Self {
        Self { transposed, ..self }
    }
}

impl Array {
    /// A tensor of these values that is a view of larger storage.
    pub(crate) fn placed(&self, place: Place, device: &Device) -> Result<Tensor> {
        let Place { transposed, offset, padding, step } = place;
        if transposed && self.shape.len() >= 2 {
            return self.t().placed(place.turned(false), device)?.t();
        }
        let (&row, outer) = self.shape.split_last().expect("there is an axis");
        let shape = [outer, &[row + padding, step]].concat();
        let len: usize = shape.iter().product();
        let mut values = vec![if self.dtype.is_float() { f64::NAN } else { 1e6 }; offset + len + 8];
        for (at, &value) in self.values.iter().enumerate() {
            values[offset + (at / row * (row + padding) + at % row) * step] = value;
        }
        let storage = Self { shape: vec![values.len()], dtype: self.dtype, values }.on(device)?;
        storage.narrow(0, offset, len)?.reshape(shape)?.narrow(-1, 0, 1)?.squeeze(-1)?.narrow(-1, 0, row)
    }
}
