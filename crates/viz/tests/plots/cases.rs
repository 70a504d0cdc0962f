//! Inputs that plotting libraries are known to get wrong.

use warpweft_runtime::AdapterKind;
use warpweft_viz::*;

use crate::{snapshots::figures::curve, ways::*};

on_every_path!(
    missing_cells_take_the_missing_colour,
    next_to_no_data_gets_a_padded_view,
    a_log_axis_masks_and_counts_what_it_cannot_place,
    epoch_milliseconds_draw_as_small_numbers_do,
    no_curve_crosses_a_pole_or_a_jump,
    long_and_odd_sides_are_right,
    the_maximum_keeps_lone_cells_in_sight,
    a_line_has_gaps_only_where_data_is_missing,
    a_maps_colours_arrive_unchanged,
);

fn missing_cells_take_the_missing_colour(way: Way) -> Result<()> {
    let board: Vec<f32> =
        (0..64).map(|cell| if (cell + cell / 8) % 2 == 0 { 1.0 } else { f32::NAN }).collect();
    let image = way.bare(Heatmap::new(&board, 8, 8).missing_color(Color::BLACK), 24, 24)?;
    for (column, row) in (0..24).flat_map(|column| (0..24).map(move |row| (column, row))) {
        let expected =
            if (column / 3 + row / 3) % 2 == 0 { Colormap::default().at(0.5) } else { Color::BLACK };
        assert_eq!(image.pixel(column, row), Some(expected));
    }
    Ok(())
}

fn next_to_no_data_gets_a_padded_view(way: Way) -> Result<()> {
    let columns: [&[f64]; 7] =
        [&[], &[3.0], &[-7.5; 100], &[0.0; 100], &[f64::NAN; 4], &[f64::MAX], &[1e-320]];
    for values in columns {
        let plots: [Figure; 5] = [
            Scatter::new(values, values).into(),
            Scatter::new(values, values)
                .values(values)
                .markers(false)
                .color_scale(ColorScale::Equalized)
                .into(),
            Line::new(values).x(values).into(),
            Histogram::new(values).into(),
            Heatmap::new(values, 1, values.len()).color_scale(ColorScale::Equalized).into(),
        ];
        for (index, plot) in plots.into_iter().enumerate() {
            let image = way.render(plot.size(300, 200))?;
            let (view, value) = (image.report().view(), values.first().copied().unwrap_or(f64::NAN));
            if index < 4 && value.abs() < f64::MAX {
                assert!((0.4..0.6).contains(&view.x().share(value)), "plot {index} of {value}: {view:?}");
            }
            assert!(view.width() > 100 && view.height() > 100);
        }
    }
    Ok(())
}

fn a_log_axis_masks_and_counts_what_it_cannot_place(way: Way) -> Result<()> {
    let values = [0.0, 50.0, -2.0];
    let plots: [Figure; 4] = [
        Scatter::new(&values, &[1.0; 3]).into(),
        Scatter::new(&values, &[1.0; 3]).markers(false).into(),
        Line::new(&[1.0; 3]).x(&[-2.0, 0.0, 50.0]).into(),
        Histogram::new(&values).into(),
    ];
    for plot in plots {
        let image = way.render(plot.x_scale(AxisScale::Log).size(300, 200))?;
        let (report, [left, right]) = (image.report(), image.report().view().x().limits());
        assert_eq!(report.panels[0].layers[0].masked, Some(2));
        assert!(report.remarks[0].starts_with("2 points are left out"));
        assert!(left < 10.0 && (left * right - 2500.0).abs() < 1e-6, "{left} to {right}");
    }
    Ok(())
}

fn epoch_milliseconds_draw_as_small_numbers_do(way: Way) -> Result<()> {
    let y: Vec<f32> = (0..10_000).map(|step| (step as f32 * 0.003).powi(2).sin()).collect();
    let times: Vec<i64> = (0..10_000).map(|step| 1_700_000_000_000 + step).collect();
    let timed = Line::new(&y).x(&times).x_scale(AxisScale::Time(TimeUnit::Milliseconds));
    assert_eq!(difference(&way.bare(timed, 500, 100)?, &way.bare(Line::new(&y), 500, 100)?), 0);
    Ok(())
}

fn no_curve_crosses_a_pole_or_a_jump(way: Way) -> Result<()> {
    let inked = |equation, x: f64| {
        let image = way.bare(curve(equation).x_limits(0.0, 3.0).y_limits(-4.0, 4.0), 120, 160)?;
        Ok::<_, Error>(inked_rows(&image, (x * 40.0) as u32))
    };
    assert_eq!(inked("y = tan(x)", std::f64::consts::FRAC_PI_2)?, [0u32; 0]);
    assert!(inked("y = tan(x)", std::f64::consts::FRAC_PI_4)?.contains(&60));
    let at_the_jump = inked("y = floor(x)", 2.0)?;
    assert!(at_the_jump.contains(&40) && !at_the_jump.contains(&50), "{at_the_jump:?}");
    Ok(())
}

fn long_and_odd_sides_are_right(way: Way) -> Result<()> {
    for (width, height) in [(9001, 3), (3, 9001), (63, 65)] {
        let values: Vec<u8> = (0..width * height).map(|cell| (cell % 256) as u8).collect();
        let image =
            way.bare(Heatmap::new(&values, height, width).colormap(greys()), width as u32, height as u32)?;
        assert!(image.rgba().iter().step_by(4).eq(&values), "{width}x{height}");
    }
    Ok(())
}

fn the_maximum_keeps_lone_cells_in_sight(way: Way) -> Result<()> {
    let mut cells = vec![0u8; 1500 * 1300];
    for cell in [0, 1299, 777_777, 1_234_567, 1500 * 1300 - 1] {
        cells[cell] = 1;
    }
    let image = way.bare(Heatmap::new(&cells, 1500, 1300).reduce(Reduce::Max).colormap(greys()), 97, 61)?;
    assert_eq!(image.rgba().iter().step_by(4).filter(|&&grey| grey == 255).count(), 5);
    Ok(())
}

fn a_line_has_gaps_only_where_data_is_missing(way: Way) -> Result<()> {
    let mut y = vec![0f32; 400_000];
    y[100_000..120_000].fill(f32::NAN);
    (y[50_001], y[300_123]) = (f32::NAN, 9.0);
    let image = way.bare(Line::new(&y).line_width(1.0).y_limits(-1.0, 9.0), 200, 50)?;
    let blank: Vec<u32> = (0..200).filter(|&column| inked_rows(&image, column).is_empty()).collect();
    assert_eq!(blank, (51..59).collect::<Vec<_>>());
    assert_eq!(inked_rows(&image, 150), (0..46).collect::<Vec<_>>());
    assert!(inked_rows(&image, 140).len() <= 2);
    Ok(())
}

fn a_maps_colours_arrive_unchanged(way: Way) -> Result<()> {
    let image = way.bare(Heatmap::new(&[0, 128, 255], 1, 3).colormap(greys()), 3, 1)?;
    assert_eq!(image.pixel(1, 0), Some(Color::rgb(128, 128, 128)));
    // The ends of viridis in an image of matplotlib.
    let image = way.bare(Heatmap::new(&[0.1, 0.7], 1, 2), 2, 1)?;
    assert_eq!([0, 1].map(|column| image.pixel(column, 0).unwrap().to_string()), ["#440154", "#fde724"]);
    Ok(())
}

/// A software driver would take many minutes, so there this is the CPU's test, and a unit test has the GPU's carry.
#[test]
fn more_than_2_to_the_32_points_in_one_bin_are_counted_exactly() -> Result<()> {
    let way = Way(Some(&*GPU).filter(|gpu| gpu.info().kind != AdapterKind::Software));
    let chunk = way.resident(&vec![7u8; (1 << 22) + 1]);
    // With one thread, one of its counters must wrap.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let stream = Stream::new(|sink| Ok((0..1024).try_for_each(|_| sink.push(&[(&chunk).into()]))?));
    let counts = pool.install(|| way.grid(Histogram::new(stream.column(0)).bins(1).range(0.0, 9.0), 4, 4))?;
    assert_eq!(counts, [((1u64 << 32) + 1024) as f64]);
    Ok(())
}
