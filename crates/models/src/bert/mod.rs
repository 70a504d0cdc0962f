//! BERT, the encoder that most sentence embedding models are built on.
//!
//! [`Bert`] takes token ids and gives a vector for each token. For texts, use [`Embedder`](crate::Embedder).
//!
//! ```
//! use warpweft_models::bert::{Bert, Config};
//! use warpweft_tensor::{Device, Tensor};
//!
//! let device = Device::best()?;
//! let config = Config::from_json(r#"{"model_type": "bert", "vocab_size": 100, "hidden_size": 24,
//!     "intermediate_size": 48, "num_hidden_layers": 2}"#)?;
//! let bert = Bert::from_weights(&config, |_name, shape| Ok(Tensor::randn(shape, &device)?))?;
//!
//! let ids = Tensor::from_slice(&[2u32, 57, 3, 0], [1, 4], &device)?;
//! let type_ids = Tensor::full([1, 4], 0u32, &device)?;
//! let vectors = bert.forward(&ids, &type_ids, &ids.ne(0)?)?;
//! assert_eq!(vectors.shape(), [1, 4, 24]);
//! # Ok::<(), warpweft_models::Error>(())
//! ```

mod config;
mod load;
mod network;

pub use config::Config;
pub use network::Bert;
