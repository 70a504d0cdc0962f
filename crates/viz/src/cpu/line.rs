//! From the samples of a line to segments, as `strips.wgsl`, `links.wgsl`, `path.wgsl` and `segment.wgsl` go.

use std::{f64::consts::LN_2, ops::Range};

use warpweft_runtime::Buffer;

use super::summarize;
use crate::{
    Data, Result, View,
    bins::{Bins, floor},
    data::{Column, on_host},
    painter::{NO_SEGMENT, Pass, Sample, Segment, Strip, Summary},
    threads,
    view::ln_ratio,
};

/// Within this many pixels of the view, `f32` places an end to a 256th of a pixel.
const NEAR: f64 = 16384.0;
/// The corners, in pixels, of the triangle that is stroked about a sample with no neighbour, so that it shows.
const LONE: [[f32; 2]; 4] = [[0.0, -1.0], [0.875, 0.5], [-0.875, 0.5], [0.0, -1.0]];
/// The segments of a path that are made before they are stroked.
const PATH_RUN: usize = 1 << 18;

pub(super) fn strips(x: &Data, y: &Data, view: &View, falls: bool) -> Result<(Buffer<Strip>, u64)> {
    let edges = Bins::over(view, 1)[0].strip_edges();
    let mut strips = vec![Strip::default(); edges.len() - 1];
    let rows = on_host(&[x, y], |first, columns| {
        let (xs, len) = (&columns[0], columns[0].len);
        let before = |edge: f64| {
            let (mut low, mut high) = (0, len);
            while low < high {
                let middle = low + (high - low) / 2;
                if (xs.get(middle) < edge) != falls { low = middle + 1 } else { high = middle }
            }
            low
        };
        let step = threads::share(strips.len(), 64 + len / strips.len());
        threads::map(strips.chunks_mut(step).zip((0..).step_by(step)), |(strips, at)| {
            let cuts: Vec<usize> = edges[at..=at + strips.len()].iter().map(|&edge| before(edge)).collect();
            for (strip, ends) in strips.iter_mut().zip(cuts.windows(2)).filter(|(_, ends)| ends[0] != ends[1])
            {
                extend(strip, first, columns, ends[0].min(ends[1])..ends[0].max(ends[1]), view.y.is_log());
            }
        });
        Ok(())
    })?;
    Ok((strips.into(), rows))
}

/// Adds `rows` of a run, whose first sample is number `first`, after those that the strip has.
fn extend(strip: &mut Strip, first: u64, columns: &[Column], rows: Range<usize>, is_log: bool) {
    let Summary { low, high, valid: valid @ 1.., .. } = summarize(&columns[1], rows.clone(), is_log, false)
    else {
        return;
    };
    let sample = |row: usize| {
        let sample = Sample { index: first + row as u64, x: columns[0].get(row), y: columns[1].get(row) };
        (floor(is_log)..=f64::MAX).contains(&sample.y).then_some(sample)
    };
    if strip.samples == 0 {
        *strip = Strip { first: rows.clone().find_map(sample).unwrap_or_default(), low, high, ..*strip };
    }
    strip.last = rows.rev().find_map(sample).unwrap_or_default();
    (strip.low, strip.high) = (strip.low.min(low), strip.high.max(high));
    strip.samples += u64::from(valid);
}

/// Distances from the axes' low ends, in the units of [`Bins::length`].
type Place = [f64; 2];

struct Screen {
    bins: [Bins; 2],
    lengths: [f64; 2],
}

impl Screen {
    fn new(view: &View) -> Self {
        let bins = Bins::over(view, 1);
        Self { bins, lengths: bins.map(|bins| bins.length()) }
    }

    fn place(&self, point: [f64; 2]) -> Place {
        [0, 1].map(|which| {
            let (axis, value) = (self.bins[which].axis, point[which]);
            if axis.is_log() {
                ln_ratio(value, axis.from) / LN_2
            } else {
                value * axis.shrink() - axis.from * axis.shrink()
            }
        })
    }

    fn pixels(&self, place: Place) -> [f64; 2] {
        [0, 1].map(|which| {
            let share = place[which] / self.lengths[which];
            f64::from(self.bins[which].count) * if self.bins[which].flips { 1.0 - share } else { share }
        })
    }

    /// A bit for each side on which `place` is more than `margin` out of view.
    fn beyond(&self, place: Place, margin: f64) -> u8 {
        let ([x, y], [width, height]) = (self.pixels(place), self.bins.map(|bins| f64::from(bins.count)));
        let sides = [x < -margin, y < -margin, x > width + margin, y > height + margin];
        sides.iter().fold(0, |bits, &side| bits << 1 | u8::from(side))
    }

    /// Slides `outer` toward `inner` until it is near the view, unless the segment misses it.
    fn approach(&self, mut outer: Place, mut inner: Place) -> Option<[f64; 2]> {
        // Enough halvings to cross the range of doubles.
        for _ in 0..2200 {
            if self.beyond(outer, NEAR) == 0 {
                return Some(self.pixels(outer));
            }
            let (sides, middle) = (self.beyond(outer, 0.5 * NEAR), halfway(outer, inner));
            if sides & self.beyond(inner, 0.5 * NEAR) != 0 {
                break;
            }
            if sides & self.beyond(middle, 0.5 * NEAR) != 0 { outer = middle } else { inner = middle }
        }
        None
    }

    fn segment(&self, a: Place, b: Place) -> Segment {
        let ends = self.approach(a, b).zip(self.approach(b, a));
        ends.map_or(NO_SEGMENT, |(a, b)| [a[0], a[1], b[0], b[1]].map(|at| at as f32))
    }
}

fn halfway(a: Place, b: Place) -> Place {
    [a[0].midpoint(b[0]), a[1].midpoint(b[1])]
}

pub(super) fn links(strips: &[Strip], view: &View) -> Vec<Segment> {
    let (screen, mut segments) = (Screen::new(view), vec![NO_SEGMENT; 4 * strips.len()]);
    let place = |sample: Sample| screen.place([sample.x, sample.y]);
    let mut earlier = None;
    for (at, strip) in strips.iter().enumerate().filter(|(_, strip)| strip.samples > 0) {
        let (first, last) = (place(strip.first), place(strip.last));
        if at > 0 && at + 1 < strips.len() {
            let [early, late] =
                if strip.first.y < strip.last.y { [strip.low, strip.high] } else { [strip.high, strip.low] };
            let extreme = |y: f64, end: Sample| match y == end.y {
                true => place(end),
                false => [halfway(first, last)[0], screen.place([end.x, y])[1]],
            };
            let corners = [first, extreme(early, strip.first), extreme(late, strip.last), last];
            for (segment, ends) in segments[4 * at..].iter_mut().zip(corners.windows(2)) {
                *segment = screen.segment(ends[0], ends[1]);
            }
        }
        let later = strips[at + 1..].iter().find(|next| next.samples > 0);
        segments[4 * at + 3] = match later {
            Some(next) if next.first.index == strip.last.index + 1 => screen.segment(last, place(next.first)),
            Some(next) if strip.first.index == next.last.index + 1 => screen.segment(first, place(next.last)),
            _ => NO_SEGMENT,
        };
        let is_next = |other: &Strip| {
            [other.first, other.last].iter().any(|end| end.index.abs_diff(strip.first.index) == 1)
        };
        if strip.samples == 1
            && segments[4 * at] != NO_SEGMENT
            && !earlier.into_iter().chain(later).any(is_next)
        {
            for (segment, side) in segments[4 * at..].iter_mut().zip(LONE.windows(2)) {
                *segment = std::array::from_fn(|end| segment[end] + side.as_flattened()[end]);
            }
        }
        earlier = Some(strip);
    }
    segments
}

pub(super) fn path(
    x: &Data,
    y: &Data,
    view: &View,
    mut trace: impl FnMut(Vec<Segment>) -> Result<()>,
) -> Result<Pass<()>> {
    let (screen, floors) = (Screen::new(view), [view.x, view.y].map(|axis| floor(axis.is_log())));
    let (mut carried, mut masked) = (None, 0);
    let rows = on_host(&[x, y], |_, columns| {
        let place = |row: usize| {
            let point = [columns[0].get(row), columns[1].get(row)];
            point
                .iter()
                .zip(floors)
                .all(|(at, floor)| (floor..=f64::MAX).contains(at))
                .then(|| screen.place(point))
        };
        let len = columns[0].len;
        for start in (0..len).step_by(PATH_RUN) {
            let mut segments = vec![NO_SEGMENT; PATH_RUN.min(len - start)];
            let step = threads::share(segments.len(), 32);
            let counts =
                threads::map(segments.chunks_mut(step).zip((start..).step_by(step)), |(segments, first)| {
                    let (mut earlier, mut masked) = (first.checked_sub(1).map_or(carried, place), 0);
                    for (segment, own) in segments.iter_mut().zip((first..).map(place)) {
                        match own {
                            Some(own) => *segment = screen.segment(earlier.unwrap_or(own), own),
                            None => masked += 1,
                        }
                        earlier = own;
                    }
                    masked
                });
            masked += counts.iter().sum::<u64>();
            trace(segments)?;
        }
        carried = place(len - 1);
        Ok(())
    })?;
    Ok(Pass { result: (), rows, masked: vec![masked].into() })
}
