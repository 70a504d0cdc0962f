//! The description of a batched matrix product.

use smallvec::SmallVec;
use warpweft_runtime::{Buffer, Error, Result};

use crate::{DType, job::volume, view::reach};

/// One factor of a [`Product`]. Its outer axis is M for the left factor and N for the right.
#[derive(Clone, Debug)]
pub struct Factor {
    /// Where its elements are.
    pub buffer: Buffer<u8>,
    /// Their type.
    pub dtype: DType,
    /// The position of the first.
    pub offset: usize,
    /// The stride along the outer axis.
    pub stride: usize,
    /// The stride along K.
    pub k_stride: usize,
}

/// One batch axis of a [`Product`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BatchAxis {
    /// Its size.
    pub size: usize,
    /// Its strides in the left and the right factor; 0 where one is broadcast.
    pub strides: [usize; 2],
    /// Its stride in the output.
    pub out_stride: usize,
}

/// A batch of `[m, k]` by `[k, n]` products.
///
/// Floats, which may differ in type, are summed in f32; integers, of one type, wrap. The output's rows are
/// contiguous, and its other axes may lie in any order that leaves no gap.
#[derive(Clone, Debug)]
pub struct Product {
    /// The rows of each result.
    pub m: usize,
    /// Its columns.
    pub n: usize,
    /// The length of the sums; at least 1.
    pub k: usize,
    /// The left and the right factor.
    pub factors: [Factor; 2],
    /// The batch axes.
    pub batch: SmallVec<[BatchAxis; 3]>,
    /// The distance between rows of the output.
    pub out_stride: usize,
}

impl Product {
    /// The type of the sums.
    pub fn dtype(&self) -> DType {
        self.factors[0].dtype.widened()
    }

    /// The number of matrices.
    pub fn matrices(&self) -> usize {
        self.batch.iter().fold(1, |count, axis| axis.size.saturating_mul(count))
    }

    pub(crate) fn len(&self) -> usize {
        volume(&[self.matrices(), self.m, self.n])
    }

    /// The same product with the fewest batch axes. A batch that shares its right factor becomes one tall
    /// matrix where the rows allow it, which is the common case of a linear layer.
    #[must_use]
    pub fn simplified(mut self) -> Self {
        let mut merged = SmallVec::<[BatchAxis; 3]>::new();
        for axis in self.batch.iter().rev().filter(|axis| axis.size != 1) {
            let continues = |inner: &BatchAxis| {
                axis.strides == inner.strides.map(|stride| stride * inner.size)
                    && axis.out_stride == inner.out_stride * inner.size
            };
            let rows =
                BatchAxis { size: self.m, strides: [self.factors[0].stride, 0], out_stride: self.out_stride };
            match merged.last_mut() {
                Some(inner) if continues(inner) => inner.size *= axis.size,
                None if self.m == 1 && axis.strides[1] == 0 => {
                    (self.m, self.factors[0].stride, self.out_stride) =
                        (axis.size, axis.strides[0], axis.out_stride);
                }
                None if continues(&rows) => self.m *= axis.size,
                _ => merged.push(*axis),
            }
        }
        merged.reverse();
        Self { batch: merged, ..self }
    }

    /// The sizes and strides of factor `side`: its batch axes, its outer axis, and K.
    pub(crate) fn axes(&self, side: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
        let Factor { stride, k_stride, .. } = self.factors[side];
        let batch = self.batch.iter().map(move |axis| (axis.size, axis.strides[side]));
        batch.chain([([self.m, self.n][side], stride), (self.k, k_stride)])
    }

    /// The bytes of factor `side` from its first element to its last.
    ///
    /// # Errors
    /// [`Error::Invalid`] where they do not all lie in its buffer.
    pub fn reach(&self, side: usize) -> Result<Buffer<u8>> {
        let factor = &self.factors[side];
        reach(&factor.buffer, factor.dtype, factor.offset, self.axes(side))
    }

    pub(crate) fn check(&self) -> Result<()> {
        let [a, b] = [0, 1].map(|side| self.factors[side].dtype);
        let mut axes: SmallVec<[_; 4]> = self.batch.iter().map(|axis| (axis.out_stride, axis.size)).collect();
        axes.push((self.out_stride, self.m));
        axes.retain(|&mut (_, size)| size != 1);
        axes.sort_unstable();
        let dense = axes
            .iter()
            .try_fold(self.n, |next, &(stride, size)| size.checked_mul(next).filter(|_| stride == next));
        match self.k > 0
            && a.widened() == b.widened()
            && ![a, b].contains(&DType::Bool)
            && (dense.is_some() || self.len() == 0)
        {
            true => Ok(()),
            false => Err(Error::Invalid(format!("not a matrix product: {self:?}"))),
        }
    }
}
