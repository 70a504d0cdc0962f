//! Counting items by bin.

use std::{marker::PhantomData, ops::RangeInclusive, sync::Arc};

use warpweft_runtime::{Buffer, Error, Result};
use warpweft_shaders::primitives::{self as shaders, HistogramParams, THREADS};

use crate::{
    Integer, Job, Number,
    items::Items,
    ports::{Length, Port},
    tuning::spread,
};

/// Counts items by bin. There are as many bins as the buffer of counts is long.
///
/// A bin holds its lower edge, and the last holds its upper edge too, as in NumPy. Items are compared with the edges
/// exactly. NaN, and items outside every bin, are not counted.
///
/// ```
/// use warpweft_primitives::{Buffer, Gpu, Histogram};
///
/// let (samples, counts) = (Buffer::from_vec(vec![0.1f32, 0.5, 0.6, 1.0, 7.0]), Buffer::zeros(2)?);
/// Histogram::even(0.0..=1.0).of(&samples, &counts).execute(&Gpu::open()?)?;
/// assert_eq!(counts.to_vec()?, [1, 3]);
/// # Ok::<(), warpweft_primitives::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Histogram<T> {
    bins: Bins,
    item: PhantomData<fn() -> T>,
}

#[derive(Clone, Debug)]
enum Bins {
    Integers,
    Even(RangeInclusive<f64>),
    Edges(Arc<[f64]>),
}

impl<T: Integer> Histogram<T> {
    /// Bin i counts the items that equal i.
    pub fn integers() -> Self {
        Self { bins: Bins::Integers, item: PhantomData }
    }
}

impl<T: Number> Histogram<T> {
    /// Bins of one width that cover `range`, which is finite.
    pub fn even(range: RangeInclusive<f64>) -> Self {
        Self { bins: Bins::Even(range), item: PhantomData }
    }

    /// Bins between `edges`, which never fall and are one more than the bins. They may be infinite.
    pub fn edges(edges: &[f64]) -> Self {
        Self { bins: Bins::Edges(edges.into()), item: PhantomData }
    }

    /// Counts `input` into `counts`, replacing what that held.
    pub fn of(&self, input: &Buffer<T>, counts: &Buffer<u32>) -> Job {
        let ports =
            [Port::input("input", input, Length::Any), Port::output("counts", counts, Length::Any).whole()];
        let bins = self.bins.clone();
        let job = Job::new("histogram", ports, move |planner, reach, ports| {
            let (input, counts) = (&ports["input"], &ports["counts"]);
            let (params, edges) = bins.table::<T>(counts.len() as u32)?;
            let edges = Items::from(Buffer::upload(planner.gpu(), &edges)?);
            planner.clear(counts)?;
            for part in planner.parts(reach.len, [input])?.into_iter().filter(|_| params.bins > 0) {
                let (groups, span) = spread(part.end - part.start, 16 * THREADS);
                let call = planner.call(&reach.part(&part)).params(&HistogramParams { span, ..params });
                let call = call.read(&input.slice(part)).read(&edges).update(counts);
                call.run(&shaders::Histogram { scalar: T::SCALAR }, groups)?;
            }
            Ok(())
        });
        job.indexed().splitting(true)
    }
}

impl Bins {
    /// The shader's parameters, and its `edges` as words. Bins at the end that no `T` can fall in are left out.
    fn table<T: Number>(&self, bins: u32) -> Result<(HistogramParams, Vec<u32>)> {
        let edges = match self {
            Self::Integers => {
                return Ok((HistogramParams { bins, direct: 1, ..Default::default() }, Vec::new()));
            }
            Self::Edges(edges) => edges.to_vec(),
            Self::Even(range) => {
                let (low, high) = (*range.start(), *range.end());
                if !(low < high && (high - low).is_finite()) {
                    return Err(Error::Invalid(format!(
                        "the range {low:?}..={high:?} must rise, by a finite amount"
                    )));
                }
                let width = (high - low) / f64::from(bins);
                (0..bins).map(|bin| (f64::from(bin) * width + low).min(high)).chain([high]).collect()
            }
        };
        if edges.len() != bins as usize + 1 {
            return Err(Error::Invalid(format!(
                "`counts` has {bins} items, and must have one fewer than the {} edges",
                edges.len()
            )));
        }
        if let Some(at) =
            (0..edges.len()).find(|&at| edges[at].is_nan() || edges[at] < edges[at.saturating_sub(1)])
        {
            return Err(Error::Invalid(format!(
                "edge {at} is {}; edges must be numbers that never fall",
                edges[at]
            )));
        }

        let (low, high) = (edges[0], edges[bins as usize]);
        let Some(greatest) = T::at_most(high) else { return Ok(Default::default()) };
        let least = edges[..bins as usize].iter().map_while(|&edge| T::at_least(edge));
        let keys: Vec<u64> = least.chain([greatest]).map(|bits| T::SCALAR.ordered(bits)).collect();
        let words = keys
            .iter()
            .flat_map(|&key| [key as u32, (key >> 32) as u32].into_iter().take(T::SCALAR.words() as usize));
        let (origin, scale) = (low as f32, (f64::from(bins) / (high - low)) as f32);
        Ok((
            HistogramParams { bins: keys.len() as u32 - 1, origin, scale, ..Default::default() },
            words.collect(),
        ))
    }
}
