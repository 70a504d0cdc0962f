//! Tensors to and from the arrays of the `ndarray` crate.

use ::ndarray::{ArrayD, ArrayRef, Dimension};

use crate::{Device, Element, Result, Tensor, layout::check_shape};

impl Tensor {
    /// A tensor of `array`'s values, whatever its layout.
    ///
    /// # Errors
    /// As [`Self::from_slice`].
    pub fn from_ndarray<T: Element, D: Dimension>(array: &ArrayRef<T, D>, device: &Device) -> Result<Self> {
        check_shape("from_ndarray", array.shape())?;
        match array.as_slice() {
            Some(values) => Self::from_slice(values, array.shape(), device),
            None => Self::from_vec(array.iter().copied().collect(), array.shape(), device),
        }
    }

    /// The values as an array of the same shape.
    ///
    /// # Errors
    /// As [`Self::to_vec_async`].
    pub async fn to_ndarray_async<T: Element>(&self) -> Result<ArrayD<T>> {
        Ok(self.shaped(self.to_vec_async().await?))
    }

    /// The blocking form of [`Self::to_ndarray_async`].
    ///
    /// # Errors
    /// As [`Self::to_vec_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn to_ndarray<T: Element>(&self) -> Result<ArrayD<T>> {
        Ok(self.shaped(self.to_vec()?))
    }

    fn shaped<T>(&self, values: Vec<T>) -> ArrayD<T> {
        ArrayD::from_shape_vec(self.shape(), values).expect("the values fill the shape")
    }
}
