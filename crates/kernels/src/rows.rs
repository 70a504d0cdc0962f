//! Launching softmax and the norms of rows.

use warpweft_runtime::{Buffer, Error, Gpu, Result, internal::Launch};
use warpweft_shaders::kernels::{Rows, RowsParams, THREADS};

use crate::{
    Program, RowOp,
    bind::{output, width_for, word},
    seams::{fill, output_in_parts, room},
};

/// The longest row that [`Job::Rows`](crate::Job::Rows) takes. It bounds the rounding error of a thread's sums.
pub const MAX_ROW: usize = 1 << 18;

/// The longest that it reads only once: 32 values in each thread's registers.
pub const HELD_ROW: usize = 32 * THREADS as usize;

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
        let out = output_in_parts(gpu, input.len, epilogue.dtype())?;
        for range in tighter.windows(gpu, 0..input.len, len, None)? {
            let (input, epilogue) = (input.window(gpu, range.clone())?, epilogue.window(gpu, range.clone())?);
            fill(gpu, &out, range, |part| launch(gpu, op, [&input, &epilogue], len, epsilon, part))?;
        }
        return Ok(out.buffer);
    }
    launch(gpu, op, [input, epilogue], len, epsilon, &out).map(|()| out)
}

fn launch(
    gpu: &Gpu,
    op: RowOp,
    [input, epilogue]: [&Program; 2],
    len: usize,
    epsilon: f32,
    out: &Buffer<u8>,
) -> Result<()> {
    let (width, rows) = (width_for(len), word(input.len / len)?);
    let (is_held, len) = (len <= HELD_ROW, len as u32 / width.lanes());
    // About 16 values a thread: enough loads in flight, and few threads to combine. But neighbours must share cache lines.
    let neighbours = len.div_ceil(4).min(8 / width.lanes());
    let team = len.div_ceil(16 / width.lanes()).max(neighbours).next_power_of_two().min(THREADS);
    let held = HELD.into_iter().find(|held| is_held && held * team >= len).unwrap_or(0);

    let mut launch = Launch::default();
    launch.write(out).params(&RowsParams { rows, len, epsilon });
    let (input, epilogue) = (input.bind(width, &mut launch)?, epilogue.bind(width, &mut launch)?);
    let capabilities = gpu.capabilities();
    // Numbering threads by their lanes needs every subgroup full, which only a fixed size promises.
    let subgroups = team > 1 && capabilities.subgroups.is_some_and(|sizes| sizes.min == sizes.max);
    let shader = Rows { op, input, epilogue, team, held, subgroups, f16: capabilities.f16 };
    launch.run(gpu, &shader, rows.div_ceil(THREADS / team).into())
}
