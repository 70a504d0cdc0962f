//! Where a figure's parts go, and the rectangles and text that stand around its data.
//!
//! Nothing here depends on the colour range, which a GPU finds only while it paints: a colour bar's labels have a fixed
//! room.

mod bar;
mod frame;
mod items;
mod legend;
#[cfg(test)]
mod tests;

pub(crate) use bar::{Bar, Slot};
pub(crate) use frame::Frame;
pub(crate) use items::{Item, Text, stamp};
pub(crate) use legend::{Entry, Swatch};

use crate::{Axis, Font, Theme, View, text::clean, view::Area};

/// The sizes of text, before the scale: ticks and legends, labels, titles, and a grid's title.
const SMALL: f32 = 12.0;
const MEDIUM: f32 = 14.0;
const LARGE: f32 = 16.0;
const HEADING: f32 = 19.0;
/// The blank around a panel.
const PAD: f32 = 10.0;
const TICK: f32 = 4.0;
const TITLE_LINES: usize = 3;
/// The shares of the pixel scale that are tried, until the data has room.
const SHRINKS: [f32; 4] = [1.0, 0.86, 0.74, 0.62];

#[derive(Clone)]
pub(crate) struct Look {
    pub(crate) font: Font,
    pub(crate) theme: Theme,
    pub(crate) scale: f32,
}

impl Look {
    /// A length in whole pixels, at least one.
    fn snap(&self, length: f32) -> f32 {
        (length * self.scale).round().max(1.0)
    }

    /// From one line of text to the next.
    fn leading(&self, size: f32) -> f32 {
        (1.25 * size * self.scale).ceil()
    }

    fn width(&self, line: &str, size: f32) -> f32 {
        self.font.width(line, size * self.scale)
    }

    fn wrap(&self, text: &str, size: f32, width: f32, lines: usize) -> Vec<String> {
        if text.trim().is_empty() {
            Vec::new()
        } else {
            self.font.wrap(&clean(text), size * self.scale, width, lines)
        }
    }

    /// An axis's label and the note of its ticks. The label may be cut, but the numbers mean nothing without the note.
    fn caption(&self, label: &str, note: &str, width: f32, lines: usize) -> Option<Vec<String>> {
        if note.is_empty() {
            return Some(self.wrap(label, MEDIUM, width, lines));
        }
        let note = if label.trim().is_empty() { note.to_owned() } else { format!("({note})") };
        let spare = width - self.width(&format!(" {note}"), MEDIUM);
        (self.width(&note, MEDIUM) <= width).then_some(())?;
        let mut wrapped = self.wrap(label, MEDIUM, if lines == 1 { spare } else { width }, lines.max(2) - 1);
        match wrapped.last_mut() {
            Some(last) if self.width(last, MEDIUM) <= spare || lines == 1 => {
                *last = format!("{last} {note}").trim().into()
            }
            _ => wrapped.push(note),
        }
        Some(wrapped)
    }

    /// A line that starts at `x`, with the middle of its digits at `y`.
    fn level(&self, line: &str, size: f32, [x, y]: [f32; 2]) -> Item {
        let size = size * self.scale;
        Item::Text(Text {
            line: line.into(),
            size,
            pen: [x, (y + 0.365 * size).round()],
            is_upright: false,
            color: self.theme.text(),
        })
    }

    /// Lines centred on `middle` as far as `bounds` allow, from `top` down.
    fn centred(&self, lines: &[String], size: f32, middle: f32, bounds: [f32; 2], top: f32) -> Vec<Item> {
        let place = |(line, number): (&String, u16)| {
            let width = self.width(line, size);
            let x = (middle - width / 2.0).min(bounds[1] - width).max(bounds[0]);
            self.level(line, size, [x, top + (f32::from(number) + 0.47) * self.leading(size)])
        };
        lines.iter().zip(0..).map(place).collect()
    }

    /// Lines that read upwards, centred on `middle`, from `left` on.
    fn upright(&self, lines: &[String], left: f32, middle: f32) -> Vec<Item> {
        let place = |(line, number): (&String, u16)| {
            let pen = [
                left + (f32::from(number) + 0.76) * self.leading(MEDIUM),
                middle + self.width(line, MEDIUM) / 2.0,
            ];
            let (size, color) = (MEDIUM * self.scale, self.theme.text());
            Item::Text(Text { line: line.clone(), size, pen: pen.map(f32::round), is_upright: true, color })
        };
        lines.iter().zip(0..).map(place).collect()
    }

    /// The four sides of a frame just outside `edges`.
    fn outline(&self, [left, top, right, bottom]: [f32; 4]) -> [Item; 4] {
        let rule = self.snap(1.0);
        [
            [left - rule, top - rule, right + rule, top],
            [left - rule, bottom, right + rule, bottom + rule],
            [left - rule, top, left, bottom],
            [right, top, right + rule, bottom],
        ]
        .map(|edges| Item::Rect(edges, self.theme.rule()))
    }

    /// The two sides of a rule at `place`, in whole pixels. One at an end of `range` lies on the frame.
    fn rule_at(&self, place: f32, range: [f32; 2]) -> [f32; 2] {
        let rule = self.snap(1.0);
        let start = if place < range[0] + 0.01 {
            range[0] - rule
        } else if place > range[1] - 0.01 {
            range[1]
        } else {
            (place - rule / 2.0).round()
        };
        [start, start + rule]
    }
}

/// What stands around one panel's data.
#[derive(Clone)]
pub(crate) struct Dress {
    pub(crate) axes: [Axis; 2],
    /// Whether each axis counts whole things.
    pub(crate) whole: [bool; 2],
    pub(crate) title: String,
    pub(crate) labels: [String; 2],
    pub(crate) is_bare: bool,
    pub(crate) has_axes: bool,
    pub(crate) has_grid_lines: bool,
    /// The data area's width over its height, if that is fixed.
    pub(crate) aspect: Option<f64>,
    pub(crate) margins: [f32; 4],
    pub(crate) bars: usize,
    pub(crate) legend: Vec<Entry>,
}

pub(crate) struct Layout {
    pub(crate) frames: Vec<Frame>,
    pub(crate) heading: Vec<Item>,
    /// With the scale at which the text fits.
    pub(crate) look: Look,
    /// There was no room for anything but the data.
    pub(crate) is_cramped: bool,
}

/// Cell `index` of a grid of `shape` over `area`.
fn cell(area: Area, [rows, columns]: [usize; 2], index: usize) -> Area {
    let cut = |length: u32, at: usize, parts: usize| (length as usize * at / parts) as u32;
    let (row, column) = (index / columns, index % columns);
    let [left, right] = [column, column + 1].map(|at| area.left + cut(area.width, at, columns));
    let [top, bottom] = [row, row + 1].map(|at| area.top + cut(area.height, at, rows));
    Area { left, top, width: right - left, height: bottom - top }
}

impl Layout {
    pub(crate) fn new(
        dresses: &[Dress],
        shape: [usize; 2],
        title: &str,
        size: [u32; 2],
        look: &Look,
    ) -> Self {
        let attempt = |shrink: &f32| {
            Self::at_scale(dresses, shape, title, size, Look { scale: look.scale * shrink, ..look.clone() })
        };
        SHRINKS.iter().find_map(attempt).unwrap_or_else(|| {
            let frame =
                |(index, dress): (usize, &Dress)| Frame::bare(dress, cell(Area::whole(size), shape, index));
            Self {
                frames: dresses.iter().enumerate().map(frame).collect(),
                heading: Vec::new(),
                look: look.clone(),
                is_cramped: true,
            }
        })
    }

    fn at_scale(
        dresses: &[Dress],
        shape: [usize; 2],
        title: &str,
        size: [u32; 2],
        look: Look,
    ) -> Option<Self> {
        let (width, pad) = (size[0] as f32, look.snap(PAD));
        let lines = look.wrap(title, HEADING, width - 2.0 * pad, TITLE_LINES);
        let heading = look.centred(&lines, HEADING, width / 2.0, [pad, width - pad], pad);
        let top =
            if lines.is_empty() { 0 } else { (pad + lines.len() as f32 * look.leading(HEADING)) as u32 };
        let body = Area {
            left: 0,
            top,
            width: size[0],
            height: size[1].checked_sub(top).filter(|&rest| rest as usize >= shape[0])?,
        };

        let fit = |least: &dyn Fn(usize) -> [f32; 4]| {
            let frame = |(index, dress)| Frame::fit(dress, cell(body, shape, index), least(index), &look);
            dresses.iter().enumerate().map(frame).collect::<Option<Vec<_>>>()
        };
        let mut frames = fit(&|_| [0.0; 4])?;
        if frames.len() > 1 {
            // A column shares its left and right margins, and a row its top and bottom.
            let line = |side: usize, index: usize| {
                if side.is_multiple_of(2) { index % shape[1] } else { index / shape[1] }
            };
            let widest = |index: usize| {
                [0, 1, 2, 3].map(|side| {
                    let fellows = frames
                        .iter()
                        .enumerate()
                        .filter(|(other, _)| line(side, *other) == line(side, index));
                    fellows.map(|(_, frame)| frame.margins[side]).fold(0.0, f32::max)
                })
            };
            frames = fit(&widest)?;
        }
        Some(Self { frames, heading, look, is_cramped: false })
    }
}

impl Dress {
    fn view(&self, area: Area) -> View {
        View { x: self.axes[0], y: self.axes[1], area }
    }

    /// The largest data area in the middle of `room`.
    fn shaped(&self, room: Area) -> Area {
        let Some(aspect) = self.aspect else { return room };
        let width = ((f64::from(room.height) * aspect).round() as u32).clamp(1, room.width);
        let height = ((f64::from(room.width) / aspect).round() as u32).clamp(1, room.height);
        Area {
            left: room.left + (room.width - width) / 2,
            top: room.top + (room.height - height) / 2,
            width,
            height,
        }
    }
}
