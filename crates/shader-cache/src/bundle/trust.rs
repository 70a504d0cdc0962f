//! Whose bundles to accept, and checking one against that.

use ed25519_dalek::Signature;
use warpweft_runtime::internal::Bytes;

use super::{Bundle, Contents, MAGIC, PublicKey, VERSION, keys::public_text};
use crate::{Error, Manifest, Refusal, Result, task::now};

/// The keys and the origins that bundles may come from. A new one allows none of either, and no setting accepts a bundle
/// that is unsigned or has expired. See the example of [`Bundle`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Trust {
    keys: Vec<PublicKey>,
    #[cfg(feature = "fetch")]
    pub(super) origins: Vec<String>,
    pub(super) max_bytes: u64,
}

pub(super) fn refuse(why: Refusal, detail: impl Into<String>) -> Error {
    Error::Refused { rule: why, reason: detail.into() }
}

impl Default for Trust {
    fn default() -> Self {
        Self {
            keys: Vec::new(),
            #[cfg(feature = "fetch")]
            origins: Vec::new(),
            max_bytes: 16 << 20,
        }
    }
}

impl Trust {
    /// Trusts nobody.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also accepts what `key` signed.
    pub fn key(mut self, key: PublicKey) -> Self {
        self.keys.push(key);
        self
    }

    /// Accepts bundles of up to this size, in place of 16 MiB.
    pub fn max_bytes(self, bytes: u64) -> Self {
        Self { max_bytes: bytes, ..self }
    }

    pub(super) fn check_size(&self, bytes: u64) -> Result<()> {
        match bytes <= self.max_bytes {
            true => Ok(()),
            false => Err(refuse(
                Refusal::Oversized,
                format!("it is larger than the limit of {}", Bytes(self.max_bytes)),
            )),
        }
    }

    /// The bundle in `bytes`. Its size, signer, signature and expiry are checked before any of its contents are read.
    ///
    /// # Errors
    /// [`Error::Refused`].
    pub fn verify(&self, bytes: &[u8]) -> Result<Bundle> {
        self.check_size(bytes.len() as u64)?;
        let rest = bytes
            .strip_prefix(MAGIC)
            .ok_or_else(|| refuse(Refusal::Malformed, "it is no Warpweft bundle"))?;
        let cut_short = || refuse(Refusal::Malformed, "it is cut short");
        let (version, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
        let version = u32::from_le_bytes(*version);
        if version != VERSION {
            return Err(refuse(
                Refusal::Malformed,
                format!("it has version {version}, and this Warpweft reads {VERSION}"),
            ));
        }
        let (signer, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
        let (expiry, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
        let (contents, signature) = rest.split_last_chunk().ok_or_else(cut_short)?;

        let Some(&key) = self.keys.iter().find(|key| key.0.as_bytes() == signer) else {
            return Err(refuse(
                Refusal::UnknownKey,
                format!("its signer, {}, is not trusted", public_text(signer)),
            ));
        };
        if key
            .0
            .verify_strict(&bytes[..bytes.len() - signature.len()], &Signature::from_bytes(signature))
            .is_err()
        {
            return Err(refuse(
                Refusal::Altered,
                "its signature does not match, so it was altered or cut short",
            ));
        }
        let expiry = u64::from_le_bytes(*expiry);
        if let Some(late) = now().checked_sub(expiry) {
            let ago = if late < 86_400 {
                format!("{late} s")
            } else {
                format!("{:.1} days", late as f64 / 86_400.0)
            };
            return Err(refuse(Refusal::Expired, format!("it expired {ago} ago")));
        }

        let unreadable =
            |why: String| refuse(Refusal::Malformed, format!("its contents cannot be read: {why:.300}"));
        let Contents { shaders, hints } =
            serde_json::from_slice(contents).map_err(|why| unreadable(why.to_string()))?;
        let manifest = Manifest::bounded(shaders).map_err(|why| unreadable(why.to_string()))?;
        Ok(Bundle { manifest, hints, seal: Some((key, expiry)) })
    }

    /// [Verifies](Self::verify) a file, reading no more of it than the limit.
    ///
    /// # Errors
    /// [`Error::Refused`], [`Error::File`].
    #[cfg(not(target_family = "wasm"))]
    pub fn load(&self, path: impl AsRef<std::path::Path>) -> Result<Bundle> {
        let path = path.as_ref();
        self.verify(
            &crate::files::read_start(path, self.max_bytes).map_err(|why| crate::files::error(path, why))?,
        )
    }
}
