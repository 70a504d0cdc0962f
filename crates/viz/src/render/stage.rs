//! Where a panel's layers are drawn: on a painter's canvas, or into an SVG.

use warpweft_runtime::Buffer;

use super::{bars, cells, cloud, color::Key, series, shape, study::Study};
use crate::{
    Color, Data, Grid, LayerReport, Result, View,
    cpu::doubles,
    data::Source,
    layout::{Item, Look, Slot},
    output::Svg,
    painter::{Later, Mark, Painter, Pen, Segment, Strip},
    plots::{Layer, Settings},
    view::Area,
};

/// The most segments of one layer that an SVG holds as vectors.
pub(super) const VECTOR_SEGMENTS: usize = 200_000;

pub(super) struct Stage<'s> {
    pub(super) painter: &'s mut dyn Painter,
    pub(super) svg: Option<&'s mut Svg>,
    pub(super) view: View,
    pub(super) look: &'s Look,
    pub(super) settings: &'s Settings,
    /// Whether numbers are read back for the report's sake.
    pub(super) reports: bool,
    pub(super) has_bars: bool,
}

impl Stage<'_> {
    pub(super) async fn draw(&mut self, study: &Study<'_>) -> Result<Vec<Drawn>> {
        let mut drawn = Vec::new();
        for subject in &study.subjects {
            drawn.push(match subject.layer {
                Layer::Cells(layer) => cells::draw(self, subject, layer).await?,
                Layer::Cloud(layer) => cloud::draw(self, subject, layer).await?,
                Layer::Series(layer) => series::draw(self, subject, layer).await?,
                Layer::Bars(_) => bars::draw(self, subject).await?,
                Layer::Shape(layer) => shape::draw(self, subject, layer).await?,
            });
        }
        Ok(drawn)
    }

    pub(super) fn keeps_grids(&self) -> bool {
        self.settings.keep_grids == Some(true)
    }

    /// The rows and columns of the data area.
    pub(super) fn shape(&self) -> [usize; 2] {
        [self.view.height() as usize, self.view.width() as usize]
    }

    pub(super) fn pen(&self, color: Color, width: f32) -> Pen {
        Pen { color, width: width * self.look.scale }
    }

    /// Has `paint` paint `area` as pixels. It is told where that area is on the painter's canvas.
    pub(super) async fn dense(
        &mut self,
        area: Area,
        paint: impl FnOnce(&mut dyn Painter, Area) -> Result<()>,
    ) -> Result<()> {
        let Some(svg) = &mut self.svg else { return paint(self.painter, area) };
        self.painter.begin(area.size(), Color::TRANSPARENT)?;
        paint(self.painter, Area::whole(area.size()))?;
        let pixels = self.painter.finish()?.read()?.get().await?;
        svg.image(area.edges(), &pixels, area.size());
        Ok(())
    }

    pub(super) async fn marks(&mut self, marks: &Buffer<Mark>, opacity: f32) -> Result<()> {
        let Some(svg) = &mut self.svg else { return self.painter.marks(self.view.area, marks, &[], opacity) };
        svg.marks(self.view.area, &Later::read(marks)?.get().await?, opacity);
        Ok(())
    }

    /// Draws all of `runs` as one line.
    pub(super) async fn lines(&mut self, runs: &[Buffer<Segment>], pen: Pen) -> Result<()> {
        let area = self.view.area;
        let Some(svg) = &mut self.svg else {
            runs.iter().try_for_each(|segments| self.painter.stroke(area.size(), segments, pen))?;
            return self.painter.ink_line(area, pen);
        };
        let mut segments = Vec::new();
        for run in runs {
            segments.extend(Later::read(run)?.get().await?);
        }
        svg.lines(area, &segments, pen);
        Ok(())
    }

    pub(super) fn masked(&self, count: &Buffer<u64>) -> Result<Option<Masked>> {
        self.reports.then(|| Later::read(count).map(Masked::Count)).transpose()
    }
}

/// Values that a painter made, on the host.
pub(super) async fn read(values: &Data<'_>) -> Result<Vec<f64>> {
    match &values.0 {
        Source::Buffer(_, buffer) if buffer.gpu().is_some() => Later::read(&buffer.cast()?)?.get().await,
        _ => doubles(values),
    }
}

/// The count of rows that a layer left out.
pub(super) enum Masked {
    Count(Later<u64>),
    /// So many rows, less those in these strips.
    Rest(u64, Later<Strip>),
}

/// A layer that has been drawn, and the numbers that are on their way from it.
#[derive(Default)]
pub(super) struct Drawn {
    pub(super) masked: Option<Masked>,
    pub(super) key: Option<Key>,
    pub(super) grid: Option<Grid>,
}

impl Drawn {
    /// Waits for the numbers, and adds the layer's colour bar, if it has one, in the next of `slots`.
    pub(super) async fn settle(
        self,
        slots: &mut std::slice::Iter<'_, Slot>,
        look: &Look,
        items: &mut Vec<Item>,
        remarks: &mut Vec<String>,
    ) -> Result<LayerReport> {
        let mut report = LayerReport { grid: self.grid, ..LayerReport::default() };
        report.masked = match self.masked {
            Some(Masked::Count(count)) => Some(count.get().await?[0]),
            Some(Masked::Rest(rows, strips)) => {
                Some(rows - strips.get().await?.iter().map(|strip| strip.samples).sum::<u64>())
            }
            None => None,
        };
        remarks.extend(report.masked.filter(|&count| count > 0).map(|count| {
            let rows = if count == 1 { "1 point is".into() } else { format!("{count} points are") };
            format!("{rows} left out: missing, not finite, or not positive on a log axis")
        }));
        if let Some(mut key) = self.key {
            key.fetch().await?;
            items.extend(
                key.has_bar
                    .then(|| slots.next())
                    .flatten()
                    .into_iter()
                    .flat_map(|slot| slot.draw(&key.bar(), look)),
            );
            remarks.extend(key.remark());
            (report.color_range, report.levels) = (key.range(), key.levels);
        }
        Ok(report)
    }
}
