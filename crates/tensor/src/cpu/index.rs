//! Picking by index.

use bytemuck::cast_slice_mut;
use warpweft_kernels::{DType, Job, Op, Program};
use warpweft_runtime::Result;

use super::{
    interpret::{Access, Prepared},
    map,
    output::{Output, store},
    scratch::Scratch,
    threads::GRAIN,
};

/// About how many elements are computed in the time that starting the interpreter on a slice takes.
const SLICE_COST: usize = 32;

pub(super) fn run(source: &Program, [outer, size, inner]: [usize; 3], indices: &Program) -> Result<Output> {
    let (dtype, len) = (source.dtype(), outer * indices.len * inner);
    let picks = map::run(indices)?.words;
    let signed = indices.dtype() == DType::I32;
    let value = |word: u32| if signed { i64::from(word.cast_signed()) } else { i64::from(word) };
    // The greatest word, as on a GPU, so that the message is the same.
    let bad = picks.iter().filter(|&&word| value(word) < 0 || word as usize >= size).max();
    if let Some(&word) = bad.filter(|_| len > 0) {
        return Err(Job::bad_index(value(word), size));
    }
    let mut out = Output::new(len, dtype)?;
    if len == 0 {
        return Ok(out);
    }

    let prepared = Prepared::new(source)?;
    let computed = match prepared.as_words() {
        None if inner < SLICE_COST && size * inner / SLICE_COST <= picks.len() => {
            let mut widened = source.clone();
            widened.push(Op::Cast((source.steps.len() - 1) as u8), dtype.widened());
            Some(map::run(&widened)?.words)
        }
        _ => None,
    };
    let words = computed.as_deref().or(prepared.as_words());

    out.fill(GRAIN.next_multiple_of(inner), &|start, out| {
        let (mut plane, mut pick) = (start / inner / picks.len(), start / inner % picks.len());
        let starts = std::iter::repeat_with(|| {
            let start = (plane * size + picks[pick] as usize) * inner;
            (plane, pick) = if pick + 1 == picks.len() { (plane + 1, 0) } else { (plane, pick + 1) };
            start
        });
        match words {
            Some(words) if dtype == dtype.widened() => copy(words, starts, inner, cast_slice_mut(out)),
            Some(words) => {
                let mut picked = Scratch::new(out.len() / dtype.size());
                copy(words, starts, inner, &mut picked);
                store(dtype, &picked, out);
            }
            None => {
                let mut source = prepared.interpreter(Access::Scattered);
                let slices = out.chunks_exact_mut(inner * dtype.size());
                slices.zip(starts).for_each(|(out, start)| source.write(start, &[], out));
            }
        }
    });
    Ok(out)
}

/// Fills `out` with the runs of `len` words at `starts`.
fn copy(words: &[u32], starts: impl Iterator<Item = usize>, len: usize, out: &mut [u32]) {
    match len {
        1 => out.iter_mut().zip(starts).for_each(|(out, start)| *out = words[start]),
        _ => {
            let slices = out.chunks_exact_mut(len);
            slices.zip(starts).for_each(|(out, start)| out.copy_from_slice(&words[start..][..len]));
        }
    }
}
