//! Writing SVG. It has no ids, styles or scripts, so several can be set in one page.

use std::fmt::{self, Display, Write};

use base64::{Engine, engine::general_purpose::STANDARD};
use warpweft_shaders::viz::MarkKind;

use crate::{
    Color, Font,
    layout::Item,
    painter::{Mark, NO_SEGMENT, Pen, Segment},
    view::Area,
};

/// A length, to a hundredth of a pixel.
struct Short(f32);

impl Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", (f64::from(self.0) * 100.0).round() / 100.0 + 0.0)
    }
}

/// The attributes that give `fill` or `stroke` a colour, at some share of its opacity.
struct Paint(&'static str, Color, f32);

impl Display for Paint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(name, color, share) = *self;
        write!(f, r#"{name}="{}""#, Color { a: 255, ..color })?;
        match f32::from(color.a) / 255.0 * share {
            1.0 => Ok(()),
            opacity => write!(f, r#" {name}-opacity="{opacity:.3}""#),
        }
    }
}

/// The attributes of a rectangle, from its edges.
struct Place([f32; 4]);

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [left, top, right, bottom] = self.0;
        let [x, y, width, height] = [left, top, right - left, bottom - top].map(Short);
        write!(f, r#"x="{x}" y="{y}" width="{width}" height="{height}""#)
    }
}

pub(crate) struct Svg(String);

impl Svg {
    pub(crate) fn new([width, height]: [u32; 2], pixel_scale: f32, background: Color) -> Self {
        let [across, down] = [width, height].map(|side| Short(side as f32 / pixel_scale));
        let mut svg = Self(String::new());
        svg.line(format_args!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"{across}\" \
             height=\"{down}\" viewBox=\"0 0 {width} {height}\" font-family=\"DejaVu Sans, Verdana, sans-serif\">"
        ));
        svg.rect(Area::whole([width, height]).edges(), background, 1.0);
        svg
    }

    fn line(&mut self, text: fmt::Arguments) {
        writeln!(self.0, "{text}").expect("a string takes any write");
    }

    fn rect(&mut self, edges: [f32; 4], color: Color, opacity: f32) {
        self.line(format_args!("<rect {} {}/>", Place(edges), Paint("fill", color, opacity)));
    }

    fn disc(&mut self, [left, top, right, bottom]: [f32; 4], color: Color, opacity: f32) {
        let [x, y, radius] = [left + right, top + bottom, right - left].map(|twice| Short(twice / 2.0));
        self.line(format_args!(
            r#"<circle cx="{x}" cy="{y}" r="{radius}" {}/>"#,
            Paint("fill", color, opacity)
        ));
    }

    /// `pixels` of `size`, stretched over `edges`.
    pub(crate) fn image(&mut self, edges: [f32; 4], pixels: &[u32], size: [u32; 2]) {
        self.line(format_args!(
            "<image {} preserveAspectRatio=\"none\" image-rendering=\"pixelated\" xlink:href=\"data:image/png;base64,{}\"/>",
            Place(edges),
            STANDARD.encode(super::png::encode(pixels, size, 1.0))
        ));
    }

    pub(crate) fn items(&mut self, items: &[Item], font: &Font) {
        for item in items {
            match item {
                Item::Rect(edges, color) => self.rect(*edges, *color, 1.0),
                Item::Disc(edges, color) => self.disc(*edges, *color, 1.0),
                Item::Ramp(edges, colors) => {
                    // Some viewers blur a stretched image into its surroundings.
                    let width = (edges[2] - edges[0]).ceil() as usize;
                    let pixels: Vec<_> =
                        colors.iter().flat_map(|&color| std::iter::repeat_n(color, width)).collect();
                    self.image(*edges, &pixels, [width as u32, colors.len() as u32]);
                }
                Item::Text(text) => {
                    let ([x, y], length) = (text.pen.map(Short), Short(font.width(&text.line, text.size)));
                    let turn = if text.is_upright {
                        format!(r#" transform="rotate(-90 {x} {y})""#)
                    } else {
                        String::new()
                    };
                    // The length holds the layout in a viewer that has another font.
                    self.line(format_args!(
                        "<text x=\"{x}\" y=\"{y}\" font-size=\"{}\" textLength=\"{length}\" lengthAdjust=\"spacingAndGlyphs\" \
                         xml:space=\"preserve\" {}{turn}>{}</text>",
                        Short(text.size),
                        Paint("fill", text.color, 1.0),
                        text.line.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
                    ));
                }
            }
        }
    }

    /// Marks in the picture's pixels, clipped to `area`.
    pub(crate) fn marks(&mut self, area: Area, marks: &[Mark], opacity: f32) {
        let (Area { left, top, width, height }, within) = (area, area.edges());
        self.line(format_args!(r#"<svg {} viewBox="{left} {top} {width} {height}">"#, Place(within)));
        let shows = |Mark { edges, .. }: &&Mark| {
            (0..2).all(|axis| edges[axis] < within[axis + 2] && edges[axis + 2] > within[axis])
        };
        for mark in marks.iter().filter(shows) {
            let [r, g, b, a] = mark.color.to_le_bytes();
            let draw = if mark.kind == MarkKind::Disc as u32 { Self::disc } else { Self::rect };
            draw(self, mark.edges, Color { r, g, b, a }, opacity);
        }
        self.line(format_args!("</svg>"));
    }

    /// Segments in the pixels of `area`, clipped to it.
    pub(crate) fn lines(&mut self, area: Area, segments: &[Segment], pen: Pen) {
        let (mut path, mut at) = (String::new(), None);
        let size = area.size().map(|side| side as f32);
        let shows = |ends: &&Segment| {
            let is_near = |axis: usize| {
                ends[axis].min(ends[axis + 2]) < size[axis] + pen.width
                    && ends[axis].max(ends[axis + 2]) > -pen.width
            };
            **ends != NO_SEGMENT && is_near(0) && is_near(1)
        };
        for &[x0, y0, x1, y1] in segments.iter().filter(shows) {
            if at != Some([x0, y0]) {
                path += &format!("M{} {} {} {}", Short(x0), Short(y0), Short(x1), Short(y1));
            } else if [x0, y0] != [x1, y1] {
                path += &format!(" {} {}", Short(x1), Short(y1));
            }
            at = Some([x1, y1]);
        }
        self.line(format_args!(
            r#"<svg {}><path fill="none" {} stroke-width="{}" stroke-linecap="round" stroke-linejoin="round" d="{path}"/></svg>"#,
            Place(area.edges()),
            Paint("stroke", pen.color, 1.0),
            Short(pen.width)
        ));
    }

    pub(crate) fn finish(self) -> String {
        self.0 + "</svg>\n"
    }
}
