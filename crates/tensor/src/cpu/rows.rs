//! Softmax and the norms of rows, a few rows at a time while they are in the cache.

use bytemuck::cast_slice_mut;
use warpweft_kernels::{Program, RowOp};
use warpweft_runtime::Result;

use super::{
    BLOCK,
    interpret::{Access, Prepared},
    math,
    output::Output,
    scratch::Scratch,
    simd::{fold, vectorized},
};

pub(super) fn run(
    op: RowOp,
    input: &Program,
    len: usize,
    epsilon: f32,
    epilogue: &Program,
) -> Result<Output> {
    let (mut out, size) = (Output::new(input.len, epilogue.dtype())?, epilogue.dtype().size());
    if input.len == 0 {
        return Ok(out);
    }
    let (input, epilogue) = (Prepared::new(input)?, Prepared::new(epilogue)?);
    let step = (BLOCK / len).max(1) * len;
    out.fill(epilogue.grain().next_multiple_of(step), &|start, out| {
        let [mut input, mut epilogue] =
            [&input, &epilogue].map(|program| program.interpreter(Access::Sequential));
        let mut scratch = Scratch::new(step);
        for (at, out) in (start..).step_by(step).zip(out.chunks_mut(step * size)) {
            let values = &mut scratch[..out.len() / size];
            input.write_words(at, &[], values);
            match op {
                RowOp::Softmax => softmax(cast_slice_mut(values), len),
                RowOp::LogSoftmax => log_softmax(cast_slice_mut(values), len),
                RowOp::Standardize | RowOp::RootMeanSquare => {
                    standardize(cast_slice_mut(values), len, epsilon, op == RowOp::Standardize)
                }
            }
            epilogue.write(at, values, out);
        }
    });
    Ok(out)
}

fn softmax(values: &mut [f32], len: usize) {
    vectorized!({
        for row in values.chunks_exact_mut(len) {
            // A NaN that this passes over still reaches every result, through the sum.
            let peak = fold(row, f32::NEG_INFINITY, |x| x, |a, b| if a > b { a } else { b });
            row.iter_mut().for_each(|x| *x -= peak);
        }
        // One loop over all the rows, so that short ones fill the vectors too.
        for x in values.iter_mut() {
            *x = math::exp(*x);
        }
        for row in values.chunks_exact_mut(len) {
            let scale = 1.0 / fold(row, 0.0, |x| x, |a, b| a + b);
            row.iter_mut().for_each(|x| *x *= scale);
        }
    });
}

fn log_softmax(values: &mut [f32], len: usize) {
    vectorized!(for row in values.chunks_exact_mut(len) {
        let peak = fold(row, f32::NEG_INFINITY, |x| x, |a, b| if a > b { a } else { b });
        let shift = math::log(fold(
            row,
            0.0,
            #[inline(always)]
            |x| math::exp(x - peak),
            |a, b| a + b,
        ));
        row.iter_mut().for_each(|x| *x = (*x - peak) - shift);
    });
}

/// The mean is taken about the first value and the variance about the mean, so that a large mean cancels nothing.
fn standardize(values: &mut [f32], len: usize, epsilon: f32, centred: bool) {
    vectorized!(for row in values.chunks_exact_mut(len) {
        let origin = row[0];
        let mean =
            if centred { origin + fold(row, 0.0, |x| x - origin, |a, b| a + b) / len as f32 } else { 0.0 };
        let variance = fold(row, 0.0, |x| (x - mean) * (x - mean), |a, b| a + b) / len as f32;
        let scale = 1.0 / (variance + epsilon).sqrt();
        row.iter_mut().for_each(|x| *x = (*x - mean) * scale);
    });
}
