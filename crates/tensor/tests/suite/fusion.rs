//! That fusions fire, counted in dispatches; and that sizes and scalars are no part of a shader.

use warpweft_tensor::{DType, Result, Tensor, runtime::GpuConfig};

use crate::{
    Outcome,
    backends::open,
    reference::{Array, assert_close},
};

on_own_gpus!(
    elementwise_chains,
    into_a_matmul,
    into_reductions_and_rows,
    joined_heads,
    shared_work_is_not_repeated,
    new_shapes_and_scalars_compile_nothing,
);

/// Computing `tensor` takes `dispatches`, and gives `wanted`.
#[track_caller]
fn assert_takes(dispatches: u64, tensor: &Tensor, wanted: &Array) {
    let gpu = tensor.device().as_gpu().expect("these tests open a GPU");
    let before = gpu.stats().dispatches;
    assert_close(tensor, wanted, [1e-5, 1e-6], "fused");
    assert_eq!(gpu.stats().dispatches - before, dispatches, "dispatches");
}

fn add(a: f64, b: f64) -> f64 {
    a + b
}

fn elementwise_chains(config: GpuConfig) -> Outcome {
    let (device, gpu) = open(config);
    let (a, b) = (Array::whole(&[8, 8], DType::F32, 1), Array::whole(&[8], DType::I32, 2));
    let (x, y) = (a.on(&device)?, b.on(&device)?);
    let chain = x.t()?.mul(0.5)?.add(&y)?.tanh()?.add(Tensor::ones([8, 8], DType::F32, &device)?)?;
    assert_eq!(gpu.stats().dispatches, 0, "nothing runs until it is read");
    let wanted = a.t().zip(&b, |x, y| (x * 0.5 + y).tanh() + 1.0);
    assert_takes(1, &chain, &wanted);
    assert_takes(0, &chain.reshape([64])?.narrow(0, 3, 9)?, &wanted.reshape(&[64]).narrow(0, 3, 9));

    let doubled = (&x * 2.0)?;
    let shifted = (&doubled + 1.0)?.reshape([64])?;
    let diamond = (&shifted * doubled.reshape([64])?)?;
    assert_takes(1, &diamond, &a.map(|x| (2.0 * x + 1.0) * 2.0 * x).reshape(&[64]));
    assert_takes(1, &doubled, &a.map(|x| 2.0 * x));
    Ok(())
}

fn into_a_matmul(config: GpuConfig) -> Outcome {
    let (device, _) = open(config);
    for dtype in [DType::F32, DType::F16] {
        let (a, w, b) = (
            Array::whole(&[2, 8, 8], dtype, 1),
            Array::whole(&[8, 8], dtype, 2),
            Array::whole(&[8], dtype, 3),
        );
        let (x, weight, bias) = (a.on(&device)?, w.on(&device)?, b.on(&device)?);
        let layer = x.matmul(&weight.t()?)?.add(&bias)?.relu()?.add(&x)?;
        assert_takes(1, &layer, &a.matmul(&w.t()).zip(&b, |x, b| (x + b).max(0.0)).zip(&a, add));
    }
    Ok(())
}

fn into_reductions_and_rows(config: GpuConfig) -> Outcome {
    let (device, _) = open(config);
    let (a, b) = (Array::whole(&[6, 8], DType::F32, 1), Array::whole(&[8], DType::F32, 2));
    let (x, y, sum) = (a.on(&device)?, b.on(&device)?, a.zip(&b, add));
    let squares = x.add(&y)?.square()?.sum_keepdim(1)?;
    assert_takes(1, &squares, &sum.map(|x| x * x).sum(&[1]));
    let turned = x.add(&y)?.t()?.max_keepdim(1)?;
    assert_takes(1, &turned, &sum.t().reduce(&[1], f64::max));
    let weights = x.add(&y)?.softmax(-1)?.mul(2.0)?;
    assert_takes(1, &weights, &sum.softmax(1).map(|x| 2.0 * x));
    let normed = x.add(&y)?.layer_norm(Some(&y), Some(&y), 0.5)?;
    assert_takes(1, &normed, &sum.standardize(0.5).zip(&b, |x, y| x * y + y));
    Ok(())
}

fn joined_heads(config: GpuConfig) -> Outcome {
    let (device, _) = open(config);
    let (w, v) = (Array::whole(&[2, 3, 5, 5], DType::F32, 1), Array::whole(&[2, 5, 3, 4], DType::F32, 2));
    let joined =
        w.on(&device)?.matmul(&v.on(&device)?.transpose(1, 2)?)?.transpose(1, 2)?.reshape([2, 5, 12])?;
    let wanted = w.matmul(&v.permute(&[0, 2, 1, 3])).permute(&[0, 2, 1, 3]).reshape(&[2, 5, 12]);
    assert_takes(1, &joined, &wanted);
    Ok(())
}

fn shared_work_is_not_repeated(config: GpuConfig) -> Outcome {
    let (device, _) = open(config);
    let a = Array::whole(&[8, 8], DType::F32, 1);
    let (x, squared) = (a.on(&device)?, a.matmul(&a));
    // Fused the first time, stored the second, and read from then on.
    let product = x.matmul(&x)?;
    for dispatches in [1, 2, 1] {
        assert_takes(dispatches, &product.add(1.0)?, &squared.map(|x| x + 1.0));
    }
    assert_takes(0, &product, &squared);

    // The temporaries of one statement are alive while it is read.
    assert_takes(1, &x.matmul(&x)?.add(1.0)?.relu()?, &squared.map(|x| (x + 1.0).max(0.0)));

    // With two readers waiting, it is stored at once.
    let product = x.matmul(&x)?;
    let (first, second) = (product.add(1.0)?, product.neg()?);
    assert_takes(2, &first, &squared.map(|x| x + 1.0));
    assert_takes(1, &second, &squared.map(|x| -x));

    let held = x.mul(2.0)?;
    for dispatches in [1, 2, 1] {
        assert_takes(dispatches, &held.add(1.0)?, &a.map(|x| 2.0 * x + 1.0));
    }
    assert_takes(0, &held, &a.map(|x| 2.0 * x));
    Ok(())
}

fn new_shapes_and_scalars_compile_nothing(config: GpuConfig) -> Outcome {
    let (device, gpu) = open(config);
    let run = |rows: usize, columns: usize, scale: f32| -> Result<u64> {
        let x = Tensor::randn([rows, columns], &device.with_seed(rows as u64))?.eval()?;
        let bias = Tensor::full([columns], scale, &device)?.neg()?.eval()?;
        let picks = Tensor::arange(0, rows as u32, 2, &device)?.eval()?;
        let weights = x.mul(scale)?.add(bias)?.index_select(0, &picks)?.softmax(-1)?;
        let total = weights.sum(..)?.to_scalar::<f32>()?;
        assert!((total - picks.len() as f32).abs() < 1e-3, "{total}");
        x.matmul(&x.t()?)?.synchronize()?;
        Ok(gpu.stats().pipelines.created)
    };
    let first = run(20, 36, 0.5)?;
    assert_eq!([run(24, 40, -3.0)?, run(28, 44, 1e-3)?], [first; 2]);
    Ok(())
}
