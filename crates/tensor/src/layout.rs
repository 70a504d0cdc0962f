//! Shapes, strides and offsets: the arithmetic of views.

use smallvec::SmallVec;

use crate::{Result, error::invalid};

pub(crate) type Dims = SmallVec<[usize; 4]>;

/// The most axes that a tensor has.
pub(crate) const MAX_RANK: usize = 32;

/// How a tensor's indices map to the elements of its storage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub(crate) shape: Dims,
    pub(crate) strides: Dims,
    pub(crate) offset: usize,
}

/// Refuses a shape whose rank or size is beyond any device, so that no later product of its sizes overflows.
pub(crate) fn check_shape(op: &'static str, shape: &[usize]) -> Result<()> {
    if shape.len() > MAX_RANK {
        return Err(invalid!(op, "{} axes; the limit is {MAX_RANK}", shape.len()));
    }
    let bytes = shape.iter().try_fold(8usize, |bytes, &size| bytes.checked_mul(size.max(1)));
    match bytes.is_some_and(|bytes| bytes <= isize::MAX as usize) {
        true => Ok(()),
        false => Err(invalid!(op, "{shape:?} has too many elements")),
    }
}

/// `shape` with `size` along `axis`.
pub(crate) fn resized(shape: &[usize], axis: usize, size: usize) -> Dims {
    let mut shape = Dims::from_slice(shape);
    shape[axis] = size;
    shape
}

/// The sizes before `axis`, along it and after it.
pub(crate) fn around(shape: &[usize], axis: usize) -> [usize; 3] {
    [shape[..axis].iter().product(), shape[axis], shape[axis + 1..].iter().product()]
}

/// The shape that `a` and `b` broadcast to, by NumPy's rule.
pub(crate) fn broadcast_shapes(a: &[usize], b: &[usize]) -> Option<Dims> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = Dims::from_slice(long);
    for (size, &other) in shape[long.len() - short.len()..].iter_mut().zip(short) {
        match (*size, other) {
            (1, _) => *size = other,
            (ours, theirs) if theirs == 1 || theirs == ours => {}
            _ => return None,
        }
    }
    Some(shape)
}

impl Layout {
    /// Row-major, from the storage's start.
    pub(crate) fn contiguous(shape: &[usize]) -> Self {
        let (mut strides, mut step) = (Dims::from_slice(shape), 1);
        for stride in strides.iter_mut().rev() {
            (*stride, step) = (step, step * (*stride).max(1));
        }
        Self { shape: shape.into(), strides, offset: 0 }
    }

    pub(crate) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Each axis's size and stride.
    pub(crate) fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    pub(crate) fn is_contiguous(&self) -> bool {
        let mut moving = self.axes().rev().filter(|&(size, _)| size != 1);
        moving.try_fold(1, |step, (size, stride)| (stride == step).then_some(step * size)).is_some()
            || self.len() == 0
    }

    /// `len` positions of `axis`, `step` apart, from `start` on.
    pub(crate) fn narrowed(&self, axis: usize, start: usize, len: usize, step: usize) -> Self {
        let mut layout = self.clone();
        layout.shape[axis] = len;
        layout.strides[axis] *= if len > 1 { step } else { 1 };
        layout.offset = if layout.len() == 0 { 0 } else { self.offset + start * self.strides[axis] };
        layout
    }

    /// Axis `order[i]` becomes axis `i`. Axes left out are dropped, at index 0.
    pub(crate) fn permuted(&self, order: impl IntoIterator<Item = usize>) -> Self {
        let (shape, strides) = order.into_iter().map(|axis| (self.shape[axis], self.strides[axis])).unzip();
        Self { shape, strides, offset: self.offset }
    }

    /// Repeats axes of size 1, and adds leading ones, to give `shape`.
    pub(crate) fn broadcast(&self, shape: &[usize]) -> Option<Self> {
        let mut strides = Dims::from_elem(0, shape.len().checked_sub(self.shape.len())?);
        for ((size, stride), &target) in self.axes().zip(&shape[strides.len()..]) {
            strides.push(if size == target { stride } else { (size == 1).then_some(0)? });
        }
        Some(Self { shape: shape.into(), strides, offset: self.offset })
    }

    /// The same elements in the same order under `shape`, which has as many, if strides can express that.
    pub(crate) fn reshaped(&self, shape: &[usize]) -> Option<Self> {
        let mut result = Self { offset: self.offset, ..Self::contiguous(shape) };
        if self.is_contiguous() {
            return Some(result);
        }
        // From the back, each new axis is cut from a run of old axes that step evenly into each other.
        let mut old = self.axes().rev().filter(|&(size, _)| size != 1);
        let (mut left, mut step) = (1, 0);
        for (&size, stride) in shape.iter().zip(&mut result.strides).rev().filter(|(size, _)| **size != 1) {
            while left % size != 0 {
                let (more, its_stride) = old.next()?;
                match left {
                    1 => step = its_stride,
                    _ if its_stride == step * left => {}
                    _ => return None,
                }
                left *= more;
            }
            (*stride, step, left) = (step, step * size, left / size);
        }
        Some(result)
    }
}
