//! The stored formats. The fixtures were written by `make.py`, from the manual's description, and must always open.

use std::{fs, path::Path};

use serde_json::Value;
use warpweft_shader_cache::{Manifest, SecretKey, StoredKind, Trust};

use crate::{Outcome, compiled, config, eventually, in_folder, open, run, storage::records};

const MANIFEST: &str = include_str!("../fixtures/manifest-1.json");
const BUNDLE: &[u8] = include_bytes!("../fixtures/bundle-1.bin");
const LEARNED: &[u8] = include_bytes!("../fixtures/learned-1.wwc");
const TUNING: &[u8] = include_bytes!("../fixtures/tuning-1.wwc");

/// Makes the checksum of an edited `record` right again.
pub(crate) fn reseal(record: &mut [u8]) {
    let checksum = xxhash_rust::xxh3::xxh3_64(&record[16..]);
    record[8..16].copy_from_slice(&checksum.to_le_bytes());
}

/// The envelope with the key, and the payload.
fn split(record: &[u8]) -> (&[u8], &[u8]) {
    record.split_at(24 + u32::from_le_bytes(record[20..24].try_into().unwrap()) as usize)
}

/// Replaces the payload of the one record of `kind` in `folder`.
fn edit(folder: &Path, kind: &str, change: impl FnOnce(&[u8]) -> Vec<u8>) -> Outcome {
    let path = &records(folder, kind)[0];
    let old = fs::read(path)?;
    let mut new = [split(&old).0, &change(split(&old).1)].concat();
    reseal(&mut new);
    Ok(fs::write(path, new)?)
}

pub(crate) fn edit_tuning(folder: &Path, change: impl Fn(&mut Value)) -> Outcome {
    edit(folder, "tuning", |payload| {
        let mut stored: Value = serde_json::from_slice(payload).unwrap();
        stored["results"].as_array_mut().unwrap().iter_mut().for_each(change);
        stored.to_string().into()
    })
}

#[test]
fn a_manifest_keys_and_a_bundle_of_version_1_open_whole() -> Outcome {
    let manifest = Manifest::from_json(MANIFEST)?;
    assert_eq!(manifest.to_json(), MANIFEST);
    let key = include_str!("../fixtures/public-1.key").parse()?;
    assert_eq!(SecretKey::load("tests/fixtures/secret-1.key")?.public(), key);
    let bundle = Trust::new().key(key).verify(BUNDLE)?;
    assert_eq!((bundle.manifest(), bundle.hints()[0].winner.as_deref()), (&manifest, Some("256x32")));
    let progress = open(config()).install(&bundle).wait()?;
    assert_eq!([progress.total, progress.compiled], [2, 2]);
    Ok(())
}

#[test]
fn records_of_version_1_open_whole() -> Outcome {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("manifest-0000000000000000.wwc"), LEARNED)?;
    fs::write(folder.path().join("tuning-0000000000000000.wwc"), TUNING)?;
    let listed = in_folder(folder.path()).contents()?.records;
    assert!(
        listed
            .iter()
            .map(|it| (it.kind, &*it.key))
            .eq([(StoredKind::Manifest, "a key"), (StoredKind::Tuning, "a key")])
    );

    // Their payloads, under this adapter's keys.
    in_folder(folder.path()).clear()?;
    let cache = open(in_folder(folder.path()));
    warpweft_shader_cache::Tuned::new(&cache, crate::planted::Planted::brief())?.kernel(&[64])?;
    cache.tune(crate::tuning::AMPLE)?;
    drop(cache);
    edit(folder.path(), "manifest", |_| split(LEARNED).1.into())?;
    edit(folder.path(), "tuning", |_| split(TUNING).1.into())?;
    let cache = open(in_folder(folder.path()));
    eventually(|| compiled(&cache) == [1]);
    assert_eq!(
        cache.tuning_results()[0].to_string(),
        "scan [1000] for gpu-time: 256x32 is 1.25 times as good as 256x16 (9 tried)"
    );
    assert!(cache.warnings().is_empty());
    run(cache.gpu(), 1)
}

#[test]
fn what_is_no_manifest_is_refused_with_the_reason() {
    let cases = [
        (String::new(), "EOF"),
        ("[".repeat(100_000), "not a shader manifest"),
        (MANIFEST.replace("warpweft-manifest", "other"), "its format is \"other\""),
        (MANIFEST.replace("\"version\": 1", "\"version\": 2"), "version 2, and this Warpweft reads 1"),
        (MANIFEST.replace("\"wgsl\"", "\"glsl\""), "missing field `wgsl`"),
        (
            MANIFEST.replacen(
                '[',
                &format!("[{}", r#"{"source":{"label":"","wgsl":""}},"#.repeat(65_536)),
                1,
            ),
            "the limit is 65536",
        ),
        (" ".repeat((64 << 20) + 1), "64 MiB"),
    ];
    for (json, reason) in cases {
        let message = Manifest::from_json(&json).unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
}
