//! Budgets and unread graphs at their limits.

use warpweft_tensor::{
    DType, Device, Error, Tensor,
    runtime::{self, GpuConfig},
};

use crate::{Outcome, backends::open, reference::assert_fails};

on_own_gpus!(over_the_budget_and_back, a_million_unread_steps, unread_graphs_do_not_hoard_their_inputs,);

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
