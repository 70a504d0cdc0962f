//! Matrix products: floats by the `gemm` crate, integers by plain loops.
//!
//! The sums are always written as `[batch, m, n]`, so that each thread owns a slice. Where the output's axes lie
//! in another order, the epilogue reads the sums through a view.

use std::cmp::Reverse;

use bytemuck::Pod;
use smallvec::SmallVec;
use warpweft_kernels::{DType, Product, Program, View};
use warpweft_runtime::{HostView, Result};

use super::{gather::on_host, map, number::Number, output::Output, simd::vectorized, threads};

/// About the number of multiplications that is worth a task of its own.
const TASK: usize = 1 << 20;

/// Sizes and strides.
type Axes = SmallVec<[(usize, usize); 5]>;

/// A factor in its widened type.
struct Operand<T> {
    values: HostView<T>,
    /// The batch axes, the outer axis and K.
    axes: Axes,
}

/// One matrix of an [`Operand`], or its rows from some row on. A row runs along K.
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a, T> {
    pub(super) values: &'a [T],
    pub(super) stride: usize,
    pub(super) k_stride: usize,
}

impl<T: Pod + Send + Sync> Operand<T> {
    /// `side_by_side` asks for neighbours along the outer axis to be neighbours in memory.
    fn new(product: &Product, side: usize, side_by_side: bool) -> Result<Self> {
        let (factor, outer) = (&product.factors[side], product.batch.len());
        let mut axes: Axes = product.batch.iter().map(|axis| (axis.size, axis.strides[side])).collect();
        axes.extend([([product.m, product.n][side], factor.stride), (product.k, factor.k_stride)]);
        if factor.dtype == product.dtype() && (!side_by_side || factor.stride == 1) {
            return Ok(Self { values: on_host(&product.reach(side)?)?, axes });
        }

        // The copy keeps the order of the axes in memory, and holds what is broadcast only once.
        let is_innermost = |axis: usize| side_by_side && axis == outer;
        let mut order: SmallVec<[usize; 5]> =
            (0..axes.len()).filter(|&axis| axes[axis].1 != 0 || is_innermost(axis)).collect();
        order.sort_by_key(|&axis| (is_innermost(axis), Reverse(axes[axis].1)));
        let view = View::new(
            factor.buffer.clone(),
            factor.dtype,
            factor.offset,
            order.iter().map(|&axis| axes[axis]),
        )?;
        let mut len = 1;
        for &axis in order.iter().rev() {
            axes[axis].1 = len;
            len *= axes[axis].0;
        }
        let widen = Program::reading(view).widened();
        Ok(Self { values: on_host(&map::run(&widen)?.into_buffer()?)?, axes })
    }

    /// Matrix `index` of the batch, from `row` on.
    fn matrix(&self, mut index: usize, row: usize) -> Matrix<'_, T> {
        let (batch, own) = self.axes.split_at(self.axes.len() - 2);
        let (stride, k_stride) = (own[0].1, own[1].1);
        let mut start = row * stride;
        for &(size, stride) in batch.iter().rev() {
            start += index % size * stride;
            index /= size;
        }
        Matrix { values: &self.values[start..], stride, k_stride }
    }
}

pub(super) fn run(product: &Product, epilogue: &Program) -> Result<Output> {
    let mut sums = Output::new(epilogue.len, product.dtype())?;
    if epilogue.len > 0 {
        match product.dtype() {
            DType::F32 if is_tiny(product) => multiply(product, sums.elements_mut::<f32>(), multiply_tiny),
            DType::F64 if is_tiny(product) => multiply(product, sums.elements_mut::<f64>(), multiply_tiny),
            DType::F32 => multiply(product, sums.elements_mut::<f32>(), multiply_floats),
            DType::F64 => multiply(product, sums.elements_mut::<f64>(), multiply_floats),
            _ => multiply(product, sums.elements_mut(), |factors, [_, n, k], out, _, _| {
                multiply_integers(factors, [n, k], out)
            }),
        }?;
        return finish(product, sums, epilogue);
    }
    Output::new(0, epilogue.dtype())
}

/// Multiplies two matrices of `[m, n, k]` into rows that are a given distance apart, on all threads or on one.
type Kernel<T> = fn([Matrix<'_, T>; 2], [usize; 3], &mut [T], usize, bool);

fn multiply<T: Pod + Send + Sync>(product: &Product, sums: &mut [T], kernel: Kernel<T>) -> Result<()> {
    let (&Product { m, n, k, .. }, floats) = (product, product.dtype().is_float());
    let dots = product.factors.iter().all(|factor| factor.k_stride == 1);
    let (a, b) = (Operand::new(product, 0, false)?, Operand::new(product, 1, !floats && !dots)?);

    // `gemm` shares one product among threads well, unless a factor is a vector. Whole products share better.
    let is_vector = m == 1 || n == 1;
    let shares_each = floats
        && !is_tiny(product)
        && !is_vector
        && (m * n).saturating_mul(k) >= 4 * TASK
        && product.matrices() < 4 * threads::count();
    let chunk = match (shares_each, floats) {
        (true, _) => sums.len(),
        // Each element of the matrix is used once, so memory sets the pace.
        _ if is_vector => (TASK / 4 / k).max(1).next_multiple_of(if m * n > 256 { 256 } else { m * n }),
        _ if is_tiny(product) => (TASK / 16 / k).next_multiple_of(n),
        (_, true) => (TASK / k).max(1).next_multiple_of(m * n),
        (_, false) => (TASK / k).max(1).next_multiple_of(n),
    };
    threads::for_chunks(sums, chunk, &|mut start, mut sums| {
        while !sums.is_empty() {
            let (index, row, column) = (start / (m * n), start / n % m, start % n);
            let columns = sums.len().min(n - column);
            let rows = (sums.len() / columns).min(m - row);
            let (part, rest) = sums.split_at_mut(rows * columns);
            let factors = [a.matrix(index, row), b.matrix(index, column)];
            kernel(factors, [rows, columns, k], part, columns, shares_each);
            (start, sums) = (start + part.len(), rest);
        }
    });
    Ok(())
}

/// Whether the right factor is so small that plain loops are done before `gemm` has begun.
fn is_tiny(product: &Product) -> bool {
    product.n <= 4 && product.k <= 8
}

/// The [`Kernel`] for those.
fn multiply_tiny<T: Number>(
    [a, b]: [Matrix<'_, T>; 2],
    [_, n, k]: [usize; 3],
    out: &mut [T],
    _: usize,
    _: bool,
) {
    let mut right = [[T::zeroed(); 4]; 8];
    for (depth, right) in right[..k].iter_mut().enumerate() {
        (0..n).for_each(|column| right[column] = b.values[column * b.stride + depth * b.k_stride]);
    }
    for (row, out) in out.chunks_exact_mut(n).enumerate() {
        let mut sums = [T::zeroed(); 4];
        for (depth, right) in right[..k].iter().enumerate() {
            let left = a.values[row * a.stride + depth * a.k_stride];
            sums = std::array::from_fn(|column| sums[column].plus(left.times(right[column])));
        }
        // A fixed count, or this would be a call to `memcpy`.
        (0..4).filter(|&column| column < n).for_each(|column| out[column] = sums[column]);
    }
}

/// The [`Kernel`] of f32 and f64.
#[allow(unsafe_code, reason = "`gemm` takes pointers")]
pub(super) fn multiply_floats<T: Pod + From<f32>>(
    [a, b]: [Matrix<'_, T>; 2],
    [m, n, k]: [usize; 3],
    out: &mut [T],
    pitch: usize,
    parallel: bool,
) {
    let holds = |matrix: Matrix<'_, T>, rows: usize| {
        let last =
            (rows - 1).saturating_mul(matrix.stride).saturating_add((k - 1).saturating_mul(matrix.k_stride));
        last < matrix.values.len()
    };
    assert!(
        m.min(n).min(k) > 0
            && holds(a, m)
            && holds(b, n)
            && n <= pitch
            && (m - 1).saturating_mul(pitch).saturating_add(n) <= out.len()
    );
    // An axis of one element may have any stride, and `gemm` picks its fast paths by strides of 1.
    let step = |size: usize, stride: usize| if size == 1 { 1 } else { stride as isize };
    let parallelism = match parallel {
        #[cfg(not(target_family = "wasm"))]
        true => gemm::Parallelism::Rayon(0),
        _ => gemm::Parallelism::None,
    };
    // SAFETY: by the assertion, every element that the sizes and strides reach lies in its slice, so the strides
    // fit an `isize` too. `out` is borrowed exclusively, and its elements have
    // an address each.
    unsafe {
        gemm::gemm(
            m,
            n,
            k,
            out.as_mut_ptr(),
            1,
            pitch as isize,
            false,
            a.values.as_ptr(),
            step(k, a.k_stride),
            if m == 1 { 0 } else { a.stride as isize },
            b.values.as_ptr(),
            if n == 1 { 0 } else { b.stride as isize },
            step(k, b.k_stride),
            T::from(0.0),
            T::from(1.0),
            false,
            false,
            false,
            parallelism,
        );
    }
}

/// Adds the products to `out`. Either both factors are contiguous along K, or `b` is along N.
fn multiply_integers([a, b]: [Matrix<'_, u32>; 2], [n, k]: [usize; 2], out: &mut [u32]) {
    let dots = a.k_stride == 1 && b.k_stride == 1;
    vectorized!(for (row, out) in out.chunks_exact_mut(n).enumerate() {
        let left = &a.values[row * a.stride..];
        if dots {
            for (column, sum) in out.iter_mut().enumerate() {
                for (x, y) in left[..k].iter().zip(&b.values[column * b.stride..][..k]) {
                    *sum = sum.wrapping_add(x.wrapping_mul(*y));
                }
            }
        } else {
            for depth in 0..k {
                let x = left[depth * a.k_stride];
                for (sum, y) in out.iter_mut().zip(&b.values[depth * b.k_stride..][..n]) {
                    *sum = sum.wrapping_add(x.wrapping_mul(*y));
                }
            }
        }
    });
}

/// Passes `sums` through `epilogue`, in the output's order.
fn finish(product: &Product, sums: Output, epilogue: &Program) -> Result<Output> {
    // Each axis's stride in the output, its size, and its stride in the sums; innermost first.
    let (mut axes, mut stride) = (SmallVec::<[_; 4]>::new(), product.n);
    let batch = product.batch.iter().rev().map(|axis| (axis.out_stride, axis.size));
    for (out_stride, size) in [(product.out_stride, product.m)].into_iter().chain(batch) {
        axes.push((out_stride, size, stride));
        stride *= size;
    }
    let in_order = axes.iter().all(|&(out_stride, size, stride)| size == 1 || out_stride == stride);

    if in_order {
        return map::finish(sums, product.dtype(), epilogue);
    }
    axes.sort_unstable_by_key(|&axis| Reverse(axis));
    let axes = axes.into_iter().map(|(_, size, stride)| (size, stride)).chain([(product.n, 1)]);
    map::run(&epilogue.finishing(sums.into_view(axes)?))
}
