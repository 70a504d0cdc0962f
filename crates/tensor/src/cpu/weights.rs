//! Making planes, and products with rows that must first be decoded. A few rows are decoded at a time, and stay in the cache.

use bytemuck::{cast_slice, cast_slice_mut};
use warpweft_kernels::{
    DType, Format, Matrix, Program, Projection, Quantization, decode_row, quantize_row, rearrange_row,
};
use warpweft_runtime::{Result, internal::zeroed};

use super::{
    gather::on_host,
    map,
    matmul::{self, multiply_floats},
    output::{Output, load},
    quantized,
    simd::{dot, vectorized},
    threads::{self, GRAIN},
};

/// From this many vectors on, a GEMM is faster than a dot product for each result.
const GEMM_VECTORS: usize = 4;

/// The weights that a task decodes for a GEMM.
const PANEL: usize = 1 << 17;

/// The planes of a matrix, each row of which `fill` writes, given its number.
fn planes(
    quantization: Quantization,
    [rows, columns]: [usize; 2],
    fill: impl Fn(usize, &mut [u32]) + Sync,
) -> Result<Vec<u32>> {
    let pitch = quantization.planes(columns)[3];
    let mut words = zeroed((rows * pitch) as u64)?;
    threads::for_chunks(&mut words, GRAIN.next_multiple_of(pitch), &|start, words| {
        (start / pitch..).zip(words.chunks_exact_mut(pitch)).for_each(|(row, words)| fill(row, words));
    });
    Ok(words)
}

pub(crate) fn rearrange(quantization: Quantization, blocks: &[u8], shape: [usize; 2]) -> Result<Vec<u32>> {
    let each = blocks.len() / shape[0];
    planes(quantization, shape, |row, words| {
        rearrange_row(quantization, &blocks[row * each..][..each], words)
    })
}

pub(crate) fn quantize(
    quantization: Quantization,
    values: &[f32],
    shape @ [_, columns]: [usize; 2],
) -> Result<Vec<u32>> {
    planes(quantization, shape, |row, words| {
        vectorized!(quantize_row(quantization, &values[row * columns..][..columns], words))
    })
}

/// Fills `values` with the rows of `matrix`, whose `bytes` these are, from row `first` on.
fn decode(matrix: &Matrix, bytes: &[u8], first: usize, values: &mut [f32]) {
    let (pitch, columns) = (matrix.pitch(), matrix.columns);
    let bytes = &bytes[first * pitch..][..values.len() / columns * pitch];
    match matrix.format {
        Format::Floats(dtype) => load(dtype, bytes, values),
        Format::Quantized(quantization) => {
            vectorized!(
                for (row, values) in bytes.chunks_exact(pitch).zip(values.chunks_exact_mut(columns)) {
                    decode_row(quantization, cast_slice(row), values);
                }
            )
        }
    }
}

/// Shows `read` the bytes of `matrix`, aligned for its elements.
fn with_bytes<R>(matrix: &Matrix, read: impl FnOnce(&[u8]) -> R) -> Result<R> {
    Ok(match matrix.format {
        Format::Floats(DType::F16 | DType::BF16) => read(cast_slice(&on_host::<u16>(&matrix.buffer)?)),
        _ => read(cast_slice(&on_host::<u32>(&matrix.buffer)?)),
    })
}

pub(super) fn dequantize(matrix: &Matrix) -> Result<Output> {
    let (mut out, columns) = (Output::new(matrix.rows * matrix.columns, DType::F32)?, matrix.columns);
    with_bytes(matrix, |bytes| {
        out.fill(GRAIN.next_multiple_of(columns), &|start, out| {
            decode(matrix, bytes, start / columns, cast_slice_mut(out))
        });
    })?;
    Ok(out)
}

/// The vectors are f32, and there is no norm or gate. The sums are written a row of the matrix at a time.
pub(super) fn project(projection: &Projection, epilogue: &Program) -> Result<Output> {
    let (matrix @ &Matrix { rows, columns, .. }, count) = (&projection.matrix, projection.count());
    let (mut sums, vectors) = (Output::new(rows * count, DType::F32)?, on_host::<f32>(&projection.vectors)?);
    let arranged: Vec<_> = match matrix.format {
        Format::Quantized(quantization) if count < GEMM_VECTORS => {
            vectors.chunks_exact(columns).map(|vector| quantized::Vector::new(quantization, vector)).collect()
        }
        _ => Vec::new(),
    };
    with_bytes(matrix, |bytes| {
        threads::for_chunks(sums.elements_mut::<f32>(), PANEL.div_ceil(columns) * count, &|start, sums| {
            let (first, is_gemm) = (start / count, count >= GEMM_VECTORS);
            if !arranged.is_empty() {
                let (rows, mut work) =
                    (bytes[first * matrix.pitch()..].chunks_exact(matrix.pitch()), Default::default());
                for (sums, row) in sums.chunks_exact_mut(count).zip(rows) {
                    sums.iter_mut()
                        .zip(&arranged)
                        .for_each(|(sum, vector)| *sum = vector.times(cast_slice(row), &mut work));
                }
                return;
            }
            let mut values = vec![0.0; if is_gemm { sums.len() / count } else { 1 } * columns];
            if is_gemm {
                decode(matrix, bytes, first, &mut values);
                let factors = [&values[..], &vectors].map(|values| matmul::Matrix {
                    values,
                    stride: columns,
                    k_stride: 1,
                });
                return multiply_floats(factors, [sums.len() / count, count, columns], sums, count, false);
            }
            for (row, sums) in (first..).zip(sums.chunks_exact_mut(count)) {
                decode(matrix, bytes, row, &mut values);
                sums.iter_mut()
                    .zip(vectors.chunks_exact(columns))
                    .for_each(|(sum, vector)| *sum = dot(&values, vector));
            }
        });
    })?;
    match count {
        1 => map::finish(sums, DType::F32, epilogue),
        _ => map::run(&epilogue.finishing(sums.into_view([(count, 1), (rows, count)])?)),
    }
}
