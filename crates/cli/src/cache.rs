//! `warpweft cache`.

use std::io::Write;

use warpweft_runtime::internal::Bytes;
use warpweft_shader_cache::{CacheConfig, Contents};

pub(crate) const EXAMPLES: &str = "\
Examples:
  warpweft cache info
  warpweft cache info --json
  warpweft cache clear";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List what is stored, and where
    #[command(after_help = EXAMPLES)]
    Info {
        /// Print a JSON object
        #[arg(long)]
        json: bool,
    },
    /// Remove all that is stored, for every program
    #[command(after_help = EXAMPLES)]
    Clear,
}

fn summary(contents: &Contents) -> String {
    let bytes = contents.records.iter().map(|record| record.bytes).sum();
    format!("{} in {} records", Bytes(bytes), contents.records.len())
}

pub(crate) fn run(command: &Command, out: &mut impl Write) -> anyhow::Result<()> {
    let contents = CacheConfig::new().contents()?;
    match command {
        Command::Info { json: true } => writeln!(out, "{}", serde_json::to_string_pretty(&contents)?)?,
        Command::Info { json: false } => {
            writeln!(
                out,
                "{}: {}, of up to {}",
                contents.location,
                summary(&contents),
                Bytes(contents.max_bytes)
            )?;
            for record in &contents.records {
                let about = record
                    .problem
                    .as_ref()
                    .map_or_else(|| record.key.clone(), |why| format!("unusable: {why}"));
                writeln!(out, "  {:8} {:>10}  {}", record.kind, Bytes(record.bytes), about.escape_debug())?;
            }
        }
        Command::Clear => {
            CacheConfig::new().clear()?;
            writeln!(out, "Removed {} from {}.", summary(&contents), contents.location)?;
        }
    }
    Ok(())
}
