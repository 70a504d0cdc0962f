//! The bytecode's machine, with a block of points in each register.
//!
//! The accumulator is only the number of the block that holds the last result. An op writes to a spare block, which
//! then changes places with its target, so values are not copied.

use warpweft_runtime::HostView;
use warpweft_shaders::expr::{Action, Operand};

use super::Real;
use crate::{
    Error, Result,
    eval::{Axis, inputs::Input},
    program::Program,
};

/// A variable's values, as any thread can read them.
pub(super) enum Values<T> {
    Column(HostView<T>),
    /// With the points between its samples.
    Axis(Axis, u64),
    Constant(T),
}

impl<T: Real> Values<T> {
    pub(super) fn of(input: &Input<T>) -> Result<Self> {
        let moved = || Error::Invalid("a GPU wrote to an input while the CPU was about to read it".into());
        Ok(match input {
            Input::Column(column) => Self::Column(column.host_view()?.ok_or_else(moved)?),
            Input::Axis(axis, stride) => Self::Axis(*axis, *stride),
            Input::Parameter(value) => Self::Constant(*value),
            Input::Cell(cell) => Self::Constant(cell.host_view()?.ok_or_else(moved)?[0]),
        })
    }

    fn read(&self, first: u64, mut block: &mut [T]) {
        match *self {
            Self::Column(ref column) => block.copy_from_slice(&column[first as usize..][..block.len()]),
            Self::Constant(value) => block.fill(value),
            Self::Axis(axis, stride) => {
                let (mut index, mut repeats) = (first / stride % axis.len, stride - first % stride);
                while !block.is_empty() {
                    let same;
                    (same, block) = block.split_at_mut(repeats.min(block.len() as u64) as usize);
                    same.fill(T::narrow(axis.at(index)));
                    (index, repeats) = (if index + 1 == axis.len { 0 } else { index + 1 }, stride);
                }
            }
        }
    }
}

// The first blocks. The registers, the slots and the axes follow.
const RESULT: usize = 0;
const OPERAND: usize = 1;
const HELD: usize = 2;
const REGISTERS: usize = 3;

/// The points in a block: enough to hide the decoding, and few enough for the blocks to stay in the cache.
pub(super) fn block(program: &Program) -> usize {
    ((1 << 18) / (program.slots as usize + 1)).clamp(8, 256) / 8 * 8
}

pub(super) struct Machine<'a, T> {
    program: &'a Program,
    variables: &'a [Values<T>],
    blocks: Vec<Vec<T>>,
    spare: Vec<T>,
    /// The block of each variable that is an axis, whose samples are costly and are so found once for all their uses.
    axes: Vec<Option<usize>>,
}

impl<'a, T: Real> Machine<'a, T> {
    pub(super) fn new(program: &'a Program, variables: &'a [Values<T>]) -> Self {
        let spare = vec![T::zeroed(); block(program)];
        let mut after = REGISTERS + usize::from(program.registers) + program.slots as usize..;
        let axes = variables
            .iter()
            .map(|values| matches!(values, Values::Axis(..)).then(|| after.next()).flatten())
            .collect();
        Self { program, variables, blocks: vec![spare.clone(); after.start], spare, axes }
    }

    /// Fills `rows`, whose first point is `first`.
    pub(super) fn run(&mut self, first: u64, rows: &mut [&mut [T]]) {
        let (points, block) = (rows[0].len(), self.spare.len());
        for start in (0..points).step_by(block) {
            let len = block.min(points - start);
            self.run_block(first + start as u64, len, |output, values| {
                rows[output][start..][..len].copy_from_slice(values);
            });
        }
    }

    fn run_block(&mut self, first: u64, len: usize, mut write: impl FnMut(usize, &[T])) {
        let Self { program, variables, blocks, spare, axes } = self;
        for (values, block) in
            variables.iter().zip(&*axes).filter_map(|(values, block)| Some((values, (*block)?)))
        {
            values.read(first, &mut blocks[block][..len]);
        }
        let register = |register: u8| REGISTERS + usize::from(register);
        let slot = |slot: u32| register(program.registers) + slot as usize;
        let mut accumulator = RESULT;
        for (instruction, &constant) in program.instructions.iter().zip(&program.constants) {
            accumulator = instruction.from.map_or(accumulator, register);
            let operand = match instruction.operand {
                Operand::Accumulator => accumulator,
                Operand::Register(index) => register(index),
                Operand::Slot(index) => slot(index),
                Operand::Constant(_) => {
                    blocks[OPERAND][..len].fill(T::narrow(constant));
                    OPERAND
                }
                Operand::Variable(index) => axes[index as usize].unwrap_or_else(|| {
                    variables[index as usize].read(first, &mut blocks[OPERAND][..len]);
                    OPERAND
                }),
            };
            let (a, b) = if instruction.swapped { (operand, accumulator) } else { (accumulator, operand) };
            let (out, a, b) = (&mut spare[..len], &blocks[a][..len], &blocks[b][..len]);
            match instruction.action {
                Action::Unary(op) => T::unary(op, out, a),
                Action::Binary(op) => T::binary(op, out, a, b),
                Action::Select => T::select(out, a, b, &blocks[HELD][..len]),
                Action::Load | Action::Hold | Action::Spill(_) => out.copy_from_slice(b),
                Action::Output(output) => {
                    write(output as usize, a);
                    continue;
                }
            }
            let target = match instruction.action {
                Action::Hold => HELD,
                Action::Spill(index) => slot(index),
                _ => {
                    accumulator = instruction.to.map_or(RESULT, register);
                    accumulator
                }
            };
            std::mem::swap(spare, &mut blocks[target]);
        }
    }
}
