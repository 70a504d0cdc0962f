//! Made-up scans and sorts on which a tuner tries configurations.

use std::sync::Arc;

use warpweft_runtime::{
    Buffer, Gpu, Result,
    internal::{Trial, noise},
};

use crate::{items::Items, planner::Planner, tuning::Tuning};

/// A longer array is tried with this many words, which fill any GPU.
const MOST_WORDS: u64 = 1 << 24;

/// A trial of `step`, which gets random inputs of up to `len` items of each of `widths`, and outputs like them.
pub(crate) fn trial(
    len: u64,
    widths: Vec<u32>,
    step: impl Fn(&mut Planner, &[Items], &[Items]) -> Result<()> + Clone + Send + Sync + 'static,
) -> Trial {
    let len = len.min(MOST_WORDS / u64::from(widths.iter().copied().max().unwrap_or(1)));
    Arc::new(move |halvings| {
        let len = len.checked_shr(halvings).unwrap_or(0).max(1);
        let random = |(&width, seed)| Items {
            words: Buffer::from_vec(noise(seed).take(len as usize * width as usize).collect()),
            width,
        };
        let (inputs, step): (Vec<_>, _) = (widths.iter().zip(0..).map(random).collect(), step.clone());
        Ok(Box::new(move |gpu: &Gpu| {
            let mut planner = Planner::new(gpu, Tuning::default())?;
            let outputs =
                inputs.iter().map(|input| planner.scratch(len, input.width)).collect::<Result<Vec<_>>>()?;
            step(&mut planner, &inputs, &outputs)?;
            planner.finish().run()?;
            outputs.iter().map(|output| output.words.cast()).collect()
        }))
    })
}
