//! Functions of one tensor. With `--nocapture` the sweep prints each function's worst error.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use warpweft_tensor::{DType, Device, f16};

use crate::{
    Outcome,
    reference::{Array, assert_exact, scalar::UNARY, ulps},
};

on_every_backend!(
    f32_special_values,
    f32_sweep,
    every_half,
    integers,
    whole_numbers_give_floats,
    nan_and_not
);

/// Fails with every function that passes its bound on `arguments`, and returns each one's worst error.
fn measure(arguments: &Array, device: &Device) -> warpweft_tensor::Result<Vec<String>> {
    let (tensor, dtype) = (arguments.on(device)?, arguments.dtype);
    let (mut faults, mut report) = (Vec::new(), Vec::new());
    for op in UNARY {
        let results = Array::read(&(op.run)(&tensor)?)?;
        assert_eq!((results.dtype, &results.shape), (dtype, &arguments.shape), "{}", op.name);
        let (mut worst, mut wrong) = ((0.0, 0.0), Vec::new());
        for (&x, &got) in arguments.values.iter().zip(&results.values) {
            let wanted = (op.float)(x);
            // These multiply `x` by a factor that may already have been flushed.
            let gated = ["silu", "gelu", "gelu_tanh"].contains(&op.name);
            if gated && got == 0.0 && (wanted / x).abs() < 2.0 * f64::from(f32::MIN_POSITIVE) {
                continue;
            }
            let bound = if x.is_finite() { (op.ulps)(x).min(1e3) } else { 0.0 };
            let bound = if dtype == DType::F16 { 0.5 + bound / 8192.0 } else { bound };
            // `sign` and `relu` may give either zero, as a maximum may.
            let flipped = got == 0.0 && wanted == 0.0 && got.to_bits() != wanted.to_bits();
            let error = ulps(got, wanted, dtype);
            if error > bound || (flipped && !["sign", "relu"].contains(&op.name)) {
                wrong.push(format!("{}({x:e}) is {got:e}, not {wanted:e}: {error:.1} ulp", op.name));
            }
            if error > worst.0 {
                worst = (error, x);
            }
        }
        faults.extend(wrong.iter().step_by(wrong.len() / 4 + 1).cloned());
        report.push(format!("{} {:.1} at {:.3e}", op.name, worst.0, worst.1));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(report)
}

fn f32_special_values(device: &Device) -> Outcome {
    let extremes = [f64::INFINITY, f32::MAX.into(), f32::MIN_POSITIVE.into(), 1e-30, 1e30, 1e10];
    let ties = [0.5, 1.5, 2.5, 0.499_999_97, 8_388_607.5, 8_388_609.0, 4_294_967_296.0];
    let seams =
        [0.0, 1.0, 0.6, FRAC_PI_4 - 1e-7, FRAC_PI_4, 10.0, 13.24, 45.0, 87.0, 88.5, 88.72, 88.73, 105.0, 1e3];
    let sizes = [&extremes[..], &ties, &seams].concat();
    let values: Vec<_> = sizes.iter().flat_map(|&size| [size, -size]).chain([f64::NAN]).collect();
    measure(&Array::vector(&values, DType::F32), device).map(drop)
}

fn f32_sweep(device: &Device) -> Outcome {
    let draw = |range, seed| Array::random(&[4000], DType::F32, range, seed);
    let parts = [
        draw(-1.0..1.0, 1),
        draw(-12.0..12.0, 2),
        draw(-100.0..100.0, 3),
        draw(0.999..1.001, 4),
        draw(-60.0..127.0, 5).map(f64::exp2),
        draw(-60.0..127.0, 6).map(|power| -power.exp2()),
        // The zeros and poles of the circular functions, where a sloppy reduction loses every digit.
        Array::counting(&[4000], DType::F32).map(|turns| turns * FRAC_PI_2),
    ];
    let report = measure(&Array::vector(&parts.map(|part| part.values).concat(), DType::F32), device)?;
    println!("worst errors on {device}, in ulp: {}", report.join(", "));
    Ok(())
}

fn every_half(device: &Device) -> Outcome {
    let halves: Vec<_> = (0..=u16::MAX).map(|bits| f16::from_bits(bits).into()).collect();
    measure(&Array::vector(&halves, DType::F16), device).map(drop)
}

fn integers(device: &Device) -> Outcome {
    let (least, most) = (f64::from(i32::MIN), f64::from(i32::MAX));
    let signed = |values: [f64; 5]| Array::vector(&values, DType::I32);
    let x = signed([least, -7.0, 0.0, 7.0, most]).on(device)?;
    assert_exact(&x.neg()?, &signed([least, 7.0, 0.0, -7.0, -most]), "neg");
    assert_exact(&x.abs()?, &signed([least, 7.0, 0.0, 7.0, most]), "abs");
    assert_exact(&x.sign()?, &signed([-1.0, -1.0, 0.0, 1.0, 1.0]), "sign");
    assert_exact(&x.relu()?, &signed([0.0, 0.0, 0.0, 7.0, most]), "relu");
    assert_exact(&x.square()?, &signed([0.0, 49.0, 0.0, 49.0, 1.0]), "square");
    assert_exact(&x.floor()?.ceil()?.round()?.trunc()?, &Array::read(&x)?, "rounding");

    let x = Array::vector(&[0.0, 7.0, u32::MAX.into()], DType::U32).on(device)?;
    assert_eq!(x.neg()?.to_vec::<u32>()?, [0, u32::MAX - 6, 1]);
    assert_eq!(x.abs()?.relu()?.to_vec::<u32>()?, [0, 7, u32::MAX]);
    assert_eq!(x.sign()?.to_vec::<u32>()?, [0, 1, 1]);
    Ok(())
}

fn whole_numbers_give_floats(device: &Device) -> Outcome {
    let from_recip_on = UNARY.iter().skip_while(|op| op.name != "recip");
    for dtype in [DType::U32, DType::I32, DType::Bool] {
        let values = Array::vector(&[0.0, 1.0, 4.0, 144.0], dtype);
        let x = values.on(device)?;
        for op in from_recip_on.clone() {
            assert_eq!((op.run)(&x)?.dtype(), DType::F32, "{} of {dtype}", op.name);
        }
        assert_exact(&x.sqrt()?, &values.map(f64::sqrt).typed(DType::F32), dtype);
    }
    Ok(())
}

fn nan_and_not(device: &Device) -> Outcome {
    let values = [f64::NAN, f64::INFINITY, 0.0, -f64::NAN, -1.0];
    for dtype in [DType::F32, DType::F16] {
        let flags = Array::vector(&values, dtype).on(device)?.is_nan()?.eval()?;
        assert_eq!(flags.to_vec::<bool>()?, [true, false, false, true, false]);
        assert_eq!(flags.not()?.to_vec::<bool>()?, [false, true, true, false, true]);
    }
    assert_eq!(Array::vector(&[0.0, -6.0], DType::I32).on(device)?.not()?.to_vec::<i32>()?, [-1, 5]);
    assert_eq!(Array::vector(&[0.0, 6.0], DType::U32).on(device)?.not()?.to_vec::<u32>()?, [!0, !6]);
    Ok(())
}
