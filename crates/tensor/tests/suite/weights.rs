//! Quantised and plain weights, and products with them.

use warpweft_tensor::{DType, Device, Quantization, Tensor, Weights, runtime::GpuConfig};

use crate::{
    Outcome,
    backends::{BASELINE, GPU, open},
    reference::{
        Array, assert_close, assert_exact, assert_fails,
        blocks::{check_product, floats, shuffled},
        products::{is_software, offered},
    },
};

on_every_backend!(every_format_decodes_as_gguf_does, plain_weights, refusals);
on_own_gpus!(a_feed_forward_layer_is_two_dispatches, weights_span_bindings);
stamp!(products_in_every_format: cpu &Device::cpu(), gpu &GPU, baseline &BASELINE);
stamp!(every_configuration: gpu &GPU, baseline &BASELINE);

fn every_format_decodes_as_gguf_does(device: &Device) -> Outcome {
    for &format in Quantization::ALL {
        // Five blocks of 32 leave half a word of scales over.
        let (weights, values) = shuffled(format, [7, 5 * format.block_len()], device)?;
        assert_exact(&weights.to_tensor()?, &values, format);
        let ids = Array::vector(&[6.0, 0.0, 6.0], DType::U32);
        assert_exact(&weights.rows(&ids.on(device)?)?, &values.take(0, &ids), format);
    }
    Ok(())
}

#[test]
fn quantising_rounds_as_gguf_does() -> Outcome {
    for format in [Quantization::Q4_0, Quantization::Q8_0] {
        let weights = Weights::quantize(&floats("floats"), format, [2, 256], &Device::cpu())?;
        assert_eq!(weights.to_tensor()?.to_vec::<f32>()?, floats(&format!("{format}.rounded")), "{format}");
        assert_eq!(weights.bytes(), 16 * format.block_bytes() as u64);
    }
    Ok(())
}

fn products_in_every_format(device: &Device) -> Outcome {
    // A software driver's two profiles share the formats out.
    let is_ours = |turn: usize| !is_software(device) || turn.is_multiple_of(2) == (*device == *GPU);
    for (turn, &format) in Quantization::ALL.iter().enumerate() {
        let matrix = shuffled(format, [37, 3 * format.block_len()], device)?;
        is_ours(turn).then(|| check_product(&matrix, 1, DType::F32, None)).transpose()?;
        is_ours(turn + 1).then(|| check_product(&matrix, 5, DType::F32, None)).transpose()?;
    }
    check_product(&shuffled(Quantization::Q4_0, [9, 64], device)?, 2, DType::F16, None)
}

fn every_configuration(device: &Device) -> Outcome {
    let matrix = shuffled(Quantization::Q5K, [21, 256 * 35], device)?;
    for count in [1, 3] {
        check_product(&matrix, count, DType::F32, None)?;
        let names = offered();
        let names = &names[if is_software(device) { names.len() - 1 } else { 0 }..];
        names.iter().try_for_each(|&name| check_product(&matrix, count, DType::F32, Some(name)))?;
    }
    Ok(())
}

fn plain_weights(device: &Device) -> Outcome {
    for (dtype, columns, count) in
        [(DType::F32, 44, 1), (DType::F16, 72, 1), (DType::BF16, 72, 1), (DType::BF16, 13, 5)]
    {
        let values = Array::random(&[11, columns], dtype, -1.0..1.0, 1);
        check_product(&(Weights::new(&values.on(device)?)?, values), count, DType::F32, None)?;
    }
    Ok(())
}

fn a_feed_forward_layer_is_two_dispatches(config: GpuConfig) -> Outcome {
    let (device, gpu) = open(config);
    let ((up, up_values), (down, down_values)) = (
        shuffled(Quantization::Q4_0, [2 * 96, 64], &device)?,
        shuffled(Quantization::Q8_0, [64, 96], &device)?,
    );
    let [x, gain] = [1, 2].map(|seed| Array::random(&[1, 64], DType::F32, -9.0..9.0, seed));
    let root = (x.map(|x| x * x).mean(&[1]).values[0] + 0.5).sqrt();
    let wide = x.zip(&gain, |x, gain| x / root * gain).matmul(&up_values.t());
    let gated = wide
        .narrow(1, 0, 96)
        .zip(&wide.narrow(1, 96, 96), |gate, value| gate / (1.0 + (-gate).exp()) * value);
    let wanted = gated.matmul(&down_values.t()).zip(&x, |a, b| a + b);

    let (x, gain) = (x.on(&device)?, gain.on(&device)?.flatten()?);
    let got = (x.rms_norm(Some(&gain), 0.5)?.linear(&up)?.swiglu()?.linear(&down)? + &x)?;
    assert_close(&got, &wanted, [1e-6, 1e-6], "fused");
    assert_eq!(gpu.stats().dispatches, 2);
    Ok(())
}

fn weights_span_bindings(config: GpuConfig) -> Outcome {
    let device = open(config.max_binding_bytes(4096)).0;
    let ((first, top), bottom) =
        (shuffled(Quantization::Q4_0, [70, 256], &device)?, Array::whole(&[11, 256], DType::F16, 1));
    let weights = Weights::cat(&[first, Weights::new(&bottom.on(&device)?)?])?;
    let values = Array::vector(&[top.values, bottom.values].concat(), DType::F32).reshape(&[81, 256]);
    let ids = Array::vector(&[80.0, 0.0, 28.0, 69.0, 70.0], DType::U32);
    assert_exact(&weights.rows(&ids.on(&device)?)?, &values.take(0, &ids), "rows");
    assert_fails(
        weights.rows(&Tensor::from_slice(&[81u32], [1], &device)?)?.to_vec::<f32>(),
        "index 81 is out of range",
    );
    let matrix = (weights, values);
    [1, 6].into_iter().try_for_each(|count| check_product(&matrix, count, DType::F32, None))
}

#[test]
fn the_gradient_reaches_the_vectors() -> Outcome {
    let (weights, values) = shuffled(Quantization::Q4_1, [3, 32], &Device::cpu())?;
    let x = Tensor::zeros([32], DType::F32, &Device::cpu())?.tracked()?;
    let gradients = x.linear(&weights)?.sum(..)?.backward()?;
    assert_close(
        gradients.get(&x).unwrap(),
        &values.sum(&[0]).reshape(&[32]),
        [1e-6, 1e-8],
        "the sums of the columns",
    );
    Ok(())
}

fn refusals(device: &Device) -> Outcome {
    use Quantization::{Q4_0, Q4K};
    assert_fails(
        Weights::from_blocks(&[0; 17], Q4_0, [1, 32], device),
        "Q4_0 [1, 32] takes 18 bytes, not 17",
    );
    assert_fails(Weights::from_blocks(&[], Q4K, [1, 32], device), "Q4_K needs rows of a multiple of 256");
    assert_fails(Weights::from_blocks(&[], Q4K, [0, 256], device), "is empty");
    assert_fails(Weights::quantize(&[0.0; 256], Q4K, [1, 256], device), "Q4_K can be read but not made");
    assert_fails(Weights::quantize(&[f32::NAN; 32], Q4_0, [1, 32], device), "element 0 is NaN");
    assert_fails(Weights::quantize(&[1e6; 32], Q4_0, [1, 32], device), "Q4_0 cannot hold");
    let weights = Weights::quantize(&[0.0; 32], Q4_0, [1, 32], device)?;
    assert_fails(Tensor::zeros([31], DType::F32, device)?.linear(&weights), "vectors of 32");
    assert_fails(Weights::new(&Tensor::zeros([2, 2], DType::I32, device)?), "not a matrix of f32");
    assert_eq!(Tensor::zeros([0, 32], DType::F32, device)?.linear(&weights)?.shape(), [0, 1]);
    Ok(())
}
