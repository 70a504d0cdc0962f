//! Softmax and the norms. All are computed in f32 or wider, and integers and bools give f32.

use warpweft_kernels::{HELD_ROW, MAX_ROW, RowOp};

use crate::{Axis, DType, Result, Tensor, axes::resolve, error::invalid, grad::Saved, graph::Kernel};

/// The mean and variance that [`Tensor::batch_norm`] uses, each a vector with a value for each channel.
#[derive(Debug)]
#[non_exhaustive]
pub enum Statistics<'a> {
    /// These, as for inference.
    Given {
        /// The mean.
        mean: &'a Tensor,
        /// The variance.
        variance: &'a Tensor,
    },
    /// The batch's own.
    Batch,
    /// The batch's own, as for training; and these running averages are replaced by their next values.
    Updating {
        /// The running mean.
        mean: &'a mut Tensor,
        /// The running variance, which is unbiased.
        variance: &'a mut Tensor,
        /// The batch's share in the next values. PyTorch's default is 0.1.
        momentum: f64,
    },
}

impl Tensor {
    /// `exp(x) / sum(exp(x))` along `axis`, without overflow.
    ///
    /// As in PyTorch, a row that is all -infinity, or that holds a NaN or +infinity, gives NaNs.
    ///
    /// # Errors
    /// For an axis out of range.
    pub fn softmax(&self, axis: impl Axis) -> Result<Self> {
        let (axis, x) = (resolve("softmax", axis, self.rank())?, self.floats()?);
        x.normalized("softmax", RowOp::Softmax, axis, 0.0)
    }

    /// The logarithm of [`Self::softmax`], without its underflow.
    ///
    /// # Errors
    /// For an axis out of range.
    pub fn log_softmax(&self, axis: impl Axis) -> Result<Self> {
        let (axis, x) = (resolve("log_softmax", axis, self.rank())?, self.floats()?);
        x.normalized("log_softmax", RowOp::LogSoftmax, axis, 0.0)
    }

    /// `(x - mean) / sqrt(variance + epsilon) * weight + bias` along the last axis, with the biased variance.
    ///
    /// # Errors
    /// Where there is no axis, `weight` or `bias` is not a vector of the last axis's size, `epsilon` is negative
    /// or NaN, or the devices differ.
    pub fn layer_norm(&self, weight: Option<&Self>, bias: Option<&Self>, epsilon: f64) -> Result<Self> {
        const OP: &str = "layer_norm";
        let (axis, x) = (resolve(OP, -1, self.rank())?, self.floats()?);
        self.check_norm(OP, axis, [("weight", weight), ("bias", bias)], epsilon)?;
        x.wide_rows(OP, RowOp::Standardize, axis, epsilon)?.scaled(axis, weight, bias)?.cast(x.dtype())
    }

    /// `x / sqrt(mean(x^2) + epsilon) * weight` along the last axis.
    ///
    /// # Errors
    /// As [`Self::layer_norm`].
    pub fn rms_norm(&self, weight: Option<&Self>, epsilon: f64) -> Result<Self> {
        const OP: &str = "rms_norm";
        let (axis, x) = (resolve(OP, -1, self.rank())?, self.floats()?);
        self.check_norm(OP, axis, [("weight", weight)], epsilon)?;
        x.wide_rows(OP, RowOp::RootMeanSquare, axis, epsilon)?.scaled(axis, weight, None)?.cast(x.dtype())
    }

    /// Standardises each of `groups` of the channels of each `[batch, channels, ..]`, and then scales and shifts
    /// each channel.
    ///
    /// # Errors
    /// Where there are fewer than two axes or `groups` does not divide the channels; otherwise as
    /// [`Self::layer_norm`], for the channels' axis.
    pub fn group_norm(
        &self,
        groups: usize,
        weight: Option<&Self>,
        bias: Option<&Self>,
        epsilon: f64,
    ) -> Result<Self> {
        const OP: &str = "group_norm";
        let (axis, x) = (resolve(OP, 1, self.rank())?, self.floats()?);
        self.check_norm(OP, axis, [("weight", weight), ("bias", bias)], epsilon)?;
        if groups == 0 || !self.shape()[1].is_multiple_of(groups) {
            return Err(invalid!(OP, "{groups} groups do not divide the channels of {:?}", self.shape()));
        }
        if x.is_empty() {
            return Ok(x);
        }
        let rows = x.reshape([self.shape()[0] * groups, Self::INFER])?.wide_rows(
            OP,
            RowOp::Standardize,
            1,
            epsilon,
        )?;
        rows.reshape(self.shape())?.scaled(axis, weight, bias)?.cast(x.dtype())
    }

    /// Standardises each channel of `[batch, channels, ..]` by `statistics`, and then scales and shifts it.
    ///
    /// # Errors
    /// Where there are fewer than two axes, or the batch's own statistics would be of one value or none; otherwise
    /// as [`Self::layer_norm`], for the channels' axis. Running averages are then unchanged.
    pub fn batch_norm(
        &self,
        statistics: Statistics<'_>,
        weight: Option<&Self>,
        bias: Option<&Self>,
        epsilon: f64,
    ) -> Result<Self> {
        const OP: &str = "batch_norm";
        let (axis, rank, floats) = (resolve(OP, 1, self.rank())?, self.rank(), self.floats()?);
        let known = match &statistics {
            Statistics::Given { mean, variance } => [Some(*mean), Some(*variance)],
            Statistics::Updating { mean, variance, .. } => [Some(&**mean), Some(&**variance)],
            Statistics::Batch => [None; 2],
        };
        self.check_norm(
            OP,
            axis,
            [("weight", weight), ("bias", bias), ("mean", known[0]), ("variance", known[1])],
            epsilon,
        )?;
        let (wide, others) = (floats.dtype().widened(), ((1 << rank) - 1) & !2);
        let (x, count) = (floats.cast(wide)?, self.count(others));
        let (mean, variance) = match &statistics {
            Statistics::Given { mean, variance } => {
                (mean.along(axis, rank)?, variance.cast(wide)?.along(axis, rank)?)
            }
            _ if count < 2 => {
                return Err(invalid!(
                    OP,
                    "{:?} has too few values in a channel for a variance",
                    self.shape()
                ));
            }
            _ => {
                let mean = x.centre(others)?;
                let variance = (&x - mean.detach())?.square()?.mean_over(others)?;
                (mean, variance)
            }
        };
        // With the weight in the factor, a convolution before this has room to do it all as its epilogue.
        let factor = (&variance + epsilon)?.rsqrt()?.scaled(axis, weight, None)?;
        let result = ((x - &mean)? * factor)?.scaled(axis, None, bias)?.cast(floats.dtype())?;
        if let Statistics::Updating { mean: running_mean, variance: running_variance, momentum } = statistics
        {
            let blend = |running: &Self, own: Self, scale: f64| {
                let kept = (running.detach().cast(wide)? * (1.0 - momentum))?;
                (kept + (own.detach().flatten()? * (scale * momentum))?)?.cast(running.dtype())?.eval()
            };
            let unbiased = count as f64 / (count - 1) as f64;
            (*running_mean, *running_variance) =
                (blend(running_mean, mean, 1.0)?, blend(running_variance, variance, unbiased)?);
        }
        Ok(result)
    }

    /// Refuses a bad epsilon, and any of `vectors` that has not a value for each position of `axis`.
    fn check_norm<const N: usize>(
        &self,
        op: &'static str,
        axis: usize,
        vectors: [(&str, Option<&Self>); N],
        epsilon: f64,
    ) -> Result<()> {
        for (name, vector) in vectors.into_iter().filter_map(|(name, given)| Some((name, given?))) {
            self.check_same_device(op, vector)?;
            let (found, needed) = (vector.shape(), &self.shape()[axis..=axis]);
            if found != needed {
                return Err(invalid!(
                    op,
                    "the {name} is {found:?}, but axis {axis} of {:?} needs {needed:?}",
                    self.shape()
                ));
            }
        }
        match epsilon >= 0.0 {
            true => Ok(()),
            false => Err(invalid!(op, "epsilon is {epsilon}; it must be 0 or more")),
        }
    }

    /// Times `weight` and plus `bias`, which are vectors along `axis`.
    pub(super) fn scaled(self, axis: usize, weight: Option<&Self>, bias: Option<&Self>) -> Result<Self> {
        let rank = self.rank();
        let scaled = weight.into_iter().try_fold(self, |x, weight| x * weight.along(axis, rank)?)?;
        bias.into_iter().try_fold(scaled, |x, bias| x + bias.along(axis, rank)?)
    }

    /// [`Self::wide_rows`] in this tensor's own type, which is a float.
    fn normalized(&self, name: &'static str, op: RowOp, axis: usize, epsilon: f64) -> Result<Self> {
        // Cast before transposing back, so that the cast is the kernel's epilogue.
        match self.has_rows_for_one_kernel(axis) {
            true => {
                self.transpose(axis, -1)?.rows(name, op, epsilon)?.cast(self.dtype())?.transpose(axis, -1)
            }
            false => self.wide_rows(name, op, axis, epsilon)?.cast(self.dtype()),
        }
    }

    /// `op` along `axis` of these floats, in their widened type.
    fn wide_rows(&self, name: &'static str, op: RowOp, axis: usize, epsilon: f64) -> Result<Self> {
        if axis + 1 == self.rank() && self.has_rows_for_one_kernel(axis) {
            return self.rows(name, op, epsilon);
        }
        let x = self.cast(self.dtype().widened())?;
        match op {
            _ if x.is_empty() => Ok(x),
            RowOp::Softmax => {
                // Computing it twice is faster than storing it.
                let peak = self.detach().max_keepdim(axis)?;
                let grown = || (&x - &peak)?.exp();
                grown()? / grown()?.sum_keepdim(axis)?
            }
            RowOp::LogSoftmax => {
                let peak = self.detach().max_keepdim(axis)?;
                (&x - &peak)? - (&x - &peak)?.exp()?.sum_keepdim(axis)?.log()?
            }
            RowOp::Standardize | RowOp::RootMeanSquare => {
                let centred = x.centred(op, axis)?;
                &centred * centred.inverse_root_mean_square(axis, epsilon)?
            }
        }
    }

    fn centred(&self, op: RowOp, axis: usize) -> Result<Self> {
        if op == RowOp::Standardize { self - self.centre(1 << axis)? } else { Ok(self.clone()) }
    }

    fn inverse_root_mean_square(&self, axis: usize, epsilon: f64) -> Result<Self> {
        (self.square()?.mean_keepdim(axis)? + epsilon)?.rsqrt()
    }

    /// Whether a workgroup can take each row along `axis`, and read it without waste. Otherwise reductions and
    /// elementwise passes do the work, which spread a few long rows over the whole device and read in order.
    fn has_rows_for_one_kernel(&self, axis: usize) -> bool {
        let (size, stride) = (self.shape()[axis], self.layout.strides[axis]);
        let longest = if self.len() / size.max(1) >= 32 { MAX_ROW } else { HELD_ROW };
        let fits = size <= longest.min(self.device().room(DType::F64)) && self.dtype() != DType::F64;
        fits && !self.is_empty() && (stride <= 1 || size <= 16 || self.len() <= 1 << 16)
    }

    /// `op` along the last axis by one kernel, in f32.
    fn rows(&self, name: &'static str, op: RowOp, epsilon: f64) -> Result<Self> {
        let result = Self::of_kernel(
            name,
            DType::F32,
            self.shape(),
            Kernel::Rows(op, epsilon as f32),
            [self.clone()],
        )?;
        Ok(result.with_gradient(self, |result| {
            let (last, by_result) = (self.rank() - 1, matches!(op, RowOp::Softmax | RowOp::LogSoftmax));
            let saved = Saved::of(if by_result { result } else { self });
            move |g: Self| match op {
                RowOp::Softmax => (&g - (&g * &*saved)?.sum_keepdim(last)?)? * &*saved,
                RowOp::LogSoftmax => &g - (saved.exp()? * g.sum_keepdim(last)?)?,
                RowOp::Standardize | RowOp::RootMeanSquare => {
                    let centred = saved.wide()?.centred(op, last)?;
                    let scale = centred.inverse_root_mean_square(last, epsilon)?;
                    let y = (centred * &scale)?;
                    (g.centred(op, last)? - (&y * (&g * &y)?.mean_keepdim(last)?)?)? * scale
                }
            }
        }))
    }
}
