//! Every primitive against plain sequential Rust, on the full device and on the baseline profile.

#[macro_use]
mod devices;
mod data;

mod counts;
mod errors;
mod histograms;
mod operators;
mod placement;
mod races;
mod recording;
mod scans;
mod segments;
mod selection;
mod sorts;

type Outcome = Result<(), Box<dyn std::error::Error>>;
