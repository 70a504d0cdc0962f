//! A layer's colour scale, from its settings to its colour bar.

use super::{stage::Stage, study::Subject};
use crate::{
    Color, ColorScale, Colormap, Data, Result,
    layout::Bar,
    painter::{Later, Shading, Spread, Summary},
    plots::Coloring,
    scale::Norm,
};

pub(super) struct Key {
    pub(super) spread: Spread,
    pub(super) map: Colormap,
    label: String,
    pub(super) is_whole: bool,
    pub(super) has_bar: bool,
    pub(super) levels: Vec<f64>,
    pub(super) level_color: Color,
    /// The summary and the steps, if they have been asked for and not yet waited for.
    coming: Option<(Later<Summary>, Later<f64>)>,
    /// Known from the start if the limits are given, and otherwise after [`Self::fetch`].
    pub(super) norm: Option<Norm>,
    unplaced: u32,
}

impl Key {
    /// `scale` and `label` serve unless `coloring` has its own. With `is_needed`, the range is read whatever the target.
    pub(super) fn new(
        stage: &mut Stage,
        subject: &Subject,
        coloring: &Coloring,
        values: &Data,
        (scale, label): (ColorScale, &str),
        is_needed: bool,
    ) -> Result<Self> {
        let scale = coloring.scale.unwrap_or(scale);
        scale.check(coloring.limits)?;
        let spread = stage.painter.spread(values, scale, coloring.limits)?;
        let usual = || {
            if matches!(scale, ColorScale::Diverging(_)) {
                Colormap::named("RdBu_r")
            } else {
                Ok(Colormap::default())
            }
        };
        let has_bar = subject.has_bar() && stage.has_bars;
        let norm =
            (scale != ColorScale::Equalized).then(|| Norm::new(scale, coloring.limits, None, &[])).flatten();
        let is_read = stage.reports || (norm.is_none() && (has_bar || is_needed));
        Ok(Self {
            map: coloring.map.clone().map_or_else(usual, Ok)?,
            label: coloring.label.clone().unwrap_or_else(|| label.into()),
            is_whole: false,
            has_bar,
            levels: Vec::new(),
            level_color: stage.look.theme.text(),
            coming: if is_read {
                Some((Later::read(&spread.summary)?, Later::read(&spread.steps)?))
            } else {
                None
            },
            spread,
            norm,
            unplaced: 0,
        })
    }

    pub(super) fn shading(&self, missing: Color, opacity: f32) -> Shading<'_> {
        Shading { spread: &self.spread, table: self.map.words(), missing, opacity, categories: 0 }
    }

    pub(super) async fn fetch(&mut self) -> Result<()> {
        if let Some((summary, steps)) = self.coming.take() {
            let summary = summary.get().await?[0];
            (self.norm, self.unplaced) = (self.spread.norm(&summary, &steps.get().await?), summary.under);
        }
        Ok(())
    }

    pub(super) fn range(&self) -> Option<[f64; 2]> {
        self.norm.as_ref().map(|norm| [norm.low, norm.high])
    }

    pub(super) fn bar(&self) -> Bar<'_> {
        Bar {
            norm: self.norm.as_ref(),
            map: &self.map,
            label: &self.label,
            is_whole: self.is_whole,
            levels: (&self.levels, self.level_color),
        }
    }

    pub(super) fn remark(&self) -> Option<String> {
        (self.unplaced > 0).then(|| {
            format!(
                "the log colour scale has no place for {} of the values in view, which are not positive",
                self.unplaced
            )
        })
    }
}
