//! Scans and reductions with the built-in operators.

use warpweft_primitives::{
    Add, And, Buffer, Gpu, Max, Min, Multiply, Operator, Or, Reduce, Scan, Xor, argmax, argmin,
    internal::Tuning,
};

use crate::{Outcome, data::*, devices::FULL};

on_both!(
    sums_at_every_length,
    stalled_tiles_are_done_by_others,
    float_scans_repeat,
    extremes_follow_numpy,
    wide_integers_carry
);

fn sums_at_every_length(gpu: &Gpu) -> Outcome {
    for len in LENGTHS {
        let (items, output, total) = (samples::<u32>(len), untouched(len), untouched(1));
        let input = buffer(&items);
        Scan::new(Add).of(&input, &output).execute(gpu)?;
        holds(&output, &sums(&items, false));
        Scan::new(Add).exclusive().of(&input, &output).execute(gpu)?;
        holds(&output, &sums(&items, true));
        Reduce::new(Add).of(&input, &total).execute(gpu)?;
        holds(&total, &[items.iter().fold(0, |sum, &item| item.wrapping_add(sum))]);
        Scan::new(Add).of(&input, &input).execute(gpu)?;
        holds(&input, &sums(&items, false));
    }
    Ok(())
}

/// Stalling also hides the blocks' prefixes, so past 128 tiles a look back must take several windows.
fn stalled_tiles_are_done_by_others(gpu: &Gpu) -> Outcome {
    for (len, stall) in [(70_001, 1), (70_001, 3), (65_535 * 64 + 1, 37), (65_535 * 64 + 1, 0)] {
        let (items, output) = (random(len, |rng| rng.u32(..)), untouched(len));
        let tuning = Tuning { stall, ..Tuning::default() };
        Scan::new(Add).exclusive().of(&buffer(&items), &output).tuned(tuning).execute(gpu)?;
        assert!(output.to_vec()? == sums(&items, true), "{len} items, stalling every {stall}");
    }
    Ok(())
}

fn float_scans_repeat(gpu: &Gpu) -> Outcome {
    for items in [vec![0.1f32; 250_000], random(250_000, |rng| rng.f32())] {
        let (input, output, total) = (buffer(&items), untouched(items.len()), untouched(1));
        let job = Scan::new(Add).of(&input, &output);
        job.execute(gpu)?;
        let first = output.to_vec()?;
        let exact =
            scanned(&items.iter().map(|&item| item.into()).collect::<Vec<f64>>(), 0.0, |a, b| a + b, false);
        assert!(
            first.iter().zip(&exact).all(|(&ours, exact)| (f64::from(ours) - exact).abs() <= 1e-6 * exact)
        );
        for stall in [0, 1, 5] {
            job.clone().tuned(Tuning { stall, ..Tuning::default() }).execute(gpu)?;
            assert!(output.to_vec()? == first, "stalling every {stall}");
        }
        Reduce::new(Add).of(&input, &total).execute(gpu)?;
        assert!((f64::from(total.to_vec()?[0]) / exact[exact.len() - 1] - 1.0).abs() < 1e-6);
    }
    Ok(())
}

/// A reduction of each of a few prefixes, so that no one item decides the test.
fn check_reduction<T: Sample>(
    gpu: &Gpu,
    operator: impl Into<Operator<T>>,
    items: &[T],
    identity: T,
    combine: fn(T, T) -> T,
) -> Outcome {
    let (reduce, input, total) = (Reduce::new(operator), buffer(items), untouched(1));
    for len in [0, 2, 3, 9, items.len()] {
        reduce.of(&input.slice(..len as u64)?, &total).execute(gpu)?;
        let (found, wanted) = (total.to_vec()?[0], items[..len].iter().copied().fold(identity, combine));
        assert!(compare(&found, &wanted).is_eq(), "{len} items: {found:?}, not {wanted:?}");
    }
    Ok(())
}

fn least<T: PartialOrd>(a: T, b: T) -> T {
    if is_nan(&a) || a <= b { a } else { b }
}

fn greatest<T: PartialOrd>(a: T, b: T) -> T {
    if is_nan(&a) || a >= b { a } else { b }
}

#[test]
fn each_operator_has_its_meaning_and_identity() -> Outcome {
    let (gpu, len) = (&*FULL, 9000);
    let numbers = |len| samples::<f64>(len).into_iter().filter(|item| !item.is_nan()).collect::<Vec<_>>();
    check_reduction(gpu, Multiply, &random(len, |rng| rng.i32(..) | 1), 1, i32::wrapping_mul)?;
    check_reduction(gpu, Multiply, &random(40, |rng| [2.0, -0.5, 1.5][rng.usize(..3)]), 1.0, |a: f32, b| {
        a * b
    })?;
    check_reduction(gpu, And, &samples::<u32>(len), !0, |a, b| a & b)?;
    check_reduction(gpu, Or, &samples::<i64>(len), 0, |a, b| a | b)?;
    check_reduction(gpu, Xor, &samples::<i32>(len), 0, |a, b| a ^ b)?;
    check_reduction(gpu, Min, &samples::<i32>(len), i32::MAX, least)?;
    check_reduction(gpu, Max, &samples::<u32>(len), 0, greatest)?;
    check_reduction(gpu, Max, &samples::<i64>(len), i64::MIN, greatest)?;
    check_reduction(gpu, Min, &samples::<f32>(len), f32::INFINITY, least)?;
    check_reduction(gpu, Min, &[f32::INFINITY; 10], f32::INFINITY, least)?;
    check_reduction(gpu, Max, &samples::<f64>(len), f64::NEG_INFINITY, greatest)?;
    check_reduction(gpu, Max, &numbers(len), f64::NEG_INFINITY, greatest)
}

fn wide_integers_carry(gpu: &Gpu) -> Outcome {
    check_reduction(gpu, Multiply, &random(5000, |rng| rng.u64(..) | 1), 1, u64::wrapping_mul)?;
    let (items, output) = (samples::<i64>(9001), untouched(9001));
    Scan::new(Add).of(&buffer(&items), &output).execute(gpu)?;
    holds(&output, &scanned(&items, 0, i64::wrapping_add, false));
    Ok(())
}

#[test]
fn doubles_are_added_in_full_or_refused_by_name() -> Outcome {
    // Sums of these are exact in f64, and lose their last digits in f32.
    let (items, output) = (random(9001, |rng| rng.u64(..1 << 36) as f64), untouched(9001));
    for gpu in [&*FULL, &*crate::devices::BASELINE] {
        let result = Scan::new(Add)
            .of(&buffer(&items), &if gpu == &*FULL { output.clone() } else { untouched(9001) })
            .execute(gpu);
        if gpu.capabilities().f64 && gpu.capabilities().i64 {
            result?;
            holds(&output, &scanned(&items, 0.0, |a, b| a + b, false));
        } else {
            refused(result, "has no f64");
        }
    }
    Ok(())
}

fn check_extremes<T: Sample>(gpu: &Gpu, items: &[T]) -> Outcome {
    let (input, index) = (buffer(items), Buffer::zeros(1)?);
    let first_nan = items.iter().position(is_nan).map(|at| at as u32);
    for (job, descending) in [(argmin(&input, &index), false), (argmax(&input, &index), true)] {
        job.execute(gpu)?;
        holds(&index, &[first_nan.or(argsort(items, descending).first().copied()).unwrap_or(u32::MAX)]);
    }
    Ok(())
}

fn extremes_follow_numpy(gpu: &Gpu) -> Outcome {
    check_extremes::<f32>(gpu, &[])?;
    check_extremes(gpu, &[f32::INFINITY; 10])?;
    check_extremes(gpu, &[f32::NEG_INFINITY, f32::NAN, 3.0, -f32::NAN])?;
    check_extremes(gpu, &[0.0f32, -0.0, 0.0])?;
    check_extremes(gpu, &random(70_001, |rng| rng.i16(..) as f32))?;
    check_extremes(gpu, &[i64::MAX; 3])?;
    check_extremes(gpu, &samples::<i64>(9001))
}
