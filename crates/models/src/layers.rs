//! The layers that networks are built from.

use warpweft_tensor::{Result, Tensor};

/// `x * weight + bias` along the last axis.
#[derive(Debug)]
pub(crate) struct Linear {
    /// `[inputs, outputs]`, the order in which the matmul kernels read fastest.
    weight: Tensor,
    bias: Tensor,
}

impl Linear {
    /// From PyTorch's layout, in which `weight` is `[outputs, inputs]`.
    pub(crate) fn new(weight: &Tensor, bias: &Tensor) -> Result<Self> {
        Ok(Self { weight: weight.t()?.contiguous()?.eval()?, bias: bias.eval()? })
    }

    pub(crate) fn forward(&self, x: &Tensor) -> Result<Tensor> {
        x.matmul(&self.weight)? + &self.bias
    }
}

#[derive(Debug)]
pub(crate) struct LayerNorm {
    weight: Tensor,
    bias: Tensor,
    epsilon: f64,
}

impl LayerNorm {
    pub(crate) fn new(weight: &Tensor, bias: &Tensor, epsilon: f64) -> Result<Self> {
        Ok(Self { weight: weight.eval()?, bias: bias.eval()?, epsilon })
    }

    pub(crate) fn forward(&self, x: &Tensor) -> Result<Tensor> {
        x.layer_norm(Some(&self.weight), Some(&self.bias), self.epsilon)
    }
}

/// Multi-head self-attention, up to but without its output projection.
#[derive(Debug)]
pub(crate) struct SelfAttention {
    /// The queries, keys and values side by side, since one wide product beats three narrow ones.
    projection: Linear,
    heads: usize,
}

impl SelfAttention {
    /// From the query, key and value projections, in that order and in PyTorch's layout.
    pub(crate) fn new(weights: &[Tensor; 3], biases: &[Tensor; 3], heads: usize) -> Result<Self> {
        Ok(Self { projection: Linear::new(&Tensor::cat(weights, 0)?, &Tensor::cat(biases, 0)?)?, heads })
    }

    /// `x` and the result are `[batch, tokens, width]`. `bias` is added to the `[batch, heads, tokens, tokens]`
    /// scores.
    pub(crate) fn forward(&self, x: &Tensor, bias: &Tensor) -> Result<Tensor> {
        let [batch, tokens, width] = x.dims()?;
        let head_width = width / self.heads;
        let projected = self.projection.forward(x)?.reshape([batch, tokens, 3, self.heads, head_width])?;
        let part = |index| projected.narrow(2, index, 1)?.squeeze(2)?.transpose(1, 2);
        let (queries, keys, values) = (part(0)?, part(1)?, part(2)?);

        let scores = ((queries.matmul(&keys.t()?)? * (head_width as f32).sqrt().recip())? + bias)?;
        scores.softmax(-1)?.matmul(&values)?.transpose(1, 2)?.reshape([batch, tokens, width])
    }
}
