//! Tensors and Rust numbers as arguments, and the dtype that they have together.

use std::borrow::Cow;

use half::{bf16, f16};

use crate::{DType, Device, Result, Tensor, error::invalid, graph::Source};

/// An argument of an elementwise operation: a [`Tensor`], a reference to one, or a Rust number or bool.
#[derive(Clone, Debug)]
pub struct Operand<'a>(pub(crate) Kind<'a>);

#[derive(Clone, Debug)]
pub(crate) enum Kind<'a> {
    Tensor(Cow<'a, Tensor>),
    /// Kept apart from a double so that every bit of a NaN survives.
    Float(f32),
    Double(f64),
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
    bf16: value => Kind::Float(value.into());
    f32: value => Kind::Float(value);
    f64: value => Kind::Double(value);
    u8: value => Kind::Integer(value.into());
    i32: value => Kind::Integer(value.into());
    u32: value => Kind::Integer(value.into());
    i64: value => Kind::Integer(value.into());
    usize: value => Kind::Integer(value as i128);
    bool: value => Kind::Bool(value);
}

/// The dtype that holds both `a` and `b`.
pub(crate) fn promote(a: DType, b: DType) -> DType {
    let order = |dtype| DType::ALL.iter().position(|&known| known == dtype);
    match if order(a) <= order(b) { (a, b) } else { (b, a) } {
        (DType::U32, DType::I32) => DType::I64,
        (DType::F16, DType::BF16) => DType::F32,
        (_, higher) => higher,
    }
}

/// The dtype in which `operands` meet. A number counts only if it is of a higher kind than every tensor.
pub(crate) fn common_dtype(operands: &[Operand<'_>]) -> DType {
    let dtype = operands.iter().filter_map(Operand::tensor).map(Tensor::dtype).fold(DType::Bool, promote);
    operands.iter().fold(dtype, |dtype, operand| match operand.0 {
        Kind::Float(_) | Kind::Double(_) if !dtype.is_float() => DType::F32,
        Kind::Integer(_) if dtype == DType::Bool => DType::I32,
        _ => dtype,
    })
}

impl Operand<'_> {
    pub(crate) fn tensor(&self) -> Option<&Tensor> {
        if let Kind::Tensor(tensor) = &self.0 { Some(tensor) } else { None }
    }

    /// A number rounded to `dtype`, if that is a float of 16 bits; anything else as it is.
    pub(crate) fn rounded_to(self, dtype: DType) -> Self {
        let value = match self.0 {
            Kind::Float(value) => value,
            Kind::Double(value) => value as f32,
            Kind::Integer(value) => value as f32,
            _ => return self,
        };
        match dtype {
            DType::F16 => f16::from_f32(value).into(),
            DType::BF16 => bf16::from_f32(value).into(),
            _ => self,
        }
    }

    /// A number's bits in `dtype`'s widened type, which must hold it exactly unless it is a float.
    fn bits(&self, op: &'static str, dtype: DType) -> Result<u64> {
        let float = |value: f64| match dtype {
            DType::F64 => Ok(value.to_bits()),
            _ if dtype.is_float() => Ok((value as f32).to_bits().into()),
            _ if value.fract() == 0.0 => Operand(Kind::Integer(value as i128)).bits(op, dtype),
            _ => Err(invalid!(op, "{value} is no {dtype}")),
        };
        let whole = match self.0 {
            Kind::Float(value) if dtype.widened() == DType::F32 => return Ok(value.to_bits().into()),
            Kind::Float(value) => return float(value.into()),
            Kind::Double(value) => return float(value),
            Kind::Integer(value) => value,
            Kind::Bool(value) => value.into(),
            Kind::Tensor(_) => unreachable!("a tensor is no number"),
        };
        let bits = match dtype {
            DType::F64 => Some((whole as f64).to_bits()),
            _ if dtype.is_float() => Some((whole as f32).to_bits().into()),
            DType::I64 => i64::try_from(whole).ok().map(i64::cast_unsigned),
            DType::I32 => i32::try_from(whole).ok().map(|value| value.cast_unsigned().into()),
            DType::U32 => u32::try_from(whole).ok().map(u64::from),
            DType::U8 => u8::try_from(whole).ok().map(u64::from),
            _ => Some((whole != 0).into()),
        };
        bits.ok_or_else(|| invalid!(op, "{whole} is out of range for {dtype}"))
    }

    /// This operand in `dtype`, broadcast to `shape`. As in PyTorch, a number that meets f16 stays an f32.
    pub(crate) fn source(&self, op: &'static str, dtype: DType, shape: &[usize]) -> Result<Source> {
        match self.tensor() {
            // Broadcast first: a cast that is read through a broadcast could not be fused.
            Some(tensor) => Ok(Source::of(tensor.expand(shape).cast(dtype)?)),
            None => Ok(Source::Scalar(self.bits(op, dtype)?, dtype.widened())),
        }
    }

    /// This operand in `dtype`; a number becomes a tensor with no axes.
    pub(crate) fn to_tensor(&self, op: &'static str, dtype: DType, device: &Device) -> Result<Tensor> {
        match self.tensor() {
            Some(tensor) => tensor.cast(dtype),
            None => Tensor::constant(op, self.clone().rounded_to(dtype).bits(op, dtype)?, dtype, &[], device),
        }
    }
}
