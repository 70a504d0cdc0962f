//! Anti-aliased strokes with round ends, as `viz/paint/stroke.wgsl` draws them.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::{Canvas, canvas::blend};
use crate::{Color, painter::Segment, threads, view::Area};

/// The most that any segment covers each pixel, so that the joints of a line are no darker than the rest.
pub(super) struct Coverage {
    size: [u32; 2],
    pixels: Vec<AtomicU8>,
}

impl Coverage {
    pub(super) fn new(size: [u32; 2]) -> Self {
        Self { size, pixels: (0..Area::whole(size).pixels()).map(|_| AtomicU8::new(0)).collect() }
    }

    pub(super) fn stroke(&self, segments: &[Segment], reach: f32) {
        threads::map(segments.chunks(threads::share(segments.len(), 256)), |segments| {
            segments.iter().for_each(|&segment| self.add(segment, reach));
        });
    }

    pub(super) fn add(&self, [x0, y0, x1, y1]: Segment, reach: f32) {
        // In these coordinates the segment runs more along x than along y.
        let is_steep = (y1 - y0).abs() > (x1 - x0).abs();
        let [width, height] = self.size.map(|side| side as usize);
        let ([ax, ay, dx, dy], size, strides) = match is_steep {
            true => ([y0, x0, y1 - y0, x1 - x0], [height, width], [width, 1]),
            false => ([x0, y0, x1 - x0, y1 - y0], [width, height], [1, width]),
        };
        let (low, high) = ([ax + dx.min(0.0), ay + dy.min(0.0)], [ax + dx.max(0.0), ay + dy.max(0.0)]);
        if (0..2).any(|axis| high[axis] + reach < 0.0 || low[axis] - reach >= size[axis] as f32) {
            return;
        }
        let slope = if dx.abs() > 1e-12 { dy / dx } else { 0.0 };
        let (half, inverse) = (reach * (1.0 + slope * slope).sqrt(), 1.0 / (dx * dx + dy * dy).max(1e-12));
        for column in (low[0] - reach) as usize..=((high[0] + reach) as usize).min(size[0] - 1) {
            let x = column as f32 + 0.5 - ax;
            let middle = ay + x * slope + 0.5;
            for row in (middle - half) as usize..((middle + half) as usize).min(size[1]) {
                let y = row as f32 + 0.5 - ay;
                let along = ((x * dx + y * dy) * inverse).clamp(0.0, 1.0);
                let (across, down) = (x - along * dx, y - along * dy);
                let covered = (255.0 * (reach - (across * across + down * down).sqrt()) + 0.5) as u8;
                let pixel = &self.pixels[column * strides[0] + row * strides[1]];
                if covered > pixel.load(Relaxed) {
                    pixel.fetch_max(covered, Relaxed);
                }
            }
        }
    }

    pub(super) fn paint(&self, canvas: &mut Canvas, area: Area, color: Color) {
        canvas.for_each_row(area, 1, |row, pixels| {
            for (pixel, covered) in pixels.iter_mut().zip(&self.pixels[row * area.width as usize..]) {
                if let covered @ 1.. = covered.load(Relaxed) {
                    *pixel = blend(*pixel, color.word(), f32::from(covered) / 255.0);
                }
            }
        });
    }
}
