//! Whisper: from speech to text.
//!
//! ```no_run
//! use warpweft_models::{ModelFiles, whisper::{Audio, Options, Whisper}};
//! use warpweft_tensor::Device;
//!
//! // With the hub: `Hub::new().open("openai/whisper-tiny")?`.
//! let whisper = Whisper::load(&ModelFiles::folder("whisper-tiny")?, &Device::best()?)?;
//! let transcript = whisper.transcribe(&Audio::open("speech.wav")?, &Options::new())?;
//! println!("{}", transcript.text());
//! # Ok::<(), warpweft_models::Error>(())
//! ```

mod audio;
mod mel;
mod model;
mod network;
mod rules;
mod transcript;
mod wav;

pub use audio::Audio;
pub use model::Whisper;
pub use transcript::{Options, Segment, Transcript};
