//! `warpweft bundle`.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use warpweft_runtime::internal::{Bytes, check_offline};
use warpweft_shader_cache::{Bundle, CacheConfig, Manifest, PublicKey, SecretKey, Trust};

use crate::device::{Choice, program};
use crate::output::note;
use crate::precompile::{load, validate};

const DAY: u64 = 86_400;

pub(crate) const EXAMPLES: &str = "\
Examples:
  warpweft bundle keygen -o signing.key > public.key
  warpweft bundle pubkey --key signing.key
  warpweft bundle sign shaders.json shaders/ --key signing.key -o app.bundle
  warpweft bundle verify app.bundle --key public.key
  warpweft bundle verify https://cdn.example.com/app.bundle --key public.key --origin https://cdn.example.com";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Write a new secret key, and print its public key
    #[command(after_help = EXAMPLES)]
    Keygen {
        /// The file for the secret key, which must not exist
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Print the public key of a secret one
    #[command(after_help = EXAMPLES)]
    Pubkey {
        /// The file of the secret key
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
    },
    /// Pack manifests and folders of WGSL into a signed bundle
    #[command(after_help = EXAMPLES)]
    Sign {
        /// What to pack
        #[arg(required = true, value_name = "MANIFEST|DIR")]
        inputs: Vec<PathBuf>,
        /// The file of the secret key
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
        /// How long the bundle stays valid
        #[arg(long, default_value_t = 365, value_parser = clap::value_parser!(u16).range(1..))]
        days: u16,
        /// Add the device's stored tuning results, as hints
        #[arg(long)]
        hints: bool,
        /// The bundle
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Check a bundle as an application would, and say what it holds
    #[command(after_help = EXAMPLES)]
    Verify {
        /// The bundle
        #[arg(value_name = "FILE|URL")]
        bundle: String,
        /// A public key to trust, or its file; may be repeated
        #[arg(long, required = true, value_name = "KEY|FILE")]
        key: Vec<String>,
        /// An origin to fetch from, which a URL needs; may be repeated
        #[arg(long)]
        origin: Vec<String>,
        /// The largest bundle to accept
        #[arg(long, default_value = "16MiB", value_name = "SIZE")]
        max_size: Bytes,
    },
}

fn public_key(given: &str) -> Result<PublicKey> {
    if given.starts_with("ed25519:") || given.starts_with("ed25519-secret:") {
        return Ok(given.parse()?);
    }
    let read = || {
        let text = std::io::read_to_string(std::io::Read::take(std::fs::File::open(given)?, 1024))?;
        anyhow::Ok(text.parse()?)
    };
    read().with_context(|| given.to_owned())
}

pub(crate) fn run(command: &Command, device: Choice, out: &mut impl Write) -> Result<()> {
    match command {
        Command::Keygen { output } => {
            let key = SecretKey::generate()?;
            key.save(output)?;
            writeln!(out, "{}", key.public())?;
        }
        Command::Pubkey { key } => writeln!(out, "{}", SecretKey::load(key)?.public())?,
        Command::Sign { inputs, key, days, hints, output } => {
            let target = output.canonicalize().ok();
            let is_output = |input: &PathBuf| target.is_some() && input.canonicalize().ok() == target;
            ensure!(
                !inputs.iter().chain([key]).any(is_output),
                "{} is an input, so it cannot be the output",
                output.display()
            );
            let (key, mut manifest) = (SecretKey::load(key)?, Manifest::new());
            for input in inputs {
                manifest = manifest.merge(if input.is_dir() { validate(input)? } else { load(input)? });
            }
            let mut labels = HashSet::new();
            for (label, wgsl) in manifest.sources() {
                check_offline(label, wgsl)?.map_or(Ok(()), Err)?;
                if !labels.insert(label) {
                    note(format_args!(
                        "note: several sources have the label {label:?}, which will find the first"
                    ));
                }
            }
            let cache = hints
                .then(|| device.open_gpu(CacheConfig::new().program(&program("bundle")), "--hints"))
                .transpose()?;
            let bundle =
                Bundle::new(manifest).with_hints(cache.iter().flat_map(|cache| cache.tuning_results()));
            bundle.save(&key, Duration::from_secs(u64::from(*days) * DAY), output)?;
            writeln!(out, "Signed {} with {}, for {days} days.", summary(&bundle), key.public())?;
        }
        Command::Verify { bundle, key, origin, max_size } => {
            let trust = key.iter().try_fold(Trust::new().max_bytes(max_size.0), |trust, key| {
                public_key(key).map(|key| trust.key(key))
            })?;
            let trust = origin.iter().try_fold(trust, |trust, origin| trust.origin(origin))?;
            let bundle = if bundle.contains("://") { trust.fetch(bundle) } else { trust.load(bundle) }?;
            let (signer, left) =
                bundle.signer().zip(bundle.time_left()).context("a verified bundle has a signer")?;
            let days = left.as_secs_f64() / DAY as f64;
            writeln!(out, "Valid: {}, signed by {signer}, for {days:.1} more days.", summary(&bundle))?;
        }
    }
    Ok(())
}

fn summary(bundle: &Bundle) -> String {
    let (manifest, hints) = (bundle.manifest(), bundle.hints().len());
    format!("{} shaders ({} as source) and {hints} tuning hints", manifest.len(), manifest.sources().count())
}
