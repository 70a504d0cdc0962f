//! Cutting an operation whose operands are larger than one binding into ones that are not.

use std::ops::Range;

use crate::{Result, Tensor};

impl Tensor {
    /// The most elements of its dtype that a kernel can reach.
    pub(crate) fn room(&self) -> usize {
        self.device().room(self.dtype())
    }

    /// Consecutive ranges of at most `most` positions that cover `axis`. Where that axis is the outermost in memory,
    /// a position that lies across two bindings is a range of its own, so that nothing else need be copied.
    pub(super) fn ranges(&self, axis: usize, most: usize) -> Vec<Range<usize>> {
        let (size, stride, room) = (self.shape()[axis], self.layout.strides[axis], self.room());
        let others = self.layout.axes().enumerate().filter(|(other, _)| *other != axis);
        let reach = others.fold(1, |reach, (_, (size, stride))| reach + size.saturating_sub(1) * stride);
        let (mut ranges, mut start) = (Vec::new(), 0);
        while start < size {
            let left = room - (self.layout.offset + start * stride) % room;
            let before_seam = match reach <= stride && self.node.len > room {
                true => left.checked_sub(reach).map_or(1, |spare| spare / stride + 1),
                false => size,
            };
            ranges.push(start..size.min(start + most.min(before_seam).max(1)));
            start = ranges[ranges.len() - 1].end;
        }
        ranges
    }

    /// The positions `range` of `axis`.
    pub(super) fn piece(&self, axis: usize, range: &Range<usize>) -> Result<Self> {
        self.narrow(axis, range.start, range.len())
    }

    /// `op` of each piece of at most `most` positions along `axis`, joined along `joined`.
    pub(crate) fn in_pieces(
        &self,
        [axis, joined]: [usize; 2],
        most: usize,
        op: impl Fn(Self) -> Result<Self>,
    ) -> Result<Self> {
        let pieces = self.ranges(axis, most).into_iter().map(|range| op(self.piece(axis, &range)?));
        Self::cat(pieces.collect::<Result<Vec<_>>>()?, joined)
    }

    /// The axis among `axes` that has several positions and the greatest stride.
    pub(super) fn outermost(&self, axes: impl Iterator<Item = usize>) -> Option<usize> {
        axes.filter(|&axis| self.shape()[axis] > 1).max_by_key(|&axis| self.layout.strides[axis])
    }
}
