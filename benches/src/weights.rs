//! The cases of products with quantised weights. A run goes through eight matrices, so that none is still in the GPU's cache.

use std::cell::RefCell;

use warpweft_tensor::{DType, Device, Quantization, Tensor, Weights};

use crate::{Case, Failure, case::values, random_gguf::random_blocks};

const MATRICES: usize = 8;
const ROWS: usize = 14336;
const COLUMNS: usize = 4096;

/// `count` vectors by each matrix: one in f32, or many in f16.
pub(crate) fn products(device: &Device, format: Quantization, count: usize) -> Result<Case, Failure> {
    let blocks = random_blocks(format, ROWS * COLUMNS);
    let matrix = |device| Weights::from_blocks(&blocks, format, [ROWS, COLUMNS], device);
    let matrices = (0..MATRICES).map(|_| matrix(device)).collect::<Result<Vec<_>, _>>()?;
    let x = Tensor::randn([count, COLUMNS], device)?
        .cast(if count == 1 { DType::F32 } else { DType::F16 })?
        .eval()?;
    // The tests hold the CPU's decoding to gguf's.
    let (vectors, weights) = (values(&x)?, values(&matrix(&Device::cpu())?.to_tensor()?)?);
    let expected = move |i: usize| {
        let pairs = vectors[i / ROWS * COLUMNS..].iter().zip(&weights[i % ROWS * COLUMNS..][..COLUMNS]);
        pairs.map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
    };
    let run = move || matrices.iter().try_fold(x.clone(), |_, matrix| x.linear(matrix)?.eval());
    Ok(Case::new(run, expected).tolerance(if count == 1 { 1e-4 } else { 2e-3 }))
}

/// Copies that between their reads and their writes move as many bytes as the Q4_0 matrices hold.
pub(crate) fn copies(device: &Device) -> Result<Case, Failure> {
    let len = ROWS * COLUMNS / 32 * Quantization::Q4_0.block_bytes() / 2 / size_of::<f32>();
    let sources =
        (0..MATRICES).map(|_| Tensor::randn([len], device)?.eval()).collect::<Result<Vec<_>, _>>()?;
    let (last, results) = (values(&sources[MATRICES - 1])?, RefCell::new(sources.clone()));
    let run = move || {
        // Holding the results gives each copy a target of its own.
        let mut results = results.borrow_mut();
        for (result, source) in results.iter_mut().zip(&sources) {
            *result = source.neg()?.eval()?;
        }
        Ok::<_, Failure>(results[MATRICES - 1].clone())
    };
    Ok(Case::new(run, move |i| (-last[i]).into()))
}
