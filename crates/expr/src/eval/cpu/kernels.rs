//! Each op over a block of values, in loops that are compiled for the widest instructions that the processor has.

use std::fmt::Debug;

use bytemuck::Pod;
use warpweft_shaders::math;

use crate::{
    graph::{Binary, Unary},
    scalar,
};

/// A type that formulas are evaluated in: `f32`, or on the CPU `f64`.
pub trait Real: Kernels {}

impl Real for f32 {}
impl Real for f64 {}

/// What the CPU needs of a [`Real`]. Nobody else can name this, so there are no others.
#[allow(unreachable_pub, reason = "it seals a public trait")]
pub trait Kernels: Pod + Debug + Send + Sync {
    const NAME: &'static str;
    const LARGEST: f64;

    fn narrow(value: f64) -> Self;
    fn unary(op: Unary, out: &mut [Self], a: &[Self]);
    fn binary(op: Binary, out: &mut [Self], a: &[Self], b: &[Self]);
    fn select(out: &mut [Self], condition: &[Self], a: &[Self], b: &[Self]);
}

/// Sets each of `$out` to `$value`, in which the name of each slice stands for its element.
macro_rules! each {
    ($out:ident, $($name:ident),+ => $value:expr) => {{
        let out = &mut *$out;
        dispatch(#[inline(always)] move || {
            $(let $name = &$name[..out.len()];)+
            for at in 0..out.len() {
                $(let $name = $name[at];)+
                out[at] = $value;
            }
        })
    }};
}

/// Only what is inlined into `body` is compiled for wide instructions, and this bound lets it be.
#[inline(always)]
fn dispatch(body: impl FnOnce()) {
    pulp::Arch::new().dispatch(body);
}

/// The loops that are the same for both types. Ops that have no vector form take their scalar definition.
macro_rules! kernels {
    ($type:ident, $quick:expr) => {
        impl Kernels for $type {
            const NAME: &'static str = stringify!($type);
            const LARGEST: f64 = $type::MAX as f64;

            fn narrow(value: f64) -> Self {
                value as $type
            }

            fn unary(op: Unary, out: &mut [Self], x: &[Self]) {
                match op {
                    Unary::Neg => each!(out, x => -x),
                    Unary::Abs => each!(out, x => x.abs()),
                    Unary::Square => each!(out, x => x * x),
                    Unary::Sqrt => each!(out, x => x.sqrt()),
                    Unary::Floor => each!(out, x => x.floor()),
                    Unary::Ceil => each!(out, x => x.ceil()),
                    Unary::Trunc => each!(out, x => x.trunc()),
                    Unary::Round => each!(out, x => x.round_ties_even()),
                    Unary::Not => each!(out, x => (x == 0.0).into()),
                    Unary::Sign => each!(out, x => if x.is_nan() { x } else { Self::from(x > 0.0) - Self::from(x < 0.0) }),
                    _ if $quick(op, out, x) => {}
                    _ => each!(out, x => scalar::unary(op, x.into()) as $type),
                }
            }

            fn binary(op: Binary, out: &mut [Self], a: &[Self], b: &[Self]) {
                match op {
                    Binary::Add => each!(out, a, b => a + b),
                    Binary::Sub => each!(out, a, b => a - b),
                    Binary::Mul => each!(out, a, b => a * b),
                    Binary::Div => each!(out, a, b => a / b),
                    Binary::Min => each!(out, a, b => if (a < b) | a.is_nan() { a } else { b }),
                    Binary::Max => each!(out, a, b => if (a > b) | a.is_nan() { a } else { b }),
                    Binary::Less => each!(out, a, b => (a < b).into()),
                    Binary::LessEqual => each!(out, a, b => (a <= b).into()),
                    Binary::Equal => each!(out, a, b => (a == b).into()),
                    Binary::NotEqual => each!(out, a, b => (a != b).into()),
                    Binary::And => Self::select(out, a, b, a),
                    Binary::Or => Self::select(out, a, a, b),
                    _ => each!(out, a, b => scalar::binary(op, a.into(), b.into()) as $type),
                }
            }

            fn select(out: &mut [Self], condition: &[Self], a: &[Self], b: &[Self]) {
                each!(out, condition, a, b => if condition == 0.0 { b } else { a });
            }
        }
    };
}
kernels!(f32, vectorised_function);
kernels!(f64, |_, _: &mut [f64], _| false);

/// Computes `op` if it has a form without calls or branches.
fn vectorised_function(op: Unary, out: &mut [f32], x: &[f32]) -> bool {
    match op {
        Unary::Exp => each!(out, x => math::exp(x)),
        Unary::Ln => each!(out, x => math::log(x)),
        Unary::Tanh => each!(out, x => math::tanh(x)),
        Unary::Erf => each!(out, x => math::erf(x)),
        Unary::Sin => each!(out, x => math::sin_cos(x).0),
        Unary::Cos => each!(out, x => math::sin_cos(x).1),
        Unary::Tan => each!(out, x => math::tan(x)),
        _ => return false,
    }
    let is_large = |x: f32| x.abs() > math::MAX_ANGLE;
    if matches!(op, Unary::Sin | Unary::Cos | Unary::Tan) && x.iter().fold(false, |any, &x| any | is_large(x))
    {
        for (out, &x) in out.iter_mut().zip(x).filter(|(_, x)| is_large(**x)) {
            *out = scalar::unary(op, x.into()) as f32;
        }
    }
    true
}
