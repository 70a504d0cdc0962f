//! Small inputs that broke other libraries.

use warpweft_tensor::{DType, Device, Tensor, f16};

use crate::{
    Outcome,
    reference::{Array, assert_close, assert_exact},
};

on_every_backend!(
    more_batches_than_a_grid_axis_holds,
    a_sum_of_more_tensors_than_bindings,
    saturated_activations,
    powers_of_negative_bases,
    a_half_dot_that_overflows_f16,
    softmax_after_a_fused_fill,
    max_with_a_nan,
    where_broadcasts_its_operands_to_the_mask,
    scalars_keep_their_bits,
);

fn more_batches_than_a_grid_axis_holds(device: &Device) -> Outcome {
    let a = Tensor::ones([300, 300, 4, 5], DType::F32, device)?;
    let product = a.matmul(&Tensor::ones([300, 300, 5, 6], DType::F32, device)?)?;
    assert_exact(&product, &Array::from_fn(&[300, 300, 4, 6], DType::F32, |_| 5.0), "fives");
    Ok(())
}

fn a_sum_of_more_tensors_than_bindings(device: &Device) -> Outcome {
    let all = Array::whole(&[32, 12], DType::F32, 1);
    let terms = || (0..32).map(|row| all.narrow(0, row, 1).on(device));
    let chain = terms().reduce(|sum, term| sum? + term?).expect("there are terms")?;
    assert_exact(&chain, &all.sum(&[0]), "a chain");
    let mut level = terms().collect::<Result<Vec<_>, _>>()?;
    while level.len() > 1 {
        level = level.chunks(2).map(|pair| &pair[0] + &pair[1]).collect::<Result<_, _>>()?;
    }
    assert_exact(&level[0].sum_keepdim(1)?, &all.sum(&[0, 1]), "a tree, into a reduction");
    Ok(())
}

fn saturated_activations(device: &Device) -> Outcome {
    assert_eq!(Tensor::from_slice(&[45f32, 1000.0], [2], device)?.tanh()?.to_vec::<f32>()?, [1.0; 2]);
    let x = Tensor::from_slice(&[-13.24f32; 2], [2], device)?;
    for gelu in [x.gelu()?, x.gelu_tanh()?] {
        assert_close(&gelu, &Array::vector(&[0.0; 2], DType::F32), [0.0, 1e-30], "gelu");
    }
    Ok(())
}

fn powers_of_negative_bases(device: &Device) -> Outcome {
    let x = Tensor::from_slice(&[-2f32, -2000.0], [2], device)?;
    assert_eq!(x.pow(3)?.to_vec::<f32>()?[0], -8.0);
    assert_eq!(x.pow(2.0)?.to_vec::<f32>()?[1], 4e6);
    Ok(())
}

fn a_half_dot_that_overflows_f16(device: &Device) -> Outcome {
    let eights = Tensor::full([4096], f16::from_f32(8.0), device)?;
    assert_eq!(eights.matmul_wide(&eights)?.to_scalar::<f32>()?, 262_144.0);
    Ok(())
}

fn softmax_after_a_fused_fill(device: &Device) -> Outcome {
    let scores = Array::random(&[2, 9, 9], DType::F32, -4.0..4.0, 1);
    let causal = Array::from_fn(&[9, 9], DType::Bool, |at| (at[1] <= at[0]).into());
    for fill in [-10_000.0, f64::NEG_INFINITY] {
        let weights = causal.on(device)?.where_cond(scores.on(device)?, fill)?.softmax(-1)?;
        let wanted = scores.zip(&causal, |score, seen| if seen == 1.0 { score } else { fill }).softmax(2);
        assert_close(&weights, &wanted, [4e-6, 0.0], fill);
        assert_close(&weights.sum(-1)?, &Array::from_fn(&[2, 9], DType::F32, |_| 1.0), [1e-6, 0.0], fill);
    }
    Ok(())
}

fn max_with_a_nan(device: &Device) -> Outcome {
    assert!(Tensor::from_slice(&[1.0, f32::NAN, 3.0], [3], device)?.max(0)?.to_scalar::<f32>()?.is_nan());
    Ok(())
}

fn where_broadcasts_its_operands_to_the_mask(device: &Device) -> Outcome {
    let (a, b) = (Tensor::from_slice(&[1f32], [1], device)?, Tensor::from_slice(&[2f32], [1], device)?);
    assert_eq!(
        Tensor::from_slice(&[true, false], [2], device)?.where_cond(a, b)?.to_vec1::<f32>()?,
        [1.0, 2.0]
    );
    Ok(())
}

fn scalars_keep_their_bits(device: &Device) -> Outcome {
    let mask = Tensor::from_slice(&[true, false], [2], device)?;
    for scalar in [f32::MIN, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -0.0] {
        assert_eq!(mask.where_cond(scalar, 1.0)?.to_vec::<f32>()?[0].to_bits(), scalar.to_bits());
        assert_eq!(Tensor::full([2], scalar, device)?.to_vec::<f32>()?[1].to_bits(), scalar.to_bits());
    }
    Ok(())
}
