//! Elementwise programs and the views that they read.

use smallvec::SmallVec;
use warpweft_runtime::{Buffer, Error, Result};

use crate::{DType, Op, Step};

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
    /// [`Error::Invalid`] where they do not all lie in the buffer.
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

    fn len(&self) -> usize {
        self.axes.iter().fold(1, |len, axis| axis.size.saturating_mul(len))
    }
}

/// Steps that give a value for each flat index below `len`. The last step is the result.
#[derive(Clone, Debug)]
pub struct Program {
    /// The number of indices, and so of elements in each input.
    pub len: usize,
    /// The steps.
    pub steps: SmallVec<[Step; 12]>,
    /// What [`Op::Input`] refers to.
    pub inputs: Vec<View>,
    /// What [`Op::Scalar`] and the random steps refer to.
    pub scalars: SmallVec<[u32; 8]>,
}

impl Program {
    /// A program with no steps yet.
    pub fn new(len: usize) -> Self {
        Self { len, steps: SmallVec::new(), inputs: Vec::new(), scalars: SmallVec::new() }
    }

    /// The program that passes on what a kernel computed, of the widened type `dtype`, as it is.
    pub fn product(len: usize, dtype: DType) -> Self {
        let mut program = Self::new(len);
        program.push(Op::Product, dtype);
        program
    }

    /// Adds a step and gives its position. A program holds up to 255.
    pub fn push(&mut self, op: Op, dtype: DType) -> u8 {
        self.steps.push(Step { op, dtype });
        (self.steps.len() - 1) as u8
    }

    /// Adds a step that reads `view`.
    pub fn input(&mut self, view: View) -> u8 {
        let (op, dtype) = (Op::Input(self.inputs.len() as u8), view.dtype);
        self.inputs.push(view);
        self.push(op, dtype)
    }

    /// Adds a step with the value of `bits`, which are those of `dtype`'s widened type.
    pub fn scalar(&mut self, bits: u32, dtype: DType) -> u8 {
        self.scalars.push(bits);
        self.push(Op::Scalar((self.scalars.len() - 1) as u8), dtype)
    }

    /// The type of the result.
    pub fn dtype(&self) -> DType {
        self.steps.last().map_or(DType::F32, |step| step.dtype)
    }

    /// Checks that this is a well-formed program over `len` indices.
    pub(crate) fn check(&self, len: usize) -> Result<()> {
        let sound = |(position, step): (usize, &Step)| {
            let earlier = |operands: &[u8]| operands.iter().all(|&operand| usize::from(operand) < position);
            match step.op {
                Op::Input(index) => {
                    self.inputs.get(usize::from(index)).is_some_and(|view| view.dtype == step.dtype)
                }
                Op::Scalar(index) => usize::from(index) < self.scalars.len(),
                Op::Uniform(index) | Op::Normal(index) => usize::from(index) + 2 < self.scalars.len(),
                Op::Index | Op::Product => true,
                Op::Cast(a) | Op::Unary(_, a) => earlier(&[a]),
                Op::Binary(_, a, b) => earlier(&[a, b]),
                Op::Select(condition, a, b) => earlier(&[condition, a, b]),
            }
        };
        let fits = self.len == len && self.inputs.iter().all(|view| view.len() == len);
        let small = (1..256).contains(&self.steps.len()) && self.scalars.len() < 256;
        match fits && small && self.steps.iter().enumerate().all(sound) {
            true => Ok(()),
            false => Err(Error::Invalid(format!("not a program over {len} elements: {self:?}"))),
        }
    }
}
