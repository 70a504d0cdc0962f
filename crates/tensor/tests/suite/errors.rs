//! Bad input gives an error that names the operation and the cause. These checks come before any device's work.

use warpweft_tensor::{DType, Device, Result, Tensor};

use crate::{Outcome, backends::GPU, reference::assert_fails};

fn zeros(shape: &[usize], dtype: DType) -> Result<Tensor> {
    Tensor::zeros(shape, dtype, &Device::cpu())
}

#[test]
fn creation() {
    let cpu = Device::cpu();
    assert_fails(
        Tensor::from_slice(&[1, 2], [3], &cpu),
        "from_slice: 2 values do not fill [3], which holds 3",
    );
    assert_fails(Tensor::from_vec(vec![true], [0], &cpu), "from_vec: 1 values do not fill [0]");
    assert_fails(zeros(&[1; 33], DType::F32), "zeros: 33 axes; the limit is 32");
    assert_fails(zeros(&[usize::MAX / 2, 0, 4], DType::F32), "has too many elements");
    assert_fails(Tensor::arange(0, 5, 0, &cpu), "arange: cannot count in i32 from 0 to 5 by 0");
    assert_fails(Tensor::arange(0.0, f32::NAN, 1.0, &cpu), "arange: cannot count");
    assert_fails(Tensor::arange(0f32, 1e30, 1.0, &cpu), "arange: ");
    assert_fails(Tensor::rand([1 << 16, 1 << 16], &cpu), "rand: [65536, 65536] has 2^32 values or more");
    assert_fails(Device::gpu(999), "none has index 999");
}

#[test]
fn views() -> Outcome {
    let x = zeros(&[2, 3], DType::F32)?;
    assert_fails(x.reshape([4]), "reshape: [2, 3] has 6 elements, which do not make [4]");
    assert_fails(x.reshape([4, Tensor::INFER]), "do not make [4, _]");
    assert_fails(x.reshape([Tensor::INFER; 2]), "do not make [_, _]");
    assert_fails(x.reshape([0, Tensor::INFER]), "do not make [0, _]");
    assert_fails(x.transpose(0, -3), "transpose: axis -3 is out of range for rank 2");
    assert_fails(x.flatten()?.t(), "t: [6] has fewer than two axes");
    assert_fails(x.permute([1, -1]), "permute: axis 1 is named twice");
    assert_fails(x.permute([1]), "permute: 1 axes are named, but [2, 3] has 2");
    assert_fails(x.narrow(1, 2, 2), "narrow: 2 positions from 2 do not fit axis 1 of [2, 3]");
    assert_fails(x.narrow(1, usize::MAX, 2), "do not fit");
    assert_fails(x.squeeze(0), "squeeze: axis 0 of [2, 3] has size 2, not 1");
    assert_fails(x.unsqueeze(3), "unsqueeze: axis 3 is out of range");
    assert_fails(x.broadcast_to([3]), "broadcast_to: [2, 3] does not broadcast to [3]");
    Ok(())
}

#[test]
fn elementwise() -> Outcome {
    let [float, unsigned, signed, flags] =
        [DType::F32, DType::U32, DType::I32, DType::Bool].map(|d| zeros(&[2, 3], d));
    let (float, unsigned, signed, flags) = (float?, unsigned?, signed?, flags?);
    assert_fails(&float + float.t()?, "add: [2, 3] and [3, 2] do not broadcast");
    assert_fails(&unsigned + -1, "add: -1 is out of range for u32");
    assert_fails(signed.lt(u32::MAX), "lt: 4294967295 is out of range for i32");
    assert_fails(&float & &float, "and: it is not defined on f32");
    assert_fails(!&float, "not: it is not defined on f32");
    assert_fails(&flags - &flags, "sub: it is not defined on bool");
    assert_fails(-&flags, "neg: it is not defined on bool");
    assert_fails(float.where_cond(1, 2), "where_cond: the condition is f32, not bool");
    let long = zeros(&[1 << 31, 1], DType::F32)?;
    assert_fails(long.add(long.t()?), "has too many elements");
    Ok(())
}

#[test]
fn products_and_reductions() -> Outcome {
    let x = zeros(&[2, 3], DType::F32)?;
    assert_fails(
        x.matmul(&zeros(&[4, 5], DType::F32)?),
        "matmul: [2, 3] by [4, 5]: inner sizes 3 and 4 differ",
    );
    let (a, b) = (x.broadcast_to([4, 2, 3])?, x.broadcast_to([5, 2, 3])?.t()?);
    assert_fails(a.matmul(&b), "batches [4] and [5] do not broadcast");
    assert_fails(x.matmul(&x.sum(..)?), "an operand has no axes");
    assert_fails(x.matmul(&zeros(&[3], DType::Bool)?), "it is not defined on bool");
    assert_fails(x.sum(2), "sum: axis 2 is out of range for rank 2");
    assert_fails(x.mean([0, -2]), "mean: axis 0 is named twice");
    assert_fails(x.softmax(-3), "softmax: axis -3 is out of range");
    let short = zeros(&[2], DType::F32)?;
    assert_fails(x.layer_norm(None, Some(&short), 0.1), "the bias is [2], but axis 1 of [2, 3] needs [3]");
    assert_fails(x.layer_norm(None, None, f64::NAN), "layer_norm: epsilon is NaN");
    assert_fails(x.index_select(0, &short), "index_select: the indices are f32, not integers");
    assert_fails(x.narrow(0, 0, 0)?.index_select(0, &zeros(&[1], DType::U32)?), "no index is in range");
    Ok(())
}

#[test]
fn reads() -> Outcome {
    let x = zeros(&[2, 3], DType::F16)?;
    assert_fails(x.to_vec::<f32>(), "to_vec: the tensor is f16, not f32");
    assert_fails(x.buffer::<u32>(), "buffer: the tensor is f16, not u32");
    assert_fails(x.to_vec1::<f32>(), "to_vec1: [2, 3] does not have rank 1");
    assert_fails(x.dims::<3>(), "dims: [2, 3] does not have rank 3");
    Ok(())
}

#[test]
fn mixed_devices() -> Outcome {
    let (here, there) = (zeros(&[2], DType::U32)?, Tensor::zeros([2], DType::U32, &GPU)?);
    let results = [
        &here + &there,
        here.matmul(&there),
        here.index_select(0, &there),
        here.layer_norm(Some(&there), None, 0.1),
    ];
    for result in results {
        assert_fails(result, &format!("different devices, CPU and {}; move one with `to_device`", *GPU));
    }
    Ok(())
}

#[test]
fn more_empty_rows_than_fit_in_memory() -> Outcome {
    let rows = Tensor::ones([1 << 58, 0], DType::F32, &Device::cpu())?.to_vec2::<f32>();
    assert_fails(rows, "rows do not fit in memory");
    Ok(())
}
