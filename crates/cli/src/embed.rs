//! `warpweft embed`.

use std::io::Write;
use std::path::PathBuf;

use warpweft_models::Embedder;

use crate::device::Choice;
use crate::model::{self, SOURCES};

const EXAMPLES: &str = "\
Examples:
  warpweft embed --model sentence-transformers/all-MiniLM-L6-v2 \"some text\" \"another\"
  warpweft embed --model ./my-model --json -- \"-1 is a text too\"";

#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{SOURCES}"))]
pub(crate) struct Arguments {
    /// A BERT model
    #[arg(long, value_name = "ID|DIR")]
    model: PathBuf,

    /// Print a JSON array of vectors, instead of one vector a line
    #[arg(long)]
    json: bool,

    /// The texts; one that is too long for the model is truncated
    #[arg(required = true, value_name = "TEXT")]
    texts: Vec<String>,
}

pub(crate) fn run(arguments: &Arguments, device: Choice, out: &mut impl Write) -> anyhow::Result<()> {
    // Opened first, so that its note does not land in the bar, and a bad choice costs no download.
    let device = device.open()?;
    let embedder = Embedder::load(&model::files(&arguments.model)?, &device)?;
    let vectors = embedder.embed(&arguments.texts)?;
    if arguments.json {
        return Ok(writeln!(out, "{}", serde_json::to_string(&vectors)?)?);
    }
    for vector in vectors {
        writeln!(out, "{}", vector.iter().map(f32::to_string).collect::<Vec<_>>().join(" "))?;
    }
    Ok(())
}
