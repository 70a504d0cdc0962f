//! Tensors to and from array files.

use std::io::{Read, Write};
#[cfg(not(target_family = "wasm"))]
use std::path::Path;
#[cfg(feature = "safetensors")]
use std::{collections::BTreeMap, io::Seek};

use bytemuck::Pod;
use half::bf16;
use warpweft_io::{self as io, Array, ElementType};
use warpweft_runtime::{Buffer, internal::zeroed};

use crate::{DType, Device, Result, Tensor, error::invalid, layout::check_shape};

/// The elements of `array`, each converted by `convert`, which gives the problem with one that does not fit.
fn converted<const N: usize, T: Pod + Send + Sync>(
    op: &'static str,
    subject: &str,
    array: &Array,
    convert: impl Fn([u8; N]) -> Result<T, String>,
) -> Result<Buffer<u8>> {
    let (elements, _) = array.bytes().as_chunks::<N>();
    let mut values = zeroed(elements.len() as u64)?;
    for (index, (value, &bytes)) in values.iter_mut().zip(elements).enumerate() {
        *value = convert(bytes).map_err(|problem| {
            invalid!(op, "tensors have no {}, and element {index} of {subject}, {problem}", array.element())
        })?;
    }
    Ok(Buffer::from_vec(values).cast()?)
}

fn narrowed<T: TryFrom<i128>>(value: i128, dtype: DType) -> Result<T, String> {
    T::try_from(value).map_err(|_| format!("{value}, does not fit {dtype}"))
}

fn exact_f32(value: f64) -> Result<f32, String> {
    match f64::from(value as f32) == value || value.is_nan() {
        true => Ok(value as f32),
        false => Err(format!(
            "{value:?}, is not exactly an f32; round the data first, as with NumPy's `astype('float32')`"
        )),
    }
}

/// `array` on `device`. Errors name `op`, and call the array `subject`.
fn import(op: &'static str, subject: &str, array: Array, device: &Device) -> Result<Tensor> {
    check_shape(op, array.shape())?;
    let shape = array.shape().to_vec();
    macro_rules! convert {
        ($dtype:ident, |$value:ident: $type:ty| $result:expr) => {{
            let convert = |bytes| {
                let $value = <$type>::from_le_bytes(bytes);
                $result
            };
            (DType::$dtype, converted(op, subject, &array, convert)?)
        }};
    }
    let (dtype, bytes) = match array.element() {
        ElementType::Bool => (DType::Bool, array.into_bytes().into()),
        ElementType::U32 => (DType::U32, array.into_bytes().into()),
        ElementType::I32 => (DType::I32, array.into_bytes().into()),
        ElementType::F16 => (DType::F16, array.into_bytes().into()),
        ElementType::F32 => (DType::F32, array.into_bytes().into()),
        ElementType::U8 => convert!(U32, |value: u8| Ok(u32::from(value))),
        ElementType::U16 => convert!(U32, |value: u16| Ok(u32::from(value))),
        ElementType::U64 => convert!(U32, |value: u64| narrowed::<u32>(value.into(), DType::U32)),
        ElementType::I8 => convert!(I32, |value: i8| Ok(i32::from(value))),
        ElementType::I16 => convert!(I32, |value: i16| Ok(i32::from(value))),
        ElementType::I64 => convert!(I32, |value: i64| narrowed::<i32>(value.into(), DType::I32)),
        ElementType::BF16 => convert!(F32, |value: bf16| Ok(value.to_f32())),
        ElementType::F64 => convert!(F32, |value: f64| exact_f32(value)),
        other => return Err(invalid!(op, "tensors have no {other}, which {subject} holds")),
    };
    Tensor::from_host_bytes(bytes, dtype, &shape, device)
}

/// The bridge between tensors and [`io`]'s readers and writers.
impl Tensor {
    /// A tensor of `array`'s values, none of which is ever changed.
    ///
    /// | Elements | Become |
    /// |---|---|
    /// | bool, u32, i32, f16, f32 | the same, with no copy on the CPU |
    /// | u8, u16 | u32 |
    /// | i8, i16 | i32 |
    /// | bf16 | f32 |
    /// | u64, i64 | u32, i32, if every value fits |
    /// | f64 | f32, if every value is exactly one |
    ///
    /// # Errors
    /// For a value that does not fit, more than 32 axes, or where the device has no room.
    pub fn from_array(array: Array, device: &Device) -> Result<Self> {
        import("from_array", "the array", array, device)
    }

    /// The values, in row-major order, as an array of the same type and shape.
    ///
    /// # Errors
    /// As [`Self::to_vec_async`].
    pub async fn to_array_async(&self) -> Result<Array> {
        self.array_of(self.bytes_async().await?.to_vec_async().await?)
    }

    /// The blocking form of [`Self::to_array_async`].
    ///
    /// # Errors
    /// As [`Self::to_vec_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn to_array(&self) -> Result<Array> {
        self.array_of(self.bytes()?.to_vec()?)
    }

    fn array_of(&self, bytes: Vec<u8>) -> Result<Array> {
        let element = match self.dtype() {
            DType::Bool => ElementType::Bool,
            DType::U32 => ElementType::U32,
            DType::I32 => ElementType::I32,
            DType::F16 => ElementType::F16,
            DType::F32 => ElementType::F32,
            other => return Err(invalid!("to_array", "array files have no {other}")),
        };
        Ok(Array::new(element, self.shape().to_vec(), bytes)?)
    }
}

/// NumPy's `.npy` files. Types are converted as by [`Tensor::from_array`].
#[cfg(feature = "npy")]
impl Tensor {
    /// The array in the file at `path`.
    ///
    /// # Errors
    /// Where the file cannot be read or is damaged, and as [`Self::from_array`].
    #[cfg(not(target_family = "wasm"))]
    pub fn load_npy(path: impl AsRef<Path>, device: &Device) -> Result<Self> {
        let path = path.as_ref();
        import("load_npy", &path.display().to_string(), io::npy::load(path)?, device)
    }

    /// The next array in `reader`.
    ///
    /// # Errors
    /// Where `reader` fails or its contents are damaged, and as [`Self::from_array`].
    pub fn read_npy(reader: impl Read, device: &Device) -> Result<Self> {
        import("read_npy", "the array", io::npy::read(reader)?, device)
    }

    /// Saves the tensor at `path`. After an error, whatever was there is untouched.
    ///
    /// # Errors
    /// Where the file cannot be written, and as [`Self::to_array`].
    #[cfg(not(target_family = "wasm"))]
    pub fn save_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(io::npy::save(path, &self.to_array()?)?)
    }

    /// Writes the tensor to `writer`.
    ///
    /// # Errors
    /// Where `writer` fails, and as [`Self::to_array_async`].
    pub async fn write_npy_async(&self, writer: impl Write) -> Result<()> {
        Ok(io::npy::write(writer, &self.to_array_async().await?)?)
    }

    /// The blocking form of [`Self::write_npy_async`].
    ///
    /// # Errors
    /// As [`Self::write_npy_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn write_npy(&self, writer: impl Write) -> Result<()> {
        Ok(io::npy::write(writer, &self.to_array()?)?)
    }
}

/// Safetensors files. Types are converted as by [`Tensor::from_array`].
///
/// To load only some of a file's tensors, open it with [`io::safetensors::Reader`].
#[cfg(feature = "safetensors")]
impl Tensor {
    /// Every tensor in the file at `path`, by name. On the way to a GPU the host holds one at a time.
    ///
    /// # Errors
    /// Where the file cannot be read or is damaged, and as [`Self::from_array`].
    #[cfg(not(target_family = "wasm"))]
    pub fn load_safetensors(path: impl AsRef<Path>, device: &Device) -> Result<BTreeMap<String, Self>> {
        import_all("load_safetensors", io::safetensors::Reader::open(path)?, device)
    }

    /// Every tensor in the file that runs from `reader`'s position to its end, by name.
    ///
    /// # Errors
    /// Where `reader` fails or its contents are damaged, and as [`Self::from_array`].
    pub fn read_safetensors(reader: impl Read + Seek, device: &Device) -> Result<BTreeMap<String, Self>> {
        import_all("read_safetensors", io::safetensors::Reader::new(reader)?, device)
    }

    /// Saves `tensors`, such as `[("weight", &weight)]` or a reference to a map, at `path`. After an error,
    /// whatever was there is untouched.
    ///
    /// # Errors
    /// Where a name is repeated or reserved, the file cannot be written, and as [`Self::to_array`].
    #[cfg(not(target_family = "wasm"))]
    pub fn save_safetensors<'a>(
        path: impl AsRef<Path>,
        tensors: impl IntoIterator<Item = (impl AsRef<str>, &'a Self)>,
    ) -> Result<()> {
        Ok(io::safetensors::save(path, &borrowed(&export_all(tensors)?))?)
    }

    /// Writes `tensors` to `writer`, as one file.
    ///
    /// # Errors
    /// Where a name is repeated or reserved, `writer` fails, and as [`Self::to_array_async`].
    pub async fn write_safetensors_async<'a>(
        writer: impl Write,
        tensors: impl IntoIterator<Item = (impl AsRef<str>, &'a Self)>,
    ) -> Result<()> {
        let mut arrays = Vec::new();
        for (name, tensor) in tensors {
            arrays.push((name, tensor.to_array_async().await?));
        }
        Ok(io::safetensors::write(writer, &borrowed(&arrays))?)
    }

    /// The blocking form of [`Self::write_safetensors_async`].
    ///
    /// # Errors
    /// As [`Self::write_safetensors_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn write_safetensors<'a>(
        writer: impl Write,
        tensors: impl IntoIterator<Item = (impl AsRef<str>, &'a Self)>,
    ) -> Result<()> {
        Ok(io::safetensors::write(writer, &borrowed(&export_all(tensors)?))?)
    }
}

#[cfg(feature = "safetensors")]
fn import_all(
    op: &'static str,
    mut reader: io::safetensors::Reader<impl Read + Seek>,
    device: &Device,
) -> Result<BTreeMap<String, Tensor>> {
    let names: Vec<_> = reader.names().map(str::to_owned).collect();
    let load = |name: String| {
        import(op, &format!("{name:?}"), reader.read(&name)?, device).map(|tensor| (name, tensor))
    };
    names.into_iter().map(load).collect()
}

#[cfg(all(feature = "safetensors", not(target_family = "wasm")))]
fn export_all<'a, N>(tensors: impl IntoIterator<Item = (N, &'a Tensor)>) -> Result<Vec<(N, Array)>> {
    tensors.into_iter().map(|(name, tensor)| Ok((name, tensor.to_array()?))).collect()
}

#[cfg(feature = "safetensors")]
fn borrowed(arrays: &[(impl AsRef<str>, Array)]) -> Vec<(&str, &Array)> {
    arrays.iter().map(|(name, array)| (name.as_ref(), array)).collect()
}
