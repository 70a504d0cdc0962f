//! The numbers that a plot is given.

use warpweft_runtime::Buffer;
use warpweft_tensor::{DType, Device};
use warpweft_viz::Data;
use warpweft_web::{argument::Options, arguments, failure::Result};

use crate::{arrays::Numbers, tensor::Tensor};

enum Given {
    Numbers(Numbers),
    Tensor(Tensor),
}

arguments! {
    Given: "a tensor that has not been freed, a typed array, or an array of numbers", |value| {
        Numbers::read(value).map(Self::Numbers).or_else(|| Tensor::read(value).map(Self::Tensor))
    };
}

#[derive(Clone)]
enum Values {
    F32(Buffer<f32>),
    F64(Buffer<f64>),
    I64(Buffer<i64>),
}

/// Numbers, wherever they already are.
#[derive(Clone)]
pub(super) struct Column {
    values: Values,
    pub(super) shape: Vec<usize>,
}

impl Column {
    fn new(given: Given) -> Result<Self> {
        let tensor = match given {
            Given::Numbers(numbers) => numbers.into_tensor(DType::F64, &Device::cpu())?,
            Given::Tensor(tensor) => tensor.0,
        };
        let values = match tensor.dtype() {
            DType::F64 => Values::F64(tensor.buffer()?),
            DType::U32 | DType::I32 | DType::I64 => Values::I64(tensor.cast(DType::I64)?.buffer()?),
            _ => Values::F32(tensor.cast(DType::F32)?.buffer()?),
        };
        Ok(Self { values, shape: tensor.shape().to_vec() })
    }

    pub(super) fn need(options: &mut Options, name: &'static str) -> Result<Self> {
        Self::new(options.need(name)?)
    }

    pub(super) fn get(options: &mut Options, name: &'static str) -> Result<Option<Self>> {
        options.get(name)?.map(Self::new).transpose()
    }

    pub(super) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub(super) fn data(&self) -> Data<'static> {
        match &self.values {
            Values::F32(buffer) => buffer.into(),
            Values::F64(buffer) => buffer.into(),
            Values::I64(buffer) => buffer.into(),
        }
    }

    pub(super) async fn read(&self) -> Result<Vec<f64>> {
        Ok(match &self.values {
            Values::F32(buffer) => buffer.to_vec_async().await?.into_iter().map(f64::from).collect(),
            Values::F64(buffer) => buffer.to_vec_async().await?,
            Values::I64(buffer) => buffer.to_vec_async().await?.into_iter().map(|it| it as f64).collect(),
        })
    }
}
