//! Sliding a window over planes directly, a tap at a time along each row of results.

use std::ops::Range;

use warpweft_kernels::{Geometry, Program, Slide, Sliding, WindowOp};
use warpweft_runtime::Result;

use super::{
    map,
    number::{Number, with_number},
    output::Output,
    simd::vectorized,
    threads::{self, GRAIN},
};

/// One column of a window, for the results of a row at which it is not in the padding.
struct Column {
    tap: usize,
    results: Range<usize>,
    /// What the first of those reads.
    x: usize,
}

struct Windows<'a, T> {
    geometry: Geometry,
    columns: Vec<Column>,
    image: &'a [T],
}

pub(super) fn run(sliding: &Sliding, epilogue: &Program) -> Result<Output> {
    map::finish(with_number!(sliding.image.dtype(), slide(sliding))?, sliding.dtype(), epilogue)
}

fn slide<T: Number>(sliding: &Sliding) -> Result<Output> {
    let (geometry, mut out) = (sliding.geometry, Output::new(sliding.geometry.out_len(), sliding.dtype())?);
    let [down, across @ Slide { size, out: width, stride, dilation, padding, .. }] = geometry.slides;
    let chunk = (16 * GRAIN / geometry.depth()).max(1).next_multiple_of(width);
    let column = |tap: usize| {
        let results_before =
            |position: usize| position.saturating_sub(tap * dilation).div_ceil(stride).min(width);
        let results = results_before(padding)..results_before(padding + size);
        let x = across.position(results.start, tap).filter(|_| !results.is_empty())?;
        Some(Column { tap, results, x })
    };
    map::with_values(&sliding.image, |image: &[T]| {
        let windows = &Windows { geometry, columns: (0..across.taps).filter_map(column).collect(), image };
        match (sliding.op, &sliding.weights) {
            (WindowOp::Convolve, Some(weights)) => map::with_values(weights, |weights: &[T]| {
                threads::for_chunks(out.elements_mut::<T>(), chunk, &|start, out| {
                    for (line, sums) in (start / width..).zip(out.chunks_exact_mut(width)) {
                        let weights = &weights
                            [line / down.out % (geometry.groups * geometry.filters) * geometry.depth()..];
                        windows.visit(line, sums, |sum, value, tap, _| sum.plus(value.times(weights[tap])));
                    }
                });
                Ok(())
            })?,
            (WindowOp::ArgMax, _) => threads::for_chunks(out.elements_mut::<u32>(), chunk, &|start, out| {
                let mut best = vec![None; width];
                for (line, places) in (start / width..).zip(out.chunks_exact_mut(width)) {
                    windows.visit(line, &mut best, |best, value, _, place| {
                        best.filter(|&(known, _)| !beats(value, known)).or(Some((value, place as u32)))
                    });
                    (places.iter_mut().zip(&mut best))
                        .for_each(|(out, best)| *out = best.take().map_or(0, |(_, place)| place));
                }
            }),
            _ => threads::for_chunks(out.elements_mut::<T>(), chunk, &|start, out| {
                out.fill(T::LEAST);
                for (line, best) in (start / width..).zip(out.chunks_exact_mut(width)) {
                    windows.visit(
                        line,
                        best,
                        |known, value, _, _| if beats(value, known) { value } else { known },
                    );
                }
            }),
        }
        Ok(out)
    })
}

/// The first NaN wins, and otherwise the first of the greatest.
#[inline(always)]
fn beats<T: Number>(value: T, known: T) -> bool {
    !known.is_nan() & ((value > known) | value.is_nan())
}

impl<T: Number> Windows<'_, T> {
    /// Passes each state of row `line` of all the results through `next`, with each value of its window, that value's tap,
    /// and its place in its plane.
    fn visit<S: Copy>(&self, line: usize, states: &mut [S], next: impl Fn(S, T, usize, usize) -> S) {
        let Geometry { channels, filters, slides: [down, across], .. } = self.geometry;
        let (row, first_plane) = (line % down.out, line / down.out / filters * channels);
        vectorized!(for channel in 0..channels {
            let plane = &self.image[(first_plane + channel) * down.size * across.size..];
            for ky in 0..down.taps {
                let Some(y) = down.position(row, ky) else { continue };
                for Column { tap, results, x } in &self.columns {
                    let (tap, start) = ((channel * down.taps + ky) * across.taps + tap, y * across.size + x);
                    let (values, states) = (&plane[start..], &mut states[results.clone()]);
                    // Known strides let the compiler vectorise.
                    match across.stride {
                        1 => pass(states, values, 1, |state, value, at| next(state, value, tap, start + at)),
                        2 => pass(states, values, 2, |state, value, at| next(state, value, tap, start + at)),
                        stride => pass(states, values, stride, |state, value, at| {
                            next(state, value, tap, start + at)
                        }),
                    }
                }
            }
        });
    }
}

/// Passes each of `states`, of which there are some, through `next` with every `stride`th of `values` and its position.
#[inline(always)]
fn pass<S: Copy, T: Copy>(states: &mut [S], values: &[T], stride: usize, next: impl Fn(S, T, usize) -> S) {
    // The last may have no whole stride after it.
    let whole = states.len().min(values.len() / stride);
    let (states, last) = states.split_at_mut(whole);
    let mut eights = states.chunks_exact_mut(8);
    for (step, (states, values)) in (&mut eights).zip(values.chunks_exact(8 * stride)).enumerate() {
        let results: [S; 8] =
            std::array::from_fn(|at| next(states[at], values[at * stride], (8 * step + at) * stride));
        states.copy_from_slice(&results);
    }
    for (at, state) in (whole / 8 * 8..).zip(eights.into_remainder().iter_mut().chain(last)) {
        *state = next(*state, values[at * stride], at * stride);
    }
}
