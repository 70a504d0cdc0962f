//! The passes of a sort whose arrays each lie within one binding.

use std::ops::Range;

use warpweft_runtime::{
    Result,
    internal::{Overlap, overlap},
};
use warpweft_shaders::primitives::{CountDigits, CountParams, DIGITS, Scatter, ScatterParams, Values};

use super::order::{Order, halves};
use crate::{
    items::Items,
    planner::{Call, Planner, Reach, Reused},
    trial::trial,
    tuning::spread,
};

/// A sweep's state begins with a ticket counter for each pass. The counts of digits follow, and then the statuses.
const TICKETS: u32 = 8;

/// What travels with the keys.
#[derive(Clone)]
pub(super) struct Carried {
    /// None for the keys' own indices.
    pub(super) values: Option<Items>,
    pub(super) moved: Items,
}

impl Carried {
    pub(super) fn indices(moved: &Items) -> Self {
        Self { values: None, moved: moved.clone() }
    }
}

/// What a sort, or one pass, reads and writes.
#[derive(Clone)]
pub(super) struct Arrays {
    pub(super) keys: Items,
    pub(super) sorted: Items,
    pub(super) carried: Option<Carried>,
}

impl Arrays {
    fn each(&self) -> impl Iterator<Item = &Items> {
        let carried = self.carried.iter().flat_map(|carried| carried.values.iter().chain([&carried.moved]));
        [&self.keys, &self.sorted].into_iter().chain(carried)
    }

    pub(super) fn slice(&self, range: &Range<u64>) -> Self {
        let slice = |items: &Items| items.slice(range.clone());
        let carried = (self.carried.as_ref()).map(|Carried { values, moved }| Carried {
            values: values.as_ref().map(slice),
            moved: slice(moved),
        });
        Self { keys: slice(&self.keys), sorted: slice(&self.sorted), carried }
    }

    /// Reads what this reads, and writes what `other` writes.
    pub(super) fn into_outputs_of(self, other: &Self) -> Self {
        let carried = self
            .carried
            .zip(other.carried.as_ref())
            .map(|(ours, theirs)| Carried { moved: theirs.moved.clone(), ..ours });
        Self { keys: self.keys, sorted: other.sorted.clone(), carried }
    }

    /// Reads what this writes, and writes what `other` writes.
    pub(super) fn then(&self, other: &Self) -> Self {
        let carried = self
            .carried
            .as_ref()
            .map(|Carried { moved, .. }| Carried { values: Some(moved.clone()), moved: moved.clone() });
        Self { keys: self.sorted.clone(), sorted: self.sorted.clone(), carried }.into_outputs_of(other)
    }

    /// Reads what this reads, and writes to scratch that `make` gives for a purpose and a width.
    pub(super) fn into_scratch(self, mut make: impl FnMut(Reused, u32) -> Result<Items>) -> Result<Self> {
        let sorted = make(Reused::SortKeys, self.keys.width)?;
        let carried = self
            .carried
            .map(|carried| Ok(Carried { moved: make(Reused::SortValues, carried.moved.width)?, ..carried }));
        Ok(Self { keys: self.keys, sorted, carried: carried.transpose()? })
    }

    pub(super) fn value_words(&self) -> u32 {
        self.carried.as_ref().map_or(0, |carried| carried.moved.width)
    }

    /// Binds the values, if there are any. `output` binds where they go.
    pub(super) fn bind_values<'a>(
        &self,
        call: Call<'a>,
        output: fn(Call<'a>, &Items) -> Call<'a>,
    ) -> Call<'a> {
        self.carried
            .iter()
            .fold(call, |call, Carried { values, moved }| output(call.read_if(values.as_ref()), moved))
    }

    fn is_in_place(&self) -> bool {
        let same = |a: &Items, b: &Items| overlap(&a.words, &b.words) == Overlap::Same;
        let values =
            |carried: &Carried| carried.values.as_ref().is_some_and(|values| same(values, &carried.moved));
        same(&self.keys, &self.sorted) || self.carried.as_ref().is_some_and(values)
    }
}

/// Where a pass learns the place of each tile's keys; the numbers are the shader's.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Places {
    Alone = 0,
    Sweep = 1,
    Table = 2,
}

impl Planner {
    pub(super) fn sort(&mut self, reach: &Reach, order: &Order, arrays: &Arrays) -> Result<()> {
        match &self.parts(reach.len, arrays.each())?[..] {
            _ if reach.len == 0 => Ok(()),
            [_] => self.sort_within_bindings(reach, order, arrays),
            parts => self.sort_parts(reach, order, arrays, parts),
        }
    }

    pub(super) fn sort_within_bindings(
        &mut self,
        reach: &Reach,
        order: &Order,
        arrays: &Arrays,
    ) -> Result<()> {
        let values =
            [Values::None, Values::Word].get(arrays.value_words() as usize).copied().unwrap_or(Values::Words);
        let like_it = || {
            let widths = [arrays.keys.width, arrays.value_words()].into_iter().filter(|&width| width > 0);
            let order = order.clone();
            trial(reach.len, widths.collect(), move |planner, inputs, outputs| {
                let carried = outputs
                    .get(1)
                    .map(|moved| Carried { values: inputs.get(1).cloned(), moved: moved.clone() });
                let arrays = Arrays { keys: inputs[0].clone(), sorted: outputs[0].clone(), carried };
                planner.sort(&Reach::all(inputs[0].len()), &order, &arrays)
            })
        };
        let launch =
            |planner: &mut Self, shader: &Scatter, sweep| planner.passes(reach, order, arrays, shader, sweep);
        let (shader, sweep) = self.scatter((order.scalar, values, reach.len), &like_it, launch);
        launch(self, &shader, sweep)
    }

    fn passes(
        &mut self,
        reach: &Reach,
        order: &Order,
        arrays: &Arrays,
        shader: &Scatter,
        sweep: bool,
    ) -> Result<()> {
        let (shifts, tiles) = (order.shifts(), reach.len.div_ceil(shader.items().into()));
        let places = if tiles == 1 {
            Places::Alone
        } else if sweep {
            Places::Sweep
        } else {
            Places::Table
        };
        let statuses = if places == Places::Sweep { TICKETS + DIGITS * shifts.len() as u32 } else { 0 };
        let state = self.reused(Reused::SortState, u64::from(statuses) + tiles * u64::from(DIGITS), 1)?;
        if places == Places::Sweep {
            self.clear(&state)?;
            self.count_digits(reach, order, &arrays.keys, &state.slice(TICKETS.into()..statuses.into()))?;
        }

        // Passes write to scratch and to the outputs by turns. They end in the outputs, unless that would have the
        // first pass overwrite its own input.
        let ends_in_scratch = shifts.len() % 2 == 1 && arrays.is_in_place();
        let needs_scratch = shifts.len() > 1 || ends_in_scratch;
        let spare = arrays.clone().into_scratch(|purpose, width| {
            self.reused(purpose, if needs_scratch { reach.len } else { 0 }, width)
        })?;
        let target =
            |place: usize| if ((shifts.len() - place) % 2 == 1) == ends_in_scratch { &spare } else { arrays };
        let [last_low, last_high] = halves(order.last);
        let mut pass = arrays.clone().into_outputs_of(target(0));
        for (place, &shift) in shifts.iter().enumerate() {
            if places == Places::Table {
                self.place_tiles(reach, &order.digit(shift), shader, &pass.keys, &state)?;
            }
            let params = ScatterParams {
                plan: places as u32,
                place: place as u32,
                totals: TICKETS + DIGITS * place as u32,
                statuses,
                last_low,
                last_high,
                words: pass.value_words(),
                indices: pass.carried.as_ref().is_some_and(|carried| carried.values.is_none()).into(),
                tickets: (places == Places::Sweep && self.tickets()).into(),
                patience: self.patience(),
                stall: self.tuning.stall,
            };
            let call = self.call(reach).params(&order.params(shift)).params(&params);
            let call = call.read(&pass.keys).write(&pass.sorted).update(&state);
            pass.bind_values(call, Call::write).run(shader, tiles)?;
            pass = pass.then(target((place + 1) % shifts.len()));
        }

        if ends_in_scratch {
            self.copy(reach, &spare.sorted, &arrays.sorted)?;
            if let Some((from, to)) = spare.carried.as_ref().zip(arrays.carried.as_ref()) {
                self.copy(reach, &from.moved, &to.moved)?;
            }
        }
        Ok(())
    }

    /// Adds the keys' counts of each digit of `order` to `totals`, a digit after another.
    pub(super) fn count_digits(
        &mut self,
        reach: &Reach,
        order: &Order,
        keys: &Items,
        totals: &Items,
    ) -> Result<()> {
        let ((groups, span), shifts) = (spread(reach.len, CountDigits::STEP), order.shifts());
        let params = CountParams { span, places: shifts.len() as u32, ..Default::default() };
        let call = self.call(reach).params(&order.params(shifts[0])).params(&params);
        call.read(keys).update(totals).run(&CountDigits { scalar: order.scalar, narrowing: false }, groups)
    }

    /// Fills `table` with where each tile's keys of each value of `digit` go.
    fn place_tiles(
        &mut self,
        reach: &Reach,
        digit: &Order,
        scatter: &Scatter,
        keys: &Items,
        table: &Items,
    ) -> Result<()> {
        let params = CountParams { span: scatter.items(), places: 1, by_tile: 1, ..Default::default() };
        let call = self
            .call(reach)
            .params(&digit.params(digit.shifts()[0]))
            .params(&params)
            .read(keys)
            .overwrite(table);
        call.run(&CountDigits { scalar: digit.scalar, narrowing: false }, table.len() / u64::from(DIGITS))?;
        self.offsets(table, table)
    }
}
