//! The runtime through its public API, on a real driver, with everything it offers and with the baseline profile.
#![cfg(not(target_family = "wasm"))]

/// Makes two tests of each `fn(GpuConfig) -> Outcome`, one for each profile.
macro_rules! on_both_profiles {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use warpweft_runtime::Profile;

            #[test]
            fn full() {
                crate::run(super::$test, Profile::Full);
            }

            #[test]
            fn baseline() {
                crate::run(super::$test, Profile::Baseline);
            }
        }
    )*};
}

mod adapters;
mod buffers;
mod captures;
mod executors;
mod kernel_errors;
mod kernels;
mod loss;
mod memory;
mod observing;
mod sample_kernels;
mod sharing;

use std::fmt::Debug;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use warpweft_runtime::{Error, GpuConfig, Profile, Result};

type Outcome<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Runs `test` on a thread of its own, so that a hang fails it rather than stopping the suite.
fn run(test: fn(GpuConfig) -> Outcome, profile: Profile) {
    let (done, outcome) = mpsc::channel();
    let thread = std::thread::spawn(move || done.send(test(GpuConfig::new().profile(profile))));
    match outcome.recv_timeout(Duration::from_secs(300)) {
        Ok(outcome) => outcome.unwrap(),
        Err(RecvTimeoutError::Timeout) => panic!("the test hangs"),
        Err(RecvTimeoutError::Disconnected) => std::panic::resume_unwind(thread.join().unwrap_err()),
    }
}

/// The error in `result`, whose message must mention `cause`.
#[track_caller]
fn refused<T: Debug>(result: Result<T>, cause: &str) -> Error {
    let error = result.unwrap_err();
    assert!(error.to_string().contains(cause), "{:?} does not mention {cause:?}", error.to_string());
    error
}

/// 0, 1, 2 and so on.
fn count(len: u32) -> Vec<u32> {
    (0..len).collect()
}
