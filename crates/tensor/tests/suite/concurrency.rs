//! The async forms under tokio, whose `spawn` takes only futures that are `Send`; and threads.

use std::thread;

use tokio::runtime::Builder;
use warpweft_tensor::{DType, Device, Result, Tensor};

use crate::{
    Outcome,
    reference::{Array, assert_exact, assert_fails},
};

on_every_backend!(every_async_form, one_bad_index_among_64_tasks, threads_share_an_unread_graph);

fn every_async_form(device: &Device) -> Outcome {
    let x = Tensor::from_slice(&[1f32, 2.0, 3.0, 4.0], [2, 2], device)?;
    let task = async move {
        assert_eq!(x.matmul(&x)?.to_vec2_async::<f32>().await?, [[7.0, 10.0], [15.0, 22.0]]);
        assert_eq!(x.t()?.to_vec_async::<f32>().await?, [1.0, 3.0, 2.0, 4.0]);
        assert_eq!(x.sum(0)?.eval_async().await?.to_vec1_async::<f32>().await?, [4.0, 6.0]);
        assert_eq!(x.gt(2)?.unsqueeze(0)?.to_vec3_async::<bool>().await?, [[[false; 2], [true; 2]]]);
        let total = x.sum(..)?;
        total.synchronize_async().await?;
        x.device().synchronize_async().await?;
        assert_eq!(total.to_scalar_async::<f32>().await?, 10.0);
        let moved = x.neg()?.to_device_async(&Device::cpu()).await?.to_device_async(x.device()).await?;
        assert_eq!(moved.add(&x)?.to_vec_async::<f32>().await?, [0.0; 4]);
        Ok(())
    };
    // With one thread, a future that blocked on another task's progress would never end.
    let runtime = Builder::new_current_thread().build().expect("tokio starts");
    runtime.block_on(runtime.spawn(task)).expect("the task does not panic")
}

#[tokio::test]
async fn devices_open_in_a_task() -> Outcome {
    let gpu = tokio::spawn(Device::gpu_async(0)).await.expect("the task does not panic")?;
    let best = tokio::spawn(Device::best_async()).await.expect("the task does not panic")?;
    assert!(gpu.as_gpu().is_some());
    assert_eq!(Tensor::arange(0, 5, 1, &best)?.sum(0)?.to_scalar_async::<i32>().await?, 10);
    Ok(())
}

fn one_bad_index_among_64_tasks(device: &Device) -> Outcome {
    async fn look_up(table: Tensor, index: u32) -> Result<Vec<f32>> {
        let indices = Tensor::from_slice(&[0, index], [2], table.device())?;
        table.index_select(0, &indices)?.add(0.5)?.to_vec_async().await
    }
    let table = Array::counting(&[64], DType::F32).on(device)?;
    let runtime = Builder::new_multi_thread().worker_threads(4).build().expect("tokio starts");
    let spawn = |task| runtime.spawn(look_up(table.clone(), if task == 41 { 64 } else { task }));
    for (task, handle) in (0..64).map(spawn).collect::<Vec<_>>().into_iter().enumerate() {
        match runtime.block_on(handle).expect("the task does not panic") {
            result if task == 41 => assert_fails(result, "index 64 is out of range"),
            result => assert_eq!(result?, [0.5, task as f32 + 0.5]),
        }
    }
    Ok(())
}

fn threads_share_an_unread_graph(device: &Device) -> Outcome {
    for seed in 0..20 {
        let values = Array::whole(&[16, 16], DType::F32, seed);
        let x = values.on(device)?;
        let shared = x.matmul(&x)?.add(1.0)?;
        let read = |factor: f64| -> Outcome {
            assert_exact(&shared.mul(factor)?, &values.matmul(&values).map(|x| (x + 1.0) * factor), seed);
            Ok(())
        };
        thread::scope(|scope| {
            let threads = [2.0, 3.0, 4.0, 5.0].map(|factor| scope.spawn(move || read(factor)));
            threads.into_iter().try_for_each(|thread| thread.join().expect("the values are right"))
        })?;
    }
    Ok(())
}
