//! Softmax and layer norm.

use warpweft_kernels::{MAX_ROW, RowOp};

use crate::{
    Axis, DType, Result, Tensor,
    axes::resolve,
    error::invalid,
    graph::{Input, Op},
};

impl Tensor {
    /// `exp(x) / sum(exp(x))` along `axis`, computed in f32 without overflow. Integers and bools give f32.
    ///
    /// As in PyTorch, a row that is all -infinity, or that holds a NaN or +infinity, gives NaNs.
    ///
    /// # Errors
    /// For an axis out of range.
    pub fn softmax(&self, axis: impl Axis) -> Result<Self> {
        let (axis, x) = (resolve("softmax", axis, self.rank())?, self.floats()?);
        if x.is_empty() {
            return Ok(x);
        }
        if x.has_short_rows(axis) {
            return x
                .transpose(axis, -1)?
                .rows("softmax", RowOp::Softmax, 0.0)?
                .cast(x.dtype())?
                .transpose(axis, -1);
        }
        let grown = x.cast(DType::F32)?.sub(x.max_keepdim(axis)?)?.exp()?;
        grown.div(grown.sum_keepdim(axis)?)?.cast(x.dtype())
    }

    /// `(x - mean) / sqrt(variance + epsilon) * weight + bias` along the last axis, with the biased variance,
    /// computed in f32. The result has this tensor's dtype, or f32 for integers and bools.
    ///
    /// # Errors
    /// Where there is no axis, `weight` or `bias` is not a vector of the last axis's size, `epsilon` is negative
    /// or NaN, or the devices differ.
    pub fn layer_norm(&self, weight: Option<&Self>, bias: Option<&Self>, epsilon: f32) -> Result<Self> {
        const OP: &str = "layer_norm";
        let (axis, x) = (resolve(OP, -1, self.rank())?, self.floats()?);
        for (name, vector) in
            [("weight", weight), ("bias", bias)].into_iter().filter_map(|(name, given)| Some((name, given?)))
        {
            self.check_same_device(OP, vector)?;
            if vector.shape() != &self.shape()[axis..] {
                return Err(invalid!(
                    OP,
                    "the {name} is {:?}, but the last axis of {:?} needs {:?}",
                    vector.shape(),
                    self.shape(),
                    &self.shape()[axis..]
                ));
            }
        }
        if epsilon.is_nan() || epsilon < 0.0 {
            return Err(invalid!(OP, "epsilon is {epsilon}; it must be 0 or more"));
        }
        if x.is_empty() {
            return Ok(x);
        }

        let mut result = if x.has_short_rows(axis) {
            x.rows(OP, RowOp::Standardize, epsilon)?
        } else {
            let wide = x.cast(DType::F32)?;
            let centred = wide.sub(wide.mean_keepdim(axis)?)?;
            centred.mul(centred.square()?.mean_keepdim(axis)?.add(epsilon)?.rsqrt()?)?
        };
        if let Some(weight) = weight {
            result = result.mul(weight)?;
        }
        if let Some(bias) = bias {
            result = result.add(bias)?;
        }
        result.cast(x.dtype())
    }

    /// Whether one kernel can hold each row along `axis`, and read it without waste. Otherwise reductions and
    /// elementwise passes do the work, which spread a long row over the whole device and read in order.
    fn has_short_rows(&self, axis: usize) -> bool {
        let (size, stride) = (self.shape()[axis], self.layout.strides[axis]);
        size <= MAX_ROW && (stride <= 1 || size <= 16 || self.len() <= 1 << 16)
    }

    fn rows(&self, name: &'static str, op: RowOp, epsilon: f32) -> Result<Self> {
        Self::lazy(
            name,
            self.device(),
            DType::F32,
            self.shape(),
            Op::Rows(op, Input::new(self.clone()), epsilon),
        )
    }
}
