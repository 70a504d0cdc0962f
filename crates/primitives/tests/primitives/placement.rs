//! Where buffers may lie: at any offset, side by side in one buffer, and across bindings.

use warpweft_primitives::{Add, Gpu, Operator, Reduce, Scan, Select, Sort};

use crate::{
    Outcome,
    data::*,
    devices::{BINDING_BYTES, SPLIT, sort_plans},
    operators::{ADJACENT, unit_ranges},
    sorts::check_top,
};

on_both!(slices_begin_anywhere, one_buffer_may_hold_everything);

fn slices_begin_anywhere(gpu: &Gpu) -> Outcome {
    let all = samples::<u32>(30_000);
    for (from, to, len) in [(1, 0, 20_001), (4, 68, 20_002), (67, 3, 2), (8, 8, 1)] {
        let (items, input) = (&all[from..][..len], buffer(&all).slice(from as u64..(from + len) as u64)?);
        let whole = untouched(30_000);
        let (output, before) = (whole.slice(to as u64..(to + len) as u64)?, vec![filler(); to]);
        Scan::new(Add).of(&input, &output).execute(gpu)?;
        holds(&whole, &[before.clone(), sums(items, false)].concat());
        Sort::new().keys(&input, &output).execute(gpu)?;
        holds(&whole, &[before, take(items, &argsort(items, false))].concat());
        Reduce::new(Add).of(&input, &output.slice(..1)?).execute(gpu)?;
        holds(&output.slice(..1)?, &sums(items, false)[len - 1..]);
    }
    Ok(())
}

#[test]
fn slices_may_lie_across_seams() -> Outcome {
    slices_begin_anywhere(&SPLIT)
}

fn one_buffer_may_hold_everything(gpu: &Gpu) -> Outcome {
    let (keys, values) = (samples::<u32>(5001), random(5001, |rng| rng.u32(..2)));
    let arena = buffer(&[&keys[..], &values, &[filler(); 5002]].concat());
    let [ours, theirs, output, kept] =
        [0..5001, 5001..10_002, 10_002..15_003, 15_003..15_004].map(|range| arena.slice(range).unwrap());
    Sort::new().pairs(&ours, &theirs, &ours, &theirs).execute(gpu)?;
    Select::flagged(&theirs).compact(&ours, &output, &kept).execute(gpu)?;

    let order = argsort(&keys, false);
    let chosen: Vec<u32> = order.iter().copied().filter(|&index| values[index as usize] != 0).collect();
    holds(&ours, &take(&keys, &order));
    holds(&theirs, &take(&values, &order));
    holds(&output, &take(&keys, &chosen));
    holds(&kept, &[chosen.len() as u32]);
    Ok(())
}

#[test]
fn scans_and_reductions_carry_across_bindings() -> Outcome {
    let (adjacent, len) = (Operator::new(ADJACENT)?, 30_001);
    let (input, total) = (buffer(&unit_ranges(len)), untouched(1));
    Reduce::new(&adjacent).of(&input, &total).execute(&SPLIT)?;
    holds(&total, &[[0, len as u32]]);
    Scan::new(&adjacent).of(&input, &input).execute(&SPLIT)?;
    holds(&input, &(1..=len as u32).map(|end| [0, end]).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn sorts_are_stable_across_bindings() -> Outcome {
    // Keys and values of different sizes have their seams in different places.
    let values: Vec<[u32; 3]> = (0..20_001).map(|index| [index, 1, !index]).collect();
    for (keys, plan) in
        [samples::<i32>(20_001), random(20_001, |rng| rng.i32(-1..1))].into_iter().zip(sort_plans())
    {
        let (ours, theirs, order) = (buffer(&keys), buffer(&values), argsort(&keys, false));
        Sort::new().pairs(&ours, &theirs, &ours, &theirs).tuned(plan).execute(&SPLIT)?;
        holds(&ours, &take(&keys, &order));
        holds(&theirs, &take(&values, &order));
    }
    check_top(&SPLIT, &samples::<u32>(40_000), &[10])
}

#[test]
fn selection_takes_up_to_one_binding_wherever_it_lies() -> Outcome {
    let most = BINDING_BYTES as usize / 4;
    let (items, whole, kept) = (samples::<u32>(2 * most), untouched(2 * most), untouched(1));
    let (input, output) = (buffer(&items), whole.slice(5..most as u64 + 5)?);
    let part = input.slice(9..most as u64 + 9)?;
    Select::flagged(&part).compact(&part, &output, &kept).execute(&SPLIT)?;
    holds(&output, &items[9..most + 9].iter().copied().filter(|&item| item != 0).collect::<Vec<_>>());
    refused(
        Select::flagged(&input).compact(&input, &whole, &kept).execute(&SPLIT),
        "this takes up to one binding",
    );
    Ok(())
}
