//! Masks, with a bit for each item: what selection and segments have in common.

use std::cell::OnceCell;

use warpweft_runtime::Result;
use warpweft_shaders::primitives::{
    Algebra, Chore, ChoreParams, Mark, MarkParams, Operation, OrderParams, Pack, PackParams, Scalar, Test,
};

use crate::{
    items::Items,
    planner::{Planner, Reach},
    scan::Kind,
};

/// A bit for each item and one more, with zeros from the last live item on.
pub(crate) struct Mask {
    pub(crate) marks: Items,
    /// The bits set in each word, if whatever set them counted.
    counts: Option<Items>,
    /// The bits set before each word, made when first needed.
    ranks: OnceCell<Items>,
}

/// What [`Planner::mark`] needs beside its test.
#[derive(Default)]
pub(crate) struct Marking<'a> {
    pub(crate) order: OrderParams,
    pub(crate) params: MarkParams,
    pub(crate) arguments: &'a [u32],
    pub(crate) threshold: Option<&'a Items>,
}

/// What [`Planner::pack`] stores.
#[derive(Clone, Copy)]
pub(crate) enum Packing<'a> {
    /// The marked items.
    Items(&'a Items),
    /// The marked items, and then the others.
    Partition(&'a Items),
    /// The indices of the marked items.
    Indices,
    /// The same, after as many as the count says, and while there is room.
    MoreIndices,
}

impl Mask {
    /// The words for `len` items.
    pub(crate) fn words(len: u64) -> u64 {
        len / 32 + 1
    }

    pub(crate) fn of(marks: Items) -> Self {
        Self { marks, counts: None, ranks: OnceCell::new() }
    }
}

impl Planner {
    pub(crate) fn mark(
        &mut self,
        reach: &Reach,
        test: Test,
        input: &Items,
        marking: Marking<'_>,
    ) -> Result<Mask> {
        let words = Mask::words(reach.len);
        let (marks, counts) = (self.scratch(words, 1)?, self.scratch(words, 1)?);
        let call = self.call(reach).params(&marking.order).params(&marking.params);
        let call = marking.arguments.iter().fold(call, |call, word| call.params(word));
        let call = call.read(input).overwrite(&marks).overwrite(&counts);
        let call = marking.threshold.into_iter().fold(call, |call, threshold| call.read(threshold));
        call.run(&Mark { test }, reach.len / u64::from(Mark::ITEMS) + 1)?;
        Ok(Mask { counts: Some(counts), ..Mask::of(marks) })
    }

    /// Marks the first item, and each that passes `test`.
    pub(crate) fn mark_heads(&mut self, reach: &Reach, test: Test, input: &Items) -> Result<Mask> {
        self.mark(
            reach,
            test,
            input,
            Marking { params: MarkParams { opens: 1, ties: 0 }, ..Default::default() },
        )
    }

    /// Marks the first of each run of equal keys.
    pub(crate) fn changes(&mut self, reach: &Reach, scalar: Scalar, keys: &Items) -> Result<Mask> {
        self.mark_heads(reach, Test::Changes(scalar.unsigned()), keys)
    }

    /// For each word of `mask`, the bits set in those before it.
    pub(crate) fn ranks(&mut self, mask: &Mask) -> Result<Items> {
        if let Some(ranks) = mask.ranks.get() {
            return Ok(ranks.clone());
        }
        let all = Reach::all(mask.marks.len());
        let counts = match &mask.counts {
            Some(counts) => counts.clone(),
            None => {
                let counts = self.scratch(all.len, 1)?;
                self.chore(Chore::CountBits, &all, ChoreParams::default(), |call| {
                    call.read(&mask.marks).write(&counts)
                })?;
                counts
            }
        };
        let ranks = self.scratch(all.len, 1)?;
        self.offsets(&counts, &ranks)?;
        Ok(mask.ranks.get_or_init(|| ranks).clone())
    }

    /// The exclusive sum of all of `counts`.
    pub(crate) fn offsets(&mut self, counts: &Items, offsets: &Items) -> Result<()> {
        // A sweep of some other kernel's shapes must leave this one's alone.
        let shape = self.tuning.shape.take();
        let sum = Algebra::builtin(Operation::Add, Scalar::U32);
        let planned = self.scan(&Reach::all(counts.len()), &sum, Kind::Exclusive, None, counts, offsets);
        self.tuning.shape = shape;
        planned
    }

    /// Stores what `mask` marks at the front of `output`, and its number in `kept`.
    pub(crate) fn pack(
        &mut self,
        reach: &Reach,
        mask: &Mask,
        what: Packing<'_>,
        output: &Items,
        kept: &Items,
    ) -> Result<()> {
        let ranks = self.ranks(mask)?;
        let input = match what {
            Packing::Items(input) | Packing::Partition(input) => Some(input),
            Packing::Indices | Packing::MoreIndices => None,
        };
        let append = matches!(what, Packing::MoreIndices);
        let params = PackParams {
            words: output.width,
            capacity: output.len() as u32,
            indices: input.is_none().into(),
            others: matches!(what, Packing::Partition(_)).into(),
            append: append.into(),
        };
        let call =
            self.call(reach).params(&params).read_if(input).read(&mask.marks).read(&ranks).update(output);
        let call = if append { call.update(kept) } else { call.overwrite(kept) };
        call.run(&Pack, reach.len.div_ceil(Pack::ITEMS.into()).max(1))
    }
}
