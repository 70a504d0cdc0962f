//! The functions that programs call.

use std::collections::HashMap;

use askama::Template;

use super::{DType, Expr};
use crate::render;

#[derive(Template)]
#[template(path = "kernels/ops.wgsl")]
pub(super) struct Library {
    long: bool,
    double: bool,
}

impl Library {
    /// `parts` of a shader that runs `programs`, and then the functions that they call.
    ///
    /// A shader calls few of them, and parsing the rest would take a third of naga's time.
    pub(super) fn link<'a>(
        parts: impl IntoIterator<Item = String>,
        programs: impl IntoIterator<Item = &'a Expr> + Clone,
    ) -> String {
        let has = |dtype| programs.clone().into_iter().any(|expr| expr.has(dtype));
        let library = render(&Self { long: has(DType::I64) || has(DType::F64), double: has(DType::F64) });
        let own = parts.into_iter().collect::<Vec<_>>().join("\n");
        let (mut functions, mut linked) = (HashMap::new(), vec![own.as_str()]);
        for item in items(&library) {
            match item.strip_prefix("fn ").and_then(|rest| rest.split_once('(')) {
                Some((name, _)) => drop(functions.insert(name, item)),
                None => linked.push(item),
            }
        }
        let mut searched = 0;
        while let Some(&text) = linked.get(searched) {
            linked.extend(callees(text).filter_map(|name| functions.remove(name)));
            searched += 1;
        }
        linked.join("\n")
    }
}

/// The declarations of `source`, each of which begins with a letter at the start of a line.
fn items(source: &str) -> impl Iterator<Item = &str> {
    let lines = source
        .match_indices('\n')
        .map(|(at, _)| at + 1)
        .filter(|&at| !source[at..].starts_with([' ', '}', '\n']));
    let cuts: Vec<_> = [0].into_iter().chain(lines).chain([source.len()]).collect();
    (1..cuts.len())
        .map(move |at| source[cuts[at - 1]..cuts[at]].trim_end())
        .filter(|item| item.starts_with(char::is_alphabetic))
}

/// Each name in `text` that stands before a bracket.
fn callees(text: &str) -> impl Iterator<Item = &str> {
    text.split('(')
        .filter_map(|before| before.rsplit(|it: char| !(it.is_ascii_alphanumeric() || it == '_')).next())
}
