//! The things that a layout is made of, and their form for a canvas.

use warpweft_shaders::viz::MarkKind;

use crate::{Color, Font, painter::Mark};

/// Edges are left, top, right and bottom.
#[derive(Clone, Debug)]
pub(crate) enum Item {
    Rect([f32; 4], Color),
    Disc([f32; 4], Color),
    /// A colour for each row of whole pixels.
    Ramp([f32; 4], Vec<u32>),
    Text(Text),
}

#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub(crate) line: String,
    pub(crate) size: f32,
    /// Where its baseline starts.
    pub(crate) pen: [f32; 2],
    pub(crate) is_upright: bool,
    pub(crate) color: Color,
}

/// A mark for each item, and their atlas.
pub(crate) fn stamp(items: &[Item], font: &Font) -> (Vec<Mark>, Vec<u8>) {
    let mut atlas = Vec::new();
    let mut mark = |kind: MarkKind, color: Color, edges: [f32; 4], bytes: &[u8]| {
        let at = atlas.len() as u32;
        atlas.extend_from_slice(bytes);
        atlas.resize(atlas.len().next_multiple_of(4), 0);
        Mark { kind: kind as u32, color: color.word(), at, spare: 0, edges }
    };
    let marks = items.iter().map(|item| match item {
        Item::Rect(edges, color) => mark(MarkKind::Rect, *color, *edges, &[]),
        Item::Disc(edges, color) => mark(MarkKind::Disc, *color, *edges, &[]),
        Item::Ramp(edges, colors) => mark(MarkKind::Ramp, Color::BLACK, *edges, bytemuck::cast_slice(colors)),
        Item::Text(Text { line, size, pen: [x, y], is_upright, color }) => {
            let level = font.raster(line, *size, x - x.floor());
            let bitmap = if *is_upright { level.upright() } else { level };
            let (left, top) = (x.floor() + bitmap.left as f32, y + bitmap.top as f32);
            let edges = [left, top, left + bitmap.width as f32, top + bitmap.height as f32];
            mark(MarkKind::Stencil, *color, edges, &bitmap.coverage)
        }
    });
    (marks.collect(), atlas)
}
