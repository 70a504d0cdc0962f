//! The two forms of convolution on `[images, planes, height, width]`, each of which is the other's gradient.

use warpweft_kernels::{Convolution, Geometry, Slide, WindowOp};

use crate::{
    DType, Pad, Result, Slice, Tensor,
    error::invalid,
    grad::Saved,
    graph::Kernel,
    layout::{check_shape, resized},
};

/// The most taps that one thread of a GPU visits. Some drivers end a longer loop without a word.
pub(super) const MAX_TAPS: usize = 1 << 15;

/// Up to these, filters of one channel are applied directly: a matrix product's tiles would be mostly padding.
const DIRECT_FILTERS: usize = 32;
const DIRECT_TAPS: usize = 4096;

/// So are up to this many filters of several channels, if there are enough results to keep a GPU busy with a few each.
const DIRECT_DEEP_FILTERS: usize = 8;
const DIRECT_RESULTS: usize = 1 << 17;

/// How a convolution's weights meet its images.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub(super) op: &'static str,
    pub(super) groups: usize,
    pub(super) slides: [Slide; 2],
    /// The type of the result.
    pub(super) dtype: DType,
}

impl Tensor {
    /// These images under `weights`, which are `[groups * filters, channels, taps, taps]` of the same dtype.
    pub(super) fn correlate(&self, weights: &Self, plan: Plan) -> Result<Self> {
        let own = Plan { dtype: self.dtype(), ..plan };
        let result =
            self.detach().sums(&weights.detach(), plan)?.cast(plan.dtype)?.with_gradient(self, |_| {
                let weights = Saved::of(weights);
                move |g: Self| g.cast(own.dtype)?.spread_out(&weights, own)
            });
        Ok(result.with_gradient(weights, |_| {
            let images = Saved::of(self);
            move |g: Self| images.weight_gradient(&g.cast(own.dtype)?, own)
        }))
    }

    /// The weights' gradient is a convolution too: the batch is its channels, and the result's gradient its weights.
    fn weight_gradient(&self, g: &Self, plan: Plan) -> Result<Self> {
        let [images, planes, height, width] = self.dims()?;
        let fitting = |tensor: &Self| tensor.room() / 8 / (tensor.len() / images.max(1)).max(1);
        if images > 1 && (self.len() > self.room() || g.len() > g.room()) {
            let ranges = self.ranges(0, fitting(self).min(fitting(g))).into_iter();
            let wide = Plan { dtype: plan.dtype.widened(), ..plan };
            let shares =
                ranges.map(|range| self.piece(0, &range)?.weight_gradient(&g.piece(0, &range)?, wide));
            return shares.reduce(|sum, more| sum? + more?).expect("there are images");
        }
        let (groups, channels) = (plan.groups, planes / plan.groups);
        let turned = self.reshape([images, groups, channels, height, width])?.transpose(0, 2)?;
        let slides = plan.slides.map(|slide| Slide {
            out: slide.taps,
            taps: slide.out,
            stride: slide.dilation,
            dilation: slide.stride,
            ..slide
        });
        turned
            .reshape([channels, groups * images, height, width])?
            .correlate(&g.transpose(0, 1)?, Plan { slides, ..plan })?
            .transpose(0, 1)
    }

    /// The sums in the widened type, by whichever kernel suits.
    fn sums(&self, weights: &Self, plan: Plan) -> Result<Self> {
        let (Plan { op, groups, slides: slides @ [down, across], .. }, dtype) = (plan, self.dtype());
        let ([images, _, height, width], [planes, channels, ..]) = (self.dims()?, weights.dims::<4>()?);
        let (shape, filters) = ([images, planes, down.out, across.out], planes / groups);
        check_shape(op, &shape)?;
        if self.is_empty() || weights.is_empty() || shape.contains(&0) {
            return Self::zeros(shape, dtype.widened(), self.device());
        }
        let is_pointwise = |slide: &Slide| {
            slide.taps == 1 && slide.stride == 1 && slide.padding == 0 && slide.out == slide.size
        };
        if channels > 1 && slides.iter().all(is_pointwise) {
            let pixels = self.reshape([images, groups, channels, height * width])?;
            return weights.reshape([groups, filters, channels])?.matmul_wide(&pixels)?.reshape(shape);
        }

        let geometry = Geometry { images, groups, channels, filters, slides };
        let has_few_filters = match channels {
            1 => filters <= DIRECT_FILTERS,
            _ => {
                filters <= DIRECT_DEEP_FILTERS
                    && geometry.out_len() >= DIRECT_RESULTS
                    && geometry.suits_columns()
            }
        };
        let is_direct = !dtype.is_float() || (has_few_filters && geometry.depth() <= DIRECT_TAPS);
        let multiple = self
            .device()
            .as_gpu()
            .filter(|_| !is_direct)
            .map_or(1, |gpu| Convolution::channel_multiple(gpu, dtype));
        let padded = Geometry { channels: channels.next_multiple_of(multiple), ..geometry };
        if let Some(pieces) =
            self.slide_in_pieces(&padded, |piece, slides| piece.sums(weights, Plan { slides, ..plan }))
        {
            return pieces;
        }
        if is_direct {
            if geometry.depth() > MAX_TAPS && self.device().as_gpu().is_some() {
                return Err(invalid!(
                    op,
                    "a GPU takes up to {MAX_TAPS} {dtype} weights in a filter, and {:?} has more",
                    weights.shape()
                ));
            }
            let kernel = Kernel::Slide(WindowOp::Convolve, geometry);
            return Self::of_kernel(op, dtype.widened(), &shape, kernel, [self.clone(), weights.clone()]);
        }
        let channels_last =
            |tensor: Self| tensor.pad([[0, padded.channels - channels]], Pad::Constant(0.0))?.whole();
        let image = channels_last(
            self.reshape([images, groups, channels, height, width])?.permute([0, 3, 4, 1, 2])?,
        )?;
        let weights = channels_last(weights.permute([0, 2, 3, 1])?)?;
        Self::of_kernel(op, dtype.widened(), &shape, Kernel::Convolve(padded), [image, weights])
    }

    /// If these images or their results are larger than a binding, and can be cut: `slide` of each of some fewer
    /// images, or of some rows or columns of one, joined.
    pub(super) fn slide_in_pieces(
        &self,
        geometry: &Geometry,
        slide: impl Fn(Self, [Slide; 2]) -> Result<Self>,
    ) -> Option<Result<Self>> {
        let out_room = self.device().room(self.dtype().widened());
        let parts = geometry.image_len().div_ceil(self.room()).max(geometry.out_len().div_ceil(out_room));
        if parts <= 1 {
            return None;
        }
        if geometry.images > 1 {
            return Some(
                self.in_pieces([0, 0], geometry.images / parts, |piece| slide(piece, geometry.slides)),
            );
        }
        let which = geometry.slides.iter().position(|slide| slide.out > 1)?;
        let (whole, step) = (geometry.slides[which], (geometry.slides[which].out / (parts + 1)).max(1));
        let piece = |first: usize| {
            let mut slides = geometry.slides;
            slides[which].out = step.min(whole.out - first);
            let (from, to) = (first * whole.stride, first * whole.stride + slides[which].reach());
            let [start, end] = [from, to].map(|at| at.saturating_sub(whole.padding).min(whole.size));
            (slides[which].size, slides[which].padding) = (end - start, whole.padding.saturating_sub(from));
            slide(self.narrow(2 + which, start, end - start)?, slides)
        };
        Some(
            (0..whole.out)
                .step_by(step)
                .map(piece)
                .collect::<Result<Vec<_>>>()
                .and_then(|pieces| Self::cat(pieces, 2 + which)),
        )
    }

    /// The transposed convolution: from what `plan` gives under `weights`, back to the shape that it takes.
    ///
    /// Results that are a stride apart use the same taps. So each such phase is a filter of one ordinary convolution,
    /// which multiplies no inserted zeros, and the phases are then interleaved.
    pub(super) fn spread_out(&self, weights: &Self, plan: Plan) -> Result<Self> {
        let (Plan { op, groups, dtype, .. }, [images, planes, ..]) = (plan, self.dims::<4>()?);
        let (mut x, mut weights, filters) = (self.clone(), weights.clone(), weights.shape()[1]);
        let shape = [images, groups * filters, plan.slides[0].size, plan.slides[1].size];
        check_shape(op, &shape)?;
        let (mut slides, mut phases) = ([Slide::POINT; 2], [1; 2]);
        for (which, Slide { size, mut taps, stride, mut dilation, padding, .. }) in
            plan.slides.into_iter().enumerate()
        {
            let axis = 2 + which;
            if stride > 1 && dilation > 1 {
                taps = (taps - 1) * dilation + 1;
                let mut spaced = vec![Slice::from(..); axis + 1];
                spaced[axis] = spaced[axis].step(std::mem::replace(&mut dilation, 1));
                weights = Self::zeros(resized(weights.shape(), axis, taps), weights.dtype(), self.device())?
                    .slice_assign(spaced, &weights)?;
            }
            let each = taps.div_ceil(stride);
            phases[which] = stride.min(taps);
            let mut widths = [[0; 2]; 2];
            widths[which][1] = each * phases[which] - taps;
            weights = weights.pad(widths, Pad::Constant(0.0))?;
            // The padding crops the result, which so begins some whole strides in.
            let (lead, skipped) = ((each - 1) * dilation, padding / stride);
            let dropped = skipped.saturating_sub(lead).min(x.shape()[axis]);
            x = x.narrow(axis, dropped, x.shape()[axis] - dropped)?;
            let out = (padding % stride + size).div_ceil(stride);
            slides[which] = Slide {
                size: x.shape()[axis],
                out,
                taps: each,
                stride: 1,
                dilation,
                padding: lead.saturating_sub(skipped),
            };
        }
        let ([down, across], channels) = (slides, planes / groups);
        let split =
            weights.reshape([groups, channels, filters, down.taps, phases[0], across.taps, phases[1]])?;
        let weights = split.permute([0, 2, 4, 6, 1, 3, 5])?.flip([5, 6])?;
        let weights =
            weights.reshape([groups * filters * phases[0] * phases[1], channels, down.taps, across.taps])?;

        let results = x.correlate(&weights, Plan { op, groups, slides, dtype })?;
        let results = results
            .reshape([images, groups * filters, phases[0], phases[1], down.out, across.out])?
            .permute([0, 1, 4, 2, 5, 3])?;
        let strides = plan.slides.map(|slide| slide.stride);
        let all_phases = results
            .pad([[0, strides[0] - phases[0]], [0, 0], [0, strides[1] - phases[1]]], Pad::Constant(0.0))?;
        let interleaved =
            all_phases.reshape([images, groups * filters, down.out * strides[0], across.out * strides[1]])?;
        (2..).zip(plan.slides).try_fold(interleaved, |result, (axis, slide)| {
            result.narrow(axis, slide.padding % slide.stride, slide.size)
        })
    }
}
