//! Bindings, budgets and unread graphs at their limits.

use warpweft_tensor::{
    DType, Device, Error, Tensor,
    runtime::{self, GpuConfig},
};

use crate::{
    Outcome,
    backends::open,
    reference::{Array, DTYPES, assert_exact, assert_fails},
};

on_own_gpus!(
    elementwise_work_spans_bindings,
    other_work_past_a_binding_is_refused,
    over_the_budget_and_back,
    a_million_unread_steps,
    unread_graphs_do_not_hoard_their_inputs,
);

fn elementwise_work_spans_bindings(config: GpuConfig) -> Outcome {
    let (device, _) = open(config.max_binding_bytes(4096));
    let values = Array::counting(&[10_003], DType::F32);
    let (x, two) = (values.on(&device)?, Tensor::from_slice(&[2f32], [1], &device)?);
    assert_exact(&x.mul(&two)?.add(&x)?, &values.map(|x| 3.0 * x), "with a single value");
    for dtype in DTYPES {
        let narrow = x.cast(dtype)?.eval()?;
        assert_exact(&narrow.cast(DType::F32)?, &values.cast(dtype).typed(DType::F32), dtype);
    }
    for start in [4, 1, 1022] {
        let slice = x.narrow(0, start, 5000)?.neg()?;
        assert_exact(&slice, &values.narrow(0, start, 5000).map(|x| -x), ("a slice from", start));
    }
    let steps = x.narrow(0, 1, 10_002)?.sub(x.narrow(0, 0, 10_002)?)?;
    assert_exact(&steps, &values.narrow(0, 0, 10_002).map(|_| 1.0), "differences");
    let halves = x.cast(DType::F16)?.eval()?.narrow(0, 3, 9000)?.neg()?;
    assert_exact(
        &halves,
        &values.narrow(0, 3, 9000).map(|x| -x).typed(DType::F16),
        "halves from within a word",
    );
    let across = x.narrow(0, 1020, 8)?.neg()?;
    assert_exact(&across, &values.narrow(0, 1020, 8).map(|x| -x), "a short slice across a seam");

    assert_exact(&Tensor::arange(0f32, 10_003.0, 1.0, &device)?, &values, "each piece knows its indices");
    let on_the_cpu = Tensor::rand([5000], &Device::cpu().with_seed(3))?;
    assert_exact(&Tensor::rand([5000], &device.with_seed(3))?, &Array::read(&on_the_cpu)?, "rand");
    Ok(())
}

fn other_work_past_a_binding_is_refused(config: GpuConfig) -> Outcome {
    let (device, _) = open(config.max_binding_bytes(4096));
    let values = Array::whole(&[64, 64], DType::F32, 1);
    let (x, picks) = (values.on(&device)?, Tensor::from_slice(&[63u32], [1], &device)?);
    for result in [x.t()?, x.sum(0)?, x.softmax(1)?, x.matmul(&x)?, x.index_select(0, &picks)?] {
        let read = result.to_vec::<f32>();
        assert!(matches!(read, Err(Error::Runtime(runtime::Error::Limit(_)))), "{read:?}");
        assert_fails(read, "binding");
    }
    assert_exact(
        &x.narrow(0, 11, 12)?.sum_keepdim(0)?,
        &values.narrow(0, 11, 12).sum(&[0]),
        "a part across a seam",
    );
    Ok(())
}

fn over_the_budget_and_back(config: GpuConfig) -> Outcome {
    const LEN: usize = 600_000;
    let (device, gpu) = open(config.memory_budget(4 << 20));
    let first = Tensor::full([LEN], 1f32, &device)?.eval()?;
    let second = Tensor::full([LEN], 2f32, &device)?;
    assert!(matches!(second.eval(), Err(Error::Runtime(runtime::Error::OverBudget { .. }))));
    assert_fails(Tensor::from_vec(vec![0u32; LEN], [LEN], &device), "over the GPU memory budget");
    assert_eq!(first.sum(0)?.to_scalar::<f32>()?, LEN as f32);

    drop(first);
    assert_eq!(second.eval()?.sum(0)?.to_scalar::<f32>()?, 2.0 * LEN as f32);
    assert!(gpu.stats().memory.peak_reserved <= 4 << 20);
    Ok(())
}

fn count_to_a_million(device: &Device) -> Outcome {
    let mut x = Tensor::from_slice(&[0f32, 1.0], [2], device)?;
    for _ in 0..1_000_000 {
        x = (x + 1)?;
    }
    assert_eq!(x.to_vec::<f32>()?, [1_000_000.0, 1_000_001.0]);
    Ok(())
}

#[test]
fn a_million_unread_steps_on_the_cpu() -> Outcome {
    count_to_a_million(&Device::cpu())
}

fn a_million_unread_steps(config: GpuConfig) -> Outcome {
    let (device, gpu) = open(config);
    count_to_a_million(&device)?;
    let stats = gpu.stats();
    assert!(stats.memory.peak_reserved < 1 << 20 && stats.dispatches < 50_000, "{stats:?}");
    Ok(())
}

fn unread_graphs_do_not_hoard_their_inputs(config: GpuConfig) -> Outcome {
    const LEN: usize = 1 << 16;
    let (device, _) = open(config.memory_budget(4 << 20));
    let mut sum = Tensor::zeros([LEN], DType::U32, &device)?;
    // Four times the budget passes through.
    for term in 1..=64 {
        sum = (sum + Tensor::from_vec(vec![term as u32; LEN], [LEN], &device)?)?;
    }
    assert_eq!(sum.to_vec::<u32>()?, vec![64 * 65 / 2; LEN]);
    Ok(())
}
