//! The options of `warpweft plot` that change how a picture looks, and where it is drawn.

use crate::plot::{Desk, doubles, says};

/// A desk whose `m.npy` is one row of `values`.
fn row(values: &[f64]) -> Desk {
    Desk::new().with_array("m.npy", &doubles(&[1, values.len()], values.iter().copied()))
}

#[test]
fn colour_scales_and_limits_place_values_on_the_map() {
    for (values, options, greys) in [
        ([0.0, 128.0, 255.0], "", [0, 128, 255]),
        ([0.0, 1.0, 9.0], "--clim -1,3", [64, 128, 255]),
        ([1.0, 2.0, 4.0], "--clim 0,", [64, 128, 255]),
        ([1.0, 10.0, 10_000.0], "--log color", [0, 64, 255]),
        ([1.0, 10.0, 10_000.0], "--cscale log", [0, 64, 255]),
        ([4.0, 5.0, 7.0], "--cscale diverging=5", [64, 128, 255]),
        ([-100.0, 0.0, 100.0], "--cscale symlog=0.1", [0, 128, 255]),
    ] {
        let picture = row(&values).png(&format!("heatmap m.npy --cmap gray --bare --size 3x1 {options}"));
        let is_right = picture.pixels.iter().zip(greys).all(|(pixel, grey)| pixel[0].abs_diff(grey) <= 1);
        assert!(is_right, "{options}: {:?}", picture.pixels);
    }
    let desk = row(&[0.0, 128.0, 255.0]);
    assert_eq!(desk.png("heatmap m.npy --cmap gray --bare --size 3x1").pixels, [[0; 3], [128; 3], [255; 3]]);
    assert_eq!(desk.png("heatmap m.npy --cmap gray_r --bare --size 3x1").pixels[0], [255; 3]);
    let ranked = row(&[0.0, 1.0, 1e9]).png("heatmap m.npy --cmap gray --cscale equalized --bare --size 3x1");
    assert!((64..192).contains(&ranked.pixels[1][0]), "{:?}", ranked.pixels);
}

#[test]
fn missing_cells_are_grey_in_a_picture_of_any_width() {
    let picture = row(&[1.0, f64::NAN, 1.0]).png("heatmap m.npy --bare --size 8193x1");
    assert_eq!(picture.size, [8193, 1]);
    for (at, &[r, g, b]) in picture.pixels.iter().enumerate() {
        assert_eq!(r == g && g == b, at / 2731 == 1, "pixel {at}");
    }
}

#[test]
fn text_stays_text_and_defaults_to_the_columns() {
    let desk = Desk::new().with("t.csv", "mass,speed,heat\n1,2,3\n4,5,6\n");
    let svg = desk.svg("scatter t.csv --color heat --title '-a < b & </svg>'");
    assert!(
        ["mass", "speed", "heat", "-a &lt; b &amp; &lt;/svg"].iter().all(|text| says(&svg, text)),
        "{svg}"
    );
    assert_eq!(svg.matches("</svg>").count(), svg.matches("<svg").count());
    let svg = desk.svg("scatter t.csv --color heat --xlabel kg --ylabel knots --clabel kelvin");
    assert!(["kg", "knots", "kelvin"].iter().all(|text| says(&svg, text)) && !svg.contains("mass"));
    assert!(says(&desk.svg("scatter t.csv --cmap magma"), "points per"));
    assert!(!desk.svg("scatter t.csv --bare").contains("<text"));
}

#[test]
fn a_log_axis_masks_zero_and_labels_a_short_range() {
    let desk = Desk::new().with("t.csv", "x,y\n0,1\n3,1\n7,1\n");
    let notes = desk.run("scatter t.csv --log x --xlim 2,8 --bare --size 2x1 --grid grid.npy");
    assert!(notes.lines().any(|line| line.starts_with("note: 1 ")), "{notes}");
    assert_eq!(desk.load("grid.npy").1, [1.0, 1.0]);
    let svg = desk.svg("scatter t.csv --log x --xlim 2,8 --ylim 100,200");
    assert!(says(&svg, "2<") && says(&svg, "4<"), "{svg}");
}

#[test]
fn theme_scale_and_contours_show() {
    let desk = row(&[0.0, 1.0]);
    let [light, dark] =
        ["", "--dark"].map(|theme| desk.png(&format!("line m.npy --pixel-scale 0.5 {theme}")));
    assert_eq!((light.size, light.pixels[0]), ([400, 300], [255; 3]));
    assert!(dark.pixels[0].iter().all(|&channel| channel < 50));
    let [plain, lined] =
        ["", "--contours -0.5,"].map(|lines| desk.png(&format!("field x --bare --size 40x9 {lines}")).pixels);
    let changed: Vec<usize> = (0..40).filter(|column| plain[160 + column] != lined[160 + column]).collect();
    assert_eq!(changed, [9, 10]);
}

#[test]
fn it_says_which_path_drew() {
    let desk = row(&[0.0, 1.0]);
    for (device, on_cpu) in [("auto", true), ("cpu", true), ("gpu", false)] {
        let notes = desk.run(&format!("heatmap m.npy -o out.png --device {device}"));
        assert!(notes.starts_with("drawn on ") && notes.contains("the CPU") == on_cpu, "{notes}");
    }
}
