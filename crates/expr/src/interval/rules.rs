//! The interval of each op. `interval.wgsl` is its twin, rule for rule, and states the invariants.

use warpweft_shaders::expr::shapes::{DISCONTINUOUS, UNDEFINED};

use super::{Interval, tape::Op};
use crate::graph::{Binary, Unary};

const POLE: u32 = UNDEFINED | DISCONTINUOUS;
const FUNCTION_ULPS: u32 = 32;
const POW_ULPS: u32 = 1024;
const LARGE_DIVISOR: f32 = (1u128 << 125) as f32;
const INFINITY: f32 = f32::INFINITY;

fn new(low: f32, high: f32, flags: u32) -> Interval {
    Interval { low, high, flags }
}

fn nowhere(flags: u32) -> Interval {
    new(INFINITY, -INFINITY, flags | UNDEFINED)
}

fn anywhere(flags: u32) -> Interval {
    new(-INFINITY, INFINITY, flags)
}

fn flag_if(condition: bool, flags: u32) -> u32 {
    if condition { flags } else { 0 }
}

impl Interval {
    fn is_bounded(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    fn has_zero(self) -> bool {
        self.contains(0.0)
    }

    fn is_only_zero(self) -> bool {
        !self.maybe_undefined() && self.low == 0.0 && self.high == 0.0
    }

    fn negated(self) -> Self {
        new(-self.high, -self.low, self.flags)
    }

    fn sizes(self) -> Self {
        new(self.low.max(-self.high).max(0.0), self.high.max(-self.low), self.flags)
    }

    /// The part within a function's domain. An open domain ends in poles.
    fn within(self, low: f32, high: f32, open: bool) -> Self {
        if self.high < low || self.low > high {
            return nowhere(self.flags);
        }
        let touches = open && (self.low <= low || high.is_finite() && self.high >= high);
        let flags =
            self.flags | flag_if(self.low < low || self.high > high, UNDEFINED) | flag_if(touches, POLE);
        new(if self.low > low { self.low } else { low }, self.high.min(high), flags)
    }
}

fn raised(x: f32, ulps: u32) -> f32 {
    let (size, least) = (x.abs().to_bits(), f32::MIN_POSITIVE.to_bits());
    if x > 0.0 {
        f32::from_bits((size + ulps).clamp(least, INFINITY.to_bits()))
    } else if size < least + ulps {
        0.0
    } else {
        -f32::from_bits(size - ulps.max(x.is_infinite().into()))
    }
}

fn widened(low: f32, high: f32, ulps: u32, flags: u32) -> Interval {
    new(-raised(-low, ulps), raised(high, ulps), flags)
}

/// The interval of a variable. Bounds that are reversed or NaN hold no values.
pub(crate) fn between(low: f32, high: f32) -> Interval {
    if low <= high { widened(low, high, 0, 0) } else { nowhere(0) }
}

/// The least interval that holds all of `values` but NaN, widened.
fn hull(values: impl IntoIterator<Item = f32>, ulps: u32, flags: u32) -> Interval {
    let (low, high) =
        values.into_iter().fold((INFINITY, -INFINITY), |(low, high), x| (low.min(x), high.max(x)));
    widened(low, high, ulps, flags)
}

fn corners(a: Interval, b: Interval) -> [[f32; 2]; 4] {
    [[a.low, b.low], [a.high, b.low], [a.low, b.high], [a.high, b.high]]
}

/// The operand that the result equals all over the box or, with `sign_only`, has the sign of.
pub(crate) fn choice(op: Op, a: Interval, b: Interval, sign_only: bool) -> Option<usize> {
    let winner = |beats: &dyn Fn(Interval, Interval) -> bool| {
        [(a, b), (b, a)]
            .into_iter()
            .position(|(kept, dropped)| !dropped.maybe_undefined() && beats(kept, dropped))
    };
    let branch =
        |if_true, if_zero| if a.has_zero() { a.is_only_zero().then_some(if_zero) } else { Some(if_true) };
    match op {
        Op::Binary(Binary::Min) => {
            winner(&|a, b| a.high < b.low || sign_only && (b.low >= 0.0 || a.high < 0.0))
        }
        Op::Binary(Binary::Max) => {
            winner(&|a, b| a.low > b.high || sign_only && (b.high < 0.0 || a.low >= 0.0))
        }
        Op::Binary(Binary::And) => branch(1, 0),
        Op::Binary(Binary::Or) => branch(0, 1),
        Op::Select => branch(1, 2),
        _ => None,
    }
}

/// The ops that can make a number of a NaN: choices and comparisons.
fn logic(op: Op, a: Interval, b: Interval, c: Interval) -> Option<Interval> {
    let either = |a: Interval, b: Interval| {
        new(a.low.min(b.low), a.high.max(b.high), a.flags | b.flags | DISCONTINUOUS)
    };
    let truth = |may_hold: bool, may_fail: bool| {
        new((!may_fail).into(), may_hold.into(), flag_if(may_hold && may_fail, DISCONTINUOUS))
    };
    let (filled, undefined) = (!a.is_empty() && !b.is_empty(), a.maybe_undefined() || b.maybe_undefined());
    let may_equal = || filled && a.low <= b.high && b.low <= a.high;
    let may_differ = || undefined || a.low < b.high || b.low < a.high;
    Some(match op {
        Op::Binary(Binary::Less) => truth(filled && a.low < b.high, undefined || a.high >= b.low),
        Op::Binary(Binary::LessEqual) => truth(filled && a.low <= b.high, undefined || a.high > b.low),
        Op::Binary(Binary::Equal) => truth(may_equal(), may_differ()),
        Op::Binary(Binary::NotEqual) => truth(may_differ(), may_equal()),
        Op::Unary(Unary::Not) => truth(a.has_zero(), !a.is_only_zero()),
        Op::Binary(Binary::And) => either(new(0.0, 0.0, 0), b),
        Op::Binary(Binary::Or) => either(a, b),
        Op::Select => either(b, c),
        _ => return None,
    })
}

fn sum(a: Interval, b: Interval) -> Interval {
    let clash = a.high.is_infinite() && b.low.is_infinite() || a.low.is_infinite() && b.high.is_infinite();
    widened(a.low + b.low, a.high + b.high, 1, a.flags | b.flags | flag_if(clash, UNDEFINED))
}

fn product(a: Interval, b: Interval) -> Interval {
    let clash = a.has_zero() && !b.is_bounded() || b.has_zero() && !a.is_bounded();
    let products = corners(a, b).map(|[x, y]| if x == 0.0 || y == 0.0 { 0.0 } else { x * y });
    hull(products, 1, a.flags | b.flags | flag_if(clash, UNDEFINED))
}

/// Over less than half a turn, a wave has an extreme where its slope changes sign, and a tangent a pole likewise.
fn wave(op: Unary, a: Interval) -> Interval {
    const UNDER_HALF_A_TURN: f32 = std::f32::consts::PI - 0.0016;
    if !a.is_bounded() || a.high - a.low > UNDER_HALF_A_TURN {
        return match op {
            Unary::Tan => anywhere(a.flags | POLE),
            _ => new(-1.0, 1.0, a.flags | flag_if(!a.is_bounded(), UNDEFINED)),
        };
    }
    let ends = [a.low, a.high];
    let range = hull(ends.map(|x| Op::Unary(op).apply([x, 0.0, 0.0])), FUNCTION_ULPS, a.flags);
    let [first, last] = ends.map(|x| if op == Unary::Cos { -f64::from(x).sin() } else { f64::from(x).cos() });
    let (trough, crest) = (first < 0.0 && last > 0.0, first > 0.0 && last < 0.0);
    match op {
        Unary::Tan if trough || crest => anywhere(a.flags | POLE),
        Unary::Tan => range,
        _ => new(
            if trough { -1.0 } else { range.low.max(-1.0) },
            if crest { 1.0 } else { range.high.min(1.0) },
            a.flags,
        ),
    }
}

/// Whether `a / b` has one whole part all over the box.
fn one_period(a: Interval, b: Interval) -> bool {
    // A quotient that underflows would hide this jump.
    let jumps = if b.low > 0.0 { a.low < 0.0 && a.high >= 0.0 } else { a.low <= 0.0 && a.high > 0.0 };
    if jumps || b.has_zero() || !a.is_bounded() || b.sizes().high > LARGE_DIVISOR {
        return false;
    }
    let quotient = hull(corners(a, b).map(|[x, y]| x / y), 8, 0);
    quotient.low.floor() == quotient.high.floor()
}

fn power(a: Interval, b: Interval) -> Interval {
    let (has_whole, pole) = (b.high.floor() >= b.low, a.has_zero() && b.low < 0.0);
    let flags = a.flags | b.flags | flag_if(pole, POLE);
    let over = |base, flags| at_corners(Op::Binary(Binary::Pow), base, b, POW_ULPS, flags);
    if b.low == b.high && has_whole {
        return match b.low % 2.0 == 0.0 {
            true => over(a.sizes(), flags),
            false if pole => anywhere(flags),
            false => over(a, flags),
        };
    }
    if has_whole && (a.low < 0.0 || pole) || a.low.is_infinite() {
        let size = over(a.sizes().within(0.0, INFINITY, false), flags | POLE);
        return Interval { low: -size.high, ..size };
    }
    over(a.within(0.0, INFINITY, false), flags | flag_if(a.has_zero() && b.has_zero(), DISCONTINUOUS))
}

/// An op that is monotonic in each operand over the box. Only inf / inf is NaN at a corner, and the corners
/// beside it give both its limits.
fn at_corners(op: Op, a: Interval, b: Interval, ulps: u32, flags: u32) -> Interval {
    let flags = flags | a.flags | b.flags;
    if a.is_empty() {
        return nowhere(flags);
    }
    let distinct = corners(a, b).into_iter().take(if b.low == b.high { 2 } else { 4 });
    hull(distinct.map(|[x, y]| op.apply([x, y, 0.0])), ulps, flags)
}

fn unary(op: Unary, a: Interval) -> Interval {
    use Unary::*;
    let over = |a, ulps| at_corners(Op::Unary(op), a, new(0.0, 0.0, 0), ulps, 0);
    match op {
        Neg => a.negated(),
        Abs => a.sizes(),
        Square => hull([a.sizes().low, a.sizes().high].map(|x| x * x), 1, a.flags),
        Sqrt => over(a.within(0.0, INFINITY, false), 8),
        Sin | Cos | Tan => wave(op, a),
        Sign | Floor | Ceil | Trunc | Round | RoundAway => stepped(over(a, 0)),
        Ln | Log2 | Log10 => over(a.within(0.0, INFINITY, true), FUNCTION_ULPS),
        Log1p => over(a.within(-1.0, INFINITY, true), FUNCTION_ULPS),
        Asin | Acos | Atanh => over(a.within(-1.0, 1.0, op == Atanh), FUNCTION_ULPS),
        Acosh => over(a.within(1.0, INFINITY, false), FUNCTION_ULPS),
        Cosh => over(a.sizes(), FUNCTION_ULPS),
        Tanh | Erf => Interval { flags: a.flags, ..over(a, FUNCTION_ULPS).within(-1.0, 1.0, false) },
        Cbrt | Exp | Expm1 | Atan | Sinh | Asinh | Erfc => over(a, FUNCTION_ULPS),
        Not => unreachable!("`logic` takes it"),
    }
}

fn stepped(range: Interval) -> Interval {
    Interval { flags: range.flags | flag_if(range.low != range.high, DISCONTINUOUS), ..range }
}

fn binary(op: Binary, a: Interval, b: Interval) -> Interval {
    use Binary::*;
    let flags = a.flags | b.flags;
    let over = |a, b, ulps| at_corners(Op::Binary(op), a, b, ulps, 0);
    match op {
        Add => sum(a, b),
        Sub => sum(a, b.negated()),
        Mul => product(a, b),
        Min => new(a.low.min(b.low), a.high.min(b.high), flags),
        Max => new(a.low.max(b.low), a.high.max(b.high), flags),
        Div if b.has_zero() => anywhere(flags | POLE),
        Div => {
            let low = if b.low < -LARGE_DIVISOR { -INFINITY } else { b.low.min(LARGE_DIVISOR) };
            let high = if b.high > LARGE_DIVISOR { INFINITY } else { b.high.max(-LARGE_DIVISOR) };
            over(a, new(low, high, b.flags | flag_if(!a.is_bounded() && !b.is_bounded(), UNDEFINED)), 6)
        }
        Pow => power(a, b),
        Atan2 if a.has_zero() && b.low <= 0.0 => {
            widened(-std::f32::consts::PI, std::f32::consts::PI, FUNCTION_ULPS, flags | DISCONTINUOUS)
        }
        Atan2 => over(a, b, FUNCTION_ULPS),
        Hypot => over(a.sizes(), b.sizes(), FUNCTION_ULPS),
        Compare => stepped(over(a, b, 0)),
        ModEuclid => binary(Mod, a, b.sizes()),
        Mod if one_period(a, b) => over(a, b, 2),
        Mod => {
            let undefined = flag_if(b.has_zero() || !a.is_bounded(), UNDEFINED);
            new(b.low.min(0.0), b.high.max(0.0), flags | DISCONTINUOUS | undefined)
        }
        Less | LessEqual | Equal | NotEqual | And | Or => unreachable!("`logic` takes them"),
    }
}

/// The interval of an op for which [`choice`] gave nothing.
pub(crate) fn interval(op: Op, a: Interval, b: Interval, c: Interval) -> Interval {
    let (flags, empty) = (a.flags | b.flags, a.is_empty() || b.is_empty());
    logic(op, a, b, c).unwrap_or_else(|| match op {
        Op::Binary(Binary::Pow) if empty => new(1.0, 1.0, flags),
        Op::Binary(Binary::Hypot) if empty => new(f32::MAX, INFINITY, flags),
        _ if empty => nowhere(flags),
        Op::Binary(op) => binary(op, a, b),
        Op::Unary(op) => unary(op, a),
        Op::Select | Op::Input => unreachable!("`logic` takes the one, and the other is read"),
    })
}
