//! A small HTTP server on the loopback interface, and a model hub made from it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

pub(crate) const COMMIT: &str = "1111111111111111111111111111111111111111";

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(crate) method: String,
    pub(crate) path: String,
    pub(crate) authorization: Option<String>,
    /// The first and the last byte that are asked for.
    pub(crate) range: Option<(usize, usize)>,
}

#[derive(Default)]
pub(crate) struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    /// The `Content-Length` to claim, in place of the true one.
    pub(crate) length: Option<usize>,
    /// Whether to keep the connection open, in silence, until the client gives up.
    pub(crate) stall: bool,
}

impl Reply {
    pub(crate) fn status(status: u16) -> Self {
        Self { status, ..Self::default() }
    }

    pub(crate) fn body(body: &str) -> Self {
        Self::bytes(200, body.into())
    }

    pub(crate) fn bytes(status: u16, body: Vec<u8>) -> Self {
        Self { body, ..Self::status(status) }
    }

    /// A file as the hub serves it. Its contents double as its entity tag.
    pub(crate) fn file(commit: &str, contents: &str) -> Self {
        Self::body(contents).header("X-Repo-Commit", commit).header("ETag", &format!("W/\"{contents}\""))
    }

    pub(crate) fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }
}

pub(crate) struct Server {
    pub(crate) url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub(crate) fn start(answer: impl Fn(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let log = requests.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let request = read_request(&stream);
                log.lock().unwrap().push(request.clone());
                // The client may hang up first, which is its right.
                let _ = send(&stream, &request, answer(&request));
            }
        });
        Self { url, requests }
    }

    /// A hub whose one model, `owner/model`, has these files.
    pub(crate) fn hub(files: &'static [(&str, &str)]) -> Self {
        Self::start(move |request| {
            let Some(rest) = request.path.strip_prefix("/owner/model/resolve/") else {
                return Reply::status(401);
            };
            match files.iter().find(|(name, _)| rest.split_once('/').unwrap().1 == *name) {
                Some((_, contents)) => Reply::file(COMMIT, contents),
                None => Reply::status(404).header("X-Repo-Commit", COMMIT),
            }
        })
    }

    /// The requests since the last call.
    pub(crate) fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

fn read_request(stream: &TcpStream) -> Request {
    let lines: Vec<_> =
        BufReader::new(stream).lines().map(Result::unwrap).take_while(|l| !l.is_empty()).collect();
    let mut words = lines[0].split(' ').map(str::to_owned);
    Request {
        method: words.next().unwrap(),
        path: words.next().unwrap(),
        authorization: lines.iter().find_map(|line| line.strip_prefix("authorization: ")).map(str::to_owned),
        range: lines.iter().find_map(|line| {
            let (first, last) = line.strip_prefix("range: bytes=")?.split_once('-')?;
            Some((first.parse().ok()?, last.parse().ok()?))
        }),
    }
}

fn send(mut stream: &TcpStream, request: &Request, reply: Reply) -> std::io::Result<()> {
    let length = reply.length.unwrap_or(reply.body.len());
    let mut text =
        format!("HTTP/1.1 {} Mock\r\nConnection: close\r\nContent-Length: {length}\r\n", reply.status);
    text.extend(reply.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
    text.push_str("\r\n");
    stream.write_all(&[text.as_bytes(), if request.method == "GET" { &reply.body } else { &[] }].concat())?;
    if reply.stall {
        stream.read_to_end(&mut Vec::new())?;
    }
    Ok(())
}
