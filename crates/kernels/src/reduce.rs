//! Launching reductions. The plan depends on the shape alone, so that float sums repeat bit for bit.

use std::ops::Range;

use warpweft_runtime::{Buffer, Error, Gpu, Result, internal::Launch};
use warpweft_shaders::kernels::{Lanes, Reduce, ReduceParams, THREADS, Width};

use crate::{
    DType, Op, Program, Reduction, View,
    bind::{output, width_for, word},
    map,
    seams::{joined, room},
};

/// Enough workgroups to fill the largest GPUs twice over.
const FULL_GRID: u32 = 2048;

/// A thread takes at least this many evaluations before the axis is cut further, so that a second pass pays.
const FEWEST_STEPS: u32 = 16;

/// And at most this many, which bounds the rounding error of its running sum.
const MOST_STEPS: u32 = 512;

pub(crate) fn run(
    gpu: &Gpu,
    op: Reduction,
    input: &Program,
    [outer, len, inner]: [usize; 3],
) -> Result<Buffer<u8>> {
    let dtype = input.dtype().widened();
    if outer == 0 || inner == 0 {
        return output(0, dtype);
    }
    if len == 0 {
        return Err(Error::Invalid("a reduction needs at least one value".into()));
    }
    if outer * inner > room(gpu, dtype.size()) || !input.is_bindable(gpu)? {
        return in_parts(gpu, op, input, [outer, len, inner]);
    }
    let (lanes, run_len) = if inner == 1 { (Lanes::Along, len) } else { (Lanes::Across, inner) };
    let width = if dtype.size() == 8 && lanes == Lanes::Across { Width::One } else { width_for(run_len) };
    let (len_unit, inner_unit) = if lanes == Lanes::Along { (width.lanes(), 1) } else { (1, width.lanes()) };
    let (params, groups) =
        plan(word(outer)?, word(len)? / len_unit, word(inner)? / inner_unit, identity(op, dtype));

    let shape = [outer, params.splits as usize, inner];
    let results = outer * shape[1] * inner;
    let out = output(results, dtype)?;
    let mut launch = Launch::default();
    launch.write(&out).params(&params);
    let expr = input.bind(width, &mut launch)?;
    launch.run(
        gpu,
        &Reduce { expr, op, lanes: if width == Width::One { Lanes::Along } else { lanes } },
        groups,
    )?;
    if params.splits == 1 {
        return Ok(out);
    }
    run(gpu, op, &Program::of_buffer(out, dtype), shape)
}

/// Reduces a window at a time: of whole planes where one fits, or else of a plane's rows, or of parts of them.
fn in_parts(
    gpu: &Gpu,
    op: Reduction,
    input: &Program,
    [outer, len, inner]: [usize; 3],
) -> Result<Buffer<u8>> {
    let (dtype, longest, plane) = (input.dtype().widened(), input.longest_window(gpu), len * inner);
    if plane <= longest {
        let planes = |range: Range<usize>| {
            run(gpu, op, &input.window(gpu, range.clone())?, [range.len() / plane, len, inner])
        };
        return joined(
            gpu,
            outer * inner,
            dtype,
            input.windows(gpu, 0..input.len, plane, None)?.into_iter().map(planes),
        );
    }
    let combined = |total: Result<Buffer<u8>>, more: Result<Buffer<u8>>| {
        let mut both = Program::of_buffer(total?, dtype);
        let more = both.input(View::whole(more?, dtype));
        both.push(Op::Binary(op.binary(), 0, more), dtype);
        map::run(gpu, &both)
    };
    let part = |(start, column): (usize, usize)| {
        let columns = longest.min(inner - column);
        let ranges = match columns == inner {
            true => input.windows(gpu, start..start + plane, inner, None)?,
            false => {
                (start + column..start + plane).step_by(inner).map(|first| first..first + columns).collect()
            }
        };
        let rows = |range: Range<usize>| {
            run(gpu, op, &input.window(gpu, range.clone())?, [1, range.len() / columns, columns])
        };
        ranges.into_iter().map(rows).reduce(combined).expect("a plane has a row")
    };
    let corners = (0..input.len)
        .step_by(plane)
        .flat_map(|start| (0..inner).step_by(longest).map(move |column| (start, column)));
    joined(gpu, outer * inner, dtype, corners.map(part))
}

/// Shapes a workgroup's box of threads to `[outer, len, inner]`, and cuts `len` if that leaves too few groups.
fn plan(outer: u32, len: u32, inner: u32, identity: u64) -> (ReduceParams, u64) {
    let threads_for = |count: u32, most: u32| count.min(most).next_power_of_two();
    // With results enough to fill the GPU, a short axis is better left to few threads, who have little to combine.
    let each = match u64::from(outer) * u64::from(inner) >= u64::from(FULL_GRID * THREADS) {
        true if inner >= 32 => 32,
        true => 8,
        false => 4,
    };
    let team = threads_for(len.div_ceil(each), THREADS / threads_for(inner, 32));
    let side = threads_for(inner, THREADS / team);
    let groups = u64::from(inner.div_ceil(side)) * u64::from(outer.div_ceil(THREADS / (side * team)));

    let steps = len.div_ceil(team);
    let to_fill = (u64::from(FULL_GRID) / groups) as u32;
    let wanted = if steps <= 2 * FEWEST_STEPS { 1 } else { to_fill.min(steps / FEWEST_STEPS) };
    let chunk = steps.div_ceil(wanted.max(1)).min(MOST_STEPS) * team;
    let splits = len.div_ceil(chunk);
    let (inner_shift, team_shift) = (side.ilog2(), team.ilog2());
    (
        ReduceParams {
            outer,
            len,
            inner,
            splits,
            chunk,
            inner_shift,
            team_shift,
            identity: identity as u32,
            identity_high: (identity >> 32) as u32,
        },
        groups * u64::from(splits),
    )
}

fn identity(op: Reduction, dtype: DType) -> u64 {
    let [one, greatest, least] = match dtype {
        DType::F32 => [1.0, f32::INFINITY, f32::NEG_INFINITY].map(|value| value.to_bits().into()),
        DType::F64 => [1.0, f64::INFINITY, f64::NEG_INFINITY].map(f64::to_bits),
        DType::I32 => [1, i32::MAX, i32::MIN].map(|value| value.cast_unsigned().into()),
        DType::I64 => [1, i64::MAX, i64::MIN].map(i64::cast_unsigned),
        _ => [1, u32::MAX.into(), 0],
    };
    match op {
        Reduction::Sum => 0,
        Reduction::Product => one,
        Reduction::Min => greatest,
        Reduction::Max => least,
    }
}
