//! From data to pixels and back, in doubles.

use crate::{Result, error::require};

/// How values are spread along an axis, and how its ticks read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AxisScale {
    /// Evenly.
    #[default]
    Linear,
    /// By their logarithm. Values that are not positive are left out and counted.
    Log,
    /// Evenly, as times since the start of 1970, in UTC.
    Time(TimeUnit),
}

/// What the values of a time axis count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TimeUnit {
    /// Seconds.
    Seconds,
    /// Thousandths of a second.
    Milliseconds,
    /// Millionths.
    Microseconds,
    /// Billionths. A double holds today's date to 256 of them.
    Nanoseconds,
}

impl TimeUnit {
    pub(crate) fn per_second(self) -> f64 {
        [1.0, 1e3, 1e6, 1e9][self as usize]
    }
}

/// ln(a / b), to full precision however near or far apart they are.
pub(crate) fn ln_ratio(a: f64, b: f64) -> f64 {
    match a / b {
        0.5..2.0 => ((a - b) / b).ln_1p(),
        ratio if ratio.is_normal() => ratio.ln(),
        _ => a.ln() - b.ln(),
    }
}

/// The values along one side of a plot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub(crate) from: f64,
    pub(crate) to: f64,
    pub(crate) scale: AxisScale,
}

impl Axis {
    /// An axis with `from` at the left or the bottom. It may be the greater.
    ///
    /// # Errors
    /// If the two are equal or not finite, or not positive on a log scale.
    pub fn new(from: f64, to: f64, scale: AxisScale) -> Result<Self> {
        require!(from.is_finite() && to.is_finite() && from != to, "from {from:?} to {to:?} is no range");
        require!(
            scale != AxisScale::Log || from.min(to) > 0.0,
            "a log axis cannot run from {from:?} to {to:?}: both must be positive"
        );
        Ok(Self { from, to, scale })
    }

    /// Its two ends, the left or the bottom first.
    pub fn limits(&self) -> [f64; 2] {
        [self.from, self.to]
    }

    /// Its scale.
    pub fn scale(&self) -> AxisScale {
        self.scale
    }

    /// How far along `value` is: 0 at the first end and 1 at the second.
    pub fn share(&self, value: f64) -> f64 {
        if self.is_log() {
            return ln_ratio(value, self.from) / ln_ratio(self.to, self.from);
        }
        let shrink = self.shrink();
        (value * shrink - self.from * shrink) / (self.to * shrink - self.from * shrink)
    }

    /// The value that far along: the inverse of [`Self::share`].
    pub fn at(&self, share: f64) -> f64 {
        // From the nearer end, so that both ends are exact.
        let (base, share) = if share <= 0.5 { (self.from, share) } else { (self.to, share - 1.0) };
        if !self.is_log() {
            let shrink = self.shrink();
            return base + (self.to * shrink - self.from * shrink) * share / shrink;
        }
        match ln_ratio(self.to, self.from) * share {
            growth @ -0.5..0.5 => base + base * growth.exp_m1(),
            growth @ -700.0..700.0 => base * growth.exp(),
            growth => (base.ln() + growth).exp(),
        }
    }

    pub(crate) fn is_log(&self) -> bool {
        self.scale == AxisScale::Log
    }

    /// Its ends, the lesser first.
    pub(crate) fn sorted(&self) -> [f64; 2] {
        [self.from.min(self.to), self.from.max(self.to)]
    }

    /// A factor that keeps the distance from an end to any double finite, where it might not be.
    pub(crate) fn shrink(&self) -> f64 {
        if self.from.abs().max(self.to.abs()) > 1e290 { 0.5 } else { 1.0 }
    }

    fn part(&self, from: f64, to: f64) -> Option<Self> {
        Self::new(self.at(from), self.at(to), self.scale).ok()
    }
}

/// A rectangle of whole pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Area {
    pub(crate) left: u32,
    pub(crate) top: u32,
    pub(crate) width: u32,
    pub(crate) height: u32,
}

impl Area {
    pub(crate) fn whole([width, height]: [u32; 2]) -> Self {
        Self { left: 0, top: 0, width, height }
    }

    pub(crate) fn size(&self) -> [u32; 2] {
        [self.width, self.height]
    }

    pub(crate) fn pixels(&self) -> usize {
        self.width as usize * self.height as usize
    }

    /// Left, top, right and bottom.
    pub(crate) fn edges(&self) -> [f32; 4] {
        [self.left, self.top, self.left + self.width, self.top + self.height].map(|edge| edge as f32)
    }
}

/// Where a plot's data lies in its picture. Pixels count from the picture's top left corner, so the centre of the
/// first is at `[0.5, 0.5]`.
///
/// ```
/// use warpweft_viz::Line;
///
/// let figure = Line::new(&[3.0, 1.0, 4.0, 1.0, 5.0]).build();
/// let view = figure.render()?.report().view();
/// let pointer = view.to_pixel([2.0, 4.0]);
/// let closer = figure.view(&view.zoom(1e9, pointer)).render()?.report().view();
/// assert!(closer.contains(closer.to_pixel([2.0, 4.0])));
/// # Ok::<(), warpweft_viz::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    pub(crate) area: Area,
}

impl View {
    /// These axes over a whole picture of at least one pixel, as a bare figure has them.
    pub fn new(x: Axis, y: Axis, width: u32, height: u32) -> Self {
        Self { x, y, area: Area::whole([width.max(1), height.max(1)]) }
    }

    /// The axis from left to right.
    pub fn x(&self) -> Axis {
        self.x
    }

    /// The axis from bottom to top.
    pub fn y(&self) -> Axis {
        self.y
    }

    /// The first column and row of the data area.
    pub fn corner(&self) -> [u32; 2] {
        [self.area.left, self.area.top]
    }

    /// The columns of the data area.
    pub fn width(&self) -> u32 {
        self.area.width
    }

    /// The rows of the data area.
    pub fn height(&self) -> u32 {
        self.area.height
    }

    /// Where a point is drawn.
    pub fn to_pixel(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let Area { left, top, width, height } = self.area;
        [
            f64::from(left) + self.x.share(x) * f64::from(width),
            f64::from(top) + (1.0 - self.y.share(y)) * f64::from(height),
        ]
    }

    /// The point that is drawn there.
    pub fn to_data(&self, pixel: [f64; 2]) -> [f64; 2] {
        let [across, up] = self.shares(pixel);
        [self.x.at(across), self.y.at(up)]
    }

    /// Whether a pixel is in the data area.
    pub fn contains(&self, pixel: [f64; 2]) -> bool {
        self.shares(pixel).iter().all(|share| (0.0..=1.0).contains(share))
    }

    /// The view after the data is dragged so many pixels right and down. It stops at the end of the doubles.
    #[must_use]
    pub fn pan(&self, right: f64, down: f64) -> Self {
        let shifts = [-right / f64::from(self.width()), down / f64::from(self.height())];
        self.part(shifts.map(|shift| [shift, 1.0 + shift]))
    }

    /// The view magnified by `factor`, with the point under `pixel` left in place. It stops where doubles can no
    /// longer tell an axis's ends apart.
    #[must_use]
    pub fn zoom(&self, factor: f64, pixel: [f64; 2]) -> Self {
        let around = |share: f64| [share - share / factor, share + (1.0 - share) / factor];
        if factor > 0.0 { self.part(self.shares(pixel).map(around)) } else { *self }
    }

    fn shares(&self, [column, row]: [f64; 2]) -> [f64; 2] {
        let Area { left, top, width, height } = self.area;
        [(column - f64::from(left)) / f64::from(width), 1.0 - (row - f64::from(top)) / f64::from(height)]
    }

    fn part(&self, [across, up]: [[f64; 2]; 2]) -> Self {
        let axes = self.x.part(across[0], across[1]).zip(self.y.part(up[0], up[1]));
        axes.map_or(*self, |(x, y)| Self { x, y, ..*self })
    }
}
