//! Compaction, partition, unique and run lengths.

use warpweft_primitives::{Gpu, Predicate, Select, run_lengths};

use crate::{Outcome, data::*, devices::FULL};

on_both!(flags_keep_items_in_order, a_predicate_takes_new_arguments, equal_neighbours_form_runs);

fn flags_keep_items_in_order(gpu: &Gpu) -> Outcome {
    for (len, share) in LENGTHS.into_iter().zip([128, 0, 256, 3].into_iter().cycle()) {
        let (items, flags) =
            (samples::<u64>(len), random(len, |rng| if rng.u16(..256) < share { rng.u32(1..) } else { 0 }));
        let (chosen, others): (Vec<u32>, Vec<u32>) =
            (0..len as u32).partition(|&index| flags[index as usize] != 0);
        let (select, input) = (Select::flagged(&buffer(&flags)), buffer(&items));

        let (output, indices, kept) = (untouched(len + 2), untouched(len), untouched(1));
        select.compact(&input, &output, &kept).execute(gpu)?;
        holds(&output, &take(&items, &chosen));
        holds(&kept, &[chosen.len() as u32]);
        select.indices(&input, &indices, &kept).execute(gpu)?;
        holds(&indices, &chosen);
        select.partition(&input, &input, &kept).execute(gpu)?;
        holds(&input, &take(&items, &[chosen, others].concat()));
    }
    Ok(())
}

fn a_predicate_takes_new_arguments(gpu: &Gpu) -> Outcome {
    let inside = Predicate::new(
        "
        struct Box { low: vec2i, high: vec2i }
        fn keep(point: vec2i, box: Box) -> bool { return all(point >= box.low) && all(point < box.high); }",
    )?;
    let points = random(9000, |rng| [rng.i32(-9..9), rng.i32(-9..9)]);
    for [low, high] in [[[-3, 0], [5, 2]], [[-9, -9], [9, 9]]] {
        let (output, kept) = (untouched(points.len()), untouched(1));
        Select::matching(&inside.with(&[low, high]))
            .compact(&buffer(&points), &output, &kept)
            .execute(gpu)?;
        let within = |point: &&[i32; 2]| (0..2).all(|axis| (low[axis]..high[axis]).contains(&point[axis]));
        holds(&output, &points.iter().filter(within).copied().collect::<Vec<_>>());
    }
    let job =
        Select::matching(&inside.with(&1u32)).indices(&buffer(&points), &untouched(9000), &untouched(1));
    refused(job.execute(gpu), "16 bytes in WGSL, and 4 in Rust");
    Ok(())
}

#[test]
fn a_predicate_needs_no_arguments() -> Outcome {
    let (output, kept) = (untouched(4), untouched(1));
    let odd = Predicate::new("fn keep(n: u32) -> bool { return n % 2 == 1; }")?;
    Select::matching(&odd).compact(&buffer(&[1u32, 2, 4, 7]), &output, &kept).execute(&FULL)?;
    holds(&output, &[1, 7]);
    refused(Predicate::<u32>::new("fn keep(n: u32) -> u32 { return n; }"), "needs `fn keep");
    Ok(())
}

fn check_runs<T: Sample>(gpu: &Gpu, items: &[T]) -> Outcome {
    let runs: Vec<_> = items.chunk_by(|a, b| compare(a, b).is_eq()).collect();
    let firsts: Vec<T> = runs.iter().map(|run| run[0]).collect();
    let (values, lengths, count) = (untouched(items.len()), untouched(items.len()), untouched(1));
    run_lengths(&buffer(items), &values, &lengths, &count).execute(gpu)?;
    holds(&values, &firsts);
    holds(&lengths, &runs.iter().map(|run| run.len() as u32).collect::<Vec<_>>());
    holds(&count, &[runs.len() as u32]);

    let unique = untouched(items.len());
    Select::unique().compact(&buffer(items), &unique, &count).execute(gpu)?;
    holds(&unique, &firsts);
    Ok(())
}

fn equal_neighbours_form_runs(gpu: &Gpu) -> Outcome {
    for len in [0, 1, 32, 4096, 9001] {
        check_runs(gpu, &random(len, |rng| i64::from(rng.bool()) << 32))?;
    }
    check_runs(gpu, &[5i64; 9001])?;
    check_runs(gpu, &[-0.0, 0.0, f32::NAN, -f32::NAN, 1.0, 1e-45, 0.0])
}
