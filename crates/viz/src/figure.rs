//! Layers over one view, or a grid of such figures.

use warpweft_runtime::internal::offload;

use crate::{
    Encoded, Format, Image, Result,
    error::require,
    plots::{Layer, MAX_PIXELS, MAX_SIDE, Settings, figure_settings},
    render,
};

const MAX_PANELS: usize = 1024;

/// Plots that share a pair of axes, ready to render. Cloning copies no data.
///
/// ```
/// use warpweft_viz::{Figure, Histogram, Line, Scatter};
///
/// let (x, y) = ([1.0, 2.0, 3.0], [2.1, 3.9, 6.2]);
/// let fit = Scatter::new(&x, &y).label("measured").build().layer(Line::new(&[2.0, 4.0, 6.0]).x(&x).label("fit"));
/// let both = Figure::grid(1, 2, [fit, Histogram::new(&y).build()]).title("Calibration");
/// assert_eq!(both.render()?.report().panels.len(), 2);
/// # Ok::<(), warpweft_viz::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Figure<'a> {
    layers: Vec<Layer<'a>>,
    /// Its rows and columns, and their figures.
    grid: Option<([usize; 2], Vec<Figure<'a>>)>,
    pub(crate) settings: Settings,
}

/// One pair of axes, with the settings that it inherits.
pub(crate) struct Panel<'f> {
    pub(crate) layers: &'f [Layer<'f>],
    pub(crate) settings: Settings,
}

/// A figure that has been checked.
pub(crate) struct Sheet<'f> {
    /// Row by row.
    pub(crate) panels: Vec<Panel<'f>>,
    /// Rows and columns.
    pub(crate) shape: [usize; 2],
    /// Those of the whole picture. Only a grid has a title here.
    pub(crate) settings: Settings,
    pub(crate) size: [u32; 2],
}

impl<'a> Figure<'a> {
    /// Empty axes.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn of(layers: Vec<Layer<'a>>, settings: Settings) -> Self {
        Self { layers, grid: None, settings }
    }

    /// Subplots, row by row: at most 1024, with their data areas in line. The grid's title stands over them all, and its
    /// other settings serve those that have none of their own.
    pub fn grid(
        rows: usize,
        columns: usize,
        figures: impl IntoIterator<Item = impl Into<Figure<'a>>>,
    ) -> Self {
        let figures = figures.into_iter().take(MAX_PANELS + 1).map(Into::into).collect();
        Self { grid: Some(([rows, columns], figures)), ..Self::default() }
    }

    /// Draws `plot` over what is there. Its settings serve where this figure has none.
    pub fn layer(mut self, plot: impl Into<Figure<'a>>) -> Self {
        let plot = plot.into();
        self.layers.extend(plot.layers);
        Self {
            layers: self.layers,
            grid: self.grid.or(plot.grid),
            settings: self.settings.or(&plot.settings),
        }
    }

    figure_settings!();

    pub(crate) fn sheet(&self) -> Result<Sheet<'_>> {
        let mut settings = self.settings.clone();
        let (shape, panels, cell) = match &self.grid {
            None => {
                let panel = Panel { layers: &self.layers, settings: settings.clone() };
                settings.title = None;
                ([1, 1], vec![panel], [800.0, 600.0])
            }
            Some(([rows, columns], figures)) => {
                require!(
                    self.layers.is_empty(),
                    "a grid takes no layer; add it to one of the grid's figures"
                );
                require!(figures.iter().all(|figure| figure.grid.is_none()), "a grid cannot hold a grid");
                let cells = rows.saturating_mul(*columns);
                require!(
                    (1..=MAX_PANELS).contains(&cells),
                    "a grid has 1 to {MAX_PANELS} cells, not {rows} by {columns}"
                );
                require!(
                    figures.len() <= cells,
                    "a grid of {rows} by {columns} has too few cells for its figures"
                );
                let shared = Settings { title: None, ..settings.clone() };
                let panels = figures
                    .iter()
                    .map(|own| Panel { layers: &own.layers, settings: own.settings.clone().or(&shared) });
                for figure in figures {
                    settings = settings.or(&Settings { title: None, size: None, ..figure.settings.clone() });
                }
                ([*rows, *columns], panels.collect(), [480.0, 380.0])
            }
        };
        let scale = settings.pixel_scale.unwrap_or(1.0);
        require!((0.25..=8.0).contains(&scale), "the pixel scale is from 0.25 to 8, not {scale}");
        let [width, height] =
            settings.size.unwrap_or([0, 1].map(|side| (cell[side] * scale) as u32 * shape[1 - side] as u32));
        require!(
            [width, height].iter().all(|side| (1..=MAX_SIDE).contains(side))
                && u64::from(width * height) <= MAX_PIXELS,
            "a picture has 1 to {MAX_SIDE} pixels a side and at most {MAX_PIXELS} in all, not {width}x{height}"
        );
        require!(
            width as usize >= shape[1] && height as usize >= shape[0],
            "{width}x{height} pixels are too few for a grid of {} by {}",
            shape[0],
            shape[1]
        );
        for panel in &panels {
            let margins = panel.settings.margins.unwrap_or_default();
            require!(
                margins.iter().all(|margin| (0.0..=1e5).contains(margin)),
                "the margins {margins:?} are out of range"
            );
            panel.layers.iter().try_for_each(Layer::check)?;
        }
        Ok(Sheet { panels, shape, settings, size: [width, height] })
    }

    /// The picture as pixels on the host.
    ///
    /// # Errors
    /// If a setting has no meaning, the data does not fit it, a stream or a sampler fails, or memory runs out.
    #[cfg(not(target_family = "wasm"))]
    pub fn render(&self) -> Result<Image> {
        pollster::block_on(render::image(self))
    }

    /// The picture as the bytes of a file.
    ///
    /// # Errors
    /// As [`Self::render`].
    #[cfg(not(target_family = "wasm"))]
    pub fn encode(&self, format: Format) -> Result<Encoded> {
        pollster::block_on(render::encoded(self, format))
    }

    /// Writes a `.png` or an `.svg` file, whole or not at all.
    ///
    /// # Errors
    /// As [`Self::render`]; also for any other extension, or if the file cannot be written.
    #[cfg(not(target_family = "wasm"))]
    pub fn render_to_file(&self, path: impl AsRef<std::path::Path>) -> Result<crate::Report> {
        let encoded = self.encode(Format::of(path.as_ref())?)?;
        encoded.save(path).map(|()| encoded.report)
    }
}

/// Runs `work`, which computes and may block, off the executor's threads.
#[cfg(not(target_family = "wasm"))]
pub(crate) async fn detached<F: Future<Output: Send + 'static> + Send + 'static>(work: F) -> F::Output {
    offload(|| pollster::block_on(work)).await
}

#[cfg(target_family = "wasm")]
pub(crate) async fn detached<F: Future>(work: F) -> F::Output {
    offload(|| work).await.await
}

/// The async forms run on another thread where there is one, so the figure must own its data.
impl Figure<'static> {
    /// The picture as pixels on the host.
    ///
    /// # Errors
    /// If a setting has no meaning, the data does not fit it, a stream or a sampler fails, or memory runs out.
    pub async fn render_async(&self) -> Result<Image> {
        let figure = self.clone();
        detached(async move { render::image(&figure).await }).await
    }

    /// The picture as the bytes of a file.
    ///
    /// # Errors
    /// As [`Self::render_async`].
    pub async fn encode_async(&self, format: Format) -> Result<Encoded> {
        let figure = self.clone();
        detached(async move { render::encoded(&figure, format).await }).await
    }
}
