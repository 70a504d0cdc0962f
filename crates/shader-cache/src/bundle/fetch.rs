//! Fetching a bundle from an allowed origin.

use std::time::Duration;

use http::Uri;

use super::{Bundle, Trust, trust::refuse};
use crate::{Error, Refusal, Result, error::invalid};

/// How long a whole download may take.
const PATIENCE: Duration = Duration::from_secs(60);

/// The origin of `url`, as `scheme://host:port`, and its path. Only forms that every client reads alike are taken.
fn split(url: &str) -> Result<(String, String), &'static str> {
    let uri: Uri = url.parse().map_err(|_| "it is no URL")?;
    let (Some(scheme), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
        return Err("it lacks a scheme or a host");
    };
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || ".-_:[]".contains(letter);
    let (host, port) = (authority.host().to_ascii_lowercase(), authority.port_u16());
    if !authority.as_str().chars().all(is_plain) || (port.is_none() && authority.as_str().len() != host.len())
    {
        return Err("it has more than a host and a port before its path");
    }
    let port = match scheme {
        "https" => port.unwrap_or(443),
        "http" if ["localhost", "127.0.0.1", "[::1]"].contains(&host.as_str()) => port.unwrap_or(80),
        _ => return Err("it is neither https, nor http to this machine"),
    };
    Ok((format!("{scheme}://{host}:{port}"), uri.path_and_query().map_or("/", |path| path.as_str()).into()))
}

impl Trust {
    /// Also fetches from `origin`, such as `https://shaders.example.com`. It must be https, or http to this machine. A
    /// page's own origin must be named too.
    ///
    /// # Errors
    /// Where it is no such origin.
    pub fn origin(mut self, origin: &str) -> Result<Self> {
        match split(origin)
            .and_then(|(origin, path)| if path == "/" { Ok(origin) } else { Err("it has a path") })
        {
            Ok(origin) => self.origins.push(origin),
            Err(why) => return Err(invalid(format!("`{origin:.200}` is no origin to trust: {why}"))),
        }
        Ok(self)
    }

    /// Downloads and [verifies](Self::verify) the bundle at `url`.
    ///
    /// Nothing is sent to an origin that is not allowed, no cookie goes along, and no redirect is followed. The download
    /// stops at the size limit, or after a minute. For a page of another origin, the server must allow CORS.
    ///
    /// # Errors
    /// [`Error::Refused`]; [`Error::Unavailable`] where the server does not give the file.
    pub async fn fetch_async(&self, url: &str) -> Result<Bundle> {
        let (origin, path) =
            split(url).map_err(|why| refuse(Refusal::Origin, format!("`{url:.200}`: {why}")))?;
        if !self.origins.contains(&origin) {
            return Err(refuse(Refusal::Origin, format!("the origin {origin} is not trusted")));
        }
        // What is fetched is what was checked, however a client would read the text that was given.
        let (url, most) = (format!("{origin}{path}"), self.max_bytes);
        let fail = |why| Error::Unavailable(format!("cannot fetch {url:.200}: {why}"));
        self.verify(&download(url.clone(), most).await.map_err(fail)?)
    }

    /// The blocking form of [`Self::fetch_async`].
    ///
    /// # Errors
    /// As that.
    #[cfg(not(target_family = "wasm"))]
    pub fn fetch(&self, url: &str) -> Result<Bundle> {
        pollster::block_on(self.fetch_async(url))
    }
}

fn check_status(status: u16) -> Result<(), String> {
    match status {
        200 => Ok(()),
        // A browser hides the number of a redirect that is not followed.
        0 | 300..400 => Err("the server redirects, and no redirect is followed".into()),
        _ => Err(format!("the server answered {status}")),
    }
}

/// The body, or its start if that is already more than `most` bytes.
#[cfg(not(target_family = "wasm"))]
async fn download(url: String, most: u64) -> Result<Vec<u8>, String> {
    use std::{io::Read, sync::Arc};

    use ureq::tls::{RootCerts, TlsConfig};
    warpweft_runtime::internal::offload(move || {
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but aws-lc takes minutes to build"
        )]
        let cryptography = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(cryptography);
        let mut config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .max_redirects(0)
            .http_status_as_error(false);
        if url.starts_with("http:") {
            // A proxy would take this machine to mean its own.
            config = config.proxy(None);
        }
        let agent = config.timeout_global(Some(PATIENCE)).build().new_agent();
        let response = agent.get(&url).call().map_err(|why| why.to_string())?;
        check_status(response.status().as_u16())?;
        let (mut body, mut bytes) =
            (response.into_body().into_reader().take(most.saturating_add(1)), Vec::new());
        body.read_to_end(&mut bytes).map_err(|why| why.to_string())?;
        Ok(bytes)
    })
    .await
}

/// The body, or its start if that is already more than `most` bytes.
#[cfg(target_family = "wasm")]
async fn download(url: String, most: u64) -> Result<Vec<u8>, String> {
    use warpweft_runtime::js::{call, get, global, object, settled};
    use wasm_bindgen::JsValue;
    let describe =
        |error: JsValue| get(&error, "message").as_string().unwrap_or_else(|| "the request failed".into());
    let signal =
        call(&global("AbortSignal"), "timeout", [(PATIENCE.as_millis() as f64).into()]).unwrap_or_default();
    let options = object([("redirect", "manual".into()), ("credentials", "omit".into()), ("signal", signal)]);
    let response =
        settled(call(&js_sys::global(), "fetch", [url.into(), options])).await.map_err(describe)?;
    check_status(get(&response, "status").as_f64().unwrap_or_default() as u16)?;
    let (reader, mut bytes) = (call(&get(&response, "body"), "getReader", []).map_err(describe)?, Vec::new());
    while bytes.len() as u64 <= most {
        let part = settled(call(&reader, "read", [])).await.map_err(describe)?;
        if get(&part, "done").is_truthy() {
            return Ok(bytes);
        }
        bytes.extend(js_sys::Uint8Array::new(&get(&part, "value")).to_vec());
    }
    let _ = settled(call(&reader, "cancel", [])).await;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn an_origin_is_a_scheme_a_host_and_a_port() {
        let origin = |url| split(url).map(|(origin, _)| origin);
        assert_eq!(origin("https://CDN.example/a?b").unwrap(), "https://cdn.example:443");
        assert_eq!(origin("https://cdn.example:443"), origin("https://cdn.example"));
        assert_eq!(origin("http://[::1]:8000/").unwrap(), "http://[::1]:8000");
        let refused = [
            "http://cdn.example/",
            "https://cdn.example@other.example/",
            "https://other.example\\@cdn.example/",
            "https://cdn.example:99999/",
            "http://127.0.0.1.other.example/",
            "ftp://cdn.example/",
            "//cdn.example/",
            "cdn.example",
            "file:///bundle",
            "",
        ];
        for url in refused {
            assert!(origin(url).is_err(), "{url}");
        }
    }
}
