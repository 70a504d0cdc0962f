//! Every crate under each fault. Each must end in a right answer or a clear error, with no hang, leak or partial file.

mod devices;
#[cfg(target_os = "linux")]
mod files;
mod limits;
mod memory;
mod workloads;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{panic, thread};

const MODELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../crates/models/tests/fixtures");

/// Runs `test` on a thread of its own, so that a hang fails it rather than stopping the suite.
fn within<T: Send + 'static>(seconds: u64, test: impl FnOnce() -> T + Send + 'static) -> T {
    let (done, outcome) = mpsc::channel();
    let thread = thread::spawn(move || drop(done.send(test())));
    match outcome.recv_timeout(Duration::from_secs(seconds)) {
        Ok(outcome) => outcome,
        Err(RecvTimeoutError::Timeout) => panic!("it has not ended after {seconds} s"),
        Err(RecvTimeoutError::Disconnected) => panic::resume_unwind(thread.join().unwrap_err()),
    }
}

/// Waits for what helper threads will bring about.
#[track_caller]
fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(60), "{what} never came about");
        thread::sleep(Duration::from_millis(2));
    }
}

/// Whether this is a process that runs the calling test alone. If not, it has run one, which passed.
fn is_alone() -> bool {
    const ALONE: &str = "FAULTS_ALONE";
    if std::env::var_os(ALONE).is_some() {
        return true;
    }
    let name = thread::current().name().unwrap().to_owned();
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    // Each thread takes its scratch when it first gets work, which with many of them may be long after a warm-up.
    again.env("RAYON_NUM_THREADS", "2");
    let output = again.args(["--exact", &name, "--nocapture"]).env(ALONE, "1").output().unwrap();
    let report =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).concat();
    print!("{report}");
    assert!(output.status.success() && report.contains(" 1 passed"), "{}", output.status);
    false
}
