//! Ed25519 keys, and their text forms.

use std::{fmt, str::FromStr};

use ed25519_dalek::{SigningKey, VerifyingKey};

use crate::{Error, Result};

const PUBLIC_PREFIX: &str = "ed25519:";
const SECRET_PREFIX: &str = "ed25519-secret:";

/// The key that a [`Trust`](crate::Trust) names. It prints and parses as `ed25519:` and 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PublicKey(pub(super) VerifyingKey);

/// The key that signs bundles. Keep it out of what you ship. It parses from `ed25519-secret:` and 64 hexadecimal digits.
#[derive(Clone)]
pub struct SecretKey(pub(super) SigningKey);

fn text(prefix: &str, bytes: &[u8; 32]) -> String {
    bytes.iter().fold(prefix.to_owned(), |text, byte| text + &format!("{byte:02x}"))
}

pub(super) fn public_text(bytes: &[u8; 32]) -> String {
    text(PUBLIC_PREFIX, bytes)
}

/// An error here never quotes the text, which may be a secret given by mistake.
fn parse(text: &str, prefix: &str, kind: &str) -> Result<[u8; 32]> {
    let digits = text.trim().strip_prefix(prefix).filter(|digits| digits.len() == 64);
    let digits =
        digits.and_then(|digits| digits.chars().map(|digit| digit.to_digit(16)).collect::<Option<Vec<_>>>());
    let refusal =
        || Error::Damaged(format!("not a {kind} key, which is `{prefix}` and 64 hexadecimal digits"));
    let digits = digits.ok_or_else(refusal)?;
    Ok(std::array::from_fn(|index| (16 * digits[2 * index] + digits[2 * index + 1]) as u8))
}

impl FromStr for PublicKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let key = VerifyingKey::from_bytes(&parse(text, PUBLIC_PREFIX, "public")?)
            .ok()
            .filter(|key| !key.is_weak());
        key.map(Self).ok_or_else(|| Error::Damaged("not a public key: no secret key has these digits".into()))
    }
}

impl FromStr for SecretKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Self(SigningKey::from_bytes(&parse(text, SECRET_PREFIX, "secret")?)))
    }
}

impl SecretKey {
    /// The key that checks its signatures.
    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key())
    }
}

#[cfg(not(target_family = "wasm"))]
impl SecretKey {
    /// A new key, from the system's random numbers.
    ///
    /// # Errors
    /// [`Error::Unavailable`] where it has none.
    pub fn generate() -> Result<Self> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed)
            .map_err(|why| Error::Unavailable(format!("no random numbers for a key: {why}")))?;
        Ok(Self(SigningKey::from_bytes(&seed)))
    }

    /// Writes it to a new file that only you can read.
    ///
    /// # Errors
    /// [`Error::File`], also where the file exists.
    pub fn save(&self, path: impl AsRef<std::path::Path>) -> Result<()> {
        let line = text(SECRET_PREFIX, self.0.as_bytes()) + "\n";
        crate::files::write_secret(path.as_ref(), line.as_bytes())
    }

    /// Reads a file that [`Self::save`] wrote.
    ///
    /// # Errors
    /// [`Error::File`].
    pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self> {
        let path = path.as_ref();
        crate::files::read_text(path, 1024)?.parse().map_err(|error| crate::files::error(path, error))
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&public_text(self.0.as_bytes()))
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicKey({self})")
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SecretKey(for {})", self.public())
    }
}
