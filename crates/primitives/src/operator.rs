//! What scans and reductions combine items with.

use std::{fmt, marker::PhantomData};

use bytemuck::Pod;
use warpweft_runtime::Result;
use warpweft_shaders::primitives::{Algebra, Operation};

use crate::{
    Integer, Number,
    foreign::{self, Form},
};

/// An associative operator on `T`, with its identity: one of the built-in ones, such as [`Add`], or your own.
pub struct Operator<T> {
    pub(crate) algebra: Algebra,
    item: PhantomData<fn() -> T>,
}

impl<T: Pod + Send + Sync> Operator<T> {
    /// Your own operator, from WGSL with `fn identity() -> Item` and `fn combine(a: Item, b: Item) -> Item`.
    ///
    /// `combine` must be associative. It need not commute: `a` always covers the earlier items. `Item` is any type of
    /// 32- or 64-bit numbers with the size and layout of `T`, up to 64 bytes; its padding is written as zeros. The
    /// source may have other functions, constants and types, under any names.
    ///
    /// ```
    /// use warpweft_primitives::{Buffer, Gpu, Operator, Scan};
    ///
    /// // y = a * y + b at each step, as a composition of such maps.
    /// let compose = Operator::<[f32; 2]>::new("
    ///     fn identity() -> vec2f { return vec2f(1, 0); }
    ///     fn combine(f: vec2f, g: vec2f) -> vec2f { return vec2f(g.x * f.x, g.x * f.y + g.y); }")?;
    /// let steps = Buffer::from_vec(vec![[0.5, 8.0], [0.5, 1.0], [2.0, 3.0]]);
    /// Scan::new(compose).of(&steps, &steps).execute(&Gpu::open()?)?;
    /// assert_eq!(steps.to_vec()?[2], [0.5, 13.0]);
    /// # Ok::<(), warpweft_primitives::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shader`](crate::Error::Shader) where the source is invalid, quoting the line, or where its functions or
    /// its item do not fit.
    pub fn new(wgsl: &str) -> Result<Self> {
        Ok(Self { algebra: Algebra::Foreign(foreign::operator(wgsl, Form::of::<T>())?), item: PhantomData })
    }
}

impl<T> Clone for Operator<T> {
    fn clone(&self) -> Self {
        Self { algebra: self.algebra.clone(), item: PhantomData }
    }
}

impl<T> From<&Self> for Operator<T> {
    fn from(operator: &Self) -> Self {
        operator.clone()
    }
}

impl<T> fmt::Debug for Operator<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Operator({})", self.algebra.name())
    }
}

macro_rules! built_in {
    ($($(#[$doc:meta])* $name:ident for $bound:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl<T: $bound> From<$name> for Operator<T> {
            fn from(_: $name) -> Self {
                Self { algebra: Algebra::builtin(Operation::$name, T::SCALAR), item: PhantomData }
            }
        }
    )*};
}

built_in! {
    /// The sum, from 0. Integers wrap.
    Add for Number;
    /// The product, from 1. Integers wrap.
    Multiply for Number;
    /// The least, from the type's greatest value or infinity. NaN wins.
    Min for Number;
    /// The greatest, from the type's least value or minus infinity. NaN wins.
    Max for Number;
    /// Bitwise and, from all ones.
    And for Integer;
    /// Bitwise or, from 0.
    Or for Integer;
    /// Bitwise exclusive or, from 0.
    Xor for Integer;
}
