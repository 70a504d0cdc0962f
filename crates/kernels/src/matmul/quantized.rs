//! A matrix product whose right factor stays quantised until it is staged.

use warpweft_runtime::{Buffer, Gpu, Result};

use super::{Factor, Operands, Product, Right, factor::Access, plan::Plan};
use crate::{DType, Program, Projection, bind::word, map};

/// Runs `projection`, which has been checked and aligned. Vectors in f16 may run on matrix units, for which the weights are
/// rounded to f16.
pub(crate) fn by_quantized(gpu: &Gpu, projection: &Projection, epilogue: &Program) -> Result<Buffer<u8>> {
    let (Projection { vectors, dtype, matrix, .. }, k) = (projection, projection.matrix.columns);
    word(epilogue.len)?;
    let factor = |buffer: &Buffer<u8>, dtype| Factor {
        buffer: buffer.clone(),
        dtype,
        offset: 0,
        stride: k,
        k_stride: 1,
    };
    let decoded = if *dtype == DType::F16 { DType::F16 } else { DType::F32 };
    let product = Product {
        m: projection.count(),
        n: matrix.rows,
        k,
        factors: [factor(vectors, *dtype), factor(&matrix.buffer, decoded)],
        batch: Default::default(),
        out_stride: matrix.rows,
    };
    let operands = Operands {
        buffers: [vectors.clone(), matrix.buffer.clone()],
        access: [Access { along_k: true, vector: true }; 2],
        right: Right::Planes(projection),
    };
    let launch = |gpu: &Gpu, plan: &Plan| {
        map::finished(gpu, epilogue, DType::F32, |epilogue| {
            super::multiply(gpu, &product, plan, &operands, epilogue)
        })
    };
    launch(gpu, &Plan::new(gpu, &product, operands.right, epilogue, |gpu, plan| launch(gpu, plan).map(drop))?)
}
