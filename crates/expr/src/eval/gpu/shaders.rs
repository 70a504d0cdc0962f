//! Which shaders a device gets.

use warpweft_runtime::{Gpu, internal::is_compiled};
use warpweft_shaders::{
    Variant,
    expr::{Action, Binary, Compiled, File, Instruction, Interpreter, Operand, Source, Unary},
};

use crate::{
    Error, Result,
    eval::Code,
    program::{MAX_ARGUMENTS, MAX_RESULTS, Program, REGISTERS, SEGMENT_COST},
};

/// More columns than a shader binds are copied into its last binding.
const MAX_COLUMNS: u32 = 12;

/// Overrides the shaders' shapes, to measure others: the kind of file, threads, quads, registers and lanes.
#[doc(hidden)]
pub static SWEEP: parking_lot::Mutex<Option<[u32; 5]>> = parking_lot::Mutex::new(None);

fn sweep() -> Option<[u32; 5]> {
    *SWEEP.lock()
}

pub(crate) fn registers() -> u8 {
    sweep().map_or(REGISTERS, |[_, _, _, registers, _]| registers as u8)
}

fn shape(columns: u32) -> Interpreter {
    let [file, threads, quads, registers, _] = sweep().unwrap_or([0, 64, 1, REGISTERS.into(), 0]);
    let file = [File::Workgroup, File::Private, File::Named][file as usize % 3];
    Interpreter { threads, quads, registers, file, columns }
}

/// The interpreter for programs of so many registers.
pub(super) fn interpreter(gpu: &Gpu, _registers: u8) -> Interpreter {
    shape(gpu.capabilities().max_storage_buffers.saturating_sub(4).clamp(1, MAX_COLUMNS))
}

/// Starts compiling the interpreter, and tells whether it is ready.
pub(crate) fn warm_up(gpu: &Gpu) -> Result<bool> {
    Ok(is_compiled(gpu, &interpreter(gpu, REGISTERS))?)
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
    // A short formula waits on memory, and wants many loads in flight. A long one wants registers.
    let lanes = match program.cost() {
        ..=128 => 4,
        129..=512 => 2,
        _ => 1,
    };
    let lanes = sweep().map_or(lanes, |[.., lanes]| lanes);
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
    vec![Variant::of(&shape(4)), Variant::of(&compiled)]
}
