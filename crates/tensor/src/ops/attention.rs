//! Scaled dot-product attention.

use warpweft_kernels::{Heads, KvFormat, MAX_HEAD, Sizes};

use crate::{
    DType, Pad, Result, Tensor,
    error::invalid,
    graph::{Kernel, evaluate},
    layout::check_shape,
    operand::promote,
};

const OP: &str = "attention";

/// The settings of [`Tensor::attention`].
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Attention<'a> {
    causal: bool,
    scale: Option<f64>,
    mask: Option<&'a Tensor>,
}

impl<'a> Attention<'a> {
    /// Every query sees every key, and products are divided by the square root of the width.
    pub fn new() -> Self {
        Self::default()
    }

    /// Hides from each query the keys after its own. The last query lines up with the last key, as a cache needs;
    /// where their numbers differ, PyTorch's `is_causal` lines up the first ones.
    pub fn causal(self, causal: bool) -> Self {
        Self { causal, ..self }
    }

    /// Sets what the products of queries and keys are multiplied by.
    pub fn scale(self, scale: f64) -> Self {
        Self { scale: Some(scale), ..self }
    }

    /// Hides the keys where `mask` is false. It is of bools, and broadcasts to `[batch, heads, queries, keys]`: for
    /// padding, give `[batch, 1, 1, keys]`.
    pub fn mask(self, mask: &'a Tensor) -> Self {
        Self { mask: Some(mask), ..self }
    }
}

/// The sizes of attention over these queries, keys and values, if they fit each other.
pub(crate) fn sizes_of(op: &'static str, [q, k, v]: [&Tensor; 3]) -> Result<Sizes> {
    let fail = |problem| {
        invalid!(op, "queries {:?}, keys {:?} and values {:?}: {problem}", q.shape(), k.shape(), v.shape())
    };
    q.check_same_device(op, k).and(q.check_same_device(op, v))?;
    let (Ok([batch, heads, queries, width]), Ok([_, kv_heads, keys, _]), 4) = (q.dims(), k.dims(), v.rank())
    else {
        return Err(fail("each must be [batch, heads, tokens, width]"));
    };
    if k.shape() != [batch, kv_heads, keys, width] || v.shape()[..3] != k.shape()[..3] {
        Err(fail("keys need the batch and the width of the queries, and a value each"))
    } else if kv_heads == 0 || !heads.is_multiple_of(kv_heads) {
        Err(fail("the heads of the keys must divide those of the queries"))
    } else if [q, k, v].iter().any(|tensor| !tensor.dtype().is_float()) {
        Err(fail("they must be floats"))
    } else {
        Ok(Sizes { batch, heads, kv_heads, queries, keys, width })
    }
}

impl Tensor {
    /// `softmax(self @ keys.T * scale) @ values`, without storing the scores. All three are `[batch, heads, tokens, width]`,
    /// and so is the result, in their promoted dtype. Joining its heads with `transpose(1, 2)` and `reshape` is free.
    ///
    /// The keys and values may have fewer heads, each shared by neighbouring heads of the queries, and the values another
    /// width. A query that sees no key gives zeros. Sums are f32, though on matrix units f16 has its weights rounded to f16.
    ///
    /// The scores are stored after all for f64, for heads wider than 256, for a head that does not fit one binding, and
    /// where a gradient is being recorded.
    ///
    /// ```
    /// use warpweft_tensor::{Attention, Device, Tensor};
    ///
    /// let device = Device::best()?;
    /// let (queries, keys) = (Tensor::randn([1, 8, 20, 16], &device)?, Tensor::randn([1, 2, 20, 16], &device)?);
    /// let mixed = queries.attention(&keys, &keys, Attention::new().causal(true))?;
    /// assert_eq!(mixed.shape(), [1, 8, 20, 16]);
    /// # Ok::<(), warpweft_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// Where the shapes do not fit each other, one of the three is not of floats, the mask is not of bools or does not
    /// broadcast, or the devices differ.
    #[doc(alias = "scaled_dot_product_attention", alias = "flash_attention")]
    pub fn attention(&self, keys: &Self, values: &Self, settings: Attention<'_>) -> Result<Self> {
        let sizes @ Sizes { batch, heads, queries, width, .. } = sizes_of(OP, [self, keys, values])?;
        let (scores, value_width) = ([batch, heads, queries, sizes.keys], values.shape()[3]);
        check_shape(OP, &scores)?;
        let mask = settings.mask.map(|mask| {
            self.check_same_device(OP, mask)?;
            let layout = mask.layout.broadcast(&scores).filter(|_| mask.dtype() == DType::Bool);
            layout.map(|layout| mask.with_layout(layout)).ok_or_else(|| {
                invalid!(
                    OP,
                    "the mask is {} {:?}; it must be bools that broadcast to {scores:?}",
                    mask.dtype(),
                    mask.shape()
                )
            })
        });
        let (mask, dtype) = (mask.transpose()?, promote(promote(self.dtype(), keys.dtype()), values.dtype()));
        let (causal, scale) =
            (settings.causal, settings.scale.unwrap_or((width.max(1) as f64).sqrt().recip()));
        if scores.contains(&0) || value_width == 0 {
            return Self::zeros([batch, heads, queries, value_width], dtype, self.device());
        }

        let padded = width.max(value_width).next_multiple_of(8);
        if dtype == DType::F64 || padded > MAX_HEAD || [self, keys, values].iter().any(|it| it.is_recorded())
        {
            return stored_scores([self, keys, values], mask.as_ref(), causal, scale)?.cast(dtype);
        }
        let widen = |tensor: &Self, dtype| {
            tensor.cast(dtype)?.pad([[0, padded - tensor.shape()[3]]], Pad::Constant(0.0))
        };
        // The kernels read halves beside f32 as they are.
        let theirs = promote(keys.dtype(), values.dtype());
        let inputs = [widen(self, dtype)?, widen(keys, theirs)?, widen(values, theirs)?];
        fused(inputs, mask, causal, scale)?.transpose(1, 2)?.narrow(3, 0, value_width)
    }

    /// The elements from its first to its last.
    fn reach(&self) -> usize {
        self.layout.axes().map(|(size, stride)| (size - 1) * stride).sum::<usize>() + 1
    }

    /// Whether a dispatch can bind it, wherever in a binding it begins.
    fn is_within_reach(&self) -> bool {
        self.node.len <= self.room() || self.reach() + 256 / self.dtype().size() <= self.room()
    }

    /// This `[batch, heads, tokens, width]`, or a copy, in which every row is contiguous and begins on a run of eight.
    pub(crate) fn in_runs(&self) -> Result<Self> {
        let outer = self.layout.axes().take(3).filter(|&(size, _)| size > 1).map(|(_, stride)| stride);
        let is_aligned =
            self.layout.strides[3] == 1 && outer.chain([self.layout.offset]).all(|at| at.is_multiple_of(8));
        if is_aligned && self.is_within_reach() { Ok(self.clone()) } else { self.whole() }
    }

    /// The rows of a tensor that is [in runs](Self::in_runs), once it is computed.
    pub(crate) fn heads(&self) -> Result<Heads> {
        Ok(Heads {
            buffer: evaluate(&self.node)?.slice((self.layout.offset * self.dtype().size()) as u64..)?,
            format: KvFormat::of(self.dtype()).expect("it is of f32, f16 or bf16"),
            strides: [0, 1, 2].map(|axis| self.layout.strides[axis] / 8),
        })
    }
}

/// Attention by one kernel, as `[batch, queries, heads, width]`; or in pieces, where that cannot bind everything.
fn fused(inputs: [Tensor; 3], mask: Option<Tensor>, causal: bool, scale: f64) -> Result<Tensor> {
    let Sizes { batch, heads, kv_heads, queries, width, .. } = sizes_of(OP, inputs.each_ref())?;
    if inputs.iter().all(|input| input.len() <= input.room())
        && mask.as_ref().is_none_or(Tensor::is_within_reach)
    {
        let [q, k, v] = inputs.map(|input| input.in_runs());
        let (q, kernel) = (q?, Kernel::Attend { causal, scale: scale as f32 });
        return Tensor::of_kernel(
            OP,
            q.dtype(),
            &[batch, queries, heads, width],
            kernel,
            [q, k?, v?].into_iter().chain(mask),
        );
    }
    let (axis, joined, parts) = match (batch, kv_heads, heads) {
        (2.., ..) => (0, 0, batch),
        (_, 2.., _) => (1, 2, kv_heads),
        (.., 2..) => (1, 2, heads),
        _ => {
            return stored_scores(inputs.each_ref(), mask.as_ref(), causal, scale)?
                .cast(inputs[0].dtype())?
                .transpose(1, 2);
        }
    };
    let half = |(first, len): (usize, usize)| {
        let part = |tensor: &Tensor| match tensor.shape()[axis] / parts {
            0 => Ok(tensor.clone()),
            each => tensor.narrow(axis, first * each, len * each),
        };
        let [q, k, v] = inputs.each_ref().map(part);
        fused([q?, k?, v?], mask.as_ref().map(part).transpose()?, causal, scale)
    };
    Tensor::cat([half((0, parts / 2))?, half((parts / 2, parts - parts / 2))?], joined)
}

/// Attention from ordinary operations, in the widened type.
fn stored_scores([q, k, v]: [&Tensor; 3], mask: Option<&Tensor>, causal: bool, scale: f64) -> Result<Tensor> {
    let Sizes { batch, heads, kv_heads, queries, keys, width } = sizes_of(OP, [q, k, v])?;
    let stacked = heads / kv_heads * queries;
    let products = q.reshape([batch, kv_heads, stacked, width])?.matmul_wide(&k.t()?)?;
    let scores = (products * scale)?.reshape([batch, heads, queries, keys])?;
    let all = Tensor::ones([queries, keys], DType::Bool, q.device())?;
    let earlier = causal.then(|| all.tril(keys as isize - queries as isize)).transpose()?;
    let weights =
        match [earlier, mask.cloned()].into_iter().flatten().map(Ok).reduce(|a, b| a?.and(b?)).transpose()? {
            // A finite score keeps a row with no key from being NaN.
            Some(seen) => seen.where_cond(seen.where_cond(scores, f32::MIN)?.softmax(-1)?, 0)?,
            None => scores.softmax(-1)?,
        };
    weights.reshape([batch, kv_heads, stacked, keys])?.matmul_wide(v)?.reshape([
        batch,
        heads,
        queries,
        v.shape()[3],
    ])
}
