use fastrand::Rng;

use super::*;
use crate::{AxisScale, Color, ColorScale, Colormap, TimeUnit, scale::Norm};

fn words(rng: &mut Rng) -> String {
    let count = [0, 0, 1, 3, 40][rng.usize(..5)];
    (0..count)
        .map(|_| ["Åg", "yield", "W", "(µm²)", "extraordinarily", "a\nb"][rng.usize(..6)])
        .collect::<Vec<_>>()
        .join(" ")
}

fn range(rng: &mut Rng) -> [f64; 2] {
    let low = 10f64.powi(rng.i32(-14..14)) * (0.1 + rng.f64());
    [low, low * (1.0 + 10f64.powi(rng.i32(-13..8)) * (0.1 + rng.f64()))]
}

fn axis(rng: &mut Rng) -> Axis {
    let scale = [AxisScale::Linear, AxisScale::Log, AxisScale::Time(TimeUnit::Milliseconds)][rng.usize(..3)];
    let [from, to] =
        range(rng).map(|end| if scale == AxisScale::Linear { end - 0.3 * end.min(1.0) } else { end });
    let sign = if scale != AxisScale::Log && rng.bool() { -1.0 } else { 1.0 };
    Axis::new(sign * from, sign * to, scale).unwrap()
}

fn dress(rng: &mut Rng) -> Dress {
    let entries = [0, 0, 2, 7, 40][rng.usize(..5)];
    Dress {
        axes: [axis(rng), axis(rng)],
        whole: [rng.bool(), false],
        title: words(rng),
        labels: [words(rng), words(rng)],
        is_bare: false,
        has_axes: true,
        has_grid_lines: false,
        aspect: rng.bool().then(|| 0.3 + 3.0 * rng.f64()),
        margins: [0.0; 4],
        bars: rng.usize(..3),
        legend: (0..entries)
            .map(|_| Entry { label: words(rng), swatch: Swatch::Block, color: Color::BLACK })
            .collect(),
    }
}

#[test]
fn no_text_overlaps_anything_or_is_clipped() {
    let (mut rng, map, mut lettered) = (Rng::with_seed(11), Colormap::default(), 0);
    for round in 0..400 {
        let (shape, scale) =
            ([[1, 1], [1, 1], [2, 2], [1, 3]][round % 4], [1.0, 1.0, 1.5, 2.0, 0.8][round % 5]);
        let size = [1, 0].map(|side| (rng.u32(60..800) as f32 * scale) as u32 * shape[side] as u32);
        let dresses: Vec<Dress> = (0..shape[0] * shape[1]).map(|_| dress(&mut rng)).collect();
        let title = if shape == [1, 1] { String::new() } else { words(&mut rng) };
        let layout = Layout::new(
            &dresses,
            shape,
            &title,
            size,
            &Look { font: Font::default(), theme: Theme::Light, scale },
        );
        lettered += usize::from(!layout.is_cramped);

        let mut items = layout.heading.clone();
        for frame in &layout.frames {
            items.extend(
                frame.over.iter().cloned().chain([Item::Rect(frame.view.area.edges(), Color::BLACK)]),
            );
            for slot in &frame.slots {
                let scale = [
                    ColorScale::Linear,
                    ColorScale::Log,
                    ColorScale::SymLog(1.0),
                    ColorScale::Diverging(0.0),
                ][rng.usize(..4)];
                let (norm, label) =
                    (Norm::new(scale, [None; 2], Some(range(&mut rng)), &[]), words(&mut rng));
                let bar = Bar {
                    norm: norm.as_ref(),
                    map: &map,
                    label: &label,
                    is_whole: false,
                    levels: (&[], Color::BLACK),
                };
                items.extend(slot.draw(&bar, &layout.look));
            }
        }
        let boxes: Vec<[f32; 4]> = stamp(&items, &layout.look.font).0.iter().map(|mark| mark.edges).collect();
        for (index, (item, own)) in items.iter().zip(&boxes).enumerate() {
            assert!(
                (0..2).all(|axis| own[axis] >= 0.0 && own[axis + 2] <= size[axis] as f32),
                "round {round}: {item:?} in {size:?}"
            );
            let meets = |other: &[f32; 4]| {
                (0..2).all(|axis| own[axis].max(other[axis]) < own[axis + 2].min(other[axis + 2]))
            };
            let met = (0..items.len())
                .find(|&other| other != index && matches!(item, Item::Text(_)) && meets(&boxes[other]));
            assert!(
                met.is_none(),
                "round {round}: {item:?} at {own:?} meets {:?}",
                met.map(|other| (&items[other], boxes[other]))
            );
        }
    }
    assert!(lettered > 220, "{lettered}");
}
