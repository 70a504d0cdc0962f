//! Which cells of a matrix each pixel shows.
//!
//! A pixel reduces the cells whose centres are in it, so every cell in view counts exactly once. One that holds no centre
//! shows the cell under its own.

use std::ops::Range;

use crate::{Axis, View, view::Area};

/// One side of a matrix, cut into the blocks that pixels show.
pub(crate) struct Side {
    /// The first cell of each block, and the end of the last.
    pub(crate) starts: Vec<u32>,
    /// The first pixel that shows any, from the left or the top of the view.
    first_pixel: u32,
    /// The block of that pixel, and of each one after it that shows any.
    pub(crate) map: Vec<u32>,
    /// The place of each block's centre, in pixels.
    pub(crate) nodes: Vec<f32>,
}

impl Side {
    /// `screen` runs the way that pixels count, and `extent` the way that cells do. With `margin`, a cell beyond each
    /// end gets a block too.
    fn new(screen: Axis, pixels: u32, extent: Axis, cells: u32, margin: bool) -> Self {
        let (pixel_count, cell_count) = (f64::from(pixels), f64::from(cells));
        let place = |pixel: f64| extent.share(screen.at(pixel / pixel_count)) * cell_count;
        let bounds: Vec<u32> =
            (0..=pixels).map(|edge| ((place(edge.into()) - 0.5).ceil() as u32).min(cells)).collect();
        let shown = |pixel: u32| -> Option<Range<u32>> {
            let (a, b) = (bounds[pixel as usize], bounds[pixel as usize + 1]);
            let centre = place(f64::from(pixel) + 0.5);
            match a == b {
                false => Some(a.min(b)..a.max(b)),
                true => (0.0..cell_count).contains(&centre).then(|| centre as u32..centre as u32 + 1),
            }
        };
        let first_pixel = (0..pixels).find(|&pixel| shown(pixel).is_some()).unwrap_or(0);
        let spans: Vec<_> = (first_pixel..pixels).map_while(shown).collect();
        let (Some(low), Some(high)) =
            (spans.iter().map(|s| s.start).min(), spans.iter().map(|s| s.end).max())
        else {
            return Self { starts: vec![0], first_pixel, map: Vec::new(), nodes: Vec::new() };
        };

        let mut starts: Vec<u32> =
            bounds.iter().map(|bound| *bound.clamp(&low, &high)).chain([low, high]).collect();
        if margin {
            starts.extend([low.saturating_sub(1), cells.min(high + 1)]);
        }
        starts.sort_unstable();
        starts.dedup();
        let map = spans
            .iter()
            .map(|span| starts.partition_point(|&start| start <= span.start) as u32 - 1)
            .collect();
        let node = |pair: &[u32]| {
            let centre = extent.at((f64::from(pair[0]) + f64::from(pair[1])) / 2.0 / cell_count);
            (screen.share(centre) * pixel_count).clamp(-1e7, 1e7) as f32
        };
        Self { nodes: starts.windows(2).map(node).collect(), starts, first_pixel, map }
    }

    /// A cell for each pixel.
    fn plain(pixels: u32) -> Self {
        let nodes = (0..pixels).map(|pixel| pixel as f32 + 0.5).collect();
        Self { starts: (0..=pixels).collect(), first_pixel: 0, map: (0..pixels).collect(), nodes }
    }

    pub(crate) fn blocks(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn cells(&self) -> Range<u32> {
        self.starts[0]..self.starts[self.blocks()]
    }

    pub(crate) fn widest(&self) -> u32 {
        self.starts.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0)
    }

    /// The blocks that hold any of `cells`.
    pub(crate) fn blocks_of(&self, cells: Range<u32>) -> Range<usize> {
        let first = self.starts[1..].partition_point(|&end| end <= cells.start);
        first..self.starts[..self.blocks()].partition_point(|&start| start < cells.end).max(first)
    }
}

pub(crate) struct Lattice {
    pub(crate) columns: Side,
    pub(crate) rows: Side,
}

impl Lattice {
    /// `extent` runs from the first column's outer edge to the last's, and then likewise for rows.
    pub(crate) fn new(view: &View, extent: [Axis; 2], [rows, columns]: [u32; 2], margin: bool) -> Self {
        let downwards = Axis { from: view.y.to, to: view.y.from, ..view.y };
        Self {
            columns: Side::new(view.x, view.width(), extent[0], columns, margin),
            rows: Side::new(downwards, view.height(), extent[1], rows, margin),
        }
    }

    pub(crate) fn plain(view: &View) -> Self {
        Self { columns: Side::plain(view.width()), rows: Side::plain(view.height()) }
    }

    pub(crate) fn blocks(&self) -> usize {
        self.columns.blocks() * self.rows.blocks()
    }

    /// The part of the view's `area` that shows cells.
    pub(crate) fn within(&self, area: Area) -> Area {
        Area {
            left: area.left + self.columns.first_pixel,
            top: area.top + self.rows.first_pixel,
            width: self.columns.map.len() as u32,
            height: self.rows.map.len() as u32,
        }
    }
}
