//! The functions of the language, and how each is made of primitive ops.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use crate::graph::{Binary, Graph, Id, Unary};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Function {
    Unary(Unary),
    Binary(Binary),
    /// A binary op with its operands exchanged.
    Flipped(Binary),
    /// A binary op over two or more arguments.
    Fold(Binary),
    /// `1 / f(x)`.
    OneOver(Unary),
    /// `f(1 / x)`.
    OfOneOver(Unary),
    Scale(f64),
    Log,
    Exp2,
    Fract,
    /// JavaScript's rounding, which sends halves up.
    RoundUp,
    Fmod,
    IsNan,
    Clamp,
    Mix,
    Smoothstep,
    If,
}

/// The functions that are no op's name, and those that take more arguments than their op.
const NAMED: &[(&str, Function)] = &[
    ("min", Function::Fold(Binary::Min)),
    ("max", Function::Fold(Binary::Max)),
    ("hypot", Function::Fold(Binary::Hypot)),
    ("minimum", Function::Fold(Binary::Min)),
    ("maximum", Function::Fold(Binary::Max)),
    ("power", Function::Binary(Binary::Pow)),
    ("arctan2", Function::Binary(Binary::Atan2)),
    ("step", Function::Binary(Binary::LessEqual)),
    ("arcsin", Function::Unary(Unary::Asin)),
    ("arccos", Function::Unary(Unary::Acos)),
    ("arctan", Function::Unary(Unary::Atan)),
    ("arcsinh", Function::Unary(Unary::Asinh)),
    ("arccosh", Function::Unary(Unary::Acosh)),
    ("arctanh", Function::Unary(Unary::Atanh)),
    ("arsinh", Function::Unary(Unary::Asinh)),
    ("arcosh", Function::Unary(Unary::Acosh)),
    ("artanh", Function::Unary(Unary::Atanh)),
    ("sgn", Function::Unary(Unary::Sign)),
    ("sec", Function::OneOver(Unary::Cos)),
    ("csc", Function::OneOver(Unary::Sin)),
    ("cot", Function::OneOver(Unary::Tan)),
    ("sech", Function::OneOver(Unary::Cosh)),
    ("csch", Function::OneOver(Unary::Sinh)),
    ("coth", Function::OneOver(Unary::Tanh)),
    ("asec", Function::OfOneOver(Unary::Acos)),
    ("acsc", Function::OfOneOver(Unary::Asin)),
    ("acot", Function::OfOneOver(Unary::Atan)),
    ("arcsec", Function::OfOneOver(Unary::Acos)),
    ("arccsc", Function::OfOneOver(Unary::Asin)),
    ("arccot", Function::OfOneOver(Unary::Atan)),
    ("radians", Function::Scale(PI / 180.0)),
    ("degrees", Function::Scale(180.0 / PI)),
    ("log", Function::Log),
    ("exp2", Function::Exp2),
    ("fract", Function::Fract),
    ("fmod", Function::Fmod),
    ("isnan", Function::IsNan),
    ("clamp", Function::Clamp),
    ("clip", Function::Clamp),
    ("mix", Function::Mix),
    ("lerp", Function::Mix),
    ("smoothstep", Function::Smoothstep),
    ("if", Function::If),
    ("where", Function::If),
];

impl Function {
    /// Every function by name. Of two with one name, the first counts.
    pub(crate) fn all() -> impl Iterator<Item = (&'static str, Self)> {
        let unary = Unary::ALL.iter().map(|&op| (op.name(), Self::Unary(op)));
        let binary = Binary::ALL.iter().map(|&op| (op.name(), Self::Binary(op)));
        unary.chain(NAMED.iter().copied()).chain(binary)
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        // Most names in a formula are single letters, and no function's is.
        if name.len() < 2 {
            return None;
        }
        Self::all().find(|(known, _)| *known == name).map(|(_, function)| function)
    }

    /// How many arguments it takes. `if` takes only the odd counts.
    pub(crate) fn arity(self) -> RangeInclusive<usize> {
        match self {
            Self::Unary(_) | Self::OneOver(_) | Self::OfOneOver(_) | Self::Scale(_) => 1..=1,
            Self::Exp2 | Self::Fract | Self::RoundUp | Self::IsNan => 1..=1,
            Self::Log => 1..=2,
            Self::Binary(_) | Self::Flipped(_) | Self::Fmod => 2..=2,
            Self::Fold(_) => 2..=usize::MAX,
            Self::Clamp | Self::Mix | Self::Smoothstep => 3..=3,
            Self::If => 3..=usize::MAX,
        }
    }

    /// Adds a call to `graph`. The caller has checked the number of arguments.
    pub(crate) fn apply(self, graph: &mut Graph, arguments: &[Id]) -> Id {
        use Binary::*;
        let (x, rest) = (arguments[0], &arguments[1..]);
        match self {
            Self::Unary(op) => graph.unary(op, x),
            Self::Binary(op) | Self::Fold(op) => rest.iter().fold(x, |a, &b| graph.binary(op, a, b)),
            Self::Flipped(op) => graph.binary(op, rest[0], x),
            Self::OneOver(op) => {
                let value = graph.unary(op, x);
                graph.constant_left(Div, 1.0, value)
            }
            Self::OfOneOver(op) => {
                let inverse = graph.constant_left(Div, 1.0, x);
                graph.unary(op, inverse)
            }
            Self::Scale(factor) => graph.constant_left(Mul, factor, x),
            Self::Log => match rest.first().map(|&base| (base, graph.value(base))) {
                None => graph.unary(Unary::Ln, x),
                Some((_, Some(2.0))) => graph.unary(Unary::Log2, x),
                Some((_, Some(10.0))) => graph.unary(Unary::Log10, x),
                Some((base, _)) => {
                    let (above, below) = (graph.unary(Unary::Ln, x), graph.unary(Unary::Ln, base));
                    graph.binary(Div, above, below)
                }
            },
            Self::Exp2 => graph.constant_left(Pow, 2.0, x),
            Self::Fract => {
                let whole = graph.unary(Unary::Floor, x);
                graph.binary(Sub, x, whole)
            }
            Self::RoundUp => {
                let (whole, part) = (graph.unary(Unary::Floor, x), Self::Fract.apply(graph, &[x]));
                let carry = graph.constant_left(LessEqual, 0.5, part);
                graph.binary(Add, whole, carry)
            }
            Self::Fmod => {
                let (negative, opposite) = (graph.constant_right(Less, x, 0.0), graph.unary(Unary::Neg, x));
                let (above, below) =
                    (graph.binary(ModEuclid, x, rest[0]), graph.binary(ModEuclid, opposite, rest[0]));
                let below = graph.unary(Unary::Neg, below);
                graph.select(negative, below, above)
            }
            Self::IsNan => graph.binary(NotEqual, x, x),
            Self::Clamp => {
                let raised = graph.binary(Max, x, rest[0]);
                graph.binary(Min, raised, rest[1])
            }
            // This form gives each end exactly, which `a + (b - a) * t` does not.
            Self::Mix => {
                let remaining = graph.constant_left(Sub, 1.0, rest[1]);
                let (from, to) = (graph.binary(Mul, x, remaining), graph.binary(Mul, rest[0], rest[1]));
                graph.binary(Add, from, to)
            }
            Self::Smoothstep => smoothstep(graph, x, rest[0], rest[1]),
            Self::If => {
                let otherwise = arguments[arguments.len() - 1];
                arguments
                    .chunks_exact(2)
                    .rfold(otherwise, |later, case| graph.select(case[0], case[1], later))
            }
        }
    }
}

fn smoothstep(graph: &mut Graph, low: Id, high: Id, x: Id) -> Id {
    use Binary::*;
    let (along, width) = (graph.binary(Sub, x, low), graph.binary(Sub, high, low));
    let t = graph.binary(Div, along, width);
    let t = graph.constant_right(Max, t, 0.0);
    let t = graph.constant_right(Min, t, 1.0);
    let (square, twice) = (graph.unary(Unary::Square, t), graph.constant_left(Mul, 2.0, t));
    let rest = graph.constant_left(Sub, 3.0, twice);
    graph.binary(Mul, square, rest)
}
