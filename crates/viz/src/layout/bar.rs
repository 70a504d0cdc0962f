//! Colour bars.

use super::{Item, Look, MEDIUM, SMALL, TICK};
use crate::{
    Color, ColorScale, Colormap,
    scale::Norm,
    ticks::{self, Room, Ticks},
};

/// From the data area to the bar, and across it.
const GAP: f32 = 14.0;
const WIDTH: f32 = 14.0;

/// The place of a colour bar, beside a data area.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub(super) left: f32,
    pub(super) top: f32,
    pub(super) bottom: f32,
}

/// What a colour bar shows.
pub(crate) struct Bar<'b> {
    /// Nothing if no value is valid.
    pub(crate) norm: Option<&'b Norm>,
    pub(crate) map: &'b Colormap,
    pub(crate) label: &'b str,
    pub(crate) is_whole: bool,
    /// The levels of contours, and their colour.
    pub(crate) levels: (&'b [f64], Color),
}

impl Bar<'_> {
    fn ticks(&self, norm: &Norm, room: &Room) -> Ticks {
        let Norm { low, high, .. } = *norm;
        let placed = || ticks::placed(low, high, &|value| norm.share(value), &|share| norm.at(share), room);
        match norm.scale {
            _ if low == high => Ticks { major: vec![(low, ticks::number(low))], ..Ticks::default() },
            ColorScale::Log => ticks::log(low, high, room),
            ColorScale::SymLog(edge) => ticks::symlog(low, high, edge, room),
            ColorScale::Equalized => placed(),
            ColorScale::Diverging(centre) if !(0.99..1.01).contains(&((high - centre) / (centre - low))) => {
                placed()
            }
            ColorScale::Linear | ColorScale::Diverging(_) => ticks::linear(low, high, self.is_whole, room),
        }
    }
}

impl Slot {
    fn label_width(look: &Look) -> f32 {
        look.width("100000", SMALL).ceil() + 1.0
    }

    /// From the bar's right side to its labels.
    fn clearance(look: &Look) -> f32 {
        look.snap(1.0) + look.snap(TICK) + look.snap(3.0)
    }

    pub(super) fn width(look: &Look) -> f32 {
        look.snap(GAP)
            + look.snap(WIDTH)
            + Self::clearance(look)
            + Self::label_width(look)
            + look.snap(4.0)
            + look.leading(MEDIUM)
    }

    pub(crate) fn draw(&self, bar: &Bar, look: &Look) -> Vec<Item> {
        let Self { top, bottom, .. } = *self;
        let (left, height, rule) = (self.left + look.snap(GAP), bottom - top, look.snap(1.0));
        let right = left + look.snap(WIDTH);
        let colors =
            (0..height as u32).map(|row| bar.map.at(1.0 - (f64::from(row) + 0.5) / f64::from(height)).word());
        let mut items = vec![Item::Ramp([left, top, right, bottom], colors.collect())];
        items.extend(look.outline([left, top, right, bottom]));

        let extent = |_: &str| f64::from(look.leading(SMALL) + 2.0 * look.scale);
        let room = Room {
            length: height.into(),
            spacing: 55.0 * f64::from(look.scale),
            extent: &extent,
            compact: true,
        };
        let mut ticks = bar.norm.map(|norm| bar.ticks(norm, &room)).unwrap_or_default();
        let caption = look.caption(bar.label, &ticks.note, height, 1).unwrap_or_else(|| {
            // With no room for the note, the ends are labelled in full.
            let ends = bar.norm.into_iter().flat_map(|norm| [norm.low, norm.high]);
            ticks = Ticks {
                major: ends.map(|value| (value, ticks::number(value))).collect(),
                ..Ticks::default()
            };
            look.wrap(bar.label, MEDIUM, height, 1)
        });

        let mut widest = 0f32;
        if let Some(norm) = bar.norm {
            let rule_at =
                |value: f64| look.rule_at(bottom - height * norm.share(value) as f32, [top, bottom]);
            for [from, to] in bar
                .levels
                .0
                .iter()
                .filter(|&&level| norm.low < level && level < norm.high)
                .map(|&level| rule_at(level))
            {
                items.push(Item::Rect([left, from, right, to], bar.levels.1));
            }
            let tick = |value: f64, length: f32| {
                let [from, to] = rule_at(value);
                Item::Rect([right + rule, from, right + rule + look.snap(length), to], look.theme.rule())
            };
            items.extend(ticks.minor.iter().map(|&value| tick(value, TICK / 2.0)));
            for (value, label) in &ticks.major {
                // Another font, or a number in full, may need smaller type.
                let size = SMALL * (Self::label_width(look) / look.width(label, SMALL)).min(1.0);
                let start = [right + Self::clearance(look), rule_at(*value)[0] + rule / 2.0];
                items.extend([tick(*value, TICK), look.level(label, size, start)]);
                widest = widest.max(look.width(label, size));
            }
        }
        items.extend(look.upright(
            &caption,
            right + Self::clearance(look) + widest + look.snap(4.0),
            (top + bottom) / 2.0,
        ));
        items
    }
}
