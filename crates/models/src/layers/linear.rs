//! The linear layer and the layer norm.

use warpweft_tensor::{Result, Tensor, Weights};

use crate::checkpoint::Checkpoint;

/// `x @ weight.T + bias` along the last axis.
#[derive(Clone, Debug)]
pub struct Linear {
    weights: Weights,
    bias: Option<Tensor>,
}

impl Linear {
    /// From an `[outputs, inputs]` weight, which is copied into the order that suits many vectors at once.
    ///
    /// # Errors
    ///
    /// As [`Weights::new`].
    pub fn new(weight: &Tensor, bias: Option<&Tensor>) -> Result<Self> {
        Ok(Self::from_weights(
            Weights::new(&weight.t()?.contiguous()?.t()?)?,
            bias.map(Tensor::eval).transpose()?,
        ))
    }

    /// From weights as they are: quantised ones, or those for one vector at a time.
    pub fn from_weights(weights: Weights, bias: Option<Tensor>) -> Self {
        Self { weights, bias }
    }

    pub(crate) async fn load(from: &Checkpoint<'_>, module: &str, shape: [usize; 2]) -> crate::Result<Self> {
        let (weight, bias) = from.pair(module, &shape).await?;
        from.prepare(move || Self::new(&weight, Some(&bias))).await
    }

    /// Its matrix.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// The layer's results.
    ///
    /// # Errors
    ///
    /// As [`Tensor::linear`], or if the bias does not fit.
    pub fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.bias.iter().try_fold(x.linear(&self.weights)?, |products, bias| products + bias)
    }
}

/// [`Tensor::layer_norm`] with its weight and bias.
#[derive(Clone, Debug)]
pub struct LayerNorm {
    weight: Tensor,
    bias: Tensor,
    epsilon: f64,
}

impl LayerNorm {
    /// From two vectors, and what is added to the variance.
    pub fn new(weight: Tensor, bias: Tensor, epsilon: f64) -> Self {
        Self { weight, bias, epsilon }
    }

    pub(crate) async fn load(
        from: &Checkpoint<'_>,
        module: &str,
        width: usize,
        epsilon: f64,
    ) -> crate::Result<Self> {
        let (weight, bias) = from.pair(module, &[width]).await?;
        Ok(Self::new(weight, bias, epsilon))
    }

    /// The layer's results.
    ///
    /// # Errors
    ///
    /// As [`Tensor::layer_norm`].
    pub fn forward(&self, x: &Tensor) -> Result<Tensor> {
        x.layer_norm(Some(&self.weight), Some(&self.bias), self.epsilon)
    }
}
