//! Sliding a window over planes directly, a tap at a time along each row of results.

use warpweft_kernels::{Geometry, Program, Slide, Sliding, WindowOp};
use warpweft_runtime::Result;

use super::{
    map,
    number::{Number, with_number},
    output::Output,
    simd::vectorized,
    threads::{self, GRAIN},
};

pub(super) fn run(sliding: &Sliding, epilogue: &Program) -> Result<Output> {
    map::finish(with_number!(sliding.image.dtype(), slide(sliding))?, sliding.dtype(), epilogue)
}

fn slide<T: Number>(sliding: &Sliding) -> Result<Output> {
    let (geometry, mut out) = (&sliding.geometry, Output::new(sliding.geometry.out_len(), sliding.dtype())?);
    let (width, planes) = (geometry.slides[1].out, geometry.groups * geometry.filters);
    let chunk = (4 * GRAIN / geometry.depth()).max(1).next_multiple_of(width);
    map::with_values(&sliding.image, |image: &[T]| {
        let best_of = |line: usize, best: &mut Vec<Option<(T, u32)>>| {
            best.clear();
            best.resize(width, None);
            for_each_tap(geometry, line, |_, first, results, start, stride| {
                for (best, at) in best[results].iter_mut().zip((start..).step_by(stride)) {
                    let value = image[first + at];
                    if best.is_none_or(|(known, _)| !known.is_nan() && (value > known || value.is_nan())) {
                        *best = Some((value, at as u32));
                    }
                }
            });
        };
        match (sliding.op, &sliding.weights) {
            (WindowOp::Convolve, Some(weights)) => map::with_values(weights, |weights: &[T]| {
                threads::for_chunks(out.elements_mut::<T>(), chunk, &|start, out| {
                    for (line, sums) in (start / width..).zip(out.chunks_exact_mut(width)) {
                        let weights = &weights[line / geometry.slides[0].out % planes * geometry.depth()..];
                        for_each_tap(geometry, line, |tap, first, results, start, stride| {
                            add_multiple(&mut sums[results], weights[tap], &image[first + start..], stride);
                        });
                    }
                });
                Ok(())
            })?,
            (WindowOp::ArgMax, _) => {
                fill_lines(out.elements_mut(), [chunk, width], &best_of, |(_, place)| place)
            }
            _ => fill_lines(out.elements_mut(), [chunk, width], &best_of, |(value, _)| value),
        }
        Ok(out)
    })
}

/// Fills each line of `out` with `part` of what `best_of` finds for it.
fn fill_lines<T: Number, R: Number>(
    out: &mut [R],
    [chunk, width]: [usize; 2],
    best_of: &(impl Fn(usize, &mut Vec<Option<(T, u32)>>) + Sync),
    part: fn((T, u32)) -> R,
) {
    threads::for_chunks(out, chunk, &|start, out| {
        let mut best = Vec::new();
        for (line, out) in (start / width..).zip(out.chunks_exact_mut(width)) {
            best_of(line, &mut best);
            out.iter_mut().zip(&best).for_each(|(out, best)| *out = best.map_or(R::zeroed(), part));
        }
    });
}

fn add_multiple<T: Number>(sums: &mut [T], weight: T, values: &[T], stride: usize) {
    vectorized!(match stride {
        1 => sums.iter_mut().zip(values).for_each(|(sum, value)| *sum = sum.plus(value.times(weight))),
        _ => sums
            .iter_mut()
            .enumerate()
            .for_each(|(at, sum)| *sum = sum.plus(values[at * stride].times(weight))),
    });
}

/// Calls `visit` for each tap that row `line` of all the results reads, with: the tap's number; the start of its
/// plane; the results for which it is not in the padding; the first one's place in that plane; and their distance.
fn for_each_tap(
    &Geometry { channels, filters, slides: [down, across], .. }: &Geometry,
    line: usize,
    mut visit: impl FnMut(usize, usize, std::ops::Range<usize>, usize, usize),
) {
    let Slide { size, out, taps, stride, dilation, padding } = across;
    for (channel, ky) in (0..channels).flat_map(|channel| (0..down.taps).map(move |ky| (channel, ky))) {
        let Some(y) = down.position(line % down.out, ky) else { continue };
        let first = (line / down.out / filters * channels + channel) * down.size * size;
        for kx in 0..taps {
            let results_before =
                |position: usize| position.saturating_sub(kx * dilation).div_ceil(stride).min(out);
            let results = results_before(padding)..results_before(padding + size);
            if let Some(x) = across.position(results.start, kx).filter(|_| !results.is_empty()) {
                visit((channel * down.taps + ky) * taps + kx, first, results, y * size + x, stride);
            }
        }
    }
}
