//! One glyph's outline, fitted to the pixel rows and filled.

use ab_glyph::{
    Font, FontArc, GlyphId, Outline, OutlineCurve, OutlinedGlyph, Point, PxScaleFactor, Rect, point,
};

use super::{Bitmap, Face};

/// Larger text is crisp enough as it was designed.
const LARGEST_FITTED: f32 = 36.0;
/// In ems: how far a round letter may overshoot its zone, and how thick a level stroke may be.
const OVERSHOOT: f32 = 0.018;
const STROKE: f32 = 0.13;

/// A height, in the font's units, where ink ends.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Edge {
    y: f32,
    is_top: bool,
}

/// The heights that many glyphs share, and must still share when fitted.
pub(super) fn zones(font: &FontArc) -> Vec<Edge> {
    let edge = |c, is_top| {
        let bounds = font.outline(Some(font.glyph_id(c)).filter(|id| id.0 != 0)?)?.bounds;
        Some(Edge { y: if is_top { bounds.min.y } else { bounds.max.y }, is_top })
    };
    let tops = "xHd".chars().filter_map(|c| edge(c, true));
    tops.chain("xp⁴₄".chars().filter_map(|c| edge(c, false))).collect()
}

fn points(curve: &mut OutlineCurve) -> Vec<&mut Point> {
    match curve {
        OutlineCurve::Line(a, b) => vec![a, b],
        OutlineCurve::Quad(a, b, c) => vec![a, b, c],
        OutlineCurve::Cubic(a, b, c, d) => vec![a, b, c, d],
    }
}

/// Pairs of a height and the height that it moves to, in pixels, ascending.
fn anchors(face: &Face, sides: &[(Point, Point)], size: f32) -> Vec<(f32, f32)> {
    let scale = size * face.unit;
    // Outlines wind either way, and that says on which side of an edge the ink is.
    let is_clockwise = sides.iter().map(|(a, b)| (b.x - a.x) * (a.y + b.y)).sum::<f32>() > 0.0;
    let level = sides.iter().filter(|(a, b)| a.y == b.y && a.x != b.x).take(256);
    let edges = level
        .map(|(a, b)| (Edge { y: a.y, is_top: (a.x < b.x) == is_clockwise }, a.x.min(b.x), a.x.max(b.x)));
    let edges: Vec<_> = edges.collect();
    let zoned = |edge: Edge| {
        let distance = |zone: &&Edge| (zone.y - edge.y).abs() * face.unit;
        let near = face.zones.iter().filter(|zone| zone.is_top == edge.is_top && distance(zone) < OVERSHOOT);
        // Rounding up a little opens the small letters.
        near.min_by(|a, b| distance(a).total_cmp(&distance(b))).map(|zone| (zone.y * scale + 0.1).round())
    };
    let mut wishes: Vec<_> =
        edges.iter().filter_map(|&(edge, ..)| Some((edge.y * scale, zoned(edge)?))).collect();
    let mut loose = Vec::new();
    for &(under, left, right) in edges.iter().filter(|(edge, ..)| !edge.is_top) {
        let above = edges
            .iter()
            .filter(|&&(edge, from, to)| edge.is_top && edge.y > under.y && from < right && left < to);
        let Some(&(over, ..)) = above.min_by(|a, b| a.0.y.total_cmp(&b.0.y)) else { continue };
        let (bottom, top) = (under.y * scale, over.y * scale);
        let thickness = if (0.6..1.3).contains(&(top - bottom)) { 1.0 } else { top - bottom };
        match (zoned(under), zoned(over)) {
            _ if top - bottom > STROKE * size => {}
            (Some(to), _) => wishes.push((top, to + thickness)),
            (_, Some(to)) => wishes.push((bottom, to - thickness)),
            _ => {
                let to = ((bottom + top - thickness) / 2.0).round();
                loose.extend([(bottom, to), (top, to + thickness)]);
            }
        }
    }
    // Earlier wishes win over those that would fold the glyph, or close a gap in it.
    let mut anchors: Vec<(f32, f32)> = Vec::new();
    for (y, to) in wishes.into_iter().chain(loose) {
        let agrees = |&(other, other_to): &(f32, f32)| {
            other != y && (to - other_to) * (y - other).signum() >= ((y - other).abs() - 0.4).max(0.0) / 3.0
        };
        if anchors.iter().all(agrees) {
            anchors.push((y, to));
        }
    }
    anchors.sort_by(|a, b| a.0.total_cmp(&b.0));
    anchors
}

fn fitted(y: f32, anchors: &[(f32, f32)]) -> f32 {
    let (below, above) = anchors.split_at(anchors.partition_point(|anchor| anchor.0 <= y));
    match (below.last(), above.first()) {
        (Some(a), Some(b)) => a.1 + (b.1 - a.1) * (y - a.0) / (b.0 - a.0),
        (Some(near), None) | (None, Some(near)) => y + near.1 - near.0,
        (None, None) => y,
    }
}

/// Nothing for a space, or for a glyph so far beyond its em that the font must be damaged.
pub(super) fn draw(face: &Face, id: GlyphId, size: f32, shift: f32) -> Option<Bitmap> {
    let mut curves = face.font.outline(id)?.curves;
    let mut sides = Vec::new();
    for curve in &mut curves {
        sides.extend(points(curve).windows(2).map(|pair| (*pair[0], *pair[1])));
    }
    let anchors = if size <= LARGEST_FITTED { anchors(face, &sides, size) } else { Vec::new() };
    // As ab_glyph has it, `min` is the top left corner, with y upwards.
    let mut bounds = Rect { min: point(f32::MAX, f32::MIN), max: point(f32::MIN, f32::MAX) };
    for at in curves.iter_mut().flat_map(points) {
        *at = point(at.x * size * face.unit + shift, fitted(at.y * size * face.unit, &anchors));
        if ![at.x, at.y].iter().all(|distance| distance.abs() <= 4.0 * size) {
            return None;
        }
        bounds.min = point(bounds.min.x.min(at.x), bounds.min.y.max(at.y));
        bounds.max = point(bounds.max.x.max(at.x), bounds.max.y.min(at.y));
    }
    curves.first()?;
    let unscaled = PxScaleFactor { horizontal: 1.0, vertical: 1.0 };
    let glyph = OutlinedGlyph::new(id.with_scale(size), Outline { bounds, curves }, unscaled);
    let pixels = glyph.px_bounds();
    let (width, height) = (pixels.width() as u32, pixels.height() as u32);
    let mut coverage = vec![0; (width * height) as usize];
    glyph.draw(|x, y, share| coverage[(y * width + x) as usize] = (share * 255.0).round() as u8);
    Some(Bitmap { left: pixels.min.x as i32, top: pixels.min.y as i32, width, height, coverage })
}
