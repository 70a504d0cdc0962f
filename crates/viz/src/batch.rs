//! Many figures at once.

use std::task::{Context, Poll};

use crate::{Encoded, Error, Figure, Format, Result, figure::detached, render, threads};

/// The pixels of the figures that are under way together.
const WAVE_PIXELS: u64 = 16 << 20;
const WAVE_FIGURES: u64 = 64;

/// Figures of any kinds, rendered together. Their work on a GPU shares submits and waits, and the CPU's threads lay them
/// out and encode them.
///
/// ```
/// use warpweft_viz::{Batch, Histogram, Line};
///
/// let data = [3.0, 1.0, 4.0, 1.0, 5.0];
/// let files = Batch::new().add(Line::new(&data)).add(Histogram::new(&data)).render_all(800, 600)?;
/// assert!(files[1].bytes().starts_with(b"\x89PNG"));
/// # Ok::<(), warpweft_viz::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Batch<'a> {
    figures: Vec<Figure<'a>>,
    format: Format,
}

impl<'a> Batch<'a> {
    /// No figures yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a figure, or a plot's builder.
    #[allow(clippy::should_implement_trait, reason = "nothing is summed")]
    pub fn add(mut self, figure: impl Into<Figure<'a>>) -> Self {
        self.figures.push(figure.into());
        self
    }

    /// Sets the format of the files, which is PNG unless set.
    pub fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// A file of this size for each figure, in order.
    ///
    /// # Errors
    /// [`Error::InBatch`] for the first figure that fails. Every figure's settings are checked before any is drawn.
    #[cfg(not(target_family = "wasm"))]
    pub fn render_all(&self, width: u32, height: u32) -> Result<Vec<Encoded>> {
        pollster::block_on(self.run(width, height))
    }

    async fn run(&self, width: u32, height: u32) -> Result<Vec<Encoded>> {
        let blame = |index: usize| move |error| Error::InBatch { index, cause: Box::new(error) };
        let figures: Vec<_> = self.figures.iter().map(|figure| figure.clone().size(width, height)).collect();
        figures
            .iter()
            .enumerate()
            .try_for_each(|(index, figure)| figure.sheet().map(drop).map_err(blame(index)))?;

        let mut files = Vec::with_capacity(figures.len());
        let at_once = (WAVE_PIXELS / (u64::from(width) * u64::from(height)).max(1)).clamp(1, WAVE_FIGURES);
        for wave in figures.chunks(at_once as usize) {
            let mut jobs: Vec<_> =
                wave.iter().map(|figure| (Box::pin(render::encoded(figure, self.format)), None)).collect();
            // Each round takes every figure as far as its next read, and the next round's first wait submits for all.
            let round = |context: &mut Context| {
                let waker = context.waker();
                threads::map(jobs.iter_mut().filter(|(_, outcome)| outcome.is_none()), |(job, outcome)| {
                    if let Poll::Ready(done) = job.as_mut().poll(&mut Context::from_waker(waker)) {
                        *outcome = Some(done);
                    }
                });
                if jobs.iter().all(|(_, outcome)| outcome.is_some()) {
                    Poll::Ready(())
                } else {
                    Poll::Pending
                }
            };
            std::future::poll_fn(round).await;
            for outcome in jobs.into_iter().filter_map(|(_, outcome)| outcome) {
                files.push(outcome.map_err(blame(files.len()))?);
            }
        }
        Ok(files)
    }
}

impl Batch<'static> {
    /// A file of this size for each figure, in order, made off the executor's threads.
    ///
    /// # Errors
    /// [`Error::InBatch`] for the first figure that fails.
    pub async fn render_all_async(&self, width: u32, height: u32) -> Result<Vec<Encoded>> {
        let batch = self.clone();
        detached(async move { batch.run(width, height).await }).await
    }
}
