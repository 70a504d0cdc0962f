//! Evaluating on the CPU: threads share the points and the formulas, and each runs bytecode a block at a time.

mod kernels;
mod machine;

use warpweft_runtime::{Buffer, internal::zeroed};

pub use self::kernels::Real;
use self::machine::{Machine, Values};
use super::{
    Code,
    inputs::{Bound, Input},
};
use crate::{Result, program::Program, threads};

/// About the work, in additions, that is worth a task of its own.
const GRAIN: u64 = 1 << 18;
/// Enough tasks for any number of threads to share evenly.
const MAX_TASKS: u64 = 1024;

/// Reads back the buffers that only a GPU has.
pub(super) async fn to_host<T: Real>(mut bound: Bound<T>) -> Result<Bound<T>> {
    for input in &mut bound.variables {
        if let Input::Column(buffer) | Input::Cell(buffer) = input
            && buffer.host_view()?.is_none()
        {
            *buffer = Buffer::from_vec(buffer.to_vec_async().await?);
        }
    }
    Ok(bound)
}

/// One program on a run of points, and the part of each of its rows that they fill.
struct Task<'a, T> {
    program: &'a Program,
    first: u64,
    rows: Vec<&'a mut [T]>,
}

/// A row for each output, from inputs that are on the host.
pub(super) fn run<T: Real>(code: &Code, bound: &Bound<T>) -> Result<Vec<T>> {
    let mut out = zeroed::<T>(bound.points.saturating_mul(code.outputs.len() as u64))?;
    if out.is_empty() {
        return Ok(out);
    }
    let variables = bound.variables.iter().map(Values::of).collect::<Result<Vec<_>>>()?;

    let mut tasks = Vec::new();
    let mut rows = out.chunks_mut(bound.points as usize);
    for program in &code.programs {
        let least = bound.points.div_ceil(MAX_TASKS.div_ceil(code.programs.len() as u64));
        let points = (GRAIN / program.cost()).max(least).next_multiple_of(machine::block(program) as u64);
        let (start, firsts) = (tasks.len(), (0..bound.points).step_by(points as usize));
        tasks.extend(firsts.map(|first| Task { program, first, rows: Vec::new() }));
        for row in rows.by_ref().take(program.outputs as usize) {
            tasks[start..]
                .iter_mut()
                .zip(row.chunks_mut(points as usize))
                .for_each(|(task, part)| task.rows.push(part));
        }
    }

    threads::for_each_run(&mut tasks, 1, |_, one| {
        let task = &mut one[0];
        Machine::new(task.program, &variables).run(task.first, &mut task.rows);
    });
    Ok(out)
}
