//! The transform between data and pixels, and the limits that data gets.

use fastrand::Rng;
use warpweft_viz::*;

#[test]
fn pixels_and_data_are_inverses_at_any_zoom() -> Result<()> {
    let mut rng = Rng::with_seed(10);
    let start = View::new(
        Axis::new(1.7e12, 1.8e12, AxisScale::Linear)?,
        Axis::new(1e9, 1e-9, AxisScale::Log)?,
        800,
        600,
    );
    assert_eq!(
        [[0.0, 0.0], [800.0, 600.0]].map(|pixel| start.to_data(pixel)),
        [[1.7e12, 1e-9], [1.8e12, 1e9]]
    );
    assert_eq!(start.to_pixel([1.75e12, 1.0]), [400.0, 300.0]);
    let mut view = start;
    for _ in 0..30 {
        let pixel = [800.0 * rng.f64(), 600.0 * rng.f64()];
        let (point, drag) = (view.to_data(pixel), [40.0 * rng.f64(), -25.0]);
        view = view.zoom(2.0, pixel).pan(drag[0], drag[1]);
        let moved = view.to_pixel(point);
        assert!(
            (0..2).all(|axis| (moved[axis] - pixel[axis] - drag[axis]).abs() < 0.01),
            "{moved:?} {pixel:?}"
        );
    }
    let [left, right] = view.x().limits();
    assert!(((right - left) * 2f64.powi(30) / 1e11 - 1.0).abs() < 1e-4);
    Ok(())
}

#[test]
fn zooming_stops_where_doubles_do() -> Result<()> {
    let axis = Axis::new(1.0, 2.0, AxisScale::Linear)?;
    for factor in [7.0, 1e-30, 0.0, -1.0, f64::NAN, f64::INFINITY] {
        let view = (0..400).fold(View::new(axis, axis, 100, 100), |view, _| view.zoom(factor, [30.0, 70.0]));
        let image =
            Line::new(&[1.0, 1.3, 2.0]).x(&[1.0, 1.3, 2.0]).view(&view).size(300, 200).build().render()?;
        assert_eq!(image.report().view().x(), view.x());
    }
    Ok(())
}

#[test]
fn limits_come_from_all_layers_unless_given() -> Result<()> {
    let limits = |figure: Figure| {
        figure.render().map(|image| [image.report().view().x().limits(), image.report().view().y().limits()])
    };
    let both = Scatter::new(&[0, 10], &[0, 5]).build().layer(Scatter::new(&[25], &[-20]));
    assert_eq!(limits(both.clone())?, [[-1.0, 26.0], [-21.0, 6.0]]);
    assert_eq!(limits(both.clone().bare(true))?, [[0.0, 25.0], [-20.0, 5.0]]);
    assert_eq!(limits(both.x_limits(3.0, None).y_limits(100.0, None))?, [[3.0, 26.0], [100.0, 110.0]]);
    // A matrix wants no padding, and its first row on top.
    assert_eq!(
        limits(Heatmap::new(&[0; 6], 2, 3).build().layer(Scatter::new(&[2], &[1])))?,
        [[-0.5, 2.5], [1.5, -0.5]]
    );
    Ok(())
}

#[test]
fn subplots_line_up_and_margins_hold_a_view_still() -> Result<()> {
    let plots = [
        Line::new(&[0.0, 1.0]).title("a"),
        Line::new(&[1.0, 2.0]),
        Line::new(&[-1e5, 1e5]).y_label("b"),
        Line::new(&[3.0]),
    ];
    let image = Figure::grid(2, 2, plots).render()?;
    let views: Vec<View> = image.report().panels.iter().map(|panel| panel.view).collect();
    assert_eq!((views[0].corner()[0], views[0].width()), (views[2].corner()[0], views[2].width()));
    assert_eq!((views[0].corner()[1], views[0].height()), (views[1].corner()[1], views[1].height()));

    for (top, scale) in [(1.0, 1), (54321.0, 1), (1.0, 2)] {
        let figure =
            Figure::new().y_limits(0.0, top).margins(70.0, 20.0, 30.0, 50.0).pixel_scale(scale as f32);
        let view = figure.render()?.report().view();
        assert_eq!(
            (view.corner(), view.width(), view.height()),
            ([70 * scale, 20 * scale], 700 * scale, 530 * scale)
        );
    }
    let square = Heatmap::new(&[0; 200], 10, 20).build().render()?.report().view();
    assert!(square.width().abs_diff(2 * square.height()) <= 1);
    Ok(())
}
