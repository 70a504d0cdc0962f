//! The values of the `--by` column.

use std::collections::HashMap;

use crate::output::note;

/// A legend with more than this cannot be read.
const MOST_SHOWN: usize = 20;
/// So that a column of identifiers or of prose takes bounded memory.
const MOST_COUNTED: usize = 1 << 16;
const MOST_BYTES: usize = 256;
const OTHER: &str = "other";

/// Gives each value a code as it is met, and counts it. Code 0 stands for those beyond the limit.
#[derive(Default)]
pub(super) struct Census {
    seen: HashMap<String, (usize, u64)>,
    is_full: bool,
}

#[derive(Default)]
pub(super) struct Categories {
    pub(super) names: Vec<String>,
    /// Whether the last name stands for all the rarer values.
    pub(super) has_other: bool,
}

impl Census {
    pub(super) fn code(&mut self, value: &str) -> f64 {
        let value = value.trim();
        let value =
            if value.is_empty() { "(missing)" } else { &value[..value.floor_char_boundary(MOST_BYTES)] };
        if let Some((code, count)) = self.seen.get_mut(value) {
            *count += 1;
            return *code as f64;
        }
        if self.seen.len() == MOST_COUNTED {
            self.is_full = true;
            return 0.0;
        }
        self.seen.insert(value.into(), (self.seen.len() + 1, 1));
        self.seen.len() as f64
    }

    /// The categories in order of their names, and for each code its category's index.
    pub(super) fn finish(self, column: &str) -> (Categories, Vec<f64>) {
        let (distinct, has_other) = (self.seen.len(), self.seen.len() > MOST_SHOWN);
        let mut kept: Vec<_> =
            self.seen.into_iter().filter(|(name, _)| !has_other || name != OTHER).collect();
        kept.sort_by_key(|&(_, (code, count))| (std::cmp::Reverse(count), code));
        kept.truncate(MOST_SHOWN);
        let number = |name: &str| name.parse().unwrap_or(f64::INFINITY);
        kept.sort_by(|(a, _), (b, _)| number(a).total_cmp(&number(b)).then_with(|| a.cmp(b)));

        let mut indices = vec![kept.len() as f64; distinct + 1];
        kept.iter().enumerate().for_each(|(index, (_, (code, _)))| indices[*code] = index as f64);
        if has_other {
            let (over, among) = if self.is_full { ("over ", " of those met first") } else { ("", "") };
            note(format_args!(
                "note: {column:?} has {over}{distinct} values; the {MOST_SHOWN} most frequent{among} are shown, and the rest as {OTHER:?}"
            ));
        }
        let names = kept.into_iter().map(|(name, _)| name).chain(has_other.then(|| OTHER.into())).collect();
        (Categories { names, has_other }, indices)
    }
}
