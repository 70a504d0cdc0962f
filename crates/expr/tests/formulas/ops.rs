//! Every evaluator against the one table of what each op gives, which `fixtures/make_ops.py` made.

use std::{collections::BTreeMap, sync::LazyLock};

use warpweft_expr::{Evaluator, Formula, Inputs, Real, Result};
use warpweft_runtime::{Buffer, Kernel};
use warpweft_shaders::expr::{Binary, Unary};

use crate::backends::{GPU, Way, in_ways};

static TABLE: LazyLock<BTreeMap<&str, Vec<f64>>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let (name, numbers) = line.split_once(' ').unwrap();
        (name, numbers.split(' ').map(|number| number.parse().unwrap()).collect())
    };
    include_str!("../fixtures/ops.txt").lines().map(row).collect()
});

/// Each op's name and arguments.
fn calls() -> Vec<(&'static str, &'static str)> {
    let unary = Unary::ALL.iter().map(|op| (op.name(), "x"));
    unary.chain(Binary::ALL.iter().map(|op| (op.name(), "a, b"))).chain([("if", "a, b, 7")]).collect()
}

/// One formula, so that a compiler runs once.
fn all_ops() -> Result<Formula> {
    let calls: Vec<_> = calls().iter().map(|(name, arguments)| format!("{name}({arguments})")).collect();
    Formula::parse(&calls.join(", "))
}

fn points() -> usize {
    TABLE["x"].len().max(TABLE["a"].len())
}

fn column<T: Real>(name: &str, narrow: fn(f64) -> T) -> Buffer<T> {
    Buffer::from_vec(TABLE[name].iter().cycle().take(points()).map(|&value| narrow(value)).collect())
}

fn inputs<T: Real>(narrow: fn(f64) -> T) -> Inputs<T> {
    ["x", "a", "b"].iter().fold(Inputs::default(), |inputs, name| inputs.column(name, &column(name, narrow)))
}

/// The units in the last place by which an op may miss.
fn allowance(name: &str) -> f64 {
    match name {
        "div" | "sqrt" | "cbrt" => 1.0,
        "hypot" | "ln" | "log2" | "log10" | "sin" | "cos" | "log1p" | "atan" | "atan2" => 3.0,
        "exp" | "expm1" | "tan" | "asin" | "acos" | "sinh" | "cosh" | "tanh" | "asinh" | "acosh"
        | "atanh" => 5.0,
        "erf" => 5.0,
        "erfc" | "pow" => 12.0,
        _ => 0.0,
    }
}

/// `rows` holds a row of results for each op, in a type whose rounding is `round` and whose precision is `epsilon`.
fn check(rows: &[f64], round: fn(f64) -> f64, epsilon: f64) {
    assert_eq!(rows.len(), calls().len() * points());
    let mut faults = Vec::new();
    for ((name, arguments), row) in calls().into_iter().zip(rows.chunks(points())) {
        for (at, (&found, &exact)) in row.iter().zip(&TABLE[name]).enumerate() {
            let nearest = round(exact);
            let unit = epsilon * nearest.abs().log2().floor().exp2();
            // A subnormal result may be flushed, and these three may give either zero.
            let either_zero =
                matches!(name, "min" | "max" | "sign") || (exact != 0.0 && exact.abs() < 1.2e-38);
            let right = found.to_bits() == nearest.to_bits()
                || (found.is_nan() && exact.is_nan())
                || (either_zero && found.abs() < 1.2e-38 && exact.abs() < 1.2e-38)
                || (nearest.is_normal() && (found - exact).abs() <= allowance(name) * unit);
            if !right {
                let given = arguments.split(", ").filter_map(|name| Some(TABLE.get(name)?[at] as f32));
                let (given, off) = (Vec::from_iter(given), (found - exact).abs() / unit);
                faults.push(format!("{name}{given:?} is {exact:e}, not {found:e}: {off:.1} units off"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn check_f32(rows: &Buffer<f32>) -> Result<()> {
    let rows: Vec<_> = rows.to_vec()?.into_iter().map(f64::from).collect();
    check(&rows, |exact| (exact as f32).into(), f32::EPSILON.into());
    Ok(())
}

fn every_op_is_right(way: Way) -> Result<()> {
    check_f32(&way.prepare(&all_ops()?)?.run(&inputs(|value| value as f32))?.into_buffer())
}
in_ways!([cpu, interpreted, compiled, baseline_interpreted, baseline_compiled]: every_op_is_right);

#[test]
fn every_op_is_right_in_f64() -> Result<()> {
    let rows = Evaluator::new(&all_ops()?, None)?.run(&inputs(|value| value))?.into_buffer();
    check(&rows.to_vec()?, |exact| exact, f64::EPSILON);
    Ok(())
}

#[test]
fn every_op_is_right_in_an_exported_function() -> Result<()> {
    // The second shows that two functions can share a module, even if one has the name of a helper.
    let wgsl = all_ops()?.to_wgsl("ops")? + &Formula::parse("abs(t) + 0 * sqrt(θ)")?.to_wgsl("magnitude")?;
    let stores: String =
        (0..calls().len()).map(|op| format!("out[{op} * n + id.x] = values[{op}];")).collect();
    let main = format!(
        "@group(0) @binding(0) var<storage> x: array<f32>;
         @group(0) @binding(1) var<storage> a: array<f32>;
         @group(0) @binding(2) var<storage> b: array<f32>;
         @group(0) @binding(3) var<storage, read_write> out: array<f32>;
         @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
             let n = u32(magnitude(-{}.0, 1.0));
             if id.x >= n {{ return; }}
             let values = ops(x[id.x], a[id.x], b[id.x]);
             {stores}
         }}",
        points()
    );
    let kernel = Kernel::new(&GPU, "exported", &(wgsl + &main))?;
    let out = Buffer::<f32>::zeros((calls().len() * points()) as u64)?;
    let call = kernel.threads(points() as u64).bind("out", &out);
    ["x", "a", "b"]
        .iter()
        .fold(call, |call, name| call.bind(name, &column(name, |value| value as f32)))
        .run()?;
    check_f32(&out)
}

/// What people check by eye, and what `floor` would turn into a whole unit of error.
fn exact_results_are_exact(way: Way) -> Result<()> {
    let formula =
        Formula::parse("(n * 7) / 7, (n * n) / n, sqrt(n * n), cbrt(n * n * n), hypot(3n, 4n) / 5")?;
    let whole: Vec<f32> = (1..=250u8).map(f32::from).collect();
    let rows = way.prepare(&formula)?.run(&Inputs::new().column("n", &whole.clone().into()))?;
    assert_eq!(rows.into_buffer().to_vec()?, whole.repeat(5));

    let (formula, small) = (Formula::parse("log10(p), log2(2^n)")?, whole[..10].to_vec());
    let powers = Buffer::from_vec(small.iter().map(|&n| 10f64.powf(n.into()) as f32).collect());
    let rows =
        way.prepare(&formula)?.run(&Inputs::new().column("n", &small.clone().into()).column("p", &powers))?;
    assert_eq!(rows.into_buffer().to_vec()?, small.repeat(2));
    Ok(())
}
in_ways!([cpu, interpreted]: exact_results_are_exact);

/// A compiler that saw these would make each 0 or 1.
fn nan_survives_what_looks_like_an_identity(way: Way) -> Result<()> {
    let formula = Formula::parse("0 * x, x - x, x / x")?;
    let rows =
        way.prepare(&formula)?.run(&Inputs::new().column("x", &vec![f32::NAN, f32::INFINITY].into()))?;
    let rows = rows.into_buffer().to_vec()?;
    assert!(rows.iter().all(|value| value.is_nan()), "{rows:?}");
    Ok(())
}
in_ways!([cpu, interpreted, compiled]: nan_survives_what_looks_like_an_identity);

fn known_traps_are_avoided(way: Way) -> Result<()> {
    let slope = |text: &str, by: &[&str]| Formula::parse(text)?.with_gradient(by.iter().copied());
    let third = (0..3).try_fold(Formula::parse("exp(-x^2)")?, |formula, _| formula.derivative("x"))?;
    let cases: [(Formula, [f32; 2], &[f32]); 9] = [
        (Formula::parse("x^y")?, [-1.0, 1.0], &[-1.0]),
        (Formula::parse("x^(1/2), cbrt(y)")?, [-1.0, -8.0], &[f32::NAN, -2.0]),
        (third.with_gradient(["x"])?, [0.0, 0.0], &[0.0, 12.0]),
        (slope("x^y", &["y"])?, [0.0, 1.0], &[0.0, 0.0]),
        (slope("max(sqrt(x^2+y^2), 1e-10)", &["x", "y"])?, [0.0, 0.0], &[1e-10, 0.0, 0.0]),
        (slope("max(x,0) + ln(1+exp(-abs(x)))", &["x"])?, [0.0, 0.0], &[std::f32::consts::LN_2, 0.5]),
        (slope("mod(x,y)", &["y"])?, [-1.0, 3.0], &[2.0, 1.0]),
        (Formula::parse("-x^2, y^y^3, y**-1")?, [4.0, 2.0], &[-16.0, 256.0, 0.5]),
        (Formula::parse("2.5, x, x")?, [3.0, 0.0], &[2.5, 3.0, 3.0]),
    ];
    for (formula, [x, y], expected) in cases {
        let found = way.prepare(&formula)?.run(&Inputs::new().parameter("x", x).parameter("y", y))?;
        let found = found.into_buffer().to_vec()?;
        let same = |(a, b): (&f32, &f32)| (a - b).abs() <= 2e-7 * b.abs() || (a.is_nan() && b.is_nan());
        assert!(
            found.len() == expected.len() && found.iter().zip(expected).all(same),
            "{formula}: {found:?}"
        );
    }
    Ok(())
}
in_ways!([cpu, interpreted]: known_traps_are_avoided);

/// A compiled shader leaves out the corrections that nobody could see.
fn quotients_and_roots_are_corrected_where_it_shows(way: Way) -> Result<()> {
    let is_rough =
        |text| Ok::<_, warpweft_expr::Error>(Formula::parse(text)?.to_wgsl("f")?.contains("rough_"));
    for text in
        ["x / 3", "sqrt(x^2 + 0.25) / y", "floor(x / 0.1)", "acos(x / sqrt(x^2 + 0.1))", "floor(sin(x)) / y"]
    {
        assert!(!is_rough(text)?, "{text}");
    }
    let text = "y / sqrt(x + 0.1)";
    assert!(is_rough(text)?);
    let x = Buffer::from_vec(vec![3.9, -0.1, -1.0, f32::INFINITY, f32::NAN]);
    let found =
        way.prepare(&Formula::parse(text)?)?.run(&Inputs::new().column("x", &x).parameter("y", 3.0))?;
    let found = found.into_buffer().to_vec()?;
    assert!((found[0] - 1.5).abs() < 5e-7, "{found:?}");
    assert_eq!(format!("{:?}", &found[1..]), "[inf, NaN, 0.0, NaN]");
    Ok(())
}
in_ways!([compiled]: quotients_and_roots_are_corrected_where_it_shows);
