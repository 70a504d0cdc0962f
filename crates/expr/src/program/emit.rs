//! Writing the instructions of scheduled nodes whose homes are known.

use warpweft_shaders::expr::{Action, Instruction, Operand};

use super::{
    Program,
    allocate::{Home, accumulated},
    schedule::{Step, action},
};
use crate::{
    Formula,
    graph::{Id, Node, is_symmetric},
};

struct Emitter<'a> {
    nodes: &'a [Node],
    homes: &'a [Home],
    variables: &'a [u32],
    accumulated: Option<Id>,
    program: Program,
}

pub(super) fn emit(formula: &Formula, steps: &[Step], homes: &[Home], variables: &[u32]) -> Program {
    let program = Program {
        instructions: Vec::with_capacity(steps.len() + steps.len() / 4),
        constants: Vec::with_capacity(steps.len() + steps.len() / 4),
        segments: Vec::new(),
        registers: 0,
        slots: 0,
        outputs: formula.roots().len() as u32,
    };
    let mut emitter = Emitter { nodes: formula.nodes(), homes, variables, accumulated: None, program };
    for (position, step) in steps.iter().enumerate() {
        let start = emitter.program.instructions.len() as u32;
        emitter.accumulated = accumulated(steps, position);
        match step.output {
            Some(output) => emitter.combine(Action::Output(output), step.node, step.node),
            None => emitter.compute(step.node),
        }
        let Program { instructions, segments, .. } = &mut emitter.program;
        match segments.get_mut(step.segment as usize) {
            Some(segment) => segment.end = instructions.len() as u32,
            None => segments.push(start..instructions.len() as u32),
        }
    }
    emitter.program
}

impl Emitter<'_> {
    fn compute(&mut self, id: Id) {
        let node = self.nodes[id.index()];
        match node {
            Node::Const(_) | Node::Var(_) => self.push(Instruction::new(Action::Load, self.leaf(id)), id),
            Node::Unary(_, a) => self.combine(action(node), a, a),
            Node::Binary(_, a, b) => self.combine(action(node), a, b),
            Node::Select(condition, then, otherwise) => {
                self.push(Instruction::new(Action::Hold, self.operand(otherwise)), otherwise);
                self.combine(Action::Select, condition, then);
            }
        }
        match self.homes[id.index()] {
            Home::Nowhere => {}
            Home::Register(register) => {
                self.program.registers = self.program.registers.max(register + 1);
                self.program.instructions.last_mut().expect("one has just been added").to = Some(register);
            }
            Home::Slot(slot) => {
                self.program.slots = self.program.slots.max(slot + 1);
                self.push(Instruction::new(Action::Spill(slot), Operand::Accumulator), id);
            }
        }
    }

    /// Does `action` on `a` and `b`, starting from whichever is nearer to hand.
    fn combine(&mut self, action: Action, a: Id, b: Id) {
        let distance = |id| match self.operand(id) {
            Operand::Accumulator => 0,
            Operand::Register(_) => 1,
            _ => 2,
        };
        let swapped = distance(b) < distance(a);
        let (first, second) = if swapped { (b, a) } else { (a, b) };
        let mut from = None;
        match self.operand(first) {
            Operand::Accumulator => {}
            Operand::Register(register) => from = Some(register),
            operand => self.push(Instruction::new(Action::Load, operand), first),
        }
        self.accumulated = Some(first);
        let swapped = swapped && !matches!(action, Action::Binary(op) if is_symmetric(op));
        self.push(Instruction { from, swapped, ..Instruction::new(action, self.operand(second)) }, second);
    }

    fn operand(&self, id: Id) -> Operand {
        match self.homes[id.index()] {
            _ if self.accumulated == Some(id) => Operand::Accumulator,
            Home::Register(register) => Operand::Register(register),
            Home::Slot(slot) => Operand::Slot(slot),
            Home::Nowhere => self.leaf(id),
        }
    }

    fn leaf(&self, id: Id) -> Operand {
        match self.nodes[id.index()] {
            Node::Const(value) => Operand::Constant((value as f32).to_bits()),
            Node::Var(index) => Operand::Variable(self.variables[index as usize]),
            _ => unreachable!("an op's value has a home for as long as it is needed"),
        }
    }

    fn push(&mut self, instruction: Instruction, operand: Id) {
        self.program.instructions.push(instruction);
        self.program.constants.push(if let Node::Const(value) = self.nodes[operand.index()] {
            value
        } else {
            0.0
        });
    }
}
