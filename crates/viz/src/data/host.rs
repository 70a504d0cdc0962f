//! Reading columns on the CPU, as doubles.

use std::ops::Range;

use half::{bf16, f16};
use warpweft_runtime::{Buffer, HostView};
use warpweft_shaders::viz::Element;

use super::{Data, Source, for_each_part, runs};
use crate::Result;

/// The doubles that are worked on at a time. A few such blocks fit in the first cache.
pub(crate) const BLOCK: usize = 512;
/// The rows that are fetched from a GPU at a time.
const FETCHED_ROWS: u64 = 1 << 21;

/// A run of elements in the host's memory.
#[derive(Clone, Copy)]
pub(crate) struct Column<'c> {
    pub(crate) element: Element,
    bytes: &'c [u8],
    /// If the elements are indices, the first.
    first: u64,
    pub(crate) len: usize,
}

impl<'c> Column<'c> {
    pub(crate) fn of(doubles: &'c [f64]) -> Self {
        Self { element: Element::F64, bytes: bytemuck::cast_slice(doubles), first: 0, len: doubles.len() }
    }

    /// Fills `out` with the elements from `start` on. It is inlined so that it has its caller's vector instructions.
    #[inline(always)]
    pub(crate) fn load(&self, start: usize, out: &mut [f64]) {
        macro_rules! widen {
            ($type:ty, $to:expr) => {{
                let (elements, _) = self.bytes.as_chunks::<{ size_of::<$type>() }>();
                let elements = &elements[start..start + out.len()];
                for (out, &bytes) in out.iter_mut().zip(elements) {
                    *out = $to(<$type>::from_ne_bytes(bytes));
                }
            }};
        }
        match self.element {
            Element::U8 => widen!(u8, f64::from),
            Element::U16 => widen!(u16, f64::from),
            Element::U32 => widen!(u32, f64::from),
            Element::U64 => widen!(u64, |n| n as f64),
            Element::I8 => widen!(i8, f64::from),
            Element::I16 => widen!(i16, f64::from),
            Element::I32 => widen!(i32, f64::from),
            Element::I64 => widen!(i64, |n| n as f64),
            Element::F16 => widen!(f16, f64::from),
            Element::Bf16 => widen!(bf16, f64::from),
            Element::F32 => widen!(f32, f64::from),
            Element::F64 => widen!(f64, f64::from),
            Element::Index => {
                out.iter_mut().zip(self.first + start as u64..).for_each(|(out, index)| *out = index as f64);
            }
        }
    }

    /// The least and the greatest of the floats in `range`, if all are finite. It reads them where they lie.
    #[inline(always)]
    pub(crate) fn finite_extremes(&self, range: Range<usize>) -> Option<[f64; 2]> {
        macro_rules! extremes {
            ($type:ty, $lanes:literal) => {{
                let (groups, rest) =
                    self.bytes.as_chunks::<{ size_of::<$type>() }>().0[range].as_chunks::<$lanes>();
                let (mut lows, mut highs) = ([<$type>::INFINITY; $lanes], [<$type>::NEG_INFINITY; $lanes]);
                let mut zeros = [0.0; $lanes];
                for group in groups {
                    for lane in 0..$lanes {
                        let value = <$type>::from_ne_bytes(group[lane]);
                        lows[lane] = if value < lows[lane] { value } else { lows[lane] };
                        highs[lane] = if value > highs[lane] { value } else { highs[lane] };
                        // It turns to NaN at a value that is not finite.
                        zeros[lane] += value * 0.0;
                    }
                }
                let (lows, highs, zeros) = std::hint::black_box((lows, highs, zeros));
                let ends = [
                    lows.into_iter().fold(lows[0], <$type>::min),
                    highs.into_iter().fold(highs[0], <$type>::max),
                ];
                (rest.is_empty() && zeros == [0.0; $lanes]).then(|| ends.map(f64::from))
            }};
        }
        match self.element {
            Element::F32 => extremes!(f32, 32),
            Element::F64 => extremes!(f64, 16),
            _ => None,
        }
    }

    /// Asks for the elements of `range` to be brought to the cache. A block is too short a run for the processor to
    /// do that by itself.
    #[inline(always)]
    pub(crate) fn prefetch(&self, range: Range<usize>) {
        let size = self.bytes.len().checked_div(self.len).unwrap_or(0);
        let _lines = self.bytes.get(range.start * size..range.end * size).unwrap_or_default().chunks(64);
        #[cfg(target_arch = "x86_64")]
        if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
            _lines.for_each(|line| {
                sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(line.as_ptr().cast())
            });
        }
    }

    pub(crate) fn get(&self, index: usize) -> f64 {
        let mut one = [0.0];
        self.load(index, &mut one);
        one[0]
    }
}

#[cfg(not(target_family = "wasm"))]
fn fetch(buffer: &Buffer<u8>) -> Result<HostView<u8>> {
    Ok(Buffer::from_vec(buffer.to_vec()?).host_view()?.expect("a vector is on the host"))
}

#[cfg(target_family = "wasm")]
fn fetch(_: &Buffer<u8>) -> Result<HostView<u8>> {
    Err(crate::Error::Invalid(
        "in a browser the CPU cannot plot data that only a GPU has; read it first".into(),
    ))
}

/// Shows all rows of `columns` to `visit` in order, each run with the number of its first row, and counts them.
pub(crate) fn on_host(columns: &[&Data], mut visit: impl FnMut(u64, &[Column]) -> Result<()>) -> Result<u64> {
    for_each_part(columns, &mut |rows, parts| {
        let mut step = u64::from(u32::MAX);
        for part in parts {
            if matches!(&part.0, Source::Buffer(_, buffer) if buffer.host_view()?.is_none()) {
                step = FETCHED_ROWS;
            }
        }
        for run in runs(0..rows.end - rows.start, step) {
            let parts = parts.iter().map(|part| part.part(run.clone())).collect::<Result<Vec<_>>>()?;
            let hold = |part: &Data| match &part.0 {
                Source::Buffer(_, buffer) => buffer.host_view()?.map_or_else(|| fetch(buffer), Ok).map(Some),
                _ => Ok(None),
            };
            let held = parts.iter().map(hold).collect::<Result<Vec<_>>>()?;
            let indices =
                Column { element: Element::Index, bytes: &[], first: 0, len: (run.end - run.start) as usize };
            let columns = parts.iter().zip(&held).map(|(part, held)| match part.0 {
                Source::Slice(element, bytes) => Column { element, bytes, ..indices },
                Source::Buffer(element, _) => {
                    Column { element, bytes: held.as_deref().unwrap_or(&[]), ..indices }
                }
                Source::Indices(first) => Column { first, ..indices },
                Source::Stream(..) => unreachable!("a part is no stream"),
            });
            visit(rows.start + run.start, &columns.collect::<Vec<_>>())?;
        }
        Ok(())
    })
}
