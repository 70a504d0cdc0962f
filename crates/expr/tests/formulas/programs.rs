//! Formulas of every shape through the scheduler and the register allocator: random, wide, long and many.

use warpweft_expr::{Axis, Evaluator, Expr, Formula, Inputs, Result, Tier};
use warpweft_runtime::GpuConfig;

use crate::backends::{GPU, SMALL_BINDING, Way, in_ways, open};

/// A graph that shares its nodes at random. Its values stay small whole numbers, so every evaluator must be exact.
fn tangle(seed: u64, size: usize) -> Result<Formula> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut pool = vec![Expr::var("x"), Expr::var("y"), Expr::from(3.0), Expr::from(-5.0)];
    for _ in 0..size {
        let [a, b, c] = [(); 3].map(|()| &pool[random.usize(..pool.len())]);
        let value = match random.u8(..6) {
            0 => a - b,
            1 => a * b - c,
            2 => (a - b).max(0.0).select(b, c),
            3 => a.max(0.0).select(a + 1.0, b),
            4 => 7.0 - a.abs(),
            _ => a + b + c,
        };
        // Folds the value into -8..8.
        pool.push(&value - 16.0 * (&value * 0.0625 + 0.5).floor());
    }
    let total = pool.iter().rev().fold(Expr::from(0.0), |total, value| value - total);
    let picks = (0..3).map(|index| (format!("pick{index}"), pool[random.usize(..pool.len())].clone()));
    Formula::from_outputs([("total".to_owned(), total)].into_iter().chain(picks))
}

const SIDE: u64 = 17;

fn grid() -> Inputs {
    Inputs::new().axis("x", Axis::linspace(-8.0..=8.0, SIDE)).axis("y", Axis::linspace(-8.0..=8.0, SIDE))
}

/// The rows of `formula` on [`grid`], from a walk over its graph that knows nothing of bytecode.
fn walked(formula: &Formula) -> Result<Vec<f32>> {
    let at = |point: u64| {
        let value = |name: &String| (if name == "x" { point % SIDE } else { point / SIDE }) as f64 - 8.0;
        formula.at(&formula.variables().iter().map(value).collect::<Vec<_>>())
    };
    let points = (0..SIDE * SIDE).map(at).collect::<Result<Vec<_>>>()?;
    Ok((0..formula.outputs().len())
        .flat_map(|row| points.iter().map(move |values| values[row] as f32))
        .collect())
}

fn a_formula_wider_than_the_registers_is_right(way: Way) -> Result<()> {
    let formula = tangle(1, 60)?;
    assert!(formula.disassemble()?.contains("s2 = "), "it should spill");
    assert_eq!(way.prepare(&formula)?.run(&grid())?.into_buffer().to_vec()?, walked(&formula)?);
    Ok(())
}
in_ways!([cpu, interpreted, compiled, baseline_interpreted]: a_formula_wider_than_the_registers_is_right);

fn formulas_of_all_sizes_run_together(way: Way) -> Result<()> {
    let sizes = (0..40).map(|seed| (seed, if seed == 20 { 600 } else { seed as usize }));
    let formulas = sizes.map(|(seed, size)| tangle(seed, size)).collect::<Result<Vec<_>>>()?;
    assert!(formulas[20].disassemble()?.contains("segment 1"), "it should be cut");
    let rows = Evaluator::many(&formulas, way.0)?.run(&grid())?.into_buffer().to_vec()?;
    for (formula, rows) in formulas.iter().zip(rows.chunks(4 * (SIDE * SIDE) as usize)) {
        assert_eq!(rows, walked(formula)?, "{}", formula.disassemble()?);
    }
    assert!(Evaluator::many(&[], way.0)?.run(&grid())?.into_buffer().is_empty());
    Ok(())
}

/// Some drivers end a thread's loops after 65,535 turns in all, and a remainder takes up to 32 a point.
fn very_long_formulas_are_right(way: Way) -> Result<()> {
    let at = |formula: &str, x: f32| -> Result<f32> {
        let outputs = way.prepare(&Formula::parse(formula)?)?.run(&Inputs::new().parameter("x", x))?;
        Ok(outputs.into_buffer().to_vec()?[0])
    };
    assert_eq!(at(&vec!["x"; 100_000].join(" + "), 3.0)?, 300_000.0);
    let divisors = (0..700u16).map(|index| 2 * index + 3);
    let terms: Vec<_> = divisors.clone().map(|divisor| format!("mod(x, {divisor})")).collect();
    let exact: u128 = divisors.map(|divisor| (1 << 127) % u128::from(divisor)).sum();
    assert_eq!(at(&terms.join(" + "), 2f32.powi(127))?, exact as f32);
    Ok(())
}
in_ways!([cpu, interpreted, baseline_interpreted]: formulas_of_all_sizes_run_together);
in_ways!([cpu, interpreted]: very_long_formulas_are_right);

fn many_rows_may_be_larger_than_a_binding(way: Way) -> Result<()> {
    let points = SMALL_BINDING / 4 / 51;
    let formula = |index| Formula::parse(&format!("x + {index}, x - {index}"));
    let formulas = (0..30).map(formula).collect::<Result<Vec<_>>>()?;
    let inputs = Inputs::new().column("x", &Vec::from_iter((0..points).map(|x| x as f32)).into());
    let rows = Evaluator::many(&formulas, way.0)?.run(&inputs)?.into_buffer().to_vec()?;
    let offsets = (0..30u8).flat_map(|index| [f32::from(index), -f32::from(index)]);
    assert!(rows.into_iter().eq(offsets.flat_map(|offset| (0..points).map(move |x| x as f32 + offset))));
    Ok(())
}
in_ways!([baseline_interpreted]: many_rows_may_be_larger_than_a_binding);

#[test]
fn few_values_are_live_in_long_sums_and_their_gradients() -> Result<()> {
    let terms: Vec<_> = (0..50).map(|at| format!("1 / sqrt((x - {at})^2 + (y + {at}.5)^2)")).collect();
    let listing = Formula::parse(&terms.join(" + "))?.with_gradient(["x", "y"])?.disassemble()?;
    assert!(listing.lines().next().unwrap().ends_with("slots: 0"), "{listing}");
    Ok(())
}

#[test]
fn the_listing_shows_each_instruction() -> Result<()> {
    let listing = Formula::parse("x * sin(2 - x) + y")?.disassemble()?;
    let lines: Vec<_> =
        listing.lines().map(|line| line.trim_start_matches(|c: char| c == ' ' || c.is_numeric())).collect();
    let code = ["r0 = [x]", "_ = sub 2, _", "_ = sin _", "_ = mul _, r0", "_ = add _, [y]", "[value] = _"];
    assert_eq!((lines[0], &lines[1..]), ("; instructions: 6, registers: 1, slots: 0", &code[..]));
    Ok(())
}

#[test]
fn an_export_has_only_the_helpers_that_it_needs() -> Result<()> {
    let wgsl = Formula::parse("x + 2, x * y")?.to_wgsl("f")?;
    let names: Vec<_> = wgsl.lines().filter_map(|line| line.strip_prefix("fn ")?.split('(').next()).collect();
    assert_eq!(names, ["f", "f_op_add", "f_op_mul"], "{wgsl}");
    Ok(())
}

#[test]
fn a_very_large_formula_is_not_compiled() -> Result<()> {
    let evaluator = Evaluator::new(&Formula::parse(&vec!["x"; 10_000].join("+"))?, &*GPU)?;
    assert!(evaluator.pin(Tier::Compiled).unwrap_err().to_string().contains("too much to compile"));
    Ok(())
}

/// On a device of its own, whose counters no other test moves.
#[test]
fn only_a_formula_that_stays_in_use_is_compiled() -> Result<()> {
    let gpu = open(GpuConfig::new());
    Evaluator::warm_up(&gpu)?;
    let shaders = gpu.stats().pipelines.created;
    let formulas = (0..20).map(|seed| tangle(seed, 6)).collect::<Result<Vec<_>>>()?;
    for formula in &formulas {
        Evaluator::new(formula, &gpu)?.run(&grid())?;
    }
    Evaluator::many(&formulas, &gpu)?.run(&grid())?;
    assert_eq!((gpu.stats().pipelines.created, gpu.stats().dispatches), (shaders, 21));

    let evaluator = Evaluator::new(&Formula::parse("k * x")?, &gpu)?;
    let inputs = Inputs::new().column("x", &vec![1.0, 2.0].into());
    let mut runs = 0.0;
    while evaluator.tier() == Tier::Interpreted {
        runs += 1.0;
        let values = evaluator.run(&inputs.clone().parameter("k", runs))?.into_buffer().to_vec()?;
        assert_eq!(values, [runs, 2.0 * runs]);
        assert!(runs < 1e6, "it is never compiled");
    }
    assert!(runs >= 16.0);
    assert_eq!(evaluator.run(&inputs.clone().parameter("k", -1.0))?.into_buffer().to_vec()?, [-1.0, -2.0]);
    assert_eq!((evaluator.tier(), gpu.stats().pipelines.created), (Tier::Compiled, shaders + 1));
    // Another kind of input needs another shader, and is right meanwhile.
    let axis = inputs.axis("k", Axis::linspace(3.0..=4.0, 2));
    assert_eq!(evaluator.run(&axis)?.into_buffer().to_vec()?, [3.0, 8.0]);
    Ok(())
}
