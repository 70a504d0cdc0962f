//! Elementwise functions of one tensor.

use smallvec::smallvec;
use warpweft_kernels::{Binary, Unary};

use crate::{
    DType, Result, Tensor,
    error::invalid,
    graph::{Function, Op, Source},
};

/// Defines a method for each function. `$how` says what becomes of integers and bools.
macro_rules! functions {
    ($how:ident, $errors:literal: $($(#[$doc:meta])* $name:ident => $op:ident,)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        #[doc = $errors]
        pub fn $name(&self) -> Result<Self> {
            self.$how(Unary::$op)
        }
    )*};
}

impl Tensor {
    /// A new node with this tensor's values in `dtype`.
    pub(crate) fn convert(&self, op: &'static str, dtype: DType) -> Result<Self> {
        Self::lazy(
            op,
            self.device(),
            dtype,
            self.shape(),
            Op::Map(Function::Convert, smallvec![Source::of(self.clone())]),
        )
    }

    /// The values in `dtype`.
    ///
    /// A float becomes an integer by truncating, and saturates; NaN gives 0. Integers wrap between u32 and i32.
    /// f16 rounds to nearest and overflows to infinity. Whatever is not zero is true.
    ///
    /// # Errors
    /// Only as computing any tensor can fail.
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype() { Ok(self.clone()) } else { self.convert("cast", dtype) }
    }

    /// This tensor if it is of floats, and otherwise its values as f32.
    pub(crate) fn floats(&self) -> Result<Self> {
        self.cast(if self.dtype().is_float() { self.dtype() } else { DType::F32 })
    }

    fn in_own_dtype(&self, op: Unary) -> Result<Self> {
        if !op.accepts(self.dtype()) {
            return Err(invalid!(op.name(), "it is not defined on {}; cast first", self.dtype()));
        }
        Self::lazy(
            op.name(),
            self.device(),
            self.dtype(),
            self.shape(),
            Op::Map(Function::Unary(op), smallvec![Source::of(self.clone())]),
        )
    }

    fn in_floats(&self, op: Unary) -> Result<Self> {
        self.floats()?.in_own_dtype(op)
    }

    fn unless_whole(&self, op: Unary) -> Result<Self> {
        if self.dtype().is_float() { self.in_own_dtype(op) } else { Ok(self.clone()) }
    }

    functions! { in_own_dtype, "For bools.":
        /// `-x`. Integers wrap.
        neg => Neg,
        /// `|x|`.
        abs => Abs,
        /// -1, 0 or 1; NaN for NaN.
        sign => Sign,
        /// `max(x, 0)`.
        relu => Relu,
    }

    functions! { in_floats, "Only as computing any tensor can fail. Integers and bools give f32.":
        /// The square root; NaN below zero.
        sqrt => Sqrt,
        /// `1 / sqrt(x)`.
        rsqrt => Rsqrt,
        /// `e^x`.
        exp => Exp,
        /// The natural logarithm; NaN below zero.
        log => Log,
        /// The sine, accurate at any size of argument.
        sin => Sin,
        /// The cosine, accurate at any size of argument.
        cos => Cos,
        /// The tangent.
        tan => Tan,
        /// The hyperbolic tangent.
        tanh => Tanh,
        /// The error function.
        erf => Erf,
        /// `1 / (1 + e^-x)`.
        sigmoid => Sigmoid,
        /// `x * sigmoid(x)`.
        silu => Silu,
        /// The exact GELU, `x * (1 + erf(x / sqrt(2))) / 2`.
        gelu => Gelu,
        /// GELU's approximation by tanh.
        gelu_tanh => GeluTanh,
    }

    functions! { unless_whole, "Only as computing any tensor can fail. Integers and bools stay as they are.":
        /// Rounds down.
        floor => Floor,
        /// Rounds up.
        ceil => Ceil,
        /// Rounds to the nearest whole number, ties to even.
        round => Round,
        /// Rounds toward zero.
        trunc => Trunc,
    }

    /// `x * x`.
    ///
    /// # Errors
    /// Only as computing any tensor can fail.
    pub fn square(&self) -> Result<Self> {
        self.mul(self)
    }

    /// `1 / x`.
    ///
    /// # Errors
    /// Only as computing any tensor can fail. Integers and bools give f32.
    pub fn recip(&self) -> Result<Self> {
        Self::binary("recip", Binary::Div, [1.0.into(), self.into()])
    }

    /// Whether each element is NaN.
    ///
    /// # Errors
    /// Only as computing any tensor can fail.
    pub fn is_nan(&self) -> Result<Self> {
        self.ne(self)
    }

    /// The opposite of each bool, or each integer with its bits flipped.
    ///
    /// # Errors
    /// For floats.
    pub fn not(&self) -> Result<Self> {
        let ones = match self.dtype() {
            DType::Bool => true.into(),
            DType::U32 => u32::MAX.into(),
            _ => (-1).into(),
        };
        Self::binary("not", Binary::Xor, [self.into(), ones])
    }
}
