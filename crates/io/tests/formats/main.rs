//! Both formats against files that their reference implementations wrote (see `fixtures/generate.py`).

mod fixtures;
mod npy_files;
mod properties;
mod safetensors_files;
mod saving;
