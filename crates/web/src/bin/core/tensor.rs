//! A tensor's methods.

use js_sys::{Array, Number, Promise, Uint8Array};
use warpweft_runtime::js::{call, get, object};
use warpweft_tensor::{Attention, Conv, DType, Operand, Tensor as Inner};
use warpweft_web::{
    argument::{Options, argument, choice},
    arguments,
    failure::{Failure, Result, promise},
};
use wasm_bindgen::{convert::TryFromJsValue, prelude::*};

use crate::{arrays::to_typed, create::array_of};

#[wasm_bindgen]
pub struct Tensor(pub(crate) Inner);

/// A tensor or a number.
struct Other(Operand<'static>);

/// One axis or several.
struct Axes(Vec<isize>);

arguments! {
    // Taking the value out of an object frees that, so it is taken from a copy.
    Tensor: "a tensor that has not been freed", |value| {
        get(value, "dtype").is_string().then(|| Self::try_from_js_value(call(value, "clone", []).ok()?).ok())?
    };
    Other: "a number, or a tensor that has not been freed", |value| Some(Self(match value.as_f64() {
        // JavaScript has no 2 apart from 2.0, and a whole number leaves a tensor of integers as it is.
        Some(number) if Number::is_safe_integer(value) && number.to_bits() != (-0f64).to_bits() => (number as i64).into(),
        Some(number) => number.into(),
        None if value.is_bigint() => i64::try_from(value.clone()).ok()?.into(),
        None => value.as_bool().map(Operand::from).or_else(|| Some(Tensor::read(value)?.0.into()))?,
    }));
    Axes: "a whole number or an array of them", |value| isize::read(value).map(|it| vec![it]).or_else(|| Vec::read(value)).map(Self);
}

/// f32 unless it is named.
pub(crate) fn dtype(op: &str, value: &JsValue) -> Result<DType> {
    let names: Vec<_> = DType::ALL.iter().map(ToString::to_string).collect();
    let choices: Vec<_> = names.iter().map(String::as_str).zip(DType::ALL.iter().copied()).collect();
    Ok(choice(op, "dtype", value, &choices)?.unwrap_or(DType::F32))
}

/// A shape in which -1 stands for what is left.
pub(crate) fn shape_with_a_gap(op: &str, shape: &JsValue) -> Result<Vec<usize>> {
    let size = |size: isize| match size {
        -1 => Ok(Inner::INFER),
        _ => usize::try_from(size).map_err(|_| Failure::new(format!("{op}: {size} is no size"))),
    };
    argument::<Vec<isize>>(op, "shape", shape)?.into_iter().map(size).collect()
}

pub(crate) fn tensors(op: &str, value: &JsValue) -> Result<Vec<Inner>> {
    Ok(argument::<Vec<Tensor>>(op, "tensors", value)?.into_iter().map(|tensor| tensor.0).collect())
}

fn tensor(op: &str, name: &str, value: &JsValue) -> Result<Inner> {
    Ok(argument::<Tensor>(op, name, value)?.0)
}

fn operand(op: &str, name: &str, value: &JsValue) -> Result<Operand<'static>> {
    Ok(argument::<Other>(op, name, value)?.0)
}

/// The last unless it is given.
fn axis_or_last(op: &str, value: &JsValue) -> Result<isize> {
    Ok(argument::<Option<isize>>(op, "axis", value)?.unwrap_or(-1))
}

fn with_indices((values, indices): (Inner, Inner)) -> JsValue {
    object([("values", Tensor(values).into()), ("indices", Tensor(indices).into())])
}

macro_rules! methods {
    (
        unary: $($unary:ident $unary_js:ident),*;
        binary: $($binary:ident $binary_js:ident),*;
        along: $($along:ident $along_js:ident),*;
        reducing: $($reduce:ident $keeping:ident),*;
    ) => {
        #[wasm_bindgen]
        impl Tensor {
            $(#[wasm_bindgen(js_name = $unary_js)]
            pub fn $unary(&self) -> Result<Tensor> {
                Ok(Self(self.0.$unary()?))
            })*

            $(#[wasm_bindgen(js_name = $binary_js)]
            pub fn $binary(&self, other: JsValue) -> Result<Tensor> {
                Ok(Self(self.0.$binary(operand(stringify!($binary_js), "other", &other)?)?))
            })*

            $(#[wasm_bindgen(js_name = $along_js)]
            pub fn $along(&self, axis: JsValue) -> Result<Tensor> {
                Ok(Self(self.0.$along(axis_or_last(stringify!($along_js), &axis)?)?))
            })*

            $(pub fn $reduce(&self, axes: JsValue, options: JsValue) -> Result<Tensor> {
                let (axes, keeps) = self.reduction(stringify!($reduce), &axes, &options)?;
                Ok(Self(if keeps { self.0.$keeping(&axes[..]) } else { self.0.$reduce(&axes[..]) }?))
            })*
        }
    };
}

methods! {
    unary: neg neg, abs abs, sign sign, square square, sqrt sqrt, rsqrt rsqrt, exp exp, expm1 expm1, log log, log1p log1p,
        sin sin, cos cos, tan tan, tanh tanh, erf erf, floor floor, ceil ceil, round round, trunc trunc, not not,
        is_nan isNaN, is_finite isFinite, relu relu, gelu gelu, sigmoid sigmoid, silu silu, t t, flatten flatten,
        tracked tracked, eval compute;
    binary: add add, sub sub, mul mul, div div, floor_div floorDiv, rem rem, pow pow, minimum minimum, maximum maximum,
        and and, or or, xor xor, eq eq, ne ne, lt lt, le le, gt gt, ge ge;
    along: softmax softmax, log_softmax logSoftmax, cumsum cumsum, squeeze squeeze, unsqueeze unsqueeze;
    reducing: sum sum_keepdim, prod prod_keepdim, mean mean_keepdim, min min_keepdim, max max_keepdim,
        argmin argmin_keepdim, argmax argmax_keepdim, any any_keepdim, all all_keepdim, logsumexp logsumexp_keepdim;
}

impl Tensor {
    /// The axes to reduce, and whether to keep them.
    fn reduction(&self, op: &'static str, axes: &JsValue, options: &JsValue) -> Result<(Vec<isize>, bool)> {
        let axes = argument::<Option<Axes>>(op, "axes", axes)?
            .map_or_else(|| (0..self.0.rank() as isize).collect(), |it| it.0);
        Ok((axes, Options::read(op, options, |it| it.get("keepDims"))?.unwrap_or(false)))
    }
}

#[wasm_bindgen]
impl Tensor {
    #[wasm_bindgen(getter)]
    pub fn shape(&self) -> Array {
        self.0.shape().iter().map(|&size| JsValue::from(size)).collect()
    }

    #[wasm_bindgen(getter)]
    pub fn dtype(&self) -> String {
        self.0.dtype().to_string()
    }

    #[wasm_bindgen(getter)]
    pub fn size(&self) -> usize {
        self.0.len()
    }

    #[wasm_bindgen(js_name = clone)]
    pub fn handle(&self) -> Tensor {
        Self(self.0.clone())
    }

    pub fn detach(&self) -> Tensor {
        Self(self.0.detach())
    }

    pub fn cast(&self, kind: JsValue) -> Result<Tensor> {
        Ok(Self(self.0.cast(dtype("cast", &argument("cast", "dtype", &kind)?)?)?))
    }

    pub fn reshape(&self, shape: JsValue) -> Result<Tensor> {
        Ok(Self(self.0.reshape(shape_with_a_gap("reshape", &shape)?)?))
    }

    pub fn permute(&self, order: JsValue) -> Result<Tensor> {
        Ok(Self(self.0.permute(argument::<Vec<isize>>("permute", "order", &order)?)?))
    }

    #[wasm_bindgen(js_name = broadcastTo)]
    pub fn broadcast_to(&self, shape: JsValue) -> Result<Tensor> {
        Ok(Self(self.0.broadcast_to(argument::<Vec<usize>>("broadcastTo", "shape", &shape)?)?))
    }

    pub fn narrow(&self, axis: JsValue, start: JsValue, length: JsValue) -> Result<Tensor> {
        let (start, length) = (argument("narrow", "start", &start)?, argument("narrow", "length", &length)?);
        Ok(Self(self.0.narrow(argument::<isize>("narrow", "axis", &axis)?, start, length)?))
    }

    #[wasm_bindgen(js_name = indexSelect)]
    pub fn index_select(&self, axis: JsValue, indices: JsValue) -> Result<Tensor> {
        let indices = tensor("indexSelect", "indices", &indices)?;
        Ok(Self(self.0.index_select(argument::<isize>("indexSelect", "axis", &axis)?, &indices)?))
    }

    pub fn gather(&self, axis: JsValue, indices: JsValue) -> Result<Tensor> {
        Ok(Self(
            self.0.gather(
                argument::<isize>("gather", "axis", &axis)?,
                &tensor("gather", "indices", &indices)?,
            )?,
        ))
    }

    pub fn clamp(&self, low: JsValue, high: JsValue) -> Result<Tensor> {
        Ok(Self(self.0.clamp(operand("clamp", "low", &low)?, operand("clamp", "high", &high)?)?))
    }

    #[wasm_bindgen(js_name = "where")]
    pub fn where_cond(&self, yes: JsValue, no: JsValue) -> Result<Tensor> {
        Ok(Self(self.0.where_cond(operand("where", "ifTrue", &yes)?, operand("where", "ifFalse", &no)?)?))
    }

    pub fn matmul(&self, other: JsValue) -> Result<Tensor> {
        Ok(Self(self.0.matmul(&tensor("matmul", "other", &other)?)?))
    }

    pub fn conv2d(&self, weights: JsValue, options: JsValue) -> Result<Tensor> {
        let (bias, settings) = Options::read("conv2d", &options, |it| {
            let mut settings = it.apply(Conv::new(), "stride", |conv, by: usize| conv.stride(by))?;
            settings = it.apply(settings, "padding", |conv, by: usize| conv.padding(by))?;
            settings = it.apply(settings, "dilation", |conv, by: usize| conv.dilation(by))?;
            Ok((it.get::<Tensor>("bias")?, it.apply(settings, "groups", Conv::groups)?))
        })?;
        Ok(Self(self.0.conv2d(
            &tensor("conv2d", "weights", &weights)?,
            bias.as_ref().map(|it| &it.0),
            settings,
        )?))
    }

    pub fn attention(&self, keys: JsValue, values: JsValue, options: JsValue) -> Result<Tensor> {
        let (mask, settings) = Options::read("attention", &options, |it| {
            let settings = it.apply(Attention::new(), "causal", Attention::causal)?;
            Ok((it.get::<Tensor>("mask")?, it.apply(settings, "scale", Attention::scale)?))
        })?;
        let settings = mask.iter().fold(settings, |settings, mask| settings.mask(&mask.0));
        Ok(Self(self.0.attention(
            &tensor("attention", "keys", &keys)?,
            &tensor("attention", "values", &values)?,
            settings,
        )?))
    }

    #[wasm_bindgen(js_name = layerNorm)]
    pub fn layer_norm(&self, options: JsValue) -> Result<Tensor> {
        Options::read("layerNorm", &options, |it| {
            let [weight, bias] =
                [it.get::<Tensor>("weight")?, it.get("bias")?].map(|it| it.map(|tensor| tensor.0));
            Ok(Self(self.0.layer_norm(weight.as_ref(), bias.as_ref(), it.get("epsilon")?.unwrap_or(1e-5))?))
        })
    }

    pub fn sort(&self, options: JsValue) -> Result<JsValue> {
        let (axis, descending) =
            Options::read("sort", &options, |it| Ok((it.raw("axis"), it.get("descending")?)))?;
        Ok(with_indices(self.0.sort(axis_or_last("sort", &axis)?, descending.unwrap_or(false))?))
    }

    pub fn topk(&self, k: JsValue, options: JsValue) -> Result<JsValue> {
        let (axis, largest) = Options::read("topk", &options, |it| Ok((it.raw("axis"), it.get("largest")?)))?;
        Ok(with_indices(self.0.topk(
            argument("topk", "k", &k)?,
            axis_or_last("topk", &axis)?,
            largest.unwrap_or(true),
        )?))
    }

    pub fn gradients(&self, parameters: JsValue) -> Result<Array> {
        let (parameters, gradients) = (tensors("gradients", &parameters)?, self.0.backward()?);
        let find = |(index, parameter)| {
            let missing = || {
                Failure::new(format!("gradients: parameter {index} is not tracked, or has no part in this"))
            };
            gradients.get(parameter).cloned().ok_or_else(missing)
        };
        Ok(array_of(parameters.iter().enumerate().map(find).collect::<Result<Vec<_>>>()?))
    }

    #[wasm_bindgen(js_name = toArray)]
    pub fn to_array(&self) -> Promise {
        let tensor = self.0.clone();
        promise(|| Ok(async move { to_typed(&tensor).await }))
    }

    pub fn item(&self) -> Promise {
        promise(|| {
            let tensor = self.0.clone();
            if tensor.len() != 1 {
                return Err(Failure::new(format!(
                    "item: a tensor of shape {:?} is not one value",
                    tensor.shape()
                )));
            }
            Ok(async move {
                let value = get(&to_typed(&tensor).await?, "0");
                Ok(value.as_f64().unwrap_or_else(|| i64::try_from(value).unwrap_or_default() as f64))
            })
        })
    }

    #[wasm_bindgen(js_name = toDevice)]
    pub fn to_device(&self, device: &crate::device::Device) -> Promise {
        let (tensor, device) = (self.0.clone(), device.inner.clone());
        promise(|| Ok(async move { Ok(Self(tensor.to_device_async(&device).await?)) }))
    }

    #[wasm_bindgen(js_name = toNpy)]
    pub fn to_npy(&self) -> Promise {
        let (tensor, mut bytes) = (self.0.clone(), Vec::new());
        promise(|| {
            Ok(
                async move {
                    Ok(tensor.write_npy_async(&mut bytes).await.map(|()| Uint8Array::from(&bytes[..]))?)
                },
            )
        })
    }
}
