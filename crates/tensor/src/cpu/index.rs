//! Picking by index.

use bytemuck::{cast_slice, cast_slice_mut};
use warpweft_kernels::{DType, Picking};
use warpweft_runtime::Result;

use super::{
    interpret::{Access, Prepared},
    map,
    output::{Output, store},
    scratch::Scratch,
    threads::GRAIN,
    words,
};

/// About how many elements are computed in the time that starting the interpreter on a slice takes.
const SLICE_COST: usize = 32;

/// The indices as words, or the error for the greatest bad word, which is the one that a GPU reports.
fn checked(Picking { indices, shape, caller, .. }: &Picking) -> Result<Vec<u32>> {
    let dtype = indices.dtype().widened();
    map::with_values(indices, |words: &[u32]| {
        let values: &mut dyn Iterator<Item = i64> = match dtype {
            DType::I64 => &mut cast_slice::<u32, i64>(words).iter().copied(),
            DType::I32 => &mut words.iter().map(|word| word.cast_signed().into()),
            _ => &mut words.iter().map(|&word| word.into()),
        };
        let is_huge = |index: i64| dtype == DType::I64 && i32::try_from(index).is_err();
        let bad =
            values.filter(|&index| u32::try_from(index).map_or(true, |index| index as usize >= shape[1]));
        match bad.max_by_key(|&index| (is_huge(index), index as u32)) {
            Some(index) => Err(caller.bad_index(Some(index).filter(|&index| !is_huge(index)), shape[1])),
            None => Ok(words.iter().copied().step_by(dtype.size() / 4).collect()),
        }
    })
}

pub(super) fn run(picking: &Picking) -> Result<Output> {
    let &Picking { ref source, shape: [outer, size, inner], each, .. } = picking;
    let (dtype, count) = (source.dtype(), picking.picks());
    let mut out = Output::new(outer * count * inner, dtype)?;
    if outer * count * inner == 0 {
        return Ok(out);
    }
    let (picks, words) = (checked(picking)?, words(dtype));
    if each {
        return map::with_values(source, |values: &[u32]| {
            out.fill(GRAIN.next_multiple_of(inner), &|start, out| {
                let mut picked = Scratch::new(out.len() / dtype.size() * words);
                let rows = picked.chunks_exact_mut(inner * words).zip(picks[start..].chunks(inner));
                for (row, (picked, picks)) in (start / inner..).zip(rows) {
                    let plane = &values[row / count * size * inner * words..];
                    for (column, (out, &pick)) in picked.chunks_exact_mut(words).zip(picks).enumerate() {
                        let at = (pick as usize * inner + column) * words;
                        (out[0], out[words - 1]) = (plane[at], plane[at + words - 1]);
                    }
                }
                store(dtype, &picked, out);
            });
            Ok(out)
        });
    }

    let prepared = Prepared::new(source)?;
    let computed = match prepared.as_words() {
        None if inner < SLICE_COST && size * inner / SLICE_COST <= picks.len() => {
            Some(map::run(&source.widened())?)
        }
        _ => None,
    };
    let values = computed.as_ref().map(Output::elements::<u32>).or(prepared.as_words());

    out.fill(GRAIN.next_multiple_of(inner), &|start, mut out| {
        let (mut slice, bytes) = (start / inner, inner * dtype.size());
        let mut source = prepared.interpreter(Access::Scattered);
        while !out.is_empty() {
            let (plane, picks) = (slice / picks.len() * size * inner, &picks[slice % picks.len()..]);
            let (part, rest) = out.split_at_mut(out.len().min(picks.len() * bytes));
            match values {
                Some(values) if dtype == dtype.widened() => {
                    copy(&values[plane * words..], picks, inner * words, cast_slice_mut(part))
                }
                Some(values) => {
                    let mut picked = Scratch::new(part.len() / dtype.size());
                    copy(&values[plane..], picks, inner, &mut picked);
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
