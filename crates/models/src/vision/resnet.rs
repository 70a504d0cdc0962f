//! ResNet, with its classifier.
//!
//! Each batch norm is folded into its convolution. Activations lie with their channels last, so that a 1 by 1 convolution is one
//! plain matrix product over all pixels of all images, with its bias, the shortcut and the ReLU fused into it.

use serde::Deserialize;
use warpweft_tensor::{Conv, Pool, Slice, Tensor};

use super::classifier::labels;
use crate::{
    Result, Shareable,
    checkpoint::Checkpoint,
    files::Document,
    layers::{Activation, Linear},
    sizes::check_sizes,
};

/// That of PyTorch's batch norm, which the settings do not give.
const EPSILON: f64 = 1e-5;

#[derive(Deserialize)]
#[serde(default)]
pub(super) struct Config {
    num_channels: usize,
    embedding_size: usize,
    hidden_sizes: Vec<usize>,
    depths: Vec<usize>,
    layer_type: LayerType,
    hidden_act: Activation,
    downsample_in_first_stage: bool,
    downsample_in_bottleneck: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum LayerType {
    Basic,
    Bottleneck,
}

/// The defaults of transformers, which are the sizes of ResNet-50.
impl Default for Config {
    fn default() -> Self {
        Self {
            num_channels: 3,
            embedding_size: 64,
            hidden_sizes: vec![256, 512, 1024, 2048],
            depths: vec![3, 4, 6, 3],
            layer_type: LayerType::Bottleneck,
            hidden_act: Activation::Relu,
            downsample_in_first_stage: false,
            downsample_in_bottleneck: false,
        }
    }
}

impl Config {
    pub(super) fn parse(file: &Document) -> Result<Self> {
        file.model_type_among("resnet")?;
        let config: Self = file.json()?;
        if config.num_channels != 3 || config.hidden_act != Activation::Relu {
            return Err(file.unsupported(
                format!("num_channels {} with hidden_act {:?}", config.num_channels, config.hidden_act),
                "3, with relu",
            ));
        }
        if config.depths.len() != config.hidden_sizes.len() {
            return Err(file.damaged("depths and hidden_sizes differ in length"));
        }
        let stages = config.hidden_sizes.iter().map(|size| ("a quarter of one of hidden_sizes", size / 4));
        let sizes: Vec<_> = stages
            .chain(config.depths.iter().map(|&depth| ("one of depths", depth)))
            .chain([("embedding_size", config.embedding_size)])
            .collect();
        check_sizes(&sizes).map_err(|reason| file.damaged(reason)).map(|()| config)
    }
}

/// A convolution and its batch norm.
#[derive(Debug)]
enum Convolution {
    Pointwise { linear: Linear, stride: usize },
    Window { weights: Tensor, bias: Tensor, settings: Conv<2> },
}

impl Convolution {
    async fn load(
        from: &Checkpoint<'_>,
        module: &str,
        [inputs, outputs]: [usize; 2],
        size: usize,
        stride: usize,
    ) -> Result<Self> {
        let weights =
            from.tensor(&format!("{module}.convolution.weight"), &[outputs, inputs, size, size]).await?;
        let (gain, shift) = from.pair(&format!("{module}.normalization"), &[outputs]).await?;
        let mean = from.tensor(&format!("{module}.normalization.running_mean"), &[outputs]).await?;
        let variance = from.tensor(&format!("{module}.normalization.running_var"), &[outputs]).await?;
        let fold = move || {
            let factor = (gain / (variance + EPSILON)?.sqrt()?)?.eval()?;
            let bias = (shift - (mean * &factor)?)?.eval()?;
            let weights = (weights.permute([0, 2, 3, 1])? * factor.reshape([outputs, 1, 1, 1])?)?.eval()?;
            Ok(match size {
                1 => Self::Pointwise { linear: Linear::new(&weights.flatten_from(1)?, Some(&bias))?, stride },
                _ => Self::Window {
                    weights: weights.permute([0, 3, 1, 2])?,
                    bias,
                    settings: Conv::new().stride(stride).padding(size / 2),
                },
            })
        };
        from.prepare(fold).await
    }

    /// From `[images, height, width, channels]` to the same, passed through `finish`.
    fn forward(
        &self,
        x: &Tensor,
        finish: impl Fn(Tensor) -> warpweft_tensor::Result<Tensor>,
    ) -> warpweft_tensor::Result<Tensor> {
        match self {
            Self::Pointwise { linear, stride } => {
                let every = Slice::from(..).step(*stride);
                finish(linear.forward(&x.slice(vec![Slice::from(..), every, every])?)?)
            }
            // The results come with their channels first, and are finished as they are turned.
            Self::Window { weights, bias, settings } => finish(
                x.permute([0, 3, 1, 2])?.conv2d(weights, Some(bias), *settings)?.permute([0, 2, 3, 1])?,
            ),
        }
    }
}

#[derive(Debug)]
struct Residual {
    /// All but the last, each followed by a ReLU.
    inner: Vec<Convolution>,
    last: Convolution,
    shortcut: Option<Convolution>,
}

impl Residual {
    async fn load(
        from: &Checkpoint<'_>,
        module: &str,
        config: &Config,
        [inputs, outputs]: [usize; 2],
        stride: usize,
    ) -> Result<Self> {
        let (narrow, early) = (outputs / 4, config.downsample_in_bottleneck);
        let steps = match config.layer_type {
            LayerType::Basic => vec![([inputs, outputs], 3, stride), ([outputs; 2], 3, 1)],
            LayerType::Bottleneck => vec![
                ([inputs, narrow], 1, if early { stride } else { 1 }),
                ([narrow; 2], 3, if early { 1 } else { stride }),
                ([narrow, outputs], 1, 1),
            ],
        };
        let mut inner = Vec::new();
        for (index, (channels, size, stride)) in steps.into_iter().enumerate() {
            inner.push(
                Convolution::load(from, &format!("{module}.layer.{index}"), channels, size, stride).await?,
            );
        }
        let shortcut = match inputs != outputs || stride != 1 {
            true => Some(
                Convolution::load(from, &format!("{module}.shortcut"), [inputs, outputs], 1, stride).await?,
            ),
            false => None,
        };
        Ok(Self { last: inner.pop().expect("there are two or three"), inner, shortcut })
    }

    fn forward(&self, x: Tensor) -> warpweft_tensor::Result<Tensor> {
        let inner = self.inner.iter().try_fold(x.clone(), |x, step| step.forward(&x, |y| y.relu()))?;
        let shortcut = self.shortcut.iter().try_fold(x, |x, step| step.forward(&x, |y| y.eval()))?;
        self.last.forward(&inner, |y| (y + &shortcut)?.relu()?.eval())
    }
}

/// The network alone, from pixels to logits. For pictures, use [`Classifier`](super::Classifier).
#[derive(Debug)]
pub struct ResNet {
    stem: Convolution,
    residuals: Vec<Residual>,
    head: Linear,
}

impl ResNet {
    /// Builds the network of a `config.json` from the tensors that `weight` gives, which must all be on one device.
    ///
    /// `weight` is called once for each, with its name and shape in transformers' `ResNetForImageClassification`.
    ///
    /// # Errors
    ///
    /// If the settings are damaged or not supported; whatever `weight` returns; or if a tensor has another shape.
    pub fn from_weights(
        config: &str,
        weight: impl Fn(&str, &[usize]) -> Result<Tensor> + Shareable,
    ) -> Result<Self> {
        let file = Document::new("config.json", config);
        let (config, labels) = (Config::parse(&file)?, labels(&file)?.len());
        Checkpoint::given(weight, async |from| Self::build(&config, from, labels).await)
    }

    pub(super) async fn build(config: &Config, from: &Checkpoint<'_>, labels: usize) -> Result<Self> {
        let (mut width, mut residuals) = (config.embedding_size, Vec::new());
        let stem = Convolution::load(from, "resnet.embedder.embedder", [3, width], 7, 2).await?;
        for (stage, (&outputs, &depth)) in config.hidden_sizes.iter().zip(&config.depths).enumerate() {
            for index in 0..depth {
                let stride =
                    if index == 0 && (stage > 0 || config.downsample_in_first_stage) { 2 } else { 1 };
                let module = format!("resnet.encoder.stages.{stage}.layers.{index}");
                residuals.push(Residual::load(from, &module, config, [width, outputs], stride).await?);
                width = outputs;
            }
        }
        Ok(Self { stem, residuals, head: Linear::load(from, "classifier.1", [labels, width]).await? })
    }

    /// The logits, `[images, labels]`, of normalised pixels, `[images, 3, height, width]`.
    ///
    /// # Errors
    ///
    /// If the shape is another, or the device fails.
    pub fn forward(&self, pixels: &Tensor) -> Result<Tensor> {
        // A maximum and a ReLU commute, and after the pooling there is a quarter as much.
        let stem = self.stem.forward(&pixels.permute([0, 2, 3, 1])?, Ok)?.permute([0, 3, 1, 2])?;
        let pooled =
            stem.max_pool2d(Pool::new(3).stride(2).padding(1))?.permute([0, 2, 3, 1])?.relu()?.eval()?;
        let hidden = self.residuals.iter().try_fold(pooled, |x, residual| residual.forward(x))?;
        Ok(self.head.forward(&hidden.mean([1, 2])?)?)
    }
}
