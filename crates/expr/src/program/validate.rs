//! Checking bytecode. The interpreter runs without bounds checks, and trusts what passes here.

use warpweft_shaders::expr::{Action, Instruction, Operand};

use super::{Program, SEGMENT_COST};
use crate::{Error, Result};

/// What has been written so far. A segment begins with only its slots and outputs.
struct Written {
    accumulator: bool,
    held: bool,
    registers: Vec<bool>,
    slots: Vec<bool>,
    outputs: Vec<bool>,
}

/// Checks that every index is in range, nothing is read before it is written, each output is written once, and the
/// segments are short and cover the code.
pub(super) fn validate(program: &Program, variables: u32) -> Result<()> {
    let invalid =
        |at: u32, fault: &str| Error::Invalid(format!("invalid bytecode at instruction {at}: {fault}"));
    let mut written = Written {
        accumulator: false,
        held: false,
        registers: vec![false; program.registers.into()],
        slots: vec![false; program.slots as usize],
        outputs: vec![false; program.outputs as usize],
    };
    let mut at = 0;
    for segment in &program.segments {
        let instructions = program.instructions.get(segment.start as usize..segment.end as usize);
        let instructions =
            instructions.filter(|_| segment.start == at).ok_or_else(|| invalid(at, "a stray segment"))?;
        (written.accumulator, written.held) = (false, false);
        written.registers.fill(false);
        let mut cost = 0;
        for &instruction in instructions {
            written.follow(instruction, variables).map_err(|fault| invalid(at, fault))?;
            cost += instruction.action.cost();
            if cost > SEGMENT_COST {
                return Err(invalid(at, "the segment is too long"));
            }
            at += 1;
        }
    }
    if at as usize != program.instructions.len() {
        return Err(invalid(at, "it is in no segment"));
    }
    if written.outputs.contains(&false) {
        return Err(invalid(at, "an output is never written"));
    }
    Ok(())
}

impl Written {
    fn follow(&mut self, instruction: Instruction, variables: u32) -> Result<(), &'static str> {
        let Instruction { from, action, operand, swapped, to } = instruction;
        let require = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
        let is_set = |flags: &[bool], index: u32| flags.get(index as usize) == Some(&true);
        if let Some(register) = from {
            require(is_set(&self.registers, register.into()), "it reads an unwritten register")?;
            self.accumulator = true;
        }
        match operand {
            Operand::Accumulator => require(self.accumulator, "it reads an unwritten accumulator")?,
            Operand::Register(at) => {
                require(is_set(&self.registers, at.into()), "it reads an unwritten register")?
            }
            Operand::Constant(_) => {}
            Operand::Variable(index) => require(index < variables, "there is no such variable")?,
            Operand::Slot(slot) => require(is_set(&self.slots, slot), "it reads an unwritten slot")?,
        }
        let (takes_both, moves) = (
            matches!(action, Action::Binary(_) | Action::Select),
            matches!(action, Action::Load | Action::Hold),
        );
        require(takes_both || !swapped, "it has no operands to swap")?;
        require(takes_both || moves || operand == Operand::Accumulator, "it takes no operand")?;
        require(moves || self.accumulator, "it reads an unwritten accumulator")?;
        match action {
            Action::Unary(_) | Action::Binary(_) => {}
            Action::Select => require(self.held, "no value is held")?,
            Action::Load => self.accumulator = true,
            Action::Hold => self.held = true,
            Action::Spill(slot) => *self.slots.get_mut(slot as usize).ok_or("there is no such slot")? = true,
            Action::Output(output) => {
                let written = self.outputs.get_mut(output as usize).ok_or("there is no such output")?;
                require(!std::mem::replace(written, true), "the output is written twice")?;
            }
        }
        if let Some(register) = to {
            require(self.accumulator, "it reads an unwritten accumulator")?;
            *self.registers.get_mut(usize::from(register)).ok_or("there is no such register")? = true;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use warpweft_shaders::expr::Unary;

    use super::*;

    fn verdict(instructions: &[Instruction], cut: u32) -> String {
        let end = instructions.len() as u32;
        let program = Program {
            instructions: instructions.into(),
            constants: Vec::new(),
            segments: vec![0..cut, cut..end],
            registers: 2,
            slots: 1,
            outputs: 1,
        };
        validate(&program, 1).map_or_else(|error| error.to_string(), |()| "valid".into())
    }

    #[test]
    fn each_fault_is_named() {
        let load = |operand| Instruction::new(Action::Load, operand);
        let plain = |action| Instruction::new(action, Operand::Accumulator);
        let (x, out) = (load(Operand::Variable(0)), plain(Action::Output(0)));
        let kept = Instruction { to: Some(1), ..x };
        let long = [vec![x], vec![plain(Action::Unary(Unary::Sin)); 1024], vec![out]].concat();
        let cases: [(&[Instruction], u32, &str); 14] = [
            (&[kept, load(Operand::Register(1)), out], 0, "valid"),
            (&[x, plain(Action::Spill(0)), load(Operand::Slot(0)), out], 2, "valid"),
            (&[kept, load(Operand::Register(1)), out], 1, "1: it reads an unwritten register"),
            (&[x, out], 1, "1: it reads an unwritten accumulator"),
            (&[Instruction { to: Some(2), ..x }, out], 0, "no such register"),
            (&[load(Operand::Variable(1)), out], 0, "no such variable"),
            (&[load(Operand::Slot(0)), out], 0, "unwritten slot"),
            (&[x, plain(Action::Spill(1)), out], 0, "no such slot"),
            (&[x, plain(Action::Select), out], 0, "no value is held"),
            (&[x, Instruction::new(Action::Output(0), Operand::Variable(0))], 0, "takes no operand"),
            (&[x, out, out], 0, "written twice"),
            (&[x], 0, "never written"),
            (&[x, out], 3, "a stray segment"),
            (&long, 0, "too long"),
        ];
        for (instructions, cut, expected) in cases {
            let found = verdict(instructions, cut);
            assert!(found.ends_with(expected), "{found}, not {expected}");
        }
    }
}
