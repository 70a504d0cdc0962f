//! From a stored key back to its shader.
//!
//! A key may come from another version, a damaged file or a stranger. Each folder of shaders says which of its keys are
//! sound: those that render without a panic, to text of a bounded length. A sound key need not compile, and its pipeline
//! gets work only if a launcher asks for that very key.

use crate::Variant;

/// The longest key, which is one that holds a caller's WGSL.
const MOST_KEY_BYTES: usize = 8 << 20;

/// Nothing for a family of another folder; otherwise the shader, or why there is none.
pub(crate) type Rebuilt = Option<Result<Variant, String>>;

/// The shader that [`Shader::FAMILY`](crate::Shader::FAMILY) and [`Shader::key`](crate::Shader::key) name.
///
/// # Errors
/// Says why not, where the family is not among this build's features or the key is not one of its variants.
pub fn rebuild(family: &str, key: &str) -> Result<Variant, String> {
    const FOLDERS: &[fn(&str, &str) -> Rebuilt] = &[
        #[cfg(feature = "expr")]
        crate::expr::keys::rebuild,
        #[cfg(feature = "kernels")]
        crate::kernels::keys::rebuild,
        #[cfg(feature = "primitives")]
        crate::primitives::keys::rebuild,
        #[cfg(feature = "viz")]
        crate::viz::keys::rebuild,
    ];
    if key.len() > MOST_KEY_BYTES {
        return Err("its key is longer than 8 MiB".into());
    }
    let found = FOLDERS.iter().find_map(|folder| folder(family, key));
    found.unwrap_or_else(|| Err("this program has no such kernel".into()))
}

/// The shader of `key`, if `family` is that of `S`.
#[cfg(feature = "templates")]
pub(crate) fn parse<S>(family: &str, key: &str, is_sound: fn(&S) -> bool) -> Rebuilt
where
    S: crate::Shader + serde::de::DeserializeOwned,
{
    (family == S::FAMILY).then(|| match serde_json::from_str(key) {
        Ok(shader) if is_sound(&shader) => Ok(Variant::of(&shader)),
        Ok(_) => Err("its key is out of range".into()),
        Err(error) => Err(format!("its key is not one of this version's: {:.200}", error.to_string())),
    })
}
