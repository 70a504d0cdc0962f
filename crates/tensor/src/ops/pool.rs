//! Pooling by a sliding window.

use warpweft_kernels::{Geometry, Slide, WindowOp};

use super::{
    PerAxis,
    conv::{check_slide, on_a_plane},
    correlate::{MAX_TAPS, Plan},
};
use crate::{DType, Result, Tensor, error::invalid, grad::Saved, graph::Kernel, layout::Dims};

/// Beyond this many taps, the greatest of a window is found along its rows and then down them.
const SEPARATE_BEYOND: usize = 256;

/// The settings of a pooling along `N` axes, as in PyTorch: `Pool::new(3).stride(2).padding(1)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Pool<const N: usize> {
    window: [usize; N],
    stride: [usize; N],
    padding: [usize; N],
    dilation: [usize; N],
    ceil_mode: bool,
    count_padding: bool,
}

impl<const N: usize> Pool<N> {
    /// Windows of this size that lie side by side.
    pub fn new(window: impl PerAxis<N>) -> Self {
        let window = window.each();
        Self {
            window,
            stride: window,
            padding: [0; N],
            dilation: [1; N],
            ceil_mode: false,
            count_padding: true,
        }
    }

    /// Sets the distance between windows.
    pub fn stride(self, stride: impl PerAxis<N>) -> Self {
        Self { stride: stride.each(), ..self }
    }

    /// Sets how far the windows reach past each end: at most half a window.
    pub fn padding(self, padding: impl PerAxis<N>) -> Self {
        Self { padding: padding.each(), ..self }
    }

    /// Sets the distance between a window's taps, for the maximum only.
    pub fn dilation(self, dilation: impl PerAxis<N>) -> Self {
        Self { dilation: dilation.each(), ..self }
    }

    /// Keeps a last window that runs past the padding.
    pub fn ceil_mode(self, ceil_mode: bool) -> Self {
        Self { ceil_mode, ..self }
    }

    /// Sets whether an average counts the padding as zeros, as it does by default.
    #[doc(alias = "count_include_pad")]
    pub fn count_padding(self, count_padding: bool) -> Self {
        Self { count_padding, ..self }
    }

    fn slide(&self, axis: usize, size: usize) -> Result<Slide, String> {
        let (taps, stride, padding) = (self.window[axis], self.stride[axis], self.padding[axis]);
        let slide = Slide { size, out: 1, taps, stride, dilation: self.dilation[axis], padding };
        let span = check_slide(&slide)?;
        if padding > taps / 2 {
            return Err(format!("a padding of {padding} is more than half a window of {taps}"));
        }
        let reach = size + 2 * padding + if self.ceil_mode { stride - 1 } else { 0 };
        let spare = reach
            .checked_sub(span)
            .ok_or_else(|| format!("a window of {span} is larger than the padded input"))?;
        // No window begins in the padding at the end.
        Ok(Slide { out: (spare / stride + 1).min((size + padding).div_ceil(stride)), ..slide })
    }
}

macro_rules! poolings {
    ($($(#[$doc:meta])* $name:ident: $axes:literal, $method:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// Where there are too few axes, one of them or a setting is 0, the padding is over half a window, or no window
        /// fits.
        pub fn $name(&self, settings: Pool<$axes>) -> Result<Self> {
            let (planes, slides, shape) = self.planes(stringify!($name), &settings)?;
            planes.$method(stringify!($name), slides, settings.count_padding)?.reshape(shape)
        }
    )*};
}

impl Tensor {
    poolings! {
        /// The greatest value of each window along the last axis; NaN if any is. Of values that tie, the first takes
        /// the gradient. A window has up to 32,768 taps along an axis.
        max_pool1d: 1, greatest;
        /// As [`Self::max_pool1d`], over the last two axes.
        max_pool2d: 2, greatest;
        /// The mean of each window along the last axis. Integers and bools give f32.
        avg_pool1d: 1, average;
        /// As [`Self::avg_pool1d`], over the last two axes.
        avg_pool2d: 2, average;
    }

    /// This tensor as `[planes, 1, height, width]`, how windows move over it, and the shape of the result.
    fn planes<const N: usize>(
        &self,
        op: &'static str,
        settings: &Pool<N>,
    ) -> Result<(Self, [Slide; 2], Dims)> {
        let fail = |problem: String| invalid!(op, "{:?}: {problem}", self.shape());
        let first =
            self.rank().checked_sub(N).ok_or_else(|| fail(format!("there are fewer than {N} axes")))?;
        let (batch, sizes) = self.shape().split_at(first);
        let slides = (0..N)
            .map(|axis| settings.slide(axis, sizes[axis]))
            .collect::<Result<Vec<_>, _>>()
            .map_err(fail)?;
        let shape = batch.iter().copied().chain(slides.iter().map(|slide| slide.out)).collect();
        let slides = on_a_plane(&slides);
        Ok((self.reshape([batch.iter().product(), 1, slides[0].size, slides[1].size])?, slides, shape))
    }

    fn greatest(&self, op: &'static str, slides @ [down, across]: [Slide; 2], _: bool) -> Result<Self> {
        if down.taps.max(across.taps) > MAX_TAPS {
            return Err(invalid!(
                op,
                "a window has up to {MAX_TAPS} taps along an axis; for a whole axis use `max`"
            ));
        }
        // Only a window that begins in the padding can step over the whole input.
        let misses = |slide: &Slide| {
            let mut early = (0..slide.out).take_while(|result| result * slide.stride < slide.padding);
            early.any(|result| {
                slide
                    .position(result, (slide.padding - result * slide.stride).div_ceil(slide.dilation))
                    .is_none()
            })
        };
        if slides.iter().any(misses) {
            return Err(invalid!(op, "with this dilation a window lies wholly in the padding"));
        }
        let still = |size| Slide { size, out: size, ..Slide::POINT };
        if down.taps * across.taps > SEPARATE_BEYOND && down.taps > 1 && across.taps > 1 {
            return self.greatest(op, [still(down.size), across], false)?.greatest(
                op,
                [down, still(across.out)],
                false,
            );
        }
        let (images, dtype) = (self.shape()[0], self.dtype());
        let (geometry, shape) = (
            Geometry { images, groups: 1, channels: 1, filters: 1, slides },
            [images, 1, down.out, across.out],
        );
        if images == 0 {
            return self.reshape(shape);
        }
        if let Some(pieces) =
            self.slide_in_pieces(&geometry, |piece, slides| piece.greatest(op, slides, false))
        {
            return pieces;
        }
        let slide = move |x: &Self, kind, dtype| {
            Self::of_kernel(op, dtype, &shape, Kernel::Slide(kind, geometry), [x.clone()])
        };
        Ok(slide(self, WindowOp::Max, dtype.widened())?.cast(dtype)?.with_gradient(self, |_| {
            let x = Saved::of(self);
            move |g: Self| {
                let rows = [images, Self::INFER];
                let places = slide(&x, WindowOp::ArgMax, DType::U32)?.reshape(rows)?;
                x.zeros_like()?.reshape(rows)?.scatter_add(1, &places, g.reshape(rows)?)?.reshape(x.shape())
            }
        }))
    }

    fn average(
        &self,
        op: &'static str,
        slides @ [down, across]: [Slide; 2],
        count_padding: bool,
    ) -> Result<Self> {
        if down.dilation != 1 || across.dilation != 1 {
            return Err(invalid!(op, "an average takes no dilation"));
        }
        let (x, device) = (self.floats()?, self.device());
        if slides.iter().all(|slide| slide.taps == slide.size && slide.out == 1 && slide.padding == 0) {
            return x.mean_keepdim([2, 3]);
        }
        let ones = Self::ones([1, 1, down.taps, across.taps], x.dtype(), device)?;
        let sums = x.correlate(&ones, Plan { op, groups: 1, slides, dtype: x.dtype().widened() })?;
        let bounds = |slide: &Slide| {
            if count_padding {
                [0, slide.size + 2 * slide.padding]
            } else {
                [slide.padding, slide.padding + slide.size]
            }
        };
        if slides.iter().all(|slide| bounds(slide)[0] == 0 && slide.reach() <= bounds(slide)[1]) {
            return (sums / (down.taps * across.taps))?.cast(x.dtype());
        }
        let counts = |slide: Slide| {
            let (starts, [low, high]) =
                ((Self::positions(op, slide.out, device)? * slide.stride)?, bounds(&slide));
            (&starts + slide.taps)?.minimum(high)? - starts.maximum(low)?
        };
        (sums / (counts(down)?.unsqueeze(1)? * counts(across)?)?)?.cast(x.dtype())
    }
}
