//! Stable radix sort, and what is built on it.

mod order;
mod passes;
mod segmented;
mod split;
mod top;

use std::ops::Range;

use bytemuck::Pod;
use order::Order;
use passes::{Arrays, Carried};
use warpweft_runtime::{Buffer, Error};

use crate::{
    Job, Number, Segments,
    ports::{Length, Port},
};

/// A stable radix sort: keys that are equal keep their order, in both directions.
///
/// The two zeros are equal, and every NaN is larger than infinity. Keys keep their bits. Any output may be the same
/// buffer as its input. The scratch is one copy of the keys and values, and under 10% of the keys more.
///
/// ```
/// use warpweft_primitives::{Buffer, Gpu, Sort};
///
/// let (scores, order) = (Buffer::from_vec(vec![0.5f32, f32::NAN, -1.0, 0.5]), Buffer::zeros(4)?);
/// Sort::new().argsort(&scores, &order).execute(&Gpu::open()?)?;
/// assert_eq!(order.to_vec()?, [2, 0, 3, 1]);
/// # Ok::<(), warpweft_primitives::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Sort {
    descending: bool,
    bits: Option<Range<u32>>,
    segments: Option<Segments>,
}

impl Sort {
    /// An ascending sort on whole keys.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts the largest first.
    pub fn descending(self) -> Self {
        Self { descending: true, ..self }
    }

    /// Compares only these bits of each key, counted from the least significant. Each 8 of them take a pass.
    ///
    /// They are bits of a number that rises with the key: an unsigned key itself, or a signed one with its sign bit
    /// inverted. For floats, a range that ends at the top sorts by sign, exponent and leading digits.
    pub fn bits(self, bits: Range<u32>) -> Self {
        Self { bits: Some(bits), ..self }
    }

    /// Sorts each segment on its own.
    pub fn segments(self, segments: Segments) -> Self {
        Self { segments: Some(segments), ..self }
    }

    /// Writes `keys` in order to `sorted`.
    pub fn keys<K: Number>(&self, keys: &Buffer<K>, sorted: &Buffer<K>) -> Job {
        self.job(keys, [self.output("sorted", sorted, "keys")])
    }

    /// Writes `keys` in order to `sorted`, and each one's value to the same place in `moved`. A value is any multiple
    /// of 4 bytes.
    pub fn pairs<K: Number, V: Pod + Send + Sync>(
        &self,
        keys: &Buffer<K>,
        values: &Buffer<V>,
        sorted: &Buffer<K>,
        moved: &Buffer<V>,
    ) -> Job {
        let values = Port::input("values", values, Length::Like("keys"));
        self.job(keys, [values, self.output("sorted", sorted, "keys"), self.output("moved", moved, "values")])
    }

    /// Writes to `indices` where in `keys` the first, the second and so on are. It takes one more copy of the keys as
    /// scratch.
    pub fn argsort<K: Number>(&self, keys: &Buffer<K>, indices: &Buffer<u32>) -> Job {
        self.job(keys, [Port::output("indices", indices, Length::Like("keys"))])
    }

    /// Top-k: writes the first keys of the sort to `best`, as many as that is long, and where they are to `indices`.
    ///
    /// Sort [descending](Self::descending) for the largest. A small k costs a few reads of the keys and no sort of
    /// them; k may be up to their number, which gives both the sorted keys and their indices. It takes no segments.
    pub fn top<K: Number>(&self, keys: &Buffer<K>, best: &Buffer<K>, indices: &Buffer<u32>) -> Job {
        let ports = [
            Port::input("keys", keys, Length::Any),
            Port::output("best", best, Length::Within("keys")),
            Port::output("indices", indices, Length::Like("best")),
        ];
        let (descending, bits, segmented) = (self.descending, self.bits.clone(), self.segments.is_some());
        let job = Job::new("top-k", ports, move |planner, reach, ports| {
            if segmented {
                return Err(Error::Invalid("it takes no segments".into()));
            }
            let order = Order::new(K::SCALAR, descending, bits.clone())?;
            planner.top(reach, &order, &ports["keys"], &ports["best"], &ports["indices"])
        });
        job.indexed().splitting(true)
    }

    /// A segmented sort ends by gathering from its input, which so must stay as it is.
    fn output<T: Pod + Send + Sync>(
        &self,
        name: &'static str,
        buffer: &Buffer<T>,
        input: &'static str,
    ) -> Port {
        Port::output(name, buffer, Length::Like("keys")).in_place_of(self.segments.is_none().then_some(input))
    }

    fn job<K: Number>(&self, keys: &Buffer<K>, others: impl IntoIterator<Item = Port>) -> Job {
        let ports = [Port::input("keys", keys, Length::Any)].into_iter().chain(others);
        let ports = ports.chain(self.segments.as_ref().map(|segments| segments.port("keys")));
        let (descending, bits, cuts) =
            (self.descending, self.bits.clone(), self.segments.as_ref().map(Segments::cuts));
        let job = Job::new("sort", ports, move |planner, reach, ports| {
            let order = Order::new(K::SCALAR, descending, bits.clone())?;
            let carried = match (ports.get("values"), ports.get("indices")) {
                (Some(values), _) => {
                    Some(Carried { values: Some(values.clone()), moved: ports["moved"].clone() })
                }
                (None, indices) => indices.map(Carried::indices),
            };
            let (keys, sorted) = (&ports["keys"], ports.get("sorted"));
            if let Some(cuts) = cuts {
                return planner.sort_segments(reach, &order, cuts, ports, sorted, carried);
            }
            let sorted =
                sorted.map_or_else(|| planner.scratch(reach.len, keys.width), |sorted| Ok(sorted.clone()))?;
            planner.sort(reach, &order, &Arrays { keys: keys.clone(), sorted, carried })
        });
        job.indexed().splitting(cuts.is_none())
    }
}
