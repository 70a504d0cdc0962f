//! What must be known of a panel's data before it can be laid out.

use warpweft_shaders::viz::InkKind;

use super::{
    bars::{self, Heights},
    cloud,
    limits::{Wish, settle},
    survey::{Extent, Question, Survey, of_indices},
};
use crate::{
    Axis, AxisScale, Color, Data, Result, Theme,
    bins::Bins,
    color::palette,
    data::Source,
    error::require,
    figure::Panel,
    layout::{Dress, Entry, Look, Swatch},
    painter::Painter,
    plots::{Cells, Layer, Settings, Tint, Values},
};

/// A layer, and what is known of it.
pub(super) struct Subject<'f> {
    pub(super) layer: &'f Layer<'f>,
    /// Of x and of y.
    pub(super) extents: [Extent; 2],
    pub(super) rows: Option<u64>,
    /// Its own colour, or those of its categories.
    pub(super) colors: Vec<Color>,
    /// If it is drawn as markers, its columns, which are no stream's.
    pub(super) markers: Option<Vec<Data<'f>>>,
    pub(super) heights: Option<Heights>,
    /// Whether it has a colour map.
    pub(super) is_mapped: bool,
}

impl Subject<'_> {
    /// Refuses a stream that gave another pass `rows` that it did not give before.
    pub(super) fn check_rows(&self, rows: u64) -> Result<()> {
        let known = self.rows.unwrap_or(rows);
        require!(
            rows == known,
            "a stream must give the same rows each time, but gave {known} and then {rows}"
        );
        Ok(())
    }

    fn wishes(&self, settings: &Settings) -> [Option<Wish>; 2] {
        let own = |axis: usize| {
            let Extent { is_whole, .. } = self.extents[axis];
            Some(Wish { range: self.extents[axis].range()?, tight: [false; 2], is_whole })
        };
        match (self.layer, &self.heights) {
            (Layer::Cells(Cells { values: Values::Matrix(matrix), .. }), _) => matrix
                .edges()
                .map(|range| Some(Wish { is_whole: matrix.extent.is_none(), ..Wish::tight(range) })),
            (_, Some(heights)) => heights.wishes(settings.y.scale == Some(AxisScale::Log)),
            _ => [own(0), own(1)],
        }
    }

    fn entries(&self) -> Vec<Entry> {
        let (style, line) = (self.layer.style(), Swatch::Line(self.layer.style().width.unwrap_or(1.0)));
        let (labels, swatch) = match self.layer {
            Layer::Cloud(cloud) if matches!(cloud.tint, Tint::Categories(..)) => {
                (cloud.tint.names(), Swatch::Dot)
            }
            Layer::Cloud(_) => (style.label.as_slice(), Swatch::Dot),
            Layer::Shape(shape) if shape.kind == InkKind::Distance => (style.label.as_slice(), line),
            Layer::Bars(_) | Layer::Shape(_) => (style.label.as_slice(), Swatch::Block),
            Layer::Cells(_) | Layer::Series(_) => (style.label.as_slice(), line),
        };
        labels
            .iter()
            .zip(&self.colors)
            .map(|(label, &color)| Entry { label: label.clone(), swatch, color })
            .collect()
    }

    pub(super) fn has_bar(&self) -> bool {
        self.is_mapped
            && match self.layer {
                Layer::Cells(cells) => !cells.coloring.hides_bar,
                Layer::Cloud(cloud) => !cloud.coloring.hides_bar,
                _ => false,
            }
    }
}

pub(super) struct Study<'f> {
    pub(super) panel: &'f Panel<'f>,
    pub(super) subjects: Vec<Subject<'f>>,
}

/// Starts the survey of whatever the limits, or the order of a line, depend on.
fn ask(painter: &mut dyn Painter, layer: &Layer, settings: &Settings) -> Result<Survey> {
    let columns = layer.columns().0;
    let question = |axis: usize, ordered: bool| {
        let own = [&settings.x, &settings.y][axis];
        let is_wanted = ordered || own.from.is_none() || own.to.is_none();
        is_wanted.then(|| Question {
            data: columns[axis],
            is_log: own.scale == Some(AxisScale::Log),
            ordered,
        })
    };
    let questions = match layer {
        Layer::Cloud(_) => [question(0, false), question(1, false)],
        Layer::Series(series) if matches!(series.x.0, Source::Indices(_)) => {
            // A stream is read for its length, if the limits of x need it.
            let counts = series.y.len().is_none() && question(0, false).is_some();
            let y = Question {
                data: &series.y,
                is_log: settings.y.scale == Some(AxisScale::Log),
                ordered: false,
            };
            [None, (counts || question(1, false).is_some()).then_some(y)]
        }
        Layer::Series(_) => [question(0, true), question(1, false)],
        Layer::Bars(bars) if bars.range.is_none() => [question(0, false), None],
        _ => [None, None],
    };
    Survey::start(painter, &questions)
}

impl<'f> Study<'f> {
    pub(super) async fn all(
        panels: &'f [Panel<'f>],
        painter: &mut dyn Painter,
        look: &Look,
    ) -> Result<Vec<Self>> {
        let mut surveys = Vec::new();
        for panel in panels {
            surveys.push(
                panel
                    .layers
                    .iter()
                    .map(|layer| ask(painter, layer, &panel.settings))
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        let mut studies = Vec::new();
        for (panel, surveys) in panels.iter().zip(surveys) {
            let mut study = Self { panel, subjects: Vec::new() };
            for (layer, survey) in panel.layers.iter().zip(surveys) {
                let (rows, found) = (layer.len()?.or(survey.rows), survey.finish().await?);
                let mut extents = [found[0], found[1]];
                if let (Layer::Series(series), Some(rows @ 1..)) = (layer, rows)
                    && matches!(series.x.0, Source::Indices(_))
                {
                    extents[0] =
                        of_indices(0, rows - 1, panel.settings.x.scale == Some(AxisScale::Log)).into();
                }
                let mut subject = Subject {
                    layer,
                    extents,
                    rows,
                    colors: Vec::new(),
                    markers: None,
                    heights: None,
                    is_mapped: false,
                };
                if let Layer::Cloud(cloud) = layer {
                    subject.markers = cloud::as_markers(cloud, &subject)?;
                }
                study.subjects.push(subject);
            }
            bars::count(&mut study, painter).await?;
            study.deal_colors(look.theme);
            studies.push(study);
        }
        Ok(studies)
    }

    /// Gives the palette's colours, in turn, to the layers that need one.
    fn deal_colors(&mut self, theme: Theme) {
        let is_alone =
            self.subjects.iter().filter(|subject| matches!(subject.layer, Layer::Cloud(_))).count() < 2;
        let mut needs = Vec::new();
        for (index, subject) in self.subjects.iter_mut().enumerate() {
            let given = subject.layer.style().color;
            subject.is_mapped = match subject.layer {
                Layer::Cells(cells) => cells.fills || (given.is_none() && index == 0),
                Layer::Cloud(cloud) => match cloud.tint {
                    Tint::Nothing => {
                        subject.markers.is_none()
                            && given.is_none()
                            && (is_alone || cloud.coloring.map.is_some())
                    }
                    Tint::Values(_) => true,
                    Tint::Categories(..) => false,
                },
                _ => false,
            };
            needs.push(match subject.layer {
                Layer::Cloud(cloud) if !cloud.tint.names().is_empty() => cloud.tint.names().len(),
                _ => usize::from(given.is_none() && !subject.is_mapped),
            });
        }
        let (total, mut next) = (needs.iter().sum(), 0..);
        let histograms = self.subjects.iter().filter(|subject| subject.heights.is_some()).count();
        for (subject, need) in self.subjects.iter_mut().zip(needs) {
            let a = if histograms > 1 && subject.heights.is_some() { 150 } else { 255 };
            let dealt = next
                .by_ref()
                .take(need)
                .map(|index| Color { a, ..palette(index, total, theme == Theme::Dark) });
            subject.colors = if need > 0 {
                dealt.collect()
            } else {
                vec![subject.layer.style().color.unwrap_or(theme.text())]
            };
        }
    }

    /// Whether a unit should be as long on both axes, and so the area's width over its height.
    fn aspect(&self, axes: [Axis; 2]) -> Option<f64> {
        let [across, up] = axes.map(|axis| Bins::along(axis, 1).length());
        let is_spatial = |layer: &Layer| match layer {
            Layer::Cells(Cells { values: Values::Matrix(matrix), .. }) => matrix.extent.is_none(),
            Layer::Shape(shape) => shape.kind != InkKind::Solid,
            other => matches!(other, Layer::Cells(_)),
        };
        let suits = self.panel.settings.bare != Some(true)
            && self.panel.layers.iter().any(is_spatial)
            && axes.iter().all(|axis| axis.scale == AxisScale::Linear)
            && (1.0 / 3.0..=3.0).contains(&(across / up));
        self.panel.settings.equal_aspect.unwrap_or(suits).then_some(across / up)
    }

    pub(super) fn dress(&self) -> Result<Dress> {
        let (settings, layers) = (&self.panel.settings, self.panel.layers);
        let is_bare = settings.bare == Some(true);
        let wishes = [0, 1].map(|axis| {
            self.subjects.iter().filter_map(|subject| subject.wishes(settings)[axis]).collect::<Vec<_>>()
        });
        let is_sampled = layers.iter().any(|layer| layer.columns().0.is_empty());
        let otherwise = if is_sampled { [-1.0, 1.0] } else { [0.0, 1.0] };
        let axes = [
            settle("x", &settings.x, &wishes[0], otherwise, !is_bare)?,
            settle("y", &settings.y, &wishes[1], otherwise, !is_bare)?,
        ];
        let has_legend = settings.legend != Some(false);
        let height_name = layers
            .iter()
            .find_map(|layer| if let Layer::Bars(own) = layer { Some(bars::name(own)) } else { None });
        Ok(Dress {
            axes,
            whole: wishes.map(|wishes| !wishes.is_empty() && wishes.iter().all(|wish| wish.is_whole)),
            title: settings.title.clone().unwrap_or_default(),
            labels: [settings.x.label.clone(), settings.y.label.clone().or(height_name.map(String::from))]
                .map(Option::unwrap_or_default),
            is_bare,
            has_axes: settings.axes != Some(false),
            has_grid_lines: settings.grid_lines == Some(true),
            aspect: self.aspect(axes),
            margins: settings.margins.unwrap_or_default(),
            bars: self.subjects.iter().filter(|subject| subject.has_bar()).count(),
            legend: self.subjects.iter().filter(|_| has_legend).flat_map(Subject::entries).collect(),
        })
    }
}
