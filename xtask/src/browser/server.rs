//! Serves the test page on loopback and receives its events.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tiny_http::{Header, Method, Response, ResponseBox};

use super::tally::Event;

pub(super) struct Server {
    http: tiny_http::Server,
    site: PathBuf,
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
            (None, self.file(request.url()).unwrap_or_else(|| Response::empty(404).boxed()))
        };
        request.respond(response)?;
        Ok(event)
    }

    fn file(&self, url: &str) -> Option<ResponseBox> {
        let name = url.split('?').next()?.strip_prefix('/')?;
        let path = self.site.join(name).canonicalize().ok()?;
        if !path.starts_with(self.site.canonicalize().ok()?) {
            return None;
        }
        let media_type = match path.extension()?.to_str()? {
            "html" => "text/html",
            "js" => "text/javascript",
            "wasm" => "application/wasm",
            "bin" => "application/octet-stream",
            _ => return None,
        };
        let header = Header::from_bytes("Content-Type", media_type).ok()?;
        let sharing = Header::from_bytes("Access-Control-Allow-Origin", "*").ok()?;
        Some(Response::from_file(File::open(path).ok()?).with_header(header).with_header(sharing).boxed())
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
        assert!(server.file("/inside.js?first=1").is_some());
        assert!(server.file("/../outside.js").is_none());
        assert!(server.file("/missing.js").is_none());
    }
}
