//! The cases that run language models. The reference is the CPU back end, which the model tests hold to transformers.

use std::{cell::RefCell, rc::Rc};

use warpweft_models::llama::{Decoder, Llama, Options, Sampling};
use warpweft_tensor::{Device, runtime::Gpu};

use crate::{Case, Failure, case::sampled_error, random_gguf::Shape};

/// The tokens whose logits are checked: few, since the CPU runs them too.
const CHECKED: usize = 4;

/// A case that samples after `len` tokens, of which it first changes the one at `changed`.
fn case(device: &Device, shape: Shape, len: usize, changed: usize) -> Result<Case, Failure> {
    let decoder = |device: &Device| Decoder::new(&Llama::load(&shape.files(), device, &Options::new())?);
    let tokens: Vec<u32> = (0..len as u32).map(|position| position * 7919 % 32000).collect();
    let (first, expected) =
        (tokens[..CHECKED].to_vec(), decoder(&Device::cpu())?.logits(&tokens[..CHECKED])?);
    let state = Rc::new(RefCell::new((decoder(device)?, tokens)));
    let checked = state.clone();
    let start = move || {
        let (decoder, tokens) = &mut *state.borrow_mut();
        tokens[changed] = (tokens[changed] + 1) % 32000;
        Ok(decoder.sample(tokens, Sampling::greedy()).map(drop)?)
    };
    let error = move || Ok(sampled_error(&checked.borrow_mut().0.logits(&first)?, |i| expected[i].into()));
    Ok(Case::custom(device, start, error).tolerance(5e-3).latency())
}

pub(crate) fn token(device: &Device, shape: Shape) -> Result<Case, Failure> {
    Ok(case(device, shape, 257, 256)?.samples(301))
}

/// It fails if loading the model and running the prompt take more than 5.5 GiB.
pub(crate) fn prompt(device: &Device, shape: Shape) -> Result<Case, Failure> {
    device.as_gpu().map(Gpu::trim).transpose()?;
    let case = case(device, shape, 2048, 0)?.samples(5);
    case.time(2)?;
    match device.as_gpu().map_or(0, |gpu| gpu.stats().memory.peak_reserved) {
        peak if peak > 11 << 29 => Err(format!("it took {peak} bytes").into()),
        _ => Ok(case),
    }
}
