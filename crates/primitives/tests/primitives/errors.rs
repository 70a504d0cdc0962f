//! Bad arguments are named, and nothing is written.

use warpweft_primitives::{
    Add, Buffer, Predicate, Reduce, Scan, Segments, Select, Sort, runtime::internal::read_only,
};

use crate::{
    Outcome,
    data::*,
    devices::{BASELINE, FULL, config, open},
};

#[test]
fn a_bad_argument_is_named_before_anything_is_written() -> Outcome {
    let (input, output, one, short) =
        (buffer(&[3u32, 1, 2, 0]), untouched::<u32>(4), untouched(1), untouched::<u32>(3));
    let (scan, select, elsewhere) =
        (Scan::new(Add), Select::flagged(&input), Buffer::upload(&BASELINE, &[0u32; 4])?);
    let by_offsets =
        |offsets: &[u32]| scan.clone().segments(Segments::offsets(&buffer(offsets))).of(&input, &output);
    #[allow(clippy::reversed_empty_ranges, reason = "it is one of the mistakes")]
    for (job, words) in [
        (
            scan.of(&input, &short),
            "scan: `output` has 3 items, and must have as many as `input`, which has 4",
        ),
        (Reduce::new(Add).of(&input, &short), "`total` has 3 items, and must have 1"),
        (
            Reduce::new(Add).by_segment(&input, &buffer(&[0, 4]), &short),
            "one fewer than `offsets`, which has 2",
        ),
        (select.compact(&input, &short, &one), "must have room for all of `input`"),
        (Select::flagged(&short).compact(&input, &output, &one), "`flags` has 3 items"),
        (Sort::new().pairs(&input, &short, &output, &short), "`values` has 3 items"),
        (Sort::new().top(&short, &output, &output), "no more than `keys`"),
        (Sort::new().segments(Segments::flags(&input)).top(&input, &one, &untouched(1)), "takes no segments"),
        (Sort::new().bits(8..33).keys(&input, &output), "bits 8..33 are not within a key's 32"),
        (Sort::new().bits(9..8).keys(&input, &output), "bits 9..8"),
        (Sort::new().pairs(&input, &buffer(&[0u16; 4]), &output, &untouched(4)), "`values` have 2 bytes"),
        (scan.of(&output.slice(..3)?, &output.slice(1..)?), "`output` and `input` overlap in part"),
        (
            Sort::new().pairs(&input, &input, &output, &output),
            "`sorted` and `moved` overlap, and both are written",
        ),
        (select.compact(&input, &output, &output.slice(3..)?), "`output` and `kept` overlap"),
        (scan.of(&input, &output).counted(&short), "the count has 3 items"),
        (scan.of(&input, &read_only(output.clone())), "`output`: the buffer holds a tensor's values"),
        (Sort::new().pairs(&input, &input, &output, &elsewhere), "was given to another"),
        (
            Select::matching(
                &Predicate::new("fn keep(x: u32, least: f32) -> bool { return f32(x) > least; }")?.with(&3),
            )
            .compact(&input, &output, &one),
            "second argument is of f32 in WGSL, and of i32 in Rust",
        ),
        (by_offsets(&[]), "`offsets` is empty"),
        (by_offsets(&[1, 4]), "offset 0 is 1"),
        (by_offsets(&[0, 3, 2, 4]), "offset 2 is 2"),
        (by_offsets(&[0, 3]), "end at the 4 items"),
    ] {
        refused(job.execute(&FULL), words);
    }
    [output, one, short].iter().for_each(|buffer| holds(buffer, &[]));
    Ok(())
}

#[test]
fn bad_offsets_on_the_gpu_spoil_only_their_own_outputs() -> Outcome {
    for gpu in [&*FULL, &*BASELINE] {
        for (offsets, words) in [
            ([0, u32::MAX, u32::MAX], "is 4294967295"),
            ([0, 1, 2], "offset 2 is 2"),
            ([2, 3, 3], "offset 0 is 2"),
        ] {
            let (input, offsets) = (buffer(&[1u32, 2, 3]), Buffer::upload(gpu, &offsets)?);
            let (totals, sorted) = (untouched(2), untouched(3));
            Reduce::new(Add).by_segment(&input, &offsets, &totals).execute(gpu)?;
            Sort::new().segments(Segments::offsets(&offsets)).keys(&input, &sorted).execute(gpu)?;
            refused(totals.to_vec(), words);
            refused(sorted.to_vec(), words);
            holds(&input, &[1, 2, 3]);
        }
    }
    Ok(())
}

#[test]
fn a_sort_over_the_budget_leaves_its_keys_alone() -> Outcome {
    let (gpu, keys) = (open(config().memory_budget(600_000)), samples::<u32>(100_000));
    let ours = buffer(&keys);
    refused(Sort::new().keys(&ours, &ours).execute(&gpu), "memory budget");
    holds(&ours, &keys);
    Ok(())
}
