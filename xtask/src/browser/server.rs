//! Serves the test page on loopback and receives its events.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tiny_http::{Header, Method, Response, ResponseBox};

use super::tally::Event;

pub(super) struct Server {
    http: tiny_http::Server,
    site: PathBuf,
}

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).expect("our headers are ASCII")
}

impl Server {
    pub(super) fn start(site: PathBuf) -> Result<Self> {
        let http =
            tiny_http::Server::http("127.0.0.1:0").map_err(|error| anyhow!("cannot listen: {error}"))?;
        Ok(Self { http, site })
    }

    pub(super) fn origin(&self) -> String {
        format!("http://{}", self.http.server_addr())
    }

    /// Answers at most one request, and returns the event if it was one.
    pub(super) fn poll(&self, wait: Duration) -> Result<Option<Event>> {
        let Some(mut request) = self.http.recv_timeout(wait)? else { return Ok(None) };
        let (event, response) = if *request.method() == Method::Post {
            let event = serde_json::from_reader(request.as_reader()).context("the page sent a bad event")?;
            (Some(event), Response::empty(204).boxed())
        } else {
            let range = request
                .headers()
                .iter()
                .find(|header| header.field.equiv("range"))
                .map(|header| header.value.as_str());
            (None, self.file(request.url(), range).unwrap_or_else(|| Response::empty(404).boxed()))
        };
        request.respond(response.with_header(header("X-Repo-Commit", &"1".repeat(40))))?;
        Ok(event)
    }

    /// The site is also a model hub, on which every revision of every model has its files.
    fn file(&self, url: &str, range: Option<&str>) -> Option<ResponseBox> {
        let name = url.split('?').next()?.strip_prefix('/')?;
        let name = name
            .split_once("/resolve/")
            .and_then(|(_, rest)| rest.split_once('/'))
            .map_or(name, |(_, name)| name);
        let path = self.site.join(name).canonicalize().ok()?;
        if !path.starts_with(self.site.canonicalize().ok()?) {
            return None;
        }
        let media_type = match path.extension()?.to_str()? {
            "html" => "text/html",
            "js" => "text/javascript",
            "wasm" => "application/wasm",
            "bin" | "gguf" => "application/octet-stream",
            _ => return None,
        };
        let bytes = fs::read(path).ok()?;
        let response = match range.and_then(|range| range.strip_prefix("bytes=")?.split_once('-')) {
            Some((first, last)) => Response::from_data(bytes.get(first.parse().ok()?..=last.parse().ok()?)?)
                .with_status_code(206)
                .with_header(header("Content-Range", &format!("bytes {first}-{last}/{}", bytes.len()))),
            None => Response::from_data(bytes),
        };
        Some(
            response
                .with_header(header("Content-Type", media_type))
                .with_header(header("Access-Control-Allow-Origin", "*"))
                .boxed(),
        )
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_the_site_is_served() {
        let folder = tempfile::tempdir().unwrap();
        let site = folder.path().join("site");
        fs::create_dir(&site).unwrap();
        fs::write(site.join("inside.js"), "").unwrap();
        fs::write(folder.path().join("outside.js"), "").unwrap();
        let server = Server::start(site).unwrap();
        assert!(server.file("/inside.js?first=1", None).is_some());
        assert!(server.file("/../outside.js", None).is_none());
        assert!(server.file("/missing.js", None).is_none());
    }
}
