//! Tapes: one output of a formula as a list of instructions, in the form that pruning shortens.
//!
//! The layout is that of `apply.wgsl`. In a *plain* tape an operand is the place of an earlier instruction, and
//! the last instruction is the result. [`with_registers`] makes of it a tape whose operands are registers.

mod compile;

use bytemuck::{Pod, Zeroable};
pub(crate) use compile::Program;
use warpweft_shaders::expr::{
    SELECT,
    shapes::{CONSTANT, INPUT, NONE, SIGN_ONLY},
};

use super::{Interval, rules};
use crate::{
    graph::{Binary, Unary},
    scalar,
};

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    Binary(Binary),
    Unary(Unary),
    Select,
    Input,
}

impl Op {
    pub(crate) fn apply(self, [a, b, c]: [f32; 3]) -> f32 {
        match self {
            Self::Binary(op) => scalar::binary(op, a.into(), b.into()) as f32,
            Self::Unary(op) => scalar::unary(op, a.into()) as f32,
            Self::Select => scalar::select(a.into(), b.into(), c.into()) as f32,
            Self::Input => unreachable!("an input is read, not computed"),
        }
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Instruction {
    head: u32,
    pub(crate) operands: [u32; 3],
}

impl Instruction {
    fn new(op: Op, operands: [u32; 3]) -> Self {
        let head = match op {
            Op::Binary(op) => op.opcode(),
            Op::Unary(op) => op.opcode(),
            Op::Select => SELECT,
            Op::Input => INPUT,
        };
        Self { head, operands }
    }

    fn opcode(self) -> u32 {
        self.head & (SIGN_ONLY - 1)
    }

    pub(crate) fn op(self) -> Op {
        let opcode = self.opcode();
        let listed =
            Binary::from_opcode(opcode).map(Op::Binary).or(Unary::from_opcode(opcode).map(Op::Unary));
        listed.unwrap_or(if opcode == SELECT { Op::Select } else { Op::Input })
    }

    /// Which input an [`Op::Input`] reads.
    pub(crate) fn input(self) -> usize {
        (self.operands[0] - CONSTANT) as usize
    }

    pub(crate) fn target(self) -> usize {
        (self.head >> 8) as usize
    }

    fn with_target(self, target: u32) -> Self {
        Self { head: self.head & 255 | target << 8, ..self }
    }

    /// The operands that are not constants.
    pub(crate) fn sources(self) -> impl Iterator<Item = usize> {
        self.operands.into_iter().filter(|&operand| operand < CONSTANT).map(|operand| operand as usize)
    }

    /// The instruction with each of its [`sources`](Self::sources) replaced.
    pub(crate) fn map(self, mut to: impl FnMut(usize) -> u32) -> Self {
        let operands =
            self.operands.map(|operand| if operand < CONSTANT { to(operand as usize) } else { operand });
        Self { operands, ..self }
    }
}

/// A number of the formula: the floats on either side of it, its flags as a float, and the nearest float.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Constant {
    low: f32,
    high: f32,
    flags: f32,
    pub(crate) value: f32,
}

impl Constant {
    fn new(exact: f64) -> Self {
        let value = exact as f32;
        let low = if f64::from(value) > exact { value.next_down() } else { value };
        let high = if f64::from(value) < exact { value.next_up() } else { value };
        let Interval { low, high, flags } = rules::between(low, high);
        Self { low, high, flags: flags as f32, value: if value.is_subnormal() { 0.0 * value } else { value } }
    }
}

/// The constant that `operand` names, or else its place among the values.
pub(crate) fn resolve(operand: u32, constants: &[Constant]) -> Result<&Constant, usize> {
    operand.checked_sub(CONSTANT).map(|index| &constants[index as usize]).ok_or(operand as usize)
}

/// An instruction's interval, and the operand that stands for it: itself, or one that it was found to equal.
pub(crate) type Cell = (Interval, u32);

/// Fills `cells` for a plain tape over the box that `input` gives, and returns the last. With `by_sign`, an
/// operand may stand for a result that has only its sign, where nothing more of that result matters.
pub(crate) fn walk_intervals(
    tape: &[Instruction],
    constants: &[Constant],
    input: impl Fn(usize) -> Interval,
    by_sign: bool,
    cells: &mut Vec<Cell>,
) -> Cell {
    cells.clear();
    for (at, instruction) in (0..).zip(tape) {
        let operands = instruction.operands.map(|operand| match resolve(operand, constants) {
            Ok(&Constant { low, high, flags, .. }) => (Interval { low, high, flags: flags as u32 }, operand),
            Err(place) => cells[place],
        });
        let (op, [(a, _), (b, _), (c, _)]) = (instruction.op(), operands);
        cells.push(match rules::choice(op, a, b, by_sign && instruction.head & SIGN_ONLY != 0) {
            Some(chosen) => operands[chosen],
            None if op == Op::Input => (input(instruction.input()), at),
            None => (rules::interval(op, a, b, c), at),
        });
    }
    cells[tape.len() - 1]
}

/// A plain tape with registers for places, and how many it uses: the most values that are live at once.
pub(crate) fn with_registers(tape: &[Instruction]) -> (Vec<Instruction>, u32) {
    let (mut registers, mut free, mut made) = (vec![NONE; tape.len()], Vec::new(), 1);
    registers[tape.len() - 1] = 0;
    for (at, instruction) in tape.iter().enumerate().rev() {
        free.push(registers[at]);
        for source in instruction.sources() {
            if registers[source] == NONE {
                registers[source] = free.pop().unwrap_or(made);
                made = made.max(registers[source] + 1);
            }
        }
    }
    let renamed =
        tape.iter().zip(&registers).map(|(code, &own)| code.map(|at| registers[at]).with_target(own));
    (renamed.collect(), made)
}

/// A plain tape sorted by depth and then by op, each instruction's target being its old place; and the depth.
pub(crate) fn in_waves(tape: &[Instruction]) -> (Vec<Instruction>, u32) {
    let mut depths: Vec<u32> = Vec::with_capacity(tape.len());
    for instruction in tape {
        depths.push(1 + instruction.sources().map(|source| depths[source]).max().unwrap_or(0));
    }
    let mut order: Vec<usize> = (0..tape.len()).collect();
    order.sort_by_key(|&at| (depths[at], tape[at].opcode()));
    let mut places = vec![0; tape.len()];
    (0..).zip(&order).for_each(|(place, &at)| places[at] = place);
    let sorted = order.iter().map(|&at| tape[at].map(|source| places[source]).with_target(at as u32));
    (sorted.collect(), depths[tape.len() - 1])
}
