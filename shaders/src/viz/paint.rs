//! The shaders that turn grids, segments and marks into pixels.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{AxisParams, ColumnParams, Element, shader};
use crate::params;

/// The opacity of a pixel with one point, where categories mix.
pub const FAINTEST: f32 = 0.35;
/// Toward the main light on a solid, as the viewer sees it: right, up and back.
pub const KEY_LIGHT: [f32; 3] = [-0.45, 0.62, 0.643];
/// Toward the weaker light.
pub const FILL_LIGHT: [f32; 3] = [0.8, -0.1, 0.592];
/// The normal that reflects the main light to the viewer.
pub const HIGHLIGHT: [f32; 3] = [-0.248, 0.342, 0.906];

/// How values are spread over a colour map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`warpweft_viz::ColorScale` describes them")]
pub enum Norm {
    Linear,
    Log,
    SymLog,
    Diverging,
    Equalized,
}

/// What a mark draws in its box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkKind {
    /// Its colour.
    Rect,
    /// Its colour, in a circle.
    Disc,
    /// Its colour, through a byte of the atlas for each pixel.
    Stencil,
    /// A colour of the atlas for each row.
    Ramp,
}

/// What the source of [`Ink`] holds for each sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InkKind {
    /// An integer from 0 to 255.
    Coverage,
    /// The distance in pixels to a curve.
    Distance,
    /// A coverage from 0 to 1.
    Mask,
    /// A normal and a depth.
    Solid,
}

params! {
    /// A rectangle of the canvas.
    AreaParams {
        /// Its first column.
        left: u32,
        /// Its first row.
        top: u32,
        /// Its columns.
        width: u32,
        /// Its rows.
        height: u32,
        /// The pixels in a row of the canvas.
        pitch: u32,
    }
}

params! {
    /// How segments are stroked.
    StrokeParams {
        /// The columns of the coverage.
        width: u32,
        /// Its rows.
        height: u32,
        /// Half the line's width, and half a pixel.
        reach: f32,
        /// The threads that share a segment.
        lanes: u32,
        /// How many segments there are, or where the squares end.
        len: u32,
    }
}

/// Makes four segments of each of a line's strips, 64 to a workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "viz/paint/links.wgsl")]
pub struct Links;
shader!(
    Links, "plot_links", ["x": AxisParams, "y": AxisParams],
    [read "strips": "vec2<u32>", write "segments": "vec4<f32>"]
);

params! {
    /// The parameters of [`Path`].
    PathParams {
        /// How many samples the chunk has.
        len: u32,
        /// How many chunks came before.
        turn: u32,
    }
}

/// Makes a segment of each sample, 64 to a workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "viz/paint/path.wgsl")]
pub struct Path;
shader!(
    Path, "plot_path", ["xs": ColumnParams, "ys": ColumnParams, "x": AxisParams, "y": AxisParams, "": PathParams],
    [read "xs_words": "u32", read "ys_words": "u32", write "carry": "atomic<u32>", write "segments": "vec4<f32>"]
);

/// Strokes segments, with 256 lanes to a workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "viz/paint/strokes.wgsl")]
pub struct Strokes;
shader!(Strokes, "plot_strokes", ["": StrokeParams], [read "segments": "vec4<f32>", write "coverage": "atomic<u32>"]);

params! {
    /// The parameters of [`Contours`].
    ContoursParams {
        /// The first square.
        first: u32,
        /// The values in a row of the grid.
        across: u32,
        /// How many levels there are. They ascend.
        levels: u32,
    }
}

/// Strokes the level lines of a grid, with 256 lanes to a workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "viz/paint/contours.wgsl")]
pub struct Contours;
shader!(
    Contours, "plot_contours", ["": StrokeParams, "": ContoursParams],
    [read "values": "vec2<u32>", read "nodes": "f32", read "levels": "vec2<u32>", write "coverage": "atomic<u32>"]
);

params! {
    /// A colour scale. Each f64 is two words, the low one first; a limit that is NaN comes from the values.
    ScaleParams {
        /// A [`Norm`].
        norm: u32,
        /// The lower limit.
        low0: u32,
        /// The lower limit.
        low1: u32,
        /// The upper limit.
        high0: u32,
        /// The upper limit.
        high1: u32,
        /// The centre, or the end of the linear part.
        pivot0: u32,
        /// The centre, or the end of the linear part.
        pivot1: u32,
    }
}

/// Picks the 256 steps of an equalised scale, in one workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "viz/paint/quantiles.wgsl")]
pub struct Quantiles;
shader!(
    Quantiles, "plot_quantiles", ["": ScaleParams],
    [read "sorted": "vec2<u32>", read "extent": "vec4<u32>", write "steps": "vec2<u32>"]
);

params! {
    /// The parameters of [`Shade`].
    ShadeParams {
        /// If the table maps pixels to the grid, the values in a row of the grid; else 0.
        mapped: u32,
        /// If not zero, the grid has so many planes of counts, and the table their colours.
        categories: u32,
        /// The values in a plane.
        plane: u32,
        /// Whether the target is marks rather than the canvas.
        marks: u32,
        /// The colour of a value that has no place on the scale.
        missing: u32,
        /// From 0 to 1.
        opacity: f32,
    }
}

/// Colours values, 256 to a workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "viz/paint/shade.wgsl")]
pub struct Shade;
shader!(
    Shade, "plot_shade", ["": AreaParams, "": ScaleParams, "": ShadeParams],
    [
        read "values": "vec2<u32>", read "extent": "vec4<u32>", read "steps": "vec2<u32>", read "table": "u32",
        write "canvas": "u32"
    ]
);

params! {
    /// The parameters of [`Dots`].
    DotsParams {
        /// The points before this chunk.
        first: u32,
        /// The points in it.
        len: u32,
        /// Whether they have values.
        valued: u32,
        /// If not zero, their values are categories.
        categories: u32,
        /// Of a mark, in pixels.
        radius: f32,
        /// Where the axes begin on the canvas.
        left: f32,
        /// Where the axes begin on the canvas.
        top: f32,
    }
}

/// Makes marks of points, 64 to a workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "viz/paint/dots.wgsl")]
pub struct Dots;
shader!(
    Dots, "plot_dots",
    ["xs": ColumnParams, "ys": ColumnParams, "vs": ColumnParams, "x": AxisParams, "y": AxisParams, "": DotsParams],
    [
        read "xs_words": "u32", read "ys_words": "u32", read "vs_words": "u32", write "marks": "vec4<u32>",
        write "values": "vec2<u32>", write "masked": "atomic<u32>"
    ]
);

params! {
    /// The parameters of [`Marks`].
    MarksParams {
        /// The first mark to draw.
        first: u32,
        /// The mark after the last.
        end: u32,
        /// Whether the marks go over `background` rather than over what the canvas holds.
        clears: u32,
        /// See `clears`.
        background: u32,
        /// From 0 to 1.
        opacity: f32,
    }
}

/// Draws marks, with a workgroup for each 16 by 16 pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "viz/paint/marks.wgsl")]
pub struct Marks;
shader!(
    Marks, "plot_marks", ["": AreaParams, "": MarksParams],
    [read "marks": "vec4<u32>", read "atlas": "u32", write "canvas": "u32"]
);

params! {
    /// The parameters of [`Ink`].
    InkParams {
        /// An [`InkKind`].
        kind: u32,
        /// The words before the source's first.
        source_at: u32,
        /// The samples along a pixel's side.
        samples: u32,
        /// The ink.
        color: u32,
        /// Half a curve's width, and half a pixel.
        reach: f32,
    }
}

params! {
    /// The viewer's directions, in a solid's own axes.
    #[allow(missing_docs, reason = "they are the components of three vectors")]
    FrameParams { right0: f32, right1: f32, right2: f32, up0: f32, up1: f32, up2: f32, back0: f32, back1: f32, back2: f32, }
}

/// Paints strokes, curves, masks and solids, 256 pixels to a workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "viz/paint/ink.wgsl")]
pub struct Ink;
shader!(Ink, "plot_ink", ["": AreaParams, "": InkParams, "": FrameParams], [read "source": "u32", write "canvas": "u32"]);
