//! Convolutions: their settings, checks and shapes.

use warpweft_kernels::Slide;

use super::correlate::Plan;
use crate::{DType, Result, Tensor, error::invalid, operand::promote};

/// A setting for each of `N` axes: an array, or one number for them all.
pub trait PerAxis<const N: usize>: private::Each<N> {}

mod private {
    #![allow(unreachable_pub, reason = "a sealed trait is public but cannot be named")]

    pub trait Each<const N: usize> {
        fn each(self) -> [usize; N];
    }
}

impl<const N: usize> PerAxis<N> for usize {}
impl<const N: usize> private::Each<N> for usize {
    fn each(self) -> [usize; N] {
        [self; N]
    }
}

impl<const N: usize> PerAxis<N> for [usize; N] {}
impl<const N: usize> private::Each<N> for [usize; N] {
    fn each(self) -> [usize; N] {
        self
    }
}

/// The settings of a convolution along `N` axes, as in PyTorch.
///
/// ```
/// use warpweft_tensor::{Conv, Device, Tensor};
///
/// let device = Device::cpu();
/// let (images, weights) = (Tensor::randn([2, 3, 32, 32], &device)?, Tensor::randn([8, 3, 3, 3], &device)?);
/// let features = images.conv2d(&weights, None, Conv::new().stride(2).padding([1, 0]))?;
/// assert_eq!(features.shape(), [2, 8, 16, 15]);
/// # Ok::<(), warpweft_tensor::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Conv<const N: usize> {
    stride: [usize; N],
    padding: [usize; N],
    output_padding: [usize; N],
    dilation: [usize; N],
    groups: usize,
}

impl<const N: usize> Default for Conv<N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const N: usize> Conv<N> {
    /// A stride and a dilation of 1, no padding, and one group.
    pub fn new() -> Self {
        Self { stride: [1; N], padding: [0; N], output_padding: [0; N], dilation: [1; N], groups: 1 }
    }

    /// Sets the distance between windows.
    pub fn stride(self, stride: impl PerAxis<N>) -> Self {
        Self { stride: stride.each(), ..self }
    }

    /// Sets the zeros at each end of the input; or for a transposed convolution, what is cut from the result's.
    pub fn padding(self, padding: impl PerAxis<N>) -> Self {
        Self { padding: padding.each(), ..self }
    }

    /// Sets what a transposed convolution adds to the end of its result: less than the stride or the dilation.
    pub fn output_padding(self, output_padding: impl PerAxis<N>) -> Self {
        Self { output_padding: output_padding.each(), ..self }
    }

    /// Sets the distance between taps.
    pub fn dilation(self, dilation: impl PerAxis<N>) -> Self {
        Self { dilation: dilation.each(), ..self }
    }

    /// Divides the channels into groups that do not meet. As many as there are channels make it depthwise.
    pub fn groups(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    /// How `taps` move along `axis`, whose input has `size`; for a transposed convolution, in the one that it undoes.
    fn slide(&self, axis: usize, size: usize, taps: usize, transposed: bool) -> Result<Slide, String> {
        let (stride, padding, dilation, extra) =
            (self.stride[axis], self.padding[axis], self.dilation[axis], self.output_padding[axis]);
        let mut slide = Slide { size, out: 1, taps, stride, dilation, padding };
        let span = check_slide(&slide)?;
        if extra >= if transposed { stride.max(dilation) } else { 1 } {
            return Err(format!(
                "an output padding of {extra} is for a transposed convolution with a larger stride or dilation"
            ));
        }
        if transposed {
            slide.out = size;
            let full = slide.reach().saturating_add(extra);
            slide.size = full
                .checked_sub(2 * padding)
                .filter(|&left| left > 0)
                .ok_or("the padding leaves no result")?;
            return if full <= Slide::MAX_REACH { Ok(slide) } else { Err("the result is too large".into()) };
        }
        let spare = (size + 2 * padding)
            .checked_sub(span)
            .ok_or_else(|| format!("a window of {span} is larger than the padded input"))?;
        Ok(Slide { out: spare / stride + 1, ..slide })
    }
}

/// Refuses zeros and absurd sizes in a slide of one window, and gives that window's span.
pub(super) fn check_slide(slide: &Slide) -> Result<usize, String> {
    let settings = [
        ("input", slide.size),
        ("window", slide.taps),
        ("stride", slide.stride),
        ("dilation", slide.dilation),
    ];
    if let Some((name, _)) = settings.iter().find(|(_, value)| *value == 0) {
        return Err(format!("the {name} is 0 along an axis"));
    }
    let padded = slide.size.saturating_add(slide.padding.saturating_mul(2));
    match padded.max(slide.reach()).max(slide.stride).max(slide.dilation) <= Slide::MAX_REACH / 2 {
        true => Ok(slide.reach()),
        false => {
            Err("the padded input, the window and the stride must each be below 2^30 along an axis".into())
        }
    }
}

/// `slides` as those of a plane, which has one row if there is only one.
pub(super) fn on_a_plane(slides: &[Slide]) -> [Slide; 2] {
    [if slides.len() == 2 { slides[0] } else { Slide::POINT }, slides[slides.len() - 1]]
}

macro_rules! convolutions {
    ($($(#[$doc:meta])* $name:ident: $axes:literal, $transposed:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// The batch axis may be left out. `bias` has a value for each output channel. Floats accumulate in f32 or
        /// wider, and elementwise work on the result runs in the same kernel.
        ///
        /// # Errors
        /// Where the ranks, channels, groups or devices do not fit each other, a setting is 0, there would be no result
        /// along an axis, or an operand is of bools.
        pub fn $name(&self, weights: &Self, bias: Option<&Self>, settings: Conv<$axes>) -> Result<Self> {
            self.convolve(stringify!($name), weights, bias, settings, $transposed)
        }
    )*};
}

impl Tensor {
    convolutions! {
        /// `[batch, channels, length]` under `[filters, channels / groups, taps]`.
        conv1d: 1, false;
        /// `[batch, channels, height, width]` under `[filters, channels / groups, rows, columns]`. As in PyTorch, the
        /// weights are not flipped.
        conv2d: 2, false;
        /// The transposed form of [`Self::conv1d`], with weights of `[channels, filters / groups, taps]`.
        conv_transpose1d: 1, true;
        /// The transposed form of [`Self::conv2d`], with weights of `[channels, filters / groups, rows, columns]`.
        conv_transpose2d: 2, true;
    }

    fn convolve<const N: usize>(
        &self,
        op: &'static str,
        weights: &Self,
        bias: Option<&Self>,
        settings: Conv<N>,
        transposed: bool,
    ) -> Result<Self> {
        let fail =
            |problem: String| invalid!(op, "{:?} under {:?}: {problem}", self.shape(), weights.shape());
        [weights].into_iter().chain(bias).try_for_each(|other| self.check_same_device(op, other))?;
        if self.rank() == N + 1 && weights.rank() == N + 2 {
            return self.unsqueeze(0)?.convolve(op, weights, bias, settings, transposed)?.squeeze(0);
        }
        if self.rank() != N + 2 || weights.rank() != N + 2 {
            return Err(fail(format!("the weights need {0} axes, and the input {0} or {1}", N + 2, N + 1)));
        }
        let (groups, channels, [first, second]) =
            (settings.groups, self.shape()[1], [weights.shape()[0], weights.shape()[1]]);
        if groups == 0 || !first.is_multiple_of(groups) {
            return Err(fail(format!("{groups} groups do not divide the weights' first axis")));
        }
        let (taken, filters) = if transposed {
            (first, second.saturating_mul(groups))
        } else {
            (second.saturating_mul(groups), first)
        };
        if taken != channels {
            return Err(fail(format!(
                "the input has {channels} channels, but the weights take {taken} in {groups} groups"
            )));
        }
        if let Some(bias) = bias.filter(|bias| bias.shape() != [filters]) {
            return Err(fail(format!("the bias is {:?}, but there are {filters} filters", bias.shape())));
        }
        if [self.dtype(), weights.dtype()].contains(&DType::Bool) {
            return Err(fail("it is not defined on bool; cast first".into()));
        }
        let slide =
            |axis: usize| settings.slide(axis, self.shape()[2 + axis], weights.shape()[2 + axis], transposed);
        let slides = on_a_plane(&(0..N).map(slide).collect::<Result<Vec<_>, _>>().map_err(fail)?);

        let dtype = promote(self.dtype(), weights.dtype());
        let planar =
            |tensor: &Self| if N == 1 { tensor.unsqueeze(2)?.cast(dtype) } else { tensor.cast(dtype) };
        let (x, weights, plan) = (planar(self)?, planar(weights)?, Plan { op, groups, slides, dtype });
        let result = if transposed { x.spread_out(&weights, plan) } else { x.correlate(&weights, plan) }?
            .scaled(1, None, bias)?;
        if N == 1 { result.squeeze(2) } else { Ok(result) }
    }
}
