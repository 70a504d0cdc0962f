//! Turns the page's events into progress lines and a verdict.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Deserialize;

/// What `page.js` posts.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Event {
    Log { text: String },
    Started { name: String },
    Ended { note: String, problems: Vec<String> },
    Finished { problems: Vec<String> },
}

#[derive(Default)]
pub(super) struct Tally {
    running: Option<(String, Instant)>,
    passed: usize,
    failed: usize,
    finished: bool,
}

impl Tally {
    pub(super) fn record(&mut self, event: Event) {
        match event {
            Event::Log { text } => println!("{text}"),
            Event::Started { name } => self.running = Some((name, Instant::now())),
            Event::Ended { note, problems } if problems.is_empty() => {
                if let Some((name, start)) = self.running.take() {
                    println!("test {name} ... ok ({:.1} s) {note}", start.elapsed().as_secs_f64());
                    self.passed += 1;
                }
            }
            Event::Ended { problems, .. } => self.fail(&problems.join("\n")),
            Event::Finished { problems } if problems.is_empty() => self.finished = true,
            Event::Finished { problems } => self.abort(&problems.join("\n")),
        }
    }

    /// Fails the running test, or the page if there is none, and gives up on the rest.
    pub(super) fn abort(&mut self, reason: &str) {
        self.fail(reason);
        self.finished = true;
    }

    pub(super) fn is_finished(&self) -> bool {
        self.finished
    }

    /// Prints the totals. Any of the browser's own `complaints` is a failure.
    pub(super) fn conclude(mut self, complaints: &[String]) -> Result<()> {
        if !complaints.is_empty() {
            self.fail(&format!("the browser reported:\n{}", complaints.join("\n")));
        }
        println!("{} passed, {} failed", self.passed, self.failed);
        ensure!(self.failed == 0, "{} failed in the browser", self.failed);
        ensure!(self.passed > 0, "the module has no tests");
        Ok(())
    }

    fn fail(&mut self, reason: &str) {
        let subject = self.running.take().map_or("the page".into(), |(name, _)| format!("test {name}"));
        println!("{subject} ... FAILED\n    {}", reason.replace('\n', "\n    "));
        self.failed += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STARTED: &str = r#"{"kind": "started", "name": "matmul"}"#;
    const PASSED: &str = r#"{"kind": "ended", "note": "", "problems": []}"#;
    const FAILED: &str = r#"{"kind": "ended", "note": "", "problems": ["unreachable"]}"#;
    const FINISHED: &str = r#"{"kind": "finished", "problems": []}"#;
    const CRASHED: &str = r#"{"kind": "finished", "problems": ["no module"]}"#;

    fn passes(events: &[&str], complaints: &[String]) -> bool {
        let mut tally = Tally::default();
        events.iter().for_each(|event| tally.record(serde_json::from_str(event).unwrap()));
        assert!(tally.is_finished());
        tally.conclude(complaints).is_ok()
    }

    #[test]
    fn only_a_clean_run_of_some_tests_passes() {
        assert!(passes(&[STARTED, PASSED, FINISHED], &[]));
        assert!(!passes(&[FINISHED], &[]));
        assert!(!passes(&[STARTED, FAILED, STARTED, PASSED, FINISHED], &[]));
        assert!(!passes(&[STARTED, PASSED, CRASHED], &[]));
        assert!(!passes(&[STARTED, PASSED, FINISHED], &["invalid binding".into()]));
    }
}
