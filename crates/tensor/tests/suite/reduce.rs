//! Sums, means, minima and maxima.

use warpweft_tensor::{DType, Device, Tensor, f16};

use crate::{
    Outcome,
    reference::{
        Array, DTYPES, Place, assert_close, assert_exact,
        scalar::{max, min},
    },
};

on_every_backend!(
    any_set_of_axes,
    every_launch_shape,
    a_thread_takes_a_bounded_share,
    every_dtype,
    extremes,
    sums_of_bytes_do_not_wrap,
    a_nan_anywhere_wins,
    sums_are_wide_or_wrap,
    float_sums_are_accurate_and_repeat,
);

fn any_set_of_axes(device: &Device) -> Outcome {
    let values = Array::whole(&[3, 4, 1, 5, 8], DType::F32, 1);
    let order = [3, 0, 4, 2, 1];
    for (x, values) in
        [(values.on(device)?.permute(order)?, values.permute(&order)), (values.on(device)?, values)]
    {
        for mask in 0..32 {
            let (axes, kept): (Vec<usize>, Vec<usize>) = (0..5).partition(|axis| mask >> axis & 1 == 1);
            let shape: Vec<_> = kept.iter().map(|&axis| values.shape[axis]).collect();
            assert_exact(&x.sum(&axes[..])?, &values.sum(&axes).reshape(&shape), ("sum", &axes));
            assert_exact(&x.min_keepdim(&axes[..])?, &values.reduce(&axes, min), ("min", &axes));
            assert_close(&x.mean_keepdim(&axes[..])?, &values.mean(&axes), [2e-7, 0.0], ("mean", &axes));
        }
        assert_exact(&x.max([-1, 0])?.max(..)?, &values.reduce(&[0, 1, 2, 3, 4], max).reshape(&[]), "all");
    }
    Ok(())
}

/// Rows and columns, as vectors and not, with teams of every size, in one pass and in two.
fn every_launch_shape(device: &Device) -> Outcome {
    let rows = [2, 3, 4, 7, 16, 31, 33, 64, 129, 255, 256, 257, 1023, 1024, 4100, 8192, 8193, 32_772, 70_001];
    let columns = [[2, 2], [5, 3], [3, 4], [2, 1001], [2, 2052], [40, 33], [300, 8], [257, 129], [1030, 132]];
    let tall = [[1, 20_000, 3], [1, 20_000, 4], [1, 600_004, 1], [70_000, 3, 1], [4099, 2, 5]];
    let shapes = rows.map(|len| [5, len, 1]).into_iter().chain(columns.map(|[len, inner]| [3, len, inner]));
    for shape in shapes.chain(tall) {
        let values = Array::whole(&shape, DType::F32, 1);
        assert_exact(&values.on(device)?.sum_keepdim(1)?, &values.sum(&[1]), shape);
        let values = Array::random(&shape, DType::I32, -1e9..-1.0, 2);
        assert_exact(&values.on(device)?.max_keepdim(1)?, &values.reduce(&[1], max), shape);
    }
    Ok(())
}

/// The grid is full without cutting the axis, which is cut all the same. Broadcasting saves the memory.
fn a_thread_takes_a_bounded_share(device: &Device) -> Outcome {
    let values = Array::whole(&[1, 4105, 33], DType::U32, 1);
    let sums = values.on(device)?.broadcast_to([513, 4105, 33])?.sum_keepdim(1)?;
    assert_exact(&sums, &values.sum(&[1]).broadcast(&[513, 1, 33]), "sums");
    Ok(())
}

fn every_dtype(device: &Device) -> Outcome {
    for (turn, dtype) in DTYPES.into_iter().enumerate() {
        let shapes = [([6, 5], 1), ([5, 12], 1), ([3, 12], 0)];
        let [sum, least, most] = [0, 1, 2].map(|op| shapes[(turn + op) % 3]).map(|(shape, axis)| {
            let values = Array::whole(&shape, dtype, 4);
            (values.placed(Place { offset: 4, ..Place::DENSE }, device).expect("it is small"), values, axis)
        });
        let (x, values, axis) = sum;
        let counted = if matches!(dtype, DType::Bool | DType::U8) { DType::I64 } else { dtype };
        assert_exact(&x.sum_keepdim(axis)?, &values.sum(&[axis]).typed(counted), ("sum", dtype));
        let averaged = if dtype.is_float() { dtype } else { DType::F32 };
        assert_close(
            &x.mean_keepdim(axis)?,
            &values.mean(&[axis]).typed(averaged),
            [2e-7, 0.0],
            ("mean", dtype),
        );
        let (x, values, axis) = least;
        assert_exact(&x.min_keepdim(axis)?, &values.reduce(&[axis], min), ("min", dtype));
        let (x, values, axis) = most;
        assert_exact(&x.max_keepdim(axis)?, &values.reduce(&[axis], max), ("max", dtype));
    }
    Ok(())
}

/// An identity that was merely large would show here.
fn extremes(device: &Device) -> Outcome {
    for dtype in [DType::F32, DType::U32, DType::I32] {
        let values = Array::vector(&[f64::INFINITY, f64::NEG_INFINITY], dtype).reshape(&[2, 1]);
        let x = values.broadcast(&[2, 11]).on(device)?;
        assert_exact(&x.min_keepdim(1)?, &values, ("min", dtype));
        assert_exact(&x.max_keepdim(1)?, &values, ("max", dtype));
    }
    Ok(())
}

fn a_nan_anywhere_wins(device: &Device) -> Outcome {
    for len in [7, 40_000] {
        let spots = [0, 1, len / 2, len - 1, len];
        let values =
            Array::from_fn(&[5, len], DType::F32, |at| if at[1] == spots[at[0]] { f64::NAN } else { 1.0 });
        let x = values.on(device)?;
        assert_exact(&x.min_keepdim(1)?, &values.reduce(&[1], min), ("min", len));
        assert_exact(&x.max_keepdim(1)?, &values.reduce(&[1], max), ("max", len));
        assert_exact(&x.sum_keepdim(1)?, &values.sum(&[1]), ("sum", len));
    }
    Ok(())
}

fn sums_are_wide_or_wrap(device: &Device) -> Outcome {
    let halves = Tensor::from_vec(vec![f16::from_f32(8.0); 10_000], [2, 5000], device)?;
    assert_eq!(halves.sum(1)?.to_vec::<f16>()?, [f16::from_f32(40_000.0); 2]);
    assert_eq!(halves.sum(..)?.to_scalar::<f16>()?, f16::INFINITY);
    assert_eq!(halves.mean(..)?.to_scalar::<f16>()?.to_f32(), 8.0);
    let large = Tensor::from_slice(&[i32::MAX, i32::MAX, 5], [3], device)?;
    assert_eq!(large.sum(0)?.to_scalar::<i32>()?, 3);
    assert!((large.mean(0)?.to_scalar::<f32>()? / 1.431_655_8e9 - 1.0).abs() < 1e-6);
    Ok(())
}

fn float_sums_are_accurate_and_repeat(device: &Device) -> Outcome {
    // One running f32 sum of these would be out by a thousandth.
    let tenths = Array::from_fn(&[250_000, 4], DType::F32, |_| 0.1f32.into());
    for values in [tenths, Array::random(&[250_000, 4], DType::F32, 0.0..1.0, 1)] {
        let x = values.on(device)?;
        for axes in [&[0][..], &[0, 1]] {
            let first = x.sum_keepdim(axes)?;
            assert_close(&first, &values.sum(axes), [3e-6, 0.0], axes);
            for _ in 0..3 {
                assert_exact(&x.sum_keepdim(axes)?, &Array::read(&first)?, ("again", axes));
            }
        }
    }
    Ok(())
}

fn sums_of_bytes_do_not_wrap(device: &Device) -> Outcome {
    let len = (1 << 24) + 70_000;
    let white = Tensor::full([1], 255u8, device)?.broadcast_to([len])?;
    assert_eq!(white.sum(0)?.to_scalar::<i64>()?, 255 * len as i64);
    assert_eq!(white.narrow(0, 0, 5)?.prod(0)?.to_scalar::<i64>()?, 255i64.pow(5));
    assert_eq!(white.narrow(0, 0, 3)?.gt(0)?.cumsum(0)?.sub(2)?.to_vec::<i64>()?, [-1, 0, 1]);
    Ok(())
}
