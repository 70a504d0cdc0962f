//! Running a program a block at a time.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use smallvec::{SmallVec, smallvec};
use warpweft_kernels::{Op, Program, Step};
use warpweft_runtime::Result;

use super::{
    BLOCK,
    gather::{Panel, Source},
    output::store,
    random,
    scratch::Scratch,
    steps,
    threads::GRAIN,
    wide, words,
};

/// A program with its inputs at hand and a register for each step. Threads share it.
pub(super) struct Prepared<'a> {
    program: &'a Program,
    sources: Vec<Source>,
    registers: SmallVec<[usize; 12]>,
    register_count: usize,
    /// The words in a value of its result, of its [`Op::Product`], and of its widest step.
    result_words: usize,
    product_words: usize,
    widest: usize,
}

/// The order in which an [`Interpreter`] is asked for blocks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// Each begins where the last ended, so reading ahead pays.
    Sequential,
    Scattered,
}

/// One thread's registers for a program.
pub(super) struct Interpreter<'a> {
    prepared: &'a Prepared<'a>,
    /// A block for each register, and one for a result that is to be narrowed.
    scratch: Scratch,
    /// One for each input, or none where reading ahead does not pay.
    panels: Vec<Panel>,
    /// The distance between registers.
    pitch: usize,
}

fn operands(op: Op) -> SmallVec<[u8; 3]> {
    match op {
        Op::Cast(a) | Op::Unary(_, a) => smallvec![a],
        Op::Binary(_, a, b) | Op::Rank(_, a, b) => smallvec![a, b],
        Op::Select(condition, a, b) => smallvec![condition, a, b],
        _ => smallvec![],
    }
}

impl<'a> Prepared<'a> {
    pub(super) fn new(program: &'a Program) -> Result<Self> {
        let steps = &program.steps;
        let mut last_reader: SmallVec<[usize; 12]> = smallvec![usize::MAX; steps.len()];
        for (position, step) in steps.iter().enumerate() {
            operands(step.op).into_iter().for_each(|operand| last_reader[usize::from(operand)] = position);
        }
        // Registers are reused so that a long program still fits the cache. Scalars keep theirs, filled once.
        let is_scalar = |position: usize| matches!(steps[position].op, Op::Scalar(_));
        let (mut registers, mut free) = (SmallVec::new(), SmallVec::<[usize; 12]>::new());
        let mut register_count = 0;
        for (position, step) in steps.iter().enumerate() {
            let reused = if is_scalar(position) { None } else { free.pop() };
            registers.push(reused.unwrap_or(register_count));
            register_count += usize::from(reused.is_none());
            for operand in operands(step.op).into_iter().map(usize::from) {
                if last_reader[operand] == position
                    && !is_scalar(operand)
                    && !free.contains(&registers[operand])
                {
                    free.push(registers[operand]);
                }
            }
        }
        let sources = program.inputs.iter().map(Source::new).collect::<Result<_>>()?;
        let product_words =
            steps.iter().find(|step| step.op == Op::Product).map_or(1, |step| words(step.dtype));
        let widest = steps.iter().map(|step| words(step.dtype)).max().unwrap_or(1);
        Ok(Self {
            program,
            sources,
            registers,
            register_count,
            result_words: words(program.dtype()),
            product_words,
            widest,
        })
    }

    /// The number of elements in a task.
    pub(super) fn grain(&self) -> usize {
        let panel = self.sources.iter().map(Source::grain).max().unwrap_or(1);
        // One or two cheap steps are bound by memory, and over sooner than a thread wakes.
        let cheap =
            |step: &Step| matches!(step.op, Op::Input(_) | Op::Scalar(_) | Op::Cast(_) | Op::Binary(..));
        let light = self.program.steps.len() <= 4 && self.program.steps.iter().all(cheap);
        (if light { 4 * GRAIN } else { GRAIN }).next_multiple_of(panel)
    }

    /// All of the program's values, if it only passes on words that lie in order in memory.
    pub(super) fn as_words(&self) -> Option<&[u32]> {
        match self.program.steps[..] {
            [Step { op: Op::Input(input), .. }] => {
                self.sources[usize::from(input)].borrow(0, self.program.len * self.result_words)
            }
            _ => None,
        }
    }

    fn tail<'p>(&self, product: &'p [u32], offset: usize) -> &'p [u32] {
        product.get(offset * self.product_words..).unwrap_or_default()
    }

    pub(super) fn interpreter(&self, access: Access) -> Interpreter<'_> {
        let pitch = self.program.len.min(BLOCK) * self.widest;
        let mut scratch = Scratch::new((self.register_count + 1) * pitch);
        for (step, register) in self.program.steps.iter().zip(&self.registers) {
            if let Op::Scalar(index) = step.op {
                repeat(
                    &self.program.scalars[usize::from(index)..][..words(step.dtype)],
                    &mut scratch[register * pitch..][..pitch],
                );
            }
        }
        let reads_ahead =
            access == Access::Sequential && self.sources.iter().any(|source| source.grain() > 1);
        let panels = self.sources.iter().filter(|_| reads_ahead).map(|_| Panel::default()).collect();
        Interpreter { prepared: self, scratch, panels, pitch }
    }
}

impl Interpreter<'_> {
    /// The values at `range`, which is at most a block long, of a program that has no [`Op::Product`].
    pub(super) fn values(&mut self, range: Range<usize>) -> &[u32] {
        let Self { prepared, scratch, panels, pitch } = self;
        let (registers, out) = scratch.split_at_mut(prepared.register_count * *pitch);
        let out = &mut out[..range.len() * prepared.result_words];
        run(prepared, registers, *pitch, panels, range.start, &[], out).unwrap_or(out)
    }

    /// Fills `out` with the values from `start` on, as words. `product` has as many, or empty if no step reads it.
    pub(super) fn write_words(&mut self, start: usize, product: &[u32], out: &mut [u32]) {
        let Self { prepared, scratch, panels, pitch } = self;
        for (offset, out) in (0..).step_by(BLOCK).zip(out.chunks_mut(BLOCK * prepared.result_words)) {
            let product = prepared.tail(product, offset);
            if let Some(values) = run(prepared, scratch, *pitch, panels, start + offset, product, out) {
                out.copy_from_slice(values);
            }
        }
    }

    /// As [`Self::write_words`], but as elements of the program's dtype.
    pub(super) fn write(&mut self, start: usize, product: &[u32], out: &mut [u8]) {
        let dtype = self.prepared.program.dtype();
        if dtype == dtype.widened() {
            return self.write_words(start, product, cast_slice_mut(out));
        }
        let Self { prepared, scratch, panels, pitch } = self;
        let (registers, words) = scratch.split_at_mut(prepared.register_count * *pitch);
        for (offset, out) in (0..).step_by(BLOCK).zip(out.chunks_mut(BLOCK * dtype.size())) {
            let words = &mut words[..out.len() / dtype.size()];
            let values = run(
                prepared,
                registers,
                *pitch,
                panels,
                start + offset,
                prepared.tail(product, offset),
                words,
            );
            store(dtype, values.unwrap_or(words), out);
        }
    }
}

/// Fills `out` with the words of one value.
fn repeat(value: &[u32], out: &mut [u32]) {
    match *value {
        [word] => out.fill(word),
        _ => out.chunks_exact_mut(value.len()).for_each(|out| out.copy_from_slice(value)),
    }
}

/// Computes the block at `start` into `out`; or, where its values are in memory already, gives those instead.
fn run<'a>(
    prepared: &'a Prepared<'_>,
    scratch: &mut [u32],
    pitch: usize,
    panels: &mut [Panel],
    start: usize,
    product: &'a [u32],
    out: &mut [u32],
) -> Option<&'a [u32]> {
    let (Prepared { program, sources, registers, .. }, count) = (prepared, out.len() / prepared.result_words);
    let mut borrowed = SmallVec::<[Option<&[u32]>; 16]>::new();
    for (position, &Step { op, dtype }) in program.steps.iter().enumerate() {
        let is_last = position + 1 == program.steps.len();
        let (first, len) = (start * words(dtype), count * words(dtype));
        let in_memory = match op {
            Op::Input(input) => sources[usize::from(input)].borrow(first, len),
            Op::Product if dtype == dtype.widened() => Some(&product[..len]),
            _ => None,
        };
        borrowed.push(in_memory);
        if in_memory.is_some() || (matches!(op, Op::Scalar(_)) && !is_last) {
            continue;
        }

        let register = registers[position];
        let (below, rest) = scratch.split_at_mut(register * pitch);
        let (own, above) = rest.split_at_mut(pitch);
        let target = if is_last { &mut *out } else { &mut own[..len] };
        let dtype_of = |step: u8| program.steps[usize::from(step)].dtype;
        let operand = |step: u8| {
            let len = count * words(dtype_of(step));
            borrowed[usize::from(step)].unwrap_or_else(|| match registers[usize::from(step)] {
                other if other < register => &below[other * pitch..][..len],
                other => &above[(other - register - 1) * pitch..][..len],
            })
        };
        let key = |at: u8| [1, 2, 3].map(|word| program.scalars[usize::from(at) + word]);
        let index = |at: u8| (start as u32).wrapping_add(program.scalars[usize::from(at)]);
        match op {
            Op::Input(input) => {
                sources[usize::from(input)].read(first, target, panels.get_mut(usize::from(input)))
            }
            Op::Scalar(at) => repeat(&program.scalars[usize::from(at)..][..words(dtype)], target),
            Op::Index(at) => steps::index(index(at), target),
            Op::Product => target.copy_from_slice(&product[..len]),
            Op::Uniform(at) => random::uniform(key(at), index(at), target),
            Op::Normal(at) => random::normal(key(at), index(at), target),
            Op::Cast(a) => steps::cast(dtype_of(a), dtype, operand(a), target),
            Op::Unary(op, a) => steps::unary(op, dtype_of(a), operand(a), target),
            Op::Binary(op, a, b) => steps::binary(op, dtype_of(a), operand(a), operand(b), target),
            Op::Rank(greatest, a, b) => wide::rank(greatest, dtype_of(a), operand(a), operand(b), target),
            Op::Select(condition, a, b) => steps::select(operand(condition), operand(a), operand(b), target),
        }
        if !matches!(op, Op::Input(_) | Op::Scalar(_)) {
            steps::round(dtype, target);
        }
    }
    borrowed.pop().flatten()
}
