//! Values counted in bins.

use super::{Settings, Style};
use crate::{Data, Reduce, Result, error::require};

const MAX_BINS: usize = 1 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Bars<'a> {
    pub(crate) x: Data<'a>,
    pub(crate) weights: Option<Data<'a>>,
    pub(crate) reduce: Option<Reduce>,
    pub(crate) bins: Option<usize>,
    pub(crate) range: Option<[f64; 2]>,
    pub(crate) is_density: bool,
    pub(crate) style: Style,
}

impl Bars<'_> {
    pub(crate) fn reduce(&self) -> Reduce {
        self.reduce.unwrap_or(if self.weights.is_some() { Reduce::Sum } else { Reduce::Count })
    }

    pub(super) fn check(&self) -> Result<()> {
        let (bins, reduce) = (self.bins.unwrap_or(1), self.reduce());
        require!((1..=MAX_BINS).contains(&bins), "a histogram has 1 to {MAX_BINS} bins, not {bins}");
        require!(
            reduce == Reduce::Count || self.weights.is_some(),
            "the reduction {reduce:?} needs a weight for each value"
        );
        require!(
            !self.is_density || matches!(reduce, Reduce::Count | Reduce::Sum),
            "a density is made of counts or sums, not of the reduction {reduce:?}"
        );
        Ok(())
    }
}

/// How many values fall in each bin, exactly as `numpy.histogram` counts them. On a log axis the bins grow by a factor.
///
/// ```
/// use warpweft_viz::Histogram;
///
/// let image = Histogram::new(&[0.5, 1.0, 1.5, 2.0]).bins(2).range(0.0, 2.0).keep_grids(true).build().render()?;
/// assert_eq!(image.report().grid().unwrap().values(), [1.0, 3.0]);
/// # Ok::<(), warpweft_viz::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Histogram<'a> {
    layer: Bars<'a>,
    settings: Settings,
}

impl<'a> Histogram<'a> {
    /// The histogram of `values`.
    pub fn new(values: impl Into<Data<'a>>) -> Self {
        let style = Style::default();
        let layer = Bars {
            x: values.into(),
            weights: None,
            reduce: None,
            bins: None,
            range: None,
            is_density: false,
            style,
        };
        Self { layer, settings: Settings::default() }
    }

    /// Sets the number of bins, at most 2^20. Unless set it is twice the cube root of the count, from 10 to 200, and
    /// each bin of integers holds equally many of them.
    pub fn bins(mut self, bins: usize) -> Self {
        self.layer.bins = Some(bins);
        self
    }

    /// Sets the outer edges of the bins. Unless set they are the x limits, or else the range of all the figure's
    /// histograms.
    pub fn range(mut self, low: f64, high: f64) -> Self {
        self.layer.range = Some([low, high]);
        self
    }

    /// Gives each value a weight.
    pub fn weights(mut self, weights: impl Into<Data<'a>>) -> Self {
        self.layer.weights = Some(weights.into());
        self
    }

    /// Sets how the weights in a bin become its height: unless set, by their sum.
    pub fn reduce(mut self, reduce: Reduce) -> Self {
        self.layer.reduce = Some(reduce);
        self
    }

    /// Scales the bars so that their areas add up to 1.
    pub fn density(mut self, density: bool) -> Self {
        self.layer.is_density = density;
        self
    }

    super::style_settings!();
}
super::builder!(Histogram: Bars);
