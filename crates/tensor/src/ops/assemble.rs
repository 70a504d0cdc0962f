//! Tensors that are put together from others.

use std::borrow::Borrow;

use crate::{
    Axis, DType, Operand, Result, Tensor,
    axes::resolve,
    error::invalid,
    graph::Kernel,
    layout::{Dims, Layout, check_shape, resized},
    no_grad,
    operand::promote,
};

/// What [`Tensor::pad`] fills with.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pad {
    /// This value.
    Constant(f64),
    /// The mirror image, without the edge itself: `c b | a b c | b a`.
    Reflect,
    /// The edge: `a a | a b c | c c`.
    Replicate,
    /// The other end: `b c | a b c | a b`.
    Circular,
}

impl Tensor {
    /// A tensor of `shape` and `dtype` with each part, in order, where its layout says. Together they cover it.
    fn assembled(
        op: &'static str,
        shape: &[usize],
        dtype: DType,
        parts: Vec<(Self, Layout)>,
    ) -> Result<Self> {
        let device = parts[0].0.device().clone();
        device.check_budget(op, shape, dtype)?;
        let parts = parts.into_iter().filter(|(part, _)| !part.is_empty());
        let (inputs, places): (Vec<_>, Vec<_>) = parts.unzip();
        let inputs = inputs
            .into_iter()
            .map(|part| if part.dtype() == dtype { Ok(part) } else { part.detach().cast(dtype) });
        match places.is_empty() {
            true => Self::constant(op, 0, dtype, shape, &device),
            false => Self::of_kernel(
                op,
                dtype,
                shape,
                Kernel::Assemble(places),
                inputs.collect::<Result<Vec<_>>>()?,
            ),
        }
    }

    /// This tensor with `values` at `place`, which is a part of its shape's contiguous layout.
    pub(crate) fn assigned(&self, op: &'static str, place: Layout, values: Self) -> Result<Self> {
        let parts = vec![(self.clone(), Layout::contiguous(self.shape())), (values.clone(), place.clone())];
        let result = Self::assembled(op, self.shape(), self.dtype(), parts)?.with_gradient(self, |_| {
            let place = place.clone();
            move |g: Self| g.assigned(op, place.clone(), Self::zeros(&place.shape, g.dtype(), g.device())?)
        });
        Ok(result.with_gradient(&values, |_| move |g: Self| Ok(g.whole()?.with_layout(place.clone()))))
    }

    /// `tensors` joined along `axis`. There may be any number, and their dtypes promote.
    ///
    /// # Errors
    /// Where there are none, the axis is out of range, they differ along another axis, or their devices differ.
    #[doc(alias = "concat", alias = "concatenate")]
    pub fn cat<T: Borrow<Self>>(tensors: impl AsRef<[T]>, axis: impl Axis) -> Result<Self> {
        Self::joined("cat", &tensors.as_ref().iter().map(T::borrow).collect::<Vec<_>>(), axis)
    }

    fn joined(op: &'static str, tensors: &[&Self], axis: impl Axis) -> Result<Self> {
        let first = *tensors.first().ok_or_else(|| invalid!(op, "there are no tensors"))?;
        let (axis, mut size, mut dtype) = (resolve(op, axis, first.rank())?, 0usize, first.dtype());
        for (position, tensor) in tensors.iter().enumerate() {
            first.check_same_device(op, tensor)?;
            if tensor.rank() != first.rank()
                || *resized(tensor.shape(), axis, first.shape()[axis]) != *first.shape()
            {
                let (theirs, ours) = (tensor.shape(), first.shape());
                return Err(invalid!(
                    op,
                    "tensor {position} is {theirs:?} and the first {ours:?}; they may differ only along axis {axis}"
                ));
            }
            (size, dtype) = (size.saturating_add(tensor.shape()[axis]), promote(dtype, tensor.dtype()));
        }
        if tensors.len() == 1 {
            return Ok(first.clone());
        }
        let shape = resized(first.shape(), axis, size);
        check_shape(op, &shape)?;
        let spans = tensors.iter().scan(0, |start, &tensor| {
            let len = tensor.shape()[axis];
            *start += len;
            Some((tensor, *start - len, len))
        });
        let whole = Layout::contiguous(&shape);
        let parts =
            spans.clone().map(|(tensor, start, len)| (tensor.clone(), whole.narrowed(axis, start, len, 1)));
        Ok(spans.fold(
            Self::assembled(op, &shape, dtype, parts.collect())?,
            |result, (tensor, start, len)| {
                result.with_gradient(tensor, |_| move |g: Self| g.narrow(axis, start, len))
            },
        ))
    }

    /// `tensors`, which have one shape, joined along a new axis that becomes `axis`.
    ///
    /// # Errors
    /// Where their shapes differ; otherwise as [`Self::cat`].
    pub fn stack<T: Borrow<Self>>(tensors: impl AsRef<[T]>, axis: impl Axis) -> Result<Self> {
        let tensors: Vec<_> = tensors.as_ref().iter().map(T::borrow).collect();
        let widen = |(position, tensor): (usize, &&Self)| match tensors[0].shape() {
            first if first == tensor.shape() => tensor.unsqueeze(resolve("stack", axis, first.len() + 1)?),
            first => Err(invalid!(
                "stack",
                "tensor {position} is {:?}, but the first is {first:?}",
                tensor.shape()
            )),
        };
        let widened = tensors.iter().enumerate().map(widen).collect::<Result<Vec<_>>>()?;
        Self::joined("stack", &widened.iter().collect::<Vec<_>>(), axis)
    }

    /// This tensor with `[before, after]` more positions along each of its last axes, in their own order: `[[0, 0],
    /// [1, 2]]` pads only the last. PyTorch lists the axes from the last backwards.
    ///
    /// # Errors
    /// For more pairs than axes, a constant that the dtype does not hold, or a result beyond the limits; where an axis
    /// is empty and there is no constant; or where a reflection, or a wrap, is wider than what it repeats.
    pub fn pad(&self, widths: impl AsRef<[[usize; 2]]>, fill: Pad) -> Result<Self> {
        const OP: &str = "pad";
        let widths = widths.as_ref();
        let Some(first) = self.rank().checked_sub(widths.len()) else {
            return Err(invalid!(OP, "{} pairs of widths are too many for {:?}", widths.len(), self.shape()));
        };
        let mut shape = Dims::from_slice(self.shape());
        shape[first..]
            .iter_mut()
            .zip(widths)
            .for_each(|(size, [before, after])| *size = size.saturating_add(*before).saturating_add(*after));
        check_shape(OP, &shape)?;
        let mut padded = (first..).zip(widths.iter().copied()).filter(|(_, widths)| *widths != [0; 2]);
        match fill {
            _ if *shape == *self.shape() => Ok(self.clone()),
            Pad::Constant(value) => {
                let inner = padded.fold(Layout::contiguous(&shape), |layout, (axis, [before, _])| {
                    layout.narrowed(axis, before, self.shape()[axis], 1)
                });
                let value = Operand::from(value).to_tensor(OP, self.dtype(), self.device())?;
                value.expand(&shape).convert(OP, self.dtype())?.assigned(OP, inner, self.clone())
            }
            _ => padded.try_fold(self.clone(), |tensor, (axis, widths)| tensor.extended(axis, widths, fill)),
        }
    }

    /// Pads `axis` with its own values.
    fn extended(&self, axis: usize, [before, after]: [usize; 2], fill: Pad) -> Result<Self> {
        let size = self.shape()[axis];
        let widest = match fill {
            Pad::Reflect => size.saturating_sub(1),
            Pad::Replicate if size > 0 => usize::MAX,
            _ => size,
        };
        if before.max(after) > widest {
            return Err(invalid!(
                "pad",
                "{fill:?} by {} is too wide for axis {axis} of {:?}",
                before.max(after),
                self.shape()
            ));
        }
        let sources = no_grad(|| {
            let (at, last) = (
                (Self::positions("pad", before + size + after, self.device())?.cast(DType::I64)? - before)?,
                size - 1,
            );
            match fill {
                Pad::Reflect => (at.abs()? - last)?.abs()?.neg()? + last,
                Pad::Replicate => at.clamp(0, last),
                _ => (at + size)? % size,
            }
        })?;
        self.index_select(axis, &sources)
    }
}
