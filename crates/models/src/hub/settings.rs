//! The hub's settings, as the environment gives them.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone)]
pub(super) struct Settings {
    pub(super) endpoint: String,
    pub(super) cache: PathBuf,
    pub(super) token: Option<String>,
    pub(super) offline: bool,
    pub(super) lookup_timeout: Duration,
    pub(super) download_timeout: Duration,
}

impl Settings {
    pub(super) fn from_variables(variable: impl Fn(&str) -> Option<OsString>, home: Option<PathBuf>) -> Self {
        let home = home.unwrap_or_default();
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let text = |name: &str| variable(name).map(|value| value.to_string_lossy().trim().to_owned());
        // A `~` from a Dockerfile or an .env file has not been through a shell.
        let path = |name: &str| {
            let path = PathBuf::from(variable(name)?);
            Some(path.strip_prefix("~").map(|rest| home.join(rest)).unwrap_or(path))
        };
        let seconds = |name: &str, default| {
            Duration::from_secs(text(name).and_then(|text| text.parse().ok()).unwrap_or(default))
        };

        let hf_home = path("HF_HOME").unwrap_or_else(|| {
            path("XDG_CACHE_HOME").unwrap_or_else(|| home.join(".cache")).join("huggingface")
        });
        let saved_token = || {
            let file = path("HF_TOKEN_PATH").unwrap_or_else(|| hf_home.join("token"));
            Some(std::fs::read_to_string(file).ok()?.trim().to_owned())
        };
        Self {
            endpoint: text("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            cache: path("HF_HUB_CACHE")
                .or_else(|| path("HUGGINGFACE_HUB_CACHE"))
                .unwrap_or_else(|| hf_home.join("hub")),
            token: text("HF_TOKEN").or_else(saved_token).filter(|token| !token.is_empty()),
            offline: text("HF_HUB_OFFLINE")
                .is_some_and(|text| ["1", "on", "yes", "true"].contains(&text.to_lowercase().as_str())),
            lookup_timeout: seconds("HF_HUB_ETAG_TIMEOUT", 10),
            download_timeout: seconds("HF_HUB_DOWNLOAD_TIMEOUT", 30),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn settings(home: &Path, variables: &[(&str, &str)]) -> Settings {
        let variable =
            |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into());
        Settings::from_variables(variable, Some(home.to_owned()))
    }

    #[test]
    fn the_most_specific_cache_variable_wins() {
        let home = tempfile::tempdir().unwrap();
        let variables = [("XDG_CACHE_HOME", "~/x"), ("HF_HOME", "~/h"), ("HF_HUB_CACHE", "~/c")];
        for (set, cache) in [".cache/huggingface/hub", "x/huggingface/hub", "h/hub", "c"].iter().enumerate() {
            assert_eq!(settings(home.path(), &variables[..set]).cache, home.path().join(cache));
        }
    }

    #[test]
    fn reads_the_other_variables() {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join("token"), "saved\n").unwrap();
        let plain = settings(home.path(), &[("HF_HOME", "~"), ("HF_TOKEN", ""), ("HF_HUB_OFFLINE", "0")]);
        assert_eq!((plain.token.as_deref(), plain.offline), (Some("saved"), false));

        let variables = [
            ("HF_HOME", "~"),
            ("HF_TOKEN", "given"),
            ("HF_HUB_OFFLINE", "True"),
            ("HF_ENDPOINT", "https://mirror.example"),
            ("HF_HUB_DOWNLOAD_TIMEOUT", "7"),
        ];
        let set = settings(home.path(), &variables);
        assert_eq!((set.token.as_deref(), set.offline), (Some("given"), true));
        assert_eq!((set.endpoint.as_str(), set.download_timeout.as_secs()), ("https://mirror.example", 7));
    }
}
