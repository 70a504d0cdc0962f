//! The list of this crate's shaders.

use warpweft_shaders::Variant;

/// Shaders that between them have every op and every kind of input, for tests to validate and translate.
#[doc(hidden)]
pub fn variants() -> Vec<Variant> {
    [crate::eval::variants(), crate::shape::variants()].concat()
}
