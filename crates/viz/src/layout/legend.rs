//! The legend. It stands outside the axes, where it hides no data: in rows above them, or else in a column beside them.

use super::{Item, Look, SMALL};
use crate::{Color, text::clean};

const SWATCH: f32 = 18.0;
/// From a swatch to its text, and from that to the next swatch.
const GAPS: [f32; 2] = [5.0, 16.0];
const MOST_ROWS: usize = 2;
/// The most of a panel's width that a column takes.
const COLUMN_SHARE: f32 = 0.28;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Swatch {
    /// With its width.
    Line(f32),
    Dot,
    Block,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) label: String,
    pub(crate) swatch: Swatch,
    pub(crate) color: Color,
}

pub(super) enum Legend {
    Rows(Vec<Vec<Entry>>),
    Column(Vec<Entry>),
}

fn width_of(label: &str, look: &Look) -> f32 {
    (look.snap(SWATCH) + look.snap(GAPS[0]) + look.width(label, SMALL)).ceil()
}

fn row_width(row: &[Entry], look: &Look) -> f32 {
    row.iter().map(|entry| width_of(&entry.label, look) + look.snap(GAPS[1])).sum::<f32>()
        - look.snap(GAPS[1])
}

fn pitch(look: &Look) -> f32 {
    look.leading(SMALL) + look.snap(3.0)
}

fn more(count: usize) -> String {
    format!("+{count} more")
}

impl Legend {
    pub(super) fn new(entries: &[Entry], width: f32, look: &Look) -> Self {
        let cut_to = |width: f32| {
            let label = |entry: &Entry| {
                look.font.fit(
                    &clean(&entry.label).replace('\n', " "),
                    SMALL * look.scale,
                    width - width_of("", look),
                )
            };
            entries.iter().map(|entry| Entry { label: label(entry), ..*entry }).collect::<Vec<_>>()
        };
        let whole = cut_to(width);
        let in_rows = |rows: usize| {
            let rows: Vec<Vec<Entry>> =
                whole.chunks(whole.len().div_ceil(rows).max(1)).map(Vec::from).collect();
            rows.iter().all(|row| row_width(row, look) <= width).then_some(Self::Rows(rows))
        };
        (1..=MOST_ROWS).find_map(in_rows).unwrap_or_else(|| Self::Column(cut_to(COLUMN_SHARE * width)))
    }

    /// What it takes to the right of the axes, and above them.
    pub(super) fn room(&self, look: &Look) -> [f32; 2] {
        match self {
            Self::Rows(rows) if rows.is_empty() => [0.0; 2],
            Self::Rows(rows) => [0.0, rows.len() as f32 * pitch(look) + look.snap(6.0)],
            Self::Column(entries) => {
                let widths = entries.iter().map(|entry| width_of(&entry.label, look));
                [look.snap(12.0) + widths.fold(look.width(&more(entries.len()), SMALL).ceil(), f32::max), 0.0]
            }
        }
    }

    /// A column starts at `beside`, and rows keep within `bounds`.
    pub(super) fn draw(
        &self,
        [left, top, right, bottom]: [f32; 4],
        beside: f32,
        bounds: [f32; 2],
        look: &Look,
    ) -> Vec<Item> {
        let mut items = Vec::new();
        let middle = |top: f32, row: usize| top + (row as f32 + 0.5) * pitch(look);
        match self {
            Self::Rows(rows) => {
                for (number, row) in rows.iter().enumerate() {
                    let width = row_width(row, look);
                    let mut x = ((left + right - width) / 2.0).min(bounds[1] - width).max(bounds[0]).floor();
                    for entry in row {
                        items.extend(entry.draw([x, middle(top - self.room(look)[1], number)], look));
                        x += width_of(&entry.label, look) + look.snap(GAPS[1]);
                    }
                }
            }
            Self::Column(entries) => {
                let (x, rows) = (beside + look.snap(12.0), ((bottom - top) / pitch(look)) as usize);
                let shown = if entries.len() <= rows { entries.len() } else { rows.saturating_sub(1) };
                items.extend(
                    entries[..shown]
                        .iter()
                        .enumerate()
                        .flat_map(|(row, entry)| entry.draw([x, middle(top, row)], look)),
                );
                if shown < entries.len() && rows > 0 {
                    items.push(look.level(&more(entries.len() - shown), SMALL, [x, middle(top, shown)]));
                }
            }
        }
        items
    }
}

impl Entry {
    fn draw(&self, [x, y]: [f32; 2], look: &Look) -> [Item; 2] {
        let length = look.snap(SWATCH);
        let edges = |width: f32, height: f32| {
            let [left, top] = [x + length - width, y - height / 2.0].map(f32::round);
            [left, top, left + width, top + height]
        };
        let swatch = match self.swatch {
            Swatch::Line(width) => Item::Rect(edges(length, look.snap(width.clamp(2.0, 10.0))), self.color),
            Swatch::Dot => Item::Disc(edges(look.snap(8.0), look.snap(8.0)), self.color),
            Swatch::Block => Item::Rect(edges(look.snap(14.0), look.snap(10.0)), self.color),
        };
        [swatch, look.level(&self.label, SMALL, [x + length + look.snap(GAPS[0]), y])]
    }
}
