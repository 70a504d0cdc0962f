//! Rotary position embedding.

use warpweft_kernels::Pairing;

use crate::{DType, Device, Result, Tensor, error::invalid};

/// A rotary position embedding: each pair of a head's values is turned by the token's position times the pair's frequency.
#[derive(Clone, Debug)]
pub struct Rotary {
    pub(crate) frequencies: Tensor,
    pub(crate) pairing: Pairing,
}

impl Rotary {
    /// The embedding for heads of twice as many values as there are `frequencies`, which are in radians a position. The
    /// usual one for pair `i` is `base^(-2i / width)`.
    ///
    /// # Errors
    /// Where there are none or one is not finite, or the device has no room.
    pub fn new(frequencies: &[f32], pairing: Pairing, device: &Device) -> Result<Self> {
        if frequencies.is_empty() || !frequencies.iter().all(|frequency| frequency.is_finite()) {
            return Err(invalid!("Rotary::new", "it needs at least one frequency, and all must be finite"));
        }
        Ok(Self { frequencies: Tensor::from_slice(frequencies, [frequencies.len()], device)?, pairing })
    }

    /// Refuses heads of `tensor`'s last axis, unless they are what it turns.
    pub(crate) fn check(&self, op: &'static str, tensor: &Tensor) -> Result<()> {
        match (tensor.shape(), 2 * self.frequencies.len()) {
            (&[.., _, theirs], ours) if theirs == ours => tensor.check_same_device(op, &self.frequencies),
            (shape, ours) => {
                Err(invalid!(op, "the rotary embedding turns [.., tokens, {ours}], not {shape:?}"))
            }
        }
    }
}

impl Tensor {
    /// This `[.., tokens, width]` turned by `rotary`, with its first token at position `start`. Angles are f32, as in
    /// transformers. A [`KvCache`](crate::KvCache) does this as it stores its keys.
    ///
    /// # Errors
    /// Where the width is not the embedding's, the values are not floats, a position exceeds u32, or the devices differ.
    #[doc(alias = "rope")]
    pub fn rotary(&self, rotary: &Rotary, start: usize) -> Result<Self> {
        const OP: &str = "rotary";
        rotary.check(OP, self)?;
        let (outer, pairs, tokens) =
            (&self.shape()[..self.rank() - 1], rotary.frequencies.len(), self.shape()[self.rank() - 2]);
        let (true, Ok(end)) = (self.dtype().is_float(), u32::try_from(start.saturating_add(tokens))) else {
            return Err(invalid!(OP, "{self:?} from {start}: it needs floats, at positions below 2^32"));
        };
        let positions = Self::arange(start as u32, end, 1, self.device())?.cast(DType::F32)?;
        let angles = (positions.unsqueeze(1)? * &rotary.frequencies)?;
        let (split, axis) =
            if rotary.pairing == Pairing::Halves { ([2, pairs], -2) } else { ([pairs, 2], -1) };
        let paired = self.cast(self.dtype().widened())?.reshape([outer, &split].concat())?;
        let [x, y] = [0, 1].map(|side| paired.narrow(axis, side, 1)?.squeeze(axis));
        let (x, y, sin, cos) = (x?, y?, angles.sin()?, angles.cos()?);
        let turned = [((&x * &cos)? - (&y * &sin)?)?, ((y * cos)? + (x * sin)?)?];
        Self::stack(turned, axis)?.reshape(self.shape())?.cast(self.dtype())
    }
}
