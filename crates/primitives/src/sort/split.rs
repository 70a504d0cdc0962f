//! A sort whose arrays fill several bindings.

use std::ops::Range;

use warpweft_runtime::{Error, Result};
use warpweft_shaders::primitives::{DIGITS, Exchange, ExchangeParams};

use super::{order::Order, passes::Arrays};
use crate::planner::{Call, Planner, Reach};

/// The most workgroups that move keys from one part to another.
const EXCHANGE_GROUPS: u64 = 2048;

impl Planner {
    /// Each pass sorts every part by the digit into scratch, and then moves the keys to their parts of the output.
    pub(super) fn sort_parts(
        &mut self,
        reach: &Reach,
        order: &Order,
        arrays: &Arrays,
        parts: &[Range<u64>],
    ) -> Result<()> {
        let outputs: Vec<_> = parts.iter().map(|part| (reach.part(part), arrays.slice(part))).collect();
        let scratch = |(reach, arrays): &(Reach, Arrays)| {
            arrays.clone().into_scratch(|_, width| self.scratch(reach.len, width))
        };
        let mut locals = outputs.iter().map(scratch).collect::<Result<Vec<_>>>()?;
        let totals = self.scratch(parts.len() as u64, DIGITS)?;
        if self.parts(totals.len(), [&totals])?.len() > 1 {
            return Err(Error::Limit(format!(
                "the items fill {} bindings, too many for bindings this small",
                parts.len()
            )));
        }
        let shader = Exchange { scalar: order.scalar, values: arrays.carried.is_some() };

        for shift in order.shifts() {
            let digit = order.digit(shift);
            self.clear(&totals)?;
            for (part, ((reach, _), local)) in (0..).zip(outputs.iter().zip(&locals)) {
                self.count_digits(reach, &digit, &local.keys, &totals.slice(part..part + 1))?;
                self.sort_within_bindings(reach, &digit, local)?;
            }
            for (part, local) in (0..).zip(&locals) {
                let params = ExchangeParams { part, parts: parts.len() as u32, words: local.value_words() };
                for (reach, output) in &outputs {
                    let moving = local.then(output);
                    let groups =
                        reach.len.min(local.keys.len()).div_ceil(16 * u64::from(DIGITS)).min(EXCHANGE_GROUPS);
                    let call = self.call(reach).params(&order.params(shift)).params(&params);
                    let call = call.read(&moving.keys).update(&moving.sorted).read(&totals);
                    moving.bind_values(call, Call::update).run(&shader, groups)?;
                }
            }
            for (local, (_, output)) in locals.iter_mut().zip(&outputs) {
                *local = output.then(local);
            }
        }
        Ok(())
    }
}
