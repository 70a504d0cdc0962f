//! Plots of millions of cells and points, on any GPU or on the CPU.
//!
//! A plot reduces its data to one number for each pixel, spreads those over a colour map, and adds axes. Nothing is
//! sampled or skipped, so what you see is all of the data:
//!
//! ```
//! use warpweft_viz::{Heatmap, Reduce};
//!
//! let data: Vec<f32> = (0..1000 * 1000).map(|i| (i as f32 * 1e-4).sin()).collect();
//! let image = Heatmap::new(&data, 1000, 1000).reduce(Reduce::Max).title("Waves").build().render()?;
//! assert_eq!(image.rgba().len(), 800 * 600 * 4);
//! # Ok::<(), warpweft_viz::Error>(())
//! ```
//!
//! [`Heatmap`], [`Scatter`], [`Line`], [`Histogram`] and [`Contours`] take [`Data`]: a slice, a buffer that may be on a
//! GPU, or a [`Stream`]. [`Field`], [`Curve`], [`Mask`] and [`Solid`] ask you for samples of the view. Each builds a
//! [`Figure`], which takes more layers, joins a grid or a [`Batch`], and renders to pixels, a file or a
//! [texture](wgpu31). A [`Report`] tells which path ran, where the data lies in the picture, and what was left out.
//!
//! The blocking forms exist on native targets only.

mod batch;
mod bins;
mod color;
mod cpu;
mod data;
mod engine;
mod error;
mod figure;
mod gpu;
mod lattice;
mod layout;
mod output;
mod painter;
mod plots;
mod render;
mod report;
mod scale;
mod text;
mod threads;
mod ticks;
mod view;
pub mod wgpu31;

pub use batch::Batch;
pub use color::{Color, Colormap, Theme};
pub use data::{Data, Number, Sink, Stream};
pub use engine::Engine;
pub use error::{BoxError, Error, Result};
pub use figure::Figure;
pub use output::{Encoded, Format, Image};
pub use plots::{Contours, Curve, Field, Heatmap, Histogram, Levels, Line, Mask, Samples, Scatter, Solid};
pub use report::{Grid, LayerReport, PanelReport, Report};
pub use scale::{ColorScale, Reduce};
pub use text::Font;
pub use view::{Axis, AxisScale, TimeUnit, View};
pub use warpweft_runtime::{self as runtime, Buffer, Gpu, Shareable};

/// What Warpweft's own tests use. No promise of compatibility covers it.
#[doc(hidden)]
pub mod internal {
    pub use warpweft_shaders::viz::variants;
}
