//! `warpweft embed`.

use std::io::Write;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use warpweft_models::hub::{Hub, Progress};
use warpweft_models::{Embedder, ModelFiles};

use crate::device::Choice;
use crate::output::note;

const EXAMPLES: &str = "\
Examples:
  warpweft embed --model sentence-transformers/all-MiniLM-L6-v2 \"some text\" \"another\"
  warpweft embed --model ./my-model --json -- \"-1 is a text too\"

Downloads go to the standard Hugging Face cache. HF_HOME, HF_TOKEN and HF_HUB_OFFLINE apply.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// A BERT model: its name on the Hugging Face hub, or a folder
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
    let embedder = Embedder::load(&model_files(&arguments.model)?, &device)?;
    let vectors = embedder.embed(&arguments.texts)?;
    if arguments.json {
        return Ok(writeln!(out, "{}", serde_json::to_string(&vectors)?)?);
    }
    for vector in vectors {
        writeln!(out, "{}", vector.iter().map(f32::to_string).collect::<Vec<_>>().join(" "))?;
    }
    Ok(())
}

/// The files of `model`. They bring a progress bar for downloads, which is cleared when they are dropped.
pub(crate) fn model_files(model: &Path) -> anyhow::Result<ModelFiles> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    Ok(Hub::from_env().on_progress(move |progress| show(&bar, progress)).open(model)?)
}

fn show(bar: &ProgressBar, Progress { file, done, total, .. }: Progress<'_>) {
    if done == 0 {
        bar.reset();
        bar.set_message(file.to_owned());
        // Where stderr is no terminal, a log still shows what the wait was for.
        if bar.is_hidden() {
            note(format_args!("downloading {file}"));
        }
    }
    bar.set_length(total.unwrap_or(done));
    bar.set_position(done);
}
