//! The bounds that native targets need and a browser, where a [`Gpu`](crate::Gpu) stays on its thread, cannot meet.

/// `Send` on native targets, and anything at all in a browser.
#[cfg(not(target_family = "wasm"))]
pub trait Sendable: Send {}
#[cfg(not(target_family = "wasm"))]
impl<T: Send + ?Sized> Sendable for T {}

/// `Send` on native targets, and anything at all in a browser.
#[cfg(target_family = "wasm")]
pub trait Sendable {}
#[cfg(target_family = "wasm")]
impl<T: ?Sized> Sendable for T {}

/// `Send + Sync` on native targets, and anything at all in a browser.
#[cfg(not(target_family = "wasm"))]
pub trait Shareable: Send + Sync {}
#[cfg(not(target_family = "wasm"))]
impl<T: Send + Sync + ?Sized> Shareable for T {}

/// `Send + Sync` on native targets, and anything at all in a browser.
#[cfg(target_family = "wasm")]
pub trait Shareable {}
#[cfg(target_family = "wasm")]
impl<T: ?Sized> Shareable for T {}
