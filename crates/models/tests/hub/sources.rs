//! Revisions, GGUF files on the hub, URLs, and sources of one's own.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use tempfile::tempdir;
use warpweft_models::{LanguageModel, ModelFiles, Result, llama::Options};
use warpweft_tensor::Device;

use crate::{
    FILES, assert_fails, contents, hub,
    server::{COMMIT, Reply, Request, Server},
};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// The first token of a continuation.
fn run(files: &ModelFiles) -> Result<u32> {
    let model = LanguageModel::load(files, &Device::cpu(), &Options::new())?;
    Ok(model.conversation()?.complete("the")?.next().unwrap()?.id)
}

/// The fixture that `request` names, whatever its range.
fn fixture(request: &Request) -> Option<Vec<u8>> {
    fs::read(format!("{FIXTURES}{}", request.path)).ok()
}

#[test]
fn a_revision_is_kept_apart_and_a_commit_needs_no_request_once_cached() {
    let (server, cache) = (Server::hub(FILES), tempdir().unwrap());
    for revision in ["refs/pr/1", COMMIT] {
        let name = format!("owner/model@{revision}");
        assert_eq!(contents(hub(&server, &cache).open(&name).unwrap().get("config.json")), "settings");
        assert_eq!(
            server.take_requests().first().map(|request| request.path.clone()),
            (revision != COMMIT).then(|| "/owner/model/resolve/refs%2Fpr%2F1/config.json".into())
        );
        assert_eq!(
            contents(hub(&server, &cache).offline(true).open(&name).unwrap().get("config.json")),
            "settings"
        );
    }
    assert_fails(hub(&server, &cache).offline(true).open("owner/model"), "is not in the cache");
    assert_fails(
        hub(&Server::start(|_| Reply::status(404)), &cache).open("owner/model@v9"),
        "owner/model@v9 is neither",
    );
}

#[test]
fn a_gguf_file_is_named_within_its_model() {
    let server = Server::start(|request| match request.path.ends_with("/four/bits.gguf") {
        true => {
            Reply::bytes(200, fs::read(format!("{FIXTURES}/llama.gguf")).unwrap()).header("ETag", "\"g\"")
        }
        false => Reply::status(404).header("X-Repo-Commit", COMMIT),
    });
    let (cache, local) =
        (tempdir().unwrap(), run(&ModelFiles::gguf_file(format!("{FIXTURES}/llama.gguf")).unwrap()).unwrap());
    for offline in [false, true] {
        assert_eq!(
            run(&hub(&server, &cache).offline(offline).open("owner/model/four/bits.gguf").unwrap()).unwrap(),
            local
        );
    }
    assert_fails(
        run(&hub(&server, &cache).open("owner/model/other.gguf").unwrap()),
        "owner/model has no other.gguf",
    );
    assert_fails(hub(&server, &cache).open("missing.gguf"), "missing.gguf: ");
}

#[test]
fn a_url_is_read_by_ranges_with_progress_and_no_token() {
    let server = Server::start(|request| {
        let (Some(bytes), Some((first, last))) = (fixture(request), request.range) else {
            return Reply::status(404);
        };
        Reply::bytes(206, bytes[first..=last].to_vec())
            .header("Content-Range", &format!("bytes {first}-{last}/{}", bytes.len()))
    });
    let (cache, reports) = (tempdir().unwrap(), Arc::new(Mutex::new(Vec::new())));
    for name in ["llama", "llama.gguf"] {
        let (hub, log) = (hub(&server, &cache).token(Some("secret")), reports.clone());
        let files = hub
            .open(format!("{}/{name}", server.url))
            .unwrap()
            .on_progress(move |it| log.lock().unwrap().push(it.done));
        assert_eq!(run(&files).unwrap(), run(&hub.open(format!("{FIXTURES}/{name}")).unwrap()).unwrap());
    }
    assert!(server.take_requests().iter().all(|request| request.authorization.is_none()));
    assert!(reports.lock().unwrap().len() > 40 && reports.lock().unwrap()[0] == 0);
}

#[test]
fn a_server_may_ignore_ranges_for_small_files_but_may_not_lie() {
    let cache = tempdir().unwrap();
    let from = |answer: fn(&Request) -> Reply| {
        let server = Server::start(answer);
        run(&hub(&server, &cache).open(format!("{}/llama.gguf", server.url))?)
    };
    from(|request| Reply::bytes(200, fixture(request).unwrap())).unwrap();
    assert_fails(from(|_| Reply::bytes(200, vec![0; 17 << 20])), "ignores ranges");
    assert_fails(
        from(|_| Reply::bytes(206, vec![0]).header("Content-Range", "bytes 0-0/99")),
        "reading bytes 0..99 gave 1",
    );
    assert_fails(
        from(|_| Reply::bytes(206, vec![0]).header("Content-Range", "bytes 5-5/99")),
        "Content-Range is wrong",
    );
    assert_fails(from(|_| Reply::status(500)), "llama.gguf: HTTP 500");
    assert_fails(from(|_| Reply::status(404)), "has no llama.gguf");
}
