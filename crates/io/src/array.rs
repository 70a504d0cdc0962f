//! An n-dimensional array as plain bytes.

use std::fmt;

use crate::{ElementType, Error, Result};

/// An n-dimensional array: little-endian elements in C (row-major) order. Equality compares bits.
#[derive(Clone, PartialEq, Eq)]
pub struct Array {
    element: ElementType,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

impl Array {
    /// The most axes an array may have, as in NumPy.
    pub const MAX_RANK: usize = 64;

    /// Wraps `bytes` without copying. An empty `shape` is a scalar. Any non-zero `bool` byte becomes 1.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `bytes` is not exactly the size that `shape` calls for, if that size overflows, or
    /// if there are more than [`MAX_RANK`](Self::MAX_RANK) axes.
    pub fn new(element: ElementType, shape: Vec<usize>, mut bytes: Vec<u8>) -> Result<Self> {
        let expected = byte_len(element, &shape)?;
        if bytes.len() != expected {
            let found = bytes.len();
            return Err(Error::Invalid(format!("{element} {shape:?} takes {expected} bytes, not {found}")));
        }
        if element == ElementType::Bool {
            bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        Ok(Self { element, shape, bytes })
    }

    /// The type of the elements.
    pub fn element(&self) -> ElementType {
        self.element
    }

    /// The length of each axis, outermost first.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements. The slice need not be aligned for their type.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Takes the elements without copying.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}

// Written out so that a failed `unwrap` does not print gigabytes.
impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Array")
            .field("element", &self.element)
            .field("shape", &self.shape)
            .finish_non_exhaustive()
    }
}

/// The size in bytes of an array of this type and shape, if it is within the limits.
pub(crate) fn byte_len(element: ElementType, shape: &[usize]) -> Result<usize> {
    if shape.len() > Array::MAX_RANK {
        return Err(Error::Invalid(format!(
            "{} axes are over the limit of {}",
            shape.len(),
            Array::MAX_RANK
        )));
    }
    // An empty axis does not excuse the others: whoever computes strides multiplies them too.
    let len = shape
        .iter()
        .try_fold(element.size(), |len, &axis| len.checked_mul(axis.max(1)))
        .filter(|&len| isize::try_from(len).is_ok())
        .ok_or_else(|| Error::Invalid(format!("{element} {shape:?} is too large to address")))?;
    Ok(if shape.contains(&0) { 0 } else { len })
}
