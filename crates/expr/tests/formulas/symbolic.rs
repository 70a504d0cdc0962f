//! Derivatives and printing, on known cases and on seeded random formulas, and a fuzz of the parsers.

use fastrand::Rng;
use warpweft_expr::Formula;

const UNARY: &str = "- abs sign square sqrt cbrt exp expm1 ln log1p log2 log10 sin cos tan asin acos atan sinh cosh \
    tanh asinh acosh atanh erf erfc floor ceil trunc round round_away ! fract sec acot exp2";
const BINARY: &str = "min max atan2 hypot mod mod_euclid fmod compare log pow";
const TERNARY: &str = "if clamp mix smoothstep";
const OPERATORS: &str = "+ + - - * * / / ^ < >= == != and or";

/// Names that no formula has. With them a gradient has enough variables for reverse mode.
const PADDING: [&str; 3] = ["unused1", "unused2", "unused3"];

fn random_text(random: &mut Rng, depth: u32) -> String {
    let pick = |random: &mut Rng, words: &'static str| {
        random.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap()
    };
    if depth == 0 {
        return pick(random, "x x y y z z 2 0.3 (-1.5) pi").into();
    }
    let (kind, exponent) = (random.u8(..10), random.i32(-3..20));
    let [unary, binary, ternary, operator] =
        [UNARY, BINARY, TERNARY, OPERATORS].map(|words| pick(random, words));
    let mut inner = || {
        let depth = depth - 1 - u32::from(depth > 1 && random.u8(..4) == 0);
        random_text(random, depth)
    };
    match kind {
        0..3 => format!("({unary}({}))", inner()),
        3..5 => format!("{binary}({}, {})", inner(), inner()),
        5 => format!("{ternary}({}, {}, {})", inner(), inner(), inner()),
        6 => format!("({}^{exponent})", inner()),
        _ => format!("({} {operator} {})", inner(), inner()),
    }
}

fn at(formula: &Formula, [x, y, z]: [f64; 3]) -> Vec<f64> {
    let value = |name: &String| [x, y, z]["xyz".find(name.as_str()).unwrap()];
    formula.at(&formula.variables().iter().map(value).collect::<Vec<_>>()).unwrap()
}

/// The gradient by x, y and z, in forward and in reverse mode.
fn gradients(formula: &Formula, point: [f64; 3]) -> [[f64; 3]; 2] {
    [&[][..], &PADDING].map(|padding| {
        let outputs = at(&formula.with_gradient(["x", "y", "z"].iter().chain(padding)).unwrap(), point);
        assert!(outputs[4..].iter().all(|&partial| partial == 0.0));
        [outputs[1], outputs[2], outputs[3]]
    })
}

#[test]
fn awkward_points_have_the_stated_slopes_in_both_modes() {
    for (text, [x, y], [by_x, by_y]) in [
        ("x^y", [0.0, 1.0], [1.0, 0.0]),
        ("x^y", [0.0, 0.0], [0.0, 0.0]),
        ("max(sqrt(x^2 + y^2), 1e-10)", [0.0, 0.0], [0.0, 0.0]),
        ("max(x, 0) + ln(1 + exp(-abs(x)))", [0.0, 0.0], [0.5, 0.0]),
        ("mod(x, y)", [-1.0, 3.0], [1.0, 1.0]),
        ("mod(x, y)", [1.0, 0.1], [1.0, -9.0]),
        ("min(x, y)", [2.0, 2.0], [0.5, 0.5]),
        ("if(x > 0, sqrt(x)*y, y)", [-1.0, 2.0], [0.0, 1.0]),
        ("sqrt(min(max(x, 0), x^2)) + max(min(x, 0), y)", [-1.0, 2.0], [0.0, 1.0]),
        ("sqrt(max(x, 0)) + y", [-1.0, 2.0], [0.0, 1.0]),
        ("s = ln(x); if(x > 0, s, 0) + if(y > 5, s*y, x)", [0.0, 2.0], [1.0, 0.0]),
        ("sqrt(floor(x)) + y*(x > 0 and 1/x)", [0.0, 2.0], [0.0, 0.0]),
    ] {
        assert_eq!(gradients(&Formula::parse(text).unwrap(), [x, y, 0.0]), [[by_x, by_y, 0.0]; 2], "{text}");
    }
}

#[test]
fn derivatives_go_to_any_order() {
    let mut formula = Formula::parse("exp(-x^2)").unwrap();
    // The Hermite numbers.
    for expected in [0.0, -2.0, 0.0, 12.0, 0.0, -120.0, 0.0, 1680.0] {
        formula = formula.derivative("x").unwrap();
        assert_eq!(formula.at(&[0.0]).unwrap(), [expected]);
    }
    let mixed = Formula::parse("x^y").unwrap().derivative("x").unwrap().derivative("y").unwrap();
    assert_eq!(mixed.at(&[4.0, 0.0]).unwrap(), [0.25]);
    // On its axis, a length is smooth though the length of the first two sides is not.
    let length = Formula::parse("hypot(x, y, z)").unwrap();
    assert_eq!(gradients(&length, [0.0, 0.0, 2.0]), [[0.0, 0.0, 1.0]; 2]);
    assert_eq!(at(&length.derivative("x").unwrap().derivative("x").unwrap(), [0.0, 0.0, 2.0]), [0.5]);
}

#[test]
fn partials_are_named_for_their_outputs() {
    let names = |text| Formula::parse(text).unwrap().with_gradient(["x", "y"]).unwrap().outputs().join(" ");
    assert_eq!(names("x*y"), "value d/dx d/dy");
    assert_eq!(names("u = x, v = y"), "u v du/dx du/dy dv/dx dv/dy");
    let twice = Formula::parse("sin(x)").unwrap().with_gradient(["x"]).unwrap().with_gradient(["x"]).unwrap();
    assert_eq!(twice.outputs(), ["value", "d/dx", "d(d/dx)/dx"]);
}

#[test]
fn a_gradient_by_many_variables_costs_a_few_evaluations() {
    let terms: Vec<_> = (0..1000).map(|index| format!("sin(v{index})")).collect();
    let formula = Formula::parse(&format!("exp({})", terms.join(" + "))).unwrap();
    let gradient = formula.with_gradient(formula.variables()).unwrap();
    assert!(gradient.operations() <= 3 * formula.operations());
    assert_eq!(gradient.at(&[0.0; 1000]).unwrap(), [1.0; 1001]);
}

#[test]
fn derivatives_match_finite_differences() {
    let mut random = Rng::with_seed(1);
    let mut compared = 0;
    for round in 0..6000 {
        let text = random_text(&mut random, 1 + round % 3);
        // Deep in a formula, stairs can be finer than any step, and then pass for a slope.
        let has_stairs =
            ["floor", "ceil", "trunc", "round", "fract", "mod"].iter().any(|name| text.contains(name));
        if has_stairs && round % 3 != 0 {
            continue;
        }
        let formula = Formula::parse(&text).unwrap();
        // Every other formula is itself a derivative.
        let formula = if round % 2 == 0 { formula } else { formula.derivative("y").unwrap() };
        let point = [(); 3].map(|()| 4.0 * random.f64() - 1.5);
        let both = gradients(&formula, point);
        for axis in 0..3 {
            let moved = |step: f64| {
                at(&formula, std::array::from_fn(|i| point[i] + if i == axis { step } else { 0.0 }))[0]
            };
            let [coarse, fine] = [1e-4, 1e-5].map(|step| (moved(step) - moved(-step)) / (2.0 * step));
            // Where two step sizes disagree there is a kink, a pole or no value.
            if (coarse - fine).abs() < 1e-5 * fine.abs() && fine.abs() > 1e-5 * (1.0 + moved(0.0).abs()) {
                compared += 1;
                for slope in both.map(|gradient| gradient[axis]) {
                    assert!(
                        (slope - fine).abs() < 1e-4 * fine.abs(),
                        "{formula} at {point:?}: {slope}, not {fine}"
                    );
                }
            }
        }
    }
    assert!(compared > 1000, "{compared}");
}

#[test]
fn printed_text_parses_back() {
    let mut random = Rng::with_seed(2);
    for round in 0..1000 {
        let formula = Formula::parse(&random_text(&mut random, 1 + round % 4)).unwrap();
        let formula = if round % 2 == 0 { formula } else { formula.with_gradient(["x", "y"]).unwrap() };
        let again = Formula::parse(&formula.to_string()).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(
            (again.outputs(), again.operations()),
            (formula.outputs(), formula.operations()),
            "{formula}"
        );
        let point = [(); 3].map(|()| 4.0 * random.f64() - 1.5);
        assert_eq!(format!("{:?}", at(&again, point)), format!("{:?}", at(&formula, point)), "{formula}");
    }
}

#[test]
fn printing_keeps_awkward_names_apart_and_shares_what_is_shared() {
    let formula = Formula::parse("s = `e`*`sin` + t1; s^2/s + `a``b c`*pi*`pi`").unwrap();
    let text = "t_1 = `e`*`sin` + t1; t_1^2/t_1 + `a``b c`*3.141592653589793*`pi`";
    assert_eq!(formula.to_string(), text);
    assert_eq!(Formula::parse(text).unwrap(), formula);

    let steps: String = (1..=100).map(|n| format!("a{n} = sin(a{0})*a{0};", n - 1)).collect();
    assert!(Formula::parse(&format!("{steps} a100")).unwrap().to_string().len() < 3000);
}

#[test]
fn mutated_text_gives_a_formula_or_a_placed_error() {
    let infix =
        "f(a, b) = |a|²·√b # c\nk = `q r`/2e-3; u = if(x ≥ 1 && !y, f(k, π), -2x), [v] = 30° mod 2^z || 1";
    let vm = "# é\n_0 var-x\n_1 const -0.5\n_2 max _0 _1\r\n_3 square _2\n";
    let mut random = Rng::with_seed(3);
    for (seed, read) in [(infix, Formula::parse as fn(&str) -> _), (vm, Formula::parse_vm)] {
        read(seed).unwrap();
        let alphabet: Vec<char> = seed.chars().chain("\0\t.⁻₁{}<=%\u{301}😀".chars()).collect();
        let accepted = (0..5000).filter(|_| {
            let mut text: Vec<char> = seed.chars().collect();
            for _ in 0..random.usize(1..5) {
                let at = random.usize(..=text.len());
                let end = text.len().min(at + [0, 1, 1, 20][random.usize(..4)]);
                text.splice(at..end, random.bool().then(|| alphabet[random.usize(..alphabet.len())]));
            }
            let text = String::from_iter(text);
            match read(&text) {
                Ok(formula) => Formula::parse(&formula.with_gradient(["x"]).unwrap().to_string())
                    .map(|_| true)
                    .expect(&text),
                Err(error) => {
                    assert!(text.get(error.diagnostic().expect(&text).span.clone()).is_some(), "{text:?}");
                    false
                }
            }
        });
        assert!((100..4900).contains(&accepted.count()));
    }
}
