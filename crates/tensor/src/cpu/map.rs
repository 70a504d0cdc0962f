//! Elementwise jobs.

use warpweft_kernels::{Program, View};
use warpweft_runtime::Result;

use super::{
    interpret::{Access, Prepared},
    output::Output,
};

pub(super) fn run(program: &Program) -> Result<Output> {
    let (mut out, prepared) = (Output::new(program.len, program.dtype())?, Prepared::new(program)?);
    out.fill(prepared.grain(), &|start, out| prepared.interpreter(Access::Sequential).write(start, &[], out));
    Ok(out)
}

/// The program that gives the `len` elements of `view`.
pub(super) fn reading(view: View, len: usize) -> Program {
    let mut program = Program::new(len);
    program.input(view);
    program
}
