//! Tensors with no elements.

use warpweft_tensor::{DType, Device, Tensor};

use crate::{
    Outcome,
    reference::{Array, DTYPES, assert_exact, assert_fails},
};

on_every_backend!(ops_give_empty_results, folding_nothing, empty_reads);

fn ops_give_empty_results(device: &Device) -> Outcome {
    let full = Array::counting(&[2, 3], DType::F32).on(device)?;
    let no_indices = Tensor::from_slice::<u32>(&[], [0], device)?;
    let empties = [
        Tensor::from_slice::<f32>(&[], [2, 0], device)?,
        Tensor::zeros([2, 0], DType::F32, device)?,
        Tensor::randn([2, 0], device)?,
        full.narrow(1, 3, 0)?,
        full.exp()?.index_select(1, &no_indices)?,
    ];
    for (source, x) in empties.iter().enumerate() {
        let results: [(Tensor, &[usize]); 12] = [
            (x.add(full.narrow(1, 0, 1)?)?, &[2, 0]),
            (x.exp()?.t()?.contiguous()?, &[0, 2]),
            (x.lt(0)?.where_cond(x, 1.0)?, &[2, 0]),
            (x.reshape([0, 5])?, &[0, 5]),
            (x.broadcast_to([3, 2, 0])?, &[3, 2, 0]),
            (x.sum(0)?, &[0]),
            (x.max(0)?, &[0]),
            (x.softmax(1)?, &[2, 0]),
            (x.layer_norm(None, None, 1e-5)?, &[2, 0]),
            (x.t()?.matmul(&full)?, &[0, 3]),
            (x.index_select(0, &Tensor::from_slice(&[1u32], [1], device)?)?, &[1, 0]),
            (x.to_device(&Device::cpu())?.to_device(device)?, &[2, 0]),
        ];
        for (op, (result, shape)) in results.iter().enumerate() {
            assert_exact(result, &Array::counting(shape, DType::F32), (source, op));
        }
    }
    Ok(())
}

fn folding_nothing(device: &Device) -> Outcome {
    let x = Tensor::from_slice::<f32>(&[], [2, 0], device)?;
    assert_eq!(x.sum(1)?.to_vec1::<f32>()?, [0.0; 2]);
    assert!(x.mean(..)?.to_scalar::<f32>()?.is_nan());
    assert_eq!(x.matmul(&x.t()?)?.add(1)?.to_vec2::<f32>()?, [[1.0; 2]; 2]);
    assert_fails(x.min(1), "min: an axis of [2, 0] to be reduced is empty");
    Ok(())
}

fn empty_reads(device: &Device) -> Outcome {
    for dtype in DTYPES {
        let nothing = Array::counting(&[0], dtype);
        assert_exact(&nothing.on(device)?.cast(DType::F16)?.cast(dtype)?, &nothing, dtype);
    }
    let x = Tensor::zeros([2, 0], DType::I32, device)?;
    assert_eq!(x.to_vec2::<i32>()?, [[0; 0]; 2]);
    assert!(x.is_empty() && x.buffer::<i32>()?.is_empty());
    x.synchronize()
}
