//! Matrices that vectors are multiplied by, which may be quantised.

use std::fmt;

use warpweft_kernels::{Format, Quantization};
use warpweft_runtime::Buffer;

use crate::{DType, Device, Result, Tensor, cpu, error::invalid, graph::Kernel, layout::check_shape};

/// The `[outputs, inputs]` matrix of a linear layer, for [`Tensor::linear`]: floats, or blocks of a few bits that stay so
/// on the device. Clones share it. No gradient flows into it.
///
/// It may be larger than a GPU's binding, and its rows may differ in how they are stored.
///
/// ```
/// use warpweft_tensor::{Device, Quantization, Tensor, Weights};
///
/// let device = Device::best()?;
/// let values: Vec<f32> = (0..8 * 64).map(|at| (at as f32).sin()).collect();
/// let weights = Weights::quantize(&values, Quantization::Q4_0, [8, 64], &device)?;
///
/// let x = Tensor::randn([3, 64], &device)?;
/// assert_eq!(x.linear(&weights)?.shape(), [3, 8]);
/// # Ok::<(), warpweft_tensor::Error>(())
/// ```
#[derive(Clone)]
pub struct Weights {
    /// At least one, in the order of their rows.
    pub(crate) pieces: Vec<Piece>,
    columns: usize,
}

/// Rows that are stored alike and fit one binding.
#[derive(Clone)]
pub(crate) struct Piece {
    /// A row for each: of floats, or of the words of its planes. It is computed, and whole if it is quantised.
    pub(crate) data: Tensor,
    pub(crate) format: Format,
}

impl Piece {
    pub(crate) fn rows(&self) -> usize {
        self.data.shape()[0]
    }

    /// `rows`, which are stored as these are, as `columns` f32 each.
    fn decoded(&self, rows: &Tensor, columns: usize) -> Result<Tensor> {
        let shape = [rows.shape()[0], columns];
        match self.format {
            Format::Floats(_) => rows.cast(DType::F32),
            _ if rows.is_empty() => Tensor::zeros(shape, DType::F32, rows.device()),
            format => rows.in_pieces([0, 0], rows.device().room(DType::F32) / columns, |rows| {
                let shape = [rows.shape()[0], columns];
                Tensor::of_kernel(
                    "dequantize",
                    DType::F32,
                    &shape,
                    Kernel::Dequantize(format),
                    [rows.whole()?],
                )
            }),
        }
    }
}

fn check_blocks(
    op: &'static str,
    quantization: Quantization,
    shape @ [rows, columns]: [usize; 2],
) -> Result<()> {
    check_shape(op, &shape)?;
    match (rows * columns, quantization.block_len()) {
        (0, _) => Err(invalid!(op, "{shape:?} is empty")),
        (_, block) if columns.is_multiple_of(block) => Ok(()),
        (_, block) => {
            Err(invalid!(op, "{quantization} needs rows of a multiple of {block}, and {shape:?} has others"))
        }
    }
}

impl Weights {
    /// The values of `matrix`, which is f32, f16 or bf16. It is computed, and used as it lies: products with one vector are
    /// fastest where its rows are contiguous, and those with many f32 vectors where its columns are.
    ///
    /// # Errors
    /// For another rank or dtype, or an empty matrix; and as [`Tensor::eval`].
    pub fn new(matrix: &Tensor) -> Result<Self> {
        let format = Format::Floats(matrix.dtype());
        match (matrix.shape(), matrix.dtype().widened()) {
            (&[_, columns], DType::F32) if !matrix.is_empty() => Self::of(&matrix.detach(), format, columns),
            _ => Err(invalid!(
                "Weights::new",
                "{matrix:?} is not a matrix of f32, f16 or bf16 with any values"
            )),
        }
    }

    fn of(data: &Tensor, format: Format, columns: usize) -> Result<Self> {
        let ([rows, each], room) = (data.dims()?, data.room());
        if columns > data.device().room(DType::F32) {
            return Err(invalid!(
                "Weights",
                "a row of {columns} does not fit one binding of {}",
                data.device()
            ));
        }
        let piece = |first: usize| {
            let part = data.narrow(0, first, (room / each).min(rows - first))?;
            let data = if data.len() > room || part.is_contiguous() { part.whole()? } else { part };
            Ok(Piece { data: data.eval()?, format })
        };
        Ok(Self { pieces: (0..rows).step_by(room / each).map(piece).collect::<Result<_>>()?, columns })
    }

    fn of_planes(
        words: Vec<u32>,
        quantization: Quantization,
        [rows, columns]: [usize; 2],
        device: &Device,
    ) -> Result<Self> {
        let shape = [rows, words.len() / rows];
        let data = Tensor::from_host_bytes(Buffer::from_vec(words).cast()?, DType::U32, &shape, device)?;
        Self::of(&data, Format::Quantized(quantization), columns)
    }

    /// The matrix of `shape` whose rows are `blocks`, as a GGUF file holds them.
    ///
    /// # Errors
    /// Where a row is no whole number of blocks, the bytes do not fill the shape, or the device has no room.
    pub fn from_blocks(
        blocks: &[u8],
        quantization: Quantization,
        shape: [usize; 2],
        device: &Device,
    ) -> Result<Self> {
        const OP: &str = "Weights::from_blocks";
        check_blocks(OP, quantization, shape)?;
        let needed = shape[0] * (shape[1] / quantization.block_len()) * quantization.block_bytes();
        if blocks.len() != needed {
            return Err(invalid!(OP, "{quantization} {shape:?} takes {needed} bytes, not {}", blocks.len()));
        }
        Self::of_planes(cpu::weights::rearrange(quantization, blocks, shape)?, quantization, shape, device)
    }

    /// `values`, in row-major order, rounded to Q4_0 or Q8_0 exactly as GGUF's own tools round them.
    ///
    /// # Errors
    /// For another format; a value that is not finite or whose scale would overflow f16; and as [`Self::from_blocks`].
    pub fn quantize(
        values: &[f32],
        quantization: Quantization,
        shape: [usize; 2],
        device: &Device,
    ) -> Result<Self> {
        const OP: &str = "Weights::quantize";
        let largest = match quantization {
            Quantization::Q4_0 => 8.0 * 65504.0,
            Quantization::Q8_0 => 127.0 * 65504.0,
            other => return Err(invalid!(OP, "{other} can be read but not made; use Q4_0 or Q8_0")),
        };
        check_blocks(OP, quantization, shape)?;
        if values.len() != shape[0] * shape[1] {
            return Err(invalid!(OP, "{} values do not fill {shape:?}", values.len()));
        }
        if let Some(at) = values.iter().position(|value| value.is_nan() || value.abs() > largest) {
            return Err(invalid!(OP, "element {at} is {}, which {quantization} cannot hold", values[at]));
        }
        Self::of_planes(cpu::weights::quantize(quantization, values, shape)?, quantization, shape, device)
    }

    /// The rows of all `parts`, in order. Neighbours that are stored alike are copied together on the device, so that
    /// one kernel multiplies by them.
    ///
    /// # Errors
    /// Where there are none, their rows differ in length, or their devices differ or have no room.
    pub fn cat(parts: &[Self]) -> Result<Self> {
        const OP: &str = "Weights::cat";
        let columns = parts.first().ok_or_else(|| invalid!(OP, "there are no parts"))?.columns;
        let mut runs = Vec::<(Format, usize, Vec<&Tensor>)>::new();
        for part in parts {
            parts[0].pieces[0].data.check_same_device(OP, &part.pieces[0].data)?;
            if part.columns != columns {
                return Err(invalid!(
                    OP,
                    "the rows of {:?} and {:?} differ in length",
                    parts[0].shape(),
                    part.shape()
                ));
            }
            for Piece { data, format } in &part.pieces {
                match runs.last_mut() {
                    Some((theirs, len, run)) if theirs == format && *len + data.len() <= data.room() => {
                        *len += data.len();
                        run.push(data);
                    }
                    _ => runs.push((*format, data.len(), vec![data])),
                }
            }
        }
        let pieces =
            runs.into_iter().map(|(format, _, run)| Ok(Piece { data: Tensor::cat(run, 0)?.eval()?, format }));
        Ok(Self { pieces: pieces.collect::<Result<_>>()?, columns })
    }

    /// `[outputs, inputs]`.
    pub fn shape(&self) -> [usize; 2] {
        [self.pieces.iter().map(Piece::rows).sum(), self.columns]
    }

    /// Where it lives.
    pub fn device(&self) -> &Device {
        self.pieces[0].data.device()
    }

    /// The bytes that it takes there.
    pub fn bytes(&self) -> u64 {
        self.pieces.iter().map(|piece| (piece.data.len() * piece.data.dtype().size()) as u64).sum()
    }

    /// Whether a product of many f16 vectors with it runs on a GPU's matrix units, several times as fast as one of f32.
    pub fn suits_matrix_units(&self) -> bool {
        self.device().as_gpu().is_some_and(|gpu| gpu.capabilities().cooperative_matrix.is_some())
            && self
                .pieces
                .iter()
                .all(|piece| matches!(piece.format, Format::Floats(DType::F16) | Format::Quantized(_)))
    }

    /// All of its values, as f32.
    ///
    /// # Errors
    /// Where the device has no room.
    #[doc(alias = "dequantize")]
    pub fn to_tensor(&self) -> Result<Tensor> {
        let pieces = self.pieces.iter().map(|piece| piece.decoded(&piece.data, self.columns));
        Tensor::cat(pieces.collect::<Result<Vec<_>>>()?, 0)
    }

    /// The rows at `indices`, as f32 along a new last axis. Only those are decoded.
    ///
    /// # Errors
    /// As [`Tensor::index_select`].
    #[doc(alias = "embedding")]
    pub fn rows(&self, indices: &Tensor) -> Result<Tensor> {
        let (flat, shape) = (indices.flatten()?, [indices.shape(), &[self.columns]].concat());
        let pick = |piece: &Piece, indices: &Tensor| {
            piece.decoded(&piece.data.index_select(0, indices)?, self.columns)
        };
        if let [piece] = &self.pieces[..] {
            return pick(piece, &flat)?.reshape(shape);
        }
        // Each piece gives the rows that lie in it.
        let valid = Tensor::arange(0, self.shape()[0] as u32, 1, self.device())?.index_select(0, &flat)?;
        let (mut picked, mut first) = (Tensor::zeros([], DType::F32, self.device())?, 0);
        for piece in &self.pieces {
            let within = (&valid - first)?;
            let rows = pick(piece, &within.minimum(piece.rows() - 1)?)?;
            picked = within.lt(piece.rows())?.unsqueeze(-1)?.where_cond(rows, picked)?;
            first += piece.rows();
        }
        picked.reshape(shape)
    }
}

/// The formats, shape and device.
impl fmt::Debug for Weights {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut formats: Vec<_> = self.pieces.iter().map(|piece| piece.format.to_string()).collect();
        formats.dedup();
        write!(f, "Weights({} {:?} on {})", formats.join(", "), self.shape(), self.device())
    }
}
