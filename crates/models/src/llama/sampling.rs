//! Picking a token from logits, on their device, so that only its id is read back.

use warpweft_tensor::{Result, Tensor, runtime::Buffer};

use crate::Error;

/// What is picked where the logits hold a NaN or have no finite maximum.
pub(super) const NO_TOKEN: u32 = u32::MAX;

/// How the next token is picked: in transformers' order, by temperature, then top-k, then top-p.
///
/// One seed gives one random number at each position, so the same tokens and settings give the same continuation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Sampling {
    temperature: f32,
    top_k: usize,
    top_p: f32,
    seed: u64,
}

impl Default for Sampling {
    fn default() -> Self {
        Self::new()
    }
}

impl Sampling {
    /// At random, by the model's own probabilities.
    pub fn new() -> Self {
        Self { temperature: 1.0, top_k: 0, top_p: 1.0, seed: 0 }
    }

    /// Always the likeliest token, and the first of equals.
    pub fn greedy() -> Self {
        Self::new().temperature(0.0)
    }

    /// Divides the logits by `temperature`. 0 is [greedy](Self::greedy).
    pub fn temperature(self, temperature: f32) -> Self {
        Self { temperature, ..self }
    }

    /// Picks among the `k` likeliest tokens only; 0 leaves all.
    pub fn top_k(self, k: usize) -> Self {
        Self { top_k: k, ..self }
    }

    /// Picks among the fewest likeliest tokens whose probabilities add up to `p`.
    pub fn top_p(self, p: f32) -> Self {
        Self { top_p: p, ..self }
    }

    /// Sets the seed, which is 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    pub(crate) fn check(&self) -> crate::Result<()> {
        match *self {
            Self { temperature, .. } if !(0.0..f32::INFINITY).contains(&temperature) => Err(Error::Invalid(
                format!("the temperature is {temperature}; it must be finite, and 0 or more"),
            )),
            Self { top_p, .. } if top_p > 0.0 && top_p <= 1.0 => Ok(()),
            Self { top_p, .. } => {
                Err(Error::Invalid(format!("top-p is {top_p}; it must be above 0 and at most 1")))
            }
        }
    }

    /// A number in `0..1`: SplitMix64's output for `position`, in a stream that begins at the mixed seed.
    pub(super) fn uniform(&self, position: usize) -> f32 {
        let mix = |state: u64| {
            let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            state ^ state >> 31
        };
        let state = mix(self.seed).wrapping_add(0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(position as u64 + 1));
        (mix(state) >> 40) as f32 / (1 << 24) as f32
    }

    /// The id, with no axes, that follows `position` tokens whose `logits` these are; or [`NO_TOKEN`].
    pub(super) fn pick(&self, logits: &Tensor, position: usize) -> Result<Tensor> {
        self.pick_by(logits, &Buffer::from_vec(vec![self.uniform(position)]))
    }

    /// The same, by the one random number in `uniform`. A capture of this serves every seed and position.
    pub(super) fn pick_by(&self, logits: &Tensor, uniform: &Buffer<f32>) -> Result<Tensor> {
        let (logits, len) = (logits.flatten()?, logits.len());
        // Subtracting a peak that is not finite leaves nothing to choose.
        let peak = logits.max(0)?.eval()?;
        let first = |chosen: Tensor| {
            let places = Tensor::arange(0, chosen.len() as u32, 1, logits.device())?;
            chosen.where_cond(places, NO_TOKEN)?.min(0)?.eval()
        };
        // Below this a GPU may take the temperature as 0.
        if self.temperature < f32::MIN_POSITIVE {
            return first((&logits - &peak)?.eq(0)?);
        }
        let sorted = match self.top_k {
            k if (1..len).contains(&k) => Some(logits.topk(k, 0, true)?),
            _ => (self.top_p < 1.0).then(|| logits.sort(0, true)).transpose()?,
        };
        let values = sorted.as_ref().map_or(&logits, |(values, _)| values);
        let weights = ((values - &peak)? / self.temperature)?.exp()?.eval()?;
        let (running, possible) = (weights.cumsum(0)?.eval()?, || weights.gt(0));

        // A token is kept if those before it fall short of top-p. The first always is.
        let enough = (running.narrow(0, weights.len() - 1, 1)? * self.top_p)?.maximum(f32::MIN_POSITIVE)?;
        let total = (&running - &weights)?.lt(enough)?.and(possible()?)?.where_cond(&running, 0)?.max(0)?;
        let place = first(
            running
                .ge((total * Tensor::from_buffer(uniform.clone(), [], logits.device())?)?)?
                .and(possible()?)?,
        )?;
        let Some((_, ids)) = sorted else { return Ok(place) };
        place.eq(NO_TOKEN)?.where_cond(NO_TOKEN, ids.index_select(0, &place.minimum(ids.len() - 1)?)?)?.eval()
    }
}

#[cfg(test)]
mod tests {
    use warpweft_tensor::Device;

    use super::*;

    const PROBABILITIES: [f32; 6] = [0.05, 0.4, 0.0, 0.25, 0.1, 0.2];

    fn picks(logits: [f32; 6], sampling: Sampling, draws: usize, device: &Device) -> Vec<u32> {
        let logits = Tensor::from_slice(&logits, [1, 6], device).unwrap();
        (0..draws).map(|position| sampling.pick(&logits, position).unwrap().to_scalar().unwrap()).collect()
    }

    #[test]
    fn tokens_come_with_the_right_frequencies() {
        let warm = Sampling::new().seed(7);
        let cases = [
            (Sampling::greedy(), [0.0, 1.0, 0.0, 0.0, 0.0, 0.0]),
            (warm, PROBABILITIES),
            (Sampling::new().temperature(0.5), PROBABILITIES.map(|p| p * p)),
            (warm.top_k(2), [0.0, 0.4, 0.0, 0.25, 0.0, 0.0]),
            (warm.top_p(0.7), [0.0, 0.4, 0.0, 0.25, 0.0, 0.2]),
            // Top-p counts within the top k: 0.65 of 0.85 is over 0.7.
            (warm.top_k(3).top_p(0.7), [0.0, 0.4, 0.0, 0.25, 0.0, 0.0]),
            (warm.top_p(1e-30), [0.0, 1.0, 0.0, 0.0, 0.0, 0.0]),
        ];
        for (sampling, weights) in cases {
            let picks = picks(PROBABILITIES.map(f32::ln), sampling, 3000, &Device::cpu());
            for (token, weight) in (0..).zip(weights) {
                let (wanted, count) = (
                    weight / weights.iter().sum::<f32>(),
                    picks.iter().filter(|&&pick| pick == token).count(),
                );
                let spread = (wanted * (1.0 - wanted) / 3000.0).sqrt();
                assert!(
                    (count as f32 / 3000.0 - wanted).abs() <= 4.0 * spread,
                    "{sampling:?}: {count} of token {token}"
                );
            }
        }
    }

    #[test]
    fn a_gpu_picks_what_the_cpu_does_and_nothing_from_bad_logits() {
        let (gpu, warm) = (Device::gpu(0).unwrap(), Sampling::new().seed(3));
        for sampling in [Sampling::greedy(), warm, warm.top_p(0.7)] {
            let [ours, theirs] =
                [&gpu, &Device::cpu()].map(|device| picks(PROBABILITIES.map(f32::ln), sampling, 20, device));
            assert_eq!(ours, theirs);
            for (bad, rest) in [(f32::NAN, 0.0), (f32::INFINITY, 0.0), (f32::NEG_INFINITY, f32::NEG_INFINITY)]
            {
                for device in [&gpu, &Device::cpu()] {
                    assert_eq!(picks([rest, rest, bad, rest, rest, rest], sampling, 1, device), [NO_TOKEN]);
                }
            }
        }
    }
}
