//! Losses. Each is a mean, computed in f32 or wider.

use warpweft_kernels::Caller;

use crate::{DType, Result, Tensor, error::invalid, operand::promote};

/// The target that PyTorch leaves out by default.
const IGNORED: i32 = -100;

impl Tensor {
    /// The mean of the squared differences from `targets`.
    ///
    /// # Errors
    /// Where the shapes differ, since broadcasting here is nearly always a mistake, or the devices do.
    pub fn mse_loss(&self, targets: &Self) -> Result<Self> {
        self.check_same_device("mse_loss", targets)?;
        if self.shape() != targets.shape() {
            return Err(invalid!(
                "mse_loss",
                "the values are {:?}, but the targets {:?}",
                self.shape(),
                targets.shape()
            ));
        }
        self.cast(promote(self.dtype(), targets.dtype()))?
            .in_wide_floats(|x| (x - targets)?.square()?.mean(..))
    }

    /// The mean cross-entropy of these logits, which are `[classes]` or `[batch, classes, ..]`.
    ///
    /// `targets` holds either integers, in this shape without the classes, of which any that is -100 is left out; or
    /// probabilities, in this shape.
    ///
    /// # Errors
    /// For targets of another shape or device. A class out of range is an error as in [`Self::index_select`].
    pub fn cross_entropy(&self, targets: &Self) -> Result<Self> {
        const OP: &str = "cross_entropy";
        self.check_same_device(OP, targets)?;
        let (axis, mut needed) = (usize::from(self.rank() > 1), self.shape().to_vec());
        if self.rank() > 0 && !targets.dtype().is_float() {
            needed.remove(axis);
        }
        if self.rank() == 0 || targets.shape() != needed {
            let (dtype, found) = (targets.dtype(), targets.shape());
            let hint = if dtype.is_float() { "; for classes, cast them to integers" } else { "" };
            return Err(invalid!(
                OP,
                "logits of {:?} need {dtype} targets of {needed:?}, not {found:?}{hint}",
                self.shape()
            ));
        }
        self.in_wide_floats(|logits| {
            let logarithms = logits.log_softmax(axis)?;
            let classes = targets.unsqueeze(axis.min(targets.rank()))?;
            match targets.dtype() {
                float if float.is_float() => (logarithms * targets)?.sum(axis)?.mean(..)?.neg(),
                DType::I32 | DType::I64 => {
                    let counts = classes.ne(IGNORED)?;
                    let picked = logarithms.gather_for(
                        Caller::CrossEntropy,
                        axis,
                        &counts.where_cond(&classes, 0)?,
                    )?;
                    counts.where_cond(picked, 0)?.sum(..)?.neg()? / counts.cast(DType::U32)?.sum(..)?
                }
                _ => logarithms.gather_for(Caller::CrossEntropy, axis, &classes)?.mean(..)?.neg(),
            }
        })
    }
}
