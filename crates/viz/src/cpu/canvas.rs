//! Pixels on the host, and marks on them.

use warpweft_runtime::internal::zeroed;
use warpweft_shaders::viz::MarkKind;

use crate::{Color, Result, painter::Mark, threads, view::Area};

#[derive(Default)]
pub(crate) struct Canvas {
    pub(crate) pixels: Vec<u32>,
    pub(crate) width: usize,
}

#[inline(always)]
pub(super) fn unpack(color: u32) -> [f32; 4] {
    color.to_le_bytes().map(|byte| f32::from(byte) / 255.0)
}

#[inline(always)]
pub(super) fn pack(color: [f32; 4]) -> u32 {
    u32::from_le_bytes(color.map(|level| (level * 255.0 + 0.5) as u8))
}

/// `color`, at `share` of its opacity, over `under`, as in `viz/paint/blend.wgsl`.
#[inline(always)]
pub(super) fn blend(under: u32, color: u32, share: f32) -> u32 {
    if color >= 0xff00_0000 && share == 1.0 {
        return color;
    }
    if color <= 0x00ff_ffff || share <= 0.0 {
        return under;
    }
    let (top, bottom) = (unpack(color), unpack(under));
    let alpha = top[3] * share;
    let shows = bottom[3] * (1.0 - alpha);
    let [r, g, b] =
        [0, 1, 2].map(|channel| (top[channel] * alpha + bottom[channel] * shows) / (alpha + shows));
    pack([r, g, b, alpha + shows])
}

impl Canvas {
    pub(super) fn new(size: [u32; 2], background: Color) -> Result<Self> {
        let whole = Area::whole(size);
        let mut canvas = Self { pixels: zeroed(whole.pixels() as u64)?, width: size[0] as usize };
        canvas.for_each_row(whole, 1, |_, pixels| pixels.fill(background.word()));
        Ok(canvas)
    }

    /// Calls `work` on bands of whole rows that cover `area`, each with the number of its first row in the area. A pixel
    /// costs about as much as `weight` additions.
    pub(super) fn for_each_band(
        &mut self,
        area: Area,
        weight: usize,
        work: impl Fn(usize, &mut [u32]) + Sync,
    ) {
        let step = threads::share(area.height as usize, weight * area.width as usize);
        let rows = &mut self.pixels[area.top as usize * self.width..][..area.height as usize * self.width];
        threads::map(rows.chunks_mut(step * self.width).zip((0..).step_by(step)), |(band, first)| {
            work(first, band)
        });
    }

    /// Calls `work` on each row of `area`, with its number there.
    pub(super) fn for_each_row(
        &mut self,
        area: Area,
        weight: usize,
        work: impl Fn(usize, &mut [u32]) + Sync,
    ) {
        let width = self.width;
        self.for_each_band(area, weight, |first, band| {
            for (pixels, row) in band.chunks_mut(width).zip(first..) {
                work(row, &mut pixels[area.left as usize..][..area.width as usize]);
            }
        });
    }

    /// As `viz/paint/marks.wgsl`.
    pub(crate) fn marks(&mut self, area: Area, marks: &[Mark], atlas: &[u8], opacity: f32) {
        let width = self.width;
        let covered: f32 =
            marks.iter().map(|Mark { edges: [l, t, r, b], .. }| (r - l + 1.0) * (b - t + 1.0)).sum();
        // Text and ticks cover so little that one thread is best.
        let weight = (8.0 * covered / area.pixels() as f32).min(64.0) as usize;
        let draw = |first: usize, band: &mut [u32]| {
            let top = area.top as usize + first;
            for mark in marks {
                // A disc's soft edge reaches past its box.
                let soft = if mark.kind == MarkKind::Disc as u32 { 0.5 } else { 0.0 };
                let span = |from: f32, to: f32, first: usize, len: usize| {
                    ((from - soft) as usize).max(first)..((to + soft).ceil() as usize).min(first + len)
                };
                let [left, above, right, below] = mark.edges;
                for row in span(above, below, top, band.len() / width) {
                    let pixels = &mut band[(row - top) * width..][..width];
                    for column in span(left, right, area.left as usize, area.width as usize) {
                        let (color, share) = sample(mark, atlas, column as f32, row as f32);
                        pixels[column] = blend(pixels[column], color, opacity * share);
                    }
                }
            }
        };
        match weight {
            0 => draw(0, &mut self.pixels[area.top as usize * width..][..area.height as usize * width]),
            _ => self.for_each_band(area, weight, draw),
        }
    }
}

/// The colour of a mark in the pixel whose corner is at (`x`, `y`), and how much of the pixel it covers.
#[inline(always)]
fn sample(mark: &Mark, atlas: &[u8], x: f32, y: f32) -> (u32, f32) {
    let [left, top, right, bottom] = mark.edges;
    let (column, row, at) = ((x - left) as usize, (y - top) as usize, mark.at as usize);
    if mark.kind == MarkKind::Disc as u32 {
        let (across, down) = (x + 0.5 - 0.5 * (left + right), y + 0.5 - 0.5 * (top + bottom));
        (mark.color, (0.5 * (right - left) + 0.5 - (across * across + down * down).sqrt()).clamp(0.0, 1.0))
    } else if mark.kind == MarkKind::Rect as u32 {
        let overlap =
            |from: f32, to: f32, corner: f32| (to.min(corner + 1.0) - from.max(corner)).clamp(0.0, 1.0);
        (mark.color, overlap(left, right, x) * overlap(top, bottom, y))
    } else if mark.kind == MarkKind::Ramp as u32 {
        (bytemuck::pod_read_unaligned(&atlas[at + 4 * row..][..4]), 1.0)
    } else {
        (mark.color, f32::from(atlas[at + row * (right - left) as usize + column]) / 255.0)
    }
}
