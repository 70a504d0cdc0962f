//! A fuzz target for each parser. Whatever it is given, a target must neither panic, hang nor take much memory.
//!
//! `cargo xtask fuzz` runs them under libFuzzer. `cargo run -p warpweft-fuzz TARGET FILE...` runs one on those files.
#![cfg_attr(feature = "libfuzzer", no_main)]

mod cache;
mod command;
mod files;
mod languages;
mod models;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs, panic, process};

// For the hub's file that `models` compiles again.
use warpweft_models::ModelFiles;

/// Whether a parser took its input.
type Outcome = anyhow::Result<()>;

struct Target {
    name: &'static str,
    run: fn(&[u8]) -> Outcome,
    /// Inputs to start from, of which `run` takes at least one.
    seeds: fn() -> Vec<Vec<u8>>,
}

fn targets() -> impl Iterator<Item = &'static Target> {
    [languages::TARGETS, files::TARGETS, cache::TARGETS, models::TARGETS, command::TARGETS]
        .into_iter()
        .flatten()
}

/// The target called `name`. For any other name, prints those that there are and exits.
fn find(name: &str) -> &'static Target {
    targets().find(|target| target.name == name).unwrap_or_else(|| {
        targets().for_each(|target| println!("{}", target.name));
        process::exit(i32::from(!name.is_empty()))
    })
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The contents of the files in `folder` whose names end with `ending`.
fn fixtures(folder: &str, ending: &str) -> Vec<Vec<u8>> {
    let entries = fs::read_dir(in_repository(folder)).expect("the fixtures are in the repository");
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.to_string_lossy().ends_with(ending));
    paths.sort();
    paths.iter().map(|path| fs::read(path).expect("a fixture can be read")).collect()
}

fn texts(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().to_vec()).collect()
}

static CHOSEN: OnceLock<&Target> = OnceLock::new();

/// Chooses the target by the name of the corpus's folder, which is the first argument, and seeds that.
fn start() {
    // Only a panic that escapes is a failure: the table reader catches those of Parquet and Arrow.
    panic::set_hook(Box::new(|panic| eprintln!("{panic}")));
    let corpus = PathBuf::from(env::args_os().nth(1).unwrap_or_default());
    let target = CHOSEN.get_or_init(|| find(&corpus.file_name().unwrap_or_default().to_string_lossy()));
    for (number, seed) in (target.seeds)().iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).expect("the corpus can be written");
    }
}

libfuzzer_sys::fuzz_target!(init: start(), |bytes: &[u8]| {
    let _refused = (CHOSEN.get().expect("libFuzzer starts first").run)(bytes);
});

#[cfg(not(feature = "libfuzzer"))]
fn main() -> Outcome {
    let target = find(&env::args().nth(1).unwrap_or_default());
    for path in env::args_os().skip(2) {
        println!(
            "{}: {:?}",
            path.display(),
            (target.run)(&fs::read(&path)?).map_err(|error| error.to_string())
        );
    }
    Ok(())
}

/// Inputs that once failed are in `found`, in a folder for each target.
#[test]
fn every_target_takes_a_seed_and_survives_damage_to_them() {
    let mut random = fastrand::Rng::with_seed(1);
    for Target { name, run, seeds } in targets() {
        let seeds = seeds();
        assert!(seeds.iter().filter(|seed| run(seed).is_ok()).count() > 0, "{name} takes none of its seeds");
        let damaged = (0..60).map(|_| {
            let mut bytes = random.choice(&seeds).unwrap().clone();
            let at = random.usize(..bytes.len().min(2000));
            match random.u8(..3) {
                0 => bytes.truncate(at),
                1 => bytes[at] = random.u8(..),
                _ => bytes.insert(at, *random.choice(b"9-(\"\0\xff").unwrap()),
            }
            bytes
        });
        assert!(damaged.filter(|bytes| run(bytes).is_err()).count() > 0, "{name} refuses nothing");
        let found = format!("tests/fuzz/found/{name}");
        if in_repository(&found).exists() {
            fixtures(&found, "").iter().for_each(|bytes| drop(run(bytes)));
        }
    }
}
