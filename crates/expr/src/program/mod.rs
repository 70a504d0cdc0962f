//! A formula as bytecode.
//!
//! [`schedule`] orders the nodes so that few values are live at once, [`allocate`] gives each live value a register
//! or a spill slot, and [`emit`] writes the instructions, which [`validate`] checks before anything runs them.

mod allocate;
mod emit;
mod export;
mod listing;
mod schedule;
mod validate;

use std::ops::Range;

use warpweft_shaders::expr::Instruction;

pub(crate) use self::export::{MAX_ARGUMENTS, MAX_RESULTS};
use crate::{Formula, Result, graph::Node};

/// The most that one segment may cost. It bounds the time that a thread runs, and keeps its loops below the 65,535
/// turns after which some drivers end them without a word.
pub(crate) const SEGMENT_COST: u32 = 8192;

/// The size of the register file.
pub(crate) const REGISTERS: u8 = 16;

/// Validated bytecode.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub(crate) instructions: Vec<Instruction>,
    /// For each instruction, its constant before it was rounded to f32.
    pub(crate) constants: Vec<f64>,
    /// The runs of instructions that make a dispatch each. Only slots keep their values from one to the next.
    pub(crate) segments: Vec<Range<u32>>,
    pub(crate) registers: u8,
    pub(crate) slots: u32,
    pub(crate) outputs: u32,
}

impl Program {
    /// `variables` gives the number in the bytecode of each variable that the formula uses.
    pub(crate) fn new(formula: &Formula, variables: &[u32], registers: u8) -> Result<Self> {
        let steps = schedule::schedule(formula);
        let homes = allocate::allocate(formula.nodes(), &steps, registers);
        let program = emit::emit(formula, &steps, &homes, variables);
        validate::validate(&program, variables.iter().max().map_or(0, |last| last + 1))?;
        Ok(program)
    }

    /// With the formula's own numbering of its variables.
    fn of(formula: &Formula) -> Result<Self> {
        Self::new(formula, &Vec::from_iter(0..formula.variables().len() as u32), REGISTERS)
    }

    /// Roughly the time taken at one point, in additions.
    pub(crate) fn cost(&self) -> u64 {
        self.instructions.iter().map(|instruction| u64::from(instruction.action.cost())).sum()
    }
}

/// The variables on which some output depends.
pub(crate) fn used_variables(formula: &Formula) -> Vec<usize> {
    let variable = |node: &Node| if let Node::Var(index) = node { Some(*index as usize) } else { None };
    let mut used: Vec<_> = formula.nodes().iter().filter_map(variable).collect();
    used.sort_unstable();
    used
}
