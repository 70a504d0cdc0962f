//! Conversions between dtypes.

use warpweft_tensor::{DType, Device, Tensor, f16};

use crate::{
    Outcome,
    reference::{Array, DTYPES, Place, assert_exact},
};

on_every_backend!(every_pair_of_dtypes, halves_round_to_even, halves_keep_their_bits);

fn every_pair_of_dtypes(device: &Device) -> Outcome {
    let small = [0.0, 1e-30, 6e-8, 0.9, 1.0, 2.5, 255.0, 256.0, 2049.0, 2051.0, 65504.0, 65519.0, 65520.0];
    let large =
        [16_777_217.0, 2_147_483_520.0, 2_147_483_648.0, 4_294_967_040.0, 4_294_967_296.0, f64::INFINITY];
    let values: Vec<_> =
        small.iter().chain(&large).flat_map(|&size| [size, -size]).chain([f64::NAN]).collect();
    for from in DTYPES {
        let source = Array::vector(&values, from);
        for to in DTYPES {
            let wanted = match to {
                _ if from.is_float() => source.clone(),
                DType::U32 => source.map(|x| (x as i64 as u32).into()),
                DType::I32 => source.map(|x| (x as i64 as i32).into()),
                DType::U8 => source.map(|x| (x as i64 as u8).into()),
                _ => source.clone(),
            };
            assert_exact(&source.on(device)?.cast(to)?, &wanted.cast(to), (from, to));
        }
    }
    Ok(())
}

/// The midpoint of every two neighbouring halves, and the floats on each side of it.
fn halves_round_to_even(device: &Device) -> Outcome {
    let half = |bits: u16| if bits == 0x7c00 { 65536.0 } else { f16::from_bits(bits).to_f32() };
    let ties = (0..0x7c00).map(|bits| (half(bits) + half(bits + 1)) / 2.0);
    let values: Vec<_> =
        ties.flat_map(|tie| [tie.next_down(), tie, tie.next_up(), -tie]).map(f64::from).collect();
    let source = Array::vector(&values, DType::F32);
    let (x, wanted) = (source.on(device)?, source.cast(DType::F16));
    assert_exact(&x.cast(DType::F16)?, &wanted, "stored");
    assert_exact(&x.cast(DType::F16)?.cast(DType::F32)?, &wanted.typed(DType::F32), "fused");
    Ok(())
}

fn halves_keep_their_bits(device: &Device) -> Outcome {
    let halves: Vec<_> = (0..=u16::MAX).map(f16::from_bits).filter(|half| !half.is_nan()).collect();
    let widened = Tensor::from_slice(&halves, [halves.len()], device)?.cast(DType::F32)?.to_vec::<f32>()?;
    let source = Array::vector(&halves.iter().map(|half| half.to_f64()).collect::<Vec<_>>(), DType::F16);
    let copied = source.placed(Place::STRIDED, device)?.to_vec::<f16>()?;
    for (at, half) in halves.iter().enumerate() {
        assert_eq!(widened[at].to_bits(), half.to_f32().to_bits(), "{half} widened");
        assert_eq!(copied[at].to_bits(), half.to_bits(), "{half} copied");
    }
    Ok(())
}
