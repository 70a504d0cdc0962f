//! `warpweft precompile`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use warpweft_models::vision::{Classifier, Clip};
use warpweft_models::{Embedder, ModelFiles, llama::Llama, whisper::Whisper};
use warpweft_runtime::Gpu;
use warpweft_shader_cache::{CacheConfig, Folder, Manifest, ShaderCache, Threads};

use crate::device::{Choice, program};
use crate::generate::Storage;
use crate::model;
use crate::output::note;

const EXAMPLES: &str = "\
Examples:
  warpweft precompile --model sentence-transformers/all-MiniLM-L6-v2
  warpweft precompile --model ./my-model --texts 1 --tokens 128 --tune 30 --program my-app -o shaders.json
  warpweft precompile --model HuggingFaceTB/SmolLM2-135M-Instruct --quantize q4_0
  warpweft precompile shaders/ -o shaders.json
  warpweft precompile shaders.json --program my-app";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("what").required(true))]
pub(crate) struct Arguments {
    /// A folder of WGSL to validate, which needs no GPU; or a manifest to compile
    #[arg(group = "what", value_name = "DIR|MANIFEST")]
    input: Option<PathBuf>,

    /// A model whose shaders to find by a dry run, and compile: its name on the Hugging Face hub, or a folder
    #[arg(long, group = "what", value_name = "ID|DIR")]
    model: Option<PathBuf>,

    /// The numbers of texts or images that will run at once
    #[arg(long, visible_alias = "images", conflicts_with = "input", value_delimiter = ',', default_value = "1,4,32", value_name = "N,...", value_parser = count(4096))]
    texts: Vec<u16>,

    /// Their lengths in tokens [default: every length]
    #[arg(long, conflicts_with = "input", value_delimiter = ',', value_name = "N,...", value_parser = count(u16::MAX))]
    tokens: Vec<u16>,

    /// The most tokens that a language model's prompt and reply will have
    #[arg(long, conflicts_with = "input", default_value_t = 2048, value_name = "N")]
    context: usize,
    #[command(flatten)]
    storage: Storage,
    /// First tune the model's kernels, for up to this long
    #[arg(long, conflicts_with = "input", value_name = "SECONDS", value_parser = count(u16::MAX))]
    tune: Option<u16>,

    /// How many shaders to compile at once [default: auto, one for each core]
    #[arg(long, value_name = "auto|N", value_parser = threads)]
    threads: Option<Threads>,

    /// The executable whose cache to fill [default: that of the command that runs the model, or of `embed`]
    #[arg(long, value_name = "NAME")]
    program: Option<PathBuf>,

    /// Also list each shader's compile time
    #[arg(long)]
    report: bool,

    /// Write the manifest here
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn count(most: u16) -> clap::builder::RangedI64ValueParser<u16> {
    clap::value_parser!(u16).range(1..=i64::from(most))
}

fn threads(text: &str) -> Result<Threads, &'static str> {
    if text == "auto" {
        Ok(Threads::Auto)
    } else {
        text.parse().map(Threads::Exactly).map_err(|_| "expected auto or a number")
    }
}

pub(crate) fn run(arguments: &Arguments, device: Choice, out: &mut impl Write) -> Result<()> {
    if let Some(folder) = arguments.output.as_deref().and_then(Path::parent) {
        ensure!(
            folder.as_os_str().is_empty() || folder.is_dir(),
            "the folder {} does not exist",
            folder.display()
        );
    }
    let open = |command| {
        // The cache knows a program by its executable's name, less any folder and extension.
        let name =
            arguments.program.as_deref().and_then(Path::file_stem).map(|name| name.to_string_lossy().into());
        let config = CacheConfig::new().program(&name.unwrap_or_else(|| program(command)));
        device.open_gpu(arguments.threads.into_iter().fold(config, CacheConfig::threads), "precompiling")
    };
    let manifest = match (&arguments.input, &arguments.model) {
        (Some(folder), _) if folder.is_dir() => {
            let manifest = validate(folder)?;
            writeln!(out, "Every file is valid, and {} of them can run as kernels.", manifest.len())?;
            manifest
        }
        (Some(file), _) => {
            let manifest = load(file)?;
            compile(&open("embed")?, &manifest, arguments, out).map(|()| manifest)?
        }
        (None, model) => {
            let files = model::files(model.as_deref().unwrap_or("".as_ref()))?;
            let (command, shaders) = kind_of(&files)?;
            ensure!(
                command == "generate" || !arguments.storage.is_given(),
                "--quantize, --keep and --kv-cache are for language models"
            );
            let cache = open(command)?;
            let list = || shaders(&files, cache.gpu(), arguments);
            let mut manifest = list()?;
            if let Some(seconds) = arguments.tune {
                note(format_args!("tuning for up to {seconds} s"));
                cache
                    .tune(Duration::from_secs(seconds.into()))?
                    .iter()
                    .try_for_each(|result| writeln!(out, "{result}"))?;
                // The defaults stay in it, for other machines of the kind.
                manifest = list()?.merge(manifest);
            }
            drop(files);
            compile(&cache, &manifest, arguments, out).map(|()| manifest)?
        }
    };
    Ok(arguments.output.iter().try_for_each(|path| manifest.save(path))?)
}

type Shaders = fn(&ModelFiles, &Gpu, &Arguments) -> warpweft_models::Result<Manifest>;

/// The command that runs the model, and what lists its shaders.
fn kind_of(files: &ModelFiles) -> Result<(&'static str, Shaders)> {
    let found = match files.model_type() {
        // A sentence-transformers model may keep its settings in a folder.
        Err(warpweft_models::Error::MissingFile { .. }) => "bert".into(),
        found => found?,
    };
    Ok(match found.as_str() {
        "bert" => ("embed", |files, gpu, given| Embedder::shaders(files, gpu, &given.texts, &given.tokens)),
        "gguf" | "llama" | "mistral" | "qwen2" => ("generate", |files, gpu, given| {
            Llama::shaders(files, gpu, &given.storage.options(), given.context)
        }),
        "vit" | "resnet" => ("classify", |files, gpu, given| Classifier::shaders(files, gpu, &given.texts)),
        "clip" => ("classify", |files, gpu, given| Clip::shaders(files, gpu, &given.texts)),
        "whisper" => ("transcribe", |files, gpu, _| Whisper::shaders(files, gpu)),
        other => bail!(
            "the architecture {other:?} is not supported (supported: bert, llama, mistral, qwen2, vit, resnet, clip, whisper)"
        ),
    })
}

/// The manifest in `file`, with a hint for what is often given in its place.
pub(crate) fn load(file: &Path) -> Result<Manifest> {
    let is_wgsl = file.extension().is_some_and(|end| end == "wgsl");
    ensure!(!is_wgsl, "{} is WGSL; give the folder that it is in", file.display());
    Manifest::load(file).context("expected a manifest or a folder")
}

/// The kernels of `folder`, if all of its files are valid.
pub(crate) fn validate(folder: &Path) -> Result<Manifest> {
    let Folder { manifest, others, errors, .. } = Folder::check(folder)?;
    others.iter().for_each(|(path, why)| {
        note(format_args!("note: {} is valid, but no kernel: {why}", path.display()))
    });
    match &errors[..] {
        [] => Ok(manifest),
        [error] => bail!("{error}"),
        _ => bail!(
            "{} files are not valid:{}",
            errors.len(),
            errors.iter().fold(String::new(), |all, error| format!("{all}\n{error}"))
        ),
    }
}

fn compile(
    cache: &ShaderCache,
    manifest: &Manifest,
    arguments: &Arguments,
    out: &mut impl Write,
) -> Result<()> {
    let style = ProgressStyle::with_template("compiling {wide_bar} {pos}/{len}")?;
    let bar = ProgressBar::new(manifest.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    let (start, warmup) = (Instant::now(), cache.precompile(manifest));
    let progress = warmup.watch(move |progress| bar.set_position(progress.done() as u64))?;
    let time = start.elapsed();
    warmup.problems().iter().for_each(|problem| note(format_args!("note: {problem}")));
    ensure!(
        progress.failed == 0,
        "{} of {} shaders do not compile on {}",
        progress.failed,
        progress.total,
        cache.gpu().info()
    );
    cache.remember(manifest);
    match (cache.save(), &arguments.output) {
        (true, _) => {}
        (false, Some(_)) => note("note: the cache has not kept the shaders"),
        (false, None) => bail!("the cache has not kept the shaders: it is turned off, or cannot be written"),
    }
    if arguments.report {
        writeln!(out, "{}", cache.report())?;
    }
    Ok(writeln!(out, "Compiled {} of {} shaders in {time:.1?}.", progress.compiled, progress.total)?)
}
