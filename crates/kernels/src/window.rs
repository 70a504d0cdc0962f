//! Windows that slide over images, and launching the kernel that visits their taps directly.

use warpweft_runtime::{Buffer, Error, Gpu, Result, internal::Launch};
use warpweft_shaders::kernels::{Column, SlideParams, THREADS, Width, Window, WindowParams};

use crate::{
    DType, Program, WindowOp,
    bind::{output, width_for, word},
    job::volume,
    map,
};

/// How a window moves along one axis. Tap `t` of result `r` reads `r * stride + t * dilation - padding`, and
/// counts for nothing where that is not below `size`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slide {
    /// The input's positions.
    pub size: usize,
    /// The output's.
    pub out: usize,
    /// The window's.
    pub taps: usize,
    /// The distance between windows.
    pub stride: usize,
    /// The distance between taps.
    pub dilation: usize,
    /// How far before the input the first window begins.
    pub padding: usize,
}

impl Slide {
    /// The most that a window may reach, or a plane be padded, along one axis.
    pub const MAX_REACH: usize = i32::MAX as usize;

    /// An axis of one position.
    pub const POINT: Self = Self { size: 1, out: 1, taps: 1, stride: 1, dilation: 1, padding: 0 };

    /// The positions from the first tap of the first window to the last of the last.
    pub fn reach(&self) -> usize {
        let span = |count: usize, step: usize| count.saturating_sub(1).saturating_mul(step);
        span(self.out, self.stride).saturating_add(span(self.taps, self.dilation)).saturating_add(1)
    }

    /// What tap `tap` of result `result` reads, unless that is padding.
    pub fn position(&self, result: usize, tap: usize) -> Option<usize> {
        (result * self.stride + tap * self.dilation).checked_sub(self.padding).filter(|&at| at < self.size)
    }
}

/// The sizes of a convolution or a pooling. None is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    /// The images in the batch.
    pub images: usize,
    /// The groups of planes in an image, which have nothing to do with each other.
    pub groups: usize,
    /// The input planes of a group.
    pub channels: usize,
    /// Its output planes.
    pub filters: usize,
    /// Down and across a plane.
    pub slides: [Slide; 2],
}

impl Geometry {
    /// The elements of the images.
    pub fn image_len(&self) -> usize {
        volume(&[self.images, self.groups, self.channels, self.slides[0].size, self.slides[1].size])
    }

    /// The values that make one result.
    pub fn depth(&self) -> usize {
        volume(&[self.channels, self.slides[0].taps, self.slides[1].taps])
    }

    /// The results in one plane.
    pub fn pixels(&self) -> usize {
        self.slides[0].out.saturating_mul(self.slides[1].out)
    }

    /// The results.
    pub fn out_len(&self) -> usize {
        volume(&[self.images, self.groups, self.filters, self.pixels()])
    }

    /// Whether a GPU convolves f32 directly at its best, which is by columns of results.
    pub fn suits_columns(&self) -> bool {
        self.column().is_some()
    }

    fn column(&self) -> Option<Column> {
        let Slide { out, taps, stride, dilation, .. } = self.slides[0];
        let column = Column { taps: taps.try_into().ok()?, stride: stride.try_into().ok()? };
        (column.is_sound() && dilation == 1 && out >= Column::ROWS as usize - 1).then_some(column)
    }

    pub(crate) fn weights_len(&self) -> usize {
        volume(&[self.groups, self.filters, self.depth()])
    }

    pub(crate) fn params(&self) -> Result<SlideParams> {
        let fits = |slide: &Slide| slide.reach().max(slide.padding).max(slide.size) <= Slide::MAX_REACH;
        if [self.image_len(), self.weights_len(), self.out_len()].contains(&0)
            || !self.slides.iter().all(fits)
        {
            return Err(Error::Invalid(format!("not a sliding window: {self:?}")));
        }
        let [
            [height, out_height, taps_y, stride_y, dilation_y, padding_y],
            [width, out_width, taps_x, stride_x, dilation_x, padding_x],
        ] = self.slides.map(|Slide { size, out, taps, stride, dilation, padding }| {
            [size, out, taps, stride, dilation, padding].map(|count| count as u32)
        });
        #[rustfmt::skip]
        let params = SlideParams {
            height, out_height, taps_y, stride_y, dilation_y, padding_y,
            width, out_width, taps_x, stride_x, dilation_x, padding_x,
        };
        Ok(params)
    }
}

/// A window slid over `[images, groups, channels, height, width]`, giving `[images, groups, filters, ..]`.
#[derive(Clone, Debug)]
pub struct Sliding {
    /// What is made of each window.
    pub op: WindowOp,
    /// The sizes.
    pub geometry: Geometry,
    /// The values.
    pub image: Program,
    /// For a convolution, `[groups, filters, channels, taps, taps]`, of the image's widened type.
    pub weights: Option<Program>,
}

impl Sliding {
    /// The type of the results.
    pub fn dtype(&self) -> DType {
        if self.op == WindowOp::ArgMax { DType::U32 } else { self.image.dtype().widened() }
    }

    pub(crate) fn run(&self, gpu: &Gpu, epilogue: &Program) -> Result<Buffer<u8>> {
        let Self { op, geometry, .. } = *self;
        self.image.check(geometry.image_len()).and(epilogue.check(geometry.out_len()))?;
        self.weights.iter().try_for_each(|weights| weights.check(geometry.weights_len()))?;
        let image = self.image.bindable(gpu)?;
        let weights = self.weights.as_ref().map(|weights| weights.bindable(gpu)).transpose()?;
        map::finished(gpu, epilogue, self.dtype(), |epilogue| {
            let (out, [down, across]) = (output(epilogue.len, epilogue.dtype())?, geometry.slides);
            let column = geometry.column().filter(|_| op == WindowOp::Convolve && self.dtype() == DType::F32);
            let (width, count) = match column {
                Some(_) => (Width::One, epilogue.len / down.out * down.out.div_ceil(Column::ROWS as usize)),
                None => (width_for(across.out), epilogue.len / width_for(across.out).lanes() as usize),
            };
            let params = WindowParams {
                count: word(count)?,
                channels: word(geometry.channels)?,
                filters: word(geometry.filters)?,
                all_filters: word(geometry.groups * geometry.filters)?,
            };
            let mut launch = Launch::default();
            launch.write(&out).params(&params).params(&geometry.params()?);
            let image = image.bind(Width::One, &mut launch)?;
            let weights = weights.map(|weights| weights.bind(Width::One, &mut launch)).transpose()?;
            let epilogue = epilogue.bind(width, &mut launch)?;
            let shader = Window { op, image, weights, column, epilogue, f16: gpu.capabilities().f16 };
            launch.run(gpu, &shader, params.count.div_ceil(THREADS).into()).map(|()| out)
        })
    }
}
