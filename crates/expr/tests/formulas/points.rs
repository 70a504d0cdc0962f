//! Columns, grids and parameters, and where the results go.

use warpweft_expr::{Axis, Evaluator, Formula, Inputs, Result, Tier};
use warpweft_runtime::{Buffer, wgpu31, wgpu31::Record};

use crate::backends::{BASELINE, GPU, SMALL_BINDING, Way, in_ways};

/// Whole numbers, so that sums and products are exact.
fn numbers(len: u64, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| f32::from(random.i8(..))).collect()
}

/// `values` as a slice at an odd offset of a larger buffer on the way's device.
fn misaligned(way: Way, values: &[f32], offset: usize) -> Result<Buffer<f32>> {
    let buffer = Buffer::from_vec([&vec![f32::NAN; offset], values, &[f32::NAN; 3]].concat());
    way.0.map(|gpu| buffer.to_gpu(gpu)).transpose()?;
    Ok(buffer.slice(offset as u64..(offset + values.len()) as u64)?)
}

fn slices_of_any_length_and_offset_work(way: Way) -> Result<()> {
    let evaluator = way.prepare(&Formula::parse("x * y + k, x - y")?)?;
    for len in [0, 1, 255, 1025, 20_001] {
        let (xs, ys) = (numbers(len, 1), numbers(len, 2));
        let inputs =
            Inputs::new().column("x", &misaligned(way, &xs, 3)?).column("y", &misaligned(way, &ys, 70)?);
        let inputs = inputs.parameter("k", 9.0).parameter("k", len as f32);
        let pairs = || xs.iter().zip(&ys);
        let rows: Vec<_> =
            pairs().map(|(x, y)| x * y + len as f32).chain(pairs().map(|(x, y)| x - y)).collect();

        let outputs = evaluator.run(&inputs)?;
        assert_eq!(outputs.points(), len);
        assert_eq!(outputs.row(1)?.to_vec()?, rows[len as usize..]);
        let around = Buffer::from_vec(vec![7.0; rows.len() + 10]);
        evaluator.run_into(&inputs, &around.slice(5..5 + 2 * len)?)?;
        assert_eq!(around.to_vec()?, [&[7.0; 5], &rows[..], &[7.0; 5]].concat());
    }
    Ok(())
}

fn grids_have_the_right_coordinates(way: Way) -> Result<()> {
    let inputs = Inputs::new()
        .axis("x", Axis::linspace(-1.0..=1.0, 201))
        .axis("y", Axis::centers(0.7..-0.2, 9))
        .axis("z", Axis::linspace(1e3..=2e3, 3))
        .column("w", &numbers(201 * 27, 1).into());
    let outputs = way.prepare(&Formula::parse("x, y, z, w")?)?.run(&inputs)?;
    let exact: [fn(usize) -> f64; 3] = [
        |at| ((at % 201) as f64 - 100.0) / 100.0,
        |at| (65.0 - 10.0 * (at / 201 % 9) as f64) / 100.0,
        |at| 1e3 + 500.0 * (at / 1809) as f64,
    ];
    for (row, exact) in exact.into_iter().enumerate() {
        for (at, found) in outputs.row(row)?.to_vec()?.into_iter().enumerate() {
            assert!(
                (f64::from(found) - exact(at)).abs() <= 1.5e-7 * exact(at).abs(),
                "{found} at {at} of {row}"
            );
        }
    }
    assert_eq!(outputs.row(3)?.to_vec()?, numbers(201 * 27, 1));

    let evaluator = way.prepare(&Formula::parse("x")?)?;
    for len in 2..50 {
        let xs = evaluator
            .run(&Inputs::new().axis("x", Axis::linspace(1.0..=-1.0, len)))?
            .into_buffer()
            .to_vec()?;
        assert_eq!([xs[0], xs[len as usize - 1]], [1.0, -1.0], "{len} samples");
    }
    Ok(())
}

fn arithmetic_keeps_its_grouping(way: Way) -> Result<()> {
    let formula =
        Formula::parse("(t - 1700000000) + 30, (t - t0) + 0.5, 3(t - t0 + 1), (x * 2^-80) * 2^-80")?;
    let inputs = Inputs::new().column("t", &vec![1.7e9].into()).column("x", &vec![2f32.powi(100)].into());
    let outputs = way.prepare(&formula)?.run(&inputs.parameter("t0", 1.7e9))?;
    assert_eq!(outputs.into_buffer().to_vec()?, [30.0, 0.5, 3.0, 2f32.powi(-60)]);
    Ok(())
}

in_ways!([cpu, interpreted, compiled]: arithmetic_keeps_its_grouping);

fn more_columns_than_bindings_work(way: Way) -> Result<()> {
    let terms: Vec<_> = (1..=20).map(|index| format!("{index} * v{index}")).collect();
    let (mut inputs, mut sums) = (Inputs::new(), vec![0.0; 300]);
    for index in 1..=20 {
        let values = numbers(300, index);
        sums.iter_mut().zip(&values).for_each(|(sum, value)| *sum += index as f32 * value);
        inputs = inputs.column(&format!("v{index}"), &misaligned(way, &values, index as usize)?);
    }
    assert_eq!(
        way.prepare(&Formula::parse(&terms.join(" + "))?)?.run(&inputs)?.get("value")?.to_vec()?,
        sums
    );
    Ok(())
}

fn results_may_overwrite_their_inputs(way: Way) -> Result<()> {
    let (values, evaluator) = (numbers(2000, 1), way.prepare(&Formula::parse("x * y + k, x - y")?)?);
    let both = Buffer::from_vec(values.clone());
    let inputs = Inputs::new().column("x", &both.slice(..1000)?).column("y", &both.slice(1000..)?);
    evaluator.run_into(&inputs.parameter_in("k", &both.slice(7..8)?), &both)?;
    let pairs = || values.iter().zip(&values[1000..]);
    let rows: Vec<_> = pairs().map(|(x, y)| x * y + values[7]).chain(pairs().map(|(x, y)| x - y)).collect();
    assert_eq!(both.to_vec()?, rows);
    Ok(())
}
in_ways!([cpu, interpreted, baseline_interpreted, baseline_compiled]:
    slices_of_any_length_and_offset_work,
    grids_have_the_right_coordinates,
    more_columns_than_bindings_work,
    results_may_overwrite_their_inputs,
);

fn buffers_may_be_larger_than_a_binding(way: Way) -> Result<()> {
    let width = SMALL_BINDING / 4 / 16 + 77;
    let values = numbers(16 * width, 1);
    let inputs =
        Inputs::new().axis("i", Axis::centers(0.0..1.0, width)).axis("j", Axis::linspace(0.0..=15.0, 16));
    let inputs = inputs.column("x", &misaligned(way, &values, 1001)?);
    let sums: Vec<_> = (0..).zip(&values).map(|(at, x)| x + (at / width) as f32).collect();
    assert!(way.prepare(&Formula::parse("x + j")?)?.run(&inputs)?.into_buffer().to_vec()? == sums);
    let rows = way.prepare(&Formula::parse("x + j, x")?)?.run(&inputs)?.into_buffer().to_vec()?;
    assert!(rows == [sums, values].concat());
    Ok(())
}
in_ways!([baseline_interpreted, baseline_compiled]: buffers_may_be_larger_than_a_binding);

fn a_capture_runs_in_the_callers_encoder(way: Way) -> Result<()> {
    let gpu = way.0.unwrap();
    let (k, out) = (Buffer::from_vec(vec![1.0]), Buffer::zeros(4)?);
    let inputs = Inputs::new().column("x", &vec![1.0, 2.0].into()).column("y", &vec![5.0, 7.0].into());
    let capture =
        way.prepare(&Formula::parse("x * y + k, x - y")?)?.capture(&inputs.parameter_in("k", &k), &out)?;
    let mut encoder = wgpu31::device(gpu).create_command_encoder(&Default::default());
    capture.record(&mut encoder)?;
    assert_eq!(out.to_vec()?, [0.0; 4], "nothing has been submitted");
    wgpu31::queue(gpu).submit([encoder.finish()]);
    assert_eq!(out.to_vec()?, [6.0, 15.0, -4.0, -5.0]);
    k.write(&[100.0])?;
    capture.replay()?;
    assert_eq!(out.to_vec()?, [105.0, 114.0, -4.0, -5.0]);
    Ok(())
}
in_ways!([interpreted, baseline_compiled]: a_capture_runs_in_the_callers_encoder);

#[test]
fn f64_keeps_the_digits_of_data_constants_and_axes() -> Result<()> {
    let evaluator = Evaluator::new(&Formula::parse("t - 1700000000.25 + u")?, &*GPU)?;
    let times = Buffer::upload(&GPU, &[1_700_000_001.5, 1_700_000_002.5])?;
    let inputs = Inputs::<f64>::default().column("t", &times).axis("u", Axis::linspace(1e9..=1e9 + 1.0, 2));
    assert_eq!(evaluator.run(&inputs)?.into_buffer().to_vec()?, [1_000_000_001.25, 1_000_000_003.25]);
    Ok(())
}

#[test]
fn async_runs_are_send_and_read_across_devices() -> Result<()> {
    fn finish<F: Future + Send>(future: F) -> F::Output {
        pollster::block_on(future)
    }
    let inputs = Inputs::new().column("x", &Buffer::upload(&GPU, &[1.0, 2.0])?);
    for tier in [Tier::Cpu, Tier::Interpreted] {
        let (evaluator, out) = (Evaluator::new(&Formula::parse("3x")?, &*GPU)?.pin(tier)?, Buffer::zeros(2)?);
        assert_eq!(finish(evaluator.run_async(&inputs))?.into_buffer().to_vec()?, [3.0, 6.0]);
        finish(evaluator.run_into_async(&inputs, &out))?;
        assert_eq!((out.to_vec()?, out.gpu().is_some()), (vec![3.0, 6.0], tier != Tier::Cpu));
    }
    Ok(())
}

#[test]
fn mistakes_are_named() -> Result<()> {
    #[track_caller]
    fn refused<T: std::fmt::Debug>(result: Result<T>, words: &str) {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    let formula = Formula::parse("speed * t")?;
    let (evaluator, three) = (Evaluator::new(&formula, &*GPU)?, Buffer::from_vec(vec![0.0; 3]));
    let good = || Inputs::new().column("t", &three).parameter("speed", 1.0);
    let axis = |len| Axis::centers(0.0..1.0, len);
    refused(evaluator.run(&Inputs::new().parameter("Speed", 1.0)), "for `speed`; did you mean `Speed`?");
    refused(evaluator.run(&good().column("u", &Buffer::zeros(4)?)), "`u` has 4 values, but `t` has 3");
    refused(evaluator.run(&good().axis("x", axis(2))), "`t` has 3 values, but the grid has 2");
    refused(evaluator.run(&good().axis("x", Axis::centers(0.0..1e39, 3))), "`x` is not finite in f32");
    refused(evaluator.run(&good().axis("x", axis(u64::MAX)).axis("y", axis(9))), "the grid has more than");
    refused(evaluator.run(&good().parameter_in("speed", &three)), "3 values, not one");
    refused(evaluator.run(&good().column("t", &Buffer::upload(&BASELINE, &[1.0])?)), "given to another");
    refused(evaluator.run_into(&good(), &Buffer::zeros(2)?), "do not fill a buffer of 2");
    refused(evaluator.run(&good())?.get("valeu"), "did you mean `value`?");
    refused(evaluator.run(&good())?.row(1), "no row 1");
    refused(Evaluator::new(&formula, None)?.pin(Tier::Compiled), "without a GPU");
    refused(Evaluator::new(&formula, None)?.capture(&good(), &three), "needs a GPU");
    refused(
        Evaluator::many(&[formula.clone(), formula.clone()], &*GPU)?.pin(Tier::Compiled),
        "only one formula",
    );
    for name in ["", "2x", "f(){}", "__f", "loop", "sin", "é"] {
        refused(formula.to_wgsl(name), "cannot name a WGSL function");
    }
    Ok(())
}
