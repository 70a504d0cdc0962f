//! Quantised matrices whose values are known, from the blocks that `fixtures/blocks.py` had gguf decode.

use std::io::Cursor;

use warpweft_tensor::{DType, Device, Quantization, Result, Weights, io::safetensors::Reader};

use super::{Array, assert_close, products::evaluate_with};

fn bytes(name: &str) -> Vec<u8> {
    let file = Cursor::new(include_bytes!("../../fixtures/blocks.safetensors"));
    Reader::new(file).unwrap().read(name).unwrap().into_bytes()
}

pub(crate) fn floats(name: &str) -> Vec<f32> {
    bytes(name).as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}

/// A matrix of the fixture's blocks in a random order, and its values.
pub(crate) fn shuffled(format: Quantization, shape: [usize; 2], device: &Device) -> Result<(Weights, Array)> {
    let (blocks, decoded) = (bytes(&format!("{format}.blocks")), floats(&format!("{format}.values")));
    let pairs: Vec<_> = blocks.chunks(format.block_bytes()).zip(decoded.chunks(format.block_len())).collect();
    let (mut rng, mut bytes, mut values) = (fastrand::Rng::with_seed(1), Vec::new(), Vec::new());
    for _ in 0..shape[0] * shape[1] / format.block_len() {
        let (block, decoded) = rng.choice(&pairs).unwrap();
        bytes.extend_from_slice(block);
        values.extend(decoded.iter().copied().map(f64::from));
    }
    Ok((
        Weights::from_blocks(&bytes, format, shape, device)?,
        Array::vector(&values, DType::F32).reshape(&shape),
    ))
}

/// Checks the product of `count` random vectors of `dtype` with `weights`, under `configuration` if there is one.
pub(crate) fn check_product(
    (weights, values): &(Weights, Array),
    count: usize,
    dtype: DType,
    configuration: Option<&'static str>,
) -> Result<()> {
    let x = Array::random(&[count, values.shape[1]], dtype, -1.0..1.0, 2);
    let got = evaluate_with(configuration, || x.on(weights.device())?.linear(weights))?;
    let wanted = x.matmul(&values.t()).typed(DType::F32);
    let rounds_weights = dtype == DType::F16 && count > 1 && weights.suits_matrix_units();
    let size = wanted.values.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
    assert_close(
        &got,
        &wanted,
        [0.0, size * if rounds_weights { 2e-3 } else { 4e-6 }],
        (weights, count, configuration),
    );
    Ok(())
}
