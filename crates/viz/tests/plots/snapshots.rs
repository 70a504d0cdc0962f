//! The gallery in the manual is what both paths draw. `cargo xtask gallery` draws it again.

#[path = "../../examples/gallery/data.rs"]
mod data;
#[path = "../../examples/gallery/figures.rs"]
pub(crate) mod figures;

use crate::{files::decode, ways::*};

/// They are compiled in, so that the test can be carried to a machine with a GPU.
macro_rules! pictures {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("../../../../docs/gallery/", $name, ".png")).as_slice())),*]
    };
}

fn matches_the_gallery(way: Way) {
    let pictures = pictures!(
        "density",
        "heatmap",
        "markers",
        "categories",
        "lines",
        "histogram",
        "scales",
        "field",
        "curves",
        "solid",
        "subplots"
    );
    for (name, figure) in figures::ALL {
        let (size, expected) = decode(pictures.iter().find(|picture| picture.0 == *name).expect(name).1);
        let image = figure().gpu(way.0).fallback(false).render().unwrap();
        assert_eq!([image.width(), image.height()], size, "{name}");
        // A step of a colour map is a few levels. A formula, and the data's own sines, may round otherwise anywhere.
        let is_off = |(a, b): &(&[u8], &[u8])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 6);
        let off = image.rgba().chunks(4).zip(expected.chunks(4)).filter(is_off).count();
        if off > if *name == "solid" { 200 } else { 20 } {
            let drawn = std::env::temp_dir().join(format!("warpweft-{name}.png"));
            image.png().save(&drawn).unwrap();
            panic!("{off} pixels of {} differ from docs/gallery/{name}.png", drawn.display());
        }
    }
}

#[test]
fn cpu() {
    matches_the_gallery(Way(None));
}

#[test]
fn gpu() {
    matches_the_gallery(Way(Some(&GPU)));
}
