//! The one definition of each op, to which constant folding and every evaluator are held.
//!
//! The rules are NumPy's. An argument outside a function's domain gives NaN and a pole gives an infinity. NaN
//! passes through every op, `min` and `max` too, except that `pow(NaN, 0)` and `pow(1, NaN)` are 1,
//! `hypot(inf, NaN)` is infinite, comparisons with NaN are false (`!=` is true), and a NaN condition is true.
//! The sign of a zero from `min` or `max` of two zeros is open.
//!
//! In f32 an op is this function of the widened operands, rounded to f32. For arithmetic and `sqrt` that is the
//! IEEE result. Evaluators may miss the other functions by a few units in the last place, and may take subnormal
//! values for zero.

use crate::graph::{Binary, Id, Node, Unary};

/// The value of each of `nodes`, given that of each variable.
pub(crate) fn values(nodes: &[Node], variable: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut values: Vec<f64> = Vec::with_capacity(nodes.len());
    for node in nodes {
        let of = |id: Id| values[id.index()];
        values.push(match *node {
            Node::Const(value) => value,
            Node::Var(index) => variable(index as usize),
            Node::Unary(op, a) => unary(op, of(a)),
            Node::Binary(op, a, b) => binary(op, of(a), of(b)),
            Node::Select(c, a, b) => select(of(c), of(a), of(b)),
        });
    }
    values
}

#[inline]
pub(crate) fn unary(op: Unary, x: f64) -> f64 {
    match op {
        Unary::Neg => -x,
        Unary::Abs => x.abs(),
        Unary::Square => x * x,
        Unary::Sqrt => x.sqrt(),
        Unary::Sign => binary(Binary::Compare, x, 0.0),
        Unary::Not => f64::from(x == 0.0),
        Unary::Floor => x.floor(),
        Unary::Ceil => x.ceil(),
        Unary::Trunc => x.trunc(),
        Unary::Round => x.round_ties_even(),
        Unary::RoundAway => x.round(),
        Unary::Cbrt => x.cbrt(),
        Unary::Exp => x.exp(),
        Unary::Expm1 => x.exp_m1(),
        Unary::Ln => x.ln(),
        Unary::Log1p => x.ln_1p(),
        Unary::Log2 => x.log2(),
        Unary::Log10 => x.log10(),
        Unary::Sin => x.sin(),
        Unary::Cos => x.cos(),
        Unary::Tan => x.tan(),
        Unary::Asin => x.asin(),
        Unary::Acos => x.acos(),
        Unary::Atan => x.atan(),
        Unary::Sinh => x.sinh(),
        Unary::Cosh => x.cosh(),
        Unary::Tanh => x.tanh(),
        // The standard library's forms of these three lose digits near the ends of their domains.
        Unary::Asinh => libm::asinh(x),
        Unary::Acosh if x < 1.0 => f64::NAN,
        Unary::Acosh => libm::acosh(x),
        Unary::Atanh => libm::atanh(x),
        Unary::Erf => libm::erf(x),
        Unary::Erfc => libm::erfc(x),
    }
}

#[inline]
pub(crate) fn binary(op: Binary, a: f64, b: f64) -> f64 {
    match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / b,
        Binary::Min | Binary::Max | Binary::Compare if a.is_nan() || b.is_nan() => f64::NAN,
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        Binary::Compare => f64::from(a > b) - f64::from(a < b),
        Binary::Less => f64::from(a < b),
        Binary::LessEqual => f64::from(a <= b),
        Binary::Equal => f64::from(a == b),
        Binary::NotEqual => f64::from(a != b),
        Binary::And => select(a, b, a),
        Binary::Or => select(a, a, b),
        Binary::Pow => a.powf(b),
        Binary::Atan2 => a.atan2(b),
        Binary::Hypot => a.hypot(b),
        Binary::Mod => floored_remainder(a, b),
        Binary::ModEuclid => floored_remainder(a, b.abs()),
    }
}

#[inline]
pub(crate) fn select(condition: f64, then: f64, otherwise: f64) -> f64 {
    if condition == 0.0 { otherwise } else { then }
}

#[inline]
fn floored_remainder(a: f64, b: f64) -> f64 {
    let rest = a % b;
    if rest == 0.0 {
        0f64.copysign(b)
    } else if (rest < 0.0) != (b < 0.0) {
        rest + b
    } else {
        rest
    }
}
