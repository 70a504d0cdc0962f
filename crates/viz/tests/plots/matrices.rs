//! Heatmaps and contours: which cells a pixel shows.

use fastrand::Rng;
use warpweft_viz::*;

use crate::ways::*;

on_every_path!(
    every_cell_counts_once_in_the_pixel_of_its_centre,
    long_thin_matrices_shrink,
    an_enlarged_matrix_shows_the_cell_under_each_pixel,
    an_extent_places_it_on_any_axes,
    contours_follow_their_level,
    empty_and_unseen_matrices_draw_nothing,
);

/// The reduction of the cells in each pixel. Sides are chosen so that no centre lies on a pixel's edge.
fn expected(
    values: &[f64],
    [rows, columns]: [usize; 2],
    [height, width]: [usize; 2],
    reduce: Reduce,
) -> Vec<f64> {
    let mut pixels = vec![Vec::new(); width * height];
    for (cell, &value) in values.iter().enumerate() {
        let (row, column) = (
            (2 * (cell / columns) + 1) * height / (2 * rows),
            (2 * (cell % columns) + 1) * width / (2 * columns),
        );
        pixels[row * width + column].push(value);
    }
    pixels.iter().map(|values| reduced(reduce, values)).collect()
}

fn eighths(rng: &mut Rng, len: usize) -> Vec<f64> {
    let odd = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
    (0..len)
        .map(|_| odd.get(rng.usize(..30)).copied().unwrap_or(f64::from(rng.i32(-800..800)) / 8.0))
        .collect()
}

fn every_cell_counts_once_in_the_pixel_of_its_centre(way: Way) -> Result<()> {
    let mut rng = Rng::with_seed(4);
    for (shape @ [rows, columns], size @ [height, width]) in
        [([310, 702], [67, 131]), ([9, 14], [9, 13]), ([5, 7], [5, 7])]
    {
        let values = eighths(&mut rng, rows * columns);
        let all = [&values[..]];
        let sources: [Data; 3] = [(&values).into(), ragged(&all).column(0), way.resident(&values).into()];
        for (index, reduce) in REDUCTIONS.into_iter().enumerate() {
            for data in sources.iter().cycle().skip(index).take(2).cloned() {
                let found =
                    way.grid(Heatmap::new(data, rows, columns).reduce(reduce), width as u32, height as u32)?;
                assert_close(&found, &expected(&values, shape, size, reduce), 0.0, (shape, reduce));
            }
        }
    }
    Ok(())
}

fn long_thin_matrices_shrink(way: Way) -> Result<()> {
    let values = eighths(&mut Rng::with_seed(5), 200_000);
    for (shape @ [rows, columns], size @ [height, width]) in
        [([2, 100_000], [1, 3]), ([100_000, 2], [3, 1]), ([400, 500], [1, 1])]
    {
        let found =
            way.grid(Heatmap::new(&values, rows, columns).reduce(Reduce::Sum), width as u32, height as u32)?;
        assert_close(&found, &expected(&values, shape, size, Reduce::Sum), 0.0, shape);
    }
    Ok(())
}

fn an_enlarged_matrix_shows_the_cell_under_each_pixel(way: Way) -> Result<()> {
    let plot = Heatmap::new(&[1, 2, 3, 4, 5, 6], 2, 3);
    let [top, bottom] = [[1.0, 1.0, 2.0, 2.0, 3.0, 3.0], [4.0, 4.0, 5.0, 5.0, 6.0, 6.0]];
    assert_eq!(way.grid(plot.clone(), 6, 4)?, [top, top, bottom, bottom].concat());
    assert_eq!(way.grid(plot.clone().rows_upward(true), 6, 2)?, [bottom, top].concat());
    // Deep within the corner of four cells.
    let corner = plot.x_limits(1.5 - 1e-9, 1.5 + 1e-9).y_limits(0.5 + 1e-9, 0.5 - 1e-9);
    assert_eq!(way.grid(corner, 4, 2)?, [2.0, 2.0, 3.0, 3.0, 5.0, 5.0, 6.0, 6.0]);
    Ok(())
}

fn an_extent_places_it_on_any_axes(way: Way) -> Result<()> {
    let plot = Heatmap::new(&[1, 2, 3], 1, 3).extent(10.0, 40.0, 0.0, 1.0);
    let nan = f64::NAN;
    assert_close(
        &way.grid(plot.clone().x_limits(50.0, 0.0), 5, 1)?,
        &[nan, 3.0, 2.0, 1.0, nan],
        0.0,
        "reversed",
    );
    // The pixels end at 20, 40 and 80, and the cells' centres are 15, 25 and 35.
    assert_close(
        &way.grid(plot.x_limits(10.0, 80.0).x_scale(AxisScale::Log), 3, 1)?,
        &[1.0, 2.5, nan],
        0.0,
        "log",
    );
    Ok(())
}

fn contours_follow_their_level(way: Way) -> Result<()> {
    for side in [41, 400] {
        let at = |cell: usize| (2 * cell + 1) as f64 / side as f64 - 1.0;
        let radii: Vec<f32> =
            (0..side * side).map(|cell| at(cell % side).hypot(at(cell / side)) as f32).collect();
        let plot = Contours::new(&radii, side, side).levels([0.8, 0.4]).color(Color::BLACK).line_width(2.0);
        let image = way.bare(plot, 200, 200)?;
        assert_eq!(image.report().panels[0].layers[0].levels, [0.4, 0.8]);
        for (column, row) in (0..200).flat_map(|column| (0..200).map(move |row| (column, row))) {
            let radius = (f64::from(column) - 99.5).hypot(f64::from(row) - 99.5);
            let covered = (1.5 - (radius - 40.0).abs().min((radius - 80.0).abs())).clamp(0.0, 1.0);
            let found = 1.0 - f64::from(image.pixel(column, row).unwrap().r) / 255.0;
            assert!((found - covered).abs() < 0.2, "{side}: {found} at ({column}, {row}), not {covered}");
        }
    }
    let image = way.bare(Heatmap::new(&[0.0, 10.3], 1, 2).contours(5), 4, 4)?;
    assert_eq!(image.report().panels[0].layers[0].levels, [2.0, 4.0, 6.0, 8.0, 10.0]);
    let red = Color::rgb(255, 0, 0);
    let image =
        way.bare(Heatmap::new(&[0.0, 1.0, 0.0, 1.0], 2, 2).contours([0.5]).contour_style(red, 6.0), 40, 40)?;
    assert_eq!(
        [14, 18, 21, 25].map(|column| image.pixel(column, 20) == Some(red)),
        [false, true, true, false]
    );
    Ok(())
}

fn empty_and_unseen_matrices_draw_nothing(way: Way) -> Result<()> {
    let none: [f32; 0] = [];
    for plot in [
        Heatmap::new(&none, 0, 0),
        Heatmap::new(&none, 0, 5),
        Heatmap::new(&[1.0; 4], 2, 2).x_limits(5.0, 6.0),
    ] {
        let image = way.bare(plot.clone().contours(3).color_scale(ColorScale::Equalized), 6, 6)?;
        assert!(image.rgba().iter().all(|&byte| byte == 255));
        assert_eq!(way.render(plot.size(300, 200))?.report().panels[0].layers[0].color_range, None);
    }
    Ok(())
}
