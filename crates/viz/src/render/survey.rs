//! Finding the range and the order of columns, wherever each part of them is.

use warpweft_shaders::viz::{Element, FALLS, RISES};

use crate::{
    Data, Result,
    cpu::Cpu,
    data::{Source, for_each_part},
    gpu::belongs_on,
    painter::{Later, Painter, Summary},
};

/// What is known of a column. By default, nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    summary: Option<Summary>,
    /// Its elements are of an integer type.
    pub(super) is_whole: bool,
}

impl Extent {
    pub(super) fn range(&self) -> Option<[f64; 2]> {
        self.summary?.range()
    }

    pub(super) fn valid(&self) -> Option<u64> {
        self.summary.map(|summary| summary.valid.into())
    }

    /// Whether it falls, if it is sorted.
    pub(super) fn falls(&self) -> Option<bool> {
        let order = self.summary.map_or(0, |summary| summary.order);
        (order != RISES | FALLS).then_some(order == FALLS)
    }
}

/// A column to survey.
pub(super) struct Question<'q> {
    pub(super) data: &'q Data<'q>,
    pub(super) is_log: bool,
    pub(super) ordered: bool,
}

/// A survey whose answers may still be on a GPU.
#[derive(Default)]
pub(super) struct Survey {
    /// For each question, the summaries of its runs in order, and whether they are all of integers.
    answers: Vec<(Vec<Later<Summary>>, bool)>,
    /// How many rows there are, if they were read.
    pub(super) rows: Option<u64>,
}

impl Survey {
    /// Makes one pass over the columns of the questions that there are. Reading host data where it is costs less than
    /// moving it.
    pub(super) fn start(painter: &mut dyn Painter, questions: &[Option<Question>]) -> Result<Self> {
        let mut answers: Vec<(Vec<Later<Summary>>, bool)> =
            questions.iter().map(|_| (Vec::new(), true)).collect();
        let columns: Vec<&Data> = questions.iter().flatten().map(|question| question.data).collect();
        let mut visit = |rows: std::ops::Range<u64>, parts: &[Data]| {
            let asked = questions
                .iter()
                .zip(&mut answers)
                .filter_map(|(question, answer)| Some((question.as_ref()?, answer)));
            for ((&Question { is_log, ordered, .. }, (runs, is_whole)), part) in asked.zip(parts) {
                *is_whole &= !matches!(
                    part.element(),
                    Some(Element::F16 | Element::Bf16 | Element::F32 | Element::F64)
                );
                let summaries = match part.0 {
                    Source::Indices(_) => vec![vec![of_indices(rows.start, rows.end - 1, is_log)].into()],
                    _ if painter.gpu().is_some_and(|gpu| belongs_on(gpu, part)) => {
                        painter.survey(part, is_log, ordered)?
                    }
                    _ => Cpu::default().survey(part, is_log, ordered)?,
                };
                for summary in &summaries {
                    match (runs.last_mut(), Later::read(summary)?) {
                        (Some(Later::Here(so_far)), Later::Here(next)) => {
                            so_far[0] = so_far[0].then(&next[0])
                        }
                        (_, next) => runs.push(next),
                    }
                }
            }
            Ok(())
        };
        let rows = if columns.is_empty() { None } else { Some(for_each_part(&columns, &mut visit)?) };
        Ok(Self { answers, rows })
    }

    /// The answer to each question.
    pub(super) async fn finish(self) -> Result<Vec<Extent>> {
        let mut extents = Vec::new();
        for (runs, is_whole) in self.answers {
            let mut summary: Option<Summary> = None;
            for run in runs {
                let next = run.get().await?[0];
                summary = Some(summary.map_or(next, |so_far| so_far.then(&next)));
            }
            extents.push(Extent { summary, is_whole: is_whole && summary.is_some() });
        }
        Ok(extents)
    }
}

/// The summary of the numbers from `first` to `last`.
pub(super) fn of_indices(first: u64, last: u64, is_log: bool) -> Summary {
    let low = first.max(is_log.into());
    let valid = (last + 1 - low).try_into().unwrap_or(u32::MAX);
    Summary {
        low: low as f64,
        high: last as f64,
        first: first as f64,
        last: last as f64,
        valid,
        ..Summary::default()
    }
}

impl From<Summary> for Extent {
    fn from(summary: Summary) -> Self {
        Self { summary: Some(summary), is_whole: true }
    }
}
