//! Downloading and caching, against a mock hub.

mod server;
mod sources;

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use server::{COMMIT, Reply, Server};
use tempfile::{TempDir, tempdir};
use warpweft_models::hub::Hub;
use warpweft_models::{Error, Result};

const MODEL: &str = "owner/model";
const FILES: &[(&str, &str)] = &[("config.json", "settings"), ("1_Pooling/a%20b.json", "pooling")];

fn hub(server: &Server, cache: &TempDir) -> Hub {
    let hub = Hub::new().endpoint(format!("{}/", server.url)).cache_dir(cache.path());
    hub.token(None).offline(false).timeout(Duration::from_secs(20))
}

fn contents(path: Result<PathBuf>) -> String {
    fs::read_to_string(path.unwrap()).unwrap()
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
}

#[test]
fn downloads_into_the_standard_layout() {
    let (server, cache) = (Server::hub(FILES), tempdir().unwrap());
    let reports = Arc::new(Mutex::new(Vec::new()));
    let log = reports.clone();
    let hub = hub(&server, &cache).on_progress(move |p| log.lock().unwrap().push((p.done, p.total)));
    let files = hub.open(MODEL).unwrap();
    let path = files.get("1_Pooling/a b.json").unwrap();
    assert_eq!(files.optional("absent.json").unwrap(), None);
    assert_fails(files.get("absent.json"), "owner/model has no absent.json");

    let folder = cache.path().join("models--owner--model");
    assert_eq!(path, folder.join("snapshots").join(COMMIT).join("1_Pooling/a b.json"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "pooling");
    assert_eq!(fs::read_to_string(folder.join("refs/main")).unwrap(), COMMIT);
    assert!(folder.join(".no_exist").join(COMMIT).join("absent.json").is_file());
    #[cfg(unix)]
    assert_eq!(fs::read_link(&path).unwrap(), PathBuf::from("../../../blobs/pooling"));
    let reports = reports.lock().unwrap();
    assert_eq!((reports.first(), reports.last()), (Some(&(0, Some(7))), Some(&(7, Some(7)))));
}

#[test]
fn a_cached_model_needs_no_hub() {
    let (server, cache) = (Server::hub(FILES), tempdir().unwrap());
    let check = |hub: Hub| {
        let files = hub.open(MODEL).unwrap();
        assert_eq!(contents(files.get("config.json")), "settings");
        assert_eq!(files.optional("absent.json").unwrap(), None);
        files
    };
    check(hub(&server, &cache));
    server.take_requests();

    check(hub(&server, &cache));
    assert_eq!(server.take_requests().len(), 1);
    let offline = check(hub(&server, &cache).offline(true));
    assert_fails(offline.optional("never-asked.json"), "never-asked.json of owner/model is not in the cache");
    assert!(server.take_requests().is_empty());

    // Status 0 is not HTTP, so it stands for a broken network.
    for status in [0, 200, 401, 503] {
        check(hub(&Server::start(move |_| Reply::status(status)), &cache));
    }
}

#[test]
fn files_come_from_one_commit_while_the_model_is_updated() {
    const NEWER: &str = "2222222222222222222222222222222222222222";
    let updated = AtomicBool::new(false);
    let server = Server::start(move |request| {
        let is_newer = updated.swap(true, Ordering::Relaxed) && !request.path.contains(COMMIT);
        if is_newer { Reply::file(NEWER, "new") } else { Reply::file(COMMIT, "old") }
    });
    let cache = tempdir().unwrap();
    let hub = hub(&server, &cache);
    assert_eq!(contents(hub.open(MODEL).unwrap().get("weights")), "old");
    assert_eq!(contents(hub.open(MODEL).unwrap().get("weights")), "new");
    assert_eq!(contents(hub.offline(true).open(MODEL).unwrap().get("weights")), "new");
}

#[test]
fn follows_redirects_and_keeps_the_token_from_other_servers() {
    let storage = Server::start(|_| Reply::body("weights"));
    let location = format!("{}/blob?signature=1", storage.url);
    let server = Server::start(move |request| match request.path.strip_prefix("/owner/") {
        Some(rest) => Reply::status(307).header("Location", &format!("/renamed/{rest}")),
        None => Reply::status(302)
            .header("Location", &location)
            .header("X-Repo-Commit", COMMIT)
            .header("ETag", "\"pointer\"")
            .header("X-Linked-Etag", "\"abc\"")
            .header("X-Linked-Size", "7"),
    });
    let cache = tempdir().unwrap();
    let hub = hub(&server, &cache).token(Some("secret"));
    assert_eq!(contents(hub.open(MODEL).unwrap().get("model.safetensors")), "weights");
    assert!(cache.path().join("models--owner--model/blobs/abc").is_file());
    assert!(
        server
            .take_requests()
            .iter()
            .all(|request| request.authorization.as_deref() == Some("Bearer secret"))
    );
    assert_eq!(storage.take_requests().into_iter().map(|r| r.authorization).collect::<Vec<_>>(), [None]);
    assert!(!format!("{hub:?}").contains("secret"));
}

#[test]
fn a_broken_download_leaves_no_file() {
    for (length, stall, cause) in
        [(9, false, "after 4 bytes"), (9, true, "timeout"), (4, false, "expected 9")]
    {
        let server = Server::start(move |request| {
            let mut reply = Reply::file(COMMIT, "half");
            (reply.length, reply.stall) =
                if request.method == "GET" { (Some(length), stall) } else { (Some(9), false) };
            reply
        });
        let cache = tempdir().unwrap();
        let files = hub(&server, &cache).timeout(Duration::from_secs(2)).open(MODEL).unwrap();
        assert_fails(files.get("weights"), cause);
        let folder = cache.path().join("models--owner--model");
        assert_eq!(fs::read_dir(folder.join("blobs")).unwrap().count(), 0);
        assert!(!folder.join("snapshots").exists());
    }
}

#[test]
fn a_bad_answer_is_not_taken_for_a_file_or_its_absence() {
    let server = Server::start(|request| match request.path.rsplit('/').next().unwrap() {
        "busy" => Reply::status(503),
        "gated" => Reply::status(403),
        "loop" => Reply::status(307).header("Location", "/loop"),
        "odd-etag" => Reply::file(COMMIT, "../outside"),
        "moved-on" => Reply::file(&"3".repeat(40), "other"),
        _ => Reply::file(COMMIT, "settings"),
    });
    let cache = tempdir().unwrap();
    let files = hub(&server, &cache).open(MODEL).unwrap();
    for (name, cause) in [
        ("busy", "HTTP 503"),
        ("gated", "HF_TOKEN"),
        ("loop", "too many redirects"),
        ("odd-etag", "ETag"),
        ("moved-on", "another revision"),
        ("../outside", "not the name of a file inside"),
    ] {
        assert_fails(files.optional(name), cause);
    }
    assert_eq!(fs::read_dir(&cache).unwrap().count(), 0);
}

#[test]
fn says_why_a_model_cannot_be_had() {
    let (server, cache) = (Server::hub(FILES), tempdir().unwrap());
    assert!(matches!(hub(&server, &cache).open("owner/typo"), Err(Error::UnknownModel { status: 401, .. })));
    assert_fails(hub(&server, &cache).offline(true).open(MODEL), "HF_HUB_OFFLINE");
    assert_fails(hub(&Server::start(|_| Reply::status(0)), &cache).open(MODEL), "out of reach");
    assert_fails(hub(&server, &cache).endpoint("no address").open(MODEL), "must be an http");
    assert_eq!(fs::read_dir(&cache).unwrap().count(), 0);
}

#[test]
fn a_path_never_reaches_the_hub() {
    let (server, cache) = (Server::hub(FILES), tempdir().unwrap());
    let hub = hub(&server, &cache);
    let file = cache.path().join("config.json");
    fs::write(&file, "local").unwrap();
    assert_eq!(contents(hub.open(&cache).unwrap().get("config.json")), "local");
    assert_fails(hub.open(file), "not a folder");
    for path in ["./absent", "../absent", "/absent/model", "a/b/c", "absent/", "~/absent", ""] {
        assert_fails(hub.open(path), "no such folder");
    }
    assert!(server.take_requests().is_empty());
}

#[test]
fn simultaneous_downloads_all_succeed() {
    let (server, cache) = (Server::hub(FILES), tempdir().unwrap());
    let hub = hub(&server, &cache);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(contents(hub.open(MODEL).unwrap().get("config.json")), "settings"));
        }
    });
    assert_eq!(fs::read_dir(cache.path().join("models--owner--model/blobs")).unwrap().count(), 1);
}
