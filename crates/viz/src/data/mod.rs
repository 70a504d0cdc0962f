//! Columns of numbers, wherever they are.

mod host;
mod stream;

use std::{fmt, ops::Range};

use bytemuck::Pod;
pub(crate) use host::{BLOCK, Column, on_host};
pub use stream::{Sink, Stream};
use warpweft_runtime::{Buffer, Gpu};
use warpweft_shaders::viz::Element;

use crate::{Result, error::require};

/// A type of element that can be plotted: every integer up to 64 bits, `f32`, `f64`, and `half`'s `f16` and `bf16`.
pub trait Number: Pod + Send + Sync + sealed::Sealed {}

#[allow(unreachable_pub, reason = "a sealed trait is public but cannot be named")]
mod sealed {
    pub trait Sealed {
        const ELEMENT: super::Element;
    }
}

macro_rules! numbers {
    ($($type:ty: $element:expr),*) => {$(
        impl sealed::Sealed for $type {
            const ELEMENT: Element = {
                use Element::*;
                $element
            };
        }
        impl Number for $type {}
    )*};
}
numbers!(u8: U8, u16: U16, u32: U32, u64: U64, i8: I8, i16: I16, i32: I32, i64: I64);
numbers!(usize: if usize::BITS == 64 { U64 } else { U32 }, isize: if isize::BITS == 64 { I64 } else { I32 });
numbers!(half::f16: F16, half::bf16: Bf16, f32: F32, f64: F64);

/// Numbers to plot: a slice, a `Vec`, a [`Buffer`] or a column of a [`Stream`]. Nothing is copied to make one.
///
/// Each element counts as the nearest `f64`. NaN and the infinities are missing values. A GPU reads a slice afresh for
/// each picture; a `Vec` or a buffer stays there, if it takes at most a quarter of the memory budget.
#[derive(Clone)]
pub struct Data<'a>(pub(crate) Source<'a>);

#[derive(Clone)]
pub(crate) enum Source<'a> {
    Slice(Element, &'a [u8]),
    Buffer(Element, Buffer<u8>),
    /// This number and those after it, for as long as the other columns last.
    Indices(u64),
    Stream(Stream<'a>, usize),
}

impl<'a, T: Number> From<&'a [T]> for Data<'a> {
    fn from(slice: &'a [T]) -> Self {
        Self(Source::Slice(T::ELEMENT, bytemuck::cast_slice(slice)))
    }
}

impl<'a, T: Number> From<&'a Vec<T>> for Data<'a> {
    fn from(vec: &'a Vec<T>) -> Self {
        vec.as_slice().into()
    }
}

impl<'a, T: Number, const N: usize> From<&'a [T; N]> for Data<'a> {
    fn from(array: &'a [T; N]) -> Self {
        array.as_slice().into()
    }
}

impl<T: Number> From<Vec<T>> for Data<'_> {
    fn from(vec: Vec<T>) -> Self {
        Buffer::from_vec(vec).into()
    }
}

impl<T: Number> From<&Buffer<T>> for Data<'_> {
    fn from(buffer: &Buffer<T>) -> Self {
        Self(Source::Buffer(T::ELEMENT, buffer.cast().expect("anything divides into bytes")))
    }
}

impl<T: Number> From<Buffer<T>> for Data<'_> {
    fn from(buffer: Buffer<T>) -> Self {
        (&buffer).into()
    }
}

impl fmt::Debug for Data<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.len(), self.element()) {
            (Some(len), Some(element)) => write!(f, "Data({len} of {element:?})"),
            _ => f.write_str("Data(a stream)"),
        }
    }
}

impl Data<'_> {
    pub(crate) const INDICES: Self = Self(Source::Indices(0));

    pub(crate) fn element(&self) -> Option<Element> {
        match self.0 {
            Source::Slice(element, _) | Source::Buffer(element, _) => Some(element),
            Source::Indices(_) => Some(Element::Index),
            Source::Stream(..) => None,
        }
    }

    pub(crate) fn bytes(&self) -> Option<u64> {
        match &self.0 {
            Source::Slice(_, bytes) => Some(bytes.len() as u64),
            Source::Buffer(_, buffer) => Some(buffer.len()),
            Source::Indices(_) | Source::Stream(..) => None,
        }
    }

    pub(crate) fn len(&self) -> Option<u64> {
        Some(self.bytes()? / self.element()?.size() as u64)
    }

    /// The device that holds it.
    pub(crate) fn gpu(&self) -> Option<Gpu> {
        if let Source::Buffer(_, buffer) = &self.0 { buffer.gpu() } else { None }
    }

    /// These elements of a column that is no stream.
    pub(crate) fn part(&self, Range { start, end }: Range<u64>) -> Result<Self> {
        let size = self.element().map_or(0, Element::size) as u64;
        Ok(Self(match &self.0 {
            Source::Slice(element, bytes) => {
                Source::Slice(*element, &bytes[(start * size) as usize..(end * size) as usize])
            }
            Source::Buffer(element, buffer) => {
                Source::Buffer(*element, buffer.slice(start * size..end * size)?)
            }
            Source::Indices(first) => Source::Indices(first + start),
            Source::Stream(..) => unreachable!("a stream comes in parts of its own"),
        }))
    }
}

/// The length that `columns` share, unless they are a stream's. Their `names` are for the error.
pub(crate) fn common_len(columns: &[&Data], names: &[&str]) -> Result<Option<u64>> {
    let mut named = columns.iter().zip(names).filter(|(data, _)| !matches!(data.0, Source::Indices(_)));
    let Some((first, first_name)) = named.next() else { return Ok(Some(0)) };
    for (data, name) in named {
        if let (Some(ours), Some(theirs)) = (first.len(), data.len()) {
            require!(ours == theirs, "{first_name} has {ours} values, but {name} has {theirs}");
            continue;
        }
        require!(
            matches!((&first.0, &data.0), (Source::Stream(a, _), Source::Stream(b, _)) if a.is(b)),
            "{first_name} and {name} must be columns of one stream, or both in memory"
        );
    }
    Ok(first.len())
}

/// Takes some rows of the columns, none of which is a stream, and their numbers.
pub(crate) type Visit<'v> = &'v mut dyn FnMut(Range<u64>, &[Data]) -> Result<()>;

/// Shows all rows of `columns`, which have a [`common_len`], to `visit` in order, and counts them.
pub(crate) fn for_each_part(columns: &[&Data], visit: Visit) -> Result<u64> {
    let stream = columns.iter().find_map(|data| match &data.0 {
        Source::Stream(stream, _) => Some(stream),
        _ => None,
    });
    if let Some(stream) = stream {
        return stream.play(columns, visit);
    }
    let len = columns.iter().find_map(|data| data.len()).unwrap_or(0);
    if len > 0 {
        visit(0..len, &columns.iter().map(|&data| data.clone()).collect::<Vec<_>>())?;
    }
    Ok(len)
}

/// Cuts `range` into runs of `step`, which is not 0.
pub(crate) fn runs(range: Range<u64>, step: u64) -> impl Iterator<Item = Range<u64>> {
    let Range { start, end } = range;
    (0..(end - start).div_ceil(step)).map(move |run| start + run * step..end.min(start + (run + 1) * step))
}
