//! Scans, sorts, compaction and histograms, on tensors of one axis.

use js_sys::Promise;
use warpweft_primitives::{
    Add, Buffer, Histogram, Max, Min, Multiply, Operator, Reduce, Scan, Segments, Select, Sort,
};
use warpweft_runtime::js::object;
use warpweft_tensor::{DType, Element, Tensor as Inner};
use warpweft_web::{
    argument::{Options, argument},
    failure::{Failure, Result, promise},
};
use wasm_bindgen::prelude::*;

use crate::{device::Device, tensor::Tensor};

/// Evaluates `$body` with `$buffer` as the values of `$tensor`, and `$item` as their type.
macro_rules! with_items {
    ($op:expr, $tensor:expr, |$buffer:ident: $item:ident| $body:expr) => {
        with_items!(@ $op, $tensor, $buffer, $item, $body, F32 f32, U32 u32, I32 i32, I64 i64)
    };
    (@ $op:expr, $tensor:expr, $buffer:ident, $item:ident, $body:expr, $($dtype:ident $type:ty),*) => {
        match $tensor.dtype() {
            $(DType::$dtype => {
                type $item = $type;
                let $buffer = $tensor.buffer::<$item>()?;
                $body
            })*
            other => return Err(Failure::new(format!("{}: the items are {other}, not f32, u32, i32 or i64", $op))),
        }
    };
}

fn list(op: &str, name: &str, value: &JsValue) -> Result<Inner> {
    let Tensor(tensor) = argument(op, name, value)?;
    match tensor.rank() {
        1 => Ok(tensor),
        _ => Err(Failure::new(format!(
            "{op}: `{name}` must have one axis, not the shape {:?}",
            tensor.shape()
        ))),
    }
}

fn operator<T: warpweft_primitives::Number>(options: &mut Options) -> Result<Operator<T>> {
    let choices =
        [("add", Add.into()), ("multiply", Multiply.into()), ("min", Min.into()), ("max", Max.into())];
    Ok(options.choice("operator", &choices)?.unwrap_or_else(|| Add.into()))
}

fn offsets(op: &str, options: &mut Options) -> Result<Option<Buffer<u32>>> {
    let offsets = options.raw("offsets");
    let read = || match list(op, "offsets", &offsets)? {
        offsets if offsets.dtype() == DType::U32 => Ok(offsets.buffer()?),
        other => Err(Failure::new(format!("{op}: `offsets` must be u32, not {}", other.dtype()))),
    };
    (!offsets.is_undefined()).then(read).transpose()
}

fn wrap<T: Element + bytemuck::Pod>(buffer: Buffer<T>, device: &warpweft_tensor::Device) -> Result<Tensor> {
    let len = buffer.len() as usize;
    Ok(Tensor(Inner::from_buffer(buffer, [len], device)?))
}

#[wasm_bindgen]
impl Device {
    pub fn scan(&self, items: JsValue, options: JsValue) -> Result<Tensor> {
        let (gpu, items) = (self.gpu_for("scan")?, list("scan", "items", &items)?);
        with_items!("scan", items, |input: T| {
            let scan = Options::read("scan", &options, |it| {
                let scan = Scan::<T>::new(operator(it)?);
                let scan =
                    it.apply(scan, "exclusive", |scan, is| if is { scan.exclusive() } else { scan })?;
                Ok(offsets("scan", it)?
                    .iter()
                    .fold(scan, |scan, offsets| scan.segments(Segments::offsets(offsets))))
            })?;
            let output = Buffer::zeros(input.len())?;
            scan.of(&input, &output).execute(gpu)?;
            wrap(output, &self.inner)
        })
    }

    pub fn reduce(&self, items: JsValue, options: JsValue) -> Result<Tensor> {
        let (gpu, items) = (self.gpu_for("reduce")?, list("reduce", "items", &items)?);
        with_items!("reduce", items, |input: T| {
            let (reduce, offsets) = Options::read("reduce", &options, |it| {
                Ok((Reduce::<T>::new(operator(it)?), offsets("reduce", it)?))
            })?;
            let totals =
                Buffer::zeros(offsets.as_ref().map_or(1, |offsets| offsets.len().saturating_sub(1)))?;
            match offsets {
                Some(offsets) => reduce.by_segment(&input, &offsets, &totals).execute(gpu)?,
                None => reduce.of(&input, &totals).execute(gpu)?,
            }
            wrap(totals, &self.inner)
        })
    }

    pub fn sort(&self, keys: JsValue, options: JsValue) -> Result<JsValue> {
        let (gpu, keys) = (self.gpu_for("sort")?, list("sort", "keys", &keys)?);
        let (sort, values) = Options::read("sort", &options, |it| {
            let sort =
                it.apply(Sort::new(), "descending", |sort, is| if is { sort.descending() } else { sort })?;
            let sort = offsets("sort", it)?
                .iter()
                .fold(sort, |sort, offsets| sort.segments(Segments::offsets(offsets)));
            Ok((sort, it.raw("values")))
        })?;
        with_items!("sort", keys, |input: K| {
            let sorted = Buffer::<K>::zeros(input.len())?;
            let moved = if values.is_undefined() {
                sort.keys(&input, &sorted).execute(gpu).map(|()| JsValue::UNDEFINED)?
            } else {
                let values = list("sort", "values", &values)?;
                with_items!("sort", values, |values: V| {
                    let moved = Buffer::<V>::zeros(values.len())?;
                    sort.pairs(&input, &values, &sorted, &moved).execute(gpu)?;
                    wrap(moved, &self.inner)?.into()
                })
            };
            Ok(object([("keys", wrap(sorted, &self.inner)?.into()), ("values", moved)]))
        })
    }

    pub fn compact(&self, items: JsValue, flags: JsValue) -> Promise {
        promise(|| {
            let (gpu, items, kept) =
                (self.gpu_for("compact")?, list("compact", "items", &items)?, Buffer::zeros(1)?);
            let flags = list("compact", "flags", &flags)?.cast(DType::Bool)?.cast(DType::U32)?.buffer()?;
            let Tensor(front) = with_items!("compact", items, |input: T| {
                let output = Buffer::zeros(input.len())?;
                Select::<T>::flagged(&flags).compact(&input, &output, &kept).execute(gpu)?;
                wrap(output, &self.inner)?
            });
            Ok(async move { Ok(Tensor(front.narrow(0, 0, kept.to_vec_async().await?[0] as usize)?)) })
        })
    }

    pub fn histogram(&self, items: JsValue, options: JsValue) -> Result<Tensor> {
        let (gpu, items) = (self.gpu_for("histogram")?, list("histogram", "items", &items)?);
        let (bins, [low, high]): (u32, [f64; 2]) =
            Options::read("histogram", &options, |it| Ok((it.need("bins")?, it.need("range")?)))?;
        let counts = Buffer::zeros(bins.into())?;
        with_items!("histogram", items, |input: T| Histogram::<T>::even(low..=high)
            .of(&input, &counts)
            .execute(gpu)?);
        wrap(counts, &self.inner)
    }
}
