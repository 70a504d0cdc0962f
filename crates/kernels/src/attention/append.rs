//! Launching writes to a cache of keys and values.

use warpweft_runtime::{
    Buffer, Error, Gpu, Result,
    internal::{Launch, binding_lead},
};
use warpweft_shaders::kernels::{Append, AppendParams};

use super::{Heads, Sizes, is_position};
use crate::{
    DType, KvFormat, Pairing,
    bind::{output, word},
    job::volume,
    map,
};

/// New keys and values written into a cache, in place. The result is the queries, as `[batch, heads, queries, width]`.
/// Tokens past the end of the cache are left out.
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
        let (out, mut launch) = (output(len, inputs.dtype())?, Launch::default());
        launch.write(&out).params(&AppendParams {
            tokens: word(queries)?,
            heads: word(heads)?,
            kv_heads: word(kv_heads)?,
            capacity: word(keys)?,
        });
        for (input, heads) in self.inputs.iter().zip([heads, kv_heads, kv_heads]) {
            input.bind([batch, heads, queries], width, &mut launch)?;
        }
        launch.update(&self.cache[0]).update(&self.cache[1]).read(&self.position);
        if let Some((angles, _)) = &self.rotary {
            launch.read(&map::aligned(gpu, angles, DType::F32)?);
        }
        let pairing = self.rotary.as_ref().map(|(_, pairing)| *pairing);
        let shader =
            Append { width: width as u32, inputs, cache: format, pairing, f16: gpu.capabilities().f16 };
        launch.run(gpu, &shader, volume(&[batch, queries, heads + 2 * kv_heads]) as u64).map(|()| out)
    }
}
