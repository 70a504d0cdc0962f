//! Ten thousand runs of a model leave host and GPU memory flat.
//!
//! The allocator counts for the whole process, so this target has one test.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use warpweft_models::bert::{Bert, Config};
use warpweft_tensor::{Device, Tensor};

const RUNS: usize = 10_000;

/// The inputs' shapes repeat after this many runs, so memory is compared at multiples of it.
const CYCLE: usize = 20;

/// Enough runs to compile every shader and fill every cache.
const WARM_UP: usize = 25 * CYCLE;

static HOST_BYTES: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[allow(unsafe_code, reason = "an allocator cannot be written without it")]
// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HOST_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HOST_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn run(bert: &Bert, index: usize) -> warpweft_models::Result<()> {
    let (shape, device) = ([1 + index % 2, 2 + index % CYCLE / 2], bert.device());
    let ids = (0..shape[0] * shape[1]).map(|position| ((index + 7 * position) % 50) as u32);
    let ids = Tensor::from_vec(ids.collect(), shape, device)?;
    let hidden = bert.forward(&ids, &Tensor::full(shape, 0u32, device)?, &ids.ne(0)?)?;
    assert!(hidden.to_vec::<f32>()?.iter().all(|value| value.is_finite()));
    Ok(())
}

/// The host's bytes, and the GPU's live bytes, reserved bytes and pipelines.
fn usage(device: &Device) -> (usize, Option<[u64; 3]>) {
    device.synchronize().unwrap();
    let stats = device.as_gpu().map(|gpu| gpu.stats());
    let gpu = stats.map(|stats| [stats.memory.live, stats.memory.reserved, stats.pipelines.created]);
    (HOST_BYTES.load(Relaxed), gpu)
}

#[test]
fn memory_stays_flat() {
    let config = r#"{"model_type": "bert", "vocab_size": 50, "hidden_size": 8, "num_attention_heads": 2,
        "intermediate_size": 16, "max_position_embeddings": 16, "num_hidden_layers": 1}"#;
    let config = Config::from_json(config).unwrap();
    for device in [Device::cpu(), warpweft_tensor::runtime::Gpu::open().unwrap().into()] {
        let bert = Bert::from_weights(&config, |_, shape| Ok(Tensor::randn(shape, &device)?)).unwrap();
        (0..WARM_UP).try_for_each(|index| run(&bert, index)).unwrap();
        let before = usage(&device);
        (WARM_UP..RUNS).try_for_each(|index| run(&bert, index)).unwrap();
        let after = usage(&device);

        println!("{device}: (host bytes, [live, reserved, pipelines]) went from {before:?} to {after:?}");
        assert_eq!(after.1, before.1);
        // Less than a leak of one pointer in each run.
        assert!(after.0 < before.0 + 8 * (RUNS - WARM_UP));
    }
}
