//! `index_select`, and what becomes of a bad index.

use warpweft_tensor::{DType, Device, Tensor};

use crate::{
    Outcome,
    reference::{Array, DTYPES, assert_exact, assert_fails},
};

on_every_backend!(
    any_axis_and_dtype,
    shapes_of_indices,
    computed_operands,
    bad_indices,
    a_fault_follows_its_value
);

fn any_axis_and_dtype(device: &Device) -> Outcome {
    let picks = Array::vector(&[2.0, 0.0, 2.0, 1.0, 0.0], DType::U32);
    for dtype in DTYPES {
        let values = Array::whole(&[4, 3, 5], dtype, 1);
        let x = values.on(device)?;
        assert_exact(
            &x.reshape([3, 20])?.index_select(0, &picks.on(device)?)?,
            &values.reshape(&[3, 20]).take(0, &picks),
            dtype,
        );
        for axis in 0..3 {
            assert_exact(
                &x.index_select(axis, &picks.on(device)?)?,
                &values.take(axis, &picks),
                (dtype, axis),
            );
        }
    }
    Ok(())
}

fn shapes_of_indices(device: &Device) -> Outcome {
    let table = Array::counting(&[2, 50, 12], DType::F32);
    for shape in [&[][..], &[1], &[3, 7], &[2, 2000]] {
        let picks = Array::random(shape, DType::I32, 0.0..50.0, 1);
        assert_exact(&table.on(device)?.index_select(-2, &picks.on(device)?)?, &table.take(1, &picks), shape);
    }
    Ok(())
}

fn computed_operands(device: &Device) -> Outcome {
    let squares = Tensor::arange(0, 10, 1, device)?.square()?;
    let backwards = (9 - Tensor::arange(0, 10, 3, device)?)?;
    assert_eq!(squares.index_select(0, &backwards)?.to_vec::<i32>()?, [81, 36, 9, 0]);
    assert_eq!(squares.index_select(0, &Tensor::full([2], 7u32, device)?)?.to_vec::<i32>()?, [49; 2]);

    // More operands than one dispatch can bind.
    let rows = Array::whole(&[9, 6], DType::U32, 1);
    let sum = || {
        (0..9).map(|row| rows.narrow(0, row, 1).on(device)).reduce(|a, b| a? + b?).expect("there are rows")
    };
    let (total, picked) = (rows.sum(&[0]), sum()?.index_select(1, &sum()?.rem(6)?)?);
    assert_exact(&picked, &total.take(1, &total.map(|x| x % 6.0)), "sums");
    Ok(())
}

fn bad_indices(device: &Device) -> Outcome {
    let x = Array::counting(&[5, 4], DType::F32).on(device)?;
    let read = |indices: Tensor| x.index_select(0, &indices)?.to_vec::<f32>();
    for index in [5, u32::MAX] {
        let message = format!("index_select: index {index} is out of range for an axis of size 5");
        assert_fails(read(Tensor::from_slice(&[0, index], [2], device)?), &message);
    }
    for index in [-1, i32::MIN, i32::MAX] {
        assert_fails(
            read(Tensor::from_slice(&[index, 4], [2], device)?),
            &format!("index {index} is out of range"),
        );
    }
    assert_eq!(read(Tensor::from_slice(&[4, 0], [2], device)?)?[0], 16.0);
    Ok(())
}

fn a_fault_follows_its_value(device: &Device) -> Outcome {
    let values = Array::counting(&[4, 4], DType::F32);
    let x = values.on(device)?;
    let bad = x.index_select(0, &Tensor::from_slice(&[9u32, 0], [2], device)?)?;
    let derived = bad.matmul(&x)?.softmax(-1)?.sum(..)?;
    // The CPU reports it here, and a GPU at the read; either way good work beside it is unharmed.
    assert_eq!(derived.eval().is_err(), device.as_gpu().is_none());
    assert_exact(&x.neg()?, &values.map(|x| -x), "recorded beside it");
    for spoiled in [&derived, &bad, &bad.narrow(0, 1, 1)?, &derived] {
        assert_fails(spoiled.to_vec::<f32>(), "index 9 is out of range");
    }
    assert_fails(bad.to_device(&Device::cpu()).and_then(|moved| moved.eval()), "index 9 is out of range");

    // The pool hands the spoiled memory to the next tensors of its size.
    drop((bad, derived));
    assert_exact(&x.narrow(0, 0, 2)?.neg()?, &values.narrow(0, 0, 2).map(|x| -x), "in reused memory");
    Ok(())
}
