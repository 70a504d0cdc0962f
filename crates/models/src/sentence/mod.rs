//! Sentence embeddings from sentence-transformers checkpoints.
//!
//! A checkpoint is a chain of modules, listed in `modules.json`: a transformer gives a vector for each token,
//! pooling makes one vector of them, and an optional last step scales it to unit length. A setting that would
//! change the vectors is either obeyed or refused by name.

mod batch;
mod checkpoint;
mod embedder;
mod modules;
mod pooling;
#[cfg(test)]
mod tests;
mod tokenizer;

pub use embedder::Embedder;
