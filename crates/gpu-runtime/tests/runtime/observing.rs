//! Timers, profiles, hooks and `tracing` spans.

use std::collections::BTreeSet;
use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex, Once};
use std::time::Duration;

use tracing::{Event, Metadata, Subscriber, field::Field, span};
use warpweft_runtime::{
    Buffer, Clock, GpuConfig, Kernel,
    internal::{Backstage, Candidate, Choice, Hooks, Recipe, choose, set_hooks},
};

use crate::sample_kernels::{AFFINE, Accumulate, Affine};
use crate::{Outcome, count};

on_both_profiles!(
    a_timer_uses_the_best_clock,
    a_profile_counts_each_kernel,
    timers_overlap_and_may_be_abandoned,
    an_observer_gets_a_recipe_that_builds_again,
    a_hook_picks_among_candidates,
    work_is_traced,
);

fn a_timer_uses_the_best_clock(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let (kernel, data) = (Affine::new(&gpu)?, Buffer::zeros(1 << 16)?);
    kernel.run(&data, 1, 1)?;
    assert_eq!(gpu.timer()?.finish()?.busy, Duration::ZERO, "earlier work does not count");

    let timer = gpu.timer()?;
    kernel.run(&data, 1, 1)?;
    let timing = pollster::block_on(timer.finish_async())?;
    assert_eq!(timing.clock, if gpu.capabilities().timestamps { Clock::Gpu } else { Clock::Cpu });
    assert!(!timing.busy.is_zero() && timing.kernels.is_empty(), "{timing:?}");
    Ok(())
}

fn a_profile_counts_each_kernel(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let (step, add) = (Affine::new(&gpu)?, Accumulate::new(&gpu)?);
    let (source, sums) = (Buffer::zeros(100)?, Buffer::zeros(100)?);
    let profiler = gpu.profiler()?;
    for round in 0..200 {
        step.run(&source.slice(1..)?, 1, 1)?;
        if round % 50 == 49 {
            add.call(&source, &sums).run()?;
            source.to_vec()?;
        }
    }
    let timing = profiler.finish()?;
    let calls: BTreeSet<_> = timing.kernels.iter().map(|kernel| (&*kernel.label, kernel.calls)).collect();
    assert_eq!(calls, [("accumulate", 4), ("affine", 200)].into());
    assert!(timing.kernels.is_sorted_by(|a, b| a.time >= b.time));
    assert_eq!(timing.busy, timing.kernels.iter().map(|kernel| kernel.time).sum());
    assert!(timing.to_string().contains("200 x affine"), "{timing}");
    assert_eq!(sums.slice(..2)?.to_vec()?, [0, 500]);
    Ok(())
}

fn timers_overlap_and_may_be_abandoned(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let (kernel, data) = (Affine::new(&gpu)?, Buffer::zeros(1)?);
    let (outer, abandoned) = (gpu.profiler()?, gpu.timer()?);
    kernel.run(&data, 1, 1)?;
    let inner = gpu.profiler()?;
    kernel.run(&data, 1, 1)?;
    drop(abandoned);
    assert_eq!(inner.finish()?.kernels[0].calls, 1);
    kernel.run(&data, 1, 1)?;
    assert_eq!(outer.finish()?.kernels[0].calls, 3);
    Ok(())
}

fn an_observer_gets_a_recipe_that_builds_again(config: GpuConfig) -> Outcome {
    let (gpu, recipes) = (config.clone().open()?, Arc::new(Mutex::new(Vec::new())));
    let seen = recipes.clone();
    Backstage::of(&gpu).on_compile(move |recipe, _| seen.lock().unwrap().push(recipe.clone()));
    Affine::new(&gpu)?;
    Affine::new(&gpu)?;

    let stored = serde_json::to_string(&*recipes.lock().unwrap())?;
    let [Recipe::Source { label, wgsl }] = serde_json::from_str::<[Recipe; 1]>(&stored)? else {
        panic!("{stored}");
    };
    assert_eq!(label, "affine");
    let data = Buffer::from_vec(count(3));
    Affine(Kernel::new(&config.open()?, &label, &wgsl)?).run(&data, 2, 1)?;
    assert_eq!(data.to_vec()?, [1, 3, 5]);
    Ok(())
}

fn a_hook_picks_among_candidates(config: GpuConfig) -> Outcome {
    struct BySize;
    impl Hooks for BySize {
        fn choose(&self, choice: &Choice<'_>) -> Option<usize> {
            choice.sizes.first().map(|&index| index as usize)
        }
    }

    let gpu = config.open()?;
    let candidates = &["small", "large"].map(|name| Candidate { name: name.into(), knobs: [1; 8] });
    let pick = |sizes| {
        let trial = &|| unreachable!("nothing is tuned");
        let choice = Choice { family: "tiles", kind: 0, sizes, candidates, usual: 2, default: 0, trial };
        choose(&gpu, &choice, (), |_, _| unreachable!("this hook waits for its picks"))
    };
    assert_eq!(pick(&[1]), 0);
    set_hooks(&gpu, Arc::new(BySize));
    assert_eq!([pick(&[1]), pick(&[2]), pick(&[])], [1, 0, 0]);
    Ok(())
}

/// Each span of the process, as its name and fields. Compiles run on other threads, so the subscriber is global.
static SPANS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

struct SpanLog;

impl Subscriber for SpanLog {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("warpweft_runtime")
    }

    fn new_span(&self, span: &span::Attributes<'_>) -> span::Id {
        let mut text = span.metadata().name().to_owned();
        span.record(&mut |field: &Field, value: &dyn Debug| write!(text, " {field}={value:?}").unwrap());
        SPANS.lock().unwrap().insert(text);
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

fn work_is_traced(config: GpuConfig) -> Outcome {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| tracing::subscriber::set_global_default(SpanLog).unwrap());
    // A label and a size that no other test has.
    let (label, len) = (format!("traced on {:?}", std::thread::current().id()), 77_777);
    let data = Buffer::from_vec(count(len));
    Affine(Kernel::new(&config.open()?, &label, AFFINE)?).run(&data, 1, 1)?;
    data.to_vec()?;

    let spans = SPANS.lock().unwrap().clone();
    let bytes = 4 * len;
    for start in [
        format!("compile label={label:?}"),
        format!("dispatch label={label:?}"),
        format!("upload bytes={bytes}"),
        format!("download bytes={bytes}"),
        "allocate size=".into(),
        "submit steps=".into(),
    ] {
        assert!(spans.iter().any(|span| span.starts_with(&start)), "no span begins with {start:?}");
    }
    Ok(())
}
