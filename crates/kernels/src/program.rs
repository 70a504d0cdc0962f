//! Elementwise programs.

use smallvec::SmallVec;
use warpweft_runtime::{Buffer, Error, Result};

use crate::{DType, Op, Step, View};

/// Steps that give a value for each flat index below `len`. The last step is the result.
#[derive(Clone, Debug)]
pub struct Program {
    /// The number of indices, and so of elements in each input.
    pub len: usize,
    /// The steps.
    pub steps: SmallVec<[Step; 12]>,
    /// What [`Op::Input`] refers to.
    pub inputs: Vec<View>,
    /// What [`Op::Scalar`], [`Op::Index`] and the random steps refer to.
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

    /// The program that gives the elements of `view`.
    pub fn reading(view: View) -> Self {
        let mut program = Self::new(view.len());
        program.input(view);
        program
    }

    /// The program that gives the elements of `buffer`.
    pub(crate) fn of_buffer(buffer: Buffer<u8>, dtype: DType) -> Self {
        Self::reading(View::whole(buffer, dtype))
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
    pub fn scalar(&mut self, bits: u64, dtype: DType) -> u8 {
        let words = [bits as u32, (bits >> 32) as u32];
        self.with_scalars(Op::Scalar, &words[..dtype.widened().size() / 4], dtype)
    }

    /// Adds `words` to the scalars, and the step that `op` makes of the position of the first.
    pub fn with_scalars(&mut self, op: fn(u8) -> Op, words: &[u32], dtype: DType) -> u8 {
        let first = self.scalars.len() as u8;
        self.scalars.extend_from_slice(words);
        self.push(op(first), dtype)
    }

    /// The type of the result.
    pub fn dtype(&self) -> DType {
        self.steps.last().map_or(DType::F32, |step| step.dtype)
    }

    /// This program with its result in the widened type.
    #[must_use]
    pub fn widened(&self) -> Self {
        let (mut program, dtype) = (self.clone(), self.dtype());
        if dtype != dtype.widened() {
            program.push(Op::Cast(self.steps.len() as u8 - 1), dtype.widened());
        }
        program
    }

    /// This epilogue as a program of its own, which reads what its kernel computed from `results`.
    #[must_use]
    pub fn finishing(&self, results: View) -> Self {
        let mut program = self.clone();
        for step in program.steps.iter_mut().filter(|step| step.op == Op::Product) {
            step.op = Op::Input(self.inputs.len() as u8);
        }
        program.inputs.push(results);
        program
    }

    /// The view that it reads, if that is all that it does.
    pub fn as_view(&self) -> Option<&View> {
        if let [Step { op: Op::Input(0), .. }] = self.steps[..] { self.inputs.first() } else { None }
    }

    /// Checks that this is a well-formed program over `len` indices.
    pub(crate) fn check(&self, len: usize) -> Result<()> {
        let sound = |(position, step): (usize, &Step)| {
            let earlier = |operands: &[u8]| operands.iter().all(|&operand| usize::from(operand) < position);
            let holds = |first: u8, count: usize| usize::from(first) + count <= self.scalars.len();
            match step.op {
                Op::Input(index) => {
                    self.inputs.get(usize::from(index)).is_some_and(|view| view.dtype == step.dtype)
                }
                Op::Scalar(first) | Op::Index(first) => holds(first, step.dtype.widened().size() / 4),
                Op::Uniform(first) | Op::Normal(first) => holds(first, 4),
                Op::Product => true,
                Op::Cast(a) | Op::Unary(_, a) => earlier(&[a]),
                Op::Binary(_, a, b) | Op::Rank(_, a, b) => earlier(&[a, b]),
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
