//! Points, as markers or as a density.

use super::{Coloring, Settings, Style};
use crate::{Data, Reduce, Result, error::require};

const MAX_CATEGORIES: usize = 256;

/// What the colour of a point says.
#[derive(Clone, Debug)]
pub(crate) enum Tint<'a> {
    Nothing,
    Values(Data<'a>),
    Categories(Data<'a>, Vec<String>),
}

impl<'a> Tint<'a> {
    pub(crate) fn data(&self) -> Option<&Data<'a>> {
        match self {
            Self::Nothing => None,
            Self::Values(data) | Self::Categories(data, _) => Some(data),
        }
    }

    pub(crate) fn names(&self) -> &[String] {
        if let Self::Categories(_, names) = self { names } else { &[] }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Cloud<'a> {
    pub(crate) x: Data<'a>,
    pub(crate) y: Data<'a>,
    pub(crate) tint: Tint<'a>,
    pub(crate) reduce: Option<Reduce>,
    pub(crate) markers: Option<bool>,
    pub(crate) bin_size: Option<u32>,
    pub(crate) coloring: Coloring,
    pub(crate) style: Style,
}

impl Cloud<'_> {
    pub(crate) fn reduce(&self) -> Reduce {
        self.reduce.unwrap_or(if matches!(self.tint, Tint::Values(_)) { Reduce::Mean } else { Reduce::Count })
    }

    pub(super) fn check(&self) -> Result<()> {
        let (reduce, count) = (self.reduce(), self.tint.names().len());
        require!(
            reduce == Reduce::Count || matches!(self.tint, Tint::Values(_)),
            "the reduction {reduce:?} needs a value for each point"
        );
        require!(
            !matches!(self.tint, Tint::Categories(..)) || (1..=MAX_CATEGORIES).contains(&count),
            "a scatter has 1 to {MAX_CATEGORIES} categories, not {count}"
        );
        require!(self.bin_size != Some(0), "a bin is at least 1 pixel wide");
        self.coloring.check()
    }
}

/// Points. Up to 10,000 are markers; more are counted in each pixel, so that none hides another.
///
/// ```
/// use warpweft_viz::Scatter;
///
/// let (length, width, kind) = ([1.4, 4.7, 6.0], [0.2, 1.4, 2.5], [0u8, 1, 1]);
/// Scatter::new(&length, &width).categories(&kind, ["wild", "bred"]).build().render()?;
/// # Ok::<(), warpweft_viz::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Scatter<'a> {
    layer: Cloud<'a>,
    settings: Settings,
}

impl<'a> Scatter<'a> {
    /// The points of two columns of one length.
    pub fn new(x: impl Into<Data<'a>>, y: impl Into<Data<'a>>) -> Self {
        let (x, y, coloring, style) = (x.into(), y.into(), Coloring::default(), Style::default());
        let layer =
            Cloud { x, y, tint: Tint::Nothing, reduce: None, markers: None, bin_size: None, coloring, style };
        Self { layer, settings: Settings::default() }
    }

    /// Colours each point by a value.
    pub fn values(mut self, values: impl Into<Data<'a>>) -> Self {
        self.layer.tint = Tint::Values(values.into());
        self
    }

    /// Colours each point by its category, which `codes` gives as an index into at most 256 `names`. A point with any
    /// other code is left out. In a density, the colours mix by their counts and the total sets the opacity.
    pub fn categories(
        mut self,
        codes: impl Into<Data<'a>>,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.layer.tint =
            Tint::Categories(codes.into(), names.into_iter().take(1 << 16).map(Into::into).collect());
        self
    }

    /// Draws a density, with this reduction of the points in each pixel. Unless set, a density has the mean of their
    /// values, or else their count.
    pub fn reduce(mut self, reduce: Reduce) -> Self {
        self.layer.reduce = Some(reduce);
        self
    }

    /// Insists on markers, for at most 200,000 points, or on a density.
    pub fn markers(mut self, markers: bool) -> Self {
        self.layer.markers = Some(markers);
        self
    }

    /// Sets the diameter of markers in pixels, before the pixel scale: at most 64. Unless set, more are smaller.
    pub fn marker_size(mut self, size: f32) -> Self {
        self.layer.style.width = Some(size);
        self
    }

    /// Sets the side of a density's bins in the picture's pixels. Unless set it is the pixel scale, or twice that for
    /// under 100,000 points; in a bare figure, 1.
    pub fn bin_size(mut self, pixels: u32) -> Self {
        self.layer.bin_size = Some(pixels);
        self
    }

    super::color_settings!();
    super::style_settings!();
}
super::builder!(Scatter: Cloud);
