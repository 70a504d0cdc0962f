//! `warpweft bundle`.

use std::fs;

use crate::{
    cache::{KERNEL, within},
    fails, succeeds,
};

#[test]
fn a_bundle_verifies_only_under_its_key_and_unaltered() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let bundle = |arguments: &[&str]| within(root, &[&["bundle"], arguments].concat());
    let [public, other] =
        ["ours.key", "other.key"].map(|name| succeeds(&mut bundle(&["keygen", "-o", name])).0);
    let secret = fs::read_to_string(root.join("ours.key")).unwrap();
    fs::write(root.join("public.key"), &public).unwrap();
    fs::create_dir(root.join("shaders")).unwrap();
    fs::write(root.join("shaders/one.wgsl"), KERNEL).unwrap();

    fails(&mut bundle(&["keygen", "-o", "ours.key"]), "exists");
    assert_eq!(succeeds(&mut bundle(&["pubkey", "--key", "ours.key"])).0, public);
    fails(&mut bundle(&["sign", "shaders", "--key", "ours.key", "-o", "./ours.key"]), "cannot be the output");
    fails(&mut bundle(&["sign", "shaders", "--key", "public.key", "-o", "app.bundle"]), "not a secret key");
    let invalid = r#"{"format": "warpweft-manifest", "version": 1, "shaders": [{"source": {"label": "typo", "wgsl": "fn ("}}]}"#;
    fs::write(root.join("typo.json"), invalid).unwrap();
    fails(&mut bundle(&["sign", "typo.json", "--key", "ours.key", "-o", "app.bundle"]), "shader `typo`");
    assert_eq!(fs::read_to_string(root.join("ours.key")).unwrap(), secret);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&fs::metadata(root.join("ours.key")).unwrap()) & 0o077,
        0
    );

    succeeds(&mut bundle(&[
        "sign",
        "shaders",
        "--key",
        "ours.key",
        "--days",
        "30",
        "--hints",
        "--device",
        "gpu",
        "-o",
        "app.bundle",
    ]));
    for key in ["public.key", public.trim()] {
        let (stdout, _) =
            succeeds(&mut bundle(&["verify", "app.bundle", "--key", other.trim(), "--key", key]));
        assert!(stdout.contains("1 shaders (1 as source)") && stdout.contains("30.0 more days"), "{stdout}");
    }
    fails(&mut bundle(&["verify", "app.bundle", "--key", other.trim()]), "is not trusted");
    fails(&mut bundle(&["verify", "app.bundle", "--key", "ours.key"]), "not a public key");
    fails(&mut bundle(&["verify", "app.bundle", "--key", "public.key", "--max-size", "100"]), "larger than");
    fails(&mut bundle(&["verify", "ours.key", "--key", "public.key"]), "no Warpweft bundle");

    let mut bytes = fs::read(root.join("app.bundle")).unwrap();
    bytes[100] ^= 1;
    fs::write(root.join("app.bundle"), bytes).unwrap();
    fails(&mut bundle(&["verify", "app.bundle", "--key", "public.key"]), "altered");
}
