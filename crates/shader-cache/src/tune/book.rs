//! The classes of problem that a device has met, and what is known of each.

use std::{
    collections::{BTreeMap, HashMap},
    hash::{Hash, Hasher},
    sync::Arc,
};

use warpweft_runtime::internal::Candidate;
use xxhash_rust::xxh3::xxh3_64;

use super::{Objective, Results, TuningResult, rig::Subject};

/// A class that has been launched this often is worth tuning in the background.
const HOT: u32 = 16;

/// Classes past this many run their defaults.
const MOST_CLASSES: usize = 1024;

/// A kernel asking which configuration to run.
pub(crate) struct Question<'a> {
    pub(crate) family: &'a str,
    pub(crate) kind: u32,
    pub(crate) sizes: &'a [u64],
    pub(crate) candidates: &'a [Candidate],
    pub(crate) default: usize,
}

/// The first problem of a class, with the means to try it.
pub(crate) struct Wish {
    hash: u64,
    pub(super) class: String,
    pub(super) family: String,
    pub(super) sizes: Vec<u64>,
    pub(super) candidates: Arc<[Candidate]>,
    /// The hash of their names, which is part of the class.
    source: u64,
    pub(super) default: usize,
    pub(super) subject: Box<dyn Subject>,
}

/// A candidate that somebody found good.
#[derive(Clone, Copy, Default)]
pub(super) struct Lead {
    pub(super) candidate: Option<usize>,
    /// Whether that was by a whole search on this kind of adapter, so that it needs only a check.
    pub(super) is_trusted: bool,
}

struct Slot {
    wish: Arc<Wish>,
    launches: u32,
    /// The winner's index among the wish's candidates.
    pick: Option<usize>,
    is_tuned: bool,
    /// Whether this run has done what it can for it in the background.
    is_tried: bool,
}

pub(crate) struct Book {
    adapter: String,
    objective: Objective,
    slots: HashMap<u64, Slot>,
    results: BTreeMap<String, Vec<TuningResult>>,
    /// Results from bundles, which win nothing until they have been checked here.
    hints: HashMap<String, Vec<TuningResult>>,
}

/// Sizes fall in two classes to an octave, whose largest are the powers of two and one and a half times those.
fn size_class(size: u64) -> u64 {
    let power = size.checked_next_power_of_two().unwrap_or(u64::MAX);
    if size <= power / 4 * 3 { power / 4 * 3 } else { power }
}

impl Wish {
    fn position(&self, name: &str) -> Option<usize> {
        self.candidates.iter().position(|candidate| candidate.name == name)
    }
}

impl Slot {
    fn refresh(&mut self, results: &BTreeMap<String, Vec<TuningResult>>, objective: Objective) {
        let known = results.get(&self.wish.class).map_or(&[][..], Vec::as_slice);
        let exact = known.iter().find(|result| result.objective == objective);
        // The three kinds of time go together closely enough to stand in for each other.
        let akin = known.iter().find(|result| ![result.objective, objective].contains(&Objective::Memory));
        self.pick = exact.or(akin).and_then(|result| self.wish.position(result.winner.as_ref()?));
        self.is_tuned = exact.is_some_and(|result| result.complete);
    }

    fn is_hot(&self) -> bool {
        self.launches >= HOT && !self.is_tuned && !self.is_tried
    }
}

impl Book {
    pub(crate) fn new(adapter: String) -> Self {
        let (slots, results, hints) = Default::default();
        Self { adapter, objective: Objective::Throughput, slots, results, hints }
    }

    /// Counts a launch. Gives the winner's index if there is one, and whether the class has just become hot.
    pub(crate) fn answer(
        &mut self,
        question: &Question<'_>,
        subject: impl FnOnce(&Arc<[Candidate]>) -> Box<dyn Subject>,
    ) -> (Option<usize>, bool) {
        let Question { family, kind, sizes, candidates, default } = *question;
        let mut hasher = std::hash::DefaultHasher::new();
        (family, kind, candidates.len()).hash(&mut hasher);
        sizes.iter().for_each(|&size| size_class(size).hash(&mut hasher));
        let hash = hasher.finish();
        if self.slots.len() >= MOST_CLASSES && !self.slots.contains_key(&hash) {
            return (None, false);
        }
        // There can be hundreds of candidates, and a model's classes mostly have the same ones.
        let is_alike = |wish: &&Arc<Wish>| {
            wish.candidates.iter().map(|it| &it.name).eq(candidates.iter().map(|it| &it.name))
                && *wish.family == *family
        };
        let alike = (!self.slots.contains_key(&hash))
            .then(|| self.slots.values().map(|slot| &slot.wish).find(is_alike));
        let shared = alike.flatten().map(|wish| (wish.candidates.clone(), wish.source));
        let slot = self.slots.entry(hash).or_insert_with(|| {
            let (candidates, source) = shared.unwrap_or_else(|| {
                // A winner was checked with the kernels of one version, and holds for no other.
                let names =
                    candidates.iter().map(|candidate| &*candidate.name).chain([env!("CARGO_PKG_VERSION")]);
                (candidates.into(), xxh3_64(names.collect::<Vec<_>>().join(" ").as_bytes()))
            });
            let ranges: Vec<_> = sizes.iter().map(|&size| size_class(size).to_string()).collect();
            let class = format!("{family} {source:016x} {kind:08x} {}", ranges.join("x"));
            let (family, sizes, subject) = (family.into(), sizes.into(), subject(&candidates));
            let wish = Arc::new(Wish { hash, class, family, sizes, candidates, source, default, subject });
            let mut slot = Slot { wish, launches: 0, pick: None, is_tuned: false, is_tried: false };
            slot.refresh(&self.results, self.objective);
            slot
        });
        slot.launches = slot.launches.saturating_add(1);
        let is_offered = |&pick: &usize| candidates[pick].name == slot.wish.candidates[pick].name;
        (slot.pick.filter(is_offered), slot.launches == HOT)
    }

    pub(crate) fn objective(&self) -> Objective {
        self.objective
    }

    pub(crate) fn aim_for(&mut self, objective: Objective) {
        if std::mem::replace(&mut self.objective, objective) != objective {
            self.slots.values_mut().for_each(|slot| slot.is_tried = false);
            self.refresh();
        }
    }

    fn refresh(&mut self) {
        self.slots.values_mut().for_each(|slot| slot.refresh(&self.results, self.objective));
    }

    pub(crate) fn take_in(&mut self, stored: Results) {
        for result in stored.results {
            let known = self.results.entry(result.class.clone()).or_default();
            let mut merged = Results { results: std::mem::take(known) };
            merged.add(result);
            *known = merged.results;
        }
        self.refresh();
    }

    pub(super) fn add(&mut self, wish: &Wish, result: TuningResult) {
        self.take_in(Results { results: vec![result] });
        self.give_up(wish);
    }

    /// Leaves `wish` out of the background's work from now on.
    pub(super) fn give_up(&mut self, wish: &Wish) {
        self.slots.entry(wish.hash).and_modify(|slot| slot.is_tried = true);
    }

    #[cfg(feature = "bundle")]
    pub(crate) fn add_hints(&mut self, hints: &[TuningResult]) {
        for hint in hints {
            let known = self.hints.entry(hint.class.clone()).or_default();
            known.retain(|old| (&old.adapter, old.objective) != (&hint.adapter, hint.objective));
            known.push(hint.clone());
        }
    }

    pub(crate) fn results(&self) -> Vec<TuningResult> {
        self.results.values().flatten().cloned().collect()
    }

    pub(crate) fn has_hot_wishes(&self) -> bool {
        self.slots.values().any(Slot::is_hot)
    }

    /// The classes that are not tuned, the most often launched first.
    pub(super) fn wishes(&self, only_hot: bool) -> Vec<Arc<Wish>> {
        let is_wanted = |slot: &&Slot| if only_hot { slot.is_hot() } else { !slot.is_tuned };
        let mut slots: Vec<_> = self.slots.values().filter(is_wanted).collect();
        slots.sort_by_key(|slot| (std::cmp::Reverse(slot.launches), &slot.wish.class));
        slots.into_iter().map(|slot| slot.wish.clone()).collect()
    }

    /// Where a search for `wish` should start, or nothing if it needs none by now.
    pub(super) fn lead(&self, wish: &Wish, objective: Objective) -> Option<Lead> {
        let own = self.results.get(&wish.class).into_iter().flatten();
        let is_whole = |result: &&TuningResult| result.complete && result.objective == objective;
        if own.clone().any(|result| is_whole(&result)) {
            return None;
        }
        let hints = self.hints.get(&wish.class).into_iter().flatten();
        let winner = |result: &TuningResult| wish.position(result.winner.as_ref()?);
        Some(match hints.clone().filter(is_whole).find(|hint| hint.adapter == self.adapter) {
            Some(hint) => Lead { candidate: winner(hint), is_trusted: true },
            None => Lead { candidate: own.chain(hints).find_map(winner), is_trusted: false },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::size_class;

    #[test]
    fn a_class_of_sizes_spans_at_most_a_half_more() {
        let sizes = [0, 1, 2, 3, 4, 5, 7, 257, 384, 385, 512, 4095, u64::MAX];
        assert_eq!(sizes.map(size_class), [0, 1, 2, 3, 4, 6, 8, 384, 384, 512, 512, 4096, u64::MAX]);
    }
}
