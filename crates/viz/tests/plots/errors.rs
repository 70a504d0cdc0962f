//! Bad input is refused with its cause.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use warpweft_viz::*;

use crate::ways::*;

on_every_path!(mistakes_are_named, a_streams_mistakes_are_named);

#[track_caller]
fn refuses<'a>(way: Way, figure: impl Into<Figure<'a>>, words: &str) {
    let message = figure.into().gpu(way.0).render().unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

fn mistakes_are_named(way: Way) -> Result<()> {
    let (two, many) = (&[1.0, 2.0], vec![0u8; 200_001]);
    let (map, points) = (Heatmap::new(two, 1, 2), Scatter::new(two, two));
    refuses(way, Heatmap::new(two, 2, 2), "2 rows and 2 columns has 4 values, but the data has 2");
    refuses(way, Heatmap::new(two, usize::MAX, usize::MAX), "has a side over");
    refuses(way, map.clone().size(100_000, 10), "not 100000x10");
    refuses(way, map.clone().size(30_000, 30_000), "at most 268435456 in all");
    refuses(way, map.clone().size(0, 10), "not 0x10");
    refuses(way, map.clone().pixel_scale(f32::NAN), "pixel scale");
    refuses(way, map.clone().x_limits(1.0, 1.0), "the limits of x: from 1.0 to 1.0");
    refuses(way, map.clone().y_limits(f64::NAN, None), "the limits of y");
    refuses(way, map.clone().x_scale(AxisScale::Log), "must be positive");
    refuses(way, map.clone().extent(0.0, 0.0, 0.0, 1.0), "extent");
    refuses(way, map.clone().color_limits(2.0, 1.0), "must ascend");
    refuses(way, map.clone().color_scale(ColorScale::SymLog(0.0)), "positive");
    refuses(
        way,
        map.clone().color_scale(ColorScale::Diverging(0.0)).color_limits(1.0, 2.0),
        "around the centre",
    );
    refuses(way, map.clone().contours(100_000), "at most 256 levels");
    refuses(way, map.clone().opacity(2.0), "opacity");
    refuses(way, map.clone().margins(-1.0, 0.0, 0.0, 0.0), "margins");
    refuses(way, Scatter::new(two, &[1]), "x has 2 values, but y has 1");
    refuses(way, points.clone().values(&[1]), "the colour has 1");
    refuses(way, points.clone().reduce(Reduce::Max), "needs a value for each point");
    refuses(way, points.clone().markers(false).color_limits(0.0, 5.0), "log colour scale");
    refuses(way, points.clone().categories(two, std::iter::repeat("x")), "1 to 256 categories");
    refuses(way, points.marker_size(f32::INFINITY), "at most 64");
    refuses(way, Scatter::new(&many, &many).markers(true), "at most 200000 points");
    refuses(way, Histogram::new(two).bins(0), "1 to 1048576 bins");
    refuses(way, Figure::grid(1, 1, [map.clone(), map.clone()]), "too few cells");
    refuses(way, Figure::grid(9999, 9999, std::iter::repeat(map.clone())), "1 to 1024 cells");
    refuses(way, Figure::grid(1, 1, [Figure::grid(1, 1, [map.clone()])]), "cannot hold a grid");
    refuses(way, Figure::grid(1, 1, [map.clone()]).layer(map), "takes no layer");
    refuses(way, Field::new(|_| Ok(vec![0.0].into())).bare(true).size(3, 2), "asked for 3x2 elements");
    refuses(way, Mask::new(|_| Err("no such variable".into())), "no such variable");
    refuses(
        way,
        Solid::new(|_| Ok(vec![0f32].into())).seen_from([0.0, 1.0, 0.0], [0.0; 3], [0.0, 1.0, 0.0]),
        "cannot look",
    );
    Ok(())
}

fn a_streams_mistakes_are_named(way: Way) -> Result<()> {
    let good = Stream::new(|sink| Ok(sink.push(&[(&[1, 2, 3]).into()])?));
    refuses(way, Line::new(good.column(1)), "column 1 of a stream is used, but a chunk has 1");
    refuses(way, Scatter::new(good.column(0), &[1, 2, 3]), "columns of one stream");
    for columns in [2, 4] {
        refuses(way, Heatmap::new(good.column(0), 1, columns), "but the data has 3");
    }
    // Even if the function drops the error.
    let uneven = Stream::new(|sink| sink.push(&[(&[1]).into(), (&[1, 2]).into()]).or(Ok(())));
    refuses(way, Line::new(uneven.column(0)), "lengths [1, 2]");
    refuses(way, Histogram::new(Stream::new(|_| Err("disk on fire".into())).column(0)), "disk on fire");

    let passes = AtomicUsize::new(0);
    let fickle = Stream::new(|sink| Ok(sink.push(&[vec![1; 20_000 + passes.fetch_add(1, Relaxed)].into()])?));
    let plots: [Figure; 3] = [
        Line::new(fickle.column(0)).into(),
        Histogram::new(fickle.column(0)).into(),
        Scatter::new(fickle.column(0), fickle.column(0)).into(),
    ];
    plots.into_iter().for_each(|plot| refuses(way, plot, "the same rows each time"));
    Ok(())
}
