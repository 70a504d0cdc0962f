//! Giving a program to a launch: its buffers, its parameters, and its part of the shader's key.

use warpweft_runtime::{
    Buffer, Error, Gpu, Result,
    internal::{Launch, binding_lead},
};
use warpweft_shaders::kernels::{Expr, Input, Load, Width};

use crate::{DType, Program, View};

/// Shaders count in 32 bits, and add a few workgroups' worth to an index before they test it.
pub(crate) const MAX_INDEX: usize = u32::MAX as usize - (1 << 20);

/// `count` as a shader's parameter.
pub(crate) fn word(count: usize) -> Result<u32> {
    match count <= MAX_INDEX {
        true => Ok(count as u32),
        false => {
            Err(Error::Limit(format!("{count} elements in one GPU operation; the limit is {MAX_INDEX}")))
        }
    }
}

/// The offset of `buffer`'s first element within its binding.
pub(crate) fn first_element(buffer: &Buffer<u8>, dtype: DType) -> usize {
    binding_lead(buffer) as usize / dtype.size()
}

/// An output of `len` elements, which takes no memory until a launch writes it.
pub(crate) fn output(len: usize, dtype: DType) -> Result<Buffer<u8>> {
    Buffer::zeros((len as u64).saturating_mul(dtype.size() as u64))
}

/// The size of a subgroup, or 1 unless it is fixed: only then is every one full, and can threads be numbered by their lanes.
pub(crate) fn lanes(gpu: &Gpu) -> u32 {
    let has = gpu.capabilities();
    let fixed = has.subgroups.filter(|sizes| sizes.min == sizes.max).map(|sizes| sizes.min);
    fixed.or(has.cooperative_matrix.map(|units| units.lanes)).unwrap_or(1)
}

/// Four at a time where runs of `len` elements allow it.
pub(crate) fn width_for(len: usize) -> Width {
    if len.is_multiple_of(4) { Width::Four } else { Width::One }
}

impl View {
    /// Whether the four elements from each index that is a multiple of four are one aligned vector.
    pub(crate) fn has_whole_fours(&self) -> bool {
        self.axes.split_last().is_some_and(|(inner, outer)| {
            inner.stride == 1
                && (outer.is_empty() || inner.size.is_multiple_of(4))
                && first_element(&self.buffer, self.dtype).is_multiple_of(4)
                && outer.iter().all(|axis| axis.stride.is_multiple_of(4))
        })
    }

    /// The cheapest way to fetch four elements from an index that is a multiple of four.
    fn load_of_four(&self) -> Load {
        match self.axes.split_last() {
            _ if self.dtype.size() == 8 => Load::Gather,
            None => Load::Splat,
            Some((inner, outer))
                if inner.stride == 0 && (outer.is_empty() || inner.size.is_multiple_of(4)) =>
            {
                Load::Splat
            }
            _ if self.has_whole_fours() => Load::Vector,
            _ => Load::Gather,
        }
    }
}

impl Program {
    /// Appends the inputs and parameters to `launch`.
    pub(crate) fn bind(&self, width: Width, launch: &mut Launch) -> Result<Expr> {
        word(self.len)?;
        let mut inputs = smallvec::SmallVec::new();
        for view in &self.inputs {
            let first = first_element(&view.buffer, view.dtype);
            let last = first + (view.buffer.len() as usize / view.dtype.size()).saturating_sub(1);
            launch.read(&view.buffer).params(&[word(first)?, word(last)?]);
            for (position, axis) in view.axes.iter().enumerate() {
                if position > 0 {
                    launch.params(&word(axis.size)?);
                }
                launch.params(&word(axis.stride)?);
            }
            let load = if width == Width::Four { view.load_of_four() } else { Load::Gather };
            inputs.push(Input { dtype: view.dtype, rank: view.axes.len() as u8, load });
        }
        for scalar in &self.scalars {
            launch.params(scalar);
        }
        Ok(Expr { steps: self.steps.clone(), inputs, scalars: self.scalars.len() as u8, width })
    }
}
