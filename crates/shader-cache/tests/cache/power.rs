//! Profiles and the power policy, on a device.

use std::time::Duration;

use warpweft_primitives::{Add, Scan, Sort};
use warpweft_shader_cache::{
    DeviceProfile, DryRun, Objective, Signals, Strain, Threads, Tuned,
    runtime::{Buffer, Gpu, GpuConfig},
};
use warpweft_tensor::{Device, Tensor};

use crate::{Outcome, compiled, config, eventually, manifest_of, open, planted::Planted, tuning::AMPLE};

#[test]
fn strain_defers_all_but_the_critical_and_the_awaited() -> Outcome {
    let (cache, mut hot) = (open(config()), Signals::default());
    hot.thermal = Some(Strain::Serious);
    cache.set_signals(Some(hot));
    assert_eq!((cache.signals(), cache.conduct().level), (hot, 2));
    let deferred = cache.precompile(&manifest_of([1]).merge(manifest_of([2]).critical()));
    deferred.wait_critical()?;
    cache.precompile(&manifest_of([3])).wait()?;
    std::thread::sleep(Duration::from_millis(200));
    assert_eq!(compiled(&cache), [2, 3]);
    cache.set_power_level(5)?;
    eventually(|| deferred.progress().is_finished());
    assert!(cache.set_power_level(6).is_err() && config().power_level(0).attach(&Gpu::open()?).is_err());
    assert!(config().threads(Threads::Exactly(0)).attach(&Gpu::open()?).is_err());
    Ok(())
}

#[test]
fn on_battery_tuning_aims_for_the_least_gpu_time() -> Outcome {
    let mut unplugged = Signals::default();
    unplugged.battery = Some(70);
    let cache = open(config().signals(unplugged));
    Tuned::new(&cache, Planted::brief())?.kernel(&[64])?;
    assert_eq!(cache.tune(AMPLE)?[0].objective, Objective::GpuTime);
    Ok(())
}

#[test]
fn a_low_level_cuts_a_long_product_into_submits() -> Outcome {
    let cache = open(config());
    let side = 768;
    let numbers = Tensor::from_vec(
        (0..side * side).map(|i| (i % side) as f32).collect(),
        [side, side],
        &cache.gpu().clone().into(),
    )?;
    let ones = Tensor::from_vec(vec![1f32; side * side], [side, side], numbers.device())?;
    let work = |level| -> Outcome<_> {
        cache.set_power_level(level)?;
        let before = cache.gpu().stats();
        let product = ones.matmul(&numbers)?.to_vec::<f32>()?;
        assert!(product.iter().enumerate().all(|(i, &sum)| sum == (i % side * side) as f32));
        let after = cache.gpu().stats();
        Ok([after.dispatches - before.dispatches, after.submissions - before.submissions])
    };
    let (whole, cut) = (work(4)?, work(1)?);
    assert!(cut[0] > whole[0] && cut[1] >= 2, "{whole:?} {cut:?}");
    Ok(())
}

#[test]
fn kernels_whose_workgroups_depend_on_each_other_can_be_cut() -> Outcome {
    let (gpu, len) = (GpuConfig::new().work_per_submit(1).open()?, 300_000u32);
    let (numbers, sums) = (Buffer::from_vec((0..len).rev().collect()), Buffer::zeros(len.into())?);
    Sort::new().keys(&numbers, &numbers).execute(&gpu)?;
    Scan::new(Add).of(&numbers, &sums).execute(&gpu)?;
    assert!(sums.to_vec()?.into_iter().zip(0u64..).all(|(sum, i)| sum == (i * (i + 1) / 2) as u32));
    assert!(gpu.stats().submissions > 20);

    // The fault is in the first slice, and the later ones must not hide it.
    let device = Device::from(gpu);
    let indices =
        Tensor::from_vec((0..len).map(|i| u32::from(i == 0) * 9).collect(), [len as usize], &device)?;
    let picked = Tensor::from_vec(vec![1f32, 2.0], [2], &device)?.index_select(0, &indices)?.to_vec::<f32>();
    assert!(picked.is_err_and(|error| error.to_string().contains('9')));
    Ok(())
}

#[test]
fn a_forced_profile_changes_the_starting_configuration() -> Outcome {
    let detected = open(config());
    assert_eq!(detected.starting_point().profile, DeviceProfile::detect(detected.gpu().info()));
    let [discrete, mobile] =
        [DeviceProfile::Discrete, DeviceProfile::Mobile].map(|profile| open(config().profile(profile)));
    assert!(discrete.starting_point().measured_on.is_some() && mobile.starting_point().measured_on.is_none());
    assert_eq!([discrete.conduct().level, mobile.conduct().level], [4, 3]);
    let [many, few] = [discrete, mobile].map(|cache| {
        let dry = DryRun::new(cache.gpu());
        let square = Tensor::from_vec(vec![0f32; 512 * 512], [512, 512], &dry.gpu().clone().into()).unwrap();
        square.matmul(&square).and_then(|product| product.eval()).unwrap();
        dry.manifest()
    });
    assert_ne!(many, few, "a GPU of many multiprocessors wants more and smaller tiles");
    Ok(())
}
