//! The elementwise operations. `wgsl/kernels/ops.wgsl` has a function for each, named `{op}_{type}`.

use serde::{Deserialize, Serialize};

use super::DType;
use crate::template::operations;

operations! {
    /// A function of one value. All take floats; those up to `Relu` take integers too, and wrap.
    Unary {
        /// `-x`.
        Neg = "neg",
        /// `|x|`.
        Abs = "abs",
        /// -1, 0 or 1; NaN for NaN.
        Sign = "sign",
        /// `max(x, 0)`; NaN for NaN.
        Relu = "relu",
        /// The square root.
        Sqrt = "sqrt",
        /// `1 / sqrt(x)`.
        Rsqrt = "rsqrt",
        /// `e^x`.
        Exp = "exp",
        /// The natural logarithm.
        Log = "log",
        /// The sine.
        Sin = "sin",
        /// The cosine.
        Cos = "cos",
        /// The tangent.
        Tan = "tan",
        /// The hyperbolic tangent.
        Tanh = "tanh",
        /// The error function.
        Erf = "erf",
        /// Rounds down.
        Floor = "floor",
        /// Rounds up.
        Ceil = "ceil",
        /// Rounds to the nearest whole number, ties to even.
        Round = "round",
        /// Rounds toward zero.
        Trunc = "trunc",
        /// `1 / (1 + e^-x)`.
        Sigmoid = "sigmoid",
        /// `x * sigmoid(x)`.
        Silu = "silu",
        /// `x * Φ(x)`, with the normal distribution's `Φ`.
        Gelu = "gelu",
        /// GELU's approximation by tanh.
        GeluTanh = "gelu_tanh",
    }
}

operations! {
    /// A function of two values of one widened type. Integers wrap.
    Binary {
        /// `a + b`.
        Add = "add",
        /// `a - b`.
        Sub = "sub",
        /// `a * b`.
        Mul = "mul",
        /// `a / b`, of floats.
        Div = "div",
        /// `a / b` rounded down. An integer divided by 0 gives 0.
        FloorDiv = "floor_div",
        /// The remainder of `FloorDiv`, with the sign of `b`. An integer divided by 0 leaves 0.
        Rem = "rem",
        /// `a^b`, as C's `pow`. An integer to a negative power is 0, unless it is 1 or -1.
        Pow = "pow",
        /// The lesser; NaN if either is.
        Min = "min",
        /// The greater; NaN if either is.
        Max = "max",
        /// Bitwise and, of integers or bools.
        And = "and",
        /// Bitwise or.
        Or = "or",
        /// Bitwise exclusive or.
        Xor = "xor",
        /// `a == b`, a bool.
        Eq = "eq",
        /// `a != b`, a bool; true if either is NaN.
        Ne = "ne",
        /// `a < b`, a bool.
        Lt = "lt",
        /// `a <= b`, a bool.
        Le = "le",
    }
}

impl Unary {
    /// Whether it is defined on values of `dtype`.
    pub const fn accepts(self, dtype: DType) -> bool {
        dtype.is_float() || (!matches!(dtype, DType::Bool) && self as u8 <= Self::Relu as u8)
    }

    /// Whether shaders have it for f64, at full precision.
    pub const fn has_double(self) -> bool {
        !matches!(self, Self::Sin | Self::Cos | Self::Tan | Self::Erf | Self::Gelu)
    }
}

impl Binary {
    /// Whether shaders have it for f64, at full precision.
    pub const fn has_double(self) -> bool {
        !matches!(self, Self::FloorDiv | Self::Rem | Self::Pow)
    }

    /// Whether the result is a bool.
    pub const fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le)
    }

    /// Whether it is defined on values of `dtype`.
    pub const fn accepts(self, dtype: DType) -> bool {
        match self {
            Self::Div => dtype.is_float(),
            Self::And | Self::Or | Self::Xor => !dtype.is_float(),
            Self::Min | Self::Max => true,
            _ => self.compares() || !matches!(dtype, DType::Bool),
        }
    }
}

/// What a [`Step`] computes. Operands are the positions of earlier steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// The element of this input.
    Input(u8),
    /// This scalar, which holds the bits of the step's widened type; for 64 bits, the next has the high word.
    Scalar(u8),
    /// The element's flat index plus this scalar, a u32.
    Index(u8),
    /// What the surrounding kernel computed for this element, in a widened type.
    Product,
    /// An f32 in [0, 1), from this scalar, which is added to the index, and the next three: the key's low and high
    /// words, and a stream.
    ///
    /// With `(a, b)` = Threefry-2x32-20 of the counter (index, stream), it is `(a >> 8) / 2^24`.
    Uniform(u8),
    /// A standard normal f32 from the same words: `sqrt(-2 ln u) cos(2π v)` for `u = ((a >> 8) + 1) / 2^24` and
    /// `v = (b >> 8) / 2^24`.
    Normal(u8),
    /// The operand in the step's type. Floats become integers by truncating and saturating, NaN giving 0;
    /// integers wrap; whatever is not zero is true.
    Cast(u8),
    /// A function of one operand.
    Unary(Unary, u8),
    /// A function of two.
    Binary(Binary, u8, u8),
    /// The second operand where the first, a bool, is true, and otherwise the third.
    Select(u8, u8, u8),
    /// An i64 that is greatest for the greatest value of the first operand, which has up to 32 bits, or with `false` for the
    /// least. A NaN beats both, and a tie goes to the lowest second operand, a u32 whose complement is the low word.
    Rank(bool, u8, u8),
}

/// One line of an elementwise program. A result of a narrow type is rounded to it, so fusing changes no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Step {
    /// What it computes.
    pub op: Op,
    /// The type of the result.
    pub dtype: DType,
}
