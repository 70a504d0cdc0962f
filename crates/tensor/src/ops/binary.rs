//! Elementwise functions of several operands, with broadcasting and promotion.

use warpweft_kernels::Binary;

use crate::{
    DType, Operand, Result, Tensor,
    error::invalid,
    graph::{Function, Op},
    layout::{Dims, broadcast_shapes, check_shape},
    no_grad,
    operand::common_dtype,
};

/// Defines a method for each function, with the operands in the order that its `Binary` takes them.
macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident => $op:ident $(, $swap:ident)?;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// Where the shapes do not broadcast, the dtypes do not suit it or each other, or the devices differ.
        pub fn $name<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
            #[allow(unused_mut)]
            let mut operands = [self.into(), other.into()];
            $(operands.$swap();)?
            Self::binary(stringify!($name), Binary::$op, operands)
        }
    )*};
}

/// The first tensor among `operands`, and the shape that they all broadcast to.
pub(super) fn meet<'a>(
    op: &'static str,
    operands: impl Iterator<Item = &'a Operand<'a>>,
) -> Result<(&'a Tensor, Dims)> {
    let mut tensors = operands.filter_map(Operand::tensor);
    let first = tensors.next().expect("one operand is the method's receiver");
    let shape = tensors.try_fold(first.layout.shape.clone(), |shape, tensor| {
        first.check_same_device(op, tensor)?;
        broadcast_shapes(&shape, tensor.shape())
            .ok_or_else(|| invalid!(op, "{:?} and {:?} do not broadcast", &shape[..], tensor.shape()))
    })?;
    check_shape(op, &shape).map(|()| (first, shape))
}

impl Tensor {
    pub(crate) fn binary(name: &'static str, op: Binary, mut operands: [Operand<'_>; 2]) -> Result<Self> {
        let (op, dtype) = match (op, common_dtype(&operands)) {
            (Binary::Div, dtype) if !dtype.is_float() => (op, DType::F32),
            (Binary::Add, DType::Bool) => (Binary::Or, DType::Bool),
            (Binary::Mul, DType::Bool) => (Binary::And, DType::Bool),
            other => other,
        };
        if !op.accepts(dtype) {
            return Err(invalid!(name, "it is not defined on {dtype}; cast first"));
        }
        // So that a half equals the number that it was made from.
        if op.compares() {
            operands = operands.map(|operand| operand.rounded_to(dtype));
        }
        let (first, shape) = meet(name, operands.iter())?;
        first.check_precision(name, dtype, op.has_double())?;
        let sources =
            operands.iter().map(|operand| operand.source(name, dtype, &shape)).collect::<Result<_>>()?;
        let result = if op.compares() { DType::Bool } else { dtype };
        let result =
            Self::lazy(name, first.device(), result, &shape, Op::Map(Function::Binary(op), sources))?;
        if let Binary::Add | Binary::Sub = op {
            let result = result.with_gradient(operands[0].tensor(), |_| Ok);
            return Ok(result.with_gradient(operands[1].tensor(), |_| {
                move |g: Self| if op == Binary::Sub { g.neg() } else { Ok(g) }
            }));
        }
        result.with_gradients(name, &operands, move |side, g, operands| gradient(op, side, g, operands))
    }

    functions! {
        /// The sum; `+`. Integers wrap.
        add => Add;
        /// The difference; `-`.
        sub => Sub;
        /// The product; `*`.
        mul => Mul;
        /// The true quotient; `/`. Integers give f32.
        div => Div;
        /// The quotient rounded down, as Python's `//`. An integer divided by 0 gives 0.
        floor_div => FloorDiv;
        /// The remainder with the divisor's sign, as Python's `%`; `%`. An integer divided by 0 leaves 0.
        rem => Rem;
        /// The power. A negative float has only whole powers; an integer's negative powers are truncated.
        pow => Pow;
        /// The lesser of each pair; NaN if either is.
        minimum => Min;
        /// The greater of each pair; NaN if either is.
        maximum => Max;
        /// The logical or bitwise and, of bools or integers; `&`.
        and => And;
        /// The logical or bitwise or; `|`.
        or => Or;
        /// The logical or bitwise exclusive or; `^`.
        xor => Xor;
        /// Bools: whether each pair is equal.
        eq => Eq;
        /// Bools: whether each pair differs, as a NaN does from everything.
        ne => Ne;
        /// Bools: whether each element is less than the other's.
        lt => Lt;
        /// Bools: whether each element is at most the other's.
        le => Le;
        /// Bools: whether each element is greater than the other's.
        gt => Lt, reverse;
        /// Bools: whether each element is at least the other's.
        ge => Le, reverse;
    }

    /// Each element moved into `low..=high`. NaN stays NaN.
    ///
    /// # Errors
    /// As [`Self::maximum`].
    pub fn clamp<'a>(&self, low: impl Into<Operand<'a>>, high: impl Into<Operand<'a>>) -> Result<Self> {
        const OP: &str = "clamp";
        let operands = [self.into(), low.into(), high.into()];
        let clamped = no_grad(|| {
            let [x, low, high] = operands.clone();
            Self::binary(OP, Binary::Min, [Self::binary(OP, Binary::Max, [x, low])?.into(), high])
        })?;
        // Unlike a tie in `maximum`, a value at a bound takes the whole gradient.
        clamped.with_gradients(OP, &operands, |side, g, [x, low, high]| {
            let taken = match side {
                0 => x.ge(&low)?.and(x.le(high)?)?,
                1 => x.lt(&low)?.and(low.lt(high)?)?,
                _ => x.gt(&high)?.or(high.lt(low)?)?,
            };
            taken.where_cond(g, 0)
        })
    }
}

/// The gradient of operand `side` of `op`, given that of its result.
fn gradient(op: Binary, side: usize, g: Tensor, [a, b]: [Tensor; 2]) -> Result<Tensor> {
    match (op, side) {
        (Binary::Mul, _) => g * if side == 0 { b } else { a },
        (Binary::Div, 0) => g / b,
        (Binary::Div, _) => (g.neg()? * (a / &b)?)? / b,
        (Binary::Rem, 0) => Ok(g),
        (Binary::Rem, _) => g.neg()? * a.floor_div(b)?,
        (Binary::Pow, 0) => b.eq(0)?.where_cond(0, ((g * &b)? * a.pow((&b - 1)?)?)?),
        (Binary::Pow, _) => a.eq(0)?.and(b.ge(0)?)?.where_cond(0, ((g * a.pow(&b)?)? * a.log()?)?),
        (Binary::Min | Binary::Max, _) => {
            let loses = if (op == Binary::Max) == (side == 0) { a.lt(&b) } else { a.gt(&b) }?;
            loses.where_cond(0, a.eq(b)?.where_cond((&g * 0.5)?, &g)?)
        }
        _ => g.zeros_like(),
    }
}
