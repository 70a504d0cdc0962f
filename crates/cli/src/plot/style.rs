//! The options that every kind of plot shares, applied to a figure.

use anyhow::{Context, Result, bail, ensure};
use warpweft_io::table::DateOrder;
use warpweft_viz::{Axis, AxisScale, ColorScale, Figure, Heatmap, Theme, TimeUnit};

use super::arguments::{Common, Logged};
use super::dates;
use super::values::{Limit, Limits};
use crate::output::note;

/// Gives a builder the colour options of `$common`, and `$label` unless they have one. Builders share no trait.
macro_rules! colored {
    ($plot:expr, $common:expr, $label:expr) => {{
        let [low, high] = $crate::plot::style::numbers("--clim", &$common.clim)?;
        let mut plot = $plot.color_limits(low, high);
        if let Some(map) = &$common.cmap {
            plot = plot.colormap(map.clone());
        }
        if let Some(scale) = $common.color_scale() {
            plot = plot.color_scale(scale);
        }
        match $common.clabel.clone().or($label) {
            Some(label) => plot.color_label(label),
            None => plot,
        }
    }};
}

/// As [`colored`], with the contours too.
macro_rules! contoured {
    ($plot:expr, $common:expr, $label:expr) => {{
        let plot = $crate::plot::style::colored!($plot, $common, $label);
        match &$common.contours {
            Some(levels) => plot.contours(levels.clone()),
            None => plot,
        }
    }};
}
pub(super) use {colored, contoured};

/// The ends that `option` gives to something that is no time.
pub(super) fn numbers(option: &str, limits: &Option<Limits>) -> Result<[Option<f64>; 2]> {
    let [from, to] = limits.clone().unwrap_or_default().map(|limit| match limit {
        Some(Limit::Date(date)) => bail!("{option}: {date:?} is a date, but the values there are not"),
        Some(Limit::Number(number)) => Ok(Some(number)),
        None => Ok(None),
    });
    Ok([from?, to?])
}

fn times(limits: &Option<Limits>, order: Option<DateOrder>) -> Result<[Option<f64>; 2]> {
    let [from, to] = limits.clone().unwrap_or_default().map(|limit| match limit {
        Some(Limit::Date(date)) => dates::seconds(&date, order).map(Some),
        // Nobody means the first hours of 1970 by this.
        Some(Limit::Number(year @ 1000.0..=9999.0)) if year.fract() == 0.0 => {
            dates::seconds(&format!("{year}-01-01"), order).map(Some)
        }
        Some(Limit::Number(seconds)) => Ok(Some(seconds)),
        None => Ok(None),
    });
    Ok([from?, to?])
}

/// One axis, as the options and the data have it.
#[derive(Clone)]
pub(super) struct Side {
    pub(super) label: Option<String>,
    pub(super) limits: [Option<f64>; 2],
    pub(super) scale: AxisScale,
}

impl Common {
    pub(super) fn color_scale(&self) -> Option<ColorScale> {
        self.cscale.or(self.log.contains(&Logged::Color).then_some(ColorScale::Log))
    }

    /// Refuses now what the library would refuse only after the input is read.
    pub(super) fn check(&self) -> Result<()> {
        ensure!(
            !self.log.contains(&Logged::Color) || self.color_scale() == Some(ColorScale::Log),
            "--log color and --cscale ask for different scales"
        );
        let trial = contoured!(Heatmap::new(&[1.0], 1, 1), self, None);
        trial
            .pixel_scale(self.pixel_scale.unwrap_or(1.0))
            .size(1, 1)
            .bare(true)
            .gpu(false)
            .build()
            .render()?;
        if self.bare
            && [&self.title, &self.xlabel, &self.ylabel, &self.clabel].into_iter().any(Option::is_some)
        {
            note("warning: --bare leaves out the title and the labels");
        }
        Ok(())
    }

    /// The x axis and the y axis, for columns of these `labels` that hold `dates` or not.
    pub(super) fn sides(
        &self,
        labels: [Option<String>; 2],
        dates: [bool; 2],
        order: Option<DateOrder>,
    ) -> Result<[Side; 2]> {
        let side = |axis: usize, option: &str, given: &Option<Limits>, label: &Option<String>| {
            let (log, is_log) = self.of_log_axes()[axis];
            ensure!(!(is_log && dates[axis]), "{log} means nothing for dates");
            let (limits, scale) = match dates[axis] {
                true => (times(given, order).context(option.to_owned())?, AxisScale::Time(TimeUnit::Seconds)),
                false => (numbers(option, given)?, if is_log { AxisScale::Log } else { AxisScale::Linear }),
            };
            let is_positive = limits.iter().flatten().all(|&end| end > 0.0);
            ensure!(is_positive || !is_log, "{option}: the ends of a log axis must be positive");
            if let [Some(from), Some(to)] = limits {
                Axis::new(from, to, scale).context(option.to_owned())?;
            }
            Ok(Side { label: label.clone().or(labels[axis].clone()), limits, scale })
        };
        Ok([side(0, "--xlim", &self.xlim, &self.xlabel)?, side(1, "--ylim", &self.ylim, &self.ylabel)?])
    }

    /// `figure` with its size, its theme and its title.
    pub(super) fn dress<'a>(&self, figure: impl Into<Figure<'a>>) -> Figure<'a> {
        let mut figure =
            figure.into().bare(self.bare).theme(if self.dark { Theme::Dark } else { Theme::Light });
        if let Some([width, height]) = self.size {
            figure = figure.size(width, height);
        }
        if let Some(title) = &self.title {
            figure = figure.title(title);
        }
        figure.pixel_scale(self.pixel_scale.unwrap_or(1.0))
    }
}

pub(super) fn with_sides<'a>(figure: impl Into<Figure<'a>>, [x, y]: &[Side; 2]) -> Figure<'a> {
    let mut figure = figure.into().x_limits(x.limits[0], x.limits[1]).y_limits(y.limits[0], y.limits[1]);
    if let Some(label) = &x.label {
        figure = figure.x_label(label);
    }
    if let Some(label) = &y.label {
        figure = figure.y_label(label);
    }
    figure.x_scale(x.scale).y_scale(y.scale)
}
