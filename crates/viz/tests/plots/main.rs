//! Plots through the public API, on the CPU, a GPU and a GPU with the least that WebGPU allows.

mod agreement;
mod cases;
mod colors;
mod devices;
mod errors;
mod files;
mod lines;
mod matrices;
mod points;
mod snapshots;
mod views;
mod ways;
