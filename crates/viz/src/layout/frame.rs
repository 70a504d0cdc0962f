//! One panel: its data area, and the axes, title and legend around it.

use super::{Dress, Item, LARGE, Look, MEDIUM, PAD, SMALL, Slot, TICK, TITLE_LINES, legend::Legend};
use crate::{
    AxisScale, View,
    ticks::{self, Room, Ticks},
    view::Area,
};

/// The least side of a data area that is worth having axes, before the scale.
const LEAST_SIDE: f32 = 40.0;
/// From a tick to its label, and from labels to the axis's own.
const GAPS: [f32; 2] = [3.0, 5.0];

pub(crate) struct Frame {
    pub(crate) view: View,
    /// What is drawn before the data, and after it.
    pub(crate) under: Vec<Item>,
    pub(crate) over: Vec<Item>,
    /// The places of its colour bars.
    pub(crate) slots: Vec<Slot>,
    pub(super) margins: [f32; 4],
}

/// The text of a panel whose data area has been chosen.
struct Lettering {
    view: View,
    ticks: [Ticks; 2],
    captions: [Vec<String>; 2],
}

impl Lettering {
    fn new(dress: &Dress, area: Area, line_width: f32, look: &Look) -> Option<Self> {
        let across = |label: &str| f64::from(look.width(label, SMALL) + SMALL * look.scale);
        let upright = |_: &str| f64::from(look.leading(SMALL) + 2.0 * look.scale);
        let extents: [&dyn Fn(&str) -> f64; 2] = [&across, &upright];
        let ticks = [0, 1].map(|which| {
            let ([low, high], spacing, extent) =
                (dress.axes[which].sorted(), [85.0, 55.0][which], extents[which]);
            let room = Room {
                length: area.size()[which].into(),
                spacing: spacing * f64::from(look.scale),
                extent,
                compact: false,
            };
            match dress.axes[which].scale {
                _ if !dress.has_axes => Ticks::default(),
                AxisScale::Linear => ticks::linear(low, high, dress.whole[which], &room),
                AxisScale::Log => ticks::log(low, high, &room),
                AxisScale::Time(unit) => ticks::time(low, high, unit.per_second(), &room),
            }
        });
        let caption = |which: usize, width: f32| match dress.has_axes {
            true => look.caption(&dress.labels[which], &ticks[which].note, width, 2),
            false => Some(Vec::new()),
        };
        Some(Self {
            view: dress.view(area),
            captions: [caption(0, line_width)?, caption(1, area.height as f32)?],
            ticks,
        })
    }

    /// The pixel of a value along axis `which`.
    fn place(&self, which: usize, value: f64) -> f32 {
        self.view.to_pixel([value; 2])[which] as f32
    }

    /// From the data area to the labels of its ticks.
    fn clearance(look: &Look) -> f32 {
        look.snap(1.0) + look.snap(TICK) + look.snap(GAPS[0])
    }

    fn widest_label(&self, look: &Look) -> f32 {
        self.ticks[1].major.iter().map(|(_, label)| look.width(label, SMALL)).fold(0.0, f32::max).ceil()
    }

    /// How far the axes reach beyond each side of the data area.
    fn reach(&self, look: &Look) -> [f32; 4] {
        let caption = |which: usize| match self.captions[which].len() {
            0 => 0.0,
            lines => look.snap(GAPS[1]) + lines as f32 * look.leading(MEDIUM),
        };
        let [left, _, right, _] = self.view.area.edges();
        let overhangs = self.ticks[0].major.iter().map(|(value, label)| {
            let (middle, half) = (self.place(0, *value), look.width(label, SMALL) / 2.0);
            // A label may use half of the padding.
            [left - (middle - half), middle + half - right]
                .map(|overhang| (overhang - look.snap(PAD) / 2.0).ceil())
        });
        let [before, after] =
            overhangs.fold([0f32; 2], |most, own| [most[0].max(own[0]), most[1].max(own[1])]);
        let beside = Self::clearance(look) + self.widest_label(look) + caption(1);
        [beside.max(before), 0.0, after, Self::clearance(look) + look.snap(SMALL) + caption(0)]
    }

    fn draw(&self, dress: &Dress, bounds: [f32; 2], look: &Look, frame: &mut Frame) {
        let edges @ [left, top, right, bottom] = self.view.area.edges();
        let (rule, clearance) = (look.snap(1.0), Self::clearance(look));
        frame.over.extend(look.outline(edges));
        for (which, ticks) in self.ticks.iter().enumerate() {
            let majors = ticks.major.iter().map(|(value, label)| (*value, Some(label)));
            for (value, label) in majors.chain(ticks.minor.iter().map(|&value| (value, None))) {
                let place = self.place(which, value);
                let [from, to] = look.rule_at(place, [edges[which], edges[which + 2]]);
                let length = rule + look.snap(if label.is_some() { TICK } else { TICK / 2.0 });
                let (tick, line) = match which {
                    0 => ([from, bottom + rule, to, bottom + length], [from, top, to, bottom]),
                    _ => ([left - length, from, left - rule, to], [left, from, right, to]),
                };
                frame.over.push(Item::Rect(tick, look.theme.rule()));
                let Some(label) = label else { continue };
                frame.under.extend(dress.has_grid_lines.then(|| Item::Rect(line, look.theme.grid())));
                let (width, middle) = (look.width(label, SMALL), (from + to) / 2.0);
                let start = match which {
                    0 => [middle - width / 2.0, bottom + clearance + look.snap(SMALL) / 2.0],
                    _ => [left - clearance - width, middle],
                };
                frame.over.push(look.level(label, SMALL, start));
            }
        }
        let under_labels = bottom + clearance + look.snap(SMALL) + look.snap(GAPS[1]);
        frame.over.extend(look.centred(
            &self.captions[0],
            MEDIUM,
            (left + right) / 2.0,
            bounds,
            under_labels,
        ));
        let caption_width = look.snap(GAPS[1]) + self.captions[1].len() as f32 * look.leading(MEDIUM);
        let start = left - clearance - self.widest_label(look) - caption_width;
        frame.over.extend(look.upright(&self.captions[1], start, (top + bottom) / 2.0));
    }
}

impl Frame {
    fn around(view: View, margins: [f32; 4]) -> Self {
        Self { view, under: Vec::new(), over: Vec::new(), slots: Vec::new(), margins }
    }

    pub(super) fn bare(dress: &Dress, cell: Area) -> Self {
        Self::around(dress.view(dress.shaped(cell)), [0.0; 4])
    }

    /// The panel in `cell`, with margins of at least `least`, unless it leaves too little room for the data.
    pub(super) fn fit(dress: &Dress, cell: Area, least: [f32; 4], look: &Look) -> Option<Self> {
        if dress.is_bare {
            return Some(Self::bare(dress, cell));
        }
        let (pad, gap) = (look.snap(PAD), look.snap(8.0));
        let bounds = [cell.left as f32 + pad, (cell.left + cell.width) as f32 - pad];
        let title = look.wrap(&dress.title, LARGE, bounds[1] - bounds[0], TITLE_LINES);
        let title_height =
            if title.is_empty() { 0.0 } else { title.len() as f32 * look.leading(LARGE) + gap };
        let legend = Legend::new(&dress.legend, bounds[1] - bounds[0], look);
        let ([legend_width, legend_height], bars_width) =
            (legend.room(look), dress.bars as f32 * Slot::width(look));
        let fixed = [0.0, (title_height + legend_height).max(look.snap(2.0)), bars_width + legend_width, 0.0];

        // Ticks depend on the area and the area on the ticks. Margins only grow, so the search ends.
        let mut margins = [0, 1, 2, 3]
            .map(|side| least[side].max((dress.margins[side] * look.scale).round()).max(pad + fixed[side]));
        let lettering = loop {
            let [width, height] =
                [0, 1].map(|axis| cell.size()[axis] as f32 - margins[axis] - margins[axis + 2]);
            (width.min(height) >= (LEAST_SIDE * look.scale).max(0.3 * cell.width.min(cell.height) as f32))
                .then_some(())?;
            let room = Area {
                left: cell.left + margins[0] as u32,
                top: cell.top + margins[1] as u32,
                width: width as u32,
                height: height as u32,
            };
            let lettering = Lettering::new(dress, dress.shaped(room), bounds[1] - bounds[0], look)?;
            let reach = if dress.has_axes { lettering.reach(look) } else { [0.0; 4] };
            let grown = [0, 1, 2, 3].map(|side| margins[side].max(pad + reach[side]));
            if grown == margins {
                break lettering;
            }
            margins = grown;
        };

        let (mut frame, [left, top, right, bottom]) =
            (Self::around(lettering.view, margins), lettering.view.area.edges());
        if dress.has_axes {
            lettering.draw(dress, bounds, look, &mut frame);
        }
        frame.over.extend(look.centred(
            &title,
            LARGE,
            (left + right) / 2.0,
            bounds,
            top - legend_height - title_height,
        ));
        frame.slots = (0..dress.bars)
            .map(|bar| Slot { left: right + bar as f32 * Slot::width(look), top, bottom })
            .collect();
        frame.over.extend(legend.draw([left, top, right, bottom], right + bars_width, bounds, look));
        Some(frame)
    }
}
