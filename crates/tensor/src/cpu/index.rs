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

    out.fill(GRAIN.next_multiple_of(inner), &|start, mut out| {
        let (mut slice, bytes) = (start / inner, inner * dtype.size());
        let mut source = prepared.interpreter(Access::Scattered);
        while !out.is_empty() {
            let (plane, picks) = (slice / picks.len() * size * inner, &picks[slice % picks.len()..]);
            let (part, rest) = out.split_at_mut(out.len().min(picks.len() * bytes));
            match words {
                Some(words) if dtype == dtype.widened() => {
                    copy(&words[plane..], picks, inner, cast_slice_mut(part))
                }
                Some(words) => {
                    let mut picked = Scratch::new(part.len() / dtype.size());
                    copy(&words[plane..], picks, inner, &mut picked);
                    store(dtype, &picked, part);
                }
                None => {
                    for (out, &pick) in part.chunks_exact_mut(bytes).zip(picks) {
                        source.write(plane + pick as usize * inner, &[], out);
                    }
                }
            }
            (slice, out) = (slice + picks.len(), rest);
        }
    });
    Ok(out)
}

/// Fills `out` with the rows of `words`, each of `len`, that `picks` names.
fn copy(words: &[u32], picks: &[u32], len: usize, out: &mut [u32]) {
    if len == 1 {
        return out.iter_mut().zip(picks).for_each(|(out, &pick)| *out = words[pick as usize]);
    }
    for (out, &pick) in out.chunks_exact_mut(len).zip(picks) {
        out.copy_from_slice(&words[pick as usize * len..][..len]);
    }
}
