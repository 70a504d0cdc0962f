//! Serving pages on loopback, from a tokio runtime on a thread of its own.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, anyhow};
use axum::http::{HeaderValue, header::CACHE_CONTROL};
use axum::{Router, middleware::map_response, response::Response};
use tower_http::services::ServeDir;

/// It runs until the process ends.
pub(crate) struct Server {
    address: SocketAddr,
    thread: JoinHandle<std::io::Result<()>>,
}

/// The files of `folder`, which a browser checks for changes at each load.
pub(crate) fn files(folder: &Path) -> Router {
    let revalidate = async |mut response: Response| {
        response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
        response
    };
    Router::new().fallback_service(ServeDir::new(folder)).layer(map_response(revalidate))
}

impl Server {
    /// Port 0 is any that is free.
    pub(crate) fn start(routes: Router, port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port}"))?;
        listener.set_nonblocking(true)?;
        let (address, runtime) =
            (listener.local_addr()?, tokio::runtime::Builder::new_current_thread().enable_all().build()?);
        let serve = async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await };
        Ok(Self { address, thread: thread::spawn(move || runtime.block_on(serve)) })
    }

    pub(crate) fn origin(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Returns only if the server fails.
    pub(crate) fn wait(self) -> Result<()> {
        Ok(self.thread.join().map_err(|_| anyhow!("the server panicked"))??)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::{Read, Write};
    use std::net::TcpStream;

    use super::*;

    #[test]
    fn only_the_folder_is_served() {
        let folder = tempfile::tempdir().unwrap();
        let site = folder.path().join("site");
        fs::create_dir(&site).unwrap();
        fs::write(site.join("inside.wasm"), "").unwrap();
        fs::write(folder.path().join("outside.js"), "").unwrap();
        let server = Server::start(files(&site), 0).unwrap();
        let get = |path: &str| {
            let (mut stream, mut reply) = (TcpStream::connect(server.address).unwrap(), String::new());
            write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
            stream.read_to_string(&mut reply).map(|_| reply).unwrap()
        };
        assert!(get("/inside.wasm?first=1").contains("application/wasm"));
        for path in ["/../outside.js", "/%2e%2e/outside.js", "/missing.js"] {
            assert!(get(path).starts_with("HTTP/1.0 404"), "{path}");
        }
        let taken = Server::start(files(&site), server.address.port()).err().unwrap();
        assert!(taken.to_string().contains("cannot listen on port"));
    }
}
