//! Tensors and Rust numbers as arguments, and the dtype that they have together.

use std::borrow::Cow;

use half::f16;

use crate::{DType, Result, Tensor, error::invalid, graph::Source};

/// An argument of an elementwise operation: a [`Tensor`], a reference to one, or a Rust number or bool.
#[derive(Clone, Debug)]
pub struct Operand<'a>(pub(crate) Kind<'a>);

#[derive(Clone, Debug)]
pub(crate) enum Kind<'a> {
    Tensor(Cow<'a, Tensor>),
    Float(f32),
    Integer(i128),
    Bool(bool),
}

macro_rules! operands {
    ($($type:ty: $value:ident => $kind:expr;)*) => {$(
        impl<'a> From<$type> for Operand<'a> {
            fn from($value: $type) -> Self {
                Self($kind)
            }
        }
    )*};
}

operands! {
    Tensor: tensor => Kind::Tensor(Cow::Owned(tensor));
    &'a Tensor: tensor => Kind::Tensor(Cow::Borrowed(tensor));
    f16: value => Kind::Float(value.into());
    f32: value => Kind::Float(value);
    f64: value => Kind::Float(value as f32);
    i32: value => Kind::Integer(value.into());
    u32: value => Kind::Integer(value.into());
    i64: value => Kind::Integer(value.into());
    usize: value => Kind::Integer(value as i128);
    bool: value => Kind::Bool(value);
}

/// The dtype that holds both `a` and `b`.
pub(crate) fn promote(op: &'static str, a: DType, b: DType) -> Result<DType> {
    let order = |dtype| {
        [DType::Bool, DType::U32, DType::I32, DType::F16]
            .iter()
            .position(|&known| known == dtype)
            .unwrap_or(4)
    };
    match (a, b) {
        (DType::U32, DType::I32) | (DType::I32, DType::U32) => {
            Err(invalid!(op, "no dtype holds both {a} and {b}; cast one"))
        }
        _ => Ok(if order(a) >= order(b) { a } else { b }),
    }
}

/// The dtype in which `operands` meet. A number counts only if it is of a higher kind than every tensor.
pub(crate) fn common_dtype(op: &'static str, operands: &[Operand<'_>]) -> Result<DType> {
    let mut tensors = operands.iter().filter_map(Operand::tensor);
    let dtype = tensors.try_fold(DType::Bool, |dtype, tensor| promote(op, dtype, tensor.dtype()))?;
    Ok(operands.iter().fold(dtype, |dtype, operand| match operand.0 {
        Kind::Float(_) if !dtype.is_float() => DType::F32,
        Kind::Integer(_) if dtype == DType::Bool => DType::I32,
        _ => dtype,
    }))
}

impl Operand<'_> {
    pub(crate) fn tensor(&self) -> Option<&Tensor> {
        if let Kind::Tensor(tensor) = &self.0 { Some(tensor) } else { None }
    }

    /// A number rounded to f16; a tensor as it is.
    pub(crate) fn rounded_to_half(self) -> Self {
        match self.0 {
            Kind::Float(value) => f16::from_f32(value).into(),
            Kind::Integer(value) => f16::from_f32(value as f32).into(),
            _ => self,
        }
    }

    /// This operand in `dtype`, broadcast to `shape`. As in PyTorch, a number that meets f16 stays an f32.
    pub(crate) fn source(&self, op: &'static str, dtype: DType, shape: &[usize]) -> Result<Source> {
        let whole = match self.0 {
            // Broadcast first: a cast that is read through a broadcast could not be fused.
            Kind::Tensor(ref tensor) => return Ok(Source::of(tensor.expand(shape).cast(dtype)?)),
            Kind::Float(value) => return Ok(Source::Scalar(value.to_bits(), DType::F32)),
            Kind::Integer(value) => value,
            Kind::Bool(value) => value.into(),
        };
        let bits = match dtype.widened() {
            DType::F32 => Some((whole as f32).to_bits()),
            DType::I32 => i32::try_from(whole).ok().map(i32::cast_unsigned),
            _ => u32::try_from(whole).ok(),
        };
        Ok(Source::Scalar(
            bits.ok_or_else(|| invalid!(op, "{whole} is out of range for {dtype}"))?,
            dtype.widened(),
        ))
    }
}
