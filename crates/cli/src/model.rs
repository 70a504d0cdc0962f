//! What the commands that run a model share: finding its files, and showing how far they have come.

use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use warpweft_models::hub::Hub;
use warpweft_models::{ModelFiles, Progress};

use crate::output::note;

/// The end of each such command's help.
pub(crate) const SOURCES: &str = "\
A model is a folder, a URL, or a name on the Hugging Face hub, which may end in @REVISION.
Downloads go to the standard Hugging Face cache. HF_HOME, HF_TOKEN and HF_HUB_OFFLINE apply.";

/// The files of `model`. They bring a progress bar for downloading and loading, which is cleared when they are dropped.
pub(crate) fn files(model: &Path) -> anyhow::Result<ModelFiles> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let loading = bar.clone();
    let downloading = move |progress: Progress<'_>| {
        // Where stderr is no terminal, a log still shows what the wait was for.
        if progress.done == 0 && bar.is_hidden() {
            note(format_args!("downloading {}", progress.file));
        }
        show(&bar, "downloading", progress);
    };
    Ok(Hub::new()
        .on_progress(downloading)
        .open(model)?
        .on_progress(move |progress| show(&loading, "loading", progress)))
}

fn show(bar: &ProgressBar, action: &str, Progress { file, done, total, .. }: Progress<'_>) {
    if done == 0 {
        bar.reset();
        bar.set_message(format!("{action} {file}"));
    }
    bar.set_length(total.unwrap_or(done));
    bar.set_position(done);
}
