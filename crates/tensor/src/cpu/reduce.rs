//! Sums, minima and maxima.
//!
//! A pass cuts the axis into segments and reduces each, and passes repeat until one value is left. No total
//! takes more than a few dozen values in a row, so the error of a sum grows as that of a pairwise one, and there
//! is parallel work for every shape. The segments depend on the shape alone, so a sum repeats bit for bit.

use bytemuck::cast_slice;
use warpweft_kernels::{DType, Program, Reduction};
use warpweft_runtime::Result;

use super::{
    BLOCK,
    interpret::{Access, Interpreter, Prepared},
    map, math,
    output::Output,
    scratch::Scratch,
    simd::{Word, fold, vectorized},
    threads::{self, GRAIN},
};

/// How many blocks are added to one block of totals in a segment.
const DEPTH: usize = 64;

/// The loops of one reduction on one type.
struct Loops {
    /// Reduces each of the equal rows of the values to one word of the output.
    rows: fn(&[u32], &mut [u32]),
    /// Combines the values into as many totals.
    merge: fn(&[u32], &mut [u32]),
    /// Reduces each plane of the values, whose rows are of the given length, to one row of the output.
    planes: fn(&mut [u32], usize, &mut [u32]),
}

macro_rules! loops {
    ($type:ty, $identity:expr, $combine:path) => {{
        #[inline(always)]
        fn merge(values: &[u32], totals: &mut [u32]) {
            for (total, &value) in totals.iter_mut().zip(values) {
                *total = $combine(<$type>::from_word(*total), <$type>::from_word(value)).to_word();
            }
        }
        Loops {
            rows: |values, out| {
                let rows = cast_slice::<u32, $type>(values).chunks_exact(values.len() / out.len());
                vectorized!(for (row, total) in rows.zip(out) {
                    *total = fold(row, $identity, |value| value, $combine).to_word();
                })
            },
            merge: |values, totals| vectorized!(merge(values, totals)),
            planes: |values, inner, out| {
                let len = values.len() / out.len();
                vectorized!(for (plane, out) in
                    values.chunks_exact_mut(len * inner).zip(out.chunks_exact_mut(inner))
                {
                    let mut rows = len;
                    while rows > 1 {
                        let (kept, folded) = plane[..rows * inner].split_at_mut(rows.div_ceil(2) * inner);
                        merge(folded, kept);
                        rows = rows.div_ceil(2);
                    }
                    out.copy_from_slice(&plane[..inner]);
                })
            },
        }
    }};
}

impl Loops {
    fn new(op: Reduction, dtype: DType) -> Self {
        match (op, dtype) {
            (Reduction::Sum, DType::F32) => loops!(f32, 0.0, std::ops::Add::add),
            (Reduction::Sum, _) => loops!(u32, 0, u32::wrapping_add),
            (Reduction::Min, DType::F32) => loops!(f32, f32::INFINITY, math::min),
            (Reduction::Min, DType::I32) => loops!(i32, i32::MAX, i32::min),
            (Reduction::Min, _) => loops!(u32, u32::MAX, u32::min),
            (Reduction::Max, DType::F32) => loops!(f32, f32::NEG_INFINITY, math::max),
            (Reduction::Max, DType::I32) => loops!(i32, i32::MIN, i32::max),
            (Reduction::Max, _) => loops!(u32, 0, u32::max),
        }
    }
}

pub(super) fn run(op: Reduction, input: &Program, [outer, len, inner]: [usize; 3]) -> Result<Output> {
    let dtype = input.dtype().widened();
    if input.len == 0 {
        return Output::new(outer * inner, dtype);
    }
    let segment = len.min(if inner == 1 { BLOCK } else { (BLOCK / inner).max(1) * DEPTH });
    let pass = Pass { loops: Loops::new(op, dtype), len, inner, segment, segments: len.div_ceil(segment) };
    let count = outer * pass.segments * inner;
    let (mut out, prepared) = (Output::new(count, dtype)?, Prepared::new(input)?);

    let totals = prepared.grain().max(4 * GRAIN).div_ceil(segment);
    threads::for_chunks(&mut out.words, totals.next_multiple_of(inner.min(BLOCK)), &|start, out| {
        let access = if inner > BLOCK { Access::Scattered } else { Access::Sequential };
        let input = &mut prepared.interpreter(access);
        match len * inner <= BLOCK {
            true => pass.small_planes(input, start, out),
            false => pass.large_planes(input, start, out),
        }
    });
    match pass.segments {
        1 => Ok(out),
        left => run(op, &map::reading(out.into_view([(count, 1)])?, count), [outer, left, inner]),
    }
}

/// Reduces `[outer, len, inner]` to `[outer, segments, inner]`. Its methods fill a part of that from `start`.
struct Pass {
    loops: Loops,
    len: usize,
    inner: usize,
    segment: usize,
    segments: usize,
}

impl Pass {
    /// Where a block holds whole planes.
    fn small_planes(&self, input: &mut Interpreter<'_>, start: usize, out: &mut [u32]) {
        let &Self { len, inner, .. } = self;
        let (step, mut scratch) = (BLOCK / (len * inner) * inner, Scratch::new(BLOCK));
        for (at, out) in (start..).step_by(step).zip(out.chunks_mut(step)) {
            if inner == 1 {
                (self.loops.rows)(input.values(at * len..(at + out.len()) * len), out);
            } else {
                let values = &mut scratch[..out.len() * len];
                input.write_words(at * len, &[], values);
                (self.loops.planes)(values, inner, out);
            }
        }
    }

    fn large_planes(&self, input: &mut Interpreter<'_>, mut start: usize, mut out: &mut [u32]) {
        let (&Self { len, inner, segment, segments, .. }, mut scratch) = (self, Scratch::new(BLOCK));
        while !out.is_empty() {
            let (line, column) = (start / inner, start % inner);
            let row = line % segments * segment;
            let (first, rows) = ((line / segments * len + row) * inner + column, segment.min(len - row));
            let (part, rest) = out.split_at_mut(out.len().min(inner - column).min(BLOCK));
            if inner == 1 {
                (self.loops.rows)(input.values(first..first + rows), part);
            } else {
                // Narrow rows are taken several at a time, so that the vectors are full.
                let together = (BLOCK / inner).clamp(1, rows);
                let totals = &mut scratch[..together * part.len()];
                input.write_words(first, &[], totals);
                for row in (together..rows).step_by(together) {
                    let at = first + row * inner;
                    (self.loops.merge)(input.values(at..at + together.min(rows - row) * part.len()), totals);
                }
                (self.loops.planes)(totals, part.len(), part);
            }
            (start, out) = (start + part.len(), rest);
        }
    }
}
