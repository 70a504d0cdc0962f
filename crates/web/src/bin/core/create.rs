//! Making tensors.

use js_sys::Array;
use warpweft_tensor::{DType, Tensor as Inner};
use warpweft_web::{
    argument::{Bytes, argument},
    failure::Result,
};
use wasm_bindgen::prelude::*;

use crate::{
    arrays::Numbers,
    device::Device,
    tensor::{Tensor, dtype, shape_with_a_gap, tensors},
};

fn sizes(op: &str, shape: &JsValue) -> Result<Vec<usize>> {
    argument(op, "shape", shape)
}

#[wasm_bindgen]
impl Device {
    pub fn tensor(&self, data: JsValue, shape: JsValue) -> Result<Tensor> {
        let tensor = argument::<Numbers>("tensor", "data", &data)?.into_tensor(DType::F32, &self.inner)?;
        Ok(Tensor(if shape.is_undefined() {
            tensor
        } else {
            tensor.reshape(shape_with_a_gap("tensor", &shape)?)?
        }))
    }

    pub fn zeros(&self, shape: JsValue, kind: JsValue) -> Result<Tensor> {
        Ok(Tensor(Inner::zeros(sizes("zeros", &shape)?, dtype("zeros", &kind)?, &self.inner)?))
    }

    pub fn ones(&self, shape: JsValue, kind: JsValue) -> Result<Tensor> {
        Ok(Tensor(Inner::ones(sizes("ones", &shape)?, dtype("ones", &kind)?, &self.inner)?))
    }

    pub fn eye(&self, size: JsValue, kind: JsValue) -> Result<Tensor> {
        Ok(Tensor(Inner::eye(argument("eye", "size", &size)?, dtype("eye", &kind)?, &self.inner)?))
    }

    pub fn arange(&self, count: JsValue, kind: JsValue) -> Result<Tensor> {
        let numbers = Inner::arange(0u32, argument("arange", "count", &count)?, 1, &self.inner)?;
        Ok(Tensor(numbers.cast(dtype("arange", &kind)?)?))
    }

    pub fn rand(&self, shape: JsValue) -> Result<Tensor> {
        Ok(Tensor(Inner::rand(sizes("rand", &shape)?, &self.inner)?))
    }

    pub fn randn(&self, shape: JsValue) -> Result<Tensor> {
        Ok(Tensor(Inner::randn(sizes("randn", &shape)?, &self.inner)?))
    }

    pub fn cat(&self, parts: JsValue, axis: JsValue) -> Result<Tensor> {
        let axis = argument::<Option<isize>>("cat", "axis", &axis)?.unwrap_or(0);
        Ok(Tensor(Inner::cat(tensors("cat", &parts)?, axis)?))
    }

    pub fn stack(&self, parts: JsValue, axis: JsValue) -> Result<Tensor> {
        let axis = argument::<Option<isize>>("stack", "axis", &axis)?.unwrap_or(0);
        Ok(Tensor(Inner::stack(tensors("stack", &parts)?, axis)?))
    }

    pub fn einsum(&self, equation: JsValue, operands: JsValue) -> Result<Tensor> {
        let equation: String = argument("einsum", "equation", &equation)?;
        Ok(Tensor(Inner::einsum(&equation, tensors("einsum", &operands)?)?))
    }

    #[wasm_bindgen(js_name = readNpy)]
    pub fn read_npy(&self, bytes: JsValue) -> Result<Tensor> {
        Ok(Tensor(Inner::read_npy(&argument::<Bytes>("readNpy", "bytes", &bytes)?.0[..], &self.inner)?))
    }
}

/// An array of JavaScript's tensors.
pub(crate) fn array_of(tensors: impl IntoIterator<Item = Inner>) -> Array {
    tensors.into_iter().map(|tensor| JsValue::from(Tensor(tensor))).collect()
}
