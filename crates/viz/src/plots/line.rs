//! Samples joined in order.

use super::{Layer, Settings, Style};
use crate::Data;

#[derive(Clone, Debug)]
pub(crate) struct Series<'a> {
    pub(crate) x: Data<'a>,
    pub(crate) y: Data<'a>,
    pub(crate) style: Style,
}

/// One or more lines. A missing sample leaves a gap, and a sample between two gaps is a dot.
///
/// Where x is sorted, each column of pixels keeps its first, last, least and greatest sample, which is all that could
/// show. Otherwise every segment is drawn, in a time that grows with their length on the screen.
///
/// ```
/// use warpweft_viz::Line;
///
/// let (time, low, high) = ([0.0, 1.0, 2.0], [3.0, 1.0, 2.0], [5.0, f64::NAN, 7.0]);
/// Line::new(&low).label("low").series(&high).label("high").x(&time).build().render()?;
/// # Ok::<(), warpweft_viz::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Line<'a> {
    earlier: Vec<Series<'a>>,
    layer: Series<'a>,
    settings: Settings,
}

impl<'a> Line<'a> {
    /// A line through `y`, at x = 0, 1, 2 and so on.
    pub fn new(y: impl Into<Data<'a>>) -> Self {
        let layer = Series { x: Data::INDICES, y: y.into(), style: Style::default() };
        Self { earlier: Vec::new(), layer, settings: Settings::default() }
    }

    /// Sets the x of every series. Lines that differ in x are layers of one [`Figure`](crate::Figure).
    pub fn x(mut self, x: impl Into<Data<'a>>) -> Self {
        self.layer.x = x.into();
        self
    }

    /// Adds another series, to which `color`, `label` and `line_width` then apply.
    pub fn series(mut self, y: impl Into<Data<'a>>) -> Self {
        let next = Series { x: self.layer.x.clone(), y: y.into(), style: Style::default() };
        self.earlier.push(std::mem::replace(&mut self.layer, next));
        self
    }

    super::style_settings!(lines);
}
super::builder!(Line, |line| {
    let x = line.layer.x.clone();
    line.earlier
        .into_iter()
        .chain([line.layer])
        .map(|series| Layer::Series(Series { x: x.clone(), ..series }))
        .collect()
});
