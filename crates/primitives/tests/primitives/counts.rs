//! Counts that live on the GPU.

use warpweft_primitives::{
    Add, Buffer, Gpu, Histogram, Reduce, Scan, Segments, Select, Sort, argmax, run_lengths,
};

use crate::{
    Outcome,
    data::*,
    devices::{SPLIT, sort_plans},
    segments::{offsets, order_by_segment},
};

on_both!(jobs_chain_through_a_count, every_job_stops_at_its_count, a_count_past_the_end_is_a_fault);

const LEN: usize = 40_000;

fn jobs_chain_through_a_count(gpu: &Gpu) -> Outcome {
    let (items, flags) = (samples::<u32>(LEN), random(LEN, |rng| rng.u32(..3)));
    let (kept, arguments) = (untouched(LEN), buffer(&[6, 0, 0, 0]));
    let count = arguments.slice(1..2)?;
    Select::flagged(&buffer(&flags)).compact(&buffer(&items), &kept, &count).execute(gpu)?;
    Sort::new().keys(&kept, &kept).counted(&count).execute(gpu)?;
    // One buffer is both the count going in and the count coming out.
    let (unique, totals) = (untouched(LEN), untouched(LEN));
    Select::unique().compact(&kept, &unique, &count).counted(&count).execute(gpu)?;
    Scan::new(Add).of(&unique, &totals).counted(&count).execute(gpu)?;

    let mut expected: Vec<u32> =
        items.iter().zip(&flags).filter(|(_, flag)| **flag != 0).map(|(item, _)| *item).collect();
    expected.sort_unstable();
    expected.dedup();
    holds(&totals, &sums(&expected, false));
    holds(&arguments, &[6, expected.len() as u32, 0, 0]);
    Ok(())
}

/// The jobs that also work past the binding limit.
fn splitting_jobs_stop_at(gpu: &Gpu, live: usize) -> Outcome {
    let (all, count) = (samples::<u32>(LEN), buffer(&[live as u32]));
    let (items, input) = (&all[..live], buffer(&all));
    let (output, total) = (untouched(LEN), untouched(1));
    Scan::new(Add).of(&input, &output).counted(&count).execute(gpu)?;
    holds(&output, &sums(items, false));
    Reduce::new(Add).of(&input, &total).counted(&count).execute(gpu)?;
    holds(&total, &[sums(items, false).last().copied().unwrap_or(0)]);

    let order = argsort(items, true);
    argmax(&input, &total).counted(&count).execute(gpu)?;
    holds(&total, &[order.first().copied().unwrap_or(u32::MAX)]);
    for plan in sort_plans().into_iter().take(2) {
        let indices = untouched(LEN);
        Sort::new().descending().argsort(&input, &indices).counted(&count).tuned(plan).execute(gpu)?;
        holds(&indices, &order);
    }
    let (best, indices) = (untouched(50), untouched(50));
    Sort::new().descending().top(&input, &best, &indices).counted(&count).execute(gpu)?;
    holds(&indices, &order[..live.min(50)]);
    let counts = untouched(1);
    Histogram::integers().of(&input, &counts).counted(&count).execute(gpu)?;
    holds(&counts, &[items.iter().filter(|&&item| item == 0).count() as u32]);
    Ok(())
}

fn every_job_stops_at_its_count(gpu: &Gpu) -> Outcome {
    for live in [0, 7, 12_288, 20_001] {
        splitting_jobs_stop_at(gpu, live)?;
        let (keys, offsets, count) = (samples::<f32>(LEN), offsets(live), buffer(&[live as u32]));
        let (indices, sort) =
            (untouched(LEN), Sort::new().descending().segments(Segments::offsets(&buffer(&offsets))));
        sort.argsort(&buffer(&keys), &indices).counted(&count).execute(gpu)?;
        holds(&indices, &order_by_segment(&keys, &offsets));

        let (values, lengths, runs) = (untouched(LEN), untouched(LEN), untouched(1));
        run_lengths(&buffer(&[3u32; LEN]), &values, &lengths, &runs).counted(&count).execute(gpu)?;
        holds(&lengths, &[live as u32][..live.min(1)]);
    }
    Ok(())
}

#[test]
fn a_count_may_end_in_any_binding() -> Outcome {
    [0, 8192, 20_001].into_iter().try_for_each(|live| splitting_jobs_stop_at(&SPLIT, live))
}

fn a_count_past_the_end_is_a_fault(gpu: &Gpu) -> Outcome {
    let output = Buffer::zeros(3)?;
    Scan::new(Add).of(&buffer(&[1u32, 2, 3]), &output).counted(&buffer(&[4])).execute(gpu)?;
    refused(output.to_vec(), "a count of 4 was given for 3 items");
    output.slice(1..2)?.clear_fault();
    holds(&output, &[1, 3, 6]);
    Scan::new(Add).of(&buffer(&[2u32, 2, 2]), &output).capped(&buffer(&[9])).execute(gpu)?;
    holds(&output, &[2, 4, 6]);
    Ok(())
}
