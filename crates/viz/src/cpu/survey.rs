//! The range and the order of a column.

use std::ops::Range;

use warpweft_shaders::viz::{FALLS, RISES};

use super::simd;
use crate::{
    bins::floor,
    data::{BLOCK, Column},
    painter::Summary,
    threads,
};

/// Running extremes kept apart, since the compiler may not regroup floats by itself.
const LANES: usize = 16;

/// So many values at a time are first tried as if all were valid, which is several times faster.
const PLAIN_RUN: usize = 16 * BLOCK;

/// Sums up `range` of `column`, which is not empty.
pub(crate) fn summarize(column: &Column, range: Range<usize>, is_log: bool, ordered: bool) -> Summary {
    let step = threads::share(range.len(), 1);
    let run = |start: usize| {
        simd(
            #[inline(always)]
            || one_run(column, start..range.end.min(start + step), floor(is_log), ordered),
        )
    };
    threads::map(range.clone().step_by(step), run).into_iter().reduce(|a, b| a.then(&b)).unwrap_or_default()
}

#[inline(always)]
fn one_run(column: &Column, range: Range<usize>, floor: f64, ordered: bool) -> Summary {
    let (mut lows, mut highs) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
    let (mut valid, mut finite, mut rises, mut falls) = (0u64, 0u64, false, false);
    let mut block = [0.0; BLOCK + 1];
    let (mut start, mut plain_from) = (range.start, if ordered { range.end } else { range.start });
    while start < range.end {
        if start >= plain_from {
            let end = start + PLAIN_RUN.min((range.end - start) / BLOCK * BLOCK);
            if let Some([low, high]) =
                column.finite_extremes(start..end).filter(|[low, _]| end > start && *low >= floor)
            {
                (lows[0], highs[0]) = (lows[0].min(low), highs[0].max(high));
                (valid, finite, start) = (valid + (end - start) as u64, finite + (end - start) as u64, end);
                continue;
            }
            plain_from = start + 4 * PLAIN_RUN;
        }
        let len = BLOCK.min(range.end - start);
        column.load(start, &mut block[..len]);
        if ordered {
            block[len] = column.get((start + len).min(range.end - 1));
            for (own, next) in block[..len].iter().zip(&block[1..]) {
                // A NaN has no place in any order.
                rises |= (own < next) | own.is_nan();
                falls |= (own > next) | own.is_nan();
            }
        }
        let padded = len.next_multiple_of(LANES);
        block[len..padded].fill(f64::NAN);
        for value in &mut block[..len] {
            let is_valid = (*value >= floor) & (*value <= f64::MAX);
            finite = finite.wrapping_add((value.abs() <= f64::MAX).into());
            valid = valid.wrapping_add(is_valid.into());
            *value = if is_valid { *value } else { f64::NAN };
        }
        for values in block[..padded].as_chunks::<LANES>().0 {
            for ((low, high), &value) in lows.iter_mut().zip(&mut highs).zip(values) {
                *low = if value < *low { value } else { *low };
                *high = if value > *high { value } else { *high };
            }
        }
        start += len;
    }
    Summary {
        // Adding 0 turns -0 into it.
        low: lows.into_iter().fold(f64::INFINITY, f64::min) + 0.0,
        high: highs.into_iter().fold(f64::NEG_INFINITY, f64::max) + 0.0,
        first: column.get(range.start),
        last: column.get(range.end - 1),
        valid: valid as u32,
        under: (finite - valid) as u32,
        order: (u32::from(rises) * RISES) | (u32::from(falls) * FALLS),
        spare: 0,
    }
}
