//! Colour scales.

use warpweft_viz::*;

use crate::ways::*;

on_every_path!(
    scales_are_matplotlibs,
    equalising_uses_each_colour_equally,
    extreme_ranges_keep_their_gradient,
    layers_blend
);

const MISSING: Color = Color::rgb(255, 0, 0);

/// The number of each value's colour, or NaN for the missing one.
fn steps(way: Way, values: &[f64], scale: ColorScale, limits: [Option<f64>; 2]) -> Result<Vec<f64>> {
    let plot = Heatmap::new(values, 1, values.len()).colormap(greys()).missing_color(MISSING);
    let image =
        way.bare(plot.color_scale(scale).color_limits(limits[0], limits[1]), values.len() as u32, 1)?;
    let step = |color: Color| if color == MISSING { f64::NAN } else { color.r.into() };
    Ok((0..image.width()).map(|column| step(image.pixel(column, 0).unwrap())).collect())
}

fn scales_are_matplotlibs(way: Way) -> Result<()> {
    let cases = [
        ("linear", ColorScale::Linear, [None; 2]),
        ("clipped", ColorScale::Linear, [Some(-5.0), Some(20.0)]),
        ("log", ColorScale::Log, [None; 2]),
        ("symlog", ColorScale::SymLog(0.5), [None; 2]),
        ("centred", ColorScale::Diverging(2.0), [None; 2]),
        ("two_slopes", ColorScale::Diverging(2.0), [Some(-10.0), Some(100.0)]),
    ];
    for (name, scale, limits) in cases {
        assert_close(
            &steps(way, &reference("/scales/values"), scale, limits)?,
            &reference(&format!("/scales/{name}")),
            0.0,
            name,
        );
    }
    Ok(())
}

fn equalising_uses_each_colour_equally(way: Way) -> Result<()> {
    let values: Vec<f64> =
        (0..=2560).map(|rank| f64::from(rank * 7 % 2561).powi(9)).chain([f64::NAN]).collect();
    let found = steps(way, &values, ColorScale::Equalized, [None; 2])?;
    for color in 0..256 {
        let uses = found.iter().filter(|&&step| step == f64::from(color)).count();
        assert!((10..=11).contains(&uses), "colour {color} is used {uses} times");
    }
    assert!(found[2561].is_nan());
    // A background of zeros takes no colours from the rest.
    let sparse: Vec<f64> = std::iter::repeat_n(0.0, 500).chain([1.0, 2.0, 5.0, 1e9]).collect();
    assert_eq!(
        steps(way, &sparse, ColorScale::Equalized, [None; 2])?[499..],
        [0.0, 64.0, 128.0, 192.0, 255.0]
    );
    Ok(())
}

fn extreme_ranges_keep_their_gradient(way: Way) -> Result<()> {
    let (tiny, far) = (f64::from_bits(1), f64::MAX);
    let cases = [
        ([1.7e12, 1.7e12 + 0.3, 1.7e12 + 1.0], ColorScale::Linear),
        ([-far, -0.4 * far, far], ColorScale::Linear),
        ([0.0, 3.0 * tiny, 10.0 * tiny], ColorScale::Linear),
        ([1e-300, 1e-120, 1e300], ColorScale::Log),
        ([1.0, 1.0 + 3e-12, 1.0 + 1e-11], ColorScale::Log),
        ([1e6, 1e6 + 3e-6, 1e6 + 1e-5], ColorScale::SymLog(1.0)),
        ([0.0, 3e-200, 1e-199], ColorScale::SymLog(1.0)),
        ([-far, -0.4 * far, far], ColorScale::Diverging(0.0)),
    ];
    for (values, scale) in cases {
        assert_eq!(steps(way, &values, scale, [None; 2])?, [0.0, 76.0, 255.0], "{values:?}");
    }
    Ok(())
}

fn layers_blend(way: Way) -> Result<()> {
    let solid = |color| Heatmap::new(&[1.0], 1, 1).colormap(Colormap::from_colors(&[color]).unwrap());
    let image = way.bare(
        solid(Color::rgb(200, 0, 0)).build().layer(solid(Color::rgb(0, 0, 100)).opacity(0.25)),
        1,
        1,
    )?;
    assert_eq!(image.pixel(0, 0), Some(Color::rgb(150, 0, 25)));
    let image = way.bare(solid(Color::rgb(9, 99, 199)).opacity(0.2).background(Color::TRANSPARENT), 1, 1)?;
    assert_eq!(image.pixel(0, 0), Some(Color::rgba(9, 99, 199, 51)));
    Ok(())
}
