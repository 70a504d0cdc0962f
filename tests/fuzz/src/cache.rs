//! What the shader cache stores and fetches. Checksums and signatures are made right, so that damage gets past them.

use std::fs;
use std::sync::LazyLock;

use ed25519_dalek::{Signer, SigningKey};
use tempfile::TempDir;
use warpweft_shader_cache::{CacheConfig, Manifest, PublicKey, SecretKey, Trust};

use crate::{Outcome, Target, fixtures, texts};

const FIXTURES: &str = "crates/shader-cache/tests/fixtures";
const SIGNATURE_BYTES: usize = 64;

pub(crate) const TARGETS: &[Target] = &[
    Target { name: "manifest", run: manifest, seeds: || fixtures(FIXTURES, "manifest-1.json") },
    Target { name: "shader_key", run: shader_key, seeds: shader_keys },
    Target { name: "record", run: record, seeds: || fixtures(FIXTURES, ".wwc") },
    Target {
        name: "bundle",
        run: bundle,
        seeds: || {
            fixtures(FIXTURES, ".bin").iter().map(|it| it[..it.len() - SIGNATURE_BYTES].to_vec()).collect()
        },
    },
    Target {
        name: "trust",
        run: trust,
        seeds: || {
            let key = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a";
            texts(&[
                &format!("ed25519:{key}"),
                &format!("ed25519-secret:{key}"),
                "https://a.example:443",
                "http://[::1]:80/",
            ])
        },
    },
];

fn manifest(bytes: &[u8]) -> Outcome {
    let manifest = Manifest::from_json(str::from_utf8(bytes)?)?;
    assert_eq!(Manifest::from_json(&manifest.to_json()).as_ref(), Ok(&manifest));
    Ok(())
}

fn shader_keys() -> Vec<Vec<u8>> {
    let variants = [
        warpweft_kernels::variants(),
        warpweft_primitives::internal::variants(),
        warpweft_expr::internal::variants(),
        warpweft_viz::internal::variants(),
    ];
    variants.iter().flatten().map(|variant| format!("{} {}", variant.family, variant.key).into()).collect()
}

fn shader_key(bytes: &[u8]) -> Outcome {
    let (family, key) = str::from_utf8(bytes)?.split_once(' ').unwrap_or_default();
    let variant = warpweft_shaders::rebuild(family, key).map_err(anyhow::Error::msg)?;
    assert!(variant.wgsl(Default::default()).contains("fn main("));
    Ok(())
}

fn record(bytes: &[u8]) -> Outcome {
    static FOLDER: LazyLock<TempDir> =
        LazyLock::new(|| tempfile::tempdir().expect("there is a temporary folder"));
    let mut record = bytes.to_vec();
    if let Some(rest) = bytes.get(16..) {
        record[8..16].copy_from_slice(&xxhash_rust::xxh3::xxh3_64(rest).to_le_bytes());
    }
    fs::write(FOLDER.path().join("tuning-0000000000000000.wwc"), record)?;
    let contents = CacheConfig::new().persistent(true).folder(FOLDER.path()).contents()?;
    anyhow::ensure!(contents.records[0].problem.is_none());
    Ok(())
}

fn bundle(bytes: &[u8]) -> Outcome {
    let key = SigningKey::from_bytes(&[7; 32]);
    let (public, mut bundle) = (key.verifying_key().to_bytes(), bytes.to_vec());
    if let Some(signer) = bundle.get_mut(12..44) {
        signer.copy_from_slice(&public);
    }
    bundle.extend(key.sign(&bundle).to_bytes());
    let public: String = public.iter().map(|byte| format!("{byte:02x}")).collect();
    let bundle = Trust::new().key(format!("ed25519:{public}").parse()?).verify(&bundle)?;
    let _shown = (bundle.time_left(), bundle.hints().iter().map(ToString::to_string).collect::<String>());
    Ok(())
}

fn trust(bytes: &[u8]) -> Outcome {
    let text = str::from_utf8(bytes)?;
    anyhow::ensure!(
        text.parse::<PublicKey>().is_ok()
            | text.parse::<SecretKey>().is_ok()
            | Trust::new().origin(text).is_ok()
    );
    Ok(())
}
