//! The CPU and a GPU draw the same picture.

use fastrand::Rng;
use warpweft_viz::*;

use crate::ways::*;

const SCALES: [ColorScale; 5] = [
    ColorScale::Linear,
    ColorScale::Log,
    ColorScale::SymLog(0.1),
    ColorScale::Diverging(0.3),
    ColorScale::Equalized,
];

fn column(rng: &mut Rng, len: usize) -> Vec<f32> {
    let mut value = || if rng.u32(..50) == 0 { f32::NAN } else { (rng.f32() + rng.f32() - 0.7).powi(3) };
    (0..len).map(|_| value()).collect()
}

fn any_figure(rng: &mut Rng, kind: usize) -> Figure<'static> {
    let (scale, reduce) = (SCALES[rng.usize(..5)], REDUCTIONS[rng.usize(..6)]);
    let (rows, columns, len) = (rng.usize(1..300), rng.usize(1..300), rng.usize(1..30_000));
    let points = |rng: &mut Rng, len| Scatter::new(column(rng, len), column(rng, len)).colormap(greys());
    let figure: Figure = match kind {
        0 => {
            return Heatmap::new(column(rng, rows * columns), rows, columns)
                .reduce(reduce)
                .color_scale(scale)
                .colormap(greys())
                .into();
        }
        1 => return Contours::new(column(rng, 400), 20, 20).levels([0.0, 0.1]).color(Color::BLACK).into(),
        2 => points(rng, len).values(column(rng, len)).reduce(reduce).color_scale(scale).into(),
        3 => points(rng, rows).values(column(rng, rows)).color_scale(scale).into(),
        4 => points(rng, len)
            .categories((0..len).map(|_| rng.u8(..3)).collect::<Vec<_>>(), ["a", "b", "c"])
            .markers(false)
            .into(),
        5 => Line::new(column(rng, len)).series(column(rng, len)).into(),
        6 => Line::new(column(rng, rows)).x(column(rng, rows)).into(),
        _ => Histogram::new(column(rng, len)).weights(column(rng, len)).reduce(reduce).into(),
    };
    let mut axis = || [AxisScale::Linear, AxisScale::Log][rng.usize(..2)];
    figure.x_scale(axis()).y_scale(axis())
}

#[test]
fn random_figures_differ_by_at_most_a_step() -> Result<()> {
    let mut rng = Rng::with_seed(9);
    for round in 0..48 {
        let figure = any_figure(&mut rng, round % 8).size(rng.u32(200..340), rng.u32(140..260));
        let [ours, theirs] = [None, Some(if round % 3 == 0 { &*BASELINE } else { &*GPU })]
            .map(|gpu| Way(gpu).render(figure.clone()));
        let (ours, theirs) = (ours?, theirs?);
        assert_eq!(ours.report().view(), theirs.report().view());
        let (a, b) = (&ours.report().panels[0].layers[0], &theirs.report().panels[0].layers[0]);
        assert_eq!(a.masked, b.masked, "round {round}");
        assert_close(a.grid.as_ref().unwrap().values(), b.grid.as_ref().unwrap().values(), 1e-9, round);
        // Two lines over each other may each be a step out.
        assert!(
            difference(&ours, &theirs) <= 1 + u8::from(round % 8 == 5),
            "round {round}: {}",
            difference(&ours, &theirs)
        );
    }
    Ok(())
}
