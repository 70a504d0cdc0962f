//! The package's models. `site/package/models.js` gives them their public form.
#![no_main]
#![allow(unreachable_pub, reason = "wasm-bindgen exports only what is `pub`")]

mod embedder;
mod language;
mod loading;
