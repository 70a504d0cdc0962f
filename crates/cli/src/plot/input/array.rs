//! Arrays that are read from their files a part at a time.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail};
use half::{bf16, f16};
use warpweft_io::ElementType::{self, *};
use warpweft_io::{npy, safetensors};

/// Clones share the file.
#[derive(Clone)]
pub(in crate::plot) struct Array {
    element: ElementType,
    pub(in crate::plot) shape: Vec<usize>,
    bytes: Bytes,
}

/// Little-endian elements in C order.
#[derive(Clone)]
enum Bytes {
    /// From this offset on.
    File(Arc<Mutex<File>>, u64),
    Memory(Arc<Vec<u8>>),
}

/// The type, the shape and the offset of a `.npy` file whose header says just what ours would. Such a file needs no
/// converting. Any other, a damaged one included, is left to the full reader.
fn plain_header(file: &File) -> Option<(ElementType, Vec<usize>, u64)> {
    let mut start = Vec::new();
    file.take(4096).read_to_end(&mut start).ok()?;
    let len = 10 + usize::from(u16::from_le_bytes(*start.get(8..)?.first_chunk()?));
    let text = std::str::from_utf8(start.get(10..len)?).ok()?;
    let axes = text.split_once('(')?.1.split_once(')')?.0.split(',').map(str::trim);
    let shape: Vec<usize> =
        axes.filter(|axis| !axis.is_empty()).map(|axis| axis.parse().ok()).collect::<Option<_>>()?;
    let element =
        [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64].into_iter().find(|&element| {
            let mut ours = Vec::new();
            npy::write_header(&mut ours, element, &shape).is_ok()
                && ours[..8] == start[..8]
                && ours[10..].trim_ascii_end() == text.as_bytes().trim_ascii_end()
        })?;
    let bytes = shape.iter().product::<usize>() * element.size();
    (file.metadata().ok()?.len() >= (len + bytes) as u64).then_some((element, shape, len as u64))
}

impl Array {
    pub(super) fn of_npy(mut file: File) -> Result<Self> {
        file.rewind()?;
        if let Some((element, shape, offset)) = plain_header(&file) {
            return Ok(Self { element, shape, bytes: Bytes::File(Arc::new(file.into()), offset) });
        }
        file.rewind()?;
        let array = npy::read(BufReader::new(file))?;
        let (element, shape) = (array.element(), array.shape().to_vec());
        Ok(Self { element, shape, bytes: Bytes::Memory(Arc::new(array.into_bytes())) })
    }

    /// Every tensor by name, or why it cannot be read.
    pub(super) fn of_safetensors(mut file: File) -> Result<Vec<(String, Result<Self>)>> {
        file.rewind()?;
        let (file, reader) = (file.try_clone()?, safetensors::Reader::new(file)?);
        // The reader has checked the offsets, but gives only whole tensors.
        let mut header = BufReader::new(&file);
        let mut len = [0; 8];
        header.rewind()?;
        header.read_exact(&mut len)?;
        let len = u64::from_le_bytes(len);
        let entries: serde_json::Value = serde_json::from_reader(header.take(len))?;
        let file = Arc::new(Mutex::new(file));
        let tensor = |name: &str| {
            let info = reader.info(name)?;
            let offset = entries[name]["data_offsets"][0].as_u64().context("a tensor has no offset")?;
            let bytes = Bytes::File(file.clone(), 8 + len + offset);
            Ok(Self { element: info.element, shape: info.shape.to_vec(), bytes })
        };
        Ok(reader.names().map(|name| (name.to_owned(), tensor(name))).collect())
    }

    pub(in crate::plot) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Its shape less the axes of length 1, as far as that leaves `least` axes.
    pub(in crate::plot) fn squeezed(&self, least: usize) -> Vec<usize> {
        let mut shape = self.shape.clone();
        while let Some(axis) = shape.iter().position(|&len| len == 1).filter(|_| shape.len() > least) {
            shape.remove(axis);
        }
        shape
    }

    pub(super) fn read(&self, elements: Range<usize>) -> Result<Vec<u8>> {
        let size = self.element.size();
        match &self.bytes {
            Bytes::Memory(bytes) => Ok(bytes[elements.start * size..elements.end * size].to_vec()),
            Bytes::File(file, offset) => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                let mut bytes = vec![0; elements.len() * size];
                file.seek(SeekFrom::Start(offset + (elements.start * size) as u64))?;
                file.read_exact(&mut bytes).context("cannot read the array")?;
                Ok(bytes)
            }
        }
    }

    /// Every `step`th element of `bytes`, from `first` on.
    pub(super) fn widen(&self, bytes: &[u8], first: usize, step: usize) -> Result<Vec<f64>> {
        macro_rules! each {
            ($type:ty, $widen:expr) => {{
                let rows = bytes.as_chunks::<{ size_of::<$type>() }>().0.chunks_exact(step);
                rows.map(|row| $widen(<$type>::from_le_bytes(row[first]))).collect()
            }};
        }
        Ok(match self.element {
            Bool => each!(u8, |byte| f64::from(byte != 0)),
            U8 => each!(u8, f64::from),
            I8 => each!(i8, f64::from),
            U16 => each!(u16, f64::from),
            I16 => each!(i16, f64::from),
            U32 => each!(u32, f64::from),
            I32 => each!(i32, f64::from),
            U64 => each!(u64, |whole| whole as f64),
            I64 => each!(i64, |whole| whole as f64),
            F16 => each!(f16, f64::from),
            BF16 => each!(bf16, f64::from),
            F32 => each!(f32, f64::from),
            F64 => each!(f64, f64::from),
            other => bail!("elements of type {other} cannot be plotted"),
        })
    }
}
