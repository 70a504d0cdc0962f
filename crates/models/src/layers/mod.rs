//! The layers that networks are built from. They take weights in PyTorch's layouts, and compute in f32.
//!
//! ```
//! use warpweft_models::layers::{Activation, FeedForward, Linear};
//! use warpweft_tensor::{Device, Tensor};
//!
//! let device = Device::best()?;
//! let linear = |shape| Linear::new(&Tensor::randn(shape, &device)?, None);
//! let layer = FeedForward::new(linear([32, 8])?, Activation::Gelu, linear([8, 32])?);
//! assert_eq!(layer.forward(&Tensor::randn([5, 8], &device)?)?.shape(), [5, 8]);
//! # Ok::<(), warpweft_tensor::Error>(())
//! ```

mod attention;
mod block;
mod config;
mod feed_forward;
mod linear;

pub use attention::SelfAttention;
pub(crate) use attention::{join_heads, split_heads};
pub use block::Block;
pub(crate) use block::BlockNames;
pub(crate) use config::{EncoderConfig, EncoderSettings};
pub use feed_forward::{Activation, FeedForward};
pub use linear::{LayerNorm, Linear};
