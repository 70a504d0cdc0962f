//! `warpweft transcribe`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};
use warpweft_models::whisper::{Audio, Options, Segment, Whisper};

use crate::device::Choice;
use crate::model::{self, SOURCES};

const EXAMPLES: &str = "\
Examples:
  warpweft transcribe --model openai/whisper-tiny speech.wav
  warpweft transcribe --model openai/whisper-small --language de --translate --timestamps talk.wav";

#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{SOURCES}"))]
pub(crate) struct Arguments {
    /// A Whisper model
    #[arg(long, value_name = "ID|DIR")]
    model: PathBuf,
    /// The language that is spoken, such as de [default: detected]
    #[arg(long, value_name = "CODE")]
    language: Option<String>,
    /// Give the text in English
    #[arg(long)]
    translate: bool,
    /// Print a line for each phrase, with its start and end in seconds
    #[arg(long)]
    timestamps: bool,
    /// Print a JSON object of the language, the text and its segments
    #[arg(long)]
    json: bool,
    /// A WAV file, at any rate and of any length
    #[arg(value_name = "WAV")]
    audio: PathBuf,
}

pub(crate) fn run(arguments: &Arguments, device: Choice, out: &mut impl Write) -> Result<()> {
    let (audio, device) = (Audio::open(&arguments.audio)?, device.open()?);
    let whisper = Whisper::load(&model::files(&arguments.model)?, &device)?;
    let transcript = {
        let style = ProgressStyle::with_template("transcribing {wide_bar} {pos}/{len} s")?;
        let bar = ProgressBar::new(audio.seconds().ceil() as u64)
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        let options = Options::new().translate(arguments.translate).timestamps(arguments.timestamps);
        let options = arguments.language.iter().fold(options, |options, code| options.language(code));
        whisper
            .transcribe(&audio, &options.on_segment(move |segment| bar.set_position(segment.end as u64)))?
    };

    if arguments.json {
        let segment = |it: &Segment| json!({ "start": it.start, "end": it.end, "text": it.text.trim() });
        let segments: Value = transcript.segments.iter().map(segment).collect();
        writeln!(
            out,
            "{}",
            json!({ "language": transcript.language, "text": transcript.text(), "segments": segments })
        )?;
    } else if arguments.timestamps {
        transcript
            .segments
            .iter()
            .try_for_each(|it| writeln!(out, "{:.2} {:.2} {}", it.start, it.end, it.text.trim()))?;
    } else {
        writeln!(out, "{}", transcript.text())?;
    }
    Ok(())
}
