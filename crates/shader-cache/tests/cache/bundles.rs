//! Signed bundles: what is refused, from where they are fetched, and what their contents may do.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use tiny_http::{Header, Response, Server};
use warpweft_shader_cache::{
    Bundle, Error, Manifest, PublicKey, Refusal, SecretKey, Trust, Tuned, TuningResult,
    runtime::{Buffer, Kernel},
};

use crate::{
    Outcome, config, manifest_of, open,
    planted::{Planted, RIGHT, SPOILS_THE_LAST},
    run,
    tuning::{AMPLE, square},
};

fn signed() -> (Trust, SecretKey, Vec<u8>) {
    let key = SecretKey::generate().unwrap();
    let bytes = Bundle::new(manifest_of([1, 2])).sign(&key, AMPLE);
    (Trust::new().key(key.public()), key, bytes)
}

#[track_caller]
fn refusal(outcome: Result<Bundle, Error>) -> Refusal {
    if let Err(Error::Refused { rule: why, .. }) = outcome { why } else { panic!("{outcome:?}") }
}

#[test]
fn keys_are_those_of_rfc_8032() -> Outcome {
    let secret: SecretKey =
        "ed25519-secret:9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60".parse()?;
    let public = "ed25519:d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a";
    assert_eq!((secret.public().to_string(), secret.public()), (public.into(), public.parse()?));
    assert!(!format!("{secret:?}").contains("9d61"));
    let identity = format!("ed25519:01{}", "0".repeat(62));
    assert!(
        [&public[..70], &public[8..], &public.replace('d', "é"), &identity]
            .iter()
            .all(|text| text.parse::<PublicKey>().is_err())
    );
    Ok(())
}

#[test]
fn an_altered_expired_oversized_or_wrongly_signed_bundle_is_refused() -> Outcome {
    let (trust, key, bytes) = signed();
    let bundle = trust.verify(&bytes)?;
    assert_eq!((bundle.manifest(), bundle.signer()), (&manifest_of([1, 2]), Some(key.public())));

    for at in 0..bytes.len() {
        let mut altered = bytes.clone();
        altered[at] ^= 1 << (at % 8);
        let expected = match at {
            ..12 => Refusal::Malformed,
            12..44 => Refusal::UnknownKey,
            _ => Refusal::Altered,
        };
        assert_eq!(refusal(trust.verify(&altered)), expected);
        assert!([Refusal::Malformed, Refusal::Altered].contains(&refusal(trust.verify(&bytes[..at]))));
    }
    assert_eq!(refusal(trust.verify(&[&bytes[..], b" "].concat())), Refusal::Altered);
    assert_eq!(refusal(trust.verify(&bundle.sign(&key, Duration::ZERO))), Refusal::Expired);
    assert_eq!(refusal(trust.clone().max_bytes(bytes.len() as u64 - 1).verify(&bytes)), Refusal::Oversized);
    assert_eq!(refusal(trust.verify(&vec![0; (16 << 20) + 1])), Refusal::Oversized);
    assert_eq!(refusal(Trust::new().verify(&bytes)), Refusal::UnknownKey);

    let (_, _, mut forged) = signed();
    assert_eq!(refusal(trust.verify(&forged)), Refusal::UnknownKey);
    forged[12..44].copy_from_slice(&bytes[12..44]);
    assert_eq!(refusal(trust.verify(&forged)), Refusal::Altered);
    Ok(())
}

/// A server on loopback with `bundle` at `/app`, an endless body at `/endless`, and a redirect to `elsewhere` at `/moved`.
struct Origin {
    server: Arc<Server>,
    url: String,
    requests: Arc<AtomicUsize>,
}

impl Origin {
    fn new(bundle: Vec<u8>, elsewhere: String) -> Self {
        let (server, requests) =
            (Arc::new(Server::http("127.0.0.1:0").unwrap()), Arc::<AtomicUsize>::default());
        let this = Self {
            url: format!("http://{}", server.server_addr()),
            server: server.clone(),
            requests: requests.clone(),
        };
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                requests.fetch_add(1, SeqCst);
                let response = match request.url() {
                    "/app" => Response::from_data(bundle.clone()).boxed(),
                    "/endless" => Response::new(200.into(), vec![], std::io::repeat(0), None, None).boxed(),
                    "/moved" => Response::empty(302)
                        .with_header(Header::from_bytes("Location", &*elsewhere).unwrap())
                        .boxed(),
                    _ => Response::empty(404).boxed(),
                };
                let _hung_up = request.respond(response);
            }
        });
        this
    }
}

impl Drop for Origin {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

#[test]
fn of_two_origins_only_the_trusted_one_is_asked() -> Outcome {
    let (trust, _, bytes) = signed();
    let stranger = Origin::new(bytes.clone(), String::new());
    let friend = Origin::new(bytes, format!("{}/app", stranger.url));
    let at = |origin: &Origin, path: &str| format!("{}/{path}", origin.url);
    assert_eq!(refusal(trust.fetch(&at(&friend, "app"))), Refusal::Origin);
    assert!(trust.clone().origin(&at(&friend, "app")).is_err());
    let trust = trust.origin(&friend.url)?.max_bytes(1 << 20);

    let cache = open(config());
    assert_eq!(cache.install(&trust.fetch(&at(&friend, "app"))?).wait()?.compiled, 2);
    run(cache.gpu(), 2)?;
    assert_eq!(cache.report().misses(), 0);

    assert_eq!(refusal(trust.fetch(&at(&stranger, "app"))), Refusal::Origin);
    assert_eq!(refusal(trust.fetch(&format!("{}@{}/app", friend.url, &stranger.url[7..]))), Refusal::Origin);
    assert!(trust.fetch(&at(&friend, "moved")).unwrap_err().to_string().contains("no redirect is followed"));
    assert!(trust.fetch(&at(&friend, "missing")).unwrap_err().to_string().contains("404"));
    assert_eq!(refusal(trust.fetch(&at(&friend, "endless"))), Refusal::Oversized);
    assert_eq!([friend.requests.load(SeqCst), stranger.requests.load(SeqCst)], [4, 0]);
    Ok(())
}

#[test]
fn a_carried_source_keeps_the_runtime_checks() -> Outcome {
    // Without them, the index would reach the neighbouring array.
    let source = "@group(0) @binding(0) var<storage, read_write> out: array<u32>;
        struct Pair { near: array<u32, 2>, far: array<u32, 2> }
        var<workgroup> pair: Pair;
        @compute @workgroup_size(1) fn main() { pair.near[out[0]] = 9u; workgroupBarrier(); out[0] = pair.far[out[1]]; }";
    let (trust, key, _) = signed();
    let bundle = trust.verify(&Bundle::new(Manifest::new().with_wgsl("reach", source)).sign(&key, AMPLE))?;
    let (cache, out) = (open(config()), Buffer::from_vec(vec![2u32, 0]));
    cache.install(&bundle).wait()?;
    Kernel::new(cache.gpu(), "reach", bundle.manifest().wgsl("reach").unwrap())?
        .threads(1)
        .bind("out", &out)
        .run()?;
    assert_eq!((out.to_vec()?[0], cache.report().misses()), (0, 0));
    Ok(())
}

#[test]
fn a_hint_spares_the_search_but_not_the_check() -> Outcome {
    let planted =
        || Planted(vec![[20_000, RIGHT, 1], [1, RIGHT, 1], [1, SPOILS_THE_LAST, 1], [40_000, RIGHT, 1]]);
    let tune_with = |hints: Vec<TuningResult>| -> Outcome<TuningResult> {
        let ((trust, key, _), cache) = (signed(), open(config()));
        cache.install(&trust.verify(&Bundle::new(Manifest::new()).with_hints(hints).sign(&key, AMPLE))?);
        assert_eq!(square(&Tuned::new(&cache, planted())?, 500)?[0], 20_000, "a hint alone wins nothing");
        Ok(cache.tune(AMPLE)?.remove(0))
    };
    let searched = tune_with(vec![])?;
    let outcome = |result: TuningResult| (result.winner, result.tried);
    assert_eq!(outcome(tune_with(vec![searched.clone()])?), (Some("1x0x1".into()), 2));

    let mut wrong = searched;
    wrong.winner = Some("1x2x1".into());
    assert_eq!(
        outcome(tune_with(vec![wrong.clone()])?),
        (Some("1x0x1".into()), 4),
        "a false hint leaves the search to be done"
    );
    (wrong.adapter, wrong.winner) = ("another".into(), Some("40000x0x1".into()));
    assert_eq!(outcome(tune_with(vec![wrong])?), (Some("1x0x1".into()), 4));
    Ok(())
}
