//! Products with [`Weights`], and the gate that often follows one.

use warpweft_kernels::Format;

use crate::{
    DType, Result, Tensor, Weights,
    error::invalid,
    graph::Kernel,
    layout::{check_shape, resized},
    weights::Piece,
};

const OP: &str = "linear";

impl Tensor {
    /// The product of each vector along the last axis with each row of `weights`, in f32: `x @ weights.T`.
    ///
    /// Quantised weights are decoded inside the kernel, and f32 vectors are never rounded. Many f16 vectors
    /// [may run on matrix units](Weights::suits_matrix_units), for which quantised weights are rounded to f16. With a
    /// single f32 vector on a GPU, an [`rms_norm`](Self::rms_norm) before this and a [`swiglu`](Self::swiglu) after it
    /// run in the same kernel, as elementwise work on the result always does.
    ///
    /// # Errors
    /// Where this is not of f32, f16 or bf16, its last axis is not as long as a row, or the devices differ.
    pub fn linear(&self, weights: &Weights) -> Result<Self> {
        let [rows, columns] = weights.shape();
        self.check_same_device(OP, &weights.pieces[0].data)?;
        if self.shape().last() != Some(&columns) || self.dtype().widened() != DType::F32 {
            return Err(invalid!(
                OP,
                "{self:?} by {weights:?}: it needs vectors of {columns} f32, f16 or bf16"
            ));
        }
        let shape = resized(self.shape(), self.rank() - 1, rows);
        check_shape(OP, &shape)?;
        let vectors = self.detach().reshape([self.len() / columns, columns])?;
        let pieces = weights.pieces.iter().map(|piece| vectors.project(piece));
        let products = Self::cat(pieces.collect::<Result<Vec<_>>>()?, 1)?.reshape(shape)?;
        Ok(products.with_gradient(self, |_| {
            let weights = weights.clone();
            move |g: Self| g.matmul(&weights.to_tensor()?)
        }))
    }

    /// These `[count, columns]` by one piece.
    fn project(&self, piece @ Piece { data, format }: &Piece) -> Result<Self> {
        let ([count, columns], rows, on_gpu) = (self.dims()?, piece.rows(), self.device().as_gpu().is_some());
        let is_streamed = data.is_whole() && columns.is_multiple_of(format.unit() as usize) && count == 1;
        let is_matmul = match format {
            Format::Quantized(_) => false,
            // The CPU's matmul would first widen all of the matrix.
            Format::Floats(dtype) if !on_gpu => *dtype == DType::F32 || !data.is_whole(),
            Format::Floats(_) => !is_streamed,
        };
        let room = self.device().room(DType::F32);
        if is_matmul {
            return self.matmul_wide(&data.t()?);
        } else if count == 0 {
            return Self::zeros([0, rows], DType::F32, self.device());
        } else if count > 1 && count * rows.max(columns) > room {
            return self.in_pieces([0, 0], room / rows.max(columns), |vectors| vectors.project(piece));
        }
        let normalized = self.as_rms_norm().filter(|_| on_gpu && count == 1);
        let kernel = Kernel::Project {
            format: *format,
            epsilon: normalized.as_ref().map(|norm| norm.epsilon),
            gated: false,
        };
        let inputs = match normalized {
            Some(norm) => vec![norm.input.whole()?, data.clone(), norm.gain.whole()?],
            None if on_gpu && count > 1 => vec![self.whole()?, data.clone()],
            None => vec![self.cast(DType::F32)?.whole()?, data.clone()],
        };
        Self::of_kernel(OP, DType::F32, &[count, rows], kernel, inputs)
    }

    /// The SiLU of the first half of the last axis, times the second half: the gate of Llama's feed-forward layers.
    ///
    /// # Errors
    /// Where there is no axis, or the last is of odd size.
    pub fn swiglu(&self) -> Result<Self> {
        let Some(half) = self.shape().last().filter(|size| size.is_multiple_of(2)).map(|size| size / 2)
        else {
            return Err(invalid!("swiglu", "{:?} has no last axis of even size", self.shape()));
        };
        let may_fuse = self.len() == 2 * half && self.device().as_gpu().is_some() && !self.is_recorded();
        match self.as_gated_projection().filter(|_| may_fuse) {
            Some((kernel, inputs)) => Self::of_kernel(
                "swiglu",
                DType::F32,
                &resized(self.shape(), self.rank() - 1, half),
                kernel,
                inputs,
            ),
            None => self.narrow(-1, 0, half)?.silu()? * self.narrow(-1, half, half)?,
        }
    }
}
