//! The values of the command's options. It is no library, so their parsers are compiled here again.

#[path = "../../../crates/cli/src/plot/dates.rs"]
mod dates;
#[path = "../../../crates/cli/src/plot/values.rs"]
#[allow(dead_code, reason = "only its parsers are wanted")]
mod values;

use crate::{Outcome, Target, texts};

pub(crate) const TARGETS: &[Target] = &[
    Target {
        name: "options",
        run: options,
        seeds: || {
            texts(&["-2pi,1e3", "2024-03-01,", "800x600", "30,25", "64", "mean", "symlog=0.5", "1,2.5,"])
        },
    },
    Target {
        name: "where",
        run: |bytes| dates::replace_in(str::from_utf8(bytes)?, None).map(drop),
        seeds: || texts(&["time >= 2024-03-01 and time < \"2024-03-01 12:30\" or `a'b` > '1 Feb 2024'"]),
    },
];

fn options(bytes: &[u8]) -> Outcome {
    let text = str::from_utf8(bytes)?;
    let taken = [
        values::limits(text).is_ok(),
        values::angles(text).is_ok(),
        values::size(text).is_ok(),
        values::shape(text).is_ok(),
        values::bins(text).is_ok(),
        values::reduce(text).is_ok(),
        values::color_scale(text).is_ok(),
        values::levels(text).is_ok(),
    ];
    anyhow::ensure!(taken.contains(&true));
    Ok(())
}
