//! How a model on the hub is named: `owner/model`, then perhaps `/file.gguf`, then perhaps `@revision`.

use crate::ModelFiles;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Name<'a> {
    pub(super) model: &'a str,
    gguf: Option<&'a str>,
    /// A branch, a tag or a commit.
    pub(super) revision: &'a str,
}

/// The hub's rule for a part of a name. It also makes the part safe in a URL and as a folder.
fn is_part(part: &str) -> bool {
    !part.is_empty()
        && !part.starts_with(['.', '-'])
        && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        && !part.contains("..")
}

pub(super) fn is_commit(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl<'a> Name<'a> {
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        let (path, revision) = text.split_once('@').unwrap_or((text, "main"));
        let (model, gguf) = match (path.match_indices('/').nth(1), path.ends_with(".gguf")) {
            (Some((at, _)), true) => (&path[..at], Some(&path[at + 1..])),
            (None, false) => (path, None),
            _ => return None,
        };
        let is_sound = path.split('/').chain(revision.split('/')).all(is_part) && !model.contains("--");
        is_sound.then_some(Self { model, gguf, revision })
    }

    /// `files`, which are those of the whole repository, as this names them.
    pub(super) fn within(self, files: ModelFiles) -> ModelFiles {
        self.gguf.into_iter().fold(files, ModelFiles::gguf)
    }
}

/// The address under which the files of one revision lie.
pub(super) fn address(endpoint: &str, model: &str, revision: &str) -> String {
    format!("{}/{model}/resolve/{}", endpoint.trim_end_matches('/'), revision.replace('/', "%2F"))
}
