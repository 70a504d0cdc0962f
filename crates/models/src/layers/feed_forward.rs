//! Two linear layers with an activation between them.

use serde::Deserialize;
use warpweft_tensor::{Result, Tensor};

use super::Linear;

/// An elementwise function. It deserialises from transformers' name for it.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(try_from = "String")]
#[non_exhaustive]
pub enum Activation {
    /// The exact GELU, with `erf`.
    Gelu,
    /// Its approximation with `tanh`.
    GeluTanh,
    /// Its approximation `x * sigmoid(1.702 x)`.
    QuickGelu,
    /// `max(x, 0)`.
    Relu,
}

#[doc(hidden)]
impl TryFrom<String> for Activation {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match name.as_str() {
            "gelu" => Ok(Self::Gelu),
            "gelu_new" | "gelu_pytorch_tanh" => Ok(Self::GeluTanh),
            "quick_gelu" => Ok(Self::QuickGelu),
            "relu" => Ok(Self::Relu),
            _ => Err(format!(
                "the activation {name:?} is not supported (supported: gelu, gelu_new, gelu_pytorch_tanh, quick_gelu, relu)"
            )),
        }
    }
}

impl Activation {
    /// The function of each element.
    ///
    /// # Errors
    ///
    /// If the device fails.
    pub fn forward(self, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::Gelu => x.gelu(),
            Self::GeluTanh => x.gelu_tanh(),
            Self::QuickGelu => (x * 1.702)?.sigmoid()? * x,
            Self::Relu => x.relu(),
        }
    }
}

/// A transformer's feed-forward layer: two dispatches, with the rest fused into them.
#[derive(Clone, Debug)]
pub struct FeedForward {
    up: Linear,
    activation: Activation,
    down: Linear,
}

impl FeedForward {
    /// From its steps, in order.
    pub fn new(up: Linear, activation: Activation, down: Linear) -> Self {
        Self { up, activation, down }
    }

    /// The layer's results.
    ///
    /// # Errors
    ///
    /// As [`Linear::forward`].
    pub fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.down.forward(&self.activation.forward(&self.up.forward(x)?)?)
    }
}
