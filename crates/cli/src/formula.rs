//! Formulas and their parameters, as they are typed on the command line.

use anyhow::{Context, Result, bail, ensure};
use warpweft_expr::Formula;

use crate::output::note;

/// A name in an option, where backticks are allowed but not needed.
pub(crate) fn bare(name: &str) -> &str {
    let name = name.trim();
    name.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).unwrap_or(name)
}

/// Warns of a typed whole number, such as a time in nanoseconds, that f64 rounds.
fn check_literals(text: &str) {
    let words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '_'));
    for whole in words.filter_map(|word| word.parse::<u64>().ok()) {
        if whole as f64 as u128 != u128::from(whole) {
            note(format_args!("warning: {whole} has more digits than a 64-bit float holds, and is rounded"));
        }
    }
}

/// The names and values that `--set` gives.
pub(crate) fn parameters(settings: &[String]) -> Result<Vec<(String, f64)>> {
    let mut parameters: Vec<(String, f64)> = Vec::new();
    for setting in settings {
        let pair = setting.rsplit_once('=').map(|(name, text)| (bare(name), text));
        let (name, text) = pair
            .filter(|(name, _)| !name.is_empty())
            .with_context(|| format!("--set takes NAME=VALUE, not {setting:?}"))?;
        ensure!(parameters.iter().all(|(earlier, _)| earlier != name), "--set gives `{name}` twice");
        let value = Formula::parse_with(text, [""; 0]).and_then(|constant| constant.at(&[]));
        let [value] = value.with_context(|| format!("--set {name}"))?[..] else {
            bail!("--set {name}: {text:?} is more than one value");
        };
        check_literals(text);
        parameters.push((name.into(), value));
    }
    Ok(parameters)
}

/// Drops the parameters that are none of `variables`, with a warning, and notes those that hide one of `columns`.
pub(crate) fn keep_used(parameters: &mut Vec<(String, f64)>, variables: &[String], columns: &[String]) {
    parameters.retain(|(name, _)| {
        let is_used = variables.contains(name);
        if !is_used {
            let near = variables.iter().find(|variable| variable.eq_ignore_ascii_case(name));
            let hint = near.map_or(String::new(), |near| format!("; did you mean `{near}`?"));
            note(format_args!(
                "warning: --set {name} has no effect, since the formula takes no input of that name{hint}"
            ));
        } else if columns.contains(name) {
            note(format_args!("note: --set {name} hides the column of that name"));
        }
        is_used
    });
}

/// The formula over the `known` names that `text` is, or that is in the `.vm` file that it names.
pub(crate) fn read(text: &str, known: &[&str]) -> Result<Formula> {
    if text.to_ascii_lowercase().ends_with(".vm") && !known.contains(&text) {
        let program = std::fs::read_to_string(text).with_context(|| text.to_owned())?;
        return Formula::parse_vm(&program).with_context(|| text.to_owned());
    }
    check_literals(text);
    Ok(match Formula::parse_with(text, known) {
        // With nothing to suggest, let the caller say where variables come from.
        Err(_) if known.is_empty() => Formula::parse(text)?,
        result => result?,
    })
}

/// Whether `error` is about a name that is like no known one.
pub(crate) fn is_unknown_name(error: &warpweft_expr::Error) -> bool {
    error
        .diagnostic()
        .is_some_and(|fault| fault.suggestion.is_none() && fault.message.starts_with("unknown name"))
}
