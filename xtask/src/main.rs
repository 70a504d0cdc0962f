//! The project's own commands, which `cargo xtask --help` lists.

mod api;
mod bench;
mod browser;
mod cooperative;
mod demo;
mod dist;
mod fuzz;
mod generate;
mod install;
#[cfg(test)]
mod layout;
mod lint;
#[cfg(test)]
mod manual;
mod page;
mod process;
mod server;
mod site;
mod slow;
mod steps;
mod swiftshader;
mod test;
mod validation;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::workspace::Workspace;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Run the lints and every test, installing what they need
    Test(test::Options),
    /// Check formatting, lints, types and documentation
    Lint(lint::Options),
    /// Run the benchmarks, pack them for another machine, or publish their results
    Bench(bench::Options),
    /// Build the demo page and the JavaScript package, and serve them
    WasmDemo(demo::Options),
    /// Write the snapshots in api/ of the public API and the command's flags
    Api(api::Options),
    /// Run the parsers' fuzz targets under libFuzzer, which needs a C++ compiler
    Fuzz(fuzz::Options),
    /// Run the tests under Vulkan's validation layer
    Validate(validation::Options),
    /// Package the crates and use them from outside; check each feature alone, and other systems
    Dist(dist::Options),
    /// Draw the pictures in docs/gallery again
    Gallery,
    /// Write the table in docs/dtypes.md again, from what the tensor tests run
    Dtypes,
}

fn main() -> ExitCode {
    if let Some(code) = api::stand_in_for_rustdoc() {
        return code;
    }
    match run(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(task: Task) -> Result<()> {
    let workspace = Workspace::load()?;
    match task {
        Task::Test(options) => test::run(&workspace, &options),
        Task::Lint(options) => lint::run(&workspace, &options),
        Task::Bench(options) => bench::run(&workspace, &options),
        Task::WasmDemo(options) => demo::run(&workspace, &options),
        Task::Api(options) => api::write(&workspace, &options),
        Task::Fuzz(options) => fuzz::run(&workspace, &options),
        Task::Validate(options) => validation::run(&workspace, &options),
        Task::Dist(options) => dist::run(&workspace, &options),
        Task::Gallery => generate::gallery(&workspace),
        Task::Dtypes => generate::dtypes(&workspace),
    }
}
