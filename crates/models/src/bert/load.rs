//! Building the network from weights, under the names that `transformers` gives them.

use warpweft_tensor::{Device, Tensor};

use super::{
    config::Config,
    network::{Bert, Embeddings},
};
use crate::{
    ModelFiles, Result, Shareable,
    checkpoint::{Checkpoint, Index, Target},
    layers::{Block, BlockNames, LayerNorm},
    wait::both_forms,
};

const NAMES: BlockNames = BlockNames {
    norms: ["attention.output.LayerNorm", "output.LayerNorm"],
    projections: [
        ("attention.self.query", true),
        ("attention.self.key", true),
        ("attention.self.value", true),
    ],
    output: "attention.output.dense",
    feed_forward: ["intermediate.dense", "output.dense"],
};

/// A checkpoint saved with a task's head has `bert.` before each name, and one converted from TensorFlow calls a layer norm's
/// weight and bias gamma and beta.
fn stored_names(name: &str) -> Vec<String> {
    let old = name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta");
    vec![name.to_owned(), format!("bert.{name}"), format!("bert.{old}"), old]
}

impl Bert {
    both_forms! {
        /// Loads `config.json` and the safetensors onto `device`. Weights in f16 or bf16 become f32.
        ///
        /// # Errors
        ///
        /// If a file cannot be had or is damaged, a weight is missing or has the wrong shape (the message names it),
        /// or the device has no room; and as [`Config::from_json`].
        fn load / load_async(wait; files: &ModelFiles, device: &Device) -> Result<Self> {
            Self::read(&Config::parse(&files.config(wait).await?)?, files, "", &Target::new(device, wait)).await
        }
    }

    /// From the safetensors in `folder`, which is empty or ends with a slash.
    pub(crate) async fn read(
        config: &Config,
        files: &ModelFiles,
        folder: &str,
        target: &Target,
    ) -> Result<Self> {
        let index = Index::safetensors(target.wait, files, folder).await?;
        Self::build(config, &Checkpoint::new(index, target, stored_names)).await
    }

    /// Builds the network from the tensors that `weight` gives, which must all be on one device.
    ///
    /// `weight` is called once for each, with its name and shape in `transformers`' `BertModel`, such as
    /// `encoder.layer.0.intermediate.dense.weight` and `[intermediate_size, hidden_size]`.
    ///
    /// # Errors
    ///
    /// Whatever `weight` returns; [`Error::WeightShape`](crate::Error::WeightShape) for a tensor of another shape;
    /// [`Error::Tensor`](crate::Error::Tensor) if the device has no room.
    pub fn from_weights(
        config: &Config,
        weight: impl Fn(&str, &[usize]) -> Result<Tensor> + Shareable,
    ) -> Result<Self> {
        Checkpoint::given(weight, async |from| Self::build(config, from).await)
    }

    async fn build(config: &Config, from: &Checkpoint<'_>) -> Result<Self> {
        let (width, epsilon) = (config.encoder.hidden_size, config.encoder.layer_norm_eps);
        let embeddings = Embeddings {
            words: from.tensor("embeddings.word_embeddings.weight", &[config.vocab_size, width]).await?,
            positions: from
                .tensor("embeddings.position_embeddings.weight", &[config.max_position_embeddings, width])
                .await?,
            types: from
                .tensor("embeddings.token_type_embeddings.weight", &[config.type_vocab_size, width])
                .await?,
            norm: LayerNorm::load(from, "embeddings.LayerNorm", width, epsilon).await?,
        };
        let layers = Block::load_stack(from, "encoder.layer", &NAMES, &config.encoder).await?;
        Ok(Self { config: config.clone(), embeddings, layers })
    }
}
