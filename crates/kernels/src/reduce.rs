//! Launching reductions. The plan depends on the shape alone, so that float sums repeat bit for bit.

use warpweft_runtime::{Buffer, Error, Gpu, Result, internal::Launch};
use warpweft_shaders::kernels::{Lanes, Reduce, ReduceParams, THREADS, Width};

use crate::{
    DType, Program, Reduction, View,
    bind::{output, width_for, word},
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
    let (lanes, width) =
        if inner == 1 { (Lanes::Along, width_for(len)) } else { (Lanes::Across, width_for(inner)) };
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
    let mut partials = Program::new(results);
    partials.input(View::new(out, dtype, 0, [(results, 1)])?);
    run(gpu, op, &partials, shape)
}

/// Shapes a workgroup's box of threads to `[outer, len, inner]`, and cuts `len` if that leaves too few groups.
fn plan(outer: u32, len: u32, inner: u32, identity: u32) -> (ReduceParams, u64) {
    let threads_for = |count: u32, most: u32| count.min(most).next_power_of_two();
    let team = threads_for(len.div_ceil(4), THREADS / threads_for(inner, 32));
    let side = threads_for(inner, THREADS / team);
    let groups = u64::from(inner.div_ceil(side)) * u64::from(outer.div_ceil(THREADS / (side * team)));

    let steps = len.div_ceil(team);
    let to_fill = (u64::from(FULL_GRID) / groups) as u32;
    let wanted = if steps <= 2 * FEWEST_STEPS { 1 } else { to_fill.min(steps / FEWEST_STEPS) };
    let chunk = steps.div_ceil(wanted.max(1)).min(MOST_STEPS) * team;
    let splits = len.div_ceil(chunk);
    let (inner_shift, team_shift) = (side.ilog2(), team.ilog2());
    (
        ReduceParams { outer, len, inner, splits, chunk, inner_shift, team_shift, identity },
        groups * u64::from(splits),
    )
}

fn identity(op: Reduction, dtype: DType) -> u32 {
    match (op, dtype) {
        (Reduction::Min, DType::F32) => f32::INFINITY.to_bits(),
        (Reduction::Max, DType::F32) => f32::NEG_INFINITY.to_bits(),
        (Reduction::Min, DType::I32) => i32::MAX.cast_unsigned(),
        (Reduction::Max, DType::I32) => i32::MIN.cast_unsigned(),
        (Reduction::Min, _) => u32::MAX,
        _ => 0,
    }
}
