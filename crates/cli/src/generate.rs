//! `warpweft generate`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use anyhow::Result;
use clap::ValueEnum;
use warpweft_models::llama::{Options, Sampling};
use warpweft_models::{Finish, LanguageModel, Message, Precision, Reply};
use warpweft_tensor::KvFormat;

use crate::device::Choice;
use crate::model::{self, SOURCES};
use crate::output::note;

const EXAMPLES: &str = "\
Examples:
  warpweft generate --model HuggingFaceTB/SmolLM2-135M-Instruct --prompt \"Why is the sky blue?\"
  warpweft generate --model model.gguf --raw --prompt \"Once upon a time\" --temperature 0.8 --top-p 0.95 --seed 1
  warpweft generate --model ./my-model --quantize q4_0 --keep down_proj=q8_0 --prompt Hello";

#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{SOURCES}\nA GGUF file on the hub is OWNER/MODEL/FILE.gguf."))]
pub(crate) struct Arguments {
    /// A Llama, Mistral, Qwen 2 or SmolLM model
    #[arg(long, value_name = "ID|DIR|FILE.gguf")]
    model: PathBuf,
    /// What to ask, or with --raw the text to continue
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: String,
    /// Use no chat template
    #[arg(long)]
    raw: bool,
    /// A system message to put first
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "raw")]
    system: Option<String>,
    /// The most tokens to generate
    #[arg(long, value_name = "N", default_value_t = 256)]
    max_tokens: usize,
    /// 0 always picks the likeliest token [default: 0, or 1 with --top-k, --top-p or --seed]
    #[arg(long, value_name = "T", allow_negative_numbers = true, value_parser = temperature)]
    temperature: Option<f32>,
    /// Pick among the K likeliest tokens only; 0 leaves all
    #[arg(long, value_name = "K")]
    top_k: Option<usize>,
    /// Pick among the fewest likeliest tokens whose probabilities add up to P
    #[arg(long, value_name = "P", allow_negative_numbers = true, value_parser = probability)]
    top_p: Option<f32>,
    /// The seed for sampling [default: a new one, which is shown]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// End before this text; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    stop: Vec<String>,
    #[command(flatten)]
    storage: Storage,
}

/// How a language model is held on its device.
#[derive(clap::Args)]
pub(crate) struct Storage {
    /// Convert a language model's weights as they are loaded; q4_0 keeps the embedding and the output layer at q8_0
    #[arg(long, value_name = "TYPE", ignore_case = true)]
    quantize: Option<Weights>,
    /// Give another type to the matrices with PART in their names; may be repeated
    #[arg(long, value_name = "PART=TYPE", value_parser = rule)]
    keep: Vec<(String, Weights)>,
    /// How a language model stores its keys and values [default: f16]
    #[arg(long, value_name = "TYPE", ignore_case = true)]
    kv_cache: Option<Cache>,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "lower")]
enum Weights {
    #[value(name = "q4_0")]
    Q4_0,
    #[value(name = "q8_0")]
    Q8_0,
    F16,
    F32,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "lower")]
enum Cache {
    Q8,
    F16,
    F32,
}

fn temperature(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|value| (0.0..f32::INFINITY).contains(value))
        .ok_or("expected a number of 0 or more")
}

fn probability(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|&value| value > 0.0 && value <= 1.0)
        .ok_or("expected a number above 0 and at most 1")
}

fn rule(text: &str) -> Result<(String, Weights), &'static str> {
    let parsed = text
        .rsplit_once('=')
        .and_then(|(part, kind)| Some((part.to_owned(), Weights::from_str(kind, true).ok()?)));
    parsed.ok_or("expected PART=TYPE, such as down_proj=q8_0; the types are q4_0, q8_0, f16 and f32")
}

impl Storage {
    pub(crate) fn is_given(&self) -> bool {
        self.quantize.is_some() || !self.keep.is_empty() || self.kv_cache.is_some()
    }

    pub(crate) fn options(&self) -> Options {
        let precision = |weights| match weights {
            Weights::Q4_0 => Precision::Q4_0,
            Weights::Q8_0 => Precision::Q8_0,
            Weights::F16 => Precision::F16,
            Weights::F32 => Precision::F32,
        };
        let cache = match self.kv_cache {
            Some(Cache::Q8) => KvFormat::Q8,
            Some(Cache::F32) => KvFormat::F32,
            Some(Cache::F16) | None => KvFormat::F16,
        };
        let options =
            Options::new().cache(cache).precision(self.quantize.map_or(Precision::Stored, precision));
        self.keep.iter().fold(options, |options, (part, weights)| options.keep(part, precision(*weights)))
    }
}

impl Arguments {
    fn sampling(&self) -> Sampling {
        let samples = self.top_k.is_some() || self.top_p.is_some() || self.seed.is_some();
        let temperature = self.temperature.unwrap_or(f32::from(samples));
        let seed = self
            .seed
            .unwrap_or_else(|| SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos().into());
        if temperature > 0.0 && self.seed.is_none() {
            note(format_args!("sampling with --seed {seed}"));
        }
        Sampling::new()
            .temperature(temperature)
            .top_k(self.top_k.unwrap_or(0))
            .top_p(self.top_p.unwrap_or(1.0))
            .seed(seed)
    }
}

pub(crate) fn run(arguments: &Arguments, device: Choice, out: &mut impl Write) -> Result<()> {
    let device = device.open()?;
    let model = LanguageModel::load(&model::files(&arguments.model)?, &device, &arguments.storage.options())?;
    let conversation = model.conversation()?.sampling(arguments.sampling()).max_tokens(arguments.max_tokens);
    let mut conversation =
        arguments.stop.iter().fold(conversation, |conversation, stop| conversation.stop(stop));
    conversation.messages_mut().extend(arguments.system.iter().map(|text| Message::new("system", text)));

    if arguments.raw {
        stream(conversation.complete(&arguments.prompt)?, out)
    } else if model.has_chat_template() || arguments.system.is_some() {
        stream(conversation.say(&arguments.prompt)?, out)
    } else {
        note("note: the model has no chat template, so the prompt is continued as it is");
        stream(conversation.complete(&arguments.prompt)?, out)
    }
}

/// Prints each token as it comes, and then how fast they came.
fn stream(mut reply: Reply<'_>, out: &mut impl Write) -> Result<()> {
    let (start, mut times) = (Instant::now(), Vec::new());
    let printed = reply.by_ref().try_for_each(|token| {
        write!(out, "{}", token?.text)?;
        times.push(start.elapsed().as_secs_f64());
        anyhow::Ok(out.flush()?)
    });
    if printed.is_ok() || (!times.is_empty() && io::stdout().is_terminal()) {
        writeln!(out)?;
    }
    printed?;
    match reply.finish() {
        Some(Finish::MaxTokens) => note("note: stopped at --max-tokens"),
        Some(Finish::Context) => note("note: stopped, since the model's context is full"),
        _ => {}
    }
    let prompt = reply.prompt().len();
    match times[..] {
        [] => {}
        [first] => note(format_args!("{prompt} prompt tokens in {first:.2} s; 1 token")),
        [first, .., last] => {
            let (count, rate) = (times.len(), (times.len() - 1) as f64 / (last - first));
            note(format_args!(
                "{prompt} prompt tokens in {first:.2} s; {count} tokens at {rate:.1} tokens/s"
            ));
        }
    }
    Ok(())
}
