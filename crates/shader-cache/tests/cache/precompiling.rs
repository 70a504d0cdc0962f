//! Listing shaders, compiling them ahead, and the tracker.

use std::{
    sync::{Arc, Mutex, mpsc},
    time::Duration,
};

use warpweft_primitives::{Add, Scan};
use warpweft_shader_cache::{
    CacheConfig, DryRun, Error, Folder, Manifest, Recording, ShaderCache, Threads,
    runtime::{
        self, Buffer, Gpu, GpuConfig, Kernel, Profile,
        internal::{Backstage, Recipe},
        wgpu31,
    },
};
use warpweft_tensor::{DType, Device, Tensor};

use crate::{Outcome, compiled, config, eventually, manifest_of, open, run, storing};

/// A matmul, a reduction and a scan, which give 128 and 6.
fn workload(gpu: &Gpu) -> Outcome<(f32, u32)> {
    let ones = Tensor::from_vec(vec![1f32; 32], [4, 8], &Device::from(gpu.clone()))?;
    let sums = Buffer::zeros(3)?;
    Scan::new(Add).of(&Buffer::from_vec(vec![1u32, 2, 3]), &sums).execute(gpu)?;
    Ok((ones.matmul(&ones.t()?)?.sum([0, 1])?.to_scalar()?, sums.to_vec()?[2]))
}

#[test]
fn a_dry_run_executes_nothing_and_lists_what_a_real_one_uses() -> Outcome {
    let cache = open(config());
    let (gpu, dry) = (cache.gpu(), DryRun::new(cache.gpu()));
    assert_eq!(workload(dry.gpu())?, (0.0, 0));
    assert_eq!((gpu.stats(), dry.gpu().stats().memory.reserved), (open(config()).gpu().stats(), 0));

    let manifest = Manifest::from_json(&dry.manifest().to_json())?;
    let profiler = gpu.profiler()?;
    let progress = cache.precompile(&manifest).wait()?;
    assert!(progress.compiled == manifest.len() && manifest.len() >= 3, "{progress:?}");
    assert_eq!(
        (profiler.finish()?.kernels.len(), cache.report().hits()),
        (manifest.len(), 0),
        "each is primed"
    );
    let recording = Recording::new(gpu);
    assert_eq!(workload(gpu)?, (128.0, 6));
    assert_eq!(recording.manifest(), manifest);
    let report = cache.report();
    assert_eq!(
        (gpu.stats().pipelines.created, report.misses(), report.stalled()),
        (manifest.len() as u64, 0, Duration::ZERO)
    );
    Ok(())
}

#[test]
fn a_dry_run_leaves_real_buffers_as_they_are() -> Outcome {
    let gpu = Gpu::open()?;
    let (dry, resident, on_host) =
        (DryRun::new(&gpu), Buffer::upload(&gpu, &[5u32])?, Buffer::from_vec(vec![6u32]));
    let kernel = Kernel::new(dry.gpu(), "seven", &storing(7))?;
    for buffer in [&resident, &on_host] {
        kernel.threads(1).bind("out", buffer).run()?;
    }
    assert_eq!([resident.to_vec()?, on_host.to_vec()?], [[5], [6]]);
    let (fresh, uploaded) = (Buffer::<u32>::zeros(1)?, Buffer::upload(dry.gpu(), &[8u32])?);
    kernel.threads(1).bind("out", &fresh).run()?;
    assert!(
        [&fresh, &uploaded].iter().all(|buffer| buffer.gpu().as_ref() == Some(dry.gpu())),
        "plots follow their data"
    );
    fresh.copy_from(&resident)?;
    assert_eq!((fresh.to_vec()?, fresh.gpu()), (vec![5], Some(gpu.clone())));
    assert!(uploaded.to_gpu(&gpu).unwrap_err().to_string().contains("dry run"));
    assert_eq!((on_host.gpu(), dry.manifest().wgsl("seven")), (None, Some(&*storing(7))));
    Ok(())
}

#[test]
fn a_dry_run_lists_a_plot_of_its_results() -> Outcome {
    let plot = |gpu: &Gpu| -> Outcome {
        let values = Tensor::randn([8, 8], &gpu.clone().into())?.buffer::<f32>()?;
        Ok(warpweft_viz::Heatmap::new(&values, 8, 8).build().size(200, 150).render().map(drop)?)
    };
    let gpu = Gpu::open()?;
    let (dry, recording) = (DryRun::new(&gpu), Recording::new(&gpu));
    plot(dry.gpu()).and_then(|()| plot(&gpu))?;
    assert!(recording.manifest().len() > 3 && dry.manifest().merge(recording.manifest()) == dry.manifest());
    Ok(())
}

#[test]
fn a_recording_has_what_ran_since_its_start() -> Outcome {
    let gpu = Gpu::open()?;
    [1, 2].into_iter().try_for_each(|number| run(&gpu, number))?;
    let (capture, ()) = gpu.capture(|| run(&gpu, 3))?;
    let recording = Recording::new(&gpu);
    [2, 4].into_iter().try_for_each(|number| run(&gpu, number))?;
    capture.replay()?;
    assert_eq!(recording.manifest(), manifest_of([2, 3, 4]));
    Ok(())
}

/// The order in which a device's kernels are compiled. That of `held` ends only once the gate is dropped.
struct Gate {
    order: Arc<Mutex<Vec<u32>>>,
    _release: mpsc::Sender<()>,
}

impl Gate {
    fn new(gpu: &Gpu, held: &'static [u32]) -> Self {
        let (order, (_release, released)) = (Arc::new(Mutex::new(Vec::new())), mpsc::channel());
        let (log, released) = (order.clone(), Mutex::new(released));
        Backstage::of(gpu).on_compile(move |recipe, _| {
            let Recipe::Source { label, .. } = recipe else { return };
            log.lock().unwrap().push(label.parse().unwrap());
            if held.contains(&label.parse().unwrap()) {
                let _ = released.lock().unwrap().recv();
            }
        });
        Self { order, _release }
    }

    fn wait_for(&self, count: usize) {
        eventually(|| self.order.lock().unwrap().len() >= count);
    }

    fn open(self) -> Arc<Mutex<Vec<u32>>> {
        self.order
    }
}

#[test]
fn critical_shaders_come_first_and_a_miss_before_them() -> Outcome {
    let cache = open(config().threads(Threads::Exactly(1)));
    let gate = Gate::new(cache.gpu(), &[0]);
    let first = cache.precompile(&manifest_of(0..5));
    gate.wait_for(1);
    let second = cache.precompile(&manifest_of([5, 6]).merge(manifest_of([6, 7]).critical()));
    assert_eq!((second.progress().total, second.progress().critical_left), (3, 2));
    run(cache.gpu(), 3)?;
    let order = gate.open();

    assert_eq!(second.wait_critical()?.critical_left, 0);
    let mut shown = Vec::new();
    assert_eq!(first.watch(|progress| shown.push(progress.done()))?.compiled, 5);
    assert!(shown.is_sorted() && shown.last() == Some(&5) && second.wait()?.compiled == 3);
    assert_eq!(*order.lock().unwrap(), [0, 3, 6, 7, 1, 2, 4, 5], "and none twice");
    Ok(())
}

#[test]
fn the_pool_has_the_size_that_was_asked_for() -> Outcome {
    let cache = open(config().threads(Threads::Exactly(3)));
    let gate = Gate::new(cache.gpu(), &[0, 1, 2, 3, 4]);
    let warmup = cache.precompile(&manifest_of(0..5));
    gate.wait_for(3);
    warmup.cancel();
    let order = gate.open();
    let progress = warmup.wait()?;
    assert_eq!((progress.compiled, progress.cancelled, order.lock().unwrap().len()), (3, 2, 3));
    run(cache.gpu(), 4)
}

#[test]
fn racing_misses_and_manifests_compile_nothing_twice() -> Outcome {
    let cache = open(config().threads(Threads::Exactly(4)));
    let order = Gate::new(cache.gpu(), &[]).open();
    let warmups =
        [manifest_of(0..16), manifest_of((0..16).rev())].map(|manifest| cache.precompile(&manifest));
    std::thread::scope(|scope| {
        for seed in 0..3 {
            let gpu = cache.gpu();
            scope.spawn(move || (0..16).for_each(|turn| run(gpu, (5 * turn + 7 * seed) % 16).unwrap()));
        }
    });
    assert!(warmups.iter().all(|warmup| warmup.wait().unwrap().compiled == 16));
    assert_eq!((order.lock().unwrap().len(), cache.gpu().stats().pipelines.created), (16, 16));
    Ok(())
}

#[test]
fn the_tracker_counts_hits_misses_and_stalls() -> Outcome {
    let cache = open(config());
    cache
        .precompile(&Manifest::new().with_wgsl("1", &storing(1)).with_wgsl("another label", &storing(3)))
        .wait()?;
    let (gate, pause) = (Gate::new(cache.gpu(), &[2]), Duration::from_millis(300));
    std::thread::scope(|scope| {
        scope.spawn(|| [1, 2, 2, 3].into_iter().for_each(|number| run(cache.gpu(), number).unwrap()));
        gate.wait_for(1);
        std::thread::sleep(pause);
        gate.open();
    });
    let report = cache.report();
    let row = |label| report.shaders.iter().find(|shader| shader.label == label).unwrap();
    // Making a kernel is a use, and so is each call.
    assert_eq!(
        ["1", "2", "another label"].map(|label| [row(label).hits, row(label).misses]),
        [[2, 0], [3, 1], [2, 0]]
    );
    assert!(
        row("1").stalled.is_zero() && row("2").stalled >= pause / 2 && report.stalled() == row("2").stalled
    );
    assert!(report.shaders[0].label == "2" && report.to_string().lines().count() == 5, "{report}");
    Ok(())
}

#[test]
fn what_is_not_for_this_device_is_skipped_and_the_rest_compiled() -> Outcome {
    let dry = DryRun::new(&Gpu::open()?);
    Tensor::from_vec(vec![1f32; 4], [4], &dry.gpu().clone().into())?.exp()?.cast(DType::F16)?.eval()?;
    let halves = dry.manifest().to_json().replace(r#"\"f16\":false"#, r#"\"f16\":true"#);
    let strangers =
        [halves.clone(), halves.replace("\"map\"", "\"later\""), halves.replace("Linear", "Spiral")];
    let manifest =
        strangers.iter().fold(manifest_of([1]), |all, json| all.merge(Manifest::from_json(json).unwrap()));

    let cache = config().open(GpuConfig::new().profile(Profile::Baseline))?;
    let warmup = cache.precompile(&manifest.with_wgsl("typo", "fn main( {"));
    let progress = warmup.wait()?;
    assert_eq!([progress.compiled, progress.skipped, progress.failed], [1, 3, 1]);
    let problems = format!("{:?}", warmup.problems());
    assert!(
        ["lacks", "no such kernel", "unknown variant", "typo"].iter().all(|cause| problems.contains(cause)),
        "{problems}"
    );
    run(cache.gpu(), 1)
}

#[test]
fn closing_or_losing_the_device_ends_a_warmup() -> Outcome {
    let cache = open(config().threads(Threads::Exactly(1)));
    let order = Gate::new(cache.gpu(), &[]).open();
    drop((cache.precompile(&manifest_of(0..2000)), cache));
    assert!(Arc::into_inner(order).expect("no thread is left").into_inner()?.len() < 2000);

    let cache = open(config());
    wgpu31::device_lost(cache.gpu(), "unplugged");
    let outcome = cache.precompile(&manifest_of(0..3)).wait();
    assert!(matches!(outcome, Err(Error::Runtime(runtime::Error::DeviceLost(_)))), "{outcome:?}");
    Ok(())
}

#[test]
fn one_line_attaches_it_and_a_tensor_device_has_it() -> Outcome {
    let gpu = Gpu::open()?;
    assert!(ShaderCache::of(&gpu).is_none() && Device::from(gpu.clone()).cache().is_none());
    config().power_level(2).attach(&gpu)?;
    assert_eq!(ShaderCache::attach(&gpu)?.conduct().level, 2, "it outlives its handle");
    assert!(CacheConfig::new().attach(&gpu).unwrap_err().to_string().contains("already"));
    assert!(Device::gpu(0)?.cache().is_some() && Device::cpu().cache().is_none());

    fn is_send(_: impl Send) {}
    let cache = ShaderCache::attach(&gpu)?;
    let warmup = cache.precompile(&Manifest::new());
    is_send((
        ShaderCache::attach_async(&gpu),
        warmup.wait_async(),
        cache.tune_async(Duration::ZERO),
        cache.save_async(),
    ));
    is_send((config().open_async(GpuConfig::new()), config().contents_async(), config().clear_async()));
    Ok(())
}

#[test]
fn a_checked_folder_serves_the_kernels_in_it() -> Outcome {
    let folder = tempfile::tempdir()?;
    std::fs::create_dir(folder.path().join(".hidden"))?;
    let deep = format!("const deep = {}1{};", "(".repeat(100_000), ")".repeat(100_000));
    let files = [
        ("1.wgsl", format!("\u{feff}{}", storing(1))),
        (".hidden/2.wgsl", "?".into()),
        ("deep.wgsl", deep),
        ("empty.wgsl", String::new()),
    ];
    files.iter().try_for_each(|(name, text)| std::fs::write(folder.path().join(name), text))?;
    #[cfg(unix)]
    std::os::unix::fs::symlink(folder.path(), folder.path().join("circle"))?;

    let Folder { manifest, others, errors, .. } = Folder::check(folder.path())?;
    assert!(
        others.len() == 1 && errors.len() == 1 && errors[0].to_string().contains("deep.wgsl: line 1"),
        "{errors:?}"
    );
    let cache = open(config());
    cache.precompile(&manifest).wait()?;
    run(cache.gpu(), 1)?;
    assert_eq!((compiled(&cache), cache.report().misses()), (vec![1], 0));
    Ok(())
}

/// Run by the next test, as Cargo runs a build script.
#[test]
#[ignore = "it needs a build script's environment"]
fn as_a_build_script() -> Outcome {
    assert_eq!(warpweft_shader_cache::build("shaders")?, manifest_of([1]));
    Ok(())
}

#[test]
fn a_build_script_writes_the_manifest_or_fails_the_build() -> Outcome {
    let folder = tempfile::tempdir()?;
    std::fs::create_dir(folder.path().join("shaders"))?;
    let build = |source: &str| -> Outcome<_> {
        std::fs::write(folder.path().join("shaders/1.wgsl"), source)?;
        let mut script = std::process::Command::new(std::env::current_exe()?);
        script
            .args(["as_a_build_script", "--ignored", "--nocapture"])
            .current_dir(&folder)
            .env("OUT_DIR", ".");
        let output = script.output()?;
        Ok((output.status.success(), String::from_utf8(output.stdout)?))
    };
    let (passed, said) = build("fn main( {")?;
    assert!(
        !passed && said.contains("cargo::error=shaders") && !folder.path().join("shaders.json").exists(),
        "{said}"
    );
    let (passed, said) = build(&storing(1))?;
    assert!(passed && said.contains("cargo::rerun-if-changed=shaders"), "{said}");
    assert_eq!(Manifest::load(folder.path().join("shaders.json"))?, manifest_of([1]));
    Ok(())
}
