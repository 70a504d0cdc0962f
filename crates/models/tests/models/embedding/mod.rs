//! BERT and the embedder against sentence-transformers.

mod network;
mod real;
mod tiny;
mod weights;
