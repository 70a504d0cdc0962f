//! Grouping texts of like length into padded batches of bounded size.

use std::cmp::Reverse;

use warpweft_tensor::{Device, Result, Tensor};

use super::tokenizer::Tokens;
use crate::bert::Config;

/// The largest tensor that a batch may need. Larger batches are no faster, and a few such are alive at once.
const MAX_TENSOR_BYTES: u64 = 64 << 20;

/// A batch with this many tokens is worth a run of its own, so it takes no text that would be mostly padding.
const ENOUGH_TOKENS: usize = 512;

/// Texts that run together, the longest first, each with its position among all the texts. Never empty.
pub(super) struct Batch(Vec<(usize, Tokens)>);

/// Splits `texts` into batches. A text that is over the bound by itself gets a batch of its own.
pub(super) fn split(texts: Vec<Tokens>, config: &Config, device: &Device) -> Vec<Batch> {
    let max_bytes = device.as_gpu().map_or(MAX_TENSOR_BYTES, |gpu| {
        MAX_TENSOR_BYTES.min(gpu.capabilities().max_binding_bytes).min(gpu.memory_budget() / 16)
    });
    let mut texts: Vec<_> = texts.into_iter().enumerate().collect();
    texts.sort_by_key(|(_, text)| Reverse(text.ids.len()));

    let mut batches = Vec::<Batch>::new();
    for text in texts {
        match batches.last_mut() {
            Some(batch) if batch.takes(&text.1, config, max_bytes) => batch.0.push(text),
            _ => batches.push(Batch(vec![text])),
        }
    }
    batches
}

impl Batch {
    fn tokens(&self) -> usize {
        self.0[0].1.ids.len()
    }

    fn takes(&self, text: &Tokens, config: &Config, max_bytes: u64) -> bool {
        let (rows, tokens) = (self.0.len(), self.tokens());
        // The most values that one token has: its query, key and value, or its feed-forward step.
        let widest = (3 * config.encoder.hidden_size).max(config.encoder.intermediate_size);
        let bytes = ((rows + 1) * tokens) as u64 * (widest * size_of::<f32>()) as u64;
        bytes <= max_bytes && (rows * tokens < ENOUGH_TOKENS || 2 * text.ids.len() > tokens)
    }

    /// The position of each row's text.
    pub(super) fn positions(&self) -> Vec<usize> {
        self.0.iter().map(|(position, _)| *position).collect()
    }

    /// The ids, type ids and mask. Padding has id 0, whatever that stands for, since the mask hides it.
    pub(super) fn inputs(&self, device: &Device) -> Result<[Tensor; 3]> {
        let shape = [self.0.len(), self.tokens()];
        let (mut ids, mut type_ids, mut mask) = (Vec::new(), Vec::new(), Vec::new());
        for (_, text) in &self.0 {
            let end = ids.len() + self.tokens();
            ids.extend(&text.ids);
            type_ids.extend(&text.type_ids);
            mask.resize(ids.len(), true);
            ids.resize(end, 0u32);
            type_ids.resize(end, 0u32);
            mask.resize(end, false);
        }
        Ok([
            Tensor::from_vec(ids, shape, device)?,
            Tensor::from_vec(type_ids, shape, device)?,
            Tensor::from_vec(mask, shape, device)?,
        ])
    }
}
