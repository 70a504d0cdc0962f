//! Launching writes to a cache of keys and values.

use warpweft_runtime::{
    Buffer, Error, Gpu, Result,
    internal::{Launch, binding_lead},
};
use warpweft_shaders::kernels::{Append, AppendParams};

use super::{Attending, Heads, Plan, Sizes, is_position};
use crate::{
    DType, KvFormat, Pairing,
    bind::{output, word},
    job::volume,
    map,
};

/// New keys and values written into a cache, in place, and then the causal [attention](Attending) of their queries over all
/// that it holds. Tokens past the end of the cache are left out of it.
#[derive(Clone, Debug)]
pub struct Appending {
    /// The sizes. There is a new key and a new value for each query.
    pub sizes: Sizes,
    /// The new queries, keys and values, in one format that is not 8 bits.
    pub inputs: [Heads; 3],
    /// The cache's keys and its values, each `[batch, kv_heads, keys]` rows.
    pub cache: [Buffer<u8>; 2],
    /// How those are stored.
    pub format: KvFormat,
    /// One u32: the position of the first new token.
    pub position: Buffer<u8>,
    /// To turn the queries and keys: the angle of each pair at position 1, in f32, and which values are pairs.
    pub rotary: Option<(Buffer<u8>, Pairing)>,
}

impl Appending {
    /// The attention that follows the write, given the turned `queries`.
    pub fn attending(&self, queries: Heads) -> Attending {
        let Sizes { kv_heads, keys, width, .. } = self.sizes;
        let [k, v] = self.cache.clone().map(|half| Heads::dense(half, self.format, [kv_heads, keys, width]));
        let (scale, position) = ((width as f32).sqrt().recip(), Some(self.position.clone()));
        Attending { sizes: self.sizes, inputs: [queries, k, v], mask: None, causal: true, scale, position }
    }

    pub(super) fn pairing(&self) -> Option<Pairing> {
        self.rotary.as_ref().map(|(_, pairing)| *pairing)
    }

    pub(super) fn bind_angles(&self, gpu: &Gpu, launch: &mut Launch) -> Result<()> {
        if let Some((angles, _)) = &self.rotary {
            launch.read(&map::aligned(gpu, angles, DType::F32)?);
        }
        Ok(())
    }

    pub(crate) fn run(&self, gpu: &Gpu) -> Result<Buffer<u8>> {
        let (Sizes { batch, heads, kv_heads, queries, keys, width }, format) = (self.sizes, self.format);
        let (inputs, bytes) = (
            self.inputs[0].format,
            volume(&[batch, kv_heads, keys, format.row_runs(width), format.run_bytes()]),
        );
        if !(self.sizes.are_sound()
            && self.inputs.iter().all(|heads| heads.format == inputs && inputs != KvFormat::Q8)
            && self.cache.iter().all(|half| half.len() == bytes as u64 && binding_lead(half) == 0)
            && is_position(&self.position)
            && self.rotary.as_ref().is_none_or(|(angles, _)| angles.len() == 2 * width as u64))
        {
            return Err(Error::Invalid(format!("not a write to a cache: {self:?}")));
        }
        let len = volume(&[self.sizes.rows(), width]);
        word(len).and(word(bytes / 4))?;
        // A row of 8 bits needs its largest value before any of it can be stored.
        if queries == 1 && format != KvFormat::Q8 && Plan::streams(self.sizes) {
            return self.attending(self.inputs[0].clone()).run(gpu, Some(self));
        }
        let (out, mut launch) = (output(len, inputs.dtype())?, Launch::default());
        launch.write(&out).params(&AppendParams {
            tokens: word(queries)?,
            heads: word(heads)?,
            kv_heads: word(kv_heads)?,
            capacity: word(keys)?,
        });
        for (input, heads) in self.inputs.iter().zip([heads, kv_heads, kv_heads]) {
            input.bind([batch, heads, queries], width, false, &mut launch)?;
        }
        launch.update(&self.cache[0]).update(&self.cache[1]).read(&self.position);
        self.bind_angles(gpu, &mut launch)?;
        let (pairing, f16) = (self.pairing(), gpu.capabilities().f16);
        let shader = Append { width: width as u32, inputs, cache: format, pairing, f16 };
        launch.run(gpu, &shader, volume(&[batch, queries, heads + 2 * kv_heads]) as u64)?;
        self.attending(Heads::dense(out, inputs, [heads, queries, width])).run(gpu, None)
    }
}
