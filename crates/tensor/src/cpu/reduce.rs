//! Sums, products, minima and maxima.
//!
//! A pass cuts the axis into segments and reduces each, and passes repeat until one value is left. No total
//! takes more than a few dozen values in a row, so the error of a sum grows as that of a pairwise one, and there
//! is parallel work for every shape. The segments depend on the shape alone, so a sum repeats bit for bit.

use std::ops::{Add, Mul};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use warpweft_kernels::{DType, Program, Reduction};
use warpweft_runtime::Result;

use super::{
    BLOCK,
    interpret::{Access, Interpreter, Prepared},
    math,
    output::Output,
    scratch::Scratch,
    simd::{fold, vectorized},
    threads::{self, GRAIN},
    wide,
};

/// How many blocks are added to one block of totals in a segment.
const DEPTH: usize = 64;

/// The loops of one reduction on one type, whose bits are a `B`.
struct Loops<B> {
    /// Reduces each of the equal rows of the values to one value of the output.
    rows: fn(&[B], &mut [B]),
    /// Combines the values into as many totals.
    merge: fn(&[B], &mut [B]),
    /// Reduces each plane of the values, whose rows are of the given length, to one row of the output.
    planes: fn(&mut [B], usize, &mut [B]),
}

macro_rules! loops {
    ($type:ty, $identity:expr, $combine:path) => {{
        #[inline(always)]
        fn merge<B: Pod>(values: &[B], totals: &mut [B]) {
            let values = cast_slice::<B, $type>(values);
            for (total, &value) in cast_slice_mut::<B, $type>(totals).iter_mut().zip(values) {
                *total = $combine(*total, value);
            }
        }
        Loops {
            rows: |values, out| {
                let rows = cast_slice::<_, $type>(values).chunks_exact(values.len() / out.len());
                vectorized!(for (row, total) in rows.zip(cast_slice_mut::<_, $type>(out)) {
                    *total = fold(row, $identity, |value| value, $combine);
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

pub(super) fn run(op: Reduction, input: &Program, shape: [usize; 3]) -> Result<Output> {
    use Reduction::{Max, Min, Product, Sum};
    let dtype = input.dtype().widened();
    if dtype.size() == 8 {
        let loops: Loops<u64> = match (op, dtype) {
            (Sum, DType::F64) => loops!(f64, 0.0, Add::add),
            (Product, DType::F64) => loops!(f64, 1.0, Mul::mul),
            (Min, DType::F64) => loops!(f64, f64::INFINITY, wide::min),
            (Max, DType::F64) => loops!(f64, f64::NEG_INFINITY, wide::max),
            (Sum, _) => loops!(i64, 0, i64::wrapping_add),
            (Product, _) => loops!(i64, 1, i64::wrapping_mul),
            (Min, _) => loops!(i64, i64::MAX, i64::min),
            (Max, _) => loops!(i64, i64::MIN, i64::max),
        };
        return reduce(op, loops, input, shape);
    }
    let loops: Loops<u32> = match (op, dtype) {
        (Sum, DType::F32) => loops!(f32, 0.0, Add::add),
        (Product, DType::F32) => loops!(f32, 1.0, Mul::mul),
        (Min, DType::F32) => loops!(f32, f32::INFINITY, math::min),
        (Max, DType::F32) => loops!(f32, f32::NEG_INFINITY, math::max),
        (Min, DType::I32) => loops!(i32, i32::MAX, i32::min),
        (Max, DType::I32) => loops!(i32, i32::MIN, i32::max),
        (Sum, _) => loops!(u32, 0, u32::wrapping_add),
        (Product, _) => loops!(u32, 1, u32::wrapping_mul),
        (Min, _) => loops!(u32, u32::MAX, u32::min),
        (Max, _) => loops!(u32, 0, u32::max),
    };
    reduce(op, loops, input, shape)
}

fn reduce<B: Pod + Send>(
    op: Reduction,
    loops: Loops<B>,
    input: &Program,
    [outer, len, inner]: [usize; 3],
) -> Result<Output> {
    let dtype = input.dtype().widened();
    if input.len == 0 {
        return Output::new(outer * inner, dtype);
    }
    let segment = len.min(if inner == 1 { BLOCK } else { (BLOCK / inner).max(1) * DEPTH });
    let pass = Pass { loops, len, inner, segment, segments: len.div_ceil(segment) };
    let count = outer * pass.segments * inner;
    let (mut out, prepared) = (Output::new(count, dtype)?, Prepared::new(input)?);

    let totals = prepared.grain().max(4 * GRAIN).div_ceil(segment);
    threads::for_chunks(out.elements_mut(), totals.next_multiple_of(inner.min(BLOCK)), &|start, out| {
        let access = if inner > BLOCK { Access::Scattered } else { Access::Sequential };
        let input = &mut prepared.interpreter(access);
        match len * inner <= BLOCK {
            true => pass.small_planes(input, start, out),
            false => pass.large_planes(input, start, out),
        }
    });
    match pass.segments {
        1 => Ok(out),
        left => run(op, &Program::reading(out.into_view([(count, 1)])?), [outer, left, inner]),
    }
}

/// Reduces `[outer, len, inner]` to `[outer, segments, inner]`. Its methods fill a part of that from `start`.
struct Pass<B> {
    loops: Loops<B>,
    len: usize,
    inner: usize,
    segment: usize,
    segments: usize,
}

impl<B: Pod> Pass<B> {
    /// Where a block holds whole planes.
    fn small_planes(&self, input: &mut Interpreter<'_>, start: usize, out: &mut [B]) {
        let &Self { len, inner, .. } = self;
        let (step, mut scratch) = (BLOCK / (len * inner) * inner, Scratch::new(2 * BLOCK));
        for (at, out) in (start..).step_by(step).zip(out.chunks_mut(step)) {
            if inner == 1 {
                (self.loops.rows)(cast_slice(input.values(at * len..(at + out.len()) * len)), out);
            } else {
                let values = &mut cast_slice_mut::<u32, B>(&mut scratch)[..out.len() * len];
                input.write_words(at * len, &[], cast_slice_mut(values));
                (self.loops.planes)(values, inner, out);
            }
        }
    }

    fn large_planes(&self, input: &mut Interpreter<'_>, mut start: usize, mut out: &mut [B]) {
        let (&Self { len, inner, segment, segments, .. }, mut scratch) = (self, Scratch::new(2 * BLOCK));
        while !out.is_empty() {
            let (line, column) = (start / inner, start % inner);
            let row = line % segments * segment;
            let (first, rows) = ((line / segments * len + row) * inner + column, segment.min(len - row));
            let (part, rest) = out.split_at_mut(out.len().min(inner - column).min(BLOCK));
            if inner == 1 {
                (self.loops.rows)(cast_slice(input.values(first..first + rows)), part);
            } else {
                // Narrow rows are taken several at a time, so that the vectors are full.
                let together = (BLOCK / inner).clamp(1, rows);
                let totals = &mut cast_slice_mut::<u32, B>(&mut scratch)[..together * part.len()];
                input.write_words(first, &[], cast_slice_mut(totals));
                for row in (together..rows).step_by(together) {
                    let at = first + row * inner;
                    (self.loops.merge)(
                        cast_slice(input.values(at..at + together.min(rows - row) * part.len())),
                        totals,
                    );
                }
                (self.loops.planes)(totals, part.len(), part);
            }
            (start, out) = (start + part.len(), rest);
        }
    }
}
