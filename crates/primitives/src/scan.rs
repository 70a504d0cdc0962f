//! Running totals.

use bytemuck::Pod;
use warpweft_runtime::{
    Buffer, Result,
    internal::{Overlap, binding_lead, ends_on_a_vector, overlap},
};
use warpweft_shaders::primitives::{self as shaders, Algebra, ScanParams, Tile};

use crate::{
    Job, Operator, Segments,
    items::Items,
    mask::Mask,
    planner::{Planner, Reach, Reused},
    ports::{Length, Port},
    trial::trial,
};

/// Running totals: each output combines the inputs up to its own, in order.
///
/// It reads and writes each item once, and takes scratch of under 1% of the input. The same job on the same device
/// gives the same bits every time, for floats too.
///
/// ```
/// use warpweft_primitives::{Buffer, Gpu, Max, Scan, Segments};
///
/// let (heights, days) = (Buffer::from_vec(vec![2, 7, 5, 1, 3]), Buffer::from_vec(vec![0, 3, 5]));
/// let records = Buffer::<i32>::zeros(5)?;
/// Scan::new(Max).segments(Segments::offsets(&days)).of(&heights, &records).execute(&Gpu::open()?)?;
/// assert_eq!(records.to_vec()?, [2, 7, 7, 1, 3]);
/// # Ok::<(), warpweft_primitives::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Scan<T> {
    operator: Operator<T>,
    exclusive: bool,
    segments: Option<Segments>,
}

impl<T: Pod + Send + Sync> Scan<T> {
    /// An inclusive scan with `operator`.
    pub fn new(operator: impl Into<Operator<T>>) -> Self {
        Self { operator: operator.into(), exclusive: false, segments: None }
    }

    /// Leaves each item out of its own output, so that the first output is the operator's identity.
    pub fn exclusive(self) -> Self {
        Self { exclusive: true, ..self }
    }

    /// Starts afresh at each segment.
    pub fn segments(self, segments: Segments) -> Self {
        Self { segments: Some(segments), ..self }
    }

    /// Scans `input` into `output`, which is as long and may be the same buffer. In place, the input is read twice.
    pub fn of(&self, input: &Buffer<T>, output: &Buffer<T>) -> Job {
        let ports = [
            Port::input("input", input, Length::Any),
            Port::output("output", output, Length::Like("input")).in_place_of(Some("input")),
        ];
        let (algebra, cuts) = (self.operator.algebra.clone(), self.segments.as_ref().map(Segments::cuts));
        let kind = if self.exclusive { Kind::Exclusive } else { Kind::Inclusive };
        let ports = ports.into_iter().chain(self.segments.as_ref().map(|segments| segments.port("input")));
        let job = Job::new("scan", ports, move |planner, reach, ports| {
            let heads = cuts.map(|cuts| planner.heads(reach, cuts, ports)).transpose()?;
            planner.scan(reach, &algebra, kind, heads.as_ref(), &ports["input"], &ports["output"])
        });
        job.splitting(cuts.is_none())
    }
}

/// What a scan stores.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Inclusive,
    Exclusive,
    /// The total of each segment that is not empty.
    Totals,
}

/// Whether a shader may take `items` as 16-byte vectors.
pub(crate) fn has_vectors(items: &Items) -> bool {
    binding_lead(&items.words).is_multiple_of(16) && ends_on_a_vector(&items.words)
}

impl Planner {
    /// With `heads`, the input lies within one binding.
    pub(crate) fn scan(
        &mut self,
        reach: &Reach,
        algebra: &Algebra,
        kind: Kind,
        heads: Option<&Mask>,
        input: &Items,
        output: &Items,
    ) -> Result<()> {
        let like_it = || {
            let algebra = algebra.clone();
            trial(reach.len, vec![input.width], move |planner, inputs, outputs| {
                planner.scan(&Reach::all(inputs[0].len()), &algebra, kind, None, &inputs[0], &outputs[0])
            })
        };
        let launch =
            |planner: &mut Self, tile: &Tile| planner.scan_by(reach, tile, kind, heads, input, output);
        let variant =
            (overlap(&input.words, &output.words) == Overlap::Same, has_vectors(input), has_vectors(output));
        let tile = self.tuned_tile(
            self.tile(algebra, heads.is_some(), false)?,
            reach.len,
            variant,
            &like_it,
            launch,
        );
        launch(self, &tile)
    }

    fn scan_by(
        &mut self,
        reach: &Reach,
        tile: &Tile,
        kind: Kind,
        heads: Option<&Mask>,
        input: &Items,
        output: &Items,
    ) -> Result<()> {
        let totals = kind == Kind::Totals;
        let ranks = heads.filter(|_| totals).map(|heads| self.ranks(heads)).transpose()?;
        let in_place = overlap(&input.words, &output.words) == Overlap::Same;
        let parts = self.parts(reach.len, [input].into_iter().chain((!totals).then_some(output)))?;
        let carry = self.scratch(parts.len() as u64, tile.sum_words())?;
        let most_tiles = parts.iter().map(|part| (part.end - part.start).div_ceil(tile.items().into())).max();
        let state = self.reused(Reused::ScanState, tile.state_words(most_tiles.unwrap_or(0)), 1)?;

        for (part, range) in (0..).zip(parts) {
            let (reach, input) = (reach.part(&range), input.slice(range.clone()));
            let output = if totals { output.clone() } else { output.slice(range) };
            let vectors = has_vectors(&input) && (totals || has_vectors(&output));
            let shader = shaders::Scan { tile: Tile { vectors, ..tile.clone() }, in_place, totals };
            let tiles = reach.len.div_ceil(tile.items().into());
            if tiles > 1 {
                self.clear(&state)?;
            }
            for rehearse in [true, false].into_iter().skip(usize::from(!in_place || tiles < 2)) {
                let params = ScanParams {
                    exclusive: (kind == Kind::Exclusive).into(),
                    part,
                    rehearse: rehearse.into(),
                    tickets: (tiles > 1 && !rehearse && self.tickets()).into(),
                    patience: self.patience(),
                    stall: if rehearse { 0 } else { self.tuning.stall },
                    zero: 0,
                };
                let call = self.call(&reach).params(&params);
                let call = match (in_place, totals) {
                    (true, _) => call.update(&output),
                    (false, true) => call.read(&input).update(&output),
                    (false, false) => call.read(&input).write(&output),
                };
                let masks = heads.map(|heads| &heads.marks).into_iter().chain(&ranks);
                masks
                    .fold(call.update(&state).update(&carry), |call, words| call.read(words))
                    .run(&shader, tiles)?;
            }
        }
        Ok(())
    }
}
