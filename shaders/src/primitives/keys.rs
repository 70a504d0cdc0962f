//! Which stored keys of the primitives are sound.

use super::{
    Algebra, Chore, CountDigits, Exchange, Foreign, Histogram, Mark, Narrow, Pack, Reduce, Scan, Scatter,
    Test, Tile,
};
use crate::keys::{Rebuilt, parse};

pub(crate) fn rebuild(family: &str, key: &str) -> Rebuilt {
    parse(family, key, is_sort_pass)
        .or_else(|| parse(family, key, is_mark))
        .or_else(|| parse(family, key, |it: &Scan| is_tile(&it.tile)))
        .or_else(|| parse(family, key, |it: &Reduce| is_tile(&it.tile)))
        .or_else(|| parse(family, key, |_: &Chore| true))
        .or_else(|| parse(family, key, |_: &CountDigits| true))
        .or_else(|| parse(family, key, |_: &Exchange| true))
        .or_else(|| parse(family, key, |_: &Histogram| true))
        .or_else(|| parse(family, key, |_: &Narrow| true))
        .or_else(|| parse(family, key, |_: &Pack| true))
}

fn has_items(code: &Foreign) -> bool {
    (1..=64).contains(&code.words)
}

fn is_workgroup(threads: u32, least: u32) -> bool {
    threads.is_multiple_of(128) && (least..=1024).contains(&threads)
}

fn is_tile(tile: &Tile) -> bool {
    let combines = match &tile.algebra {
        Algebra::Best(_) => true,
        Algebra::Builtin(..) => !tile.lifted,
        Algebra::Foreign(code) => !tile.lifted && has_items(code),
    };
    combines && is_workgroup(tile.threads, 128) && (1..=64).contains(&tile.rounds)
}

fn is_mark(mark: &Mark) -> bool {
    match &mark.test {
        Test::Foreign { code, arguments } => has_items(code) && *arguments <= 64,
        _ => true,
    }
}

fn is_sort_pass(pass: &Scatter) -> bool {
    let is_lanes = |lanes: u32| lanes.is_power_of_two() && (4..=128).contains(&lanes);
    is_workgroup(pass.threads, 256)
        && (1..=64).contains(&pass.rows)
        && pass.rows.is_multiple_of(pass.windows)
        && pass.ballots.is_none_or(|ballots| is_lanes(ballots.fewest) && is_lanes(ballots.most))
}
