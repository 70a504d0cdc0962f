//! A job's result while it is written.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use half::{bf16, f16, slice::HalfFloatSliceExt};
use warpweft_kernels::{DType, View};
use warpweft_runtime::{Buffer, Result, internal::zeroed};

use super::{simd::vectorized, threads};

/// Contiguous elements, allocated so that they are aligned for every dtype.
pub(super) struct Output {
    data: Vec<u64>,
    len: usize,
    dtype: DType,
}

impl Output {
    pub(super) fn new(len: usize, dtype: DType) -> Result<Self> {
        Ok(Self { data: zeroed(len.div_ceil(8 / dtype.size()) as u64)?, len, dtype })
    }

    /// The elements, as any type whose size divides theirs.
    pub(super) fn elements<T: Pod>(&self) -> &[T] {
        cast_slice(&cast_slice::<u64, u8>(&self.data)[..self.len * self.dtype.size()])
    }

    pub(super) fn elements_mut<T: Pod>(&mut self) -> &mut [T] {
        cast_slice_mut(&mut cast_slice_mut::<u64, u8>(&mut self.data)[..self.len * self.dtype.size()])
    }

    /// Calls `task` on the bytes of each run of `chunk` elements, with the index of its first, in parallel.
    pub(super) fn fill(&mut self, chunk: usize, task: &threads::Task<'_, u8>) {
        let size = self.dtype.size();
        threads::for_chunks(self.elements_mut(), chunk.saturating_mul(size), &|start, part| {
            task(start / size, part)
        });
    }

    pub(super) fn into_buffer(self) -> Result<Buffer<u8>> {
        Buffer::from_vec(self.data).cast()?.slice(..(self.len * self.dtype.size()) as u64)
    }

    /// The elements along `axes`, for another program to read.
    pub(super) fn into_view(self, axes: impl IntoIterator<Item = (usize, usize)>) -> Result<View> {
        let dtype = self.dtype;
        View::new(self.into_buffer()?, dtype, 0, axes)
    }
}

/// Narrows `words` to elements of `dtype`.
pub(super) fn store(dtype: DType, words: &[u32], out: &mut [u8]) {
    match dtype {
        DType::Bool => vectorized!(for (byte, &word) in out.iter_mut().zip(words) {
            *byte = u8::from(word != 0);
        }),
        DType::U8 => vectorized!(for (byte, &word) in out.iter_mut().zip(words) {
            *byte = word as u8;
        }),
        DType::BF16 => cast_slice_mut::<u8, bf16>(out).convert_from_f32_slice(cast_slice(words)),
        DType::F16 => cast_slice_mut::<u8, f16>(out).convert_from_f32_slice(cast_slice(words)),
        _ => out.copy_from_slice(cast_slice(words)),
    }
}

/// Widens `bytes`, which are f32, f16 or bf16 and aligned for that, to `values`.
pub(super) fn load(dtype: DType, bytes: &[u8], values: &mut [f32]) {
    match dtype {
        DType::BF16 => {
            vectorized!(for (value, &bits) in values.iter_mut().zip(cast_slice::<u8, u16>(bytes)) {
                *value = f32::from_bits(u32::from(bits) << 16);
            })
        }
        DType::F16 => vectorized!(for (value, &bits) in values.iter_mut().zip(cast_slice(bytes)) {
            *value = widen_half(bits);
        }),
        _ => values.copy_from_slice(cast_slice(bytes)),
    }
}

/// The value of the f16 with these `bits`, in a form that loops vectorise. No subnormal f32 is met on the way, since those are slow.
#[inline(always)]
pub(super) fn widen_half(bits: u16) -> f32 {
    let (sign, size) = (u32::from(bits & 0x8000) << 16, u32::from(bits & 0x7fff));
    let normal = (size << 13) + if size >= 0x7c00 { 224 << 23 } else { 112 << 23 };
    let subnormal = (size.cast_signed() as f32 / 16_777_216.0).to_bits();
    f32::from_bits(sign | if size < 0x400 { subnormal } else { normal })
}
