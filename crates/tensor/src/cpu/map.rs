//! Elementwise jobs.

use bytemuck::{Pod, cast_slice};
use warpweft_kernels::{DType, Op, Program};
use warpweft_runtime::Result;

use super::{
    BLOCK,
    interpret::{Access, Prepared},
    output::Output,
    scratch::Scratch,
    threads, words,
};

pub(super) fn run(program: &Program) -> Result<Output> {
    let (mut out, prepared) = (Output::new(program.len, program.dtype())?, Prepared::new(program)?);
    out.fill(prepared.grain(), &|start, out| prepared.interpreter(Access::Sequential).write(start, &[], out));
    Ok(out)
}

/// Shows `read` all of `program`'s values in their widened type, which is `T`: in place if they lie so in memory.
pub(super) fn with_values<T: Pod, R>(program: &Program, read: impl FnOnce(&[T]) -> Result<R>) -> Result<R> {
    match Prepared::new(program)?.as_words() {
        Some(words) => read(cast_slice(words)),
        None => read(run(&program.widened())?.elements()),
    }
}

/// Passes a kernel's `results`, of `dtype`, through `epilogue`: in place if that gives the same type.
pub(super) fn finish(mut results: Output, dtype: DType, epilogue: &Program) -> Result<Output> {
    if epilogue.dtype() != dtype {
        return run(&epilogue.finishing(results.into_view([(epilogue.len, 1)])?));
    }
    if !matches!(epilogue.steps[..], [step] if step.op == Op::Product) {
        let (prepared, words) = (Prepared::new(epilogue)?, words(dtype));
        threads::for_chunks(results.elements_mut::<u32>(), prepared.grain() * words, &|start, results| {
            let (mut epilogue, mut block) =
                (prepared.interpreter(Access::Sequential), Scratch::new(BLOCK * words));
            for (at, results) in (start / words..).step_by(BLOCK).zip(results.chunks_mut(BLOCK * words)) {
                block[..results.len()].copy_from_slice(results);
                epilogue.write_words(at, &block, results);
            }
        });
    }
    Ok(results)
}
