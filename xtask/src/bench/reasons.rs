//! Why a case is slower than a peer, or a shape than its neighbour. A test finds one for every stored row that needs it.

/// Whole names of cases, or their beginnings before a `*`.
const LOSSES: &[(&[&str], &str)] = &[];

/// Parts of names. The first reason that fits holds.
const CLIFFS: &[(&[&str], &str)] = &[];

/// The reason for a loss in `case`, with its place among the reasons.
pub(super) fn of_loss(case: &str) -> Option<(usize, &'static str)> {
    find(LOSSES, |name| name.strip_suffix('*').map_or(name == case, |start| case.starts_with(start)))
}

/// The same for a shape of the sweep.
pub(super) fn of_cliff(shape: &str) -> Option<(usize, &'static str)> {
    find(CLIFFS, |part| shape.contains(part))
}

fn find(reasons: &[(&[&str], &'static str)], fits: impl Fn(&str) -> bool) -> Option<(usize, &'static str)> {
    let place = reasons.iter().position(|(names, _)| names.iter().any(|name| fits(name)))?;
    Some((place, reasons[place].1))
}
