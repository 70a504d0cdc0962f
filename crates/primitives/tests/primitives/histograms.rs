//! Histograms.

use warpweft_primitives::{Buffer, Gpu, Histogram};

use crate::{Outcome, data::*, devices::FULL};

on_both!(integers_are_their_own_bins, floats_meet_the_edges_exactly);

fn integers_are_their_own_bins(gpu: &Gpu) -> Outcome {
    // The last has too many bins for workgroup memory.
    for (len, bins) in [(0, 3), (100, 0), (70_001, 256), (70_001, 5000)] {
        let (items, counts) = (random(len, |rng| rng.i32(-9..bins + 9)), untouched(bins as usize));
        Histogram::integers().of(&buffer(&items), &counts).execute(gpu)?;
        let mut expected = vec![0; bins as usize];
        items.iter().filter(|item| (0..bins).contains(item)).for_each(|&item| expected[item as usize] += 1);
        holds(&counts, &expected);
    }
    Ok(())
}

fn check<T: Sample>(
    gpu: &Gpu,
    histogram: Histogram<T>,
    edges: &[f64],
    items: &[T],
    exact: fn(T) -> f64,
) -> Outcome {
    let (counts, last) = (untouched(edges.len() - 1), edges.len() - 2);
    histogram.of(&buffer(items), &counts).execute(gpu)?;
    let holds_item = |bin: usize, item: f64| {
        item >= edges[bin] && (item < edges[bin + 1] || (bin == last && item == edges[bin + 1]))
    };
    let count = |bin| items.iter().filter(|&&item| holds_item(bin, exact(item))).count() as u32;
    holds(&counts, &(0..=last).map(count).collect::<Vec<_>>());
    Ok(())
}

fn floats_meet_the_edges_exactly(gpu: &Gpu) -> Outcome {
    // No f32 is a tenth, so each edge has neighbours on both sides.
    let edges: Vec<f64> = (0..=20).map(|bin| f64::from(bin) * 0.1 - 1.0).collect();
    let near =
        edges.iter().flat_map(|&edge| [(edge as f32).next_down(), edge as f32, (edge as f32).next_up()]);
    let items: Vec<f32> =
        near.chain(samples(9000)).chain(random(9000, |rng| 3.0 * rng.f32() - 1.5)).collect();
    check(gpu, Histogram::even(-1.0..=1.0), &edges, &items, f64::from)?;
    let uneven = [f64::NEG_INFINITY, -1e300, -0.0, 1e-50, 0.5, 0.5, 1e30, f64::INFINITY];
    check(gpu, Histogram::edges(&uneven), &uneven, &items, f64::from)
}

#[test]
fn edges_may_lie_between_integers_or_beyond_the_type() -> Outcome {
    let words = samples::<u32>(5000);
    for edges in [
        &[-7.0, -0.5, 1.5, 3.0, 4e9, 5e9, 6e9][..],
        &[-9.0, -5.0],
        &[5e9, 6e9],
        &[0.2, 0.4],
        &[0.0, 4_294_967_295.0],
    ] {
        check(&FULL, Histogram::edges(edges), edges, &words, f64::from)?;
    }
    let edges = [-1e12, -1.0, 4_294_967_296.0, 1e12];
    check(
        &FULL,
        Histogram::edges(&edges),
        &edges,
        &random(5000, |rng| rng.i64(..) >> rng.u8(20..64)),
        |item| item as f64,
    )
}

#[test]
fn bad_bins_are_named() {
    let run = |histogram: Histogram<f32>| histogram.of(&buffer(&[1.0]), &untouched(2)).execute(&FULL);
    refused(run(Histogram::even(1.0..=1.0)), "must rise, by a finite amount");
    refused(run(Histogram::even(0.0..=f64::INFINITY)), "must rise, by a finite amount");
    refused(run(Histogram::edges(&[0.0, 1.0])), "one fewer than the 2 edges");
    refused(run(Histogram::edges(&[0.0, 2.0, 1.0])), "edge 2 is 1");
    refused(run(Histogram::edges(&[f64::NAN, 2.0, 3.0])), "edge 0 is NaN");
}

#[test]
fn counts_may_lie_across_two_allocations() -> Outcome {
    let seam = crate::devices::BINDING_BYTES / 4;
    let counts = Buffer::<u32>::zeros(2 * seam)?.slice(seam - 1..seam + 2)?;
    Histogram::integers().of(&buffer(&[2u32, 0, 2]), &counts).execute(&crate::devices::SPLIT)?;
    holds(&counts, &[1, 0, 2]);
    Ok(())
}
