//! Curves, masks and solids, as `viz/paint/ink.wgsl` paints them.

use warpweft_shaders::viz::{FILL_LIGHT, HIGHLIGHT, InkKind, KEY_LIGHT};

use super::{
    Canvas,
    canvas::{blend, pack, unpack},
    doubles,
};
use crate::{Data, Result, painter::Inking, view::Area};

fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// `normal` is as the viewer sees it.
fn lit(color: [f32; 3], normal: [f32; 3]) -> [f32; 3] {
    let light = 0.22
        + 0.1 * normal[1]
        + 0.72 * dot(normal, KEY_LIGHT).max(0.0)
        + 0.2 * dot(normal, FILL_LIGHT).max(0.0);
    let shine = dot(normal, HIGHLIGHT).clamp(0.0, 1.0).powi(32);
    color.map(|level| (level * level * light + 0.22 * shine).clamp(0.0, 1.0).sqrt())
}

pub(super) fn ink(canvas: &mut Canvas, area: Area, inking: &Inking) -> Result<()> {
    let Inking { kind, pen, frame, .. } = *inking;
    let (held, fetched): (_, Vec<f32>);
    let source: &[f32] = match inking.source.host_view()? {
        Some(view) => {
            held = view;
            &held
        }
        None => {
            fetched = doubles(&Data::from(&inking.source))?.iter().map(|&value| value as f32).collect();
            &fetched
        }
    };
    let ([r, g, b, alpha], samples) = (unpack(pen.color.word()), inking.samples as usize);
    // A sample's colour, and how much of it is covered.
    let sample = |at: usize| match kind {
        InkKind::Solid if source[4 * at + 3].is_finite() => {
            let own = [0, 1, 2].map(|axis| source[4 * at + axis]);
            let own = if own.iter().all(|part| part.is_finite()) { own } else { [0.0; 3] };
            (lit([r, g, b], frame.map(|direction| dot(own, direction))), 1.0)
        }
        InkKind::Distance if source[at].is_finite() => {
            ([r, g, b], (pen.reach() - source[at].abs()).clamp(0.0, 1.0))
        }
        InkKind::Mask if source[at].is_finite() => ([r, g, b], source[at].clamp(0.0, 1.0)),
        _ => ([0.0; 3], 0.0),
    };
    canvas.for_each_row(area, 8 * samples * samples, |row, pixels| {
        for (column, pixel) in pixels.iter_mut().enumerate() {
            let (mut total, mut covered) = ([0.0; 3], 0.0);
            for down in 0..samples {
                let first = ((row * samples + down) * area.width as usize + column) * samples;
                for (color, share) in (first..first + samples).map(sample) {
                    total = [0, 1, 2].map(|channel| total[channel] + color[channel] * share);
                    covered += share;
                }
            }
            if covered > 0.0 {
                let [r, g, b] = total.map(|sum| sum / covered);
                *pixel = blend(*pixel, pack([r, g, b, alpha]), covered / (samples * samples) as f32);
            }
        }
    });
    Ok(())
}
