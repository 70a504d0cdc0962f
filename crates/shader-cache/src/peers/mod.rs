//! Splitting work with the other tabs of a site, or the other processes on one cache folder.
//!
//! Whoever tunes a problem holds a claim on it, and the others pass on to other problems. A claim is a lock, so it ends
//! with a holder that is closed or killed. A holder also gives signs of life, and the claim of one that falls silent, being
//! frozen or suspended, is taken over. Should it wake, the work is done twice, and either result is good.

#[cfg_attr(target_family = "wasm", path = "tabs.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "processes.rs")]
mod platform;

pub(crate) use platform::{Claim, Peers};
