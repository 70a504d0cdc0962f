//! Launching sums into places given by index.

use warpweft_runtime::{Buffer, Error, Gpu, Result, internal::Launch};
use warpweft_shaders::kernels::{Scatter, ScatterParams, THREADS, Width};

use crate::{
    DType, Program, Reduction,
    bind::{output, word},
    job::volume,
    map,
};

/// Slices combined into those of a base, along its middle axis, in the widened type.
#[derive(Clone, Debug)]
pub struct Scattering {
    /// The sum or the greatest.
    pub op: Reduction,
    /// What the result starts from.
    pub base: Program,
    /// Its `[outer, size, inner]`.
    pub shape: [usize; 3],
    /// `[outer, picks, inner]`, of the base's type. It has at most three inputs.
    pub values: Program,
    /// A u32 below `size` for each pick; sorted if there is an `order`.
    pub keys: Buffer<u8>,
    /// Which pick each key is of, a u32, rising among equal keys. See [`Self::needs_order`].
    pub order: Option<Buffer<u8>>,
}

impl Scattering {
    /// Whether a GPU needs the keys sorted to combine values of `dtype`.
    pub const fn needs_order(dtype: DType) -> bool {
        !Scatter::has_atomics(dtype)
    }

    pub(crate) fn run(&self, gpu: &Gpu) -> Result<Buffer<u8>> {
        let (&Self { op, shape: [outer, size, inner], .. }, picks) = (self, self.keys.len() as usize / 4);
        self.base.check(volume(&self.shape)).and(self.values.check(volume(&[outer, picks, inner])))?;
        let dtype = self.base.dtype().widened();
        if dtype != self.values.dtype().widened()
            || self.order.is_some() != Self::needs_order(dtype)
            || self.order.iter().any(|order| order.len() != self.keys.len())
        {
            return Err(Error::Invalid(format!("not a scatter: {self:?}")));
        }
        let out = map::run(gpu, &self.base.widened())?;
        if self.base.len == 0 || picks == 0 {
            return Ok(out);
        }

        let keys = map::aligned(gpu, &self.keys, DType::U32)?;
        let order = self.order.as_ref().map(|order| map::aligned(gpu, order, DType::U32)).transpose()?;
        let (mut values, mut items, mut span) = (self.values.bindable(gpu)?.into_owned(), picks, 1);
        loop {
            let chunks = if self.order.is_some() { items.div_ceil(Scatter::CHUNK as usize) } else { items };
            let count = word(outer * chunks * inner)?;
            let mut launch = Launch::default();
            launch.update(&out).read(&keys).params(&ScatterParams {
                count,
                size: word(size)?,
                inner: word(inner)?,
                picks: word(picks)?,
                items: word(items)?,
                span: word(span)?,
                chunks: word(chunks)?,
            });
            let carries = output(if chunks > 1 { count as usize } else { 1 }, dtype)?;
            if let Some(order) = &order {
                launch.read(order).write(&carries);
            }
            let shader = Scatter { values: values.bind(Width::One, &mut launch)?, op };
            launch.run(gpu, &shader, count.div_ceil(THREADS).into())?;
            if self.order.is_none() || chunks == 1 {
                return Ok(out);
            }
            (values, items, span) =
                (Program::of_buffer(carries, dtype), chunks, span * Scatter::CHUNK as usize);
        }
    }
}
