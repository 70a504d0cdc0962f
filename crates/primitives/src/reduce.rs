//! Totals, and the places of extremes.

use bytemuck::Pod;
use warpweft_runtime::{Buffer, Result};
use warpweft_shaders::primitives::{self as shaders, Algebra, Chore, ChoreParams, ReduceParams, Tile};

use crate::{
    Job, Number, Operator, Segments,
    items::Items,
    mask::Packing,
    planner::{Planner, Reach},
    ports::{Length, Port},
    scan::{Kind, has_vectors},
    segments::Cuts,
};

/// Totals: the inputs combined in order, or the operator's identity where there are none.
///
/// The same job on the same device gives the same bits every time, for floats too.
///
/// ```
/// use warpweft_primitives::{Add, Buffer, Gpu, Reduce};
///
/// let (shops, sales) = (Buffer::from_vec(vec![7u32, 7, 9]), Buffer::from_vec(vec![1.5f32, 2.0, 4.0]));
/// let (each_shop, totals, runs) = (Buffer::zeros(3)?, Buffer::zeros(3)?, Buffer::zeros(1)?);
/// Reduce::new(Add).by_key(&shops, &sales, &each_shop, &totals, &runs).execute(&Gpu::open()?)?;
/// assert_eq!((runs.to_vec()?[0], &totals.to_vec()?[..2]), (2, &[3.5, 4.0][..]));
/// # Ok::<(), warpweft_primitives::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Reduce<T> {
    operator: Operator<T>,
}

impl<T: Pod + Send + Sync> Reduce<T> {
    /// A reduction with `operator`.
    pub fn new(operator: impl Into<Operator<T>>) -> Self {
        Self { operator: operator.into() }
    }

    /// Reduces all of `input` to the one item of `total`.
    pub fn of(&self, input: &Buffer<T>, total: &Buffer<T>) -> Job {
        let ports =
            [Port::input("input", input, Length::Any), Port::output("total", total, Length::Exactly(1))];
        let algebra = self.operator.algebra.clone();
        let job = Job::new("reduce", ports, move |planner, reach, ports| {
            planner.reduce(reach, &algebra, false, &ports["input"], &ports["total"])
        });
        job.splitting(true)
    }

    /// Reduces each segment of `input` to an item of `totals`. `offsets` is as in [`Segments::offsets`], and so is one
    /// longer than `totals`. The time does not depend on how long the segments are.
    pub fn by_segment(&self, input: &Buffer<T>, offsets: &Buffer<u32>, totals: &Buffer<T>) -> Job {
        let ports = [
            Port::input("input", input, Length::Any),
            Segments::offsets(offsets).port("input"),
            Port::output("totals", totals, Length::Between(Cuts::Offsets.name())),
        ];
        let algebra = self.operator.algebra.clone();
        Job::new("reduce by segment", ports, move |planner, reach, ports| {
            let (input, offsets, totals) = (&ports["input"], &ports[Cuts::Offsets.name()], &ports["totals"]);
            let heads = planner.heads(reach, Cuts::Offsets, ports)?;
            // Even bad offsets mark no more heads than this. The identity goes after their totals.
            let most = reach.len.min(offsets.len() + 1);
            let packed = planner.scratch(most + 1, input.width)?;
            planner.scan(reach, &algebra, Kind::Totals, Some(&heads), input, &packed)?;
            planner.reduce(
                &Reach::all(0),
                &algebra,
                false,
                &input.slice(0..0),
                &packed.slice(most..most + 1),
            )?;
            let ranks = planner.ranks(&heads)?;
            let params = ChoreParams {
                words: input.width,
                items: most as u32,
                spare: reach.len as u32,
                ..Default::default()
            };
            planner.chore(Chore::SpreadTotals, &Reach::all(totals.len()), params, |call| {
                call.read(&packed).read(offsets).read(&heads.marks).read(&ranks).write(totals)
            })
        })
    }

    /// Reduces the `values` of each run of equal `keys`; sort by key first to get one total for each key.
    ///
    /// Each run's first key goes to `run_keys` and its total to `totals`, which both need room for as many runs as there
    /// are keys. The one item of `runs` gets the number of runs.
    pub fn by_key<K: Number>(
        &self,
        keys: &Buffer<K>,
        values: &Buffer<T>,
        run_keys: &Buffer<K>,
        totals: &Buffer<T>,
        runs: &Buffer<u32>,
    ) -> Job {
        let ports = [
            Port::input("keys", keys, Length::Any),
            Port::input("values", values, Length::Like("keys")),
            Port::output("run_keys", run_keys, Length::RoomFor("keys")),
            Port::output("totals", totals, Length::RoomFor("keys")),
            Port::output("runs", runs, Length::Exactly(1)),
        ];
        let algebra = self.operator.algebra.clone();
        Job::new("reduce by key", ports, move |planner, reach, ports| {
            let heads = planner.changes(reach, K::SCALAR, &ports["keys"])?;
            planner.scan(reach, &algebra, Kind::Totals, Some(&heads), &ports["values"], &ports["totals"])?;
            planner.pack(reach, &heads, Packing::Items(&ports["keys"]), &ports["run_keys"], &ports["runs"])
        })
    }
}

/// Writes the index of the least item to the one item of `index`.
///
/// Among equals it is the lowest; the first NaN wins over any number; with no items it is `u32::MAX`.
pub fn argmin<T: Number>(input: &Buffer<T>, index: &Buffer<u32>) -> Job {
    extreme("argmin", false, input, index)
}

/// Writes the index of the greatest item to the one item of `index`, by the rules of [`argmin`].
pub fn argmax<T: Number>(input: &Buffer<T>, index: &Buffer<u32>) -> Job {
    extreme("argmax", true, input, index)
}

fn extreme<T: Number>(name: &'static str, largest: bool, input: &Buffer<T>, index: &Buffer<u32>) -> Job {
    let ports = [Port::input("input", input, Length::Any), Port::output("index", index, Length::Exactly(1))];
    let job = Job::new(name, ports, move |planner, reach, ports| {
        planner.reduce(reach, &Algebra::Best(T::SCALAR), largest, &ports["input"], &ports["index"])
    });
    job.indexed().splitting(true)
}

impl Planner {
    /// Reduces each tile, and then the tiles' totals, until one is left. `output` gets the last words of that.
    fn reduce(
        &mut self,
        reach: &Reach,
        algebra: &Algebra,
        largest: bool,
        input: &Items,
        output: &Items,
    ) -> Result<()> {
        let tile = self.tile(algebra, false, input.width < algebra.words())?;
        let parts = self.parts(reach.len, [input])?;
        let tiles_in = |len: u64| len.div_ceil(tile.items().into()).max(1);
        let tiles = parts.iter().map(|part| tiles_in(part.end - part.start)).sum();
        let totals = if tiles == 1 { output.clone() } else { self.scratch(tiles, algebra.words())? };
        let params = ReduceParams { skip: algebra.words() - totals.width, largest: largest.into() };

        let mut done = 0;
        for part in parts {
            let (reach, input) = (reach.part(&part), input.slice(part));
            let (shader, tiles) = (
                shaders::Reduce { tile: Tile { vectors: has_vectors(&input), ..tile.clone() } },
                tiles_in(reach.len),
            );
            self.call(&reach)
                .params(&params)
                .read(&input)
                .overwrite(&totals.slice(done..done + tiles))
                .run(&shader, tiles)?;
            done += tiles;
        }
        match tiles {
            1 => Ok(()),
            _ => self.reduce(&Reach::all(tiles), algebra, largest, &totals, output),
        }
    }
}
