//! Functions of several operands, promotion, broadcasting and operators.

use warpweft_tensor::{DType, Device, Result, Tensor, f16};

use crate::{
    Outcome,
    reference::{
        Array, DTYPES, assert_close, assert_exact,
        scalar::{ARITHMETIC, COMPARISONS},
        stored, ulps,
    },
};

on_every_backend!(
    floats,
    halves,
    exact_results_are_exact,
    fused_arithmetic_keeps_its_grouping,
    integers,
    bools,
    comparisons,
    broadcasting,
    promotion,
    numbers_meet_halves,
    operators,
    where_and_clamp,
);

fn fused_arithmetic_keeps_its_grouping(device: &Device) -> Outcome {
    let times = Tensor::from_vec(vec![1.7e9f32; 64], [64], device)?;
    let since = || times.sub(1.7e9);
    assert_eq!(since()?.add(30.0)?.to_vec::<f32>()?, [30.0; 64]);
    assert_eq!(since()?.add(1.0)?.mul(3.0)?.sum(0)?.to_vec::<f32>()?, [192.0]);
    let tiny = 2f32.powi(-80);
    assert_eq!(
        times.mul(2f32.powi(70))?.mul(tiny)?.mul(tiny)?.to_vec::<f32>()?,
        [1.7e9 * 2f32.powi(-90); 64]
    );
    Ok(())
}

fn special_values(dtype: DType) -> Vec<f64> {
    let sizes: &[f64] = match dtype {
        DType::F32 => {
            &[0.0, 1e-18, 0.1, 0.5, 1.0, 2.0, 3.0, 7.5, 17.0, 2000.0, 16_777_215.0, 1e18, f64::INFINITY]
        }
        DType::F16 => &[0.0, 6e-8, 6.1e-5, 0.1, 0.5, 1.0, 2.0, 3.0, 17.0, 2048.0, 65504.0, f64::INFINITY],
        _ => &[0.0, 1.0, 2.0, 3.0, 7.0, 31.0, 65536.0, 16_777_217.0, 2_147_483_647.0, 2_147_483_648.0, 5e9],
    };
    sizes.iter().flat_map(|&size| [size, -size]).chain([f64::NAN]).map(|x| stored(x, dtype)).collect()
}

/// Every pair of special values, and then ordinary ones.
fn pairs(dtype: DType) -> [Array; 2] {
    let special = Array::vector(&special_values(dtype), dtype);
    let count = special.values.len();
    [(special.reshape(&[count, 1]), 1), (special, 2)].map(|(values, seed)| {
        let ordinary = Array::random(&[3000], dtype, -20.0..20.0, seed);
        Array::vector(&[values.broadcast(&[count, count]).values, ordinary.values].concat(), dtype)
    })
}

fn measure([a, b]: &[Array; 2], device: &Device) -> Result<Vec<String>> {
    let (dtype, tensors) = (a.dtype, (a.on(device)?, b.on(device)?));
    let (mut faults, mut report) = (Vec::new(), Vec::new());
    for (op, float) in ARITHMETIC.iter().filter_map(|op| Some((op, op.float?))) {
        let results = Array::read(&(op.run)(&tensors.0, &tensors.1)?)?;
        assert_eq!((results.dtype, &results.shape), (dtype, &a.shape), "{}", op.name);
        let (mut worst, mut wrong) = (0f64, Vec::new());
        for ((&a, &b), &got) in a.values.iter().zip(&b.values).zip(&results.values) {
            let (wanted, bound) = (float(a, b), (op.ulps)(a, b));
            let bound = if dtype == DType::F16 { 0.5 + (1.0 + bound) / 8192.0 } else { bound };
            let flipped = got == 0.0 && wanted == 0.0 && got.to_bits() != wanted.to_bits();
            let error = ulps(got, wanted, dtype);
            if error > bound || (flipped && !["minimum", "maximum"].contains(&op.name)) {
                wrong.push(format!("{}({a:e}, {b:e}) is {got:e}, not {wanted:e}: {error:.1} ulp", op.name));
            }
            worst = worst.max(error);
        }
        faults.extend(wrong.iter().step_by(wrong.len() / 6 + 1).cloned());
        report.push(format!("{} {worst:.1}", op.name));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(report)
}

fn floats(device: &Device) -> Outcome {
    println!("worst errors on {device}, in ulp: {}", measure(&pairs(DType::F32), device)?.join(", "));
    Ok(())
}

fn halves(device: &Device) -> Outcome {
    measure(&pairs(DType::F16), device).map(drop)
}

fn exact_results_are_exact(device: &Device) -> Outcome {
    let a = Array::counting(&[3000], DType::F32).map(|x| x + 1.0);
    let b = Array::random(&[3000], DType::I32, 1.0..4000.0, 1).typed(DType::F32);
    assert_exact(&a.zip(&b, |a, b| a * b).on(device)?.div(b.on(device)?)?, &a, "div");
    assert_exact(&a.map(|a| a * a).on(device)?.sqrt()?, &a, "sqrt");

    let bases = Array::vector(&[-3.0, 10.0, 2.0, 2.0, 2.0, -2.0, 0.5, 4.0, -1.0], DType::F32);
    let powers = Array::vector(&[15.0, 7.0, 127.0, -126.0, -3.0, 33.0, 100.0, 0.5, 1e30], DType::F32);
    assert_exact(&bases.on(device)?.pow(powers.on(device)?)?, &bases.zip(&powers, f64::powf), "pow");
    Ok(())
}

fn integers(device: &Device) -> Outcome {
    for dtype in [DType::U32, DType::I32] {
        let [a, b] = pairs(dtype);
        let (x, y) = (a.on(device)?, b.on(device)?);
        let wrap =
            |wide: i64| if dtype == DType::U32 { f64::from(wide as u32) } else { f64::from(wide as i32) };
        for (op, integer) in ARITHMETIC.iter().filter_map(|op| Some((op, op.integer?))) {
            assert_exact(&(op.run)(&x, &y)?, &a.zip(&b, |a, b| wrap(integer(a as i64, b as i64))), op.name);
        }
        assert_close(&x.div(&y)?, &a.zip(&b, |a, b| a / b).typed(DType::F32), [3e-7, 0.0], "div");
    }
    Ok(())
}

fn bools(device: &Device) -> Outcome {
    let a = Tensor::from_slice(&[false, false, true, true, true], [5], device)?;
    let b = Tensor::from_slice(&[false, true, false, true, true], [5], device)?;
    for either in [a.or(&b)?, a.add(&b)?, a.maximum(&b)?] {
        assert_eq!(either.to_vec::<bool>()?, [false, true, true, true, true]);
    }
    for both in [a.and(&b)?, a.mul(&b)?, a.minimum(&b)?] {
        assert_eq!(both.to_vec::<bool>()?, [false, false, false, true, true]);
    }
    assert_eq!(a.xor(&b)?.to_vec::<bool>()?, [false, true, true, false, false]);
    Ok(())
}

fn comparisons(device: &Device) -> Outcome {
    for dtype in DTYPES {
        let [a, b] = pairs(dtype);
        let (x, y) = (a.on(device)?, b.on(device)?);
        for op in COMPARISONS {
            let wanted = a.zip(&b, op.float.expect("a comparison takes floats")).typed(DType::Bool);
            assert_exact(&(op.run)(&x, &y)?, &wanted, (op.name, dtype));
        }
    }
    Ok(())
}

fn broadcasting(device: &Device) -> Outcome {
    let shapes: [[&[usize]; 2]; 8] = [
        [&[], &[]],
        [&[5], &[]],
        [&[1], &[3, 1, 1]],
        [&[6, 8], &[8]],
        [&[6, 7], &[7]],
        [&[6, 1], &[1, 8]],
        [&[2, 1, 3, 1, 5], &[4, 1, 2, 1]],
        [&[300, 1], &[301]],
    ];
    for [a, b] in shapes {
        let (a, b) = (Array::counting(a, DType::F32), Array::random(b, DType::F32, -9.0..9.0, 1));
        assert_exact(&a.on(device)?.sub(b.on(device)?)?, &a.zip(&b, |a, b| a - b), (&a.shape, &b.shape));
    }
    Ok(())
}

fn promotion(device: &Device) -> Outcome {
    use DType::{Bool, F16, F32, I32, U32};
    let table = [
        (Bool, U32),
        (Bool, I32),
        (Bool, F16),
        (Bool, F32),
        (U32, F16),
        (U32, F32),
        (I32, F16),
        (I32, F32),
        (F16, F32),
    ];
    for (lower, higher) in table {
        let (a, b) = (Array::whole(&[9], higher, 1), Array::whole(&[9], lower, 2));
        assert_exact(&a.on(device)?.add(b.on(device)?)?, &a.zip(&b, |a, b| a + b), (lower, higher));
        assert_eq!(b.on(device)?.add(a.on(device)?)?.dtype(), higher);
    }
    let with_numbers = [(Bool, I32, F32), (U32, U32, F32), (I32, I32, F32), (F16, F16, F16), (F32, F32, F32)];
    for (dtype, with_integer, with_float) in with_numbers {
        let values = Array::whole(&[9], dtype, 3);
        let x = values.on(device)?;
        assert_exact(&x.add(2)?, &values.map(|x| x + 2.0).typed(with_integer), dtype);
        assert_exact(&x.add(0.5)?, &values.map(|x| x + 0.5).typed(with_float), dtype);
        assert_eq!(x.add(true)?.dtype(), dtype);
    }
    Ok(())
}

fn numbers_meet_halves(device: &Device) -> Outcome {
    let x = Array::vector(&[0.1, 2048.0], DType::F16).on(device)?;
    assert_eq!(x.eq(0.1)?.to_vec::<bool>()?, [true, false]);
    // The number is no half, and would be infinite as one.
    assert_eq!(x.div(131_072.0)?.to_vec::<f16>()?[1].to_f32(), 1.0 / 64.0);
    // Each step rounds, fused or not: 2049 is no half.
    assert_eq!(x.add(1.0)?.add(1.0)?.to_vec::<f16>()?[1].to_f32(), 2048.0);
    Ok(())
}

fn operators(device: &Device) -> Outcome {
    let a = Tensor::from_slice(&[7, -7, 12], [3], device)?;
    let b = Tensor::from_slice(&[2, 3, -5], [3], device)?;
    let read = |result: Result<Tensor>| result?.to_vec::<i32>();
    assert_eq!(read(&a + &b)?, [9, -4, 7]);
    assert_eq!(read(a.clone() - &b)?, [5, -10, 17]);
    assert_eq!(read(&a * b.clone())?, [14, -21, -60]);
    assert_eq!(read(&a % &b)?, [1, 2, -3]);
    assert_eq!(read(&a & &b)?, [7 & 2, -7 & 3, 12 & -5]);
    assert_eq!(read(&a | &b)?, [7 | 2, -7 | 3, 12 | -5]);
    assert_eq!(read(&a ^ &b)?, [7 ^ 2, -7 ^ 3, 12 ^ -5]);
    assert_eq!(read(-&a)?, [-7, 7, -12]);
    assert_eq!(read(!a.clone())?, [-8, 6, -13]);
    assert_eq!(read(10 - &a)?, [3, 17, -2]);
    assert_eq!((&a / 2)?.to_vec::<f32>()?, [3.5, -3.5, 6.0]);
    assert_eq!((15.0 / b)?.to_vec::<f32>()?, [7.5, 5.0, -3.0]);
    Ok(())
}

fn where_and_clamp(device: &Device) -> Outcome {
    let mask = Array::whole(&[3, 1, 7], DType::Bool, 1);
    for dtype in DTYPES {
        let (a, b) = (Array::whole(&[5, 1], dtype, 2), Array::whole(&[3, 5, 7], dtype, 3));
        let wanted =
            Array::from_fn(&b.shape, dtype, |at| if mask.at(at) == 1.0 { a.at(at) } else { b.at(at) });
        assert_exact(&mask.on(device)?.where_cond(a.on(device)?, b.on(device)?)?, &wanted, dtype);
    }
    assert_exact(
        &mask.on(device)?.where_cond(3, 5)?,
        &mask.map(|x| 5.0 - 2.0 * x).typed(DType::I32),
        "numbers",
    );

    let values = Array::vector(&[f64::NEG_INFINITY, -1.0, 0.5, 3.0, f64::NAN], DType::F32);
    let x = values.on(device)?;
    assert_exact(&x.clamp(-1.0, 2.0)?, &values.map(|x| x.clamp(-1.0, 2.0)), "clamp");
    let cleaned = values.map(|x| if x.is_nan() { 0.0 } else { x });
    assert_exact(&x.is_nan()?.where_cond(0.0, &x)?, &cleaned, "the branch not taken");
    Ok(())
}
