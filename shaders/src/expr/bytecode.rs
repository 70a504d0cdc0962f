//! The instructions of the point evaluators, and their encoding.
//!
//! The machine has an accumulator, a few registers and any number of spill slots. An instruction may first fill
//! the accumulator from a register, then combines it with one operand, and may leave the result in a register too.
//! So a chain of ops touches no register, and a constant or a variable costs no instruction of its own.

use serde::{Deserialize, Serialize};

use super::{Binary, OPCODES, SELECT, Unary};

/// What an instruction does with the accumulator `a` and its operand `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Action {
    /// `a = op(a)`.
    Unary(Unary),
    /// `a = op(a, b)`.
    Binary(Binary),
    /// `a = b` unless `a` is zero, else the held value.
    Select,
    /// `a = b`.
    Load,
    /// Holds `b` for the next [`Action::Select`].
    Hold,
    /// Writes `a` to this slot.
    Spill(u32),
    /// Writes `a` to this output.
    Output(u32),
}

/// Where an instruction finds `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operand {
    /// `b = a`. Actions that have no use for `b` take this.
    Accumulator,
    /// A register.
    Register(u8),
    /// The bits of an f32.
    Constant(u32),
    /// A column, an axis or a parameter.
    Variable(u32),
    /// A spill slot.
    Slot(u32),
}

/// One step of the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Instruction {
    /// A register that first replaces the accumulator.
    pub from: Option<u8>,
    /// What is done.
    pub action: Action,
    /// The other operand.
    pub operand: Operand,
    /// Whether `a` and `b` change places.
    pub swapped: bool,
    /// A register that also gets the result.
    pub to: Option<u8>,
}

pub(super) const LOAD: u32 = OPCODES;
pub(super) const HOLD: u32 = OPCODES + 1;
pub(super) const SPILL: u32 = OPCODES + 2;
pub(super) const OUTPUT: u32 = OPCODES + 3;

// The first word holds the opcode, `from` and `to` in a byte each, and then a bit for each of these.
pub(super) const REGISTER: u32 = 1 << 24;
pub(super) const CONSTANT: u32 = 1 << 25;
pub(super) const VARIABLE: u32 = 1 << 26;
pub(super) const SLOT: u32 = 1 << 27;
pub(super) const SWAPPED: u32 = 1 << 28;
pub(super) const NO_REGISTER: u8 = u8::MAX;

impl Action {
    /// Roughly the time taken, in additions. It also bounds the turns of any loop in the op, to within a factor
    /// of six on the interpreter.
    pub fn cost(self) -> u32 {
        match self {
            Self::Binary(Binary::Mod | Binary::ModEuclid) => 64,
            Self::Binary(Binary::Pow) => 16,
            Self::Binary(op) if op > Binary::Compare => 8,
            Self::Unary(op) if op > Unary::RoundAway => 8,
            Self::Binary(Binary::Div) | Self::Unary(Unary::Sqrt) => 2,
            _ => 1,
        }
    }
}

impl Instruction {
    /// An instruction that names no register to fill or to write.
    pub fn new(action: Action, operand: Operand) -> Self {
        Self { from: None, action, operand, swapped: false, to: None }
    }

    /// The two words that the interpreter reads. Outputs are numbered from `first_output`.
    pub fn encode(self, first_output: u32) -> [u32; 2] {
        let (kind, value) = match self.operand {
            Operand::Accumulator => (0, 0),
            Operand::Register(register) => (REGISTER, register.into()),
            Operand::Constant(bits) => (CONSTANT, bits),
            Operand::Variable(index) => (VARIABLE, index),
            Operand::Slot(slot) => (SLOT, slot),
        };
        let (opcode, value) = match self.action {
            Action::Unary(op) => (op.opcode(), value),
            Action::Binary(op) => (op.opcode(), value),
            Action::Select => (SELECT, value),
            Action::Load => (LOAD, value),
            Action::Hold => (HOLD, value),
            Action::Spill(slot) => (SPILL, slot),
            Action::Output(output) => (OUTPUT, first_output + output),
        };
        let [from, to] = [self.from, self.to].map(|register| u32::from(register.unwrap_or(NO_REGISTER)));
        [opcode | from << 8 | to << 16 | kind | if self.swapped { SWAPPED } else { 0 }, value]
    }
}
