//! Writing programs into parts of one result.

use smallvec::SmallVec;
use warpweft_kernels::{DType, Part};
use warpweft_runtime::Result;

use super::{
    interpret::{Access, Prepared},
    map,
    output::Output,
    threads,
};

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
        if outer.is_empty() {
            let prepared = Prepared::new(values)?;
            threads::for_chunks(&mut target[..run * size], prepared.grain() * size, &|start, out| {
                prepared.interpreter(Access::Sequential).write(start / size, &[], out);
            });
            continue;
        }
        let (mut index, mut at) = (vec![0; outer.len()], 0);
        for bytes in map::run(values)?.elements::<u8>().chunks_exact(run * size) {
            target[at * size..][..bytes.len()].copy_from_slice(bytes);
            for (position, &(count, stride)) in index.iter_mut().zip(&outer).rev() {
                (*position, at) = (*position + 1, at + stride);
                if *position < count {
                    break;
                }
                (*position, at) = (0, at - count * stride);
            }
        }
    }
    Ok(out)
}
