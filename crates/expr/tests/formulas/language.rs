//! What text means, and how faults in it are shown.

use std::f64::consts::{E, FRAC_PI_2, LN_2, PI};

use warpweft_expr::{Error, Expr, Formula};

#[track_caller]
fn parse(text: &str) -> Formula {
    Formula::parse(text).unwrap_or_else(|error| panic!("{error}"))
}

/// The text that a fault marks, and its whole message.
#[track_caller]
fn fault(text: &str, result: Result<Formula, Error>) -> (String, String) {
    let error = result.expect_err(text);
    (text[error.diagnostic().expect(text).span.clone()].into(), error.to_string())
}

#[test]
fn operators_bind_as_in_mathematics() {
    for (text, value) in [
        ("-4^2", -16.0),
        ("2^2^3", 256.0),
        ("2**-1", 0.5),
        ("(2)(3)+4", 10.0),
        ("(-1)-(+1)", -2.0),
        ("8/4/2 - 1 - 1", -1.0),
        ("2^-1*3", 1.5),
        ("1.5e3 + .5 + 2. + 1E−1*10", 1503.5),
        ("-7 % 3 + 7 mod -3 * 10", -18.0),
        ("3 > 2 > 1", 1.0),
        ("(3 > 2) > 1", 0.0),
        ("1 < 2 <= 2 < 2", 0.0),
        ("not 1 > 2 and 0 or 5", 5.0),
        ("!0 + 1 && 2 || 3", 2.0),
        ("||-3| - |5||", 2.0),
        ("2|-3|", 6.0),
        ("[1 + {2}]*3", 9.0),
    ] {
        assert_eq!(parse(text).at(&[]).unwrap(), [value], "{text}");
    }
}

#[test]
fn functions_have_their_usual_values() {
    for (text, value) in [
        ("cbrt(-8)", -2.0),
        ("2e", 2.0 * E),
        ("log(e) + log(8, 2) + log(81, 3) + log10(1000) + exp2(3)", 19.0),
        ("arcsin(1) + acos(1)", FRAC_PI_2),
        ("atan2(0, -1)", PI),
        ("arsinh(0.75) + acosh(1.25) + arctanh(0.6)", 3.0 * LN_2),
        ("sec(pi/3) + csc(30°) + cot(radians(45))", 5.0),
        ("Math.round(2.5) + Math.round(-2.5) + Math.round(0.49999999999999994) + 7%4 + 7 % -4", 3.0),
        ("erf(1)", 0.8427007929497149),
        ("hypot(2, 3, 6) + min(3, 1, 2) + max(1, 5, 2)", 13.0),
        ("round(2.5) + round_away(2.5) + floor(-0.5) + ceil(0.5) + trunc(-1.5) + fract(-0.25)", 4.75),
        ("mod(1, -3) + 10mod_euclid(-1, -3) + 100fmod(-1, 3)", -82.0),
        ("clamp(5, 0, 1) + mix(2, 4, 0.25) + smoothstep(0, 4, 1) + step(1, 1) + sign(-3)", 3.65625),
        ("if(0, 1, 1 > 2, 2, 3) + where(nan, 10, 20) + isnan(min(1, nan))", 14.0),
    ] {
        let found = parse(text).at(&[]).unwrap()[0];
        assert!((found - value).abs() <= 1e-15 * value.abs(), "{text} is {found}");
    }
}

#[test]
fn pasted_forms_read_as_their_ascii_forms() {
    for (pasted, ascii) in [
        ("a−3", "a-3"),
        ("2⋅x × y ÷ z", "2*x*y/z"),
        ("x²y⁻¹", "x^2*y^-1"),
        ("2πr", "2*pi*r"),
        ("√2 + √(x)^3 + ∛x", "sqrt(2) + sqrt(x)^3 + cbrt(x)"),
        ("\u{feff}x\u{a0}+\u{202f}1", "x + 1"),
        ("x ≤ y ∧ x ≠ ½", "x <= y && x != 0.5"),
        (
            "2x + 2(x+1) + a(x) + x y + x^2y + 2sin(x)cos(y)",
            "2*x + 2*(x+1) + a*x + x*y + (x^2)*y + 2*sin(x)*cos(y)",
        ),
        ("np.sin(x) * math.pi  # from Python", "sin(x) * pi"),
        ("x +\n y\n  - 1\n * 2", "x + y - 1*2"),
        ("r = x\n  + 1\r\n-1/r", "-1/(x + 1)"),
    ] {
        assert_eq!(parse(pasted).to_string(), parse(ascii).to_string(), "{pasted}");
    }
}

#[test]
fn an_ambiguous_product_is_refused_with_both_readings() {
    for (text, readings) in [
        ("1/2x", "`(1/2)*x` or `1/(2*x)`"),
        ("1/2(x)", "`(1/2)*(x)` or `1/(2*(x))`"),
        ("1 + a/-b^2 c^2 + 1", "`(a/-b^2)*c^2` or `a/(-b^2*c^2)`"),
        ("e^-2t", "`(e^-2)*t` or `e^(-2*t)`"),
        ("2^2x", "`(2^2)*x` or `2^(2*x)`"),
        ("√2x", "`(√2)*x` or `√(2*x)`"),
    ] {
        let (_, message) = fault(text, Formula::parse(text));
        assert!(message.contains(readings), "{message}");
    }
}

#[test]
fn a_fault_is_marked_and_explained() {
    for (text, marked, explanation) in [
        ("1 + sine(x)", "sine", "did you mean `sin`?"),
        ("SQRT(x)", "SQRT", "did you mean `sqrt`?"),
        ("sin x", "sin", "in brackets"),
        ("2 * (x + 1", "(", "never closed"),
        ("(x]", "]", "did you mean `)`?"),
        ("x + * 2", "*", "a value is missing"),
        ("x +", "", "a value is missing"),
        ("1.2.3", ".3", "an operator is missing"),
        ("2,5*x", ",", "decimals are written with a point"),
        ("0e5 + 1e-999", "1e-999", "too small"),
        ("1e999", "1e999", "too large"),
        ("1 + atan2(x)", "atan2(x)", "takes 2 arguments, but has 1"),
        ("if(x = 1, 2, 3)", "=", "did you mean `==`?"),
        ("x * 20% + 5", "%", "not per cent"),
        ("100%-x", "%", "not per cent"),
        ("x $ y", "$", "no meaning"),
        ("f(x) = f(x - 1); f(3)", "f", "cannot call itself"),
        ("a = a + 1; a", "a", "used before it is defined"),
        ("x + 1; y", "x + 1", "only the last statement"),
        ("  # nothing", "", "empty"),
    ] {
        let (found, message) = fault(text, Formula::parse(text));
        assert!(found == marked && message.contains(explanation), "{text}: {found:?} in {message}");
    }
    let error = Formula::parse("a = 1\n値 + cosinus(a)").unwrap_err();
    let carets = "unknown function `cosinus`\n  line 2: 値 + cosinus(a)\n               ^^^^^^^";
    assert_eq!(error.to_string(), carets);
    assert_eq!(error.diagnostic().map(|at| (at.line, at.column)), Some((2, 5)));
}

#[test]
fn declared_variables_hide_constants_and_catch_slips() {
    let known = ["e", "x", "y", "min", "height", "top speed", "mass (kg)", "\u{b5}"];
    let formula = Formula::parse_with("z = min(e, min) + pi*`top speed`", known).unwrap();
    assert_eq!(formula.variables(), ["e", "min", "top speed"]);
    assert_eq!(formula.outputs(), ["z"]);
    assert_eq!(formula.at(&[5.0, 7.0, 0.0]).unwrap(), [5.0]);
    for (text, meant) in [
        ("2hieght", "`height`"),
        ("xy", "`x*y`"),
        ("top speed", "``top speed``"),
        ("q", "`e`, `x`"),
        ("mass (kg)/2", "``mass (kg)``"),
        ("\u{3bc}", "look alike"),
    ] {
        let (_, message) = fault(text, Formula::parse_with(text, known));
        assert!(message.contains(meant), "{message}");
    }
}

#[test]
fn statements_define_names_and_give_outputs() {
    for (text, outputs, values) in [
        ("k = 2, n = 1; f(a, x) = k*a - x; g(t) = f(t, n)^2; g(x) + f(y, x)", &["value"][..], &[30.0][..]),
        ("r = x*y; (r, x + y, y)", &["r", "value2", "y"], &[12.0, 7.0, 4.0]),
        ("u = x + y; v = x - y", &["u", "v"], &[7.0, -1.0]),
        ("u = x + y, v = 2u", &["u", "v"], &[7.0, 14.0]),
        ("f(x, y) = x - y", &["f"], &[-1.0]),
        ("f(e, x) = x - e", &["f"], &[1.0]),
        ("x^2 + y^2 = 1", &["value"], &[24.0]),
        ("a = 2; x = a*y", &["value"], &[-5.0]),
    ] {
        let formula = parse(text);
        assert_eq!(formula.outputs(), outputs, "{text}");
        assert_eq!(formula.at(&[3.0, 4.0]).unwrap(), values, "{text}");
    }
    assert!(parse("y = tan(x)").is_equation() && !parse("y - tan(x)").is_equation());
    assert_eq!(parse("x + 1, p = x*y").output("p").unwrap().to_string(), "x*y");
}

#[test]
fn folding_keeps_nan_and_shares_equal_parts() {
    for text in ["0*x", "x - x", "x/x", "max(x, inf)", "x^(1/2)"] {
        assert!(parse(text).at(&[f64::NAN]).unwrap()[0].is_nan(), "{text}");
    }
    assert!(parse("x^(1/2)").at(&[-1.0]).unwrap()[0].is_nan());
    assert_eq!(parse("x^y").at(&[-1.0, 1.0]).unwrap(), [-1.0]);
    assert_eq!(parse("1/(x + 0)").at(&[-0.0]).unwrap(), [f64::INFINITY]);
    assert_eq!(parse("sin(x*y) + sin(y*x*(3 - 2))").operations(), 3);
    for power in -17..=17 {
        assert_eq!(parse(&format!("x^{power}")).at(&[-2.0]).unwrap(), [(-2f64).powi(power)]);
    }
}

#[test]
fn depth_and_length_need_no_stack() {
    let check = || {
        assert_eq!(parse(&format!("{}x{}", "(".repeat(5000), ")".repeat(5000))).at(&[2.0]).unwrap(), [2.0]);
        let nested = parse(&format!("{}x{}", "abs(1 - ".repeat(5000), ")".repeat(5000)));
        assert_eq!(parse(&nested.to_string()), nested);
        let sum = parse(&["x"; 100_000].join(" + "));
        assert_eq!(sum.with_gradient(["x"]).unwrap().at(&[0.5]).unwrap(), [50_000.0, 100_000.0]);
        assert_eq!(Formula::try_from((0..100_000).map(|_| Expr::var("x")).sum::<Expr>()).unwrap(), sum);
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn functions_that_double_at_each_step_reach_a_limit() {
    let steps: String = (1..60).map(|n| format!("f{n}(x) = f{0}(f{0}(x));", n - 1)).collect();
    let error = Formula::parse(&format!("f0(x) = sin(x); {steps} f59(x)")).unwrap_err();
    assert!(matches!(error, Error::TooLarge { .. }), "{error}");
}

#[test]
fn the_builder_makes_what_text_does() {
    let (x, y) = (Expr::var("x"), Expr::var("y"));
    let wave = (-&x).pow(3) / (1.0 + y.sin()) % 2;
    let built =
        Formula::from_outputs([("u", x.less(&y).select(&wave, !&y)), ("v", wave.smoothstep(0, &y))]).unwrap();
    let typed = parse("w = (-x)^3 / (1 + sin(y)) % 2; u = if(x < y, w, !y), v = smoothstep(0, y, w)");
    for point in [[0.5, 2.0], [1.5, 0.75]] {
        assert_eq!(built.at(&point).unwrap(), typed.at(&point).unwrap());
    }
    assert_eq!(built.outputs(), typed.outputs());
}

#[test]
fn vm_files_follow_fidgets_rules() {
    let at = |op: &str, x: f64, y: f64| {
        let formula =
            Formula::parse_vm(&format!("# a shape\r\n_0 var-x\r\n\r\n_1 var-y\r\n_2 {op} # last\r\n"));
        formula.unwrap().at(&[x, y]).unwrap()[0]
    };
    assert_eq!(
        [at("round _0", -2.5, 0.0), at("mod _0 _1", -1.0, -3.0), at("not _0", 0.0, 0.0)],
        [-3.0, 2.0, 1.0]
    );
    assert_eq!(
        [at("and _0 _1", 2.0, 3.0), at("or _0 _1", 2.0, 3.0), at("compare _0 _1", 2.0, 3.0)],
        [3.0, 2.0, -1.0]
    );
    for (text, marked, explanation) in [
        ("a var-x\nb sqr a", "sqr", "did you mean `sqrt`?"),
        ("a var-x\nb add a c", "c", "no earlier line"),
        ("a var-x\nb add a", "", "second argument is missing"),
        ("a var-x\nb rand a", "rand", "not supported"),
        ("a const 1,5", "1,5", "no number"),
        ("a var-x\na var-y", "a", "an earlier line"),
        ("# nothing", "", "no ops"),
    ] {
        let (found, message) = fault(text, Formula::parse_vm(text));
        assert!(found == marked && message.contains(explanation), "{text}: {found:?} in {message}");
    }
}
