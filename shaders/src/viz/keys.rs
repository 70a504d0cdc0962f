//! The stored keys of plots, which hold no sizes and so are all sound.

use crate::keys::{Rebuilt, parse};

pub(crate) fn rebuild(family: &str, key: &str) -> Rebuilt {
    macro_rules! one_of {
        ($($shader:ident),*) => { None$(.or_else(|| parse(family, key, |_: &super::$shader| true)))* };
    }
    one_of!(
        Survey, Extent, Cells, Tally, Settle, Strips, Links, Path, Strokes, Contours, Quantiles, Shade, Dots,
        Marks, Ink
    )
}
