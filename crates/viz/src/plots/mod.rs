//! The builders of plots, and the layers that they describe.

mod heatmap;
mod histogram;
mod line;
mod sampled;
mod scatter;
mod settings;

pub(crate) use heatmap::{Cells, Matrix, Values};
pub use heatmap::{Contours, Heatmap, Levels};
pub(crate) use histogram::Bars;
pub use histogram::Histogram;
pub use line::Line;
pub(crate) use line::Series;
pub use sampled::{Curve, Field, Mask, Samples, Solid};
pub(crate) use sampled::{Sampler, Shape};
pub use scatter::Scatter;
pub(crate) use scatter::{Cloud, Tint};
pub(crate) use settings::{
    AxisSettings, Coloring, Settings, Style, builder, color_settings, figure_settings, style_settings,
};

use crate::{Data, Result, data::common_len};

/// The most pixels along a side of a picture.
pub(crate) const MAX_SIDE: u32 = 32768;
/// The most pixels in a picture, and cells in the grid of a layer.
pub(crate) const MAX_PIXELS: u64 = 1 << 28;

/// One set of data, and how it is drawn.
#[derive(Clone, Debug)]
pub(crate) enum Layer<'a> {
    Cells(Cells<'a>),
    Cloud(Cloud<'a>),
    Series(Series<'a>),
    Bars(Bars<'a>),
    Shape(Shape<'a>),
}

impl<'a> Layer<'a> {
    /// Its columns, x first, each with its name.
    pub(crate) fn columns(&self) -> (Vec<&Data<'a>>, &'static [&'static str]) {
        match self {
            Self::Cells(Cells { values: Values::Matrix(matrix), .. }) => {
                (vec![&matrix.data], &["the matrix"])
            }
            Self::Cloud(cloud) => (
                [&cloud.x, &cloud.y].into_iter().chain(cloud.tint.data()).collect(),
                &["x", "y", "the colour"],
            ),
            Self::Series(series) => (vec![&series.x, &series.y], &["x", "y"]),
            Self::Bars(bars) => ([&bars.x].into_iter().chain(&bars.weights).collect(), &["x", "the weight"]),
            Self::Cells(_) | Self::Shape(_) => (Vec::new(), &[]),
        }
    }

    /// How many rows it has, unless it is a stream's.
    pub(crate) fn len(&self) -> Result<Option<u64>> {
        let (columns, names) = self.columns();
        common_len(&columns, names)
    }

    pub(crate) fn style(&self) -> &Style {
        match self {
            Self::Cells(Cells { style, .. })
            | Self::Cloud(Cloud { style, .. })
            | Self::Series(Series { style, .. })
            | Self::Bars(Bars { style, .. })
            | Self::Shape(Shape { style, .. }) => style,
        }
    }

    /// Refuses what can be refused without reading the data.
    pub(crate) fn check(&self) -> Result<()> {
        self.len()?;
        self.style().check()?;
        match self {
            Self::Cells(cells) => cells.check(),
            Self::Cloud(cloud) => cloud.check(),
            Self::Bars(bars) => bars.check(),
            Self::Shape(shape) => shape.frame().map(drop),
            Self::Series(_) => Ok(()),
        }
    }
}
