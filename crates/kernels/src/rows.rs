//! Launching softmax and the norms of rows.

use std::ops::Range;

use warpweft_runtime::{Buffer, Error, Gpu, Result, internal::Launch};
use warpweft_shaders::kernels::{Rows, RowsParams, THREADS};

use crate::{
    Program, RowOp,
    bind::{output, width_for, word},
    seams::{joined, room},
};

/// The longest row that [`Job::Rows`](crate::Job::Rows) takes: 32 values in each thread's registers.
pub const MAX_ROW: usize = 32 * THREADS as usize;

/// The numbers of evaluations that a thread can hold. Few, so that a new length is seldom a new shader.
const HELD: [u32; 7] = [1, 3, 4, 8, 12, 16, 32];

pub(crate) fn run(
    gpu: &Gpu,
    op: RowOp,
    input: &Program,
    len: usize,
    epsilon: f32,
    epilogue: &Program,
) -> Result<Buffer<u8>> {
    let out = output(input.len, epilogue.dtype())?;
    if input.len == 0 {
        return Ok(out);
    }
    if len > MAX_ROW || !input.len.is_multiple_of(len) {
        return Err(Error::Invalid(format!(
            "{} elements are not rows of {len}, or those exceed {MAX_ROW}",
            input.len
        )));
    }
    if input.len > room(gpu, epilogue.dtype().size())
        || !input.is_bindable(gpu)?
        || !epilogue.is_bindable(gpu)?
    {
        let tighter =
            if input.longest_window(gpu) <= epilogue.longest_window(gpu) { input } else { epilogue };
        if len > tighter.longest_window(gpu) {
            return Err(Error::Limit(format!("a row of {len} elements does not fit one binding")));
        }
        let part = |range: Range<usize>| {
            run(gpu, op, &input.window(gpu, range.clone())?, len, epsilon, &epilogue.window(gpu, range)?)
        };
        let ranges = tighter.windows(gpu, 0..input.len, len, None)?;
        return joined(gpu, input.len, epilogue.dtype(), ranges.into_iter().map(part));
    }
    let (width, rows) = (width_for(len), word(input.len / len)?);
    let len = len as u32 / width.lanes();
    // About 16 values a thread: enough loads in flight, and few threads to combine.
    let team = len.div_ceil(16 / width.lanes()).next_power_of_two().min(THREADS);
    let held = HELD.into_iter().find(|held| held * team >= len).expect("the row is no longer than MAX_ROW");

    let mut launch = Launch::default();
    launch.write(&out).params(&RowsParams { rows, len, epsilon });
    let (input, epilogue) = (input.bind(width, &mut launch)?, epilogue.bind(width, &mut launch)?);
    let capabilities = gpu.capabilities();
    // Numbering threads by their lanes needs every subgroup full, which only a fixed size promises.
    let subgroups = team > 1 && capabilities.subgroups.is_some_and(|sizes| sizes.min == sizes.max);
    let shader = Rows { op, input, epilogue, team, held, subgroups, f16: capabilities.f16 };
    launch.run(gpu, &shader, rows.div_ceil(THREADS / team).into())?;
    Ok(out)
}
