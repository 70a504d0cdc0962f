//! Each format against files that its reference implementation wrote (see the scripts in `fixtures`).

#[cfg(feature = "csv")]
mod ambiguous_tables;
mod fixtures;
#[cfg(feature = "gguf")]
mod gguf_files;
mod npy_files;
#[cfg(feature = "npz")]
mod npz_files;
mod properties;
mod safetensors_files;
mod saving;
#[cfg(feature = "csv")]
mod text_tables;
#[cfg(all(feature = "arrow", feature = "parquet"))]
mod typed_tables;
