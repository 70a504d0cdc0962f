//! The first k keys of a sort.

use warpweft_runtime::Result;
use warpweft_shaders::primitives::{
    CountDigits, CountParams, DIGITS, MarkParams, Narrow, NarrowParams, Test,
};

use super::{
    order::{Order, halves, low_bits},
    passes::{Arrays, Carried},
};
use crate::{
    items::Items,
    mask::{Marking, Packing},
    planner::{Planner, Reach},
    tuning::spread,
};

/// Up to this many keys, a whole sort has fewer dispatches than a selection and is no slower.
const FEW_KEYS: u64 = 1 << 15;

impl Planner {
    pub(super) fn top(
        &mut self,
        reach: &Reach,
        order: &Order,
        keys: &Items,
        best: &Items,
        indices: &Items,
    ) -> Result<()> {
        let wanted = Reach { len: best.len(), ..reach.clone() };
        let sort_into = |sorted: &Items, indices| Arrays {
            keys: keys.clone(),
            sorted: sorted.clone(),
            carried: Some(Carried::indices(indices)),
        };
        if wanted.len == 0 {
            Ok(())
        } else if wanted.len == reach.len {
            self.sort(reach, order, &sort_into(best, indices))
        } else if reach.len <= FEW_KEYS
            || wanted.len > reach.len / 4
            || self.parts(reach.len, [keys])?.len() > 1
        {
            let (sorted, places) = (self.scratch(reach.len, keys.width)?, self.scratch(reach.len, 1)?);
            self.sort(reach, order, &sort_into(&sorted, &places))?;
            self.copy(&wanted, &sorted, best)?;
            self.copy(&wanted, &places, indices)
        } else {
            let (chosen, their_keys) =
                (self.choose(reach, order, keys, wanted.len)?, self.scratch(wanted.len, keys.width)?);
            self.gather(&wanted, keys, &chosen, &their_keys)?;
            let carried = Some(Carried { values: Some(chosen), moved: indices.clone() });
            self.sort(&wanted, order, &Arrays { keys: their_keys, sorted: best.clone(), carried })
        }
    }

    /// The indices of the keys before the k-th in `order`, and then of the first that tie with it: k in all.
    fn choose(&mut self, reach: &Reach, order: &Order, keys: &Items, k: u64) -> Result<Items> {
        let threshold = self.kth(reach, order, keys, k)?;
        let (chosen, before) = (self.scratch(k, 1)?, self.scratch(1, 1)?);
        for (ties, packing) in [(0, Packing::Indices), (1, Packing::MoreIndices)] {
            let params = MarkParams { opens: 0, ties };
            let marking =
                Marking { order: order.params(0), params, arguments: &[], threshold: Some(&threshold) };
            let mask = self.mark(reach, Test::Threshold(order.scalar), keys, marking)?;
            self.pack(reach, &mask, packing, &chosen, &before)?;
        }
        Ok(chosen)
    }

    /// Radix select: finds the k-th key a byte at a time from the top, counting only keys that still match.
    fn kth(&mut self, reach: &Reach, order: &Order, keys: &Items, k: u64) -> Result<Items> {
        let bytes = (0..4 * order.scalar.words()).rev().map(|byte| 8 * byte);
        let shifts: Vec<u32> = bytes.filter(|shift| (order.mask() >> shift) as u8 != 0).collect();
        let (threshold, totals) = (self.scratch(3, 1)?, self.scratch(shifts.len() as u64, DIGITS)?);
        self.clear(&threshold)?;
        self.clear(&totals)?;
        let (groups, span) = spread(reach.len, CountDigits::STEP);
        for (place, shift) in (0..).zip(shifts) {
            let ([higher_low, higher_high], counts) =
                (halves(!low_bits(shift + 8)), totals.slice(place..place + 1));
            let params = CountParams { span, places: 1, by_tile: 0, higher_low, higher_high };
            let call =
                self.call(reach).params(&order.params(shift)).params(&params).read(keys).update(&counts);
            call.read(&threshold).run(&CountDigits { scalar: order.scalar, narrowing: true }, groups)?;
            let params = NarrowParams { wanted: k as u32, shift, begins: (place == 0).into() };
            self.call(reach).params(&params).read(&counts).update(&threshold).run(&Narrow, 1)?;
        }
        Ok(threshold)
    }
}
