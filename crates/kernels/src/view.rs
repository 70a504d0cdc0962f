//! Strided elements of a buffer.

use smallvec::SmallVec;
use warpweft_runtime::{Buffer, Result};

use crate::DType;

/// One axis of a [`View`], in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// The number of positions; at least 2.
    pub size: usize,
    /// The distance between them; 0 where the axis is broadcast.
    pub stride: usize,
}

/// Strided elements of a buffer, as a function from a flat row-major index to an element.
#[derive(Clone, Debug)]
pub struct View {
    /// From the view's first element to its last.
    pub(crate) buffer: Buffer<u8>,
    pub(crate) dtype: DType,
    pub(crate) axes: SmallVec<[Axis; 4]>,
}

/// The part of `buffer` from the element at `offset` to the farthest that `axes`, as sizes and strides, reach.
pub(crate) fn reach(
    buffer: &Buffer<u8>,
    dtype: DType,
    offset: usize,
    axes: impl IntoIterator<Item = (usize, usize)>,
) -> Result<Buffer<u8>> {
    let mut len = 1u64;
    for (size, stride) in axes {
        let Some(last) = size.checked_sub(1) else { return buffer.slice(..0) };
        len = len.saturating_add((last as u64).saturating_mul(stride as u64));
    }
    let bytes = |elements: u64| elements.saturating_mul(dtype.size() as u64);
    buffer.slice(bytes(offset as u64)..bytes(len.saturating_add(offset as u64)))
}

impl View {
    /// The elements of `buffer` from `offset` on, along `axes` given as sizes and strides, outermost first.
    ///
    /// # Errors
    /// [`Error::Invalid`](warpweft_runtime::Error::Invalid) where they do not all lie in the buffer.
    pub fn new(
        buffer: Buffer<u8>,
        dtype: DType,
        offset: usize,
        axes: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self> {
        let mut merged = SmallVec::<[Axis; 4]>::new();
        for (size, stride) in axes.into_iter().filter(|&(size, _)| size != 1) {
            match merged.last_mut() {
                Some(outer) if Some(outer.stride) == size.checked_mul(stride) => {
                    *outer = Axis { size: outer.size.saturating_mul(size), stride };
                }
                _ => merged.push(Axis { size, stride }),
            }
        }
        let buffer = reach(&buffer, dtype, offset, merged.iter().map(|axis| (axis.size, axis.stride)))?;
        Ok(Self { buffer, dtype, axes: merged })
    }

    /// All of `buffer`, in order.
    pub fn whole(buffer: Buffer<u8>, dtype: DType) -> Self {
        let size = buffer.len() as usize / dtype.size();
        Self { buffer, dtype, axes: (size != 1).then_some(Axis { size, stride: 1 }).into_iter().collect() }
    }

    /// Whether its elements lie in order, with no gaps or repeats.
    pub fn is_contiguous(&self) -> bool {
        matches!(self.axes[..], [] | [Axis { stride: 1, .. }])
    }

    /// The elements of its buffer from `offset` on, along `axes`.
    pub(crate) fn part(&self, offset: usize, axes: &[Axis]) -> Result<Self> {
        Self::new(self.buffer.clone(), self.dtype, offset, axes.iter().map(|axis| (axis.size, axis.stride)))
    }

    /// The bytes from the view's first element to its last.
    pub fn buffer(&self) -> &Buffer<u8> {
        &self.buffer
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The axes, outermost first, merged wherever that changes no address. A single element has none.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    pub(crate) fn len(&self) -> usize {
        self.axes.iter().fold(1, |len, axis| axis.size.saturating_mul(len))
    }
}
