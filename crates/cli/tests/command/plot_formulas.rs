//! `warpweft plot field`, `shape` and `curve`.

use std::f64::consts::FRAC_PI_2;

use crate::plot::{Desk, assert_close};

/// `value` at the centre of each pixel of a picture from 0 to 1, top row first.
fn at_centres([width, height]: [u32; 2], value: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    let centre = |pixel: u32, len: u32| (f64::from(pixel) + 0.5) / f64::from(len);
    (0..width * height).map(|at| value(centre(at % width, width), 1.0 - centre(at / width, height))).collect()
}

#[test]
fn a_field_is_sampled_at_the_centres_of_pixels() {
    let desk = Desk::new();
    let expected = at_centres([7, 5], |u, v| -(4.0 * u - 1.0).powi(2) + 3.0 * (2.0 * v - 1.0));
    for device in ["cpu", "gpu"] {
        let (shape, grid) =
            desk.grid(&format!("field '-x^2 + k y' --set k=3 --xlim ,3 --bare --size 7x5 --device {device}"));
        assert_eq!(shape, [5, 7]);
        assert_close(&grid, &expected, 1e-5);
    }
    assert_eq!(desk.grid("field -x --bare --size 2x1").1, [0.5, -0.5]);
    assert_eq!(desk.grid("field 7 --bare --size 2x1").1, [7.0, 7.0]);
    assert_close(&desk.grid("field x --where x>0 --bare --size 2x1").1, &[f64::NAN, 0.5], 0.0);
}

#[test]
fn a_field_is_right_on_log_axes_and_in_a_deep_zoom() {
    let desk = Desk::new();
    for device in ["cpu", "gpu"] {
        let grid = |line: &str| desk.grid(&format!("field {line} --bare --size 4x2 --device {device}")).1;
        let logs = grid("'log10(x) + y' --log x --xlim 1,1e4 --ylim 0,1");
        assert_close(&logs, &at_centres([4, 2], |u, v| 4.0 * u + v), 1e-6);
        let magnified = grid("'(x - 1) * 1e10' --xlim 1,1.0000000001");
        assert_close(&magnified, &at_centres([4, 2], |u, _| u), 1e-5);
        let tiny = grid("'x + 1e-10 y' --xlim 1,1.0000000001 --ylim 0,1");
        assert_close(&tiny, &at_centres([4, 2], |u, v| 1.0 + 1e-10 * (u + v)), 1e-15);
        assert_close(&grid("'1e200 x' --xlim 0,1"), &at_centres([4, 2], |u, _| 1e200 * u), 1e186);
    }
}

#[test]
fn a_shape_is_one_inside_and_zero_outside() {
    let disc = "a var-x\nb var-y\nc const 0.25\nd sub b c\ne square a\nf square d\ng add e f\nr const 0.49\nh sub g r\n";
    let desk = Desk::new().with("disc.vm", disc);
    let expected = at_centres([20, 10], |u, v| f64::from((2.0 * u - 1.0).hypot(2.0 * v - 1.25) < 0.7));
    for shape in [
        "disc.vm",
        "'hypot(x, y - 0.25) - r' --set r=0.7 --device gpu",
        "'x^2 + (y - 0.25)^2 < 0.49'",
        "'x^2 + (y - 0.25)^2 + z^2 - 1.49' --set z=1",
    ] {
        assert_eq!(
            desk.grid(&format!("shape {shape} --bare --size 20x10")),
            (vec![10, 20], expected.clone())
        );
    }
}

/// The first and last row, and column, in which a solid shows in a picture of 60 by 60.
fn outline(line: &str) -> [[usize; 2]; 2] {
    let (_, depths) = Desk::new().grid(&format!("shape {line} --bare --size 60x60"));
    let hits = || (0..depths.len()).filter(|&at| depths[at].is_finite());
    [|at| at / 60, |at| at % 60]
        .map(|place| [hits().map(place).min().unwrap(), hits().map(place).max().unwrap()])
}

#[test]
fn a_solid_is_framed_turned_and_cut() {
    for ball in ["'x^2 + y^2 + z^2 - 0.01'", "'(x - 20)^2 + y^2 + z^2 < 100'"] {
        let sides = outline(ball);
        assert!(
            sides.iter().all(|&[first, last]| (1..12).contains(&first) && (48..59).contains(&last)),
            "{sides:?}"
        );
    }
    let spans = |line: &str| outline(line).map(|[first, last]| last - first);
    let [tall, wide] = spans("'hypot(x, y) - 0.2 + 1e-9 z' --turn 0,0");
    assert!(tall > 3 * wide && tall < 59, "{tall} by {wide}");
    let [tall, wide] = spans("'hypot(x, y) - 0.2 + 1e-9 z' --turn 0,90");
    assert!(tall.abs_diff(wide) <= 1, "{tall} by {wide}");
    let [tall, wide] = spans("'x^2 + y^2 + z^2 < 1' --zlim -0.1,0.1 --turn -90,0");
    assert!(wide > 5 * tall, "{tall} by {wide}");
}

#[test]
fn a_curve_is_where_its_equation_holds() {
    let desk = Desk::new();
    let (_, distances) = desk.grid("curve 'x^2 + y^2 = 1' --xlim -2,2 --ylim -2,2 --bare --size 80x80");
    let exact = at_centres([80, 80], |u, v| 20.0 * ((4.0 * u - 2.0).hypot(4.0 * v - 2.0) - 1.0).abs());
    let capped = |all: Vec<f64>| all.into_iter().map(|distance| distance.min(1.0)).collect::<Vec<_>>();
    assert_close(&capped(distances), &capped(exact), 0.05);
    let [graph, equation] =
        ["-sin(x)", "'y = -sin(x)'"].map(|text| desk.grid(&format!("curve {text} --bare --size 30x30")).1);
    assert_close(&graph, &equation, 1e-3);
}

#[test]
fn a_curve_does_not_cross_a_pole_or_a_jump() {
    let desk = Desk::new();
    for (equation, [x, y], [on_x, on_y]) in
        [("tan(x)", [FRAC_PI_2, 0.5], [1.0, 1.557]), ("floor(x)", [1.0, 0.5], [1.5, 1.0])]
    {
        let picture =
            desk.png(&format!("curve 'y = {equation}' --xlim 0,2 --ylim 0,2 --bare --size 100x100"));
        let is_blank = |x: f64, y: f64| {
            picture.pixels[(99 - (y * 50.0) as usize) * 100 + (x * 50.0) as usize] == [255; 3]
        };
        assert!(is_blank(x, y) && !is_blank(on_x, on_y), "{equation}");
    }
}

#[test]
fn an_empty_picture_is_explained() {
    let desk = Desk::new();
    for (line, is_empty) in
        [("curve y=20+x", true), ("curve y=x", false), ("shape hypot(x-5,y)-1", true), ("shape x", false)]
    {
        assert_eq!(
            desk.run(&format!("{line} -o out.png")).contains("in view; try --xlim"),
            is_empty,
            "{line}"
        );
    }
}
