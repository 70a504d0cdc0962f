//! The `warpweft` command. Results go to stdout; notes, progress and errors go to stderr.
//!
//! ```text
//! warpweft tour
//! warpweft devices --json
//! warpweft --device cpu embed --model sentence-transformers/all-MiniLM-L6-v2 "some text"
//! ```

mod bundle;
mod cache;
mod classify;
mod completions;
mod device;
mod devices;
mod embed;
mod eval;
#[cfg(test)]
mod flags;
mod formula;
mod generate;
mod model;
mod output;
mod plot;
mod precompile;
mod table;
mod tour;
mod transcribe;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::device::Choice;

const EXAMPLES: &str = "\
Examples:
  warpweft tour
  warpweft devices
  warpweft --device cpu tour --out results
  warpweft eval \"hypot(x, y)\" --input points.csv --grad x,y
  warpweft plot scatter points.csv -x mass -y speed -o points.png
  warpweft embed --model sentence-transformers/all-MiniLM-L6-v2 \"some text\" \"another\"
  warpweft generate --model HuggingFaceTB/SmolLM2-135M-Instruct --prompt \"Why is the sky blue?\"
  warpweft precompile --model sentence-transformers/all-MiniLM-L6-v2

Environment:
  WARPWEFT_BACKEND        vulkan, metal or dx12
  WARPWEFT_CACHE          0: store no shaders or tuning results
  WARPWEFT_CACHE_DIR      Where to store them, in place of the platform's cache folder
  WARPWEFT_MEMORY_BUDGET  The most GPU memory to use, such as 2GiB
  WARPWEFT_PROFILE        baseline: use only what every browser's WebGPU has
  WARPWEFT_TUNE           off: ignore tuning results, so that matmuls repeat bit for bit";

/// GPU computing without CUDA, on Vulkan, Metal, DX12 or the CPU.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    /// Where to compute: auto is the best hardware GPU, else the CPU; gpu accepts a software adapter too;
    /// an index is from `warpweft devices`
    #[arg(
        long,
        global = true,
        env = "WARPWEFT_DEVICE",
        default_value = "auto",
        value_name = "auto|cpu|gpu|INDEX"
    )]
    device: Choice,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run, check and time built-in workloads; needs no GPU and no download
    Tour(tour::Arguments),
    /// List the GPU adapters, the likely fastest first
    Devices(devices::Arguments),
    /// Turn texts into vectors with a sentence-transformers model
    Embed(embed::Arguments),
    /// Answer a prompt, or continue it, with a language model
    Generate(Box<generate::Arguments>),
    /// Say what pictures show
    Classify(classify::Arguments),
    /// Turn speech into text
    Transcribe(transcribe::Arguments),
    /// Evaluate a formula and its derivatives over the rows of a table
    Eval(Box<eval::Arguments>),
    /// Draw a table, an array or a formula as a PNG or an SVG
    Plot(Box<plot::Arguments>),
    /// Compile a model's shaders into the cache, or validate a folder of WGSL
    Precompile(precompile::Arguments),
    /// Show or clear the shader cache
    #[command(subcommand, after_help = cache::EXAMPLES)]
    Cache(cache::Command),
    /// Make keys for signed bundles of shaders, sign them and verify them
    #[command(subcommand, after_help = bundle::EXAMPLES)]
    Bundle(bundle::Command),
    /// Print a script that completes commands and options in a shell
    Completions(completions::Arguments),
}

fn run(Arguments { device, command }: Arguments) -> anyhow::Result<()> {
    let out = &mut io::stdout().lock();
    match command {
        Command::Tour(arguments) => tour::run(&arguments, device, out),
        Command::Devices(arguments) => devices::run(&arguments, out),
        Command::Embed(arguments) => embed::run(&arguments, device, out),
        Command::Generate(arguments) => generate::run(&arguments, device, out),
        Command::Classify(arguments) => classify::run(&arguments, device, out),
        Command::Transcribe(arguments) => transcribe::run(&arguments, device, out),
        Command::Eval(arguments) => eval::run(&arguments, device, out),
        Command::Plot(arguments) => plot::run(&arguments, device),
        Command::Precompile(arguments) => precompile::run(&arguments, device, out),
        Command::Cache(command) => cache::run(&command, out),
        Command::Bundle(command) => bundle::run(&command, device, out),
        Command::Completions(arguments) => completions::run(&arguments, Arguments::command(), out),
    }?;
    Ok(out.flush()?)
}

fn main() -> ExitCode {
    // Mesa's Vulkan layer looks for a Wayland display. With nowhere to look, as in a container, it prints a
    // harmless "error: XDG_RUNTIME_DIR is invalid" that reads as ours. A path that is no display fails quietly.
    #[cfg(target_os = "linux")]
    #[allow(unsafe_code, reason = "the driver takes this setting only from the environment")]
    if ["XDG_RUNTIME_DIR", "WAYLAND_DISPLAY"].iter().all(|name| std::env::var_os(name).is_none()) {
        // SAFETY: no other thread has been started, so none is reading the environment.
        unsafe { std::env::set_var("WAYLAND_DISPLAY", "/dev/null") };
    }

    let matches = Arguments::command().get_matches();
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match device::with_cache(matches.subcommand_name().unwrap_or_default(), || run(arguments)) {
        Err(error) if !output::is_closed_pipe(&error) => {
            output::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
