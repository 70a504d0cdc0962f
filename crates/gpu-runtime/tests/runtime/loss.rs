//! A lost device ends every call and every wait with an error.

use std::pin::Pin;
use std::sync::{Mutex, mpsc};
use std::task::{Context, Waker};

use pollster::block_on;
use warpweft_runtime::wgpu31::{self, Record};
use warpweft_runtime::{Buffer, Capture, Error, Gpu, GpuConfig, Kernel, Result, internal::Backstage};

use crate::sample_kernels::{ACCUMULATE, AFFINE, Affine};
use crate::sharing::{encoder, wrapped};
use crate::{Outcome, count, refused};

on_both_profiles!(
    every_call_fails_after_a_reported_loss,
    any_call_may_be_first_to_meet_a_destroyed_device,
    a_reported_loss_ends_pending_waits,
    destroying_the_device_ends_pending_waits,
    a_loss_ends_the_wait_for_a_compile,
    other_devices_and_host_copies_survive,
);

/// A device in use, with work recorded and not yet submitted.
struct Scene {
    gpu: Gpu,
    kernel: Affine,
    data: Buffer<u32>,
    capture: Capture,
}

impl Scene {
    fn new(gpu: Gpu) -> Result<Self> {
        let (kernel, data) = (Affine::new(&gpu)?, Buffer::zeros(1 << 16)?);
        let (capture, ()) = gpu.capture(|| kernel.run(&data, 1, 1))?;
        Ok(Self { gpu, kernel, data, capture })
    }
}

type Attempt = fn(&Scene) -> Result<()>;

const CALLS: &[(&str, Attempt)] = &[
    ("read", |scene| scene.data.to_vec().map(drop)),
    ("async read", |scene| block_on(scene.data.to_vec_async()).map(drop)),
    ("synchronize", |scene| scene.gpu.synchronize()),
    ("async synchronize", |scene| block_on(scene.gpu.synchronize_async())),
    ("flush", |scene| scene.gpu.flush()),
    ("trim", |scene| scene.gpu.trim()),
    ("upload", |scene| Buffer::upload(&scene.gpu, &[1u32]).map(drop)),
    ("move", |scene| Buffer::from_vec(count(4)).to_gpu(&scene.gpu)),
    ("write", |scene| scene.data.slice(..1)?.write(&[1])),
    ("copy", |scene| Buffer::zeros(scene.data.len())?.copy_from(&scene.data)),
    ("compile", |scene| Kernel::new(&scene.gpu, "new", ACCUMULATE).map(drop)),
    ("compile again", |scene| Affine::new(&scene.gpu).map(drop)),
    ("run", |scene| scene.kernel.run(&scene.data, 1, 1)),
    ("replay", |scene| scene.capture.replay()),
    ("profile", |scene| scene.gpu.profiler()?.finish().map(drop)),
    ("export", |scene| wgpu31::export(&scene.gpu, &scene.data).map(drop)),
    ("record", |scene| scene.capture.record(&mut encoder(&scene.gpu))),
];

#[track_caller]
fn assert_lost<T>(result: Result<T>, call: &str) {
    let error = result.err();
    assert!(matches!(error, Some(Error::DeviceLost(_))), "{call}: {error:?}");
}

fn every_call_fails_after_a_reported_loss(config: GpuConfig) -> Outcome {
    let scene = Scene::new(wrapped(config)?)?;
    wgpu31::device_lost(&scene.gpu, "unplugged");
    wgpu31::device_lost(&scene.gpu, "a later reason");
    for (name, call) in CALLS {
        assert_eq!(call(&scene), Err(Error::DeviceLost("unplugged".into())), "{name}");
    }
    Ok(())
}

/// wgpu tells of the loss only when it is polled, so a call that does not wait may still succeed. A read may not.
fn any_call_may_be_first_to_meet_a_destroyed_device(config: GpuConfig) -> Outcome {
    for (first, call) in CALLS {
        // The caller of the second never reports the loss.
        for gpu in [config.clone().open()?, wrapped(config.clone())?] {
            let scene = Scene::new(gpu)?;
            wgpu31::device(&scene.gpu).destroy();
            assert_lost(call(&scene).and_then(|()| scene.data.to_vec()), first);
            CALLS.iter().for_each(|(name, call)| assert_lost(call(&scene), &format!("{name} after {first}")));
        }
    }
    Ok(())
}

type Waiting = Pin<Box<dyn Future<Output = Result<()>> + Send>>;

/// A read, a synchronize and a timer that have each begun to wait.
fn pending_waits(scene: &Scene) -> Result<Vec<Waiting>> {
    let start = |kind| -> Result<Waiting> {
        let (gpu, data) = (scene.gpu.clone(), scene.data.clone());
        let timer = (kind == 2 && gpu.capabilities().timestamps).then(|| gpu.timer()).transpose()?;
        (0..20).try_for_each(|_| scene.capture.replay())?;
        Ok(match timer {
            Some(timer) => Box::pin(async { timer.finish_async().await.map(drop) }),
            None if kind == 0 => Box::pin(async move { data.to_vec_async().await.map(drop) }),
            None => Box::pin(async move { gpu.synchronize_async().await }),
        })
    };
    let mut waits = Vec::new();
    // A device may be done before the first poll is, and then there is nothing for it but to try again.
    while waits.len() < 3 {
        let mut wait = start(waits.len())?;
        if wait.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            waits.push(wait);
        }
    }
    Ok(waits)
}

fn a_reported_loss_ends_pending_waits(config: GpuConfig) -> Outcome {
    let scene = Scene::new(wrapped(config)?)?;
    let waits = pending_waits(&scene)?;
    wgpu31::device_lost(&scene.gpu, "unplugged");
    waits.into_iter().for_each(|wait| drop(refused(block_on(wait), "unplugged")));
    Ok(())
}

fn destroying_the_device_ends_pending_waits(config: GpuConfig) -> Outcome {
    let scene = Scene::new(config.open()?)?;
    let waits = pending_waits(&scene)?;
    // With nothing left to submit, a synchronize may succeed before the polling thread reports the loss.
    scene.capture.replay()?;
    wgpu31::device(&scene.gpu).destroy();
    assert_lost(scene.gpu.synchronize(), "synchronize");
    waits.into_iter().for_each(|wait| assert_lost(block_on(wait), "a pending wait"));
    Ok(())
}

fn a_loss_ends_the_wait_for_a_compile(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let ((arrive, arrived), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    // It says that a compile is nearly done, and holds it there until released.
    let released = Mutex::new(released);
    Backstage::of(&gpu).on_compile(move |_, _| {
        arrive.send(()).unwrap();
        let _released = released.lock().unwrap().recv();
    });
    let device = gpu.clone();
    let waiter = std::thread::spawn(move || block_on(Kernel::new_async(&device, "held", AFFINE)));
    arrived.recv()?;
    wgpu31::device_lost(&gpu, "unplugged");
    refused(waiter.join().unwrap(), "unplugged");
    drop(release);
    Ok(())
}

fn other_devices_and_host_copies_survive(config: GpuConfig) -> Outcome {
    let (lost, sound) = (Scene::new(config.clone().open()?)?, Scene::new(config.open()?)?);
    let on_both = Buffer::from_vec(count(3));
    on_both.to_gpu(&lost.gpu)?;
    wgpu31::device(&lost.gpu).destroy();
    assert_lost(lost.data.to_vec(), "read");
    assert_eq!((on_both.to_vec()?, sound.data.slice(..2)?.to_vec()?), (count(3), vec![1, 1]));
    Ok(())
}
