//! Giving the last axes new sizes: adaptive pooling and upsampling. Each works an axis at a time, from the last.

use crate::{
    DType, Result, Tensor,
    error::invalid,
    layout::{Dims, check_shape},
};

impl Tensor {
    /// `resize` of each of the last axes whose size is not already the one in `sizes`.
    fn resized(
        &self,
        op: &'static str,
        sizes: &[usize],
        resize: impl Fn(Self, usize, usize) -> Result<Self>,
    ) -> Result<Self> {
        let first = self
            .rank()
            .checked_sub(sizes.len())
            .filter(|&first| !self.shape()[first..].contains(&0) && !sizes.contains(&0));
        let Some(first) = first else {
            return Err(invalid!(op, "cannot give the last axes of {:?} the sizes {sizes:?}", self.shape()));
        };
        check_shape(op, &self.shape()[..first].iter().chain(sizes).copied().collect::<Dims>())?;
        let axes = (first..self.rank()).zip(sizes.iter().copied()).rev();
        axes.filter(|&(axis, size)| self.shape()[axis] != size)
            .try_fold(self.clone(), |x, (axis, size)| resize(x, axis, size))
    }

    /// The means of windows that divide the last axes as evenly as can be into `sizes`, as in PyTorch: `[1, 1]` is
    /// global average pooling. Integers and bools give f32.
    ///
    /// # Errors
    /// For more sizes than axes, or where one of them, or of those axes, is 0.
    #[doc(alias = "adaptive_avg_pool1d", alias = "adaptive_avg_pool2d")]
    pub fn adaptive_avg_pool(&self, sizes: impl AsRef<[usize]>) -> Result<Self> {
        const OP: &str = "adaptive_avg_pool";
        let sizes = sizes.as_ref();
        self.in_wide_floats(|x| {
            if sizes.iter().all(|&size| size == 1) && sizes.len() <= x.rank() && !x.is_empty() {
                return x.mean_keepdim(&(x.rank() - sizes.len()..x.rank()).collect::<Dims>()[..]);
            }
            x.resized(OP, sizes, |x, axis, size| match x.windows(OP, axis, size)? {
                (windows, None) => windows.mean(axis + 1),
                (windows, Some(inside)) => inside.where_cond(windows, 0)?.sum(axis + 1)? / inside.sum(1)?,
            })
        })
    }

    /// The greatest values of the windows of [`Self::adaptive_avg_pool`].
    ///
    /// # Errors
    /// As [`Self::adaptive_avg_pool`].
    #[doc(alias = "adaptive_max_pool1d", alias = "adaptive_max_pool2d")]
    pub fn adaptive_max_pool(&self, sizes: impl AsRef<[usize]>) -> Result<Self> {
        const OP: &str = "adaptive_max_pool";
        self.resized(OP, sizes.as_ref(), |x, axis, size| match x.windows(OP, axis, size)?.0 {
            // As in any pooling, the first of a tie takes the whole gradient.
            windows if windows.is_recorded() => {
                windows.gather(axis + 1, &windows.argmax_keepdim(axis + 1)?)?.squeeze(axis + 1)
            }
            windows => windows.max(axis + 1),
        })
    }

    /// This tensor with `axis` as two: `count` windows, and the values in each. Where their lengths differ, short
    /// ones repeat their last value, and there is a mask, from `axis` on, of the values that are their own.
    fn windows(&self, op: &'static str, axis: usize, count: usize) -> Result<(Self, Option<Self>)> {
        let (size, mut shape) = (self.shape()[axis], self.layout.shape.clone());
        if size.is_multiple_of(count) {
            shape[axis] = size / count;
            shape.insert(axis, count);
            return Ok((self.reshape(shape)?, None));
        }
        let positions = |len| Self::positions(op, len, self.device())?.cast(DType::I64);
        let scaled = (positions(count)?.unsqueeze(1)? * size)?;
        let (starts, lasts) = (scaled.floor_div(count)?, (&scaled + (size - 1))?.floor_div(count)?);
        let places = (starts + positions(size / count + 2)?)?;
        let mut mask_shape = Dims::from_elem(1, self.rank() + 1 - axis);
        mask_shape[..2].copy_from_slice(places.shape());
        Ok((self.index_select(axis, &places.minimum(&lasts)?)?, Some(places.le(lasts)?.reshape(mask_shape)?)))
    }

    /// The last axes stretched or shrunk to `sizes` by repeating or dropping values: PyTorch's `nearest` mode.
    ///
    /// # Errors
    /// As [`Self::adaptive_avg_pool`].
    #[doc(alias = "interpolate", alias = "upsample_nearest1d", alias = "upsample_nearest2d")]
    pub fn upsample_nearest(&self, sizes: impl AsRef<[usize]>) -> Result<Self> {
        const OP: &str = "upsample_nearest";
        self.resized(OP, sizes.as_ref(), |x, axis, size| {
            let (own, mut shape) = (x.shape()[axis], x.layout.shape.clone());
            if size.is_multiple_of(own) {
                shape.insert(axis + 1, size / own);
                let repeated = x.unsqueeze(axis + 1)?.broadcast_to(&shape)?;
                shape.remove(axis + 1);
                shape[axis] = size;
                return repeated.reshape(shape);
            }
            // In f32, so that a position near a boundary falls as PyTorch's does.
            let sources =
                (Self::positions(OP, size, x.device())?.cast(DType::F32)? * (own as f32 / size as f32))?;
            x.index_select(axis, &sources.cast(DType::U32)?.minimum(own - 1)?)
        })
    }

    /// The last axes resampled to `sizes` by linear interpolation along each, with no antialiasing. With
    /// `align_corners` the first and last values keep their places; without, the outer edges of the pixels do.
    /// Integers and bools give f32.
    ///
    /// # Errors
    /// As [`Self::adaptive_avg_pool`].
    #[doc(alias = "interpolate", alias = "upsample_bilinear2d", alias = "upsample_linear")]
    pub fn upsample_bilinear(&self, sizes: impl AsRef<[usize]>, align_corners: bool) -> Result<Self> {
        const OP: &str = "upsample_bilinear";
        self.in_wide_floats(|x| {
            x.resized(OP, sizes.as_ref(), |x, axis, size| {
                let (own, at) = (x.shape()[axis], Self::positions(OP, size, x.device())?.cast(x.dtype())?);
                let sources = match align_corners {
                    true => (at * ((own - 1) as f64 / (size - 1).max(1) as f64))?,
                    false => (((at + 0.5)? * (own as f64 / size as f64))? - 0.5)?.relu()?,
                };
                let below = sources.cast(DType::U32)?.minimum(own - 1)?;
                let (above, share) =
                    ((&below + 1)?.minimum(own - 1)?, (sources - &below)?.along(axis, x.rank())?);
                (x.index_select(axis, &below)? * (1 - &share)?)? + (x.index_select(axis, &above)? * share)?
            })
        })
    }
}
