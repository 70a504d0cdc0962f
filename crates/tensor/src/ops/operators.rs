//! Rust's operators on tensors. Each gives a `Result`: `let y = ((&a * 2.0)? + &b)?`.

use std::ops;

use warpweft_kernels::Binary;

use crate::{Operand, Result, Tensor};

macro_rules! binary {
    ($($trait:ident $method:ident $op:ident;)*) => {$(
        binary!(@left $trait $method $op: Tensor, &Tensor);
        // One float and one integer type, so that a literal on the left needs no suffix.
        binary!(@right $trait $method $op: f32 => Tensor, f32 => &Tensor, i32 => Tensor, i32 => &Tensor);
    )*};
    (@left $trait:ident $method:ident $op:ident: $($tensor:ty),*) => {$(
        impl<'a, T: Into<Operand<'a>>> ops::$trait<T> for $tensor {
            type Output = Result<Tensor>;

            fn $method(self, other: T) -> Result<Tensor> {
                Tensor::binary(Binary::$op.name(), Binary::$op, [self.into(), other.into()])
            }
        }
    )*};
    (@right $trait:ident $method:ident $op:ident: $($number:ty => $tensor:ty),*) => {$(
        impl ops::$trait<$tensor> for $number {
            type Output = Result<Tensor>;

            fn $method(self, other: $tensor) -> Result<Tensor> {
                Tensor::binary(Binary::$op.name(), Binary::$op, [self.into(), other.into()])
            }
        }
    )*};
}

binary! {
    Add add Add;
    Sub sub Sub;
    Mul mul Mul;
    Div div Div;
    Rem rem Rem;
    BitAnd bitand And;
    BitOr bitor Or;
    BitXor bitxor Xor;
}

macro_rules! unary {
    ($($trait:ident $method:ident for $tensor:ty;)*) => {$(
        impl ops::$trait for $tensor {
            type Output = Result<Tensor>;

            fn $method(self) -> Result<Tensor> {
                Tensor::$method(std::borrow::Borrow::borrow(&self))
            }
        }
    )*};
}

unary! {
    Neg neg for Tensor;
    Neg neg for &Tensor;
    Not not for Tensor;
    Not not for &Tensor;
}
