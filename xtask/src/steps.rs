//! Named, timed steps. All of them run even if one fails, so that one run shows every problem.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;

pub(crate) enum Outcome {
    Passed,
    /// The machine cannot run the step, for this reason.
    NotRun(String),
}

/// Runs the `chosen` steps, or all if none is chosen, and prints a summary.
///
/// A step that was chosen by name and cannot run counts as failed.
pub(crate) fn run<S: ValueEnum>(chosen: &[S], mut perform: impl FnMut(&S) -> Result<Outcome>) -> Result<()> {
    let mut summary = Vec::new();
    let mut failed = Vec::new();
    for step in if chosen.is_empty() { S::value_variants() } else { chosen } {
        let name = step.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        eprintln!("\n== {name}");
        let start = Instant::now();
        let (verdict, acceptable) = match perform(step) {
            Ok(Outcome::Passed) => ("passed".to_owned(), true),
            Ok(Outcome::NotRun(reason)) => (format!("NOT RUN: {reason}"), chosen.is_empty()),
            Err(error) => {
                eprintln!("error: {error:#}");
                (format!("FAILED: {error:#}"), false)
            }
        };
        summary.push(format!("{name:12}{:7.1} s  {verdict}", start.elapsed().as_secs_f64()));
        if !acceptable {
            failed.push(name);
        }
    }
    eprintln!("\n{}", summary.join("\n"));
    ensure!(failed.is_empty(), "did not pass: {}", failed.join(", "));
    Ok(())
}

#[cfg(test)]
mod tests {
    use anyhow::bail;

    use super::*;

    #[derive(Clone, Debug, PartialEq, ValueEnum)]
    enum Step {
        First,
        Second,
    }

    #[test]
    fn a_failure_does_not_stop_later_steps() {
        let mut seen = Vec::new();
        let result = run::<Step>(&[], |step| {
            seen.push(step.clone());
            if *step == Step::First { bail!("broken") } else { Ok(Outcome::Passed) }
        });
        assert_eq!(seen, [Step::First, Step::Second]);
        assert_eq!(result.unwrap_err().to_string(), "did not pass: first");
    }

    #[test]
    fn a_step_that_cannot_run_fails_only_when_asked_for() {
        let cannot = |_: &Step| Ok(Outcome::NotRun("no driver".into()));
        assert!(run(&[], cannot).is_ok());
        assert!(run(&[Step::Second], cannot).is_err());
    }
}
