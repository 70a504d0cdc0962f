//! The heap, counted and capped, and long runs that must leave it and the GPU's memory flat.

use std::alloc::System;

use cap::Cap;
use futures_lite::future::block_on;
use warpweft_models::bert::{Bert, Config};
use warpweft_runtime::Gpu;
use warpweft_tensor::{Device, Tensor};

use crate::is_alone;
use crate::workloads::{ALL, CYCLE};

/// It is the whole process's, so a test that reads or caps it runs alone.
#[global_allocator]
pub(crate) static HEAP: Cap<System> = Cap::new(System, usize::MAX);

/// Runs `rounds` rounds after as many as compile every shader and fill every cache. The heap may grow by `slack` bytes.
fn assert_flat(gpu: Option<&Gpu>, [warm_up, rounds]: [u32; 2], slack: usize, run: impl Fn(u32)) {
    let usage = || {
        let stats = gpu.map(|gpu| gpu.synchronize().map(|()| gpu.stats()).unwrap());
        (
            HEAP.allocated(),
            stats.map(|stats| [stats.memory.live, stats.memory.reserved, stats.pipelines.created]),
        )
    };
    (0..warm_up).for_each(&run);
    let before = usage();
    (warm_up..warm_up + rounds).for_each(&run);
    let after = usage();
    println!(
        "{gpu:?}, {rounds} rounds: (heap, [live, reserved, pipelines]) went from {before:?} to {after:?}"
    );
    assert_eq!(after.1, before.1);
    assert!(after.0 < before.0 + slack);
}

/// Every crate's workload in turn on one device, loading its models afresh each round.
fn mixed(cycles: u32) {
    if is_alone() {
        let gpu = Gpu::open().unwrap();
        // The tokenizers crate keeps a slot of a hash map on each thread for every tokenizer that it has used there.
        let slack = (32 << 10) + 300 * (cycles * CYCLE) as usize;
        assert_flat(Some(&gpu), [8 * CYCLE, cycles * CYCLE], slack, |round| {
            ALL.iter().for_each(|workload| block_on(workload(gpu.clone(), round)).unwrap());
        });
    }
}

#[test]
fn mixed_work_keeps_memory_flat() {
    mixed(8);
}

#[test]
fn a_long_soak_of_mixed_work() {
    mixed(400);
}

#[test]
fn a_long_soak_of_one_model() {
    if !is_alone() {
        return;
    }
    let config = r#"{"model_type": "bert", "vocab_size": 50, "hidden_size": 8, "num_attention_heads": 2,
        "intermediate_size": 16, "max_position_embeddings": 16, "num_hidden_layers": 1}"#;
    let config = Config::from_json(config).unwrap();
    for device in [Device::cpu(), Gpu::open().unwrap().into()] {
        let bert = Bert::from_weights(&config, |_, shape| Ok(Tensor::randn(shape, &device)?)).unwrap();
        // Less than a leak of one pointer in each run. The shapes come round every 20.
        assert_flat(device.as_gpu(), [500, 9500], 8 * 9500, |index| {
            let shape = [1 + index % 2, 2 + index % 20 / 2].map(|size| size as usize);
            let ids = (0..(shape[0] * shape[1]) as u32).map(|position| (index + 7 * position) % 50);
            let ids = Tensor::from_vec(ids.collect(), shape, &device).unwrap();
            let kinds = Tensor::full(shape, 0u32, &device).unwrap();
            let hidden = bert.forward(&ids, &kinds, &ids.ne(0).unwrap()).unwrap();
            assert!(hidden.to_vec::<f32>().unwrap().iter().all(|value| value.is_finite()));
        });
    }
}
