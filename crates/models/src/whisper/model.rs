//! Transcribing, a window at a time.

use std::{ops::Range, sync::Arc};

use serde::Deserialize;
use warpweft_tensor::{
    Device, Tensor,
    cache::{DryRun, Manifest},
    runtime::Gpu,
};

use super::{
    Audio, Options, Segment, Transcript,
    audio::RATE,
    mel::{self, HOP, Mel, WINDOW},
    network::{Config, Listening, Network},
    rules::Rules,
};
use crate::{
    ModelFiles, Result, Tokenizer,
    checkpoint::{Checkpoint, Target, same_name},
    wait::{Wait, both_forms},
};

/// The frames in one of the encoder's positions, which timestamps count.
const STRIDE: usize = 2;

/// Some frames of a window, and their tokens.
type Piece<'a> = (Range<usize>, &'a [u32]);

/// Whisper on one device, in f32. Clones are cheap and share it. See the [module's example](super).
#[derive(Clone, Debug)]
pub struct Whisper(Arc<Model>);

#[derive(Debug)]
struct Model {
    network: Network,
    mel: Mel,
    rules: Rules,
    tokenizer: Tokenizer,
}

/// `preprocessor_config.json`.
#[derive(Deserialize)]
struct Features {
    sampling_rate: Option<usize>,
    n_fft: Option<usize>,
    hop_length: Option<usize>,
}

impl Model {
    async fn read(files: &ModelFiles, target: &Target) -> Result<Self> {
        let (wait, device) = (target.wait, target.device.clone());
        let config = Config::parse(&files.config(wait).await?)?;
        let file = files.read_or_empty(wait, "preprocessor_config.json").await?;
        let Features { sampling_rate, n_fft, hop_length } = file.json()?;
        for (name, given, ours) in [
            ("sampling_rate", sampling_rate, RATE as usize),
            ("n_fft", n_fft, WINDOW),
            ("hop_length", hop_length, HOP),
        ] {
            if let Some(given) = given.filter(|&given| given != ours) {
                return Err(file.unsupported(
                    format!("{name} {given}"),
                    "16000 samples a second, in frames of 400 every 160",
                ));
            }
        }
        let rules = Rules::parse(&files.read(wait, "generation_config.json").await?, config.vocab_size)?;
        let (tokenizer, bands) = (Tokenizer::read(wait, files).await?, config.num_mel_bins);
        let network = Network::load(&Checkpoint::open(files, target, same_name).await?, config).await?;
        Ok(Self { network, mel: wait.run(move || Mel::new(bands, &device)).await?, rules, tokenizer })
    }

    /// The frames that the encoder takes at once.
    fn window(&self) -> usize {
        STRIDE * self.network.config.max_source_positions
    }

    /// Encodes up to a window of normalised frames.
    fn listen(&self, mut frames: Vec<f32>) -> Result<Listening> {
        let shape = [self.window(), self.network.config.num_mel_bins];
        frames.resize(shape[0] * shape[1], 0.0);
        Ok(self.network.listen(&Tensor::from_vec(frames, shape, self.network.device())?)?)
    }

    fn rehearse(&self) -> Result<()> {
        self.mel.frames(&[], 0, self.window())?;
        let mut listening = self.listen(Vec::new())?;
        (0..2).try_for_each(|_| Ok(self.network.step(&mut listening, 0)?.eval().map(drop)?))
    }

    /// The pieces of a window's `tokens`, and how many of the window's `frames` they account for.
    ///
    /// Two timestamps in a row part the pieces. Text that is not closed has been cut off, and the next window begins with it.
    fn pieces<'a>(&self, tokens: &'a [u32], frames: usize) -> (Vec<Piece<'a>>, usize) {
        let time = |token: Option<&u32>| self.rules.timestamp(*token?).map(|position| STRIDE * position);
        let mut pieces: Vec<_> = tokens.chunk_by(|a, b| time(Some(a)).and(time(Some(b))).is_none()).collect();
        if pieces.len() < 2 {
            let end = tokens.iter().rev().find_map(|token| time(Some(token))).filter(|&end| end > 0);
            return (vec![(0..end.unwrap_or(frames), tokens)], frames);
        }
        let is_closed = pieces.last().is_some_and(|last| last.len() > 1 && time(last.last()).is_some());
        pieces.truncate(pieces.len() - usize::from(!is_closed));
        let timed: Vec<_> = pieces
            .into_iter()
            .map(|piece| (time(piece.first()).unwrap_or(0)..time(piece.last()).unwrap_or(frames), piece))
            .collect();
        let end = timed.last().map(|(span, _)| span.end).filter(|&end| end > 0 && !is_closed);
        (timed, end.unwrap_or(frames))
    }
}

impl Whisper {
    /// The normalised frames of `audio`, `bands` values each. A short recording is padded with silence to a window.
    async fn features(&self, wait: Wait, audio: &Audio) -> Result<Vec<f32>> {
        let (window, mut features) = (self.0.window(), Vec::new());
        let frames = window.max(audio.samples().len() / HOP);
        for first in (0..frames).step_by(window) {
            let (model, audio) = (self.0.clone(), audio.clone());
            features.extend(
                wait.read::<f32>(&wait.run(move || model.mel.frames(audio.samples(), first, window)).await?)
                    .await?,
            );
        }
        features.truncate(frames * self.0.network.config.num_mel_bins);
        mel::normalize(&mut features);
        Ok(features)
    }

    /// Gives the decoder `tokens`, and reads the logits after the last.
    async fn feed(
        &self,
        wait: Wait,
        mut listening: Listening,
        tokens: Vec<u32>,
    ) -> Result<(Listening, Vec<f32>)> {
        let model = self.0.clone();
        let run = move || {
            let logits =
                tokens.iter().map(|&token| model.network.step(&mut listening, token)).reduce(Result::and);
            logits
                .expect("there is a token")
                .and_then(|logits| logits.eval())
                .map(|logits| (listening, logits))
        };
        let (listening, logits) = wait.run(run).await?;
        Ok((listening, wait.read(&logits).await?))
    }

    /// The tokens of one window, after the prompt and before the end. It detects `language` if that is empty.
    async fn decode(
        &self,
        wait: Wait,
        frames: Vec<f32>,
        language: &mut String,
        task: Option<u32>,
        timestamps: bool,
    ) -> Result<Vec<u32>> {
        let (model, rules) = (self.0.clone(), &self.0.rules);
        let (mut listening, mut logits) =
            self.feed(wait, wait.run(move || model.listen(frames)).await?, vec![rules.start]).await?;
        if language.is_empty() {
            *language = rules.likeliest_language(&logits).map_or("en", |(code, _)| code).into();
        }
        let spoken = rules.languages().find(|(code, _)| code == language).map(|(_, id)| id);
        let mut next: Vec<_> =
            [spoken, task, (!timestamps).then_some(rules.no_timestamps)].into_iter().flatten().collect();
        let mut tokens = Vec::new();
        while listening.cache.len() + next.len() < self.0.network.config.max_target_positions {
            if !next.is_empty() {
                (listening, logits) = self.feed(wait, listening, next).await?;
            }
            next = vec![rules.pick(std::mem::take(&mut logits), &tokens, timestamps)?];
            if next == [rules.end] {
                break;
            }
            tokens.extend(&next);
        }
        Ok(tokens)
    }

    async fn run(&self, wait: Wait, audio: &Audio, options: &Options) -> Result<Transcript> {
        let (model, task) = (&self.0, self.0.rules.task(options.language.as_deref(), options.translate)?);
        let mut transcript =
            Transcript { language: options.language.clone().unwrap_or_default(), segments: Vec::new() };
        let (features, bands) = (self.features(wait, audio).await?, model.network.config.num_mel_bins);
        let (spoken, window) =
            (audio.samples().len().div_ceil(HOP).min(features.len() / bands), model.window());
        let (timestamps, mut seek) = (options.timestamps || spoken > window, 0);
        while seek < spoken {
            let frames = &features[seek * bands..features.len().min((seek + window) * bands)];
            let tokens =
                self.decode(wait, frames.to_vec(), &mut transcript.language, task, timestamps).await?;
            let (pieces, used) = model.pieces(&tokens, frames.len() / bands);
            for (span, tokens) in pieces {
                let tokens: Vec<_> =
                    tokens.iter().copied().filter(|&token| model.rules.timestamp(token).is_none()).collect();
                let [start, end] = [span.start, span.end]
                    .map(|frame| audio.seconds().min(((seek + frame) * HOP) as f64 / f64::from(RATE)));
                let segment = Segment { start, end, text: model.tokenizer.decode(&tokens)?, tokens };
                options.on_segment.iter().for_each(|callback| callback(&segment));
                transcript.segments.push(segment);
            }
            seek += used;
        }
        Ok(transcript)
    }

    both_forms! {
        /// Loads the model onto `device`, downloading what it needs.
        ///
        /// # Errors
        ///
        /// If a file cannot be had or is damaged, the architecture or a setting is not supported, a weight is missing or has the
        /// wrong shape, or the device has no room. The message names which.
        fn load / load_async(wait; files: &ModelFiles, device: &Device) -> Result<Self> {
            Ok(Self(Arc::new(Model::read(files, &Target::new(device, wait)).await?)))
        }

        /// The shaders that loading the model onto `gpu` and transcribing need. This is a dry run, which reads no weight and
        /// executes nothing.
        ///
        /// # Errors
        ///
        /// As [`Self::load_async`].
        fn shaders / shaders_async(wait; files: &ModelFiles, gpu: &Gpu) -> Result<Manifest> {
            let dry = DryRun::new(gpu);
            let model = Model::read(files, &Target::dry(&dry, wait)).await?;
            wait.run(move || model.rehearse()).await.map(|()| dry.manifest())
        }

        /// What is said in `audio`, decoded greedily as transformers does it. A recording of over 30 seconds is taken a window at a
        /// time, each beginning where the last one's finished text ends.
        ///
        /// # Errors
        ///
        /// [`Error::Invalid`](crate::Error::Invalid) for a language or a task that the model lacks;
        /// [`Error::NotFinite`](crate::Error::NotFinite); [`Error::Tensor`](crate::Error::Tensor) if the device fails.
        fn transcribe / transcribe_async(wait; &self, audio: &Audio, options: &Options) -> Result<Transcript> {
            self.run(wait, audio, options).await
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn features_are_those_of_transformers() {
        let whisper = Whisper::load(
            &ModelFiles::folder(crate::test_fixtures::path("whisper")).unwrap(),
            &Device::cpu(),
        )
        .unwrap();
        let all = crate::test_fixtures::load(&crate::test_fixtures::path("speech.json"));
        for (key, len, step) in [("short", 11_000, 9), ("long", 53_333, 33)] {
            let audio = Audio::from_samples(&crate::test_fixtures::sound(len), RATE).unwrap();
            let found = pollster::block_on(whisper.features(Wait::Blocking, &audio)).unwrap();
            let wanted = Vec::<Vec<f32>>::deserialize(&all["features"][key]).unwrap().concat();
            let found: Vec<_> = found.chunks(20).step_by(step).flatten().collect();
            assert_eq!(found.len(), wanted.len());
            assert!(found.iter().zip(&wanted).all(|(a, b)| (*a - b).abs() < 1e-3), "{key}: {found:?}");
        }
    }
}
