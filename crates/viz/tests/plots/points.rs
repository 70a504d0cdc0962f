//! Scatters and histograms: which bin a point is in, and what a bin holds.

use fastrand::Rng;
use half::{bf16, f16};
use warpweft_viz::*;

use crate::ways::*;

on_every_path!(
    bins_are_numpys,
    histograms_are_numpys,
    any_view_bins_as_its_edges_say,
    every_reduction_of_any_source,
    sums_keep_their_digits,
    every_type_of_element,
    categories_have_a_plane_each,
    markers_are_where_the_view_says,
    integers_get_bins_of_their_own,
    a_rare_value_has_a_visible_bar,
);

fn bins_are_numpys(way: Way) -> Result<()> {
    let [x, y, values] = ["/x", "/y", "/values"].map(reference);
    let grid = |plot: Scatter| way.grid(plot.x_limits(-0.3, 1.1).y_limits(0.1, 0.8), 13, 7);
    assert_eq!(grid(Scatter::new(&x, &y))?, reference("/count"));
    let [xs, ys] = [&x, &y].map(|column| column.iter().map(|&value| value as f32).collect::<Vec<_>>());
    assert_eq!(grid(Scatter::new(&xs, &ys).markers(false))?, reference("/count_f32"));
    for (reduce, name) in [(Reduce::Mean, "/mean"), (Reduce::Min, "/min"), (Reduce::Max, "/max")] {
        assert_close(
            &grid(Scatter::new(&x, &y).values(&values).reduce(reduce))?,
            &reference(name),
            1e-12,
            name,
        );
    }
    Ok(())
}

fn histograms_are_numpys(way: Way) -> Result<()> {
    let [x, weights] = ["/x", "/values"].map(reference);
    let plot = Histogram::new(&x).bins(13).range(-0.3, 1.1);
    let image = way.bare(plot.clone(), 40, 30)?;
    assert_eq!(image.report().grid().unwrap().edges(), reference("/edges"));
    assert_eq!(image.report().grid().unwrap().values(), reference("/histogram"));
    assert_close(
        &way.grid(plot.clone().weights(&weights), 40, 30)?,
        &reference("/weighted"),
        1e-11,
        "weights",
    );
    assert_close(&way.grid(plot.density(true), 40, 30)?, &reference("/density"), 1e-14, "density");
    Ok(())
}

fn any_view_bins_as_its_edges_say(way: Way) -> Result<()> {
    let mut rng = Rng::with_seed(2);
    let epoch = 1.7e12f64;
    let linear = [
        (0.0, 1.0),
        (-7.3, 2.9),
        (epoch, epoch + 1e4),
        (1.0, 1.0 + 1e-13),
        (1000.0, 1000.01),
        (-1.5e308, 1.7e308),
        (0.0, 1e-310),
        (-3e38, 3e38),
    ];
    let log = [(2.0, 8.0), (1e-300, 1e300), (5.0, 5.0 + 1e-11), (1e-320, 1e-5)];
    let ranges = linear
        .map(|range| (range, AxisScale::Linear))
        .into_iter()
        .chain(log.map(|range| (range, AxisScale::Log)));
    for ((low, high), scale) in ranges {
        let (bins, axis) = (rng.usize(1..3000), Axis::new(low, high, scale)?);
        let count = |data: Data| {
            way.bare(
                Histogram::new(data).bins(bins).range(low, high).x_scale(scale).x_limits(low, high),
                8,
                8,
            )
        };
        let edges = count((&[low]).into())?.report().grid().unwrap().edges().to_vec();
        assert!(edges.is_sorted() && (edges[0], edges[bins]) == (low, high));
        let mut values: Vec<f64> =
            edges.iter().flat_map(|edge| [edge.next_down(), *edge, edge.next_up()]).collect();
        values.extend((0..3000).map(|_| axis.at(1.1 * rng.f64() - 0.05)).chain([
            f64::NAN,
            f64::INFINITY,
            f64::MAX,
            f64::MIN,
            0.0,
            -0.0,
        ]));
        let singles: Vec<f32> = values.iter().map(|&value| value as f32).collect();
        for (data, values) in [
            ((&singles).into(), singles.iter().map(|&value| value.into()).collect()),
            (values.clone().into(), values),
        ] {
            let mut expected = vec![0.0; bins];
            for value in values.iter().filter(|value| (low..=high).contains(*value)) {
                expected[edges[1..bins].partition_point(|edge| edge <= value)] += 1.0;
            }
            let masked = values
                .iter()
                .filter(|value| !value.is_finite() || (scale == AxisScale::Log && **value <= 0.0))
                .count();
            let image = count(data)?;
            assert_close(image.report().grid().unwrap().values(), &expected, 0.0, (low, high, bins));
            assert_eq!(image.report().panels[0].layers[0].masked, Some(masked as u64));
        }
    }
    Ok(())
}

fn every_reduction_of_any_source(way: Way) -> Result<()> {
    let mut rng = Rng::with_seed(3);
    // More than the baseline's binding holds. Eighths add exactly in any order.
    let mut column =
        |cells: u32| (0..150_000).map(|_| f64::from(rng.u32(..cells * 8)) / 8.0 + 0.0625).collect::<Vec<_>>();
    let (x, y) = (column(12), column(5));
    let values: Vec<f64> =
        column(200).iter().map(|value| if *value < 2.0 { f64::NAN } else { value - 101.0 }).collect();
    let mut cells = vec![Vec::new(); 55];
    for ((x, y), value) in x.iter().zip(&y).zip(&values).filter(|((x, _), _)| **x < 11.0) {
        // x runs leftwards and y downwards.
        cells[*y as usize * 11 + 10 - *x as usize].push(*value);
    }
    let columns = [&x[..], &y, &values];
    let (stream, held) = (
        ragged(&columns),
        columns.map(|column| way.resident(&[&[0.0; 3], column].concat()).slice(3..).unwrap()),
    );
    let sources: [[Data; 3]; 3] =
        [columns.map(Data::from), [0, 1, 2].map(|index| stream.column(index)), held.map(Data::from)];
    for (index, reduce) in REDUCTIONS.into_iter().enumerate() {
        let expected: Vec<f64> = cells.iter().map(|values| reduced(reduce, values)).collect();
        for [x, y, values] in sources.iter().cycle().skip(index).take(2).cloned() {
            let plot =
                Scatter::new(x, y).values(values).reduce(reduce).x_limits(11.0, 0.0).y_limits(5.0, 0.0);
            assert_close(&way.grid(plot, 11, 5)?, &expected, 0.0, reduce);
        }
    }
    Ok(())
}

fn sums_keep_their_digits(way: Way) -> Result<()> {
    let x = [0.5, 0.5, 0.5, 1.5, 1.5, 2.5, 2.5, 3.5, 3.5, 4.5, 4.5];
    let weights = [1e15, 1.0, -1e15, 1e-300, 2e-300, 1e308, 1e308, 1.7e12 + 0.25, 1.7e12 + 0.75, -3.0, 3.0];
    let plot = Histogram::new(&x).weights(&weights).bins(5).range(0.0, 5.0);
    assert_close(
        &way.grid(plot.clone(), 8, 8)?,
        &[1.0, 1e-300 + 2e-300, f64::NAN, 3.4e12 + 1.0, 0.0],
        0.0,
        "sum",
    );
    assert_close(
        &way.grid(plot.reduce(Reduce::Magnitude), 8, 8)?,
        &[1e15, 2e-300, 1e308, 1.7e12 + 0.75, 3.0],
        0.0,
        "magnitude",
    );
    Ok(())
}

fn every_type_of_element(way: Way) -> Result<()> {
    macro_rules! check {
        ($($type:ty: $values:expr, $widen:expr;)*) => {$({
            let values: [$type; 5] = $values;
            // A slice that starts within a word.
            let held = way.resident(&[&values[..1], &values].concat()).slice(1..)?;
            for data in [Data::from(&values), held.into()] {
                assert_close(&way.grid(Heatmap::new(data, 1, 5), 5, 1)?, &values.map($widen), 0.0, stringify!($type));
            }
        })*};
        ($($type:ty),*) => {
            check!($($type: [<$type>::MIN, <$type>::MAX, 0, 1, <$type>::MAX / 3], |n| n as f64;)*)
        };
    }
    check!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
    check! {
        f16: [f16::MIN, f16::from_bits(1), f16::NAN, f16::ONE, f16::PI], f64::from;
        bf16: [bf16::MAX, bf16::from_bits(1), bf16::NAN, bf16::NEG_ONE, bf16::PI], f64::from;
        f32: [f32::MIN, f32::from_bits(3), f32::NAN, -0.0, 0.1], f64::from;
        f64: [f64::MIN, f64::from_bits(3), f64::NAN, f64::MAX, 0.1], f64::from;
    }
    Ok(())
}

fn categories_have_a_plane_each(way: Way) -> Result<()> {
    let (x, codes) =
        ([0.5, 0.5, 1.5, 1.5, 2.5, 2.5, 2.5, 2.5], [0.0, 0.0, 0.0, 1.0, 2.0, -1.0, 0.5, f64::NAN]);
    let plot =
        Scatter::new(&x, &[0.5; 8]).categories(&codes, ["a", "b"]).x_limits(0.0, 3.0).y_limits(0.0, 1.0);
    let image = way.bare(plot.markers(false).background(Color::TRANSPARENT), 3, 1)?;
    let layer = &image.report().panels[0].layers[0];
    assert_eq!(
        layer.grid.as_ref().map(|grid| (grid.shape(), grid.values())),
        Some((&[2, 1, 3][..], &[2.0, 1.0, 0.0, 0.0, 1.0, 0.0][..]))
    );
    assert_eq!(layer.masked, Some(4));
    // The palette begins with #1f77b4 and #ff7f0e.
    let expected = [Color::rgb(0x1f, 0x77, 0xb4), Color::rgb(143, 123, 97), Color::TRANSPARENT];
    assert_eq!([0, 1, 2].map(|column| image.pixel(column, 0).unwrap()), expected);
    Ok(())
}

fn markers_are_where_the_view_says(way: Way) -> Result<()> {
    let (x, y) = ([1.7e12 + 1.0, 1.7e12 + 2.0, 1.7e12 + 5.0], [1e-3, 1.0, 50.0]);
    let columns = [&x[..], &y, &[0.0, 1.0, 0.2]];
    let stream = ragged(&columns);
    let plot = Scatter::new(stream.column(0), stream.column(1))
        .values(stream.column(2))
        .colormap(greys().part(0.0, 0.8));
    let image = way.render(plot.y_scale(AxisScale::Log).size(500, 200))?;
    for (point, grey) in [([x[0], y[0]], 0), ([x[1], y[1]], 204), ([x[2], y[2]], 41)] {
        let [column, row] = image.report().view().to_pixel(point).map(|at| at as u32);
        assert!(image.pixel(column, row).unwrap().r.abs_diff(grey) <= 1, "{point:?}");
        assert_eq!(image.pixel(column + 5, row), Some(Color::WHITE));
    }
    Ok(())
}

fn integers_get_bins_of_their_own(way: Way) -> Result<()> {
    assert_eq!(way.grid(Histogram::new(&[3u8, 5, 5, 6]), 8, 8)?, [1.0, 0.0, 2.0, 1.0]);
    let counts = way.grid(Histogram::new((0..1000).collect::<Vec<i32>>()), 8, 8)?;
    assert!(counts[..counts.len() - 1].iter().all(|&count| count == counts[0]), "{counts:?}");
    Ok(())
}

fn a_rare_value_has_a_visible_bar(way: Way) -> Result<()> {
    let values: Vec<f64> = std::iter::repeat_n(0.0, 100_000).chain([0.705]).collect();
    let image = way.bare(Histogram::new(&values).bins(5000).range(0.0, 1.0), 100, 50)?;
    let heights: Vec<usize> = (0..100).map(|column| inked_rows(&image, column).len()).collect();
    assert_eq!((heights[0], heights[70], heights.iter().sum::<usize>()), (50, 1, 51));
    Ok(())
}
