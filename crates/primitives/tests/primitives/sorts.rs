//! Sorts and top-k.

use std::sync::Arc;

use warpweft_primitives::{
    Buffer, Gpu, Sort,
    internal::Tuning,
    runtime::internal::{Choice, Hooks, set_hooks},
};

use crate::{
    Outcome,
    data::*,
    devices::{FULL, config, open, sort_plans},
};

on_both!(every_length_by_every_plan, equal_keys_keep_their_order, bit_ranges, top_k);

pub(crate) fn direction(descending: bool) -> Sort {
    if descending { Sort::new().descending() } else { Sort::new() }
}

fn every_length_by_every_plan(gpu: &Gpu) -> Outcome {
    for len in LENGTHS {
        let keys = samples::<u32>(len);
        let expected = take(&keys, &argsort(&keys, false));
        for plan in sort_plans() {
            let (input, sorted) = (buffer(&keys), untouched(len));
            Sort::new().keys(&input, &sorted).tuned(plan).execute(gpu)?;
            holds(&sorted, &expected);
            holds(&input, &keys);
        }
    }
    Ok(())
}

/// Sorts `keys` both ways, in place, with values that `value` makes of their indices.
fn check_pairs<K: Sample, V: bytemuck::Pod + Send + Sync + std::fmt::Debug>(
    gpu: &Gpu,
    keys: &[K],
    value: fn(u32) -> V,
) -> Outcome {
    let values: Vec<V> = (0..keys.len() as u32).map(value).collect();
    for (descending, plan) in [false, true, true].into_iter().zip(sort_plans()) {
        let (ours, theirs, order) = (buffer(keys), buffer(&values), argsort(keys, descending));
        direction(descending).pairs(&ours, &theirs, &ours, &theirs).tuned(plan).execute(gpu)?;
        holds(&ours, &take(keys, &order));
        holds(&theirs, &take(&values, &order));
    }
    Ok(())
}

fn equal_keys_keep_their_order(gpu: &Gpu) -> Outcome {
    check_pairs(gpu, &[7u32; 10_000], |index| index)?;
    check_pairs(gpu, &[u32::MAX, 0, u32::MAX], |index| index)?;
    check_pairs(gpu, &samples::<i32>(10_000), |index| index)?;
    check_pairs(gpu, &samples::<f32>(10_000), |index| index)?;
    let infinite = [f32::NEG_INFINITY, 0.0, f32::NEG_INFINITY];
    for (keys, descending, expected) in [
        (infinite, false, [0, 2, 1]),
        (infinite, true, [1, 0, 2]),
        ([0.0, 1.0, 0.0], true, [1, 0, 2]),
        ([0.0, -0.0, 0.0], false, [0, 1, 2]),
    ] {
        let order = untouched(3);
        direction(descending).argsort(&buffer(&keys), &order).execute(gpu)?;
        holds(&order, &expected);
    }
    Ok(())
}

#[test]
fn wide_keys_and_wide_values() -> Outcome {
    check_pairs(&FULL, &samples::<u64>(5000), |index| [index, !index, 3 * index])?;
    check_pairs(&FULL, &samples::<i64>(5000), |index| u64::from(index) << 20)?;
    check_pairs(&crate::devices::BASELINE, &samples::<f64>(5000), |index| [index; 5])?;

    let (keys, order) = (samples::<u64>(5000), untouched(5000));
    Sort::new().bits(27..45).argsort(&buffer(&keys), &order).execute(&FULL)?;
    holds(&order, &argsort(&keys.iter().map(|key| key << 19 >> 46).collect::<Vec<_>>(), false));
    Ok(())
}

/// Odd and even numbers of passes, both in place and not.
fn bit_ranges(gpu: &Gpu) -> Outcome {
    let keys = samples::<u32>(7000);
    for (bits, plan) in [0..0, 3..4, 5..20, 8..32, 32..32].into_iter().zip(sort_plans().into_iter().cycle()) {
        let compared: Vec<_> =
            keys.iter().map(|&key| (u64::from(key) % (1 << bits.end)) >> bits.start).collect();
        let (order, sort) = (argsort(&compared, true), Sort::new().descending().bits(bits));
        let (input, indices) = (buffer(&keys), untouched(keys.len()));
        sort.argsort(&input, &indices).tuned(plan).execute(gpu)?;
        holds(&indices, &order);
        sort.keys(&input, &input).tuned(plan).execute(gpu)?;
        holds(&input, &take(&keys, &order));
    }
    Ok(())
}

pub(crate) fn check_top<K: Sample>(gpu: &Gpu, keys: &[K], ks: &[usize]) -> Outcome {
    let input = buffer(keys);
    for descending in [false, true] {
        let order = argsort(keys, descending);
        for &k in ks {
            let (best, indices) = (untouched(k), untouched(k));
            direction(descending).top(&input, &best, &indices).execute(gpu)?;
            holds(&indices, &order[..k]);
            holds(&best, &take(keys, &order[..k]));
        }
    }
    Ok(())
}

fn top_k(gpu: &Gpu) -> Outcome {
    check_top(gpu, &samples::<f32>(100), &[0, 7, 100])?;
    check_top(gpu, &samples::<f32>(40_000), &[1, 5000])?;
    check_top(gpu, &random(40_000, |rng| rng.i32(-2..2)), &[9999])?;
    check_top(gpu, &random(40_000, |rng| rng.i32(..)), &[100, 20_000])
}

#[test]
fn top_k_of_wide_keys() -> Outcome {
    check_top(&FULL, &samples::<u64>(40_000), &[4000])
}

/// Large tiles, which a software driver would not be given.
#[test]
fn tiles_pass_through_memory_in_windows() -> Outcome {
    let tuning = Tuning { shape: Some([256, 6]), windows: Some(3), ..sort_plans()[2] };
    for len in [1, 512, 1537, 7000] {
        let (keys, values) = (samples::<i64>(len), random(len, |rng| rng.u64(..)));
        let (ours, theirs, order) = (buffer(&keys), buffer(&values), argsort(&keys, false));
        Sort::new().pairs(&ours, &theirs, &ours, &theirs).tuned(tuning).execute(&FULL)?;
        holds(&ours, &take(&keys, &order));
        holds(&theirs, &take(&values, &order));
    }
    Ok(())
}

#[test]
fn a_hook_may_pick_any_configuration() -> Outcome {
    struct Pick(usize);
    impl Hooks for Pick {
        fn choose(&self, choice: &Choice<'_>) -> Option<usize> {
            (choice.family == "sort").then(|| self.0 % choice.candidates.len())
        }
    }

    let (gpu, keys) = (open(config()), samples::<u32>(30_000));
    for pick in 0..if gpu.info().kind == warpweft_primitives::runtime::AdapterKind::Software { 1 } else { 6 }
    {
        set_hooks(&gpu, Arc::new(Pick(pick)));
        let order = Buffer::zeros(30_000)?;
        Sort::new()
            .argsort(&buffer(&keys), &order)
            .tuned(Tuning { stall: 3, ..Tuning::default() })
            .execute(&gpu)?;
        holds(&order, &argsort(&keys, false));
    }
    Ok(())
}
