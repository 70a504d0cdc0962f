//! Writing programs into parts of one result.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use smallvec::SmallVec;
use warpweft_kernels::{DType, Part};
use warpweft_runtime::Result;

use super::{
    BLOCK,
    interpret::{Access, Interpreter, Prepared},
    output::Output,
    scratch::Scratch,
    threads,
};

/// Shorter runs are computed a block at a time and then copied, since starting the interpreter costs more.
const SHORT_RUN: usize = 256;

pub(super) fn run(len: usize, dtype: DType, parts: &[Part]) -> Result<Output> {
    let (mut out, size) = (Output::new(len, dtype)?, dtype.size());
    for Part { values, offset, axes } in parts.iter().filter(|part| part.values.len > 0) {
        // The axes that remain once the innermost contiguous ones are taken as one run.
        let mut outer: SmallVec<[_; 4]> = axes.iter().copied().filter(|&(size, _)| size > 1).collect();
        let mut run = 1;
        while let Some(&(count, _)) = outer.last().filter(|&&(_, stride)| stride == run) {
            run *= count;
            outer.pop();
        }
        let target = &mut out.elements_mut::<u8>()[offset * size..];
        let prepared = Prepared::new(values)?;
        if outer.is_empty() {
            threads::for_chunks(&mut target[..run * size], prepared.grain() * size, &|start, out| {
                prepared.interpreter(Access::Sequential).write(start / size, &[], out);
            });
            continue;
        }
        // A task owns some steps of the first axis, unless those overlap, as they do where the part is transposed.
        let reach = outer[1..].iter().map(|(count, stride)| (count - 1) * stride).sum::<usize>() + run;
        let ((count, stride), each) = (outer[0], values.len / outer[0].0);
        let (target, steps) = match reach <= stride {
            true => (&mut target[..((count - 1) * stride + reach) * size], prepared.grain().div_ceil(each)),
            false => (target, usize::MAX),
        };
        threads::for_chunks(target, steps.saturating_mul(stride * size), &|start, target| {
            let first = start / size / stride;
            let indices = first * each..(first + steps.min(count - first)) * each;
            spread(&mut prepared.interpreter(Access::Sequential), indices, &outer, [run, size], target);
        });
    }
    Ok(out)
}

/// Writes the values at `indices` into `target`, as runs of `run` elements of `size` bytes that lie along `axes`.
fn spread(
    values: &mut Interpreter<'_>,
    indices: Range<usize>,
    axes: &[(usize, usize)],
    [run, size]: [usize; 2],
    target: &mut [u8],
) {
    let (mut index, mut at) = (vec![0; axes.len()], 0);
    let mut next = || {
        let current = at * size;
        for (position, &(count, stride)) in index.iter_mut().zip(axes).rev() {
            (*position, at) = (*position + 1, at + stride);
            if *position < count {
                break;
            }
            (*position, at) = (0, at - count * stride);
        }
        current
    };
    if run >= SHORT_RUN {
        return indices
            .step_by(run)
            .for_each(|start| values.write(start, &[], &mut target[next()..][..run * size]));
    }
    let (step, mut block) = (BLOCK / run * run, Scratch::new(2 * BLOCK));
    for start in indices.clone().step_by(step) {
        let block = &mut cast_slice_mut::<u32, u8>(&mut block)[..step.min(indices.end - start) * size];
        values.write(start, &[], block);
        match run * size {
            4 => block.as_chunks::<4>().0.iter().for_each(|word| target[next()..][..4].copy_from_slice(word)),
            bytes => block.chunks_exact(bytes).for_each(|run| target[next()..][..bytes].copy_from_slice(run)),
        }
    }
}
