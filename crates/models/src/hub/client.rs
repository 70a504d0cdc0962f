//! The hub's HTTP protocol: `HEAD` and `GET` on `ENDPOINT/MODEL/resolve/REVISION/NAME`.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy};

use super::name::{address, is_commit};
use super::settings::Settings;
use crate::files::remote::{MAX_WHOLE_BYTES, Reply, Transport, escaped};
use crate::wait::Wait;
use crate::{Error, Pending, Result};

const MAX_REDIRECTS: usize = 10;

/// As good as no limit, and safe to add to an `Instant`.
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

/// What the hub says about a file, short of its contents.
pub(super) struct Lookup {
    pub(super) status: u16,
    pub(super) commit: Option<String>,
    /// Names the contents; safe to use as a file name.
    pub(super) etag: Option<String>,
    pub(super) size: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Method<'a> {
    Head,
    /// With the value of a `Range` header, or for the whole file.
    Get(Option<&'a str>),
}

pub(super) struct Client {
    agent: Agent,
    settings: Settings,
    /// The endpoint's scheme and host, with a final slash.
    origin: String,
}

impl Client {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        let endpoint = settings.endpoint.parse::<Uri>().unwrap_or_default();
        let (Some(scheme @ ("http" | "https")), Some(authority)) =
            (endpoint.scheme_str(), endpoint.authority())
        else {
            return Err(failed(&settings.endpoint, "the endpoint must be an http:// or https:// address"));
        };
        let is_local = matches!(authority.host(), "localhost" | "127.0.0.1" | "[::1]");
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but aws-lc takes minutes to build"
        )]
        let cryptography = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(cryptography)
            .build();
        let config = Agent::config_builder()
            .tls_config(tls)
            .https_only(scheme == "https")
            .proxy(Proxy::try_from_env().filter(|_| !is_local))
            .user_agent(concat!("warpweft/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            // Followed by `send`: a redirect's own headers matter, and the token must stay with the endpoint.
            .max_redirects(0)
            .build();
        Ok(Self {
            agent: config.new_agent(),
            settings: settings.clone(),
            origin: format!("{scheme}://{authority}/"),
        })
    }

    pub(super) fn url(&self, model: &str, revision: &str, name: &str) -> String {
        format!("{}/{}", address(&self.settings.endpoint, model, revision), escaped(name))
    }

    pub(super) fn look_up(&self, url: &str) -> Result<Lookup> {
        let response = self.send(Method::Head, url)?;
        let header = |name| header(&response, name);
        // A large file is a redirect to storage, described by the `x-linked-` headers.
        let etag = header("x-linked-etag").or(header("etag"));
        let etag = etag.map(|etag| etag.trim_start_matches("W/").trim_matches('"')).filter(|etag| {
            !etag.is_empty() && etag.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        });
        let size =
            header("x-linked-size").or(header("content-length").filter(|_| response.status().is_success()));
        Ok(Lookup {
            status: response.status().as_u16(),
            commit: header("x-repo-commit").filter(|commit| is_commit(commit)).map(str::to_owned),
            etag: etag.map(str::to_owned),
            size: size.and_then(|size| size.parse().ok()),
        })
    }

    pub(super) fn download(&self, url: &str) -> Result<impl Read + use<>> {
        let response = self.send(Method::Get(None), url)?;
        match response.status().as_u16() {
            200 => Ok(response.into_body().into_reader()),
            status => Err(failed(url, format!("HTTP {status}"))),
        }
    }

    fn send(&self, method: Method<'_>, url: &str) -> Result<Response<Body>> {
        let mut target = url.to_owned();
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send_once(method, &target).map_err(|error| failed(url, error))?;
            let Some(location) = header(&response, "location").filter(|_| response.status().is_redirection())
            else {
                return Ok(response);
            };
            target = match location.strip_prefix('/') {
                Some(path) => target.split('/').take(3).chain([path]).collect::<Vec<_>>().join("/"),
                None if method == Method::Head && header(&response, "x-repo-commit").is_some() => {
                    return Ok(response);
                }
                None => location.to_owned(),
            };
        }
        Err(failed(url, "too many redirects"))
    }

    fn send_once(&self, method: Method<'_>, url: &str) -> Result<Response<Body>, ureq::Error> {
        let (mut request, timeout) = match method {
            Method::Head => (self.agent.head(url), self.settings.lookup_timeout),
            Method::Get(range) => {
                let request = range
                    .into_iter()
                    .fold(self.agent.get(url), |request, range| request.header("range", range));
                (request, self.settings.download_timeout)
            }
        };
        if let Some(token) = self.settings.token.as_ref().filter(|_| url.starts_with(&self.origin)) {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let timeout = Some(timeout.min(MAX_TIMEOUT));
        request
            // Compression would change the sizes and entity tags.
            .header("accept-encoding", "identity")
            .config()
            .timeout_resolve(timeout)
            .timeout_connect(timeout)
            .timeout_per_write(timeout)
            .timeout_per_read(timeout)
            .build()
            .call()
    }
}

impl Transport for Arc<Client> {
    fn get(&self, url: String, range: String) -> Pending<'_, Reply> {
        let client = self.clone();
        Box::pin(Wait::Async.run(move || {
            let response = client.send(Method::Get(Some(&range)), &url).map_err(|error| match error {
                Error::Download { reason, .. } => io::Error::other(reason),
                other => io::Error::other(other),
            })?;
            let (status, content_range) =
                (response.status().as_u16(), header(&response, "content-range").map(str::to_owned));
            let mut body = Vec::new();
            response.into_body().into_reader().take(MAX_WHOLE_BYTES + 1).read_to_end(&mut body)?;
            Ok(Reply { status, content_range, body })
        }))
    }
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

pub(super) fn failed(url: &str, reason: impl ToString) -> Error {
    Error::Download { url: url.to_owned(), reason: reason.to_string() }
}
