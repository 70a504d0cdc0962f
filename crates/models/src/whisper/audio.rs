//! Sound as Whisper takes it.

use std::{
    fmt,
    fs::File,
    io::{BufReader, Read},
    path::Path,
    sync::Arc,
};

use rubato::{
    Async, FixedAsync, Resampler, SincInterpolationParameters, audioadapter_buffers::direct::InterleavedSlice,
};

use crate::{Error, Result};

pub(super) const RATE: u32 = 16_000;

/// One channel at 16 kHz. Clones are cheap.
#[derive(Clone)]
pub struct Audio(Arc<[f32]>);

fn resampled(samples: &[f32], rate: u32) -> Result<Arc<[f32]>, String> {
    if !(4_000..=768_000).contains(&rate) {
        return Err(format!("its rate is {rate} Hz; it must be from 4,000 to 768,000"));
    }
    if let Some(at) = samples.iter().position(|sample| !sample.is_finite()) {
        return Err(format!("sample {at} is {}", samples[at]));
    }
    if rate == RATE || samples.is_empty() {
        return Ok(samples.into());
    }
    let run = || -> Result<_, Box<dyn std::error::Error>> {
        let (ratio, filter) = (f64::from(RATE) / f64::from(rate), SincInterpolationParameters::default());
        let mut resampler = Async::new_sinc(ratio, 1.0, &filter, 4096, 1, FixedAsync::Input)?;
        Ok(resampler
            .process_all(&InterleavedSlice::new(samples, 1, samples.len())?, samples.len(), None)?
            .take_data())
    };
    run().map(Arc::from).map_err(|error| format!("cannot resample it: {error}"))
}

fn decode(reader: impl Read) -> Result<Audio, String> {
    let (samples, rate) = super::wav::decode(reader)?;
    resampled(&samples, rate).map(Audio)
}

impl Audio {
    /// From one channel of `samples`, from -1 to 1, at `rate` a second.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the rate is not from 4,000 to 768,000, or a sample is not finite.
    pub fn from_samples(samples: &[f32], rate: u32) -> Result<Self> {
        resampled(samples, rate).map(Self).map_err(|reason| Error::Invalid(format!("the audio: {reason}")))
    }

    /// From a WAV file's contents: integers of 8 to 32 bits, or f32, in any number of channels, which are mixed.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if it is damaged or of another encoding, and as [`Self::from_samples`].
    pub fn from_wav(reader: impl Read) -> Result<Self> {
        decode(reader).map_err(|reason| Error::Invalid(format!("the audio: {reason}")))
    }

    /// [`Self::from_wav`] of the file at `path`.
    ///
    /// # Errors
    ///
    /// If it cannot be read or decoded. The message names it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|error| Error::io(path, error))?;
        decode(BufReader::new(file)).map_err(|reason| Error::damaged(path, reason))
    }

    /// The samples, at 16 kHz.
    pub fn samples(&self) -> &[f32] {
        &self.0
    }

    /// Its length in seconds.
    pub fn seconds(&self) -> f64 {
        self.0.len() as f64 / f64::from(RATE)
    }
}

impl fmt::Debug for Audio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Audio({:.2} s)", self.seconds())
    }
}
