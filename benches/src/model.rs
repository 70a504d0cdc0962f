//! The cases that run networks of all-MiniLM-L6-v2's and ResNet-50's shapes, with random weights.

use warpweft_models::{
    bert::{Bert, Config},
    vision::ResNet,
};
use warpweft_tensor::{DType, Device, Tensor};

use crate::{Case, Failure, case::values};

const TOKENS: usize = 128;
const VOCABULARY: u32 = 30522;

/// The network, with the same weights on every device.
///
/// # Errors
/// Where the device fails.
pub fn random_minilm(device: &Device) -> Result<Bert, Failure> {
    minilm_drawn_on(device, device)
}

/// That network, with its weights uploaded from the host as a checkpoint's would be.
///
/// # Errors
/// Where the device fails.
pub fn uploaded_minilm(device: &Device) -> Result<Bert, Failure> {
    minilm_drawn_on(&Device::cpu(), device)
}

fn minilm_drawn_on(source: &Device, device: &Device) -> Result<Bert, Failure> {
    let config = serde_json::json!({
        "model_type": "bert", "vocab_size": VOCABULARY, "hidden_size": 384, "num_hidden_layers": 6,
        "num_attention_heads": 12, "intermediate_size": 1536, "hidden_act": "gelu",
        "max_position_embeddings": 512, "type_vocab_size": 2, "layer_norm_eps": 1e-12,
    });
    let seeded = source.with_seed(1);
    let weight = |name: &str, shape: &[usize]| {
        let centre = f32::from(name.ends_with("LayerNorm.weight"));
        Ok(Tensor::randn(shape, &seeded)?.mul(0.05)?.add(centre)?.to_device(device)?.eval()?)
    };
    Ok(Bert::from_weights(&Config::from_json(&config.to_string())?, weight)?)
}

/// Ids, type ids and a mask for `batch` texts of 128 tokens: the same for one `seed` on every device.
///
/// # Errors
/// Where the device fails.
pub fn minilm_inputs(device: &Device, batch: usize, seed: u64) -> Result<[Tensor; 3], Failure> {
    let shape = [batch, TOKENS];
    let ids = Tensor::rand(shape, &device.with_seed(seed))?.mul(VOCABULARY - 1)?.cast(DType::U32)?;
    // From data, as a tokenizer's would be: constants would be folded into the kernels.
    let type_ids = Tensor::from_vec(vec![0u32; batch * TOKENS], shape, device)?;
    Ok([ids.eval()?, type_ids, Tensor::from_vec(vec![true; batch * TOKENS], shape, device)?])
}

/// The reference is the CPU back end, which the model tests hold to sentence-transformers.
pub(crate) fn minilm(device: &Device, batch: usize) -> Result<Case, Failure> {
    let [ids, type_ids, mask] = minilm_inputs(&Device::cpu(), batch, 2)?;
    let expected = values(&random_minilm(&Device::cpu())?.forward(&ids, &type_ids, &mask)?)?;
    let (model, [ids, type_ids, mask]) = (random_minilm(device)?, minilm_inputs(device, batch, 2)?);
    Ok(Case::new(move || model.forward(&ids, &type_ids, &mask), move |i| expected[i].into()).latency())
}

pub(crate) fn resnet(device: &Device) -> Result<Case, Failure> {
    let build = |device: &Device| {
        let seeded = device.with_seed(1);
        let weight = |name: &str, shape: &[usize]| {
            let is_factor = name.ends_with("normalization.weight") || name.ends_with("running_var");
            let spread = if is_factor {
                0.02
            } else {
                (shape[1..].iter().product::<usize>().max(100) as f32).sqrt().recip()
            };
            Ok(Tensor::randn(shape, &seeded)?.mul(spread)?.add(f32::from(is_factor))?)
        };
        let network = ResNet::from_weights(r#"{"model_type": "resnet", "num_labels": 1000}"#, weight)?;
        Ok::<_, Failure>((network, Tensor::randn([32, 3, 224, 224], &seeded)?.eval()?))
    };
    let ((reference, images), (network, pixels)) = (build(&Device::cpu())?, build(device)?);
    let expected = values(&reference.forward(&images)?)?;
    Ok(Case::new(move || network.forward(&pixels), move |i| expected[i].into()))
}
