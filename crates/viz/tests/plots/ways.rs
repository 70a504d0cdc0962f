//! The devices that the tests share, and what they all do with a figure.

use std::sync::LazyLock;

use serde_json::Value;
use warpweft_runtime::{GpuConfig, Profile};
use warpweft_viz::*;

pub(crate) static GPU: LazyLock<Gpu> = LazyLock::new(|| open(GpuConfig::new()));

/// With bindings and grids so small that little data needs chunks, and folds the grid.
pub(crate) static BASELINE: LazyLock<Gpu> = LazyLock::new(|| {
    open(GpuConfig::new().profile(Profile::Baseline).checks(true).max_groups(64).max_binding_bytes(1 << 20))
});

pub(crate) fn open(config: GpuConfig) -> Gpu {
    config.adapter(0).open().expect("these tests need an adapter; a software driver will do")
}

#[derive(Clone, Copy)]
pub(crate) struct Way(pub(crate) Option<&'static Gpu>);

impl Way {
    /// Renders on this path and no other, with grids.
    pub(crate) fn render<'a>(self, figure: impl Into<Figure<'a>>) -> Result<Image> {
        let image = figure.into().gpu(self.0).fallback(false).keep_grids(true).render()?;
        assert_eq!(image.report().gpu.is_some(), self.0.is_some());
        Ok(image)
    }

    pub(crate) fn bare<'a>(self, figure: impl Into<Figure<'a>>, width: u32, height: u32) -> Result<Image> {
        self.render(figure.into().bare(true).size(width, height))
    }

    pub(crate) fn grid<'a>(self, figure: impl Into<Figure<'a>>, width: u32, height: u32) -> Result<Vec<f64>> {
        Ok(self.bare(figure, width, height)?.report().grid().unwrap().values().to_vec())
    }

    /// `values` as a buffer that only this path's device has.
    pub(crate) fn resident<T: Number>(self, values: &[T]) -> Buffer<T> {
        self.0.map_or_else(|| values.to_vec().into(), |gpu| Buffer::upload(gpu, values).unwrap())
    }
}

/// Makes three tests of each function of a [`Way`].
macro_rules! on_every_path {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use crate::ways::{BASELINE, GPU, Way};

            #[test]
            fn cpu() -> warpweft_viz::Result<()> {
                super::$test(Way(None))
            }

            #[test]
            fn gpu() -> warpweft_viz::Result<()> {
                super::$test(Way(Some(&GPU)))
            }

            #[test]
            fn baseline() -> warpweft_viz::Result<()> {
                super::$test(Way(Some(&BASELINE)))
            }
        }
    )*};
}
pub(crate) use on_every_path;

/// A list in `fixtures/reference.json`, with NaN for null.
pub(crate) fn reference(pointer: &str) -> Vec<f64> {
    static ALL: LazyLock<Value> =
        LazyLock::new(|| serde_json::from_str(include_str!("../fixtures/reference.json")).unwrap());
    let list = ALL.pointer(pointer).unwrap().as_array().unwrap();
    list.iter().map(|value| value.as_f64().unwrap_or(f64::NAN)).collect()
}

/// Equal to within `tolerance` of the expected value, or both NaN.
#[track_caller]
pub(crate) fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, what: impl std::fmt::Debug) {
    assert_eq!(found.len(), expected.len(), "{what:?}");
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        let agrees =
            (found - expected).abs() <= tolerance * expected.abs() || (found.is_nan() && expected.is_nan());
        assert!(agrees, "{what:?}: element {index} is {found:?}, not {expected:?}");
    }
}

/// A map whose colour number `n` is the grey `n`.
pub(crate) fn greys() -> Colormap {
    Colormap::from_colors(&[Color::BLACK, Color::WHITE]).unwrap()
}

pub(crate) const REDUCTIONS: [Reduce; 6] =
    [Reduce::Count, Reduce::Sum, Reduce::Mean, Reduce::Min, Reduce::Max, Reduce::Magnitude];

/// What a grid holds for `values`, by the plainest arithmetic.
pub(crate) fn reduced(reduce: Reduce, values: &[f64]) -> f64 {
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    let picked = match reduce {
        Reduce::Count => Some(finite().count() as f64),
        Reduce::Sum => finite().reduce(|a, b| a + b),
        Reduce::Mean => Some(finite().sum::<f64>() / finite().count() as f64),
        Reduce::Min => finite().reduce(f64::min),
        Reduce::Max => finite().reduce(f64::max),
        _ => finite().max_by(|a, b| a.abs().total_cmp(&b.abs()).then(a.total_cmp(b))),
    };
    picked.unwrap_or(f64::NAN)
}

/// `columns` in chunks of uneven lengths, some of them empty.
pub(crate) fn ragged<'a>(columns: &'a [&'a [f64]]) -> Stream<'a> {
    Stream::new(move |sink| {
        let (mut rng, mut start) = (fastrand::Rng::with_seed(1), 0);
        while start < columns[0].len() {
            let end = columns[0].len().min(start + rng.usize(..columns[0].len() / 3 + 2));
            sink.push(&columns.iter().map(|column| column[start..end].into()).collect::<Vec<Data>>())?;
            start = end;
        }
        Ok(())
    })
}

/// The rows of a column of pixels that are not white.
pub(crate) fn inked_rows(image: &Image, column: u32) -> Vec<u32> {
    (0..image.height()).filter(|&row| image.pixel(column, row) != Some(Color::WHITE)).collect()
}

/// The greatest difference in any byte.
pub(crate) fn difference(a: &Image, b: &Image) -> u8 {
    assert_eq!((a.width(), a.height()), (b.width(), b.height()));
    a.rgba().iter().zip(b.rgba()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}
