//! Tensors to and from array files.

#[cfg(feature = "npy")]
use std::io::{Read, Write};
#[cfg(all(feature = "npy", not(target_family = "wasm")))]
use std::path::Path;

use bytemuck::Pod;
#[cfg(feature = "npy")]
use warpweft_io::npy;
use warpweft_io::{Array, ElementType};
use warpweft_runtime::{Buffer, internal::zeroed};

use crate::{DType, Device, Result, Tensor, error::invalid, layout::check_shape};

const TYPES: [(DType, ElementType); 9] = [
    (DType::Bool, ElementType::Bool),
    (DType::U8, ElementType::U8),
    (DType::U32, ElementType::U32),
    (DType::I32, ElementType::I32),
    (DType::I64, ElementType::I64),
    (DType::F16, ElementType::F16),
    (DType::BF16, ElementType::BF16),
    (DType::F32, ElementType::F32),
    (DType::F64, ElementType::F64),
];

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

/// `array` on `device`. Errors name `op`, and call the array `subject`.
pub(crate) fn import(op: &'static str, subject: &str, array: Array, device: &Device) -> Result<Tensor> {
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
    let same = |element| TYPES.into_iter().find(|(_, theirs)| *theirs == element).map(|(dtype, _)| dtype);
    let (dtype, bytes) = match array.element() {
        element if let Some(dtype) = same(element) => (dtype, array.into_bytes().into()),
        ElementType::U16 => convert!(U32, |value: u16| Ok(u32::from(value))),
        ElementType::U64 => {
            convert!(I64, |value: u64| i64::try_from(value).map_err(|_| format!("{value}, does not fit i64")))
        }
        ElementType::I8 => convert!(I32, |value: i8| Ok(i32::from(value))),
        ElementType::I16 => convert!(I32, |value: i16| Ok(i32::from(value))),
        other => return Err(invalid!(op, "tensors have no {other}, which {subject} holds")),
    };
    device.check_dtype(op, dtype)?;
    Tensor::from_host_bytes(bytes, dtype, &shape, device)
}

/// The bridge between tensors and [`io`](crate::io)'s readers and writers.
impl Tensor {
    /// A tensor of `array`'s values, none of which is ever changed.
    ///
    /// | Elements | Become |
    /// |---|---|
    /// | u16 | u32 |
    /// | i8, i16 | i32 |
    /// | u64 | i64, if every value fits |
    /// | any other | the same, with no copy on the CPU |
    ///
    /// # Errors
    /// For a value that does not fit, f64 on a device without it, more than 32 axes, or where the device has no room.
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
        let element =
            TYPES.into_iter().find(|(dtype, _)| *dtype == self.dtype()).expect("every dtype is listed").1;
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
        import("load_npy", &path.display().to_string(), npy::load(path)?, device)
    }

    /// The next array in `reader`.
    ///
    /// # Errors
    /// Where `reader` fails or its contents are damaged, and as [`Self::from_array`].
    pub fn read_npy(reader: impl Read, device: &Device) -> Result<Self> {
        import("read_npy", "the array", npy::read(reader)?, device)
    }

    /// Saves the tensor at `path`. After an error, whatever was there is untouched.
    ///
    /// # Errors
    /// Where the file cannot be written, and as [`Self::to_array`].
    #[cfg(not(target_family = "wasm"))]
    pub fn save_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(npy::save(path, &self.to_array()?)?)
    }

    /// Writes the tensor to `writer`.
    ///
    /// # Errors
    /// Where `writer` fails, and as [`Self::to_array_async`].
    pub async fn write_npy_async(&self, writer: impl Write) -> Result<()> {
        Ok(npy::write(writer, &self.to_array_async().await?)?)
    }

    /// The blocking form of [`Self::write_npy_async`].
    ///
    /// # Errors
    /// As [`Self::write_npy_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn write_npy(&self, writer: impl Write) -> Result<()> {
        Ok(npy::write(writer, &self.to_array()?)?)
    }
}
