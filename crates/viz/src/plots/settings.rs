//! The settings that several builders share, and the macros that give each builder its methods for them.

use crate::{AxisScale, Color, ColorScale, Colormap, Engine, Font, Result, Theme, error::require};

/// Declares a struct of options, with a method that fills those that are unset from another.
macro_rules! options {
    ($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty,)* } $($nested:ident: $inner:ty),*) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default)]
        pub(crate) struct $name {
            $(pub(crate) $field: Option<$type>,)*
            $(pub(crate) $nested: $inner,)*
        }

        impl $name {
            pub(crate) fn or(self, other: &Self) -> Self {
                Self { $($field: self.$field.or_else(|| other.$field.clone()),)* $($nested: self.$nested.or(&other.$nested),)* }
            }
        }
    };
}

options! {
    AxisSettings { label: String, from: f64, to: f64, scale: AxisScale, }
}

options! {
    /// All that belongs to a figure rather than to one of its layers.
    Settings {
        title: String,
        size: [u32; 2],
        pixel_scale: f32,
        theme: Theme,
        background: Color,
        font: Font,
        bare: bool,
        axes: bool,
        legend: bool,
        grid_lines: bool,
        equal_aspect: bool,
        margins: [f32; 4],
        engine: Engine,
        fallback: bool,
        keep_grids: bool,
    }
    x: AxisSettings, y: AxisSettings
}

/// How a layer's values become colours.
#[derive(Clone, Debug, Default)]
pub(crate) struct Coloring {
    pub(crate) map: Option<Colormap>,
    pub(crate) scale: Option<ColorScale>,
    pub(crate) limits: [Option<f64>; 2],
    pub(crate) missing: Option<Color>,
    pub(crate) label: Option<String>,
    pub(crate) opacity: Option<f32>,
    pub(crate) hides_bar: bool,
}

impl Coloring {
    pub(crate) fn check(&self) -> Result<()> {
        let opacity = self.opacity.unwrap_or(1.0);
        require!((0.0..=1.0).contains(&opacity), "an opacity is from 0 to 1, not {opacity}");
        self.scale.unwrap_or(ColorScale::Linear).check(self.limits)
    }
}

/// How a layer in one colour looks.
#[derive(Clone, Debug, Default)]
pub(crate) struct Style {
    pub(crate) color: Option<Color>,
    pub(crate) label: Option<String>,
    /// Of a line or a marker.
    pub(crate) width: Option<f32>,
}

impl Style {
    pub(crate) fn check(&self) -> Result<()> {
        let width = self.width.unwrap_or(1.0);
        require!(
            width > 0.0 && width <= 64.0,
            "a line or a marker is more than 0 and at most 64 pixels wide, not {width}"
        );
        Ok(())
    }
}

/// The methods of a type that has a field `settings`.
macro_rules! figure_settings {
    () => {
        /// Sets the title. A long one wraps to three lines, and is then cut.
        pub fn title(mut self, title: impl Into<String>) -> Self {
            self.settings.title = Some(title.into());
            self
        }

        /// Sets the text under the x axis.
        pub fn x_label(mut self, label: impl Into<String>) -> Self {
            self.settings.x.label = Some(label.into());
            self
        }

        /// Sets the text beside the y axis.
        pub fn y_label(mut self, label: impl Into<String>) -> Self {
            self.settings.y.label = Some(label.into());
            self
        }

        /// Sets x at the left and right edges. An end that is `None` comes from the data.
        pub fn x_limits(mut self, left: impl Into<Option<f64>>, right: impl Into<Option<f64>>) -> Self {
            (self.settings.x.from, self.settings.x.to) = (left.into(), right.into());
            self
        }

        /// Sets y at the bottom and top edges. An end that is `None` comes from the data.
        pub fn y_limits(mut self, bottom: impl Into<Option<f64>>, top: impl Into<Option<f64>>) -> Self {
            (self.settings.y.from, self.settings.y.to) = (bottom.into(), top.into());
            self
        }

        /// Makes the x axis logarithmic, or one of times.
        pub fn x_scale(mut self, scale: crate::AxisScale) -> Self {
            self.settings.x.scale = Some(scale);
            self
        }

        /// Makes the y axis logarithmic, or one of times.
        pub fn y_scale(mut self, scale: crate::AxisScale) -> Self {
            self.settings.y.scale = Some(scale);
            self
        }

        /// Sets the limits and scales of both axes to those of `view`.
        pub fn view(self, view: &crate::View) -> Self {
            let (x, y) = (view.x, view.y);
            self.x_limits(x.from, x.to).x_scale(x.scale).y_limits(y.from, y.to).y_scale(y.scale)
        }

        /// Sets the picture's size in pixels: at most 32,768 a side and 2^28 in all. Unless set, it is 800 by 600, or
        /// 480 by 380 for each figure of a grid, times the pixel scale.
        pub fn size(mut self, width: u32, height: u32) -> Self {
            self.settings.size = Some([width, height]);
            self
        }

        /// Multiplies the size of text, lines and markers, from 0.25 to 8: 2 for a dense screen, 3 for print.
        pub fn pixel_scale(mut self, scale: f32) -> Self {
            self.settings.pixel_scale = Some(scale);
            self
        }

        /// Sets the theme.
        pub fn theme(mut self, theme: crate::Theme) -> Self {
            self.settings.theme = Some(theme);
            self
        }

        /// Replaces the theme's background. It may be transparent.
        pub fn background(mut self, color: crate::Color) -> Self {
            self.settings.background = Some(color);
            self
        }

        /// Replaces the embedded font.
        pub fn font(mut self, font: crate::Font) -> Self {
            self.settings.font = Some(font);
            self
        }

        /// Makes the picture the data area alone, with no text, and with no padding around the data's range.
        pub fn bare(mut self, bare: bool) -> Self {
            self.settings.bare = Some(bare);
            self
        }

        /// Shows or hides the frame, its ticks and the axes' labels.
        pub fn axes(mut self, shown: bool) -> Self {
            self.settings.axes = Some(shown);
            self
        }

        /// Shows or hides the legend, which lists the categories and the layers that have a label.
        pub fn legend(mut self, shown: bool) -> Self {
            self.settings.legend = Some(shown);
            self
        }

        /// Draws faint lines from the ticks, under the data.
        pub fn grid_lines(mut self, shown: bool) -> Self {
            self.settings.grid_lines = Some(shown);
            self
        }

        /// Shapes the data area so that a unit is as long on both axes. Unless set, matrices with no extent and sampled
        /// plots have that, where neither side would be over three times the other and the figure is not bare.
        pub fn equal_aspect(mut self, equal: bool) -> Self {
            self.settings.equal_aspect = Some(equal);
            self
        }

        /// Sets the least room to the left of, above, right of and below the data area, before the pixel scale. Ample
        /// margins hold it still while panning changes the labels.
        pub fn margins(mut self, left: f32, top: f32, right: f32, bottom: f32) -> Self {
            self.settings.margins = Some([left, top, right, bottom]);
            self
        }

        /// Chooses where the work is done: `true`, `false`, a `&Gpu`, or an [`Engine`](crate::Engine).
        pub fn gpu(mut self, engine: impl Into<crate::Engine>) -> Self {
            self.settings.engine = Some(engine.into());
            self
        }

        /// With `false`, a GPU that is absent or fails is an error, and the CPU does not stand in.
        pub fn fallback(mut self, allowed: bool) -> Self {
            self.settings.fallback = Some(allowed);
            self
        }

        /// Puts each layer's numbers in the report, as a [`Grid`](crate::Grid).
        pub fn keep_grids(mut self, keep: bool) -> Self {
            self.settings.keep_grids = Some(keep);
            self
        }
    };
}
pub(crate) use figure_settings;

/// The methods of a builder whose `layer` has a field `coloring`.
macro_rules! color_settings {
    () => {
        /// Sets the colour map. Unless set it is viridis, or `RdBu_r` for a diverging scale.
        pub fn colormap(mut self, map: crate::Colormap) -> Self {
            self.layer.coloring.map = Some(map);
            self
        }

        /// Sets how values are spread over the colour map: unless set, evenly, or by logarithm for counts of points.
        pub fn color_scale(mut self, scale: crate::ColorScale) -> Self {
            self.layer.coloring.scale = Some(scale);
            self
        }

        /// Sets the values at the ends of the colour map. An end that is `None` comes from the pixels in view.
        pub fn color_limits(mut self, low: impl Into<Option<f64>>, high: impl Into<Option<f64>>) -> Self {
            self.layer.coloring.limits = [low.into(), high.into()];
            self
        }

        /// Sets the colour of a pixel with no value. Unless set it is grey, or between points transparent.
        pub fn missing_color(mut self, color: crate::Color) -> Self {
            self.layer.coloring.missing = Some(color);
            self
        }

        /// Sets the text beside the colour bar.
        pub fn color_label(mut self, label: impl Into<String>) -> Self {
            self.layer.coloring.label = Some(label.into());
            self
        }

        /// Shows or hides the colour bar.
        pub fn color_bar(mut self, shown: bool) -> Self {
            self.layer.coloring.hides_bar = !shown;
            self
        }

        /// Sets how much the layer hides what is under it, from 0 to 1.
        pub fn opacity(mut self, opacity: f32) -> Self {
            self.layer.coloring.opacity = Some(opacity);
            self
        }
    };
}
pub(crate) use color_settings;

/// The methods of a builder whose `layer` has a field `style`, and with `lines` that for their width.
macro_rules! style_settings {
    () => {
        /// Sets the colour. Unless set, layers take the colours of a palette in turn.
        pub fn color(mut self, color: crate::Color) -> Self {
            self.layer.style.color = Some(color);
            self
        }

        /// Names it in the legend.
        pub fn label(mut self, label: impl Into<String>) -> Self {
            self.layer.style.label = Some(label.into());
            self
        }
    };
    (lines) => {
        super::style_settings!();

        /// Sets the width of its lines in pixels, before the pixel scale: at most 64.
        pub fn line_width(mut self, width: f32) -> Self {
            self.layer.style.width = Some(width);
            self
        }
    };
}
pub(crate) use style_settings;

/// Gives a builder the settings of a figure, and `build`. Its `layer` goes in a `Layer::$variant`, unless it has a
/// function that gives `$layers`.
macro_rules! builder {
    ($name:ident: $variant:ident) => {
        super::builder!($name, |plot| vec![super::Layer::$variant(plot.layer)]);
    };
    ($name:ident, |$plot:ident| $layers:expr) => {
        impl<'a> $name<'a> {
            super::figure_settings!();

            /// The figure of this plot. Mistakes are reported when it is rendered.
            pub fn build(self) -> crate::Figure<'a> {
                let $plot = self;
                crate::Figure::of($layers, $plot.settings)
            }
        }

        impl<'a> From<$name<'a>> for crate::Figure<'a> {
            fn from(plot: $name<'a>) -> Self {
                plot.build()
            }
        }
    };
}
pub(crate) use builder;
