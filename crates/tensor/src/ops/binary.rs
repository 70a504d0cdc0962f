//! Elementwise functions of several operands, with broadcasting and promotion.

use smallvec::SmallVec;
use warpweft_kernels::Binary;

use crate::{
    DType, Operand, Result, Tensor,
    error::invalid,
    graph::{Function, Op},
    layout::{Dims, broadcast_shapes, check_shape},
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
fn meet<'a>(op: &'static str, operands: impl Iterator<Item = &'a Operand<'a>>) -> Result<(&'a Tensor, Dims)> {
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
        let (op, dtype) = match (op, common_dtype(name, &operands)?) {
            (Binary::Div, dtype) if !dtype.is_float() => (op, DType::F32),
            (Binary::Add, DType::Bool) => (Binary::Or, DType::Bool),
            (Binary::Mul, DType::Bool) => (Binary::And, DType::Bool),
            other => other,
        };
        if !op.accepts(dtype) {
            return Err(invalid!(name, "it is not defined on {dtype}; cast first"));
        }
        // So that a half equals the number that it was made from.
        if op.compares() && dtype == DType::F16 {
            operands = operands.map(Operand::rounded_to_half);
        }
        let (first, shape) = meet(name, operands.iter())?;
        let sources =
            operands.iter().map(|operand| operand.source(name, dtype, &shape)).collect::<Result<_>>()?;
        let result = if op.compares() { DType::Bool } else { dtype };
        Self::lazy(name, first.device(), result, &shape, Op::Map(Function::Binary(op), sources))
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
        let raised = Self::binary("clamp", Binary::Max, [self.into(), low.into()])?;
        Self::binary("clamp", Binary::Min, [raised.into(), high.into()])
    }

    /// `if_true` where this tensor of bools is true, and `if_false` elsewhere: NumPy's `where`.
    ///
    /// # Errors
    /// Where this is not of bools; otherwise as [`Self::add`].
    pub fn where_cond<'a>(
        &self,
        if_true: impl Into<Operand<'a>>,
        if_false: impl Into<Operand<'a>>,
    ) -> Result<Self> {
        const OP: &str = "where_cond";
        if self.dtype() != DType::Bool {
            return Err(invalid!(OP, "the condition is {}, not bool", self.dtype()));
        }
        let (condition, mut values) = (Operand::from(self), [if_true.into(), if_false.into()]);
        let dtype = common_dtype(OP, &values)?;
        if dtype == DType::F16 {
            values = values.map(Operand::rounded_to_half);
        }
        let (_, shape) = meet(OP, [&condition].into_iter().chain(&values))?;
        let mut sources = SmallVec::from_iter([condition.source(OP, DType::Bool, &shape)?]);
        for value in &values {
            sources.push(value.source(OP, dtype, &shape)?);
        }
        Self::lazy(OP, self.device(), dtype, &shape, Op::Map(Function::Select, sources))
    }
}
