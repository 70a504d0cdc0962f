//! Futures under any executor, many users of one device, and the device's own threads.

use std::pin::pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Waker};

use tokio::runtime::Builder;
use tokio::task::JoinSet;
use warpweft_runtime::{Buffer, Gpu, GpuConfig, Kernel, internal::Backstage, wgpu31};

use crate::sample_kernels::{AFFINE, Affine, affine};
use crate::{Outcome, count};

on_both_profiles!(
    tokio_with_many_threads,
    tokio_with_one_thread,
    pollster_and_blocking_calls_side_by_side,
    dropped_futures_do_no_harm,
    the_threads_end_with_the_device,
);

/// One user's work. All use buffers of one size, so that they keep taking over each other's memory.
async fn job(gpu: Gpu, id: u32) -> Outcome {
    let kernel = Affine(Kernel::new_async(&gpu, &format!("affine {}", id % 3), AFFINE).await?);
    for round in 0..10 {
        let data = Buffer::upload(&gpu, &[id; 300])?;
        kernel.run(&data, 1000, round)?;
        drop(Buffer::upload(&gpu, &[u32::MAX; 300])?);
        match round % 4 {
            0 => gpu.synchronize_async().await?,
            1 => drop(gpu.timer()?.finish_async().await?),
            _ => {}
        }
        assert_eq!(data.to_vec_async().await?, [1000 * id + round; 300]);
    }
    Ok(())
}

/// Spawning demands `Send` of every future here.
fn under_tokio(mut builder: Builder, config: GpuConfig) -> Outcome {
    builder.build()?.block_on(async {
        let gpu = tokio::spawn(config.open_async()).await??;
        let jobs: JoinSet<_> = (0..32).map(|id| job(gpu.clone(), id)).collect();
        jobs.join_all().await.into_iter().collect::<Outcome>()?;
        assert_eq!((gpu.stats().dispatches, gpu.stats().pipelines.created), (320, 1));
        Ok(())
    })
}

fn tokio_with_many_threads(config: GpuConfig) -> Outcome {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(4);
    under_tokio(builder, config)
}

fn tokio_with_one_thread(config: GpuConfig) -> Outcome {
    under_tokio(Builder::new_current_thread(), config)
}

fn pollster_and_blocking_calls_side_by_side(config: GpuConfig) -> Outcome {
    let gpu = &pollster::block_on(config.open_async())?;
    let (kernel, shared) = (&Affine::new(gpu)?, &Buffer::zeros(64)?);
    let blocking = |id| -> Outcome {
        for round in 0..100 {
            let data = Buffer::from_vec(count(300));
            kernel.run(&data, id, round)?;
            kernel.run(shared, 1, 1)?;
            assert_eq!(data.to_vec()?, affine(&count(300), id, round));
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let work = move |id| if id < 4 { blocking(id) } else { pollster::block_on(job(gpu.clone(), id)) };
        let threads: Vec<_> = (0..8).map(|id| scope.spawn(move || work(id))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    assert_eq!(shared.to_vec()?, [400; 64]);
    Ok(())
}

fn abandon(future: impl Future) {
    let _ = pin!(future).poll(&mut Context::from_waker(Waker::noop()));
}

fn dropped_futures_do_no_harm(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let (kernel, data) = (Affine::new(&gpu)?, Buffer::zeros(1 << 14)?);
    abandon(Kernel::new_async(&gpu, "abandoned", AFFINE));
    for round in 1..=100 {
        kernel.run(&data, 1, 1)?;
        abandon(data.to_vec_async());
        abandon(gpu.synchronize_async());
        abandon(gpu.timer()?.finish_async());
        if round % 10 == 0 {
            assert!(pollster::block_on(data.to_vec_async())? == [round; 1 << 14]);
        }
    }
    drop(data);
    assert_eq!(gpu.stats().memory.live, 0);
    Ok(())
}

/// The threads that have called [`Self::sign`]: each one's name, and a token that dies with it.
#[derive(Default)]
struct Register(Mutex<Vec<(String, Weak<()>)>>);

impl Register {
    fn sign(&self) {
        thread_local!(static TOKEN: Arc<()> = Arc::default());
        let name = std::thread::current().name().unwrap_or_default().to_owned();
        self.0.lock().unwrap().push((name, TOKEN.with(Arc::downgrade)));
    }

    fn token(&self, name: &str) -> Option<Weak<()>> {
        self.0.lock().unwrap().iter().find(|(signed, _)| signed == name).map(|(_, token)| token.clone())
    }
}

fn the_threads_end_with_the_device(config: GpuConfig) -> Outcome {
    let (gpu, register) = (config.open()?, Arc::new(Register::default()));
    let signer = register.clone();
    Backstage::of(&gpu).on_compile(move |_, _| signer.sign());
    let (kernel, data) = (Affine::new(&gpu)?, Buffer::zeros(1 << 18)?);
    // A callback runs on whichever thread notices that the work is done, which is mostly the polling one.
    while register.token("warpweft-poll").is_none() {
        kernel.run(&data, 1, 1)?;
        gpu.flush()?;
        let register = register.clone();
        wgpu31::queue(&gpu).on_submitted_work_done(move || register.sign());
        pollster::block_on(gpu.synchronize_async())?;
    }
    let is_running = |name| register.token(name).unwrap().strong_count() > 0;
    assert!(is_running("warpweft-poll"));

    kernel.run(&data, 1, 1)?;
    abandon(data.to_vec_async());
    drop((gpu, kernel, data));
    assert!(!is_running("warpweft-poll") && !is_running("warpweft-compile"));
    assert_eq!(Arc::strong_count(&register), 1, "the device has let go of its observers");
    Ok(())
}
