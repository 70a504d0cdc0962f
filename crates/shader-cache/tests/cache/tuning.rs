//! Tuning a caller's kernel and our own: who wins, when, and at what cost to the program.

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
    time::Duration,
};

use warpweft_primitives::{Add, Scan, Sort};
use warpweft_shader_cache::{
    DeviceProfile, DryRun, Objective, ShaderCache, Signals, Tunable, Tuned, Tuning, TuningResult,
    runtime::{
        self, Buffer, Kernel,
        internal::{Choice, Hooks, Trial, set_hooks},
    },
};
use warpweft_tensor::{Conv, Device, Tensor};

use crate::{
    Outcome, config, eventually,
    formats::edit_tuning,
    in_folder, open,
    planted::{DOES_NOT_COMPILE, Planted, RIGHT, SPOILS_THE_LAST, WRITES_NOTHING},
};

pub(crate) const AMPLE: Duration = Duration::from_secs(600);

/// Squares 1 to `len` with what `tuned` gives, checks that, and gives the knobs.
pub(crate) fn square(tuned: &Tuned<Planted, 3>, len: u32) -> Outcome<[u32; 3]> {
    let ((kernel, knobs), plain) = (tuned.kernel(&[len.into()])?, Planted::brief());
    let found = plain.run(&kernel, knobs, &plain.inputs(&[len.into()])?)?.to_vec()?;
    assert_eq!(found, Vec::from_iter((1..=len).map(|number| number * number)));
    Ok(knobs)
}

fn tune_one(cache: &ShaderCache) -> Outcome<TuningResult> {
    Ok(<[_; 1]>::try_from(cache.tune(AMPLE)?).map_err(|all| format!("{all:?}"))?.into_iter().next().unwrap())
}

#[test]
fn the_slow_and_the_fast_but_wrong_lose_under_every_kind_of_time() -> Outcome {
    for objective in [Objective::Latency, Objective::Throughput, Objective::GpuTime] {
        let cache = open(config().objective(objective));
        let [usual, slow, good] = [30_000, 60_000, 100].map(|turns| [turns, RIGHT, 1]);
        let wrong = [WRITES_NOTHING, SPOILS_THE_LAST, DOES_NOT_COMPILE].map(|flaw| [0, flaw, 1]);
        let tuned = Tuned::new(&cache, Planted([[usual, slow, good], wrong].concat()))?;
        assert_eq!(square(&tuned, 500)?, usual);
        let (before, misses) = (cache.gpu().stats(), cache.report().misses());

        let result = tune_one(&cache)?;
        assert_eq!(
            (result.winner.as_deref(), result.objective, result.tried),
            (Some("100x0x1"), objective, 6),
            "{result}"
        );
        assert!(
            result.rejected == ["0x1x1", "0x2x1", "0x3x1"] && result.gain > 1.03 && result.complete,
            "{result:?}"
        );
        let after = cache.gpu().stats();
        assert_eq!(
            (after.dispatches, after.memory),
            (before.dispatches, before.memory),
            "its work is none of the program's"
        );
        assert_eq!([square(&tuned, 500)?, square(&tuned, 400)?, square(&tuned, 300)?], [good, good, usual]);
        assert_eq!(cache.report().misses(), misses);
    }
    Ok(())
}

#[test]
fn for_memory_the_leanest_wins_and_a_good_default_stays() -> Outcome {
    let candidates = vec![[1, RIGHT, 1 << 16], [10_000, RIGHT, 1], [20_000, RIGHT, 1 << 18]];
    for (objective, winner) in [(Objective::Memory, Some("10000x0x1")), (Objective::GpuTime, None)] {
        let cache = open(config().objective(objective));
        square(&Tuned::new(&cache, Planted(candidates.clone()))?, 2000)?;
        assert_eq!(tune_one(&cache)?.winner.as_deref(), winner);
    }
    let cache = open(config().objective(Objective::Memory));
    square(&Tuned::new(&cache, Planted::brief())?, 2000)?;
    assert_eq!(tune_one(&cache)?.winner.as_deref(), Some("1x0x1"), "among equals, the fastest");
    Ok(())
}

#[test]
fn a_large_space_is_searched_in_part() -> Outcome {
    let cache = open(config());
    let candidates = (0..60).map(|step| [30_000 >> (step / 4), RIGHT, 1 + step % 4]);
    let tuned = Tuned::new(&cache, Planted(candidates.collect()))?;
    square(&tuned, 500)?;
    let result = tune_one(&cache)?;
    assert!(result.tried == 32 && square(&tuned, 500)?[0] < 5000, "{result}");
    Ok(())
}

#[test]
fn results_are_kept_for_the_same_source_and_adapter_and_can_be_turned_off() -> Outcome {
    let folder = tempfile::tempdir()?;
    let turns = |cache: &ShaderCache, planted| {
        Ok::<_, Box<dyn std::error::Error>>(square(&Tuned::new(cache, planted)?, 500)?[0])
    };
    let cache = open(in_folder(folder.path()));
    turns(&cache, Planted::brief())?;
    let result = tune_one(&cache)?;

    let next = open(in_folder(folder.path()).program("another"));
    assert_eq!((turns(&next, Planted::brief())?, next.tune(AMPLE)?), (1, vec![]));
    assert_eq!(
        next.tuning_results().iter().map(ToString::to_string).collect::<Vec<_>>(),
        [result.to_string()]
    );
    assert_eq!(turns(&next, Planted(vec![[20_001, RIGHT, 1], [1, RIGHT, 1]]))?, 20_001);
    let masked =
        in_folder(folder.path()).open(runtime::GpuConfig::new().profile(runtime::Profile::Baseline))?;
    assert_eq!(turns(&masked, Planted::brief())?, 20_000);
    let off = open(in_folder(folder.path()).tuning(Tuning::Off));
    assert!(turns(&off, Planted::brief())? == 20_000 && off.tune(AMPLE).is_err());
    Ok(())
}

#[test]
fn the_background_tunes_what_is_hot_when_the_policy_and_the_budget_allow() -> Outcome {
    let mut hidden = Signals::default();
    hidden.hidden = true;
    let idle = config().tuning(Tuning::Idle).tuning_budget(AMPLE);
    let caches = [idle.clone().signals(hidden), idle.tuning_budget(Duration::ZERO), config()].map(open);
    let all = caches.each_ref().map(|cache| Tuned::new(cache, Planted::brief()).unwrap());
    for tuned in &all {
        assert!(square(tuned, 7)?[0] == 20_000 && (0..20).all(|_| square(tuned, 1000).unwrap()[0] == 20_000));
    }
    std::thread::sleep(Duration::from_millis(1500));
    assert!(caches.iter().all(|cache| cache.tuning_results().is_empty()));

    caches[0].set_signals(Some(Signals::default()));
    eventually(|| !caches[0].tuning_results().is_empty());
    assert_eq!([square(&all[0], 1000)?[0], square(&all[0], 7)?[0]], [1, 20_000]);
    Ok(())
}

/// [`Planted`], with something to do at each run of a trial.
struct Meddling<F>(Planted, F);

impl<F: Fn() + Send + Sync + 'static> Tunable<3> for Meddling<F> {
    type Inputs = Buffer<u32>;
    type Output = u32;

    fn name(&self) -> &str {
        "meddling"
    }

    fn candidates(&self) -> Vec<[u32; 3]> {
        self.0.candidates()
    }

    fn wgsl(&self, knobs: [u32; 3]) -> String {
        self.0.wgsl(knobs)
    }

    fn inputs(&self, sizes: &[u64]) -> runtime::Result<Buffer<u32>> {
        self.0.inputs(sizes)
    }

    fn run(&self, kernel: &Kernel, knobs: [u32; 3], inputs: &Buffer<u32>) -> runtime::Result<Buffer<u32>> {
        self.1();
        self.0.run(kernel, knobs, inputs)
    }
}

#[test]
fn a_budget_cuts_a_search_short_and_a_later_one_takes_it_up() -> Outcome {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let cache = open(config());
    let dawdle = || {
        if RUNS.fetch_add(1, SeqCst) == 4 {
            std::thread::sleep(Duration::from_secs(5));
        }
    };
    Tuned::new(&cache, Meddling(Planted((1..9).map(|step| [8000 / step, RIGHT, 1]).collect()), dawdle))?
        .kernel(&[64])?;
    assert_eq!((cache.tune(Duration::ZERO)?, RUNS.load(SeqCst)), (vec![], 0));
    let cut = cache.tune(Duration::from_secs(5))?;
    assert!(!cut[0].complete && cut[0].tried < 3, "{cut:?}");
    assert!(tune_one(&cache)?.complete && cache.tuning_results().len() == 1);
    Ok(())
}

#[test]
fn a_trial_that_panics_costs_a_warning() -> Outcome {
    let cache = open(config());
    let tuned = Tuned::new(&cache, Meddling(Planted::brief(), || panic!("as planned")))?;
    tuned.kernel(&[64])?;
    square(&Tuned::new(&cache, Planted::brief())?, 64)?;
    assert_eq!(tune_one(&cache)?.family, "square");
    assert_eq!(cache.warnings(), ["meddling [64] cannot be tuned: it panicked"]);
    assert!(Tuned::new(&cache, Planted(vec![])).is_err() && tuned.kernel(&[1; 9]).is_err());
    Ok(())
}

#[test]
fn two_devices_on_one_folder_split_the_work() -> Outcome {
    let folder = tempfile::tempdir()?;
    let caches = [(); 2].map(|()| open(in_folder(folder.path())));
    let tune = |cache: &ShaderCache| {
        let tuned = Tuned::new(cache, Planted::brief()).unwrap();
        let lengths = [512, 1024, 2048, 4096];
        lengths.iter().for_each(|&len| drop(square(&tuned, len)));
        let own = cache.tune(AMPLE).unwrap().len();
        let known = cache.tuning_results();
        assert!(known.len() == 4 && known.iter().all(|result| result.winner.is_some()), "{known:#?}");
        eventually(|| lengths.iter().all(|&len| square(&tuned, len).unwrap()[0] == 1));
        own
    };
    let shares = std::thread::scope(|scope| {
        caches.each_ref().map(|cache| scope.spawn(|| tune(cache))).map(|it| it.join().unwrap())
    });
    assert_eq!(shares[0] + shares[1], 4);
    Ok(())
}

/// The product of two 24 by 24 matrices of ones, checked.
fn multiply(cache: &ShaderCache) -> Outcome {
    let ones = Tensor::from_vec(vec![1f32; 576], [24, 24], &cache.gpu().clone().into())?;
    assert_eq!(ones.matmul(&ones)?.to_vec::<f32>()?, [24.0; 576]);
    Ok(())
}

#[test]
fn matmul_conv_scan_and_sort_are_tuned_and_float_scans_are_not() -> Outcome {
    let cache = open(config().profile(DeviceProfile::Software));
    let (gpu, device) = (cache.gpu(), Device::from(cache.gpu().clone()));
    let convolve = || -> Outcome {
        let ones = |shape: [usize; 4]| Tensor::from_vec(vec![1f32; shape.iter().product()], shape, &device);
        assert_eq!(
            ones([1, 16, 8, 8])?.conv2d(&ones([16, 16, 3, 3])?, None, Conv::new())?.to_vec::<f32>()?,
            [144.0; 576]
        );
        Ok(())
    };
    let scan = || -> Outcome {
        let (sums, floats) = (Buffer::zeros(9000)?, Buffer::from_vec(vec![1f32; 50_000]));
        Scan::new(Add).of(&Buffer::from_vec(vec![1u32; 9000]), &sums).execute(gpu)?;
        Scan::new(Add).of(&floats, &floats).execute(gpu)?;
        assert_eq!(sums.to_vec()?, Vec::from_iter(1..=9000));
        Ok(())
    };
    let sort = || -> Outcome {
        let keys = Buffer::from_vec((0..2000u32).rev().collect());
        Sort::new().keys(&keys, &keys).execute(gpu)?;
        assert_eq!(keys.to_vec()?, Vec::from_iter(0..2000));
        Ok(())
    };
    let workloads: [&dyn Fn() -> Outcome; 4] = [&|| multiply(&cache), &convolve, &scan, &sort];
    workloads.iter().try_for_each(|workload| workload())?;
    // A software driver takes a second over each candidate, so this goes on only until each kernel has tried one.
    let has_tried =
        |results: Vec<TuningResult>| results.iter().filter(|result| result.tried > 1).count() == 4;
    for seconds in [12, 24, 48, 96] {
        if !has_tried(cache.tuning_results()) {
            cache.tune(Duration::from_secs(seconds))?;
        }
    }
    let results = cache.tuning_results();
    let families: BTreeSet<_> = results.iter().map(|result| &*result.family).collect();
    assert_eq!((results.len(), families), (4, ["conv_f32", "matmul_f32", "scan", "sort"].into()));
    assert!(results.iter().all(|result| result.rejected.is_empty() && result.tried > 1), "{results:#?}");
    workloads.iter().try_for_each(|workload| workload())
}

#[test]
fn a_trial_can_be_made_smaller_for_a_slow_device() -> Outcome {
    #[derive(Default)]
    struct Trials(std::sync::Mutex<Vec<Trial>>);
    impl Hooks for Trials {
        fn choose(&self, choice: &Choice<'_>) -> Option<usize> {
            self.0.lock().unwrap().push((choice.trial)());
            None
        }
    }
    let (dry, trials) = (DryRun::new(&runtime::Gpu::open()?), std::sync::Arc::<Trials>::default());
    set_hooks(dry.gpu(), trials.clone());
    let zeros = |shape: &[usize]| {
        Tensor::from_vec(vec![0f32; shape.iter().product()], shape, &dry.gpu().clone().into())
    };
    zeros(&[64, 32])?.matmul(&zeros(&[32, 64])?)?.eval()?;
    zeros(&[2, 16, 16, 16])?.conv2d(&zeros(&[16, 16, 1, 3])?, None, Conv::new())?.eval()?;
    Scan::new(Add).of(&Buffer::<u32>::zeros(4096)?, &Buffer::zeros(4096)?).execute(dry.gpu())?;
    let trials = trials.0.lock().unwrap().clone();
    let words =
        |trial: &Trial| [0, 2, 40].map(|halvings| trial(halvings).unwrap()(dry.gpu()).unwrap()[0].len() / 4);
    assert_eq!(
        trials.iter().map(words).collect::<Vec<_>>(),
        [[4096, 1024, 1], [7168, 1792, 16], [4096, 1024, 1]]
    );
    Ok(())
}

#[test]
fn a_new_winner_takes_over_without_a_stall() -> Outcome {
    let folder = tempfile::tempdir()?;
    let cache = open(in_folder(folder.path()));
    multiply(&cache)?;
    eventually(|| cache.tune(Duration::from_millis(300)).is_ok_and(|found| !found.is_empty()));
    let winner = if cache.tuning_results()[0].default == "4x32x64" { "16x32x64" } else { "4x32x64" };
    // As if another process had found that this is best.
    edit_tuning(folder.path(), |result| {
        (result["winner"], result["complete"]) = (winner.into(), true.into())
    })?;
    cache.tune(Duration::ZERO)?;

    let winners_hits = |cache: &ShaderCache| {
        cache
            .report()
            .shaders
            .iter()
            .filter(|it| it.label == format!("matmul f32 {winner}"))
            .map(|it| it.hits + it.misses)
            .sum::<u64>()
    };
    let before = cache.report();
    eventually(|| multiply(&cache).is_ok() && winners_hits(&cache) > 0);
    assert_eq!((cache.report().misses(), cache.report().stalled()), (before.misses(), before.stalled()));

    for (tuning, uses) in [(Tuning::Manual, 1), (Tuning::Off, 0)] {
        let next = open(in_folder(folder.path()).program(&format!("{tuning:?}")).tuning(tuning));
        multiply(&next)?;
        assert_eq!(winners_hits(&next), uses);
    }
    Ok(())
}
