//! What the answers should be: plain maths in f64, and the means of holding a tensor against it.

mod array;
pub(crate) mod attention;
pub(crate) mod blocks;
mod compare;
mod place;
pub(crate) mod products;
pub(crate) mod scalar;
pub(crate) mod windows;

pub(crate) use array::{Array, DTYPES, stored};
pub(crate) use compare::{assert_close, assert_exact, assert_fails, ulps};
pub(crate) use place::Place;
