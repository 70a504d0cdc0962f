//! The manifest that the cache keeps by itself: the shaders that a program has lately used.
//!
//! Each has a credit, which a run that uses it raises and any other run lowers. So a shader that was typed in once is soon
//! forgotten, and one that a program mostly needs survives some runs without it.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use warpweft_runtime::internal::Recipe;

use crate::Manifest;

/// What a run that uses a shader adds, and the most that it can have.
const EARNED: u8 = 4;
const MOST_CREDIT: u8 = 12;

/// Runs this many seconds apart or less, such as a pool of workers, are charged as one.
const TOGETHER: u64 = 60;

const MOST_SHADERS: usize = 512;
const MOST_TEXT_BYTES: usize = 8 << 20;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Learned {
    shaders: Vec<Entry>,
    /// When the last run was charged, in Unix time.
    #[serde(default)]
    charged: u64,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    recipe: Arc<Recipe>,
    credit: u8,
}

impl Learned {
    pub(crate) fn manifest(&self) -> Manifest {
        Manifest::of(self.shaders.iter().take(MOST_SHADERS).map(|entry| entry.recipe.clone()))
    }

    /// Credits the shaders that this run has `used` since it last did, and puts them first. The first time, it is told the
    /// time `now`, and charges every shader for the run.
    pub(crate) fn credit(&mut self, used: &[Arc<Recipe>], now: Option<u64>) {
        let charge =
            now.filter(|now| now.abs_diff(self.charged) > TOGETHER).inspect(|&now| self.charged = now);
        let old = std::mem::take(&mut self.shaders);
        let left = |entry: &Entry| entry.credit.saturating_sub(charge.is_some().into());
        let mut credits: HashMap<_, _> =
            old.iter().map(|entry| (entry.recipe.identity(), left(entry))).collect();
        let mut seen = HashSet::new();
        for recipe in used.iter().filter(|recipe| seen.insert(recipe.identity())) {
            let credit =
                credits.remove(&recipe.identity()).unwrap_or(0).saturating_add(EARNED).min(MOST_CREDIT);
            self.shaders.push(Entry { recipe: recipe.clone(), credit });
        }
        for Entry { recipe, .. } in &old {
            let credit = credits.remove(&recipe.identity()).filter(|&credit| credit > 0);
            self.shaders.extend(credit.map(|credit| Entry { recipe: recipe.clone(), credit }));
        }
        // The sort is stable, so equals stay in order of use.
        self.shaders.sort_by_key(|entry| std::cmp::Reverse(entry.credit));
        let mut room = MOST_TEXT_BYTES;
        self.shaders.retain(|entry| {
            room.checked_sub(entry.recipe.identity()[1].len()).map(|left| room = left).is_some()
        });
        self.shaders.truncate(MOST_SHADERS);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(learned: &mut Learned, used: &[&str]) -> Vec<String> {
        let source = |text: &&str| Arc::new(Recipe::Source { label: (*text).into(), wgsl: (*text).into() });
        learned.credit(&used.iter().map(source).collect::<Vec<_>>(), Some(learned.charged + 2 * TOGETHER));
        learned.manifest().sources().map(|(label, _)| label.into()).collect()
    }

    #[test]
    fn a_shader_is_kept_for_longer_the_more_runs_used_it() {
        let mut learned = Learned::default();
        (0..5).for_each(|_| drop(run(&mut learned, &["usual"])));
        assert_eq!(run(&mut learned, &["once"]), ["usual", "once"]);
        let later: Vec<_> = (0..11).map(|_| run(&mut learned, &["new"])).collect();
        let runs_with =
            |label: &str| later.iter().filter(|labels| labels.iter().any(|known| known == label)).count();
        assert_eq!(["once", "usual", "new"].map(runs_with), [3, 10, 11]);
    }

    #[test]
    fn it_is_bounded_in_number_and_in_size() {
        let many: Vec<_> = (0..600).map(|index| index.to_string()).collect();
        assert_eq!(
            run(&mut Learned::default(), &many.iter().map(String::as_str).collect::<Vec<_>>()),
            many[..512]
        );
        let large = ["a", "b", "c"].map(|letter| letter.repeat(3 << 20));
        assert_eq!(run(&mut Learned::default(), &[&large[0], &large[1], &large[2], "small"]).len(), 3);
    }
}
