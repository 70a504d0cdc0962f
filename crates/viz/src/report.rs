//! What a render found and did.

use crate::View;

/// What a render found and did.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The name of the GPU that drew the picture, or nothing if the CPU did.
    pub gpu: Option<String>,
    /// Why the CPU stood in for a GPU, if it did.
    pub fallback: Option<String>,
    /// Each pair of axes, row by row.
    pub panels: Vec<PanelReport>,
    /// Sentences for a person about what the picture leaves out.
    pub remarks: Vec<String>,
}

impl Report {
    /// The view of the first panel. Every figure has one.
    ///
    /// # Panics
    /// If you have emptied `panels`.
    pub fn view(&self) -> View {
        self.panels[0].view
    }

    /// The grid of the first layer of the first panel, if grids were kept.
    pub fn grid(&self) -> Option<&Grid> {
        self.panels.first()?.layers.first()?.grid.as_ref()
    }
}

/// One pair of axes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PanelReport {
    /// Where its data lies in the picture.
    pub view: View,
    /// Its layers from the bottom up. Each series of a line is one.
    pub layers: Vec<LayerReport>,
}

/// One layer. A render to a texture reads nothing back for the sake of these, so it may leave them empty.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LayerReport {
    /// How many points or samples were left out, as not finite, not positive on a log axis, or of no category. Those
    /// that are merely out of view do not count.
    pub masked: Option<u64>,
    /// The values at the ends of its colour map.
    pub color_range: Option<[f64; 2]>,
    /// The levels of its contours.
    pub levels: Vec<f64>,
    /// Its numbers, if the figure keeps grids.
    pub grid: Option<Grid>,
}

/// The numbers behind a layer's pixels. Rows run from the top of the data area and columns from its left. Where there is
/// no value, a count is 0 and anything else NaN.
///
/// | Layer | Shape | Values |
/// |---|---|---|
/// | heatmap, contours, field | rows, columns | each pixel's |
/// | scatter | rows, columns | each bin's, which for markers is each pixel's |
/// | scatter with categories | categories, rows, columns | counts |
/// | line with sorted x | 4, columns | the first, last, least and greatest sample |
/// | any other line | rows, columns | the count of samples |
/// | histogram | bins | heights, by rising x |
/// | curve, mask, solid | rows, columns | the distance; 1 or 0 at the pixel's centre; the depth |
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid {
    pub(crate) shape: Vec<usize>,
    pub(crate) values: Vec<f64>,
    pub(crate) edges: Vec<f64>,
}

impl Grid {
    pub(crate) fn new(shape: &[usize], values: Vec<f64>) -> Self {
        Self { shape: shape.into(), values, edges: Vec::new() }
    }

    /// The length of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The values, with the last dimension running fastest.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// For a histogram, the edges of its bins. Other grids have none: they divide the view evenly.
    pub fn edges(&self) -> &[f64] {
        &self.edges
    }
}
