//! Scans, reductions and sorts by segment and by key.

use std::ops::Range;

use warpweft_primitives::{Add, Gpu, Operator, Reduce, Scan, Segments, Sort, internal::Tuning};

use crate::{
    Outcome,
    data::*,
    operators::{ADJACENT, unit_ranges},
};

on_both!(scans_start_afresh, each_segment_has_its_total, runs_of_keys_have_totals, each_segment_is_sorted);

/// Segments that are empty, short, and longer than several tiles, with empty ones at both ends.
pub(crate) fn offsets(len: usize) -> Vec<u32> {
    let lengths =
        random(len.min(3000) + 1, |rng| if rng.u8(..) == 0 { rng.u32(..20_000) } else { rng.u32(..6) });
    let starts = sums(&lengths, true).into_iter().take_while(|&start| (start as usize) < len);
    [0].into_iter().chain(starts).chain([len as u32; 2]).collect()
}

pub(crate) fn ranges(offsets: &[u32]) -> impl Iterator<Item = Range<usize>> {
    offsets.windows(2).map(|pair| pair[0] as usize..pair[1] as usize)
}

/// A key for each item, which changes from one segment to the next.
fn keys(offsets: &[u32]) -> Vec<u32> {
    ranges(offsets).zip(0..).flat_map(|(range, number)| range.map(move |_| number)).collect()
}

fn scans_start_afresh(gpu: &Gpu) -> Outcome {
    for len in [0, 1, 64, 4096, 70_001] {
        let (items, offsets) = (samples::<u32>(len), offsets(len));
        let flags: Vec<u32> = ranges(&offsets)
            .flat_map(|range| range.clone().map(move |at| 9 * u32::from(at == range.start && at > 0)))
            .collect();
        let ways = [
            Segments::offsets(&buffer(&offsets)),
            Segments::flags(&buffer(&flags)),
            Segments::keys(&buffer(&keys(&offsets))),
        ];
        for (segments, (exclusive, stall)) in ways.into_iter().zip([(true, 0), (false, 0), (true, 2)]) {
            let (scan, output) =
                (if exclusive { Scan::new(Add).exclusive() } else { Scan::new(Add) }, untouched(len));
            scan.segments(segments)
                .of(&buffer(&items), &output)
                .tuned(Tuning { stall, ..Tuning::default() })
                .execute(gpu)?;
            holds(
                &output,
                &ranges(&offsets).flat_map(|range| sums(&items[range], exclusive)).collect::<Vec<_>>(),
            );
        }
    }
    Ok(())
}

fn each_segment_has_its_total(gpu: &Gpu) -> Outcome {
    let reduce = Reduce::new(Operator::new(ADJACENT)?);
    for len in [0, 1, 64, 70_001] {
        let offsets = offsets(len);
        let totals = untouched(offsets.len() - 1);
        reduce.by_segment(&buffer(&unit_ranges(len)), &buffer(&offsets), &totals).execute(gpu)?;
        let expected = ranges(&offsets)
            .map(|range| if range.is_empty() { [1, 0] } else { [range.start as u32, range.end as u32] });
        holds(&totals, &expected.collect::<Vec<_>>());
    }
    Ok(())
}

fn runs_of_keys_have_totals(gpu: &Gpu) -> Outcome {
    let reduce = Reduce::new(Operator::new(ADJACENT)?);
    for len in [0, 1, 64, 70_001] {
        let offsets = offsets(len);
        let (keys, filled): (_, Vec<_>) =
            (keys(&offsets), ranges(&offsets).filter(|range| !range.is_empty()).collect());
        let (run_keys, totals, runs) = (untouched(len), untouched(len), untouched(1));
        reduce.by_key(&buffer(&keys), &buffer(&unit_ranges(len)), &run_keys, &totals, &runs).execute(gpu)?;
        holds(&runs, &[filled.len() as u32]);
        holds(&run_keys, &filled.iter().map(|range| keys[range.start]).collect::<Vec<_>>());
        holds(
            &totals,
            &filled.iter().map(|range| [range.start as u32, range.end as u32]).collect::<Vec<_>>(),
        );
    }
    Ok(())
}

pub(crate) fn order_by_segment(keys: &[f32], offsets: &[u32]) -> Vec<u32> {
    ranges(offsets)
        .flat_map(|range| {
            argsort(&keys[range.clone()], true).into_iter().map(move |at| at + range.start as u32)
        })
        .collect()
}

fn each_segment_is_sorted(gpu: &Gpu) -> Outcome {
    for len in [0, 1, 64, 20_001] {
        let (keys, values, offsets) = (samples::<f32>(len), samples::<i64>(len), offsets(len));
        let order = order_by_segment(&keys, &offsets);
        let (ours, theirs, indices) = (buffer(&keys), buffer(&values), untouched(len));
        let sort = Sort::new().descending().segments(Segments::offsets(&buffer(&offsets)));
        sort.argsort(&ours, &indices).execute(gpu)?;
        holds(&indices, &order);
        sort.pairs(&ours, &theirs, &ours, &theirs).execute(gpu)?;
        holds(&ours, &take(&keys, &order));
        holds(&theirs, &take(&values, &order));
    }
    Ok(())
}
