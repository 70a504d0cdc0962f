//! Elementwise functions of one tensor.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use smallvec::smallvec;
use warpweft_kernels::{Binary, Unary};

use crate::{
    DType, Result, Tensor,
    error::invalid,
    grad::Saved,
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
        let convert = Op::Map(Function::Convert, smallvec![Source::of(self.clone())]);
        Ok(Self::lazy(op, self.device(), dtype, self.shape(), convert)?.with_gradient(self, |_| Ok))
    }

    /// Refuses `op` in `dtype` on a GPU, if that is f64 and shaders do not have it at full precision.
    pub(super) fn check_precision(&self, op: &'static str, dtype: DType, has_double: bool) -> Result<()> {
        match dtype != DType::F64 || has_double || self.device().as_gpu().is_none() {
            true => Ok(()),
            false => Err(invalid!(op, "GPUs do not have it in f64; use the CPU, or cast to f32")),
        }
    }

    /// `function` of these values as floats of 32 bits or more, rounded once to their own type if that is a float.
    pub(crate) fn in_wide_floats(&self, function: impl FnOnce(Self) -> Result<Self>) -> Result<Self> {
        let floats = self.floats()?;
        function(floats.cast(floats.dtype().widened())?)?.cast(floats.dtype())
    }

    /// The values in `dtype`.
    ///
    /// A float becomes an integer by truncating, and saturates; NaN gives 0. Integers wrap.
    /// Floats round to nearest and overflow to infinity. Whatever is not zero is true.
    ///
    /// # Errors
    /// For f64 on a device that does not [support](crate::Device::supports) it.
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
        self.check_precision(op.name(), self.dtype(), op.has_double())?;
        let function = Op::Map(Function::Unary(op), smallvec![Source::of(self.clone())]);
        let result = Self::lazy(op.name(), self.device(), self.dtype(), self.shape(), function)?;
        Ok(result.with_gradient(self, |result| {
            // Keeping the result lets the input be fused away.
            let by_result = matches!(
                op,
                Unary::Relu
                    | Unary::Sqrt
                    | Unary::Rsqrt
                    | Unary::Exp
                    | Unary::Tan
                    | Unary::Tanh
                    | Unary::Sigmoid
            );
            let needs_none = matches!(
                op,
                Unary::Neg | Unary::Sign | Unary::Floor | Unary::Ceil | Unary::Round | Unary::Trunc
            );
            let saved = (!needs_none).then(|| Saved::of(if by_result { result } else { self }));
            move |g: Self| match &saved {
                Some(saved) => gradient(op, g, saved.wide()?),
                None if op == Unary::Neg => g.neg(),
                None => g.zeros_like(),
            }
        }))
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

    functions! { in_floats, "For f64 on a GPU, unless the manual's table of dtypes has it. Integers and bools give f32.":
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

    /// Whether each element is neither infinite nor NaN.
    ///
    /// # Errors
    /// Only as computing any tensor can fail.
    pub fn is_finite(&self) -> Result<Self> {
        self.floats()?.abs()?.lt(f32::INFINITY)
    }

    /// `ln(1 + x)`, accurate near 0.
    ///
    /// # Errors
    /// Only as computing any tensor can fail. Integers and bools give f32.
    pub fn log1p(&self) -> Result<Self> {
        self.in_wide_floats(|tracked| {
            // The quotient makes up for the rounding of the sum.
            let (x, sum) = (tracked.detach(), (tracked.detach() + 1)?);
            let (logarithm, added) = (sum.log()?, (&sum - 1)?);
            let value = added
                .eq(0)?
                .where_cond(&x, added.eq(&x)?.where_cond(&logarithm, (&logarithm * (&x / &added)?)?)?)?;
            value.with_gradients("log1p", &[tracked.into()], |_, g, [x]| g / (x + 1)?)
        })
    }

    /// `e^x - 1`, accurate near 0.
    ///
    /// # Errors
    /// Only as computing any tensor can fail. Integers and bools give f32.
    pub fn expm1(&self) -> Result<Self> {
        self.in_wide_floats(|tracked| {
            let x = tracked.detach();
            let value = ((&x * 0.5)?.tanh()? * (x.exp()? + 1)?)?;
            value.with_gradients("expm1", &[tracked.into()], |_, g, [x]| g * x.exp()?)
        })
    }

    /// The opposite of each bool, or each integer with its bits flipped.
    ///
    /// # Errors
    /// For floats.
    pub fn not(&self) -> Result<Self> {
        let ones = match self.dtype() {
            DType::Bool => true.into(),
            DType::U8 => u8::MAX.into(),
            DType::U32 => u32::MAX.into(),
            _ => (-1).into(),
        };
        Self::binary("not", Binary::Xor, [self.into(), ones])
    }
}

/// The gradient of `op`'s input, given `g` of its result, and `v`: that result where it is enough, or else the input.
fn gradient(op: Unary, g: Tensor, v: Tensor) -> Result<Tensor> {
    let slope = match op {
        Unary::Relu => return v.le(0)?.where_cond(0, g),
        Unary::Sqrt => return g / (v * 2)?,
        Unary::Log => return g / v,
        Unary::Abs => v.sign(),
        Unary::Rsqrt => (v.square()? * &v)? * -0.5,
        Unary::Sin => v.cos(),
        Unary::Cos => v.sin()?.neg(),
        Unary::Tan => v.square()? + 1,
        Unary::Tanh => 1 - v.square()?,
        Unary::Erf => v.square()?.neg()?.exp()? * FRAC_2_SQRT_PI,
        Unary::Sigmoid => (1 - &v)? * v,
        Unary::Silu => {
            let gate = v.sigmoid()?;
            ((v * (1 - &gate)?)? + 1)? * gate
        }
        Unary::Gelu => {
            let density = ((v.square()? * -0.5)?.exp()? * (0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2))?;
            (((&v * FRAC_1_SQRT_2)?.erf()? + 1)? * 0.5)? + (v * density)?
        }
        Unary::GeluTanh => {
            let (scale, square) = (2.0 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2, v.square()?);
            let (linear, cubic) = ((&v * scale)?, (square * 0.044_715)?);
            let gate = (&linear * (&cubic + 1)?)?.sigmoid()?;
            (((linear * ((cubic * 3)? + 1)?)? * (1 - &gate)?)? + 1)? * gate
        }
        Unary::Exp => Ok(v),
        _ => unreachable!("the gradient of {} needs no value", op.name()),
    };
    g * slope?
}
