//! Lost devices, full budgets, dropped futures, and many users of one device or two.

use std::sync::Barrier;
use std::task::Poll;
use std::thread;

use futures_lite::future::{block_on, poll_fn};
use warpweft_expr::{Evaluator, Formula, Inputs};
use warpweft_primitives::Sort;
use warpweft_runtime::{Buffer, Error, Gpu, GpuConfig, Profile, wgpu31};
use warpweft_shader_cache::CacheConfig;
use warpweft_tensor::Tensor;
use warpweft_viz::Line;

use crate::workloads::{self, ALL, Outcome, Work, Workload, with_all};
use crate::{eventually, within};

const PATIENCE: u64 = 600;

/// Makes a test of `fn $test(Workload)` for each workload.
macro_rules! stamp {
    ($test:ident: $($name:ident),*) => {
        mod $test {$(
            #[test]
            fn $name() {
                crate::within(super::PATIENCE, || super::$test(|gpu, round| Box::pin(super::workloads::$name(gpu, round))));
            }
        )*}
    };
}
with_all!(stamp!(a_device_is_lost_at_any_step:));
with_all!(stamp!(the_budget_runs_out_at_any_step:));
with_all!(stamp!(the_future_is_dropped_at_any_step:));

fn open() -> Gpu {
    Gpu::open().expect("these tests need an adapter")
}

/// Polls `work` up to `polls` times, and gives its outcome if it has one by then.
fn advance(work: &mut Work, mut polls: u32) -> Option<Outcome> {
    block_on(poll_fn(|context| {
        polls -= 1;
        match work.as_mut().poll(context) {
            Poll::Pending if polls > 0 => Poll::Pending,
            Poll::Pending => Poll::Ready(None),
            Poll::Ready(outcome) => Poll::Ready(Some(outcome)),
        }
    }))
}

/// 1, 2, 3, 4, 6, 9 and so on.
fn steps() -> impl Iterator<Item = u32> {
    std::iter::successors(Some(1), |step| Some(step + (step / 2).max(1)))
}

/// Waits until nothing is held but what the device keeps for itself, which is `kept`.
#[track_caller]
fn assert_no_leak(gpu: &Gpu, kept: u64) {
    eventually("the release of all memory", || gpu.synchronize().is_ok() && gpu.stats().memory.live <= kept);
}

/// The memory that `gpu` keeps after `workload`, which is less than any buffer of the workload's own.
fn settled(gpu: &Gpu, workload: Workload) -> u64 {
    block_on(workload(gpu.clone(), 0)).unwrap();
    assert_no_leak(gpu, 4096);
    gpu.stats().memory.live
}

fn a_device_is_lost_at_any_step(workload: Workload) {
    let mut failures = 0;
    for polls in [0].into_iter().chain(steps()) {
        let gpu = open();
        let mut work = workload(gpu.clone(), 0);
        if let Some(outcome) = (polls > 0).then(|| advance(&mut work, polls)).flatten() {
            outcome.unwrap();
            break;
        }
        wgpu31::device(&gpu).destroy();
        if let Err(failure) = block_on(work) {
            assert!(
                matches!(failure.runtime, Some(Error::DeviceLost(_))),
                "after {polls} polls: {failure:?}"
            );
            failures += 1;
        }
    }
    assert!(failures > 0);
}

fn the_budget_runs_out_at_any_step(workload: Workload) {
    let gpu = GpuConfig::new().memory_budget(48 << 20).open().unwrap();
    let kept = settled(&gpu, workload);
    // Small ones on top, which are let go first.
    let mut ballast = Vec::new();
    for (bytes, most) in [(256, 16), (4 << 10, 16), (64 << 10, 16), (1 << 20, 48), (4 << 10, 256), (256, 16)]
    {
        ballast.extend((0..most).map_while(|_| Buffer::upload(&gpu, &vec![0u8; bytes]).ok()));
    }
    ballast.sort_by_key(|buffer| std::cmp::Reverse(buffer.len()));

    let mut failures = 0;
    while let Err(failure) = block_on(workload(gpu.clone(), 0)) {
        assert!(matches!(failure.runtime, Some(Error::OverBudget { .. })), "{failure:?}");
        assert!(failure.message.contains("budget of 48"), "{failure:?}");
        assert!(!ballast.is_empty(), "it fails with all of the budget");
        failures += 1;
        ballast.truncate(ballast.len().saturating_sub(4));
    }
    assert!(failures > 0);
    drop(ballast);
    assert_no_leak(&gpu, kept);
}

fn the_future_is_dropped_at_any_step(workload: Workload) {
    let gpu = open();
    // The first are dropped while their shaders compile.
    let dropped = steps()
        .take_while(|&polls| advance(&mut workload(gpu.clone(), polls), polls).map(Result::unwrap).is_none());
    assert!(dropped.count() > 0);
    let kept = settled(&gpu, workload);
    for polls in steps() {
        let outcome = advance(&mut workload(gpu.clone(), polls), polls);
        block_on(workload(gpu.clone(), polls + 1)).unwrap();
        assert_no_leak(&gpu, kept);
        if outcome.map(Result::unwrap).is_some() {
            break;
        }
    }
}

/// A thread for each workload and two tasks, on each of `gpus`, all at once.
fn crowd(gpus: &[Gpu]) {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(3).build().unwrap();
    let jobs = || gpus.iter().flat_map(|gpu| ALL.iter().map(move |workload| (gpu.clone(), *workload)));
    let rounds = async |gpu: Gpu, workload: Workload, first: u32| {
        for round in first..first + 3 {
            workload(gpu.clone(), round).await.unwrap();
        }
    };
    let tasks: Vec<_> = jobs()
        .chain(jobs())
        .zip(0..)
        .map(|((gpu, workload), first)| runtime.spawn(rounds(gpu, workload, first)))
        .collect();
    thread::scope(|scope| {
        for (gpu, workload) in jobs() {
            scope.spawn(move || block_on(rounds(gpu, workload, 100)));
        }
    });
    tasks.into_iter().for_each(|task| runtime.block_on(task).unwrap());
    gpus.iter().for_each(|gpu| assert_no_leak(gpu, 4096));
}

#[test]
fn many_threads_and_tasks_share_a_device() {
    within(PATIENCE, || crowd(&[open()]));
}

#[test]
fn two_devices_work_at_once_while_a_third_is_lost() {
    within(PATIENCE, || {
        let lost = open();
        let doomed = thread::spawn(move || {
            let mut works: Vec<Work> = ALL.iter().map(|workload| workload(lost.clone(), 0)).collect();
            works.retain_mut(|work| advance(work, 1).is_none());
            wgpu31::device(&lost).destroy();
            works
                .into_iter()
                .filter_map(|work| block_on(work).err())
                .map(|failure| failure.runtime)
                .collect::<Vec<_>>()
        });
        crowd(&[open(), GpuConfig::new().profile(Profile::Baseline).open().unwrap()]);
        let errors = doomed.join().unwrap();
        assert!(
            !errors.is_empty() && errors.iter().all(|it| matches!(it, Some(Error::DeviceLost(_)))),
            "{errors:?}"
        );
    });
}

#[test]
fn threads_that_attach_a_cache_at_once_get_the_same() {
    let (gpu, start) = (open(), Barrier::new(8));
    let attach = || {
        start.wait();
        CacheConfig::new().persistent(false).attach(&gpu).is_ok()
    };
    let attached = thread::scope(|scope| [(); 8].map(|()| scope.spawn(attach)).map(|it| it.join().unwrap()));
    assert_eq!(attached.iter().filter(|&&it| it).count(), 1);
}

#[test]
fn another_devices_data_is_refused() {
    let (here, there) = (open(), open());
    let foreign = Buffer::upload(&there, &[2f32, 1.0]).unwrap();
    let evaluator = Evaluator::new(&Formula::parse("2x").unwrap(), &here).unwrap();
    let messages = [
        Sort::new().keys(&foreign, &foreign).execute(&here).unwrap_err().to_string(),
        evaluator.run(&Inputs::new().column("x", &foreign)).unwrap_err().to_string(),
        Tensor::from_buffer(foreign.clone(), [2], &here.clone().into()).unwrap_err().to_string(),
        Line::new(&foreign).gpu(&here).fallback(false).build().render().unwrap_err().to_string(),
    ];
    for message in messages {
        assert!(message.contains("another"), "{message}");
    }
    assert_eq!(foreign.to_vec().unwrap(), [2.0, 1.0]);
}
