//! Picking by index.

use bytemuck::{cast_slice, cast_slice_mut};
use warpweft_kernels::{DType, Picking};
use warpweft_runtime::Result;

use super::{
    interpret::{Access, Prepared},
    map,
    output::{Output, store},
    scratch::Scratch,
    simd::{fold, vectorized},
    threads::GRAIN,
    words,
};

/// About how many elements are computed in the time that starting the interpreter on a slice takes.
const SLICE_COST: usize = 32;

/// Shows `read` the indices as words; or gives the error for the greatest bad word, which is the one that a GPU reports.
fn with_checked(
    Picking { indices, shape, caller, .. }: &Picking,
    read: impl FnOnce(&[u32]) -> Result<Output>,
) -> Result<Output> {
    let dtype = indices.dtype().widened();
    map::with_values(indices, |words: &[u32]| {
        let greatest = || vectorized!(fold(words, 0, |word| word, u32::max));
        if dtype != DType::I64 && (greatest() as usize) < shape[1].min(1 << 31) {
            return read(words);
        }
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
            None => read(&words.iter().copied().step_by(dtype.size() / 4).collect::<Vec<_>>()),
        }
    })
}

pub(super) fn run(picking: &Picking) -> Result<Output> {
    let len = picking.shape[0] * picking.picks() * picking.shape[2];
    let out = Output::new(len, picking.source.dtype())?;
    if len == 0 { Ok(out) } else { with_checked(picking, |picks| pick(picking, picks, out)) }
}

fn pick(picking: &Picking, picks: &[u32], mut out: Output) -> Result<Output> {
    let &Picking { ref source, shape: [_, size, inner], each, .. } = picking;
    let (dtype, count, words) = (source.dtype(), picking.picks(), words(source.dtype()));
    if each {
        return map::with_values(source, |values: &[u32]| {
            out.fill(GRAIN.next_multiple_of(inner), &|start, out| {
                let mut picked = Scratch::new(out.len() / dtype.size() * words);
                let (mut at, mut rest) = (start, &mut picked[..]);
                while !rest.is_empty() {
                    let (plane, left) = (at / (count * inner), count * inner - at % (count * inner));
                    let (part, later) = rest.split_at_mut(rest.len().min(left * words));
                    let (plane, picks) = (&values[plane * size * inner * words..], &picks[at..]);
                    match inner {
                        1 => copy(plane, picks, words, part),
                        _ => copy_columns(plane, picks, [inner, words], part),
                    }
                    (at, rest) = (at + left, later);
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
    fn short<const N: usize>(words: &[u32], picks: &[u32], out: &mut [u32]) {
        let rows = words.as_chunks::<N>().0;
        out.as_chunks_mut().0.iter_mut().zip(picks).for_each(|(out, &pick)| *out = rows[pick as usize]);
    }
    match len {
        1 => short::<1>(words, picks, out),
        2 => short::<2>(words, picks, out),
        3 => short::<3>(words, picks, out),
        4 => short::<4>(words, picks, out),
        _ => (out.chunks_exact_mut(len).zip(picks))
            .for_each(|(out, &pick)| out.copy_from_slice(&words[pick as usize * len..][..len])),
    }
}

/// Fills `out` with rows of `inner` values of `words` each, every one from its own column of the row that `picks` names.
fn copy_columns(plane: &[u32], picks: &[u32], [inner, words]: [usize; 2], out: &mut [u32]) {
    for ((out, &pick), column) in out.chunks_exact_mut(words).zip(picks).zip((0..inner).cycle()) {
        let at = (pick as usize * inner + column) * words;
        (out[0], out[words - 1]) = (plane[at], plane[at + words - 1]);
    }
}
