//! Matrices, as colours and as level lines.

use super::{Coloring, Sampler, Settings, Style};
use crate::{Axis, AxisScale, Color, Data, Error, Reduce, Result, error::require};

/// The most rows, or columns, of a matrix.
const MAX_CELLS: usize = (1 << 31) - 1;
const MAX_LEVELS: usize = 256;

/// The values at which contours are drawn. A `usize`, an array or a `Vec` converts to one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Levels {
    /// About so many round values within the colour range, at most 256.
    About(usize),
    /// These values, at most 256.
    At(Vec<f64>),
}

impl From<usize> for Levels {
    fn from(count: usize) -> Self {
        Self::About(count)
    }
}

impl From<Vec<f64>> for Levels {
    fn from(values: Vec<f64>) -> Self {
        Self::At(values)
    }
}

impl<const N: usize> From<[f64; N]> for Levels {
    fn from(values: [f64; N]) -> Self {
        Self::At(values.into())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Matrix<'a> {
    pub(crate) data: Data<'a>,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    /// Left and right, then bottom and top.
    pub(crate) extent: Option<[[f64; 2]; 2]>,
    pub(crate) upwards: bool,
}

impl Matrix<'_> {
    /// Its left and right edges, and its bottom and top.
    pub(crate) fn edges(&self) -> [[f64; 2]; 2] {
        let [right, last] = [self.columns, self.rows].map(|cells| cells.max(1) as f64 - 0.5);
        self.extent.unwrap_or([[-0.5, right], if self.upwards { [-0.5, last] } else { [last, -0.5] }])
    }

    /// From the outer edge of its first column to that of its last, and likewise for rows.
    pub(crate) fn axes(&self) -> Result<[Axis; 2]> {
        let [[left, right], [bottom, top]] = self.edges();
        let axis = |from, to| {
            Axis::new(from, to, AxisScale::Linear)
                .map_err(|error| Error::Invalid(format!("the matrix's extent: {error}")))
        };
        Ok([axis(left, right)?, if self.upwards { axis(bottom, top)? } else { axis(top, bottom)? }])
    }

    pub(crate) fn check_len(&self, len: u64) -> Result<()> {
        let Self { rows, columns, .. } = *self;
        let cells = rows as u64 * columns as u64;
        require!(
            len == cells,
            "a matrix of {rows} rows and {columns} columns has {cells} values, but the data has {len}"
        );
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Values<'a> {
    Matrix(Matrix<'a>),
    Sampled(Sampler<'a>),
}

/// A value for each pixel.
#[derive(Clone, Debug)]
pub(crate) struct Cells<'a> {
    pub(crate) values: Values<'a>,
    pub(crate) reduce: Reduce,
    pub(crate) coloring: Coloring,
    pub(crate) fills: bool,
    pub(crate) levels: Option<Levels>,
    /// Of the contours.
    pub(crate) style: Style,
}

impl<'a> Cells<'a> {
    pub(super) fn new(values: Values<'a>) -> Self {
        Self {
            values,
            reduce: Reduce::Mean,
            coloring: Coloring::default(),
            fills: true,
            levels: None,
            style: Style::default(),
        }
    }

    fn of_matrix(data: Data<'a>, rows: usize, columns: usize) -> Self {
        Self::new(Values::Matrix(Matrix { data, rows, columns, extent: None, upwards: false }))
    }

    pub(super) fn check(&self) -> Result<()> {
        let (count, values) = match &self.levels {
            Some(Levels::About(count)) => (*count, &[][..]),
            Some(Levels::At(values)) => (values.len(), &values[..]),
            None => (0, &[][..]),
        };
        require!(count <= MAX_LEVELS, "contours have at most {MAX_LEVELS} levels, not {count}");
        require!(values.iter().all(|value| value.is_finite()), "a contour's level is not finite");
        if let Values::Matrix(matrix @ Matrix { rows, columns, .. }) = &self.values {
            require!(
                *rows.max(columns) <= MAX_CELLS,
                "a matrix of {rows} by {columns} has a side over {MAX_CELLS}"
            );
            matrix.data.len().map(|len| matrix.check_len(len)).transpose()?;
            matrix.axes()?;
        }
        self.coloring.check()
    }
}

/// The methods of a builder whose layer is a matrix.
macro_rules! matrix_settings {
    () => {
        /// Sets how the cells that share a pixel become one value: unless set, by their mean. `Max` or `Magnitude` keeps
        /// a lone peak in sight.
        pub fn reduce(mut self, reduce: Reduce) -> Self {
            self.layer.reduce = reduce;
            self
        }

        /// Puts the matrix's outer edges at these values. Unless set, a cell is centred on its column and row.
        pub fn extent(mut self, left: f64, right: f64, bottom: f64, top: f64) -> Self {
            if let Values::Matrix(matrix) = &mut self.layer.values {
                matrix.extent = Some([[left, right], [bottom, top]]);
            }
            self
        }

        /// Puts the first row at the bottom instead of the top.
        pub fn rows_upward(mut self, upwards: bool) -> Self {
            if let Values::Matrix(matrix) = &mut self.layer.values {
                matrix.upwards = upwards;
            }
            self
        }
    };
}

/// The methods of a builder whose filled layer may have contours over it.
macro_rules! contour_settings {
    () => {
        /// Draws level lines over the colours, and marks them on the colour bar.
        pub fn contours(mut self, levels: impl Into<crate::Levels>) -> Self {
            self.layer.levels = Some(levels.into());
            self
        }

        /// Sets the colour and the width of those lines. Unless set they are thin, and white or black to suit the map.
        pub fn contour_style(mut self, color: Color, width: f32) -> Self {
            (self.layer.style.color, self.layer.style.width) = (Some(color), Some(width));
            self
        }
    };
}
pub(super) use contour_settings;

/// A matrix as colours. Each pixel reduces the cells whose centres it holds, or else shows the cell under its own.
///
/// ```no_run
/// # use warpweft_viz::Heatmap;
/// # let data = vec![0f32; 2000 * 2000];
/// Heatmap::new(&data, 2000, 2000).gpu(true).build().render_to_file("h.png")?;
/// # Ok::<(), warpweft_viz::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Heatmap<'a> {
    layer: Cells<'a>,
    settings: Settings,
}

impl<'a> Heatmap<'a> {
    /// `data` holds the rows one after another. Neither side is over 2^31 - 1.
    pub fn new(data: impl Into<Data<'a>>, rows: usize, columns: usize) -> Self {
        Self { layer: Cells::of_matrix(data.into(), rows, columns), settings: Settings::default() }
    }

    matrix_settings!();
    contour_settings!();
    super::color_settings!();
}
super::builder!(Heatmap: Cells);

/// The level lines of a matrix. As a figure's first layer they take their levels' colours, unless given one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Contours<'a> {
    layer: Cells<'a>,
    settings: Settings,
}

impl<'a> Contours<'a> {
    /// As [`Heatmap::new`].
    pub fn new(data: impl Into<Data<'a>>, rows: usize, columns: usize) -> Self {
        let layer = Cells {
            fills: false,
            levels: Some(Levels::About(10)),
            ..Cells::of_matrix(data.into(), rows, columns)
        };
        Self { layer, settings: Settings::default() }
    }

    /// Sets the levels: unless set, about ten.
    pub fn levels(mut self, levels: impl Into<Levels>) -> Self {
        self.layer.levels = Some(levels.into());
        self
    }

    matrix_settings!();
    super::color_settings!();
    super::style_settings!(lines);
}
super::builder!(Contours: Cells);
