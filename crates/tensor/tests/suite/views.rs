//! Views, and every kind of operation on them.

use warpweft_tensor::{DType, Device, Tensor};

use crate::{
    Outcome,
    reference::{Array, DTYPES, Place, assert_close, assert_exact},
};

on_every_backend!(
    each_view,
    reshaping_any_view,
    reshape_copies_only_if_it_must,
    large_transposes,
    slices_of_narrow_types,
    many_axes,
    every_op_reads_scattered_input,
);

const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

fn each_view(device: &Device) -> Outcome {
    let values = Array::counting(&[3, 4, 5], DType::F32);
    let x = values.on(device)?;
    for order in ORDERS {
        assert_exact(&x.permute(order)?, &values.permute(&order), order);
    }
    assert_exact(&x.permute([-1, 0, -2])?, &values.permute(&[2, 0, 1]), "negative axes");
    assert_exact(&x.transpose(0, -1)?, &values.permute(&[2, 1, 0]), "transpose");
    assert_exact(&x.t()?, &values.t(), "t");
    for axis in 0..3 {
        assert_exact(&x.narrow(axis, 1, 2)?, &values.narrow(axis, 1, 2), ("narrow", axis));
    }
    assert_exact(&x.narrow(2, 1, 4)?.narrow(-1, 2, 2)?, &values.narrow(2, 3, 2), "narrow twice");
    assert_exact(&x.narrow(1, 3, 1)?.squeeze(1)?, &values.narrow(1, 3, 1).reshape(&[3, 5]), "squeeze");
    assert_exact(&x.unsqueeze(-1)?.unsqueeze(0)?, &values.reshape(&[1, 3, 4, 5, 1]), "unsqueeze");
    let wide = [2, 3, 6, 5];
    assert_exact(
        &x.narrow(1, 2, 1)?.broadcast_to(wide)?,
        &values.narrow(1, 2, 1).broadcast(&wide),
        "broadcast",
    );
    assert_exact(&x.reshape([Tensor::INFER, 6])?, &values.reshape(&[10, 6]), "inferred");
    assert_exact(&x.t()?.flatten()?, &values.t().reshape(&[60]), "flatten");

    assert!(x.is_contiguous() && x.narrow(0, 1, 2)?.is_contiguous() && x.unsqueeze(1)?.is_contiguous());
    assert!(!x.t()?.is_contiguous() && x.t()?.contiguous()?.is_contiguous());
    Ok(())
}

fn reshaping_any_view(device: &Device) -> Outcome {
    let values = Array::counting(&[4, 6, 4], DType::I32);
    let x = values.on(device)?;
    let mut views = Vec::new();
    for axis in 0..3 {
        let half = values.shape[axis] / 2;
        views.push((x.narrow(axis, 1, half)?, values.narrow(axis, 1, half)));
        let mut shape = values.shape.clone();
        shape[axis] = half;
        views
            .push((x.narrow(axis, 1, 1)?.broadcast_to(&shape)?, values.narrow(axis, 1, 1).broadcast(&shape)));
    }
    let divisors = |count: usize| (1..=count).filter(move |&size| count.is_multiple_of(size));
    for (view, wanted) in &views {
        for order in ORDERS {
            let (view, wanted) = (view.permute(order)?, wanted.permute(&order));
            for shape in divisors(48).flat_map(|a| divisors(48 / a).map(move |b| [a, b, 48 / a / b])) {
                // Reading in row-major order alone would hide strides that are wrong but consistent.
                let reshaped = view.reshape(shape)?.narrow(1, shape[1] / 2, shape[1] - shape[1] / 2)?;
                let wanted = wanted.reshape(&shape).narrow(1, shape[1] / 2, shape[1] - shape[1] / 2);
                assert_exact(&reshaped, &wanted, (view.shape(), order, shape));
            }
        }
    }
    Ok(())
}

fn reshape_copies_only_if_it_must(device: &Device) -> Outcome {
    let turned = Tensor::zeros([4, 6, 8], DType::F32, device)?.permute([2, 0, 1])?;
    // A copy would be contiguous.
    assert!(!turned.reshape([8, 24])?.is_contiguous());
    assert!(!turned.reshape([2, 4, 1, 3, 8])?.is_contiguous());
    assert!(turned.reshape([32, 6])?.is_contiguous());
    Ok(())
}

/// Large enough for the tiled walk, with rows that are whole vectors and rows that end within a word.
fn large_transposes(device: &Device) -> Outcome {
    for dtype in [DType::F32, DType::F16, DType::Bool] {
        for shape in [&[32, 16][..], &[33, 17], &[3, 132, 70], &[3, 131, 69], &[1001, 300]] {
            let values = Array::random(shape, DType::I32, -2.0..2.0, 1).cast(dtype);
            assert_exact(&values.on(device)?.t()?, &values.t(), (dtype, shape));
        }
    }
    let values = Array::counting(&[6, 7, 20], DType::F32);
    let (x, turned) = (values.on(device)?, values.permute(&[2, 0, 1]));
    let sum = x.permute([2, 0, 1])?.add(x.reshape([20, 6, 7])?)?;
    assert_exact(&sum, &turned.zip(&values.reshape(&[20, 6, 7]), |a, b| a + b), "beside a straight operand");
    Ok(())
}

fn slices_of_narrow_types(device: &Device) -> Outcome {
    for dtype in DTYPES {
        let values = Array::whole(&[600], dtype, 1);
        let x = values.on(device)?;
        for (start, len) in
            [0, 1, 2, 3, 4, 127, 256, 257].into_iter().flat_map(|at| [(at, 2), (at, 5), (at, 343)])
        {
            let (slice, wanted) = (x.narrow(0, start, len)?, values.narrow(0, start, len));
            assert_exact(&slice, &wanted, ("read", start, len));
            assert_exact(&slice.maximum(&slice)?, &wanted, ("computed", start, len));
        }
    }
    Ok(())
}

fn many_axes(device: &Device) -> Outcome {
    let values = Array::counting(&[[2, 1, 1]; 10].concat(), DType::F32);
    let order: Vec<_> = (0..30).rev().collect();
    let (x, turned) = (values.on(device)?, values.permute(&order));
    let x = x.permute(&order)?.unsqueeze(0)?.unsqueeze(0)?;
    let wanted = turned.map(|x| 2.0 * x).reshape(&[&[1, 1], &turned.shape[..]].concat());
    assert_exact(&x.add(&x)?, &wanted, "32 axes");
    assert_eq!(x.max(..)?.to_scalar::<f32>()?, 1023.0);
    Ok(())
}

fn every_op_reads_scattered_input(device: &Device) -> Outcome {
    let (dense, picks) =
        (Array::whole(&[3, 8, 12], DType::F32, 1), Array::vector(&[7.0, 0.0, 7.0], DType::U32));
    let row = dense.narrow(1, 0, 1);
    let mut inputs = vec![(row.on(device)?.broadcast_to(&dense.shape)?, row.broadcast(&dense.shape), None)];
    for place in Place::SCATTERED {
        inputs.push((dense.placed(place, device)?, dense.clone(), Some(place)));
    }
    for (x, values, place) in inputs {
        let chain = x.gt(0.0)?.where_cond(x.neg()?, dense.on(device)?)?.cast(DType::F16)?;
        let wanted = values.zip(&dense, |x, other| if x > 0.0 { -x } else { other }).typed(DType::F16);
        assert_exact(&chain, &wanted, ("elementwise", place));
        assert_exact(&x.sum_keepdim(1)?, &values.sum(&[1]), ("sum", place));
        assert_exact(&x.max_keepdim([0, 2])?, &values.reduce(&[0, 2], f64::max), ("max", place));
        assert_close(&x.softmax(-1)?, &values.softmax(2), [4e-6, 0.0], ("softmax", place));
        assert_close(&x.layer_norm(None, None, 0.5)?, &values.standardize(0.5), [0.0, 2e-6], ("norm", place));
        let indices = picks.placed(Place::STRIDED, device)?;
        assert_exact(&x.index_select(1, &indices)?, &values.take(1, &picks), ("index_select", place));
        assert_exact(&x.matmul(&x.t()?)?, &values.matmul(&values.t()), ("matmul", place));
    }
    Ok(())
}
