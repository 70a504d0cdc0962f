//! Made-up projections on which a tuner tries configurations. Weights and vectors are small whole numbers, so every sum
//! is exact.

use std::sync::Arc;

use warpweft_runtime::{
    Buffer,
    internal::{Trial, noise},
};
use warpweft_shaders::kernels::{Quantization, Scales};

use super::{Matrix, Projection, planes::Group};
use crate::{
    DType, Format, Job, Program,
    job::volume,
    matmul::trial::{elements, running},
};

/// A larger projection is tried with a matrix of this many bytes, and this many elements in its other arrays.
const MOST_BYTES: usize = 1 << 26;
const MOST_ELEMENTS: usize = 1 << 24;

/// Sums of this many products of 3 by 128 are still exact in f32.
const LONGEST_ROW: usize = 1 << 15;

/// The rows that differ; the rest repeat them, which is quick to make.
const DISTINCT_ROWS: usize = 67;

fn planes(quantization: Quantization, rows: usize, columns: usize) -> Buffer<u8> {
    const ONES: u32 = 0x3c00_3c00;
    let own = match quantization.scales() {
        Scales::Half => ONES >> 16,
        Scales::HalfAndOffset => ONES,
        Scales::Bytes => 0x0102,
        Scales::Nibbles => 0x1221,
        Scales::Signed => 0x02ff,
    };
    let (pitch, mut noise) = (quantization.planes(columns)[3], noise(1));
    let mask = (1 << (quantization.low_bits() + quantization.high_bits())) - 1;
    let mut words = vec![0; DISTINCT_ROWS * pitch];
    for row in words.chunks_exact_mut(pitch) {
        for index in 0..columns / 32 {
            let numbers = [(); 32].map(|()| (noise.next().unwrap_or(0) & mask) as u8);
            Group { numbers, own, shared: ONES }.write(quantization, columns, index, row);
        }
    }
    Buffer::from_vec(bytemuck::cast_slice(&words).repeat(rows.div_ceil(DISTINCT_ROWS)))
}

/// A plain projection like `like`, or with fewer vectors or rows.
pub(crate) fn made_up(like: &Projection) -> Trial {
    let (Projection { dtype, matrix: Matrix { format, rows, columns, .. }, .. }, count) =
        (like.clone(), like.count());
    let columns = columns.min(LONGEST_ROW);
    Arc::new(move |mut halvings| {
        let (mut count, mut rows) = (count, rows);
        loop {
            if volume(&[rows, format.row_bytes(columns)]) <= MOST_BYTES
                && volume(&[count, rows.max(columns)]) <= MOST_ELEMENTS
            {
                let Some(left) = halvings.checked_sub(1) else { break };
                halvings = left;
            }
            let larger = if count > rows { &mut count } else { &mut rows };
            *larger = larger.div_ceil(2);
        }
        let repeated = match format {
            Format::Quantized(quantization) => planes(quantization, rows, columns),
            Format::Floats(dtype) => elements(rows * columns, dtype, 1),
        };
        let buffer = repeated.slice(..(rows * format.row_bytes(columns)) as u64)?;
        let (vectors, matrix) =
            (elements(count * columns, dtype, 0), Matrix { buffer, format, rows, columns });
        let projection = Projection { vectors, dtype, matrix, norm: None, gated: false };
        running(Job::Project(projection, Program::product(count * rows, DType::F32)))
    })
}
