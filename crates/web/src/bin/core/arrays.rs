//! JavaScript's arrays, to and from ours.

use js_sys::{Function, Reflect, Uint8Array};
use warpweft_io::{Array, ElementType};
use warpweft_runtime::js::{get, global};
use warpweft_tensor::{DType, Tensor};
use warpweft_web::{
    arguments,
    failure::{Failure, Result},
};
use wasm_bindgen::{JsCast, JsValue};

const TYPED: [(&str, ElementType); 12] = [
    ("Float32Array", ElementType::F32),
    ("Float64Array", ElementType::F64),
    ("Float16Array", ElementType::F16),
    ("Uint8Array", ElementType::U8),
    ("Uint8ClampedArray", ElementType::U8),
    ("Int8Array", ElementType::I8),
    ("Uint16Array", ElementType::U16),
    ("Int16Array", ElementType::I16),
    ("Uint32Array", ElementType::U32),
    ("Int32Array", ElementType::I32),
    ("BigUint64Array", ElementType::U64),
    ("BigInt64Array", ElementType::I64),
];

const MAX_AXES: usize = 32;
/// Rows may be shared, so a small array can stand for a vast one.
const MAX_PLAIN_NUMBERS: usize = 1 << 27;

/// A copy of some numbers.
pub(crate) enum Numbers {
    Typed(Array),
    /// Of a plain array, which may be nested, with its shape.
    Plain(Vec<f64>, Vec<usize>),
}

arguments! {
    Numbers: "a typed array, or an array of numbers or of equally long arrays", |value| typed(value).or_else(|| plain(value));
}

fn typed(value: &JsValue) -> Option<Numbers> {
    let kind = Reflect::get(value, &js_sys::Symbol::to_string_tag()).ok()?;
    let (_, element) = TYPED.into_iter().find(|(name, _)| kind == *name)?;
    let [offset, len] =
        ["byteOffset", "byteLength"].map(|key| get(value, key).as_f64().unwrap_or_default() as u32);
    let mut bytes = warpweft_runtime::internal::zeroed(len.into()).ok()?;
    // An array whose buffer was transferred is empty, and can have no view.
    if len > 0 {
        Uint8Array::new_with_byte_offset_and_length(&get(value, "buffer"), offset, len).copy_to(&mut bytes);
    }
    Array::new(element, vec![bytes.len() / element.size()], bytes).ok().map(Numbers::Typed)
}

fn plain(value: &JsValue) -> Option<Numbers> {
    fn fill(value: &JsValue, shape: &[usize], numbers: &mut Vec<f64>) -> Option<()> {
        let [len, inner @ ..] = shape else { return value.as_f64().map(|number| numbers.push(number)) };
        let row = value.dyn_ref::<js_sys::Array>().filter(|row| row.length() as usize == *len)?;
        row.iter().try_for_each(|item| fill(&item, inner, numbers))
    }
    let firsts =
        std::iter::successors(value.dyn_ref::<js_sys::Array>().cloned(), |row| row.get(0).dyn_into().ok());
    let (shape, mut numbers): (Vec<_>, _) =
        (firsts.take(MAX_AXES).map(|row| row.length() as usize).collect(), Vec::new());
    let count = shape.iter().try_fold(1usize, |count, &len| count.checked_mul(len.max(1)))?;
    (count <= MAX_PLAIN_NUMBERS).then(|| fill(value, &shape, &mut numbers))??;
    Some(Numbers::Plain(numbers, shape))
}

impl Numbers {
    /// A plain array becomes `plain`, which is f32 or f64.
    pub(crate) fn into_tensor(self, plain: DType, device: &warpweft_tensor::Device) -> Result<Tensor> {
        Ok(match self {
            Self::Typed(array) => Tensor::from_array(array, device)?,
            Self::Plain(numbers, shape) if plain == DType::F64 => Tensor::from_vec(numbers, shape, device)?,
            Self::Plain(numbers, shape) => {
                Tensor::from_vec(numbers.iter().map(|&it| it as f32).collect(), shape, device)?
            }
        })
    }
}

/// The values of `tensor`. Halves become f32, and bools bytes.
pub(crate) async fn to_typed(tensor: &Tensor) -> Result<JsValue> {
    let dtype = match tensor.dtype() {
        DType::F16 | DType::BF16 => DType::F32,
        DType::Bool => DType::U8,
        dtype => dtype,
    };
    let array = tensor.cast(dtype)?.to_array_async().await?;
    let (name, _) =
        TYPED.into_iter().find(|(_, element)| *element == array.element()).expect("all others are listed");
    let buffer = js_sys::Array::of1(&Uint8Array::from(array.bytes()).buffer());
    Reflect::construct(&Function::from(global(name)), &buffer)
        .map_err(|error| Failure::thrown("toArray", &error))
}
