//! The disassembler.

use warpweft_shaders::expr::{Action, Instruction, Operand};

use super::Program;
use crate::{Formula, Result};

impl Formula {
    /// The bytecode that the interpreters run, an instruction of eight bytes to a line.
    ///
    /// `_` is the last result, `r0` a register, `s0` a spill slot, and a name in brackets a variable or an output.
    ///
    /// ```
    /// let listing = warpweft_expr::Formula::parse("x * sin(2 - x)")?.disassemble()?;
    /// assert!(listing.contains("_ = sub 2, _"), "{listing}");
    /// # Ok::<(), warpweft_expr::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the bytecode fails validation, which would be a fault of this crate.
    pub fn disassemble(&self) -> Result<String> {
        let program = Program::of(self)?;
        let Program { instructions, constants, segments, registers, slots, .. } = &program;
        let mut lines =
            vec![format!("; instructions: {}, registers: {registers}, slots: {slots}", instructions.len())];
        for (index, segment) in segments.iter().enumerate() {
            lines.extend((segments.len() > 1).then(|| format!("; segment {index}")));
            let line = |at: usize| format!("{at:5}  {}", self.line(instructions[at], constants[at]));
            lines.extend((segment.start as usize..segment.end as usize).map(line));
        }
        Ok(lines.join("\n") + "\n")
    }

    fn line(&self, Instruction { from, action, operand, swapped, to }: Instruction, constant: f64) -> String {
        let name = |names: &[String], index: u32| format!("[{}]", names[index as usize].escape_debug());
        let [a, result] =
            [from, to].map(|register| register.map_or("_".into(), |register| format!("r{register}")));
        let b = match operand {
            Operand::Accumulator => a.clone(),
            Operand::Register(register) => format!("r{register}"),
            Operand::Constant(_) => format!("{constant:?}").trim_end_matches(".0").into(),
            Operand::Variable(index) => name(self.variables(), index),
            Operand::Slot(slot) => format!("s{slot}"),
        };
        let (a, b) = if swapped { (b, a) } else { (a, b) };
        match action {
            Action::Unary(op) => format!("{result} = {} {a}", op.name()),
            Action::Binary(op) => format!("{result} = {} {a}, {b}", op.name()),
            Action::Select => format!("{result} = select {a}, {b}, held"),
            Action::Load => format!("{result} = {b}"),
            Action::Hold => format!("held = {b}"),
            Action::Spill(slot) => format!("s{slot} = {a}"),
            Action::Output(output) => format!("{} = {a}", name(self.outputs(), output)),
        }
    }
}
