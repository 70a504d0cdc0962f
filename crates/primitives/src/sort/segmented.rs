//! Sorting each segment on its own.

use warpweft_runtime::Result;
use warpweft_shaders::primitives::{Chore, ChoreParams, Scalar};

use super::{
    order::Order,
    passes::{Arrays, Carried},
};
use crate::{
    items::Items,
    planner::{Planner, Reach},
    ports::Ports,
    segments::Cuts,
};

impl Planner {
    /// Orders all indices by key and then, stably, by segment. So the time does not depend on the segments' lengths.
    pub(super) fn sort_segments(
        &mut self,
        reach: &Reach,
        order: &Order,
        cuts: Cuts,
        ports: &Ports,
        sorted: Option<&Items>,
        carried: Option<Carried>,
    ) -> Result<()> {
        let (keys, heads) = (&ports["keys"], self.heads(reach, cuts, ports)?);
        let (by_key, spent) = (self.scratch(reach.len, 1)?, self.scratch(reach.len, keys.width)?);
        self.sort(
            reach,
            order,
            &Arrays { keys: keys.clone(), sorted: spent.clone(), carried: Some(Carried::indices(&by_key)) },
        )?;

        let (ranks, segments) = (self.ranks(&heads)?, Items::from(spent.words).slice(0..reach.len));
        self.chore(Chore::SegmentOf, reach, ChoreParams::default(), |call| {
            call.read(&by_key).read(&heads.marks).read(&ranks).write(&segments)
        })?;
        let most = reach.len.min(ports[cuts.name()].len());
        let by_segment = Order::new(Scalar::U32, false, Some(0..most.next_power_of_two().ilog2()))?;
        let indices = match &carried {
            Some(Carried { values: None, moved }) => moved.clone(),
            _ => by_key.clone(),
        };
        let carried_indices = Some(Carried { values: Some(by_key), moved: indices.clone() });
        self.sort(
            reach,
            &by_segment,
            &Arrays { keys: segments.clone(), sorted: segments, carried: carried_indices },
        )?;

        let values = carried.as_ref().and_then(|Carried { values, moved }| Some((values.as_ref()?, moved)));
        sorted
            .map(|sorted| (keys, sorted))
            .into_iter()
            .chain(values)
            .try_for_each(|(from, to)| self.gather(reach, from, &indices, to))
    }
}
