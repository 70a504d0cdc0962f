//! The colours of series and categories.

use super::Color;

/// matplotlib's tab10, and the light halves of tab20's pairs.
const TABLEAU: [[u32; 10]; 2] = [
    [0x1f77b4, 0xff7f0e, 0x2ca02c, 0xd62728, 0x9467bd, 0x8c564b, 0xe377c2, 0x7f7f7f, 0xbcbd22, 0x17becf],
    [0xaec7e8, 0xffbb78, 0x98df8a, 0xff9896, 0xc5b0d5, 0xc49c94, 0xf7b6d2, 0xc7c7c7, 0xdbdb8d, 0x9edae5],
];

/// The least and greatest channel of the shades that take turns, since near hues alone are hard to tell apart.
const SHADES: [(f64, f64); 3] = [(20.0, 150.0), (60.0, 215.0), (115.0, 185.0)];

/// A thin line that is dimmer than this is hard to follow on a dark background.
const DIMMEST: f32 = 0.54;

/// The colour of series `index` of `count`. The first twenty do not depend on `count`.
pub(crate) fn palette(index: usize, count: usize, dark: bool) -> Color {
    let mut color = match TABLEAU.as_flattened().get(index) {
        Some(&code) => Color::hex(code),
        None => {
            let (index, count) = (index - 20, count.saturating_sub(20).max(index - 19));
            let (least, greatest) = SHADES[index % SHADES.len()];
            // Starting from indigo, which the first twenty lack.
            let sixths = 4.1 + 6.0 * index as f64 / count as f64;
            let [r, g, b] = [0.0, 4.0, 2.0].map(|turn: f64| {
                let strength = (((sixths + turn) % 6.0 - 3.0).abs() - 1.0).clamp(0.0, 1.0);
                (least + (greatest - least) * strength).round() as u8
            });
            Color::rgb(r, g, b)
        }
    };
    while dark && color.luminance() < DIMMEST {
        color = color.towards(Color::WHITE, 0.06);
    }
    color
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn starts_as_matplotlib_does() {
        let codes = [0, 1, 9, 10, 19].map(|index| palette(index, 20, false).to_string());
        assert_eq!(codes, ["#1f77b4", "#ff7f0e", "#17becf", "#aec7e8", "#9edae5"]);
    }

    #[test]
    fn colours_are_distinct_and_legible() {
        for (count, dark) in [21, 40, 256].into_iter().flat_map(|count| [(count, false), (count, true)]) {
            let colors: HashSet<_> = (0..count).map(|index| palette(index, count, dark)).collect();
            assert_eq!(colors.len(), count);
            let legible = if dark { 0.5..1.0 } else { 0.0..0.9 };
            assert!(colors.iter().all(|color| legible.contains(&color.luminance())));
        }
        assert_eq!(palette(usize::MAX, 0, true).a, 255);
    }
}
