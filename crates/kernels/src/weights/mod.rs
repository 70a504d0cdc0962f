//! Matrices of weights, which may be quantised, and products with them.

mod blocks;
mod matvec;
mod planes;
mod quantize;
mod trial;

pub use blocks::rearrange_row;
pub(crate) use matvec::CONFIGS;
pub use planes::decode_row;
pub use quantize::quantize_row;
pub(crate) use trial::made_up;
use warpweft_runtime::{Buffer, Error, Gpu, Result, internal::Launch};
use warpweft_shaders::kernels::{Dequantize, DequantizeParams, THREADS};

use crate::{
    DType, Format, Program,
    bind::{output, word},
    job::volume,
    map, matmul,
};

/// Rows of weights, one after another.
#[derive(Clone, Debug)]
pub struct Matrix {
    /// The bytes.
    pub buffer: Buffer<u8>,
    /// How a row is stored.
    pub format: Format,
    /// The number of rows; at least 1.
    pub rows: usize,
    /// The weights in one; at least 1.
    pub columns: usize,
}

impl Matrix {
    /// The bytes of a row.
    pub fn pitch(&self) -> usize {
        self.format.row_bytes(self.columns)
    }

    /// This matrix, checked, where a binding begins with it.
    fn aligned(&self, gpu: &Gpu) -> Result<Self> {
        let grain = match self.format {
            Format::Quantized(quantization) => quantization.block_len(),
            Format::Floats(DType::F32 | DType::F16 | DType::BF16) => self.format.unit() as usize,
            Format::Floats(_) => usize::MAX,
        };
        word(self.columns).and(word(self.buffer.len() as usize / 4))?;
        let fills = self.buffer.len() == volume(&[self.rows, self.pitch()]) as u64;
        match fills && !self.buffer.is_empty() && self.columns.is_multiple_of(grain) {
            true => Ok(Self { buffer: map::aligned(gpu, &self.buffer, DType::U32)?, ..*self }),
            false => Err(Error::Invalid(format!("not a matrix of weights: {self:?}"))),
        }
    }

    pub(crate) fn dequantize(&self, gpu: &Gpu) -> Result<Buffer<u8>> {
        let (Self { buffer, format, rows, columns }, pitch) = (self.aligned(gpu)?, self.pitch());
        let Format::Quantized(quantization) = format else {
            return Err(Error::Invalid(format!("{format} is not quantised")));
        };
        let len = volume(&[rows, columns]);
        let (out, count) = (output(len, DType::F32)?, word(len)? / 4);
        let mut launch = Launch::default();
        launch.write(&out).read(&buffer);
        launch.params(&DequantizeParams { count, row_groups: word(columns / 32)?, pitch: word(pitch / 4)? });
        launch.run(gpu, &Dequantize { quantization }, count.div_ceil(THREADS).into()).map(|()| out)
    }
}

/// The product of each of some vectors with each row of a matrix, in f32.
///
/// A GPU takes one vector in f32, or several by a quantised matrix. Only the first can be normalised or gated, and only
/// on a GPU.
#[derive(Clone, Debug)]
pub struct Projection {
    /// The vectors, one after another.
    pub vectors: Buffer<u8>,
    /// Their type: f32, f16 or bf16.
    pub dtype: DType,
    /// The matrix.
    pub matrix: Matrix,
    /// The gain, in f32, and the epsilon of an RMS norm that the vector goes through first.
    pub norm: Option<(Buffer<u8>, f32)>,
    /// Whether the first half of the products go through SiLU, and are multiplied by the second half.
    pub gated: bool,
}

impl Projection {
    /// The number of vectors.
    pub fn count(&self) -> usize {
        self.vectors.len() as usize / self.dtype.size() / self.matrix.columns
    }

    /// The results for each.
    fn outputs(&self) -> usize {
        self.matrix.rows >> u32::from(self.gated)
    }

    pub(crate) fn run(&self, gpu: &Gpu, epilogue: &Program) -> Result<Buffer<u8>> {
        let matrix = self.matrix.aligned(gpu)?;
        let (count, row) = (self.count(), (matrix.columns * self.dtype.size()) as u64);
        let is_one = count == 1 && self.dtype == DType::F32;
        let is_plain = self.norm.is_none() && !self.gated && matches!(matrix.format, Format::Quantized(_));
        if !(self.vectors.len() == count as u64 * row
            && count > 0
            && self.dtype.widened() == DType::F32
            && (is_one || is_plain)
            && self.norm.as_ref().is_none_or(|(gain, _)| gain.len() == row)
            && !(self.gated && matrix.rows % 2 == 1))
        {
            return Err(Error::Invalid(format!("not a projection: {self:?}")));
        }
        epilogue.check(volume(&[count, self.outputs()]))?;
        let aligned = |buffer| map::aligned(gpu, buffer, self.dtype);
        let norm = self
            .norm
            .as_ref()
            .map(|(gain, epsilon)| Ok::<_, Error>((aligned(gain)?, *epsilon)))
            .transpose()?;
        let this = Self { vectors: aligned(&self.vectors)?, matrix, norm, ..*self };
        if is_one { matvec::run(gpu, &this, epilogue) } else { matmul::by_quantized(gpu, &this, epilogue) }
    }
}
