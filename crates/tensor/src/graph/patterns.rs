//! Recognising uncomputed work that the kernel of one vector by a matrix can take into itself.

use warpweft_kernels::{Binary, RowOp};

use super::{Function, Kernel, Op, Source};
use crate::{DType, Tensor};

/// `input / sqrt(mean(input^2) + epsilon) * gain`, of one vector, all in f32.
pub(crate) struct RmsNorm {
    pub(crate) input: Tensor,
    pub(crate) gain: Tensor,
    pub(crate) epsilon: f32,
}

impl Tensor {
    /// What this waits to compute, if that is an RMS norm of one vector.
    pub(crate) fn as_rms_norm(&self) -> Option<RmsNorm> {
        let outer = self.node.op().filter(|_| self.is_whole())?;
        let Op::Map(Function::Binary(Binary::Mul), sources) = &*outer else { return None };
        let [Source::Input(rows), Source::Input(gain)] = &sources[..] else { return None };
        let inner = rows.node.op().filter(|_| rows.is_whole())?;
        let Op::Kernel(Kernel::Rows(RowOp::RootMeanSquare, epsilon), inputs) = &*inner else { return None };
        let (input, gain) = (inputs[0].detach(), gain.detach());
        (input.shape().last() == Some(&self.len())
            && [self, &input, &gain].iter().all(|it| it.dtype() == DType::F32))
        .then_some(RmsNorm { input, gain, epsilon: *epsilon })
    }

    /// If this waits to compute the products of one vector, that kernel with a gate, and its inputs.
    pub(crate) fn as_gated_projection(&self) -> Option<(Kernel, Vec<Self>)> {
        match &*self.node.op().filter(|_| self.is_whole())? {
            &Op::Kernel(Kernel::Project { format, epsilon, gated: false }, ref inputs)
                if inputs[1].shape()[0] == self.len() =>
            {
                Some((
                    Kernel::Project { format, epsilon, gated: true },
                    inputs.iter().map(|input| input.detach()).collect(),
                ))
            }
            _ => None,
        }
    }
}
