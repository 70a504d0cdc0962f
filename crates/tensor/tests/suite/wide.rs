//! The 64-bit types over their whole range, against Rust's own arithmetic; and the rounding of bf16.

use fastrand::Rng;
use warpweft_tensor::{DType, Device, Result, Tensor, bf16};

use crate::{
    Outcome,
    reference::{Array, assert_fails, products::Case, ulps},
};

on_every_backend!(
    long_arithmetic,
    long_casts,
    doubles_keep_full_precision_or_are_refused,
    brains_round_to_even,
    mixed_types_promote
);

fn longs(seed: u64) -> Vec<i64> {
    let mut rng = Rng::with_seed(seed);
    let edges = [
        0,
        1,
        -1,
        2,
        i64::MIN,
        i64::MAX,
        1 << 32,
        (1 << 32) - 1,
        -(1 << 32),
        1 << 31,
        (1 << 40) + (1 << 16),
        (1 << 40) + (1 << 16) + 1,
    ];
    edges.into_iter().chain((0..53).map(|_| rng.i64(..) >> rng.u32(..64))).collect()
}

fn long_arithmetic(device: &Device) -> Outcome {
    fn floor_div(a: i64, b: i64) -> i64 {
        if b == 0 {
            0
        } else {
            (i128::from(a) * i128::from(b.signum())).div_euclid(i128::from(b).abs()) as i64
        }
    }
    type Row = (&'static str, fn(&Tensor, &Tensor) -> Result<Tensor>, fn(i64, i64) -> i64);
    let table: [Row; 9] = [
        ("add", |a, b| a + b, i64::wrapping_add),
        ("sub", |a, b| a - b, i64::wrapping_sub),
        ("mul", |a, b| a * b, i64::wrapping_mul),
        ("floor_div", |a, b| a.floor_div(b), floor_div),
        (
            "rem",
            |a, b| a % b,
            |a, b| if b == 0 { 0 } else { a.wrapping_sub(floor_div(a, b).wrapping_mul(b)) },
        ),
        ("pow", |a, b| a.pow((b & 127)?), |a, b| a.wrapping_pow(b as u32 & 127)),
        ("minimum", |a, b| a.minimum(b), i64::min),
        ("le", |a, b| a.le(b)?.cast(DType::I64), |a, b| (a <= b).into()),
        (
            "unary",
            |a, b| (a.abs()? ^ b.sign()?)? ^ b.neg()?.relu()?,
            |a, b| a.wrapping_abs() ^ b.signum() ^ b.wrapping_neg().max(0),
        ),
    ];
    let (left, right) = (longs(1), longs(2));
    let (a, b) = (Tensor::from_slice(&left, [65, 1], device)?, Tensor::from_slice(&right, [65], device)?);
    for (name, op, wanted) in table {
        for (at, found) in op(&a, &b)?.to_vec::<i64>()?.into_iter().enumerate() {
            let (a, b) = (left[at / 65], right[at % 65]);
            assert_eq!(found, wanted(a, b), "{name} of {a} and {b}");
        }
    }
    assert_eq!(b.sum(0)?.to_scalar::<i64>()?, right.iter().fold(0i64, |sum, &x| sum.wrapping_add(x)));
    assert_eq!(
        b.matmul(&a)?.to_vec::<i64>()?,
        [left.iter().zip(&right).fold(0i64, |sum, (&a, &b)| sum.wrapping_add(a.wrapping_mul(b)))]
    );
    assert_eq!(
        Tensor::arange(i64::MAX - 5, i64::MAX, 2, device)?.to_vec::<i64>()?,
        [i64::MAX - 5, i64::MAX - 3, i64::MAX - 1]
    );
    Ok(())
}

fn long_casts(device: &Device) -> Outcome {
    let values = longs(3);
    let x = Tensor::from_slice(&values, [65], device)?;
    let floats: Vec<f32> = values.iter().map(|&x| x as f32).collect();
    assert_eq!(x.cast(DType::F32)?.to_vec::<f32>()?, floats);
    assert_eq!(x.cast(DType::U8)?.to_vec::<u8>()?, values.iter().map(|&x| x as u8).collect::<Vec<_>>());
    let floats = [&floats[..], &[f32::NAN, f32::INFINITY, -1e30, -2.75, 0.5, 255.9, 300.0]].concat();
    let y = Tensor::from_slice(&floats, [floats.len()], device)?;
    assert_eq!(y.cast(DType::I64)?.to_vec::<i64>()?, floats.iter().map(|&x| x as i64).collect::<Vec<_>>());
    assert_eq!(y.cast(DType::U8)?.to_vec::<u8>()?, floats.iter().map(|&x| x as u8).collect::<Vec<_>>());
    if device.supports(DType::F64) {
        let doubles = x.cast(DType::F64)?.eval()?;
        assert_eq!(doubles.to_vec::<f64>()?, values.iter().map(|&x| x as f64).collect::<Vec<_>>());
        assert_eq!(
            doubles.cast(DType::I64)?.to_vec::<i64>()?,
            values.iter().map(|&x| x as f64 as i64).collect::<Vec<_>>()
        );
    }
    Ok(())
}

fn doubles_keep_full_precision_or_are_refused(device: &Device) -> Outcome {
    if !device.supports(DType::F64) {
        assert_fails(Tensor::from_slice(&[1.0f64], [1], device), "has no f64");
        assert_fails(Tensor::ones([1], DType::F32, device)?.cast(DType::F64), "cast: ");
        assert_fails(Tensor::full([1], 1f64, &Device::cpu())?.to_device(device), "has no f64");
        return Ok(());
    }
    let mut rng = Rng::with_seed(5);
    let edges = [0.0, 1.0, 1.0 + 1e-15, 0.17, 709.7, 709.8, 745.0, 1e-310, 1e300, f64::INFINITY, f64::NAN];
    let sizes: Vec<f64> =
        edges.into_iter().chain((0..2000).map(|_| 10f64.powf(rng.f64() * 8.0 - 5.2))).collect();
    let values: Vec<f64> = sizes.iter().flat_map(|&size| [size, -size]).collect();
    let x = Tensor::from_slice(&values, [values.len()], device)?;
    type Row = (&'static str, fn(&Tensor) -> Result<Tensor>, fn(f64) -> f64);
    let table: [Row; 8] = [
        ("exp", Tensor::exp, f64::exp),
        ("log", Tensor::log, f64::ln),
        ("tanh", Tensor::tanh, f64::tanh),
        ("sqrt", Tensor::sqrt, f64::sqrt),
        ("log1p", Tensor::log1p, f64::ln_1p),
        ("expm1", Tensor::expm1, f64::exp_m1),
        ("round", Tensor::round, f64::round_ties_even),
        ("arithmetic", |x| ((x + 1e9)? - 1e9)? / 0.1, |x| ((x + 1e9) - 1e9) / 0.1),
    ];
    for (name, op, wanted) in table {
        for (found, &x) in op(&x)?.to_vec::<f64>()?.into_iter().zip(&values) {
            assert!(
                ulps(found, wanted(x), DType::F64) <= 8.0,
                "{name} of {x:e} is {found:e}, not {:e}",
                wanted(x)
            );
        }
    }
    for [m, k, n] in [[70, 36, 68], [3, 2001, 5]] {
        Case::new(&[m, k], &[k, n]).of([DType::F64, DType::F32]).with_bias_and_relu().check(device)?;
    }
    let near_one = Array::vector(&[1.0 + 1e-12], DType::F64).on(device)?;
    assert_eq!(near_one.matmul(&near_one)?.to_scalar::<f64>()?, (1.0 + 1e-12) * (1.0 + 1e-12));
    Ok(())
}

fn brains_round_to_even(device: &Device) -> Outcome {
    let mut rng = Rng::with_seed(6);
    let edges = [0x3f80_8000, 0x3f81_8000, 0x3f80_8001, 0x7f7f_ffff, 0x7f80_0000, 0xff80_0001];
    let values: Vec<f32> =
        edges.into_iter().chain((0..999).map(|_| rng.u32(..) | 1 << 24)).map(f32::from_bits).collect();
    let rounded = Tensor::from_slice(&values, [values.len()], device)?.cast(DType::BF16)?.to_vec::<bf16>()?;
    for (found, wanted) in rounded.into_iter().zip(values.into_iter().map(bf16::from_f32)) {
        assert!(found == wanted || (found.is_nan() && wanted.is_nan()), "{found} is not {wanted}");
    }
    Ok(())
}

fn mixed_types_promote(device: &Device) -> Outcome {
    let sum = (Tensor::full([1], u32::MAX, device)? + Tensor::full([1], 1i32, device)?)?;
    assert_eq!(sum.to_vec::<i64>()?, [1 << 32]);
    for (a, b, both) in [
        (DType::F16, DType::BF16, DType::F32),
        (DType::U8, DType::I32, DType::I32),
        (DType::I64, DType::F16, DType::F16),
    ] {
        assert_eq!((Tensor::ones([1], a, device)? * Tensor::ones([1], b, device)?)?.dtype(), both);
    }
    Ok(())
}
