//! The slope of each op with respect to each operand, which forward and reverse mode share.

use std::f64::consts::{FRAC_2_SQRT_PI, LOG2_E, LOG10_E};

use smallvec::SmallVec;

use super::term::Factor::{self, One, Over, Times};
use super::term::Slope;
use crate::graph::Binary::{self, *};
use crate::graph::Unary::{self, *};
use crate::graph::{Graph, Id, Node, as_power};

/// Bounds the work for each `hypot` of a long chain.
const MAX_SIDES: usize = 16;

/// The operands of `id` for which `wanted` holds and whose slopes are not zero everywhere, with those slopes.
pub(super) fn slopes(graph: &mut Graph, id: Id, wanted: impl Fn(Id) -> bool) -> SmallVec<[(Id, Slope); 2]> {
    if !matches!(graph.node(id), Node::Binary(Hypot, ..)) {
        return of_operands(graph, id, wanted).into_iter().flatten().collect();
    }
    let sides = sides(graph, id);
    let slope = |side| (side, Slope { scale: 1.0, factor: Times(graph.binary(Div, side, id)), live: None });
    sides.into_iter().filter(|&side| wanted(side)).map(slope).collect()
}

/// The sides of a `hypot` and of those within it. An inner one has no slope at its origin, where the whole may.
fn sides(graph: &Graph, id: Id) -> Vec<Id> {
    let (mut sides, mut next) = (vec![id], 0);
    while next < sides.len() && sides.len() < MAX_SIDES {
        match graph.node(sides[next]) {
            Node::Binary(Hypot, a, b) => drop(sides.splice(next..=next, [a, b])),
            _ => next += 1,
        }
    }
    sides
}

fn of_operands(graph: &mut Graph, id: Id, wanted: impl Fn(Id) -> bool) -> [Option<(Id, Slope)>; 2] {
    let always = |(scale, factor)| Slope { scale, factor, live: None };
    if let Some((base, exponent)) = as_power(graph.nodes(), id) {
        let exponent = f64::from(exponent);
        let slope = wanted(base).then(|| (exponent, Times(graph.constant_right(Pow, base, exponent - 1.0))));
        return [slope.map(|slope| (base, always(slope))), None];
    }
    let branches = |graph: &mut Graph, condition: Id, then: Id, otherwise: Id| {
        let cases = [(then, condition), (otherwise, graph.unary(Not, condition))];
        cases
            .map(|(to, live)| wanted(to).then_some((to, Slope { scale: 1.0, factor: One, live: Some(live) })))
    };
    match graph.node(id) {
        Node::Unary(op, x) if wanted(x) => [unary(graph, op, x, id).map(|slope| (x, always(slope))), None],
        Node::Const(_) | Node::Var(_) | Node::Unary(..) => [None, None],
        Node::Select(condition, then, otherwise) => branches(graph, condition, then, otherwise),
        Node::Binary(And, a, b) => branches(graph, a, b, a),
        Node::Binary(Or, a, b) => branches(graph, a, a, b),
        Node::Binary(op, a, b) => [(a, true), (b, false)].map(|(operand, first)| {
            let (scale, factor) = wanted(operand).then(|| binary(graph, op, [a, b], id, first))??;
            let live = condition(graph, op, [a, b], first);
            match live.and_then(|live| graph.value(live)) {
                Some(0.0) => None,
                Some(_) => Some((operand, always((scale, factor)))),
                None => Some((operand, Slope { scale, factor, live })),
            }
        }),
    }
}

/// The slope of `y = op(x)`.
fn unary(graph: &mut Graph, op: Unary, x: Id, y: Id) -> Option<(f64, Factor)> {
    Some(match op {
        Sign | Not | Floor | Ceil | Trunc | Round | RoundAway => return None,
        Neg => (-1.0, One),
        Abs => (1.0, Times(graph.unary(Sign, x))),
        Square => (2.0, Times(x)),
        Sqrt => (0.5, Over(y)),
        Cbrt => (1.0 / 3.0, Over(graph.unary(Square, y))),
        Exp => (1.0, Times(y)),
        Expm1 => (1.0, Times(graph.unary(Exp, x))),
        Ln => (1.0, Over(x)),
        Log1p => (1.0, Over(graph.constant_left(Add, 1.0, x))),
        Log2 => (LOG2_E, Over(x)),
        Log10 => (LOG10_E, Over(x)),
        Sin => (1.0, Times(graph.unary(Cos, x))),
        Cos => (-1.0, Times(graph.unary(Sin, x))),
        Sinh => (1.0, Times(graph.unary(Cosh, x))),
        Cosh => (1.0, Times(graph.unary(Sinh, x))),
        Tan | Tanh => {
            let square = graph.unary(Square, y);
            (1.0, Times(graph.constant_left(if op == Tan { Add } else { Sub }, 1.0, square)))
        }
        Atan => {
            let square = graph.unary(Square, x);
            (1.0, Over(graph.constant_left(Add, 1.0, square)))
        }
        // As a product, 1 - x^2 keeps its digits near 1.
        Asin | Acos | Atanh => {
            let (below, above) = (graph.constant_left(Sub, 1.0, x), graph.constant_left(Add, 1.0, x));
            let product = graph.binary(Mul, below, above);
            let divisor = if op == Atanh { product } else { graph.unary(Sqrt, product) };
            (if op == Acos { -1.0 } else { 1.0 }, Over(divisor))
        }
        Asinh => (1.0, Over(graph.constant_right(Hypot, x, 1.0))),
        Acosh => {
            let [below, above] = [Sub, Add].map(|op| graph.constant_right(op, x, 1.0));
            let (below, above) = (graph.unary(Sqrt, below), graph.unary(Sqrt, above));
            (1.0, Over(graph.binary(Mul, below, above)))
        }
        Erf | Erfc => {
            let square = graph.unary(Square, x);
            let exponent = graph.unary(Neg, square);
            (if op == Erf { FRAC_2_SQRT_PI } else { -FRAC_2_SQRT_PI }, Times(graph.unary(Exp, exponent)))
        }
    })
}

/// The slope of `y = op(a, b)` with respect to `a` if `first`, and else to `b`.
fn binary(graph: &mut Graph, op: Binary, [a, b]: [Id; 2], y: Id, first: bool) -> Option<(f64, Factor)> {
    let (other, sign) = if first { (b, 1.0) } else { (a, -1.0) };
    Some(match op {
        Less | LessEqual | Equal | NotEqual | Compare | And | Or => return None,
        Add => (1.0, One),
        Sub => (sign, One),
        Mul => (1.0, Times(other)),
        Div if first => (1.0, Over(b)),
        Div => (-1.0, Times(graph.binary(Div, y, b))),
        Min | Max => {
            let (tie, half, whole) = (graph.binary(Equal, a, b), graph.constant(0.5), graph.constant(1.0));
            (1.0, Times(graph.select(tie, half, whole)))
        }
        Pow if first => {
            let lower = graph.constant_right(Sub, b, 1.0);
            let power = graph.binary(Pow, a, lower);
            (1.0, Times(graph.binary(Mul, b, power)))
        }
        Pow => {
            let logarithm = graph.unary(Ln, a);
            (1.0, Times(graph.binary(Mul, logarithm, y)))
        }
        // Dividing by the length twice overflows nothing, where its square would.
        Atan2 => {
            let length = graph.binary(Hypot, a, b);
            let share = graph.binary(Div, other, length);
            (sign, Times(graph.binary(Div, share, length)))
        }
        Hypot => unreachable!("its sides are found first"),
        Mod | ModEuclid if first => (1.0, One),
        // The quotient that goes with this remainder, which `floor(a / b)` can miss by one.
        Mod | ModEuclid => {
            let multiple = graph.binary(Sub, a, y);
            let quotient = graph.binary(Div, multiple, b);
            (-1.0, Times(graph.unary(Round, quotient)))
        }
    })
}

/// Where an operand of a binary op has any effect on it.
fn condition(graph: &mut Graph, op: Binary, [a, b]: [Id; 2], first: bool) -> Option<Id> {
    match op {
        Min | Max => {
            let loses =
                if (op == Max) == first { graph.binary(Less, a, b) } else { graph.binary(Less, b, a) };
            Some(graph.unary(Not, loses))
        }
        // `a^0` is flat in `a` even at 0, and `0^b` is flat in `b`.
        Pow if first => Some(graph.binary(Or, b, a)),
        Pow => Some(a),
        _ => None,
    }
}
