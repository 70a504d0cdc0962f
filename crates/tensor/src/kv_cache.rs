//! The keys and values of earlier tokens.

use std::fmt;

use warpweft_kernels::{Appending, Job, KvFormat, MAX_HEAD, Part, Program, Sizes, View};
use warpweft_runtime::{Buffer, internal::Bytes};

use crate::{DType, Device, Result, Rotary, Tensor, error::invalid, layout::check_shape, ops::sizes_of};

/// The keys and values of the tokens that a decoder has seen, for each of its layers. Unlike a tensor it changes in place.
///
/// To run some tokens, [`reserve`](Self::reserve) room, call [`attend`](Self::attend) for each layer, and then
/// [`set_len`](Self::set_len) past them. The length lives on the device too, so a [capture](crate::runtime::Gpu::capture) of
/// one step can be replayed at every later one, for as long as the capacity stays the same and is not used up.
///
/// ```
/// use warpweft_tensor::{Device, KvCache, KvFormat, Tensor};
///
/// let device = Device::best()?;
/// let mut cache = KvCache::new(1, [1, 2, 16], KvFormat::F16, &device)?;
/// cache.reserve(64)?;
/// for tokens in [5, 1] {
///     let new = |heads| Tensor::randn([1, heads, tokens, 16], &device);
///     let mixed = cache.attend(0, [&new(4)?, &new(2)?, &new(2)?], None)?;
///     assert_eq!(mixed.shape(), [1, 4, tokens, 16]);
///     cache.set_len(cache.len() + tokens)?;
/// }
/// # Ok::<(), warpweft_tensor::Error>(())
/// ```
pub struct KvCache {
    device: Device,
    shape: [usize; 3],
    format: KvFormat,
    /// The keys and then the values of each layer, with the tokens that they have room for.
    halves: Vec<(Buffer<u8>, usize)>,
    len: usize,
    position: Buffer<u32>,
}

impl KvCache {
    /// The most layers.
    const MAX_LAYERS: usize = 1 << 16;

    /// An empty cache with no room yet. `shape` is `[batch, heads, width]` of one token's keys.
    ///
    /// # Errors
    /// Where a size is 0, there are over 65,536 layers, or the width is not a multiple of 8 up to 256.
    pub fn new(layers: usize, shape: [usize; 3], format: KvFormat, device: &Device) -> Result<Self> {
        const OP: &str = "KvCache::new";
        check_shape(OP, &shape)?;
        if shape.contains(&0) || !(1..=Self::MAX_LAYERS).contains(&layers) {
            return Err(invalid!(
                OP,
                "{layers} layers of {shape:?}: it needs some of each, and at most {} layers",
                Self::MAX_LAYERS
            ));
        }
        if !shape[2].is_multiple_of(8) || shape[2] > MAX_HEAD {
            return Err(invalid!(
                OP,
                "a head of {} values is not a multiple of 8 up to {MAX_HEAD}",
                shape[2]
            ));
        }
        let (halves, position) = (vec![(Buffer::zeros(0)?, 0); 2 * layers], Buffer::from_vec(vec![0]));
        Ok(Self { device: device.clone(), shape, format, halves, len: 0, position })
    }

    /// The tokens that it holds.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The tokens that it has room for.
    pub fn capacity(&self) -> usize {
        self.halves.iter().map(|(_, capacity)| *capacity).min().unwrap_or(0)
    }

    /// The bytes that it takes on the device.
    pub fn bytes(&self) -> u64 {
        self.halves.iter().map(|(buffer, _)| buffer.len()).sum()
    }

    fn row_bytes(&self) -> usize {
        self.format.row_runs(self.shape[2]) * self.format.run_bytes()
    }

    /// Makes room for `capacity` tokens in all, keeping those that it holds. A capture made before it grew is stale.
    ///
    /// # Errors
    /// Where one layer's keys would not fit a binding, or the device has no room. Its tokens are then as they were.
    pub fn reserve(&mut self, capacity: usize) -> Result<()> {
        let (heads, words) = (self.shape[0] * self.shape[1], self.row_bytes() / 4);
        let (len, room) = (capacity.saturating_mul(heads * words), self.device.room(DType::U32));
        if len > room {
            let (most, bytes) = (room / (heads * words), Bytes(4 * room as u64));
            return Err(invalid!(
                "KvCache::reserve",
                "{capacity} tokens are over the {most} whose keys fit one binding of {bytes}"
            ));
        }
        for (buffer, room) in self.halves.iter_mut().filter(|(_, room)| *room < capacity) {
            let axes = |room: usize| [(heads, room * words), (self.len * words, 1)];
            *buffer = match self.len {
                0 => Buffer::zeros(4 * len as u64)?,
                _ => {
                    let values = Program::reading(View::new(buffer.clone(), DType::U32, 0, axes(*room))?);
                    let parts = vec![Part { values, offset: 0, axes: axes(capacity).into_iter().collect() }];
                    self.device.run(&Job::Assemble { len, dtype: DType::U32, base: None, parts })?
                }
            };
            *room = capacity;
        }
        Ok(())
    }

    /// Says how many tokens it holds: more, once every layer has been given them, or fewer, to forget the last ones.
    ///
    /// # Errors
    /// Where that is over the capacity, or the device is lost.
    pub fn set_len(&mut self, len: usize) -> Result<()> {
        if len > self.capacity() {
            return Err(invalid!(
                "KvCache::set_len",
                "{len} tokens are over the capacity of {}",
                self.capacity()
            ));
        }
        if len != self.len {
            self.position.write(&[len as u32])?;
        }
        self.len = len;
        Ok(())
    }

    /// Stores the keys and values of new tokens in `layer`, after those that it holds, and gives the causal
    /// [attention](Tensor::attention) of their queries over all of them. `rotary` first turns the queries and keys.
    ///
    /// The queries, keys and values are `[batch, heads, tokens, width]`, and are taken in the dtype of the queries. The work
    /// is started at once, and no gradient flows through it.
    ///
    /// # Errors
    /// Where there is no such layer or no room for the tokens, the shapes do not fit the cache or the embedding, the queries
    /// are not f32, f16 or bf16, or the devices differ; and as [`Tensor::eval`].
    pub fn attend(&mut self, layer: usize, inputs: [&Tensor; 3], rotary: Option<&Rotary>) -> Result<Tensor> {
        const OP: &str = "KvCache::attend";
        let (new, dtype) = (sizes_of(OP, inputs)?, inputs[0].dtype());
        let Sizes { batch, heads, kv_heads, queries, width, .. } = new;
        let Some([(keys, capacity), (values, _)]) = self.halves.as_chunks().0.get(layer) else {
            return Err(invalid!(OP, "there is no layer {layer} among {}", self.halves.len() / 2));
        };
        let fits =
            [batch, kv_heads, width] == self.shape && new.keys == queries && inputs[2].shape()[3] == width;
        if !fits || *inputs[0].device() != self.device || dtype == DType::F64 {
            return Err(invalid!(
                OP,
                "{inputs:?} do not fit {self:?}, which takes a key and a value for each query, and no f64"
            ));
        }
        // After a failed `reserve`, one layer's keys may have grown and its values not.
        if self.len + queries > self.capacity() || *capacity != self.halves[2 * layer + 1].1 {
            return Err(invalid!(OP, "{queries} more tokens do not fit {self:?}; call `reserve`"));
        }
        rotary.map(|rotary| rotary.check(OP, inputs[0])).transpose()?;
        if new.rows() == 0 {
            return Tensor::zeros(inputs[0].shape(), dtype, &self.device);
        }

        let (sizes, position, format) =
            (Sizes { keys: *capacity, ..new }, self.position.cast()?, self.format);
        let [q, k, v] = inputs.map(|input| input.detach().cast(dtype)?.in_runs()?.heads());
        let (inputs, cache) = ([q?, k?, v?], [keys.clone(), values.clone()]);
        let rotary = rotary
            .map(|rotary| Ok::<_, crate::Error>((rotary.frequencies.bytes()?, rotary.pairing)))
            .transpose()?;
        let mixed =
            self.device.run(&Job::Append(Appending { sizes, inputs, cache, format, position, rotary }))?;
        Tensor::stored(&self.device, dtype, &[batch, queries, heads, width], mixed).transpose(1, 2)
    }
}

impl fmt::Debug for KvCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { format, shape, len, device, .. }, layers) = (self, self.halves.len() / 2);
        write!(
            f,
            "KvCache({layers} layers of {format} {shape:?}, {len} of {} tokens, on {device})",
            self.capacity()
        )
    }
}
