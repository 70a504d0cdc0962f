//! Lines: what each column of pixels keeps, and where the ink goes.

use fastrand::Rng;
use warpweft_viz::*;

use crate::ways::*;

on_every_path!(
    each_column_keeps_its_first_last_least_and_greatest,
    a_segment_is_inked_by_its_distance,
    a_deep_zoom_between_two_samples_shows_the_line,
    the_reduced_line_looks_like_the_whole_one,
    a_path_is_joined_in_order_across_chunks,
    a_lone_sample_is_a_dot,
);

fn each_column_keeps_its_first_last_least_and_greatest(way: Way) -> Result<()> {
    let mut rng = Rng::with_seed(6);
    // Columns hold from no samples to many tiles of them.
    let mut x: Vec<f64> = (0..300_000)
        .map(|_| (rng.f64().powi(6) * 1100.0).floor() / 10.0 - 4.95)
        .filter(|x| !(40.0..45.0).contains(x))
        .collect();
    x.sort_by(f64::total_cmp);
    let mut y: Vec<f64> = x
        .iter()
        .map(|_| if rng.u32(..9000) == 0 { f64::NAN } else { f64::from(rng.f32() - 0.001) })
        .collect();
    for scale in [AxisScale::Linear, AxisScale::Log] {
        let is_valid = |y: &f64| y.is_finite() && (scale == AxisScale::Linear || *y > 0.0);
        let mut columns = vec![Vec::new(); 100];
        x.iter()
            .zip(&y)
            .filter(|(x, y)| (0.0..100.0).contains(*x) && is_valid(y))
            .for_each(|(x, y)| columns[*x as usize].push(*y));
        let numbers = |ys: &Vec<f64>| {
            let [first, last] = [ys.first(), ys.last()].map(|y| y.copied().unwrap_or(f64::NAN));
            [first, last, reduced(Reduce::Min, ys), reduced(Reduce::Max, ys)]
        };
        let expected: Vec<f64> =
            (0..4).flat_map(|row| columns.iter().map(move |ys| numbers(ys)[row])).collect();
        let (both, singles) = ([&x[..], &y], y.iter().map(|&y| y as f32).collect::<Vec<_>>());
        let stream = ragged(&both);
        let held = Line::new(way.resident(&singles)).x(way.resident(&x));
        for line in [Line::new(&y).x(&x), Line::new(stream.column(1)).x(stream.column(0)), held] {
            let image = way.bare(line.x_limits(0.0, 100.0).y_scale(scale), 100, 20)?;
            assert_close(image.report().grid().unwrap().values(), &expected, 0.0, scale);
            assert_eq!(
                image.report().panels[0].layers[0].masked,
                Some(y.iter().filter(|y| !is_valid(y)).count() as u64)
            );
        }
        drop(stream);
        // The second round has x falling.
        x.reverse();
        y.reverse();
    }
    Ok(())
}

/// Holds a black line of width 3 to the distance from each pixel to the segments between `points`, in pixels.
#[track_caller]
fn assert_follows(image: &Image, points: &[[f64; 2]], tolerance: f64) {
    for (column, row) in
        (0..image.width()).flat_map(|column| (0..image.height()).map(move |row| (column, row)))
    {
        let distance = |ends: &[[f64; 2]]| {
            let ([x, y], [dx, dy]) = (
                [f64::from(column) + 0.5 - ends[0][0], f64::from(row) + 0.5 - ends[0][1]],
                [0, 1].map(|axis| ends[1][axis] - ends[0][axis]),
            );
            let along = ((x * dx + y * dy) / (dx * dx + dy * dy).max(1e-30)).clamp(0.0, 1.0);
            (x - along * dx).hypot(y - along * dy)
        };
        let covered = (2.0 - points.windows(2).map(distance).fold(f64::MAX, f64::min)).clamp(0.0, 1.0);
        let found = 1.0 - f64::from(image.pixel(column, row).unwrap().r) / 255.0;
        assert!((found - covered).abs() <= tolerance, "{found} at ({column}, {row}), not {covered}");
    }
}

fn black<'a>(x: impl Into<Data<'a>>, y: impl Into<Data<'a>>) -> Line<'a> {
    Line::new(y).x(x).color(Color::BLACK).line_width(3.0).x_limits(0.0, 60.0).y_limits(40.0, 0.0)
}

fn a_segment_is_inked_by_its_distance(way: Way) -> Result<()> {
    let points = [[-30.0, 5.0], [10.2, 20.7], [12.9, 3.1], [30.5, 33.3], [41.0, 33.3], [900.0, -700.0]];
    let [x, y] = [0, 1].map(|axis| points.map(|point| point[axis]));
    assert_follows(&way.bare(black(&x, &y), 60, 40)?, &points, 0.01);
    Ok(())
}

fn a_deep_zoom_between_two_samples_shows_the_line(way: Way) -> Result<()> {
    let step = 2f64.powi(-45);
    let line =
        black(&[0.0, 2.0], &[0.0, 1.0]).x_limits(1.0, 1.0 + 60.0 * step).y_limits(0.5 + 40.0 * step, 0.5);
    assert_follows(&way.bare(line, 60, 40)?, &[[-20.0, -10.0], [100.0, 50.0]], 0.02);
    Ok(())
}

fn the_reduced_line_looks_like_the_whole_one(way: Way) -> Result<()> {
    let mut rng = Rng::with_seed(7);
    let points: Vec<[f64; 2]> = (0..900)
        .map(|step| f64::from(step) / 15.0)
        .map(|x| [x, 20.0 + 12.0 * (x / 5.0).sin() + 3.0 * rng.f64()])
        .collect();
    let [x, y] = [0, 1].map(|axis| points.iter().map(|point| point[axis]).collect::<Vec<_>>());
    // An extreme may be drawn up to half a pixel to the side.
    assert_follows(&way.bare(black(&x, &y), 60, 40)?, &points, 0.55);
    Ok(())
}

fn a_path_is_joined_in_order_across_chunks(way: Way) -> Result<()> {
    let mut rng = Rng::with_seed(8);
    let points: Vec<[f64; 2]> = (0..14).map(|_| [70.0 * rng.f64() - 5.0, 50.0 * rng.f64() - 5.0]).collect();
    let [x, y] = [0, 1].map(|axis| points.iter().map(|point| point[axis]).collect::<Vec<_>>());
    let columns = [&x[..], &y];
    let stream = ragged(&columns);
    assert_follows(&way.bare(black(&x, &y), 60, 40)?, &points, 0.01);
    assert_follows(&way.bare(black(stream.column(0), stream.column(1)), 60, 40)?, &points, 0.01);
    Ok(())
}

fn a_lone_sample_is_a_dot(way: Way) -> Result<()> {
    let (ring, point) = ([[20.3, 9.6], [21.175, 11.1], [19.425, 11.1], [20.3, 9.6]], [[20.3, 10.6]; 4]);
    for (x, path) in [([5.0, 20.3, 50.0], ring), ([f64::NAN, 20.3, 5.0], point)] {
        let image = way.bare(black(&x, &[f64::NAN, 10.6, f64::INFINITY]), 60, 40)?;
        assert_follows(&image, &path, 0.01);
        assert_eq!(image.report().panels[0].layers[0].masked, Some(2));
    }
    Ok(())
}
