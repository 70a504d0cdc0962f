//! `warpweft devices`.

use serde_json::Value;

use crate::{succeeds, warpweft};

#[test]
fn both_forms_list_the_same_adapters() {
    let (text, _) = succeeds(&mut warpweft(&["devices"]));
    let (json, _) = succeeds(&mut warpweft(&["devices", "--json"]));
    let adapters: Vec<Value> = serde_json::from_str(&json).unwrap();
    assert!(!adapters.is_empty(), "the tests need a GPU or a software driver");
    for (index, adapter) in adapters.iter().enumerate() {
        assert_eq!(adapter["index"], index);
        assert!(["vulkan", "metal", "dx12"].contains(&adapter["backend"].as_str().unwrap()));
        assert!(adapter["kind"].is_string() && adapter["capabilities"]["f16"].is_boolean());
        assert!(text.contains(&format!("{index}: {}", adapter["name"].as_str().unwrap())), "{text}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_driver_is_no_error() {
    for (arguments, expected) in [(&["devices"][..], ""), (&["devices", "--json"], "[]\n")] {
        let (stdout, stderr) = succeeds(&mut crate::without_driver(arguments));
        assert_eq!(stdout, expected);
        assert!(stderr.contains("no GPU adapter"), "{stderr}");
    }
}
