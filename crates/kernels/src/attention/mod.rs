//! Launching attention, and the writes to its cache.

mod append;
mod plan;
mod trial;

pub use append::Appending;
use warpweft_runtime::{
    Buffer, Error, Gpu, Result,
    internal::{Launch, binding_lead},
};
use warpweft_shaders::kernels::{Attention, AttentionParams, Fresh, Merge, MergeParams, Sweep};

use self::plan::Plan;
use crate::{
    DType, KvFormat,
    bind::{output, word},
    job::volume,
    view::reach,
};

/// The widest head.
pub const MAX_HEAD: usize = Attention::MAX_WIDTH as usize;

/// The sizes of attention. None is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// The sequences.
    pub batch: usize,
    /// The heads of the queries: a multiple of `kv_heads`.
    pub heads: usize,
    /// Those of the keys and the values.
    pub kv_heads: usize,
    /// The queries of each sequence.
    pub queries: usize,
    /// Its keys, or the most that its cache holds.
    pub keys: usize,
    /// The values in a row: a multiple of 8, up to [`MAX_HEAD`].
    pub width: usize,
}

impl Sizes {
    /// The rows of all queries, and so of the results.
    pub fn rows(&self) -> usize {
        volume(&[self.batch, self.heads, self.queries])
    }

    fn are_sound(&self) -> bool {
        volume(&[self.rows(), self.kv_heads, self.keys, self.width]) > 0
            && self.heads.is_multiple_of(self.kv_heads)
            && self.width.is_multiple_of(8)
            && self.width <= MAX_HEAD
    }
}

/// Queries, keys or values: `[batch, heads, tokens]` contiguous rows, each of which begins on a run of eight.
#[derive(Clone, Debug)]
pub struct Heads {
    /// The bytes, from the first row on.
    pub buffer: Buffer<u8>,
    /// How a row is stored.
    pub format: KvFormat,
    /// The strides of the three axes, in runs.
    pub strides: [usize; 3],
}

impl Heads {
    /// Rows of `width` that lie in order, with `heads` in a sequence and `tokens` in a head.
    pub fn dense(buffer: Buffer<u8>, format: KvFormat, [heads, tokens, width]: [usize; 3]) -> Self {
        let row = format.row_runs(width);
        Self { buffer, format, strides: [heads * tokens * row, tokens * row, row] }
    }

    /// Binds the rows that `shape` reaches, and appends their parameters.
    fn bind(&self, shape: [usize; 3], width: usize, is_written: bool, launch: &mut Launch) -> Result<()> {
        let run = self.format.run_bytes();
        let axes = shape.into_iter().zip(self.strides.map(|stride| stride.saturating_mul(run)));
        let bytes = reach(&self.buffer, DType::U8, 0, axes.chain([(self.format.row_runs(width) * run, 1)]))?;
        let lead = binding_lead(&bytes) as usize;
        if !lead.is_multiple_of(run) {
            return Err(Error::Invalid(format!("rows that do not begin on a run: {self:?}")));
        }
        // Every stride that is ever multiplied is within the reach.
        word(bytes.len() as usize / 16)?;
        let launch = if is_written { launch.update(&bytes) } else { launch.read(&bytes) };
        launch.params(&word(lead / run)?).params(&self.strides.map(|stride| stride as u32));
        Ok(())
    }
}

/// `softmax(q k^T * scale) v`, as `[batch, queries, heads, width]` in the type of the queries. A query that sees no key
/// gives zeros.
#[derive(Clone, Debug)]
pub struct Attending {
    /// The sizes.
    pub sizes: Sizes,
    /// The queries, which are not in 8 bits, and the keys and the values, which have one format.
    pub inputs: [Heads; 3],
    /// Bools that are false where a query may not see a key, and their strides along `[batch, heads, queries, keys]`.
    pub mask: Option<(Buffer<u8>, [usize; 4])>,
    /// Whether a query sees no key after its own, the last query's being the last key.
    pub causal: bool,
    /// What the products are multiplied by.
    pub scale: f32,
    /// For a cache, one u32: the number of keys before those of the queries.
    pub position: Option<Buffer<u8>>,
}

impl Attending {
    /// With `fresh`, the queries are not yet turned, and their one token is not yet in the cache.
    pub(crate) fn run(&self, gpu: &Gpu, fresh: Option<&Appending>) -> Result<Buffer<u8>> {
        let [q, k, v] = self.inputs.each_ref().map(|heads| heads.format);
        if !(self.sizes.are_sound()
            && q != KvFormat::Q8
            && k == v
            && self.position.as_ref().is_none_or(is_position))
        {
            return Err(Error::Invalid(format!("not attention: {self:?}")));
        }
        let token = fresh.map(|fresh| Fresh { pairing: fresh.pairing() });
        self.launch(
            gpu,
            fresh,
            &Plan::new(gpu, self, token, |gpu, plan| self.launch(gpu, fresh, plan).map(drop))?,
        )
    }

    fn launch(
        &self,
        gpu: &Gpu,
        fresh: Option<&Appending>,
        &Plan { ref shader, splits }: &Plan,
    ) -> Result<Buffer<u8>> {
        let (Sizes { batch, heads, kv_heads, queries, keys, width }, rows) = (self.sizes, self.sizes.rows());
        let (len, results) = (volume(&[rows, width]), shader.queries);
        let (sums, dtype) = if splits > 1 {
            (volume(&[rows, splits, width + 4]), DType::F32)
        } else {
            (len, results.dtype())
        };
        let (out, mut launch) = (output(word(sums)? as usize, dtype)?, Launch::default());
        launch.write(&out).params(&AttentionParams {
            queries: word(queries)?,
            keys: word(keys.saturating_mul(2))? / 2,
            heads: word(heads)?,
            sharing: word(heads / kv_heads)?,
            splits: word(splits)?,
            causal: self.causal.into(),
            scale: self.scale * std::f32::consts::LOG2_E,
        });
        self.inputs[0].bind([batch, heads, queries], width, false, &mut launch)?;
        for input in &self.inputs[1..] {
            input.bind([batch, kv_heads, keys], width, fresh.is_some(), &mut launch)?;
        }
        for input in fresh.iter().flat_map(|fresh| &fresh.inputs[1..]) {
            input.bind([batch, kv_heads, queries], width, false, &mut launch)?;
        }
        if let Some((mask, strides)) = &self.mask {
            let mask = reach(mask, DType::Bool, 0, [batch, heads, queries, keys].into_iter().zip(*strides))?;
            word(mask.len() as usize)?;
            launch
                .read(&mask)
                .params(&(binding_lead(&mask) as u32))
                .params(&strides.map(|stride| stride as u32));
        }
        if let Some(position) = &self.position {
            launch.read(position);
        }
        fresh.map(|fresh| fresh.bind_angles(gpu, &mut launch)).transpose()?;

        let together = if let Sweep::Stream { heads, .. } = shader.sweep { heads as usize } else { 1 };
        let tile = shader.tile() as usize;
        launch.weigh(volume(&[2 * tile * together * width, keys / splits]) as u64);
        launch.run(gpu, shader, volume(&[batch, heads / together, queries.div_ceil(tile), splits]) as u64)?;
        if splits == 1 {
            return Ok(out);
        }

        let (merged, count) = (output(len, results.dtype())?, word(len / 4)?);
        let mut launch = Launch::default();
        launch.write(&merged).read(&out).params(&MergeParams {
            count,
            quads: word(width / 4)?,
            splits: word(splits)?,
        });
        launch
            .run(gpu, &Merge { results, f16: shader.f16 }, count.div_ceil(Merge::THREADS).into())
            .map(|()| merged)
    }
}

fn is_position(buffer: &Buffer<u8>) -> bool {
    buffer.len() == 4 && binding_lead(buffer) == 0
}
