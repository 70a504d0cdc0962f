//! The primitive ops of formulas. `scalar.rs` in `warpweft-expr` defines what each computes.
//!
//! Opcodes are dense: the binary ops, then the unary ones, then [`SELECT`]. Templates take them from here.

use crate::template::operations;

/// Declares ops in the order of their opcodes. Each one's name is also a function of the formula language.
macro_rules! ops {
    ($(#[$meta:meta])* $kind:ident from $first:expr; $($(#[$doc:meta])* $op:ident $name:literal,)*) => {
        operations! {
            $(#[$meta])*
            #[derive(PartialOrd, Ord)]
            #[repr(u8)]
            $kind { $($(#[$doc])* $op = $name,)* }
        }

        impl $kind {
            /// The op's number, unique among all ops.
            pub const fn opcode(self) -> u32 {
                $first + self as u32
            }

            /// The op with this number, if it is of this kind.
            pub fn from_opcode(opcode: u32) -> Option<Self> {
                Self::ALL.get(opcode.checked_sub($first)? as usize).copied()
            }
        }
    };
}

ops! {
    /// An op of two operands, `a` and `b`. Comparisons give 1 or 0.
    Binary from 0;
    /// `a + b`.
    Add "add",
    /// `a - b`.
    Sub "sub",
    /// `a * b`.
    Mul "mul",
    /// `a / b`.
    Div "div",
    /// The lesser, or NaN if either is.
    Min "min",
    /// The greater, or NaN if either is.
    Max "max",
    /// `a < b`.
    Less "less",
    /// `a <= b`.
    LessEqual "less_equal",
    /// `a == b`.
    Equal "equal",
    /// `a != b`, which holds if either is NaN.
    NotEqual "not_equal",
    /// `a` if it is zero, else `b`.
    And "and",
    /// `b` if `a` is zero, else `a`.
    Or "or",
    /// -1, 0 or 1 as `a` is below, at or above `b`; NaN if either is.
    Compare "compare",
    /// C's `pow`.
    Pow "pow",
    /// The angle of the point (`b`, `a`).
    Atan2 "atan2",
    /// The length of (`a`, `b`), with no overflow on the way.
    Hypot "hypot",
    /// The remainder with the sign of `b`, as in NumPy.
    Mod "mod",
    /// The remainder that is never negative, as in Fidget.
    ModEuclid "mod_euclid",
}

ops! {
    /// An op of one operand.
    Unary from Binary::ALL.len() as u32;
    /// `-x`.
    Neg "neg",
    /// The magnitude.
    Abs "abs",
    /// `x * x`.
    Square "square",
    /// The square root.
    Sqrt "sqrt",
    /// -1, 0, 1 or NaN.
    Sign "sign",
    /// 1 if `x` is zero, else 0.
    Not "not",
    /// Rounds down.
    Floor "floor",
    /// Rounds up.
    Ceil "ceil",
    /// Rounds towards zero.
    Trunc "trunc",
    /// Rounds to the nearest whole number, and halves to the even one, as in NumPy.
    Round "round",
    /// Rounds to the nearest whole number, and halves away from zero, as in Fidget.
    RoundAway "round_away",
    /// The real cube root.
    Cbrt "cbrt",
    /// `e^x`.
    Exp "exp",
    /// `e^x - 1`, accurate near zero.
    Expm1 "expm1",
    /// The natural logarithm.
    Ln "ln",
    /// `ln(1 + x)`, accurate near zero.
    Log1p "log1p",
    /// The logarithm to base 2.
    Log2 "log2",
    /// The logarithm to base 10.
    Log10 "log10",
    /// The sine.
    Sin "sin",
    /// The cosine.
    Cos "cos",
    /// The tangent.
    Tan "tan",
    /// The inverse sine.
    Asin "asin",
    /// The inverse cosine.
    Acos "acos",
    /// The inverse tangent.
    Atan "atan",
    /// The hyperbolic sine.
    Sinh "sinh",
    /// The hyperbolic cosine.
    Cosh "cosh",
    /// The hyperbolic tangent.
    Tanh "tanh",
    /// The inverse hyperbolic sine.
    Asinh "asinh",
    /// The inverse hyperbolic cosine.
    Acosh "acosh",
    /// The inverse hyperbolic tangent.
    Atanh "atanh",
    /// The error function.
    Erf "erf",
    /// `1 - erf(x)`, accurate for large `x`.
    Erfc "erfc",
}

/// The opcode of the one op of three operands: the second unless the first is zero, else the third.
pub const SELECT: u32 = (Binary::ALL.len() + Unary::ALL.len()) as u32;

/// How many opcodes the ops take. A bytecode numbers its own instructions from here.
pub const OPCODES: u32 = SELECT + 1;
