//! Files in a browser: its blobs, and whatever it can fetch.

use std::{fmt, io, ops::Range};

use js_sys::{Array, Function, Reflect, Uint8Array, wasm_bindgen::JsValue};
use warpweft_tensor::runtime::js::{call, get, global, object, settled};

use super::{
    ModelFiles, Pending, Source,
    remote::{self, MAX_WHOLE_BYTES, Reply, Transport},
};

pub(crate) fn failure(error: JsValue) -> io::Error {
    io::Error::other(
        get(&error, "message").as_string().or(error.as_string()).unwrap_or_else(|| format!("{error:?}")),
    )
}

pub(crate) fn header(response: &JsValue, name: &str) -> Option<String> {
    call(&get(response, "headers"), "get", [name.into()]).ok()?.as_string()
}

pub(crate) async fn fetch(url: &str, options: JsValue) -> Result<JsValue, JsValue> {
    settled(call(&js_sys::global(), "fetch", [url.into(), options])).await
}

/// The body of `response`, or a little more of it than [`MAX_WHOLE_BYTES`].
async fn body(response: &JsValue) -> Result<Vec<u8>, JsValue> {
    let mut bytes = Vec::new();
    let Ok(reader) = call(&get(response, "body"), "getReader", []) else { return Ok(bytes) };
    while bytes.len() as u64 <= MAX_WHOLE_BYTES {
        match get(&settled(call(&reader, "read", [])).await?, "value") {
            chunk if chunk.is_undefined() => return Ok(bytes),
            chunk => bytes.extend(Uint8Array::from(chunk).to_vec()),
        }
    }
    settled(call(&reader, "cancel", [])).await.map(|_| bytes)
}

/// Replies kept in the origin's Cache Storage. Where there is none, or it is full, nothing is kept.
pub(crate) struct Store(JsValue);

impl Store {
    /// The number is the version of the format of what is kept.
    const NAME: &str = "warpweft-models-1";

    pub(crate) async fn open() -> Self {
        Self(settled(call(&global("caches"), "open", [Self::NAME.into()])).await.unwrap_or_default())
    }

    pub(crate) async fn get(&self, key: &str) -> Option<Reply> {
        let response = settled(call(&self.0, "match", [key.into()])).await.ok()?;
        let status = header(&response, "x-status")?.parse().ok()?;
        Some(Reply { status, content_range: header(&response, "x-range"), body: body(&response).await.ok()? })
    }

    /// The storage refuses a partial response, so the status travels as a header.
    pub(crate) async fn put(&self, key: &str, reply: &Reply) {
        let range = reply.content_range.as_deref().unwrap_or_default();
        let headers = object([("x-status", reply.status.into()), ("x-range", range.into())]);
        let arguments = Array::of2(&Uint8Array::from(&reply.body[..]), &object([("headers", headers)]));
        if let Ok(response) = Reflect::construct(&Function::from(global("Response")), &arguments) {
            let _ = settled(call(&self.0, "put", [key.into(), response])).await;
        }
    }
}

/// The browser's `fetch`. With a store, what it fetches never changes, and is fetched once.
pub(crate) struct Fetch(pub(crate) Option<Store>);

impl Transport for Fetch {
    fn get(&self, url: String, range: String) -> Pending<'_, Reply> {
        Box::pin(async move {
            let key = format!("{url}?{range}");
            if let Some(store) = &self.0
                && let Some(reply) = store.get(&key).await
            {
                return Ok(reply);
            }
            let response = fetch(&url, object([("headers", object([("range", range.into())]))]))
                .await
                .map_err(failure)?;
            let status = get(&response, "status").as_f64().unwrap_or_default() as u16;
            let reply = Reply {
                status,
                content_range: header(&response, "content-range"),
                body: body(&response).await.map_err(failure)?,
            };
            let is_whole = reply.body.len() as u64 <= MAX_WHOLE_BYTES;
            if let Some(store) = self.0.as_ref().filter(|_| is_whole && [200, 206, 404].contains(&status)) {
                store.put(&key, &reply).await;
            }
            Ok(reply)
        })
    }
}

struct Blobs(Vec<(String, JsValue)>);

impl Blobs {
    fn find(&self, name: &str) -> Option<&JsValue> {
        self.0.iter().find(|(theirs, _)| theirs == name).map(|(_, blob)| blob)
    }
}

impl Source for Blobs {
    fn size<'a>(&'a self, name: &'a str) -> Pending<'a, Option<u64>> {
        let size = |blob| {
            get(blob, "size").as_f64().map(|size| size as u64).ok_or_else(|| io::Error::other("not a Blob"))
        };
        Box::pin(std::future::ready(self.find(name).map(size).transpose()))
    }

    fn read<'a>(&'a self, name: &'a str, range: Range<u64>) -> Pending<'a, Vec<u8>> {
        Box::pin(async move {
            let blob = self.find(name).ok_or(io::ErrorKind::NotFound)?;
            let part = call(blob, "slice", [range.start, range.end].map(|at| (at as f64).into()))
                .map_err(failure)?;
            Ok(Uint8Array::new(&settled(call(&part, "arrayBuffer", [])).await.map_err(failure)?).to_vec())
        })
    }
}

impl fmt::Display for Blobs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the selection")
    }
}

impl ModelFiles {
    /// The files under `url`, or the GGUF file that it names. Its server must honour ranges for files over 16 MiB.
    pub fn url(url: &str) -> Self {
        remote::at(url, Fetch(None))
    }

    /// A page's `Blob`s or `File`s, each under its name within the model. One alone whose name ends in `.gguf` is the model.
    pub fn blobs(blobs: impl IntoIterator<Item = (String, JsValue)>) -> Self {
        let blobs: Vec<_> = blobs.into_iter().collect();
        let gguf =
            if let [(name, _)] = &blobs[..] { name.ends_with(".gguf").then(|| name.clone()) } else { None };
        Self { gguf, ..Self::new(Blobs(blobs)) }
    }
}
