//! The package's main module. `site/package/index.d.ts` declares and documents what it exports.
#![no_main]
#![allow(unreachable_pub, reason = "wasm-bindgen exports only what is `pub`")]

mod arrays;
mod create;
mod device;
mod formula;
mod plot;
mod primitives;
mod table;
mod tensor;
