//! The log-mel spectrogram. Its Fourier transform is a strided convolution, which on a GPU costs less than an FFT's dispatches.

use std::f64::consts::{LOG10_E, TAU};

use warpweft_tensor::{Conv, Device, Result, Tensor};

use super::audio::RATE;

/// The samples in a frame, and between two frames.
pub(super) const WINDOW: usize = 400;
pub(super) const HOP: usize = 160;

const BINS: usize = WINDOW / 2 + 1;

/// The decades below the loudest value at which everything counts as silence.
const RANGE: f32 = 8.0;

/// The frequency at `mel` on Slaney's scale, which is linear up to 1 kHz, at 15, and then multiplies by 6.4 every 27.
fn hertz(mel: f64) -> f64 {
    if mel < 15.0 { mel * 1000.0 / 15.0 } else { 1000.0 * 6.4f64.powf((mel - 15.0) / 27.0) }
}

#[derive(Debug)]
pub(super) struct Mel {
    /// The cosines and then the sines of each bin, under a Hann window.
    waves: Tensor,
    /// `[bands, BINS]` triangles of equal area.
    filters: Tensor,
}

impl Mel {
    pub(super) fn new(bands: usize, device: &Device) -> Result<Self> {
        let wave = |at: usize| {
            let (row, turn) = (at / WINDOW, TAU * (at % WINDOW) as f64 / WINDOW as f64);
            let (sin, cos) = (turn * (row % BINS) as f64).sin_cos();
            ((0.5 - 0.5 * turn.cos()) * if row < BINS { cos } else { sin }) as f32
        };
        let top = 15.0 + 27.0 * (f64::from(RATE) / 2000.0).log(6.4);
        let filter = |at: usize| {
            let [low, middle, high] =
                [0, 1, 2].map(|edge| hertz(top * (at / BINS + edge) as f64 / (bands + 1) as f64));
            let own = (at % BINS) as f64 * f64::from(RATE) / WINDOW as f64;
            (((own - low) / (middle - low)).min((high - own) / (high - middle)).max(0.0) * 2.0 / (high - low))
                as f32
        };
        Ok(Self {
            waves: Tensor::from_vec(
                (0..2 * BINS * WINDOW).map(wave).collect(),
                [2 * BINS, 1, WINDOW],
                device,
            )?,
            filters: Tensor::from_vec((0..bands * BINS).map(filter).collect(), [bands, BINS], device)?,
        })
    }

    /// The logarithms of the power in `count` frames from frame `first`, as `[count, bands]`. The signal is `samples`, padded with
    /// zeros to at least `count` frames, and mirrored at both ends.
    pub(super) fn frames(&self, samples: &[f32], first: usize, count: usize) -> Result<Tensor> {
        let last = samples.len().max(count * HOP) - 1;
        let sample = |at: usize| {
            let at = (first * HOP + at).abs_diff(WINDOW / 2);
            samples.get(if at > last { (2 * last).saturating_sub(at) } else { at }).copied().unwrap_or(0.0)
        };
        let len = (count - 1) * HOP + WINDOW;
        let signal = Tensor::from_vec((0..len).map(sample).collect(), [1, len], self.waves.device())?;
        let squares = signal.conv1d(&self.waves, None, Conv::new().stride(HOP))?.square()?;
        let power = (squares.narrow(0, 0, BINS)? + squares.narrow(0, BINS, BINS)?)?;
        (power.t()?.matmul(&self.filters.t()?)?.maximum(1e-10)?.log()? * LOG10_E)?.eval()
    }
}

/// Turns all of a recording's [frames](Mel::frames) into the network's input.
pub(super) fn normalize(logarithms: &mut [f32]) {
    let floor = logarithms.iter().copied().fold(f32::MIN, f32::max) - RANGE;
    logarithms.iter_mut().for_each(|value| *value = (value.max(floor) + 4.0) / 4.0);
}
