//! Signed bundles of shaders and tuning hints.
//!
//! Eight bytes of [`MAGIC`]; the version, in 32 bits; the signer's public key; the expiry, in 64 bits of seconds since 1970;
//! the contents, as JSON; and an Ed25519 signature of all before it. Numbers are little-endian.

#[cfg(feature = "fetch")]
mod fetch;
mod keys;
mod trust;

use std::time::Duration;

use ed25519_dalek::Signer;
pub use keys::{PublicKey, SecretKey};
use serde::{Deserialize, Serialize};
pub use trust::Trust;

use crate::{Manifest, ShaderCache, TuningResult, Warmup, manifest::Entry, task::now};

const MAGIC: &[u8; 8] = b"WWBUNDLE";
const VERSION: u32 = 1;

/// Sources, a manifest and tuning hints, to ship with an application or to fetch from another origin. It never holds
/// driver binaries, and names Warpweft's own kernels only by key.
///
/// ```
/// use std::time::Duration;
/// use warpweft_shader_cache::{Bundle, Manifest, SecretKey, Trust};
///
/// let key = SecretKey::generate()?;
/// let manifest = Manifest::new().with_wgsl("idle", "@compute @workgroup_size(1) fn main() {}");
/// let bytes = Bundle::new(manifest).sign(&key, Duration::from_secs(90 * 86_400));
///
/// assert!(Trust::new().verify(&bytes).is_err());
/// let bundle = Trust::new().key(key.public()).verify(&bytes)?;
/// assert_eq!(bundle.manifest().len(), 1);
/// # Ok::<(), warpweft_shader_cache::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Bundle {
    manifest: Manifest,
    hints: Vec<TuningResult>,
    /// The signer and the expiry of one that was verified.
    seal: Option<(PublicKey, u64)>,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    shaders: Vec<Entry>,
    hints: Vec<TuningResult>,
}

impl Bundle {
    /// A bundle of these shaders, with no hints.
    pub fn new(manifest: Manifest) -> Self {
        Self { manifest, hints: Vec::new(), seal: None }
    }

    /// Adds hints, from [`ShaderCache::tuning_results`] on any adapters.
    #[must_use]
    pub fn with_hints(mut self, hints: impl IntoIterator<Item = TuningResult>) -> Self {
        self.hints.extend(hints);
        self
    }

    /// Its shaders.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Its hints.
    pub fn hints(&self) -> &[TuningResult] {
        &self.hints
    }

    /// Who signed it, if it came from a [`Trust`].
    pub fn signer(&self) -> Option<PublicKey> {
        self.seal.map(|(signer, _)| signer)
    }

    /// How long it stays valid from now, if it came from a [`Trust`].
    pub fn time_left(&self) -> Option<Duration> {
        self.seal.map(|(_, expiry)| Duration::from_secs(expiry.saturating_sub(now())))
    }

    /// The bundle as bytes, signed by `key` and valid for `lifetime` from now.
    pub fn sign(&self, key: &SecretKey, lifetime: Duration) -> Vec<u8> {
        let contents = Contents { shaders: self.manifest.entries.clone(), hints: self.hints.clone() };
        let contents = serde_json::to_vec(&contents).expect("it holds only texts, numbers and lists");
        let expiry = now().saturating_add(lifetime.as_secs()).to_le_bytes();
        let mut bytes =
            [MAGIC, &VERSION.to_le_bytes()[..], key.public().0.as_bytes(), &expiry, &contents].concat();
        bytes.extend(key.0.sign(&bytes).to_bytes());
        bytes
    }

    /// Writes what [`Self::sign`] gives to a file, whole or not at all.
    ///
    /// # Errors
    /// [`Error::File`](crate::Error::File).
    #[cfg(not(target_family = "wasm"))]
    pub fn save(
        &self,
        key: &SecretKey,
        lifetime: Duration,
        path: impl AsRef<std::path::Path>,
    ) -> crate::Result<()> {
        crate::files::write(path.as_ref(), &self.sign(key, lifetime))
    }
}

impl ShaderCache {
    /// [Precompiles](Self::precompile) the shaders of `bundle`, and hands its hints to the tuner.
    ///
    /// A hint wins nothing until the tuner has checked and timed it here. One from an adapter of the same name then spares
    /// the search, and any other is tried first.
    pub fn install(&self, bundle: &Bundle) -> Warmup {
        self.state.book.lock().add_hints(&bundle.hints);
        self.precompile(&bundle.manifest)
    }
}
