//! Building the network from weights, under the names that transformers gives them.

use std::sync::Arc;

use warpweft_io::gguf;
use warpweft_tensor::{
    Device, KvFormat, Rotary, Tensor, Weights,
    cache::{DryRun, Manifest},
    runtime::Gpu,
};

use super::{
    Decoder, Llama, Options,
    config::{Config, Stretch},
    gguf::{FREQUENCY_FACTORS, stored_names},
    network::{Layer, Network},
};
use crate::{
    Error, ModelFiles, Result,
    checkpoint::{Checkpoint, Index, Target, same_name},
    layers::Linear,
    metadata::Metadata,
    wait::{Wait, both_forms},
};

const EMBEDDING: &str = "model.embed_tokens";
const HEAD: &str = "lm_head";
const PROJECTIONS: [&str; 3] = ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"];
const OUTPUT: &str = "self_attn.o_proj";
const GATE_AND_UP: [&str; 2] = ["mlp.gate_proj", "mlp.up_proj"];
const DOWN: &str = "mlp.down_proj";

/// A model whose settings are known to be good. Its weights have not been fetched.
pub(crate) struct Header {
    config: Config,
    gguf: Option<(Index, Arc<Metadata>)>,
}

impl Header {
    pub(crate) async fn read(wait: Wait, files: &ModelFiles) -> Result<Self> {
        let Some(name) = files.gguf_name() else {
            return Ok(Self { config: Config::parse(&files.config(wait).await?)?, gguf: None });
        };
        let file = files.open(wait, name).await?;
        let header = file.header(gguf::Header::parse).await?;
        let metadata = Arc::new(Metadata { values: header.metadata, path: file.path.clone() });
        let index = Index::gguf(file, header.tensors);
        Ok(Self { config: Config::from_gguf(&metadata, &index)?, gguf: Some((index, metadata)) })
    }

    pub(crate) fn metadata(&self) -> Option<Arc<Metadata>> {
        self.gguf.as_ref().map(|(_, metadata)| metadata.clone())
    }

    pub(crate) async fn load(self, files: &ModelFiles, target: &Target, options: &Options) -> Result<Llama> {
        let Self { mut config, gguf } = self;
        check_rules(options, &config)?;
        let from = match gguf {
            Some((index, _)) => Checkpoint::new(index, target, stored_names),
            None => Checkpoint::open(files, target, same_name).await?,
        };
        if let (true, &Stretch::All(common)) =
            (from.has(FREQUENCY_FACTORS) && !target.is_dry, &config.rope.stretch)
        {
            let factors: Vec<f32> =
                target.wait.read(&from.tensor(FREQUENCY_FACTORS, &[config.head_width / 2]).await?).await?;
            config.rope.stretch =
                Stretch::Each(factors.into_iter().map(|factor| common * f64::from(factor)).collect());
        }
        Loader { from, config: &config, options }
            .network(&target.device)
            .await
            .map(|network| Llama(Arc::new(network)))
    }
}

/// Refuses a rule that matches no matrix, which is surely misspelt.
fn check_rules(options: &Options, config: &Config) -> Result<()> {
    let modules = || PROJECTIONS.into_iter().chain(GATE_AND_UP).chain([OUTPUT, DOWN]);
    let names = || {
        let layers = (0..config.layers)
            .flat_map(|index| modules().map(move |module| format!("model.layers.{index}.{module}.weight")));
        [EMBEDDING, HEAD]
            .into_iter()
            .take(2 - usize::from(config.tied))
            .map(|module| format!("{module}.weight"))
            .chain(layers)
    };
    match options.kept.iter().find(|(part, _)| !names().any(|name| name.contains(part))) {
        Some((part, _)) => Err(Error::Invalid(format!(
            "no matrix has {part:?} in its name; they have names such as {EMBEDDING} and model.layers.0.{DOWN}"
        ))),
        None => Ok(()),
    }
}

struct Loader<'a> {
    from: Checkpoint<'a>,
    config: &'a Config,
    options: &'a Options,
}

impl Loader<'_> {
    /// The weights of `modules`, each with its rows, as one matrix.
    async fn matrix(&self, modules: &[(String, usize)], columns: usize) -> Result<Weights> {
        let part = |(module, rows): &(String, usize)| {
            let name = format!("{module}.weight");
            let precision = self.options.precision_of(&name);
            (name, *rows, precision)
        };
        self.from.matrix(&modules.iter().map(part).collect::<Vec<_>>(), columns).await
    }

    async fn linear(&self, modules: &[(String, usize)], columns: usize, biased: bool) -> Result<Linear> {
        let (weights, mut biases) = (self.matrix(modules, columns).await?, Vec::new());
        for (module, rows) in if biased { modules } else { &[] } {
            biases.push(self.from.tensor(&format!("{module}.bias"), &[*rows]).await?);
        }
        let bias =
            self.from.prepare(move || biased.then(|| Tensor::cat(biases, 0)?.eval()).transpose()).await?;
        Ok(Linear::from_weights(weights, bias))
    }

    async fn layer(&self, index: usize) -> Result<Layer> {
        let &Config { hidden, intermediate, heads, kv_heads, head_width, biases, .. } = self.config;
        let module = |name| format!("model.layers.{index}.{name}");
        let rows = [heads, kv_heads, kv_heads].map(|heads| heads * head_width);
        let projections: Vec<_> = PROJECTIONS.into_iter().map(module).zip(rows).collect();
        Ok(Layer {
            attention_norm: self.from.tensor(&module("input_layernorm.weight"), &[hidden]).await?,
            projection: self.linear(&projections, hidden, biases[0]).await?,
            output: self.linear(&[(module(OUTPUT), hidden)], rows[0], biases[1]).await?,
            feed_forward_norm: self
                .from
                .tensor(&module("post_attention_layernorm.weight"), &[hidden])
                .await?,
            gate_and_up: self.matrix(&GATE_AND_UP.map(|name| (module(name), intermediate)), hidden).await?,
            down: self.matrix(&[(module(DOWN), hidden)], intermediate).await?,
        })
    }

    async fn network(&self, device: &Device) -> Result<Network> {
        let config @ &Config { vocabulary, hidden, .. } = self.config;
        let embedding = self.matrix(&[(EMBEDDING.into(), vocabulary)], hidden).await?;
        let head = if config.tied {
            embedding.clone()
        } else {
            self.matrix(&[(HEAD.into(), vocabulary)], hidden).await?
        };
        let mut layers = Vec::new();
        for index in 0..config.layers {
            layers.push(self.layer(index).await?);
        }
        Ok(Network {
            norm: self.from.tensor("model.norm.weight", &[hidden]).await?,
            rotary: Rotary::new(&config.rope.frequencies(config.head_width), config.pairing, device)?,
            rounds_prompts: self.options.cache != KvFormat::F32
                && layers.iter().flat_map(Layer::matrices).all(Weights::suits_matrix_units),
            cache: self.options.cache,
            config: config.clone(),
            embedding,
            layers,
            head,
        })
    }
}

impl Llama {
    both_forms! {
        /// Loads the model onto `device`: from `config.json` and safetensors, or from GGUF.
        ///
        /// # Errors
        ///
        /// If a file cannot be had or is damaged; the architecture, a setting or a weight's type is not supported; a weight is
        /// missing or has the wrong shape; or the device has no room. The message names which.
        fn load / load_async(wait; files: &ModelFiles, device: &Device, options: &Options) -> Result<Self> {
            Header::read(wait, files).await?.load(files, &Target::new(device, wait), options).await
        }

        /// The shaders that loading the model onto `gpu` needs, and reading prompts and sampling within `context` tokens. This is a
        /// dry run, which reads no weight and executes nothing.
        ///
        /// # Errors
        ///
        /// As [`Self::load_async`].
        fn shaders / shaders_async(wait; files: &ModelFiles, gpu: &Gpu, options: &Options, context: usize) -> Result<Manifest> {
            let dry = DryRun::new(gpu);
            let llama = Header::read(wait, files).await?.load(files, &Target::dry(&dry, wait), options).await?;
            wait.run(move || Decoder::rehearse(&llama, context)).await.map(|()| dry.manifest())
        }
    }
}
