//! One sequence's cache, and the step that extends it by a token.

use std::{
    fmt,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use warpweft_tensor::{
    KvCache, Tensor,
    runtime::{Buffer, Capture},
};

use super::{
    Llama, Sampling,
    network::{CHUNK, Network},
    sampling::NO_TOKEN,
};
use crate::{
    Error, Result,
    wait::{Wait, both_forms},
};

/// The state of one sequence. Any number of them share a [`Llama`]'s weights.
///
/// Each call is given all the tokens so far, and runs only those that differ from the last call's. So a sequence can be extended,
/// edited or cut back, and a future that is dropped leaves the decoder sound.
pub struct Decoder {
    llama: Llama,
    state: Arc<Mutex<State>>,
}

struct State {
    cache: KvCache,
    /// Those whose keys and values the cache holds.
    tokens: Vec<u32>,
    step: Option<Step>,
}

/// The dispatches that run one token, which serve until the cache grows.
struct Step {
    capture: Capture,
    token: Buffer<u32>,
    logits: Tensor,
    pick: Option<Pick>,
}

/// The dispatches that pick a token from a step's logits, which serve until the settings change.
struct Pick {
    capture: Capture,
    /// With a seed of 0.
    sampling: Sampling,
    uniform: Buffer<f32>,
    token: Tensor,
}

/// Tells work on another thread that nobody waits for it any more.
struct Interest(Arc<AtomicBool>);

impl Drop for Interest {
    fn drop(&mut self) {
        self.0.store(false, Relaxed);
    }
}

/// The room for `len` tokens. It grows by steps, since each means a copy and a new capture, and by smaller ones once it is large.
fn capacity_for(len: usize, context: usize) -> usize {
    let power = len.next_power_of_two().max(256);
    context.min(if power <= 2048 { power } else { len.next_multiple_of(power / 8) })
}

impl State {
    fn hold(&mut self, tokens: &[u32]) -> Result<()> {
        self.cache.set_len(self.tokens.len() + tokens.len())?;
        self.tokens.extend(tokens);
        Ok(())
    }

    /// The logits after `tokens`, which last until the next call.
    fn run(&mut self, network: &Network, tokens: &[u32], is_wanted: &AtomicBool) -> Result<Tensor> {
        network.check(tokens)?;
        let (prompt, last) = tokens.split_at(tokens.len() - 1);
        let go_on = || {
            if is_wanted.load(Relaxed) { Ok(()) } else { Err(Error::Invalid("the call was dropped".into())) }
        };
        go_on()?;
        self.tokens
            .truncate(self.tokens.iter().zip(prompt).take_while(|(ours, theirs)| ours == theirs).count());
        self.hold(&[])?;
        if tokens.len() > self.cache.capacity() {
            self.step = None;
            self.cache.reserve(capacity_for(tokens.len(), network.config.context))?;
        }
        for chunk in prompt[self.tokens.len()..].chunks(CHUNK) {
            go_on()?;
            network
                .hidden(&Tensor::from_slice(chunk, [chunk.len()], network.head.device())?, &mut self.cache)?;
            self.hold(chunk)?;
        }
        let logits = self.step(network, last)?;
        // The cache's own length is set by the next call, so that nothing comes between this work and its sampling.
        self.tokens.extend(last);
        Ok(logits)
    }

    fn step(&mut self, network: &Network, token: &[u32]) -> Result<Tensor> {
        if let Some(step) = &self.step {
            step.token.write(token)?;
            step.capture.replay()?;
            return Ok(step.logits.clone());
        }
        let (device, token) = (network.head.device(), Buffer::from_vec(token.to_vec()));
        let mut run = || {
            network
                .logits(&network.hidden(&Tensor::from_buffer(token.clone(), [1], device)?, &mut self.cache)?)
        };
        let Some(gpu) = device.as_gpu() else { return run() };
        let (capture, logits) = gpu.capture(run)?;
        self.step = Some(Step { capture, token, logits: logits.clone(), pick: None });
        Ok(logits)
    }

    /// The token after those that it holds, whose `logits` these are. It lasts until the next call.
    fn pick(&mut self, logits: &Tensor, sampling: Sampling) -> Result<Tensor> {
        let position = self.tokens.len();
        let Some((step, gpu)) = self.step.as_mut().zip(logits.device().as_gpu()) else {
            return Ok(sampling.pick(logits, position)?);
        };
        let (uniform, sampling) = ([sampling.uniform(position)], sampling.seed(0));
        if let Some(pick) = step.pick.as_ref().filter(|pick| pick.sampling == sampling) {
            pick.uniform.write(&uniform)?;
            pick.capture.replay()?;
            return Ok(pick.token.clone());
        }
        let uniform = Buffer::from_vec(uniform.to_vec());
        let (capture, token) = gpu.capture(|| sampling.pick_by(logits, &uniform))?;
        Ok(step.pick.insert(Pick { capture, sampling, uniform, token }).token.clone())
    }
}

impl Decoder {
    /// A sequence with no tokens yet. Its cache takes memory only as it fills.
    ///
    /// # Errors
    ///
    /// If the model has more layers than a cache takes.
    pub fn new(llama: &Llama) -> Result<Self> {
        let state = State { cache: llama.0.new_cache()?, tokens: Vec::new(), step: None };
        Ok(Self { llama: llama.clone(), state: Arc::new(Mutex::new(state)) })
    }

    /// The logits after `tokens`, or with `sampling` the pick from them.
    async fn run(&mut self, wait: Wait, tokens: &[u32], sampling: Option<Sampling>) -> Result<Tensor> {
        let interest = Interest(Arc::new(AtomicBool::new(true)));
        let (llama, state, tokens, is_wanted) =
            (self.llama.clone(), self.state.clone(), tokens.to_vec(), interest.0.clone());
        let work = move || {
            let mut state = state.lock().unwrap_or_else(PoisonError::into_inner);
            let logits = state.run(&llama.0, &tokens, &is_wanted)?;
            sampling.into_iter().try_fold(logits, |logits, sampling| state.pick(&logits, sampling))
        };
        wait.run(work).await
    }

    pub(crate) async fn read_logits(&mut self, wait: Wait, tokens: &[u32]) -> Result<Vec<f32>> {
        wait.read(&self.run(wait, tokens, None).await?).await
    }

    /// The token after `tokens`, picked from the network's logits or from `logits` in their place.
    pub(crate) async fn pick(
        &mut self,
        wait: Wait,
        tokens: &[u32],
        sampling: Sampling,
        logits: Option<Vec<f32>>,
    ) -> Result<u32> {
        sampling.check()?;
        let (device, position) = (self.llama.device().clone(), tokens.len());
        let picked = match logits {
            Some(logits) => {
                wait.run(move || {
                    sampling.pick(&Tensor::from_slice(&logits, [logits.len()], &device)?, position)
                })
                .await?
            }
            None => self.run(wait, tokens, Some(sampling)).await?,
        };
        Some(wait.read(&picked).await?[0]).filter(|&token| token != NO_TOKEN).ok_or(Error::NotFinite)
    }

    both_forms! {
        /// The logit of each id for the token after `tokens`.
        ///
        /// # Errors
        ///
        /// As [`Llama::forward`].
        fn logits / logits_async(wait; &mut self, tokens: &[u32]) -> Result<Vec<f32>> {
            self.read_logits(wait, tokens).await
        }

        /// The token after `tokens`. It is picked on the device, so only its id is read.
        ///
        /// # Errors
        ///
        /// [`Error::Invalid`] for settings out of range; [`Error::NotFinite`]; and as [`Llama::forward`].
        fn sample / sample_async(wait; &mut self, tokens: &[u32], sampling: Sampling) -> Result<u32> {
            self.pick(wait, tokens, sampling, None).await
        }
    }

    /// Launches, on a dry device, all that sequences of up to `context` tokens would.
    pub(super) fn rehearse(llama: &Llama, context: usize) -> Result<()> {
        let (network, context) = (&*llama.0, context.clamp(1, llama.context()));
        let (mut cache, zeros) =
            (network.new_cache()?, |len| Tensor::from_vec(vec![0u32; len], [len], llama.device()));
        // Layers that are stored alike launch alike.
        let mut layers: Vec<_> = (0..network.layers.len())
            .map(|index| (format!("{:?}", network.layers[index].matrices()), index))
            .collect();
        layers.sort();
        layers.dedup_by(|a, b| a.0 == b.0);
        while cache.capacity() < context {
            let capacity = capacity_for(cache.capacity() + 1, llama.context());
            cache.set_len(cache.capacity())?;
            cache.reserve(capacity)?;
            cache.set_len(0)?;
            for len in 1..=CHUNK.min(capacity) {
                let x = network.embedding.rows(&zeros(len)?)?.unsqueeze(0)?.eval()?;
                layers.iter().try_for_each(|&(_, index)| network.layer(index, &x, &mut cache).map(drop))?;
            }
        }
        let (logits, warm) = (network.logits(&network.hidden(&zeros(1)?, &mut cache)?)?, Sampling::new());
        let ways = [Sampling::greedy(), warm, warm.top_p(0.9), warm.top_k(40), warm.top_k(50)];
        Ok(ways.iter().try_for_each(|sampling| sampling.pick(&logits, 0).map(drop))?)
    }
}

impl fmt::Debug for Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder").field("llama", &self.llama).finish_non_exhaustive()
    }
}
