//! Choosing between values by a condition.

use smallvec::SmallVec;

use super::binary::meet;
use crate::{
    DType, Operand, Result, Tensor,
    error::invalid,
    grad::Saved,
    graph::{Function, Op},
    operand::common_dtype,
};

impl Tensor {
    /// `if_true` where this tensor of bools is true, and `if_false` elsewhere: NumPy's `where`.
    ///
    /// # Errors
    /// Where this is not of bools; otherwise as [`Self::add`].
    #[doc(alias = "where")]
    pub fn where_cond<'a>(
        &self,
        if_true: impl Into<Operand<'a>>,
        if_false: impl Into<Operand<'a>>,
    ) -> Result<Self> {
        self.choose("where_cond", [if_true.into(), if_false.into()])
    }

    fn choose(&self, op: &'static str, values: [Operand<'_>; 2]) -> Result<Self> {
        if self.dtype() != DType::Bool {
            return Err(invalid!(op, "the condition is {}, not bool", self.dtype()));
        }
        let (condition, dtype) = (Operand::from(self), common_dtype(&values));
        let values = values.map(|value| value.rounded_to(dtype));
        let (_, shape) = meet(op, [&condition].into_iter().chain(&values))?;
        let mut sources = SmallVec::from_iter([condition.source(op, DType::Bool, &shape)?]);
        for value in &values {
            sources.push(value.source(op, dtype, &shape)?);
        }
        let chosen = Self::lazy(op, self.device(), dtype, &shape, Op::Map(Function::Select, sources))?;
        Ok(values.iter().zip([true, false]).fold(chosen, |chosen, (value, when)| {
            chosen.with_gradient(value.tensor(), |_| {
                let condition = Saved::of(self);
                move |g: Self| if when { condition.where_cond(g, 0) } else { condition.where_cond(0, g) }
            })
        }))
    }

    /// This tensor with `value`, in its dtype, wherever `mask` is true.
    ///
    /// # Errors
    /// Where the mask is not of bools, it or the value does not broadcast to this shape, a number does not fit, or
    /// the devices differ.
    pub fn masked_fill<'a>(&self, mask: &Self, value: impl Into<Operand<'a>>) -> Result<Self> {
        const OP: &str = "masked_fill";
        let filled = mask.choose(OP, [self.adopt(OP, &value.into())?.into(), self.into()])?;
        match filled.shape() == self.shape() {
            true => Ok(filled),
            false => Err(invalid!(
                OP,
                "the mask and the value would make {:?} of {:?}",
                filled.shape(),
                self.shape()
            )),
        }
    }

    /// Each matrix of the last two axes with zeros below a diagonal: 0 is the main one, and 1 the one above it.
    ///
    /// # Errors
    /// Where there are fewer than two axes.
    pub fn triu(&self, diagonal: isize) -> Result<Self> {
        self.diagonals("triu")?.ge(diagonal as i64)?.choose("triu", [self.into(), false.into()])
    }

    /// Each matrix of the last two axes with zeros above a diagonal, numbered as in [`Self::triu`].
    ///
    /// # Errors
    /// Where there are fewer than two axes.
    pub fn tril(&self, diagonal: isize) -> Result<Self> {
        self.diagonals("tril")?.le(diagonal as i64)?.choose("tril", [self.into(), false.into()])
    }

    /// The diagonal that each element lies on, in the whole shape so that it fuses.
    fn diagonals(&self, op: &'static str) -> Result<Self> {
        let Some(rows) = self.rank().checked_sub(2) else {
            return Err(invalid!(op, "{:?} has fewer than two axes", self.shape()));
        };
        let position = |axis| self.positions_along(op, axis)?.expand(self.shape()).cast(DType::I64);
        position(rows + 1)? - position(rows)?
    }
}
