//! Reading runs of a view's elements as words.

use std::ops::Range;

use bytemuck::{Pod, cast_slice};
use half::{bf16, f16};
use smallvec::SmallVec;
use warpweft_kernels::{Axis, DType, View};
use warpweft_runtime::{Buffer, Error, HostView, Result};

use super::{output::widen_half, scratch::Scratch, simd::vectorized};

/// The rows of a [`Panel`]: the words in a cache line.
const PANEL_ROWS: usize = 16;

/// The elements of `buffer`, which is on the host.
pub(super) fn on_host<T: Pod + Send + Sync>(buffer: &Buffer<u8>) -> Result<HostView<T>> {
    buffer.cast()?.host_view()?.ok_or_else(|| Error::Invalid("the CPU cannot read data on a GPU".into()))
}

enum Elements {
    Words(HostView<u32>),
    /// Read as words, through an innermost axis of two.
    Pairs(HostView<u64>),
    Halves(HostView<f16>),
    Brains(HostView<bf16>),
    Bytes(HostView<u8>),
    Bools(HostView<u8>),
}

/// A view whose elements are at hand. Its positions and lengths count words.
pub(super) struct Source {
    elements: Elements,
    /// At least one.
    axes: SmallVec<[Axis; 4]>,
    /// If the view is transposed: the axis that is contiguous in memory, and the elements in one step of it.
    transposed: Option<(usize, usize)>,
}

/// Some rows of a transposed view, in order.
///
/// Reading one row would use a single element of each cache line, and lose the line before the next row came to
/// it. So the rows that share those lines are read together.
#[derive(Default)]
pub(super) struct Panel {
    words: Scratch,
    rows: Range<usize>,
}

impl Source {
    pub(super) fn new(view: &View) -> Result<Self> {
        let elements = match view.dtype() {
            DType::Bool => Elements::Bools(on_host(view.buffer())?),
            DType::F16 => Elements::Halves(on_host(view.buffer())?),
            DType::BF16 => Elements::Brains(on_host(view.buffer())?),
            DType::U8 => Elements::Bytes(on_host(view.buffer())?),
            DType::I64 | DType::F64 => Elements::Pairs(on_host(view.buffer())?),
            _ => Elements::Words(on_host(view.buffer())?),
        };
        let mut axes = SmallVec::<[Axis; 4]>::from_slice(view.axes());
        if axes.is_empty() {
            axes.push(Axis { size: 1, stride: 1 });
        }
        if let Elements::Pairs(_) = elements {
            axes.iter_mut().for_each(|axis| axis.stride *= 2);
            match axes.last_mut() {
                Some(last) if last.stride == 2 => *last = Axis { size: 2 * last.size, stride: 1 },
                _ => axes.push(Axis { size: 2, stride: 1 }),
            }
        }
        let transposed = axes
            .iter()
            .rposition(|axis| axis.stride == 1)
            .map(|at| (at, axes[at + 1..].iter().fold(1, |len, axis| axis.size.saturating_mul(len))))
            .filter(|(_, row)| (64..=1 << 16).contains(row) && axes[axes.len() - 1].stride >= PANEL_ROWS);
        Ok(Self { elements, axes, transposed })
    }

    /// How many elements are best read by one thread in one go.
    pub(super) fn grain(&self) -> usize {
        self.transposed.map_or(1, |(_, row)| row * PANEL_ROWS)
    }

    fn address(&self, mut index: usize) -> usize {
        let mut address = 0;
        for axis in self.axes[1..].iter().rev() {
            address += index % axis.size * axis.stride;
            index /= axis.size;
        }
        address + index * self.axes[0].stride
    }

    /// The `len` elements from `start`, if they lie in memory as the words wanted.
    pub(super) fn borrow(&self, start: usize, len: usize) -> Option<&[u32]> {
        let words: &[u32] = match &self.elements {
            Elements::Words(words) => words,
            Elements::Pairs(pairs) => cast_slice(pairs),
            _ => return None,
        };
        match &self.axes[..] {
            [Axis { stride: 1, .. }] => Some(&words[start..][..len]),
            [.., Axis { stride: 1, size }] if start % size + len <= *size => {
                Some(&words[self.address(start)..][..len])
            }
            _ => None,
        }
    }

    /// Fills `out` with the elements from `start`. A caller that reads on from there lends a `panel`.
    pub(super) fn read(&self, mut start: usize, mut out: &mut [u32], panel: Option<&mut Panel>) {
        let (Some((axis, len)), Some(panel)) = (self.transposed, panel) else {
            return self.read_runs(start, out);
        };
        // Rows a power of two apart would compete for one set of the cache.
        let pitch = len + PANEL_ROWS;
        while !out.is_empty() {
            let (row, column) = (start / len, start % len);
            if !panel.rows.contains(&row) {
                if panel.words.is_empty() {
                    panel.words = Scratch::new(PANEL_ROWS * pitch);
                }
                let size = self.axes[axis].size;
                panel.rows = row..row + PANEL_ROWS.min(size - row % size);
                self.transpose(row * len, len, &mut panel.words[..panel.rows.len() * pitch], pitch);
            }
            let (part, rest) = out.split_at_mut(out.len().min(len - column));
            part.copy_from_slice(&panel.words[(row - panel.rows.start) * pitch + column..][..part.len()]);
            (start, out) = (start + part.len(), rest);
        }
    }

    /// Fills the rows of `out`, which are `pitch` apart, with `len` elements each from `start` on.
    fn transpose(&self, start: usize, len: usize, out: &mut [u32], pitch: usize) {
        let (Axis { size, stride }, rows) = (self.axes[self.axes.len() - 1], out.len() / pitch);
        let mut tile = [[0; PANEL_ROWS]; PANEL_ROWS];
        for run in (0..len).step_by(size) {
            let address = self.address(start + run);
            for column in (0..size).step_by(PANEL_ROWS) {
                let columns = PANEL_ROWS.min(size - column);
                let lines = (column..column + columns).map(|column| address + column * stride).zip(&mut tile);
                match &self.elements {
                    Elements::Words(words) if rows == PANEL_ROWS => {
                        let words = &**words;
                        lines.for_each(|(at, line)| line.copy_from_slice(&words[at..][..PANEL_ROWS]));
                    }
                    _ => lines.for_each(|(at, line)| self.copy_runs(at, 1, &mut line[..rows], (rows, 0))),
                }
                for (row, out) in out.chunks_exact_mut(pitch).take(PANEL_ROWS).enumerate() {
                    let out = &mut out[run + column..][..columns];
                    // A known length lets the compiler unroll.
                    match out.first_chunk_mut::<PANEL_ROWS>() {
                        Some(out) => *out = std::array::from_fn(|column| tile[column][row]),
                        None => out.iter_mut().zip(&tile).for_each(|(word, line)| *word = line[row]),
                    }
                }
            }
        }
    }

    /// Reads a plane of the last two axes at a time, so that short rows cost no divisions.
    fn read_runs(&self, mut start: usize, mut out: &mut [u32]) {
        let (last, outer) = match self.axes[..] {
            [.., outer, last] => (last, outer),
            _ => (self.axes[0], Axis { size: 1, stride: 0 }),
        };
        while !out.is_empty() {
            let len = match start % last.size {
                0 => (outer.size - start / last.size % outer.size) * last.size,
                column => last.size - column,
            };
            let (part, rest) = out.split_at_mut(out.len().min(len));
            self.copy_runs(self.address(start), last.stride, part, (last.size, outer.stride));
            (start, out) = (start + part.len(), rest);
        }
    }

    /// Fills `out` with runs of elements `stride` apart. `runs` is their length and the distance between them.
    fn copy_runs(&self, address: usize, stride: usize, out: &mut [u32], runs: (usize, usize)) {
        match &self.elements {
            Elements::Words(words) => widen(&words[address..], stride, out, runs, |word| word),
            Elements::Pairs(pairs) => {
                widen(&cast_slice::<u64, u32>(pairs)[address..], stride, out, runs, |word| word)
            }
            Elements::Brains(halves) => {
                widen(&halves[address..], stride, out, runs, |half| u32::from(half.to_bits()) << 16)
            }
            Elements::Bytes(bytes) => widen(&bytes[address..], stride, out, runs, u32::from),
            Elements::Bools(bools) => {
                widen(&bools[address..], stride, out, runs, |byte| u32::from(byte != 0))
            }
            Elements::Halves(halves) => {
                widen(&halves[address..], stride, out, runs, |half| widen_half(half.to_bits()).to_bits());
            }
        }
    }
}

fn widen<T: Copy>(
    elements: &[T],
    stride: usize,
    out: &mut [u32],
    (len, distance): (usize, usize),
    word: impl Fn(T) -> u32,
) {
    vectorized!(for (run, out) in out.chunks_mut(len).enumerate() {
        let elements = &elements[run * distance..];
        match stride {
            0 => out.fill(word(elements[0])),
            1 => out.iter_mut().zip(elements).for_each(|(out, &element)| *out = word(element)),
            _ => out.iter_mut().enumerate().for_each(|(at, out)| *out = word(elements[at * stride])),
        }
    });
}
