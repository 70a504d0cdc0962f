//! What the wasm modules in `src/bin` share. The page and the JavaScript around the modules are in `site`.
//!
//! | Module | Holds |
//! |---|---|
//! | `core` | The package's tensors, primitives, formulas, plots and tables, on one device |
//! | `models` | Its embedding and generation |
//! | `orbits` | The page's opening view, and nothing else, so that it loads quickly |
//!
//! The types of all that they export are declared in the `.d.ts` files of `site`.

#[cfg(target_family = "wasm")]
pub mod argument;
#[cfg(target_family = "wasm")]
pub mod canvas;
#[cfg(target_family = "wasm")]
pub mod failure;
#[cfg(target_family = "wasm")]
pub mod opening;
pub mod system;
