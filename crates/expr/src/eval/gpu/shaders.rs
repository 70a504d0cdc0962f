//! Which shaders a device gets.

use warpweft_runtime::{Gpu, internal::is_compiled};
use warpweft_shaders::{
    Variant,
    expr::{Action, Binary, Compiled, Instruction, Interpreter, Operand, Source, Unary},
};

use crate::{
    Error, Result,
    eval::Code,
    program::{MAX_ARGUMENTS, MAX_RESULTS, Program, REGISTERS, SEGMENT_COST},
};

/// More columns than a shader binds are copied into its last binding.
const MAX_COLUMNS: u32 = 12;

pub(super) fn interpreter(gpu: &Gpu) -> Interpreter {
    let columns = gpu.capabilities().max_storage_buffers.saturating_sub(4).clamp(1, MAX_COLUMNS);
    Interpreter { registers: REGISTERS.into(), columns }
}

/// Starts compiling the interpreter, and tells whether it is ready.
pub(crate) fn warm_up(gpu: &Gpu) -> Result<bool> {
    Ok(is_compiled(gpu, &interpreter(gpu))?)
}

pub(super) fn compiled_columns(gpu: &Gpu) -> u32 {
    gpu.capabilities().max_storage_buffers.saturating_sub(2).clamp(1, MAX_COLUMNS)
}

/// Refuses what would take a driver too long to compile, or a thread too long to run.
pub(crate) fn check_compilable(code: &Code) -> Result<()> {
    let too_many = |what, limit| Err(Error::TooLarge { what, limit });
    match &code.programs[..] {
        [program]
            if program.instructions.len() > SEGMENT_COST as usize || program.cost() > SEGMENT_COST.into() =>
        {
            too_many("additions' worth of work, too much to compile", SEGMENT_COST as usize)
        }
        [_] if code.variables.len() > MAX_ARGUMENTS => {
            too_many("variables, too many to compile", MAX_ARGUMENTS)
        }
        [_] if code.outputs.len() > MAX_RESULTS => too_many("outputs, too many to compile", MAX_RESULTS),
        [_] => Ok(()),
        programs => Err(Error::Invalid(format!("only one formula can be compiled, not {}", programs.len()))),
    }
}

pub(super) fn compiled(program: &Program, sources: Vec<Source>) -> Compiled {
    // A short formula waits on memory, and wants many loads in flight. A long one would take long to compile.
    let lanes = match program.cost() {
        ..=256 => 4,
        257..=512 => 2,
        _ => 1,
    };
    Compiled::new(program.instructions.clone(), sources, program.outputs, lanes)
}

/// The interpreters, and a compiled shader with every op and every kind of input.
pub(crate) fn variants() -> Vec<Variant> {
    let unary = Unary::ALL.iter().map(|&op| Instruction::new(Action::Unary(op), Operand::Accumulator));
    let binary = Binary::ALL.iter().zip((0..3).cycle());
    let binary = binary.map(|(&op, index)| Instruction::new(Action::Binary(op), Operand::Variable(index)));
    let mut instructions = vec![Instruction::new(Action::Load, Operand::Variable(0))];
    instructions.extend(unary.chain(binary).chain([
        Instruction::new(Action::Hold, Operand::Constant(f32::NAN.to_bits())),
        Instruction::new(Action::Select, Operand::Constant(f32::MAX.to_bits())),
        Instruction::new(Action::Output(0), Operand::Accumulator),
    ]));
    let compiled =
        Compiled::new(instructions, vec![Source::Column(0), Source::Axis, Source::Parameter], 1, 1);
    vec![Variant::of(&Interpreter { registers: REGISTERS.into(), columns: 4 }), Variant::of(&compiled)]
}
