//! A tape's gradient at a point. `walk_gradient.wgsl` is its twin.

use std::f32::consts::{FRAC_2_SQRT_PI, LOG2_E, LOG10_E};

use crate::{
    graph::{Binary, Unary},
    interval::tape::{self, Constant, Instruction, Op},
};

/// A value and its gradient.
pub(super) type Dual = (f32, [f32; 3]);

/// The slope of an op whose value is `v`.
fn unary_slope(op: Unary, a: f32, v: f32) -> f32 {
    use Unary::*;
    match op {
        Neg => -1.0,
        Abs => f32::from(a > 0.0) - f32::from(a < 0.0),
        Square => 2.0 * a,
        Sqrt => 0.5 / v,
        Cbrt => 1.0 / (3.0 * v * v),
        Exp | Expm1 => a.exp(),
        Ln => 1.0 / a,
        Log1p => 1.0 / (1.0 + a),
        Log2 => LOG2_E / a,
        Log10 => LOG10_E / a,
        Sin => a.cos(),
        Cos => -a.sin(),
        Tan => 1.0 + v * v,
        Asin => 1.0 / (1.0 - a * a).sqrt(),
        Acos => -1.0 / (1.0 - a * a).sqrt(),
        Atan => 1.0 / (1.0 + a * a),
        Sinh => a.cosh(),
        Cosh => a.sinh(),
        Tanh => 1.0 - v * v,
        Asinh => 1.0 / (a * a + 1.0).sqrt(),
        Acosh => 1.0 / (a * a - 1.0).sqrt(),
        Atanh => 1.0 / (1.0 - a * a),
        Erf => FRAC_2_SQRT_PI * (-a * a).exp(),
        Erfc => -FRAC_2_SQRT_PI * (-a * a).exp(),
        Sign | Not | Floor | Ceil | Trunc | Round | RoundAway => 0.0,
    }
}

fn binary_slopes(op: Binary, a: f32, b: f32, v: f32) -> [f32; 2] {
    use Binary::*;
    match op {
        Add => [1.0, 1.0],
        Sub => [1.0, -1.0],
        Mul => [b, a],
        Div => [1.0 / b, -v / b],
        Min | Max if a == b => [0.5, 0.5],
        Min | Max => [a == v, b == v].map(f32::from),
        And => [a == 0.0, a != 0.0].map(f32::from),
        Or => [a != 0.0, a == 0.0].map(f32::from),
        Pow if a == 0.0 => [(b == 1.0).into(), 0.0],
        Pow => [b * v / a, v * a.abs().ln()],
        Atan2 => [b, -a].map(|side| side / (a * a + b * b)),
        Hypot => [a / v, b / v],
        Mod | ModEuclid => [1.0, ((v - a) / b).round()],
        Less | LessEqual | Equal | NotEqual | Compare => [0.0, 0.0],
    }
}

pub(super) fn gradient(
    plain: &[Instruction],
    constants: &[Constant],
    point: [f32; 3],
    duals: &mut Vec<Dual>,
) -> [f32; 3] {
    duals.clear();
    for instruction in plain {
        let operands = instruction.operands.map(|operand| match tape::resolve(operand, constants) {
            Ok(constant) => (constant.value, [0.0; 3]),
            Err(place) => duals[place],
        });
        let (op, [a, b, c]) = (instruction.op(), operands.map(|(value, _)| value));
        if op == Op::Input {
            duals.push((
                point[instruction.input()],
                std::array::from_fn(|axis| (axis == instruction.input()).into()),
            ));
            continue;
        }
        let value = op.apply([a, b, c]);
        let slopes = match op {
            Op::Unary(op) => [unary_slope(op, a, value), 0.0, 0.0],
            Op::Binary(op) => {
                let [by_a, by_b] = binary_slopes(op, a, b, value);
                [by_a, by_b, 0.0]
            }
            _ => [false, a != 0.0, a == 0.0].map(f32::from),
        };
        // A zero on either side wins over an infinity or a NaN on the other: a branch not taken adds nothing.
        let chained = |slope: f32, by: f32| if slope == 0.0 || by == 0.0 { 0.0 } else { slope * by };
        let along =
            |axis: usize| slopes.iter().zip(operands).map(|(&slope, (_, by))| chained(slope, by[axis])).sum();
        duals.push((value, std::array::from_fn(along)));
    }
    duals[plain.len() - 1].1
}
