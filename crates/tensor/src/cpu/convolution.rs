//! Convolution as matrix products with patches, which are gathered a cache's worth at a time.

use bytemuck::Pod;
use warpweft_kernels::{Convolution, DType, Geometry, Program, View};
use warpweft_runtime::Result;

use super::{
    map,
    matmul::{Matrix, multiply_floats},
    output::Output,
    threads,
};

/// About the values of the patches that one thread gathers at a time.
const GATHERED: usize = 1 << 17;

pub(super) fn run(convolution: &Convolution, epilogue: &Program) -> Result<Output> {
    let dtype = convolution.dtype.widened();
    let mut sums = Output::new(epilogue.len, dtype)?;
    match dtype {
        DType::F64 => convolve::<f64>(convolution, sums.elements_mut()),
        _ => convolve::<f32>(convolution, sums.elements_mut()),
    }?;
    map::finish(sums, dtype, epilogue)
}

fn convolve<T: Pod + Send + Sync + From<f32>>(convolution: &Convolution, sums: &mut [T]) -> Result<()> {
    let [image, weights] = [&convolution.image, &convolution.weights]
        .map(|buffer| Program::reading(View::whole(buffer.clone(), convolution.dtype)));
    let geometry = &convolution.geometry;
    let (filters, depth, pixels) = (geometry.filters, geometry.depth(), geometry.pixels());
    // With few images, the threads share each product rather than take one each.
    let shared = geometry.images * geometry.groups < 2 * threads::count();
    let step = (GATHERED * if shared { threads::count() } else { 1 } / depth).max(32).min(pixels);
    let chunk = if shared { sums.len() } else { filters * pixels };
    map::with_values(&image, |image: &[T]| {
        map::with_values(&weights, |weights: &[T]| {
            threads::for_chunks(sums, chunk, &|start, sums| {
                let mut patches = vec![T::zeroed(); step * depth];
                for (unit, sums) in
                    (start / (filters * pixels)..).zip(sums.chunks_exact_mut(filters * pixels))
                {
                    let weights = &weights[unit % geometry.groups * filters * depth..];
                    for first in (0..pixels).step_by(step) {
                        let count = step.min(pixels - first);
                        gather(geometry, image, unit, first, &mut patches[..count * depth]);
                        let factors =
                            [weights, &patches].map(|values| Matrix { values, stride: depth, k_stride: 1 });
                        multiply_floats(factors, [filters, count, depth], &mut sums[first..], pixels, shared);
                    }
                }
            });
            Ok(())
        })
    })
}

/// Fills `patches` with those of the pixels from `first` on, in group `unit` of all the images' groups.
fn gather<T: Pod>(geometry: &Geometry, image: &[T], unit: usize, first: usize, patches: &mut [T]) {
    let &Geometry { groups, channels, slides: [down, across], .. } = geometry;
    let image = &image[(unit / groups * down.size * across.size * groups + unit % groups) * channels..];
    for (pixel, patch) in (first..).zip(patches.chunks_exact_mut(geometry.depth())) {
        let (row, column) = (pixel / across.out, pixel % across.out);
        for (ky, taps) in patch.chunks_exact_mut(across.taps * channels).enumerate() {
            for (kx, tap) in taps.chunks_exact_mut(channels).enumerate() {
                match down.position(row, ky).zip(across.position(column, kx)) {
                    Some((y, x)) => {
                        tap.copy_from_slice(&image[(y * across.size + x) * groups * channels..][..channels])
                    }
                    None => tap.fill(T::zeroed()),
                }
            }
        }
    }
}
