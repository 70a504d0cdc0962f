//! Made-up products and convolutions on which a tuner tries configurations.
//!
//! The elements are whole numbers from 0 to 3, so every sum is exact, and every right configuration gives the same bits.

use std::sync::Arc;

use smallvec::smallvec;
use warpweft_runtime::{
    Buffer, Result,
    internal::{Run, Trial, noise},
};

use super::{BatchAxis, Convolution, Factor, Product};
use crate::{DType, Geometry, Job, Program, job::volume};

/// A larger problem is tried with this many elements in each array, which fills any GPU.
const MOST_ELEMENTS: usize = 1 << 24;

/// Sums of this many products of 3 by 3 are still exact in f32.
const LONGEST_SUM: usize = 1 << 20;

pub(crate) fn elements(len: usize, dtype: DType, seed: u64) -> Buffer<u8> {
    let bits = [0u8, 1, 2, 3].map(|value| match dtype {
        DType::F16 => [0, 0x3c00, 0x4000, 0x4200][usize::from(value)],
        DType::BF16 => u64::from(f32::from(value).to_bits() >> 16),
        DType::F32 => f32::from(value).to_bits().into(),
        DType::F64 => f64::from(value).to_bits(),
        _ => value.into(),
    });
    let mut bytes = Vec::with_capacity(len * dtype.size());
    for word in noise(seed).take(len) {
        bytes.extend_from_slice(&bits[word as usize % 4].to_le_bytes()[..dtype.size()]);
    }
    Buffer::from_vec(bytes)
}

pub(crate) fn running(job: Job) -> Result<Run> {
    Ok(Box::new(move |gpu| Ok(vec![job.run(gpu)?])))
}

/// A dense product of these sizes, or of smaller ones, whose factors lie `along_k` or not.
pub(super) fn product(sizes: [usize; 4], dtypes: [DType; 2], along_k: [bool; 2]) -> Trial {
    Arc::new(move |mut halvings| {
        let [mut matrices, mut m, mut n, mut k] = sizes;
        loop {
            let arrays = [[m, k], [n, k], [m, n]].map(|[a, b]| volume(&[matrices, a, b]));
            if k <= LONGEST_SUM && arrays.iter().all(|&len| len <= MOST_ELEMENTS) {
                let Some(left) = halvings.checked_sub(1) else { break };
                halvings = left;
            }
            let largest = match matrices {
                1 => [&mut m, &mut n, &mut k].into_iter().max().expect("there are three"),
                _ => &mut matrices,
            };
            *largest = largest.div_ceil(2);
        }
        let factors = [0, 1].map(|side| {
            let (outer, dtype) = ([m, n][side], dtypes[side]);
            let (stride, k_stride) = if along_k[side] { (k, 1) } else { (1, outer) };
            Factor {
                buffer: elements(matrices * outer * k, dtype, side as u64),
                dtype,
                offset: 0,
                stride,
                k_stride,
            }
        });
        let batch = smallvec![BatchAxis { size: matrices, strides: [m * k, n * k], out_stride: m * n }];
        let product = Product { m, n, k, factors, batch, out_stride: n }.simplified();
        running(Job::Matmul { epilogue: Program::product(product.len(), product.dtype()), product })
    })
}

/// A convolution of this `geometry`, or with fewer images or rows.
pub(super) fn convolution(whole: Geometry, dtype: DType) -> Trial {
    Arc::new(move |halvings| {
        let (mut geometry, len) = (whole, |geometry: &Geometry| geometry.image_len().max(geometry.out_len()));
        let most = len(&whole).min(MOST_ELEMENTS).checked_shr(halvings).unwrap_or(0);
        while len(&geometry) > most && geometry.images > 1 {
            geometry.images = geometry.images.div_ceil(2);
        }
        for axis in 0..2 {
            while len(&geometry) > most && geometry.slides[axis].out > 1 {
                let slide = &mut geometry.slides[axis];
                slide.out = slide.out.div_ceil(2);
                slide.size = slide.size.min(slide.reach());
            }
        }
        let (image, weights) =
            (elements(geometry.image_len(), dtype, 0), elements(geometry.weights_len(), dtype, 1));
        let epilogue = Program::product(geometry.out_len(), dtype.widened());
        running(Job::Convolve(Convolution { geometry, dtype, image, weights }, epilogue))
    })
}
