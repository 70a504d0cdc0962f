//! Whisper, and reading sound.

use std::{f64::consts::TAU, io::Cursor};

use hound::{SampleFormat, WavSpec, WavWriter};
use serde::Deserialize;
use serde_json::json;
use warpweft_models::{
    ModelFiles,
    whisper::{Audio, Options, Transcript, Whisper},
};
use warpweft_tensor::Device;

use crate::{
    fixtures::{copy_with, sound},
    reference::{assert_fails, expected, files},
};

on_cpu_and_gpu!(transcripts_agree);

#[derive(Debug, Deserialize)]
struct Segment {
    span: Option<[f64; 2]>,
    tokens: Vec<u32>,
}

#[track_caller]
fn assert_agrees(transcript: &Transcript, audio: &Audio, case: &str) {
    let wanted: Vec<Segment> = expected("speech", &[case]);
    assert!(
        transcript.segments.iter().map(|it| &it.tokens).eq(wanted.iter().map(|it| &it.tokens)),
        "{transcript:?} is not {wanted:?}"
    );
    for (found, wanted) in transcript.segments.iter().zip(wanted) {
        // Unlike transformers', our times never pass the end of the recording.
        let agrees = |span: [f64; 2]| {
            [found.start, found.end].iter().zip(span).all(|(a, b)| (a - b.min(audio.seconds())).abs() < 1e-6)
        };
        assert!(wanted.span.is_none_or(agrees), "{found:?} is not {wanted:?}");
    }
}

fn transcripts_agree(device: &Device) {
    let whisper = Whisper::load(&files("whisper"), device).unwrap();
    let [short, long] = [11_000, 53_333].map(|len| Audio::from_samples(&sound(len), 16_000).unwrap());
    assert_agrees(
        &whisper.transcribe(&short, &Options::new().language("de").translate(true)).unwrap(),
        &short,
        "translated",
    );
    assert_eq!(
        whisper.transcribe(&short, &Options::new()).unwrap().language,
        expected::<String>("speech", &["language"])
    );
    assert_agrees(
        &pollster::block_on(whisper.transcribe_async(&long, &Options::new())).unwrap(),
        &long,
        "long",
    );
}

/// A quarter of a second of a 440 Hz tone, whose channels differ but have that mean, under a tone too high for 16 kHz.
fn wav(rate: u32, channels: u16, bits: u16, sample_format: SampleFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut writer = WavWriter::new(
        &mut file,
        WavSpec { channels, sample_rate: rate, bits_per_sample: bits, sample_format },
    )
    .unwrap();
    for (frame, channel) in (0..rate / 4).flat_map(|frame| (0..channels).map(move |channel| (frame, channel)))
    {
        let tone = |hertz: f64| (TAU * hertz * f64::from(frame) / f64::from(rate)).sin();
        let value = 0.5 * tone(440.0)
            + 0.1 * f64::from(rate > 22_000) * tone(10_000.0)
            + 0.1 * (2.0 * f64::from(channel) + 1.0 - f64::from(channels));
        match sample_format {
            SampleFormat::Float => writer.write_sample(value as f32),
            SampleFormat::Int => writer.write_sample((value * f64::from(bits - 1).exp2()).round() as i32),
        }
        .unwrap();
    }
    writer.finalize().unwrap();
    file.into_inner()
}

#[test]
fn any_common_wav_becomes_one_channel_at_16_khz() {
    use SampleFormat::{Float, Int};
    for (rate, channels, bits, format) in [
        (8000, 1, 8, Int),
        (16_000, 1, 16, Int),
        (22_050, 2, 24, Int),
        (44_100, 2, 16, Int),
        (48_000, 3, 32, Float),
    ] {
        let audio = Audio::from_wav(&wav(rate, channels, bits, format)[..]).unwrap();
        assert!(audio.samples().len().abs_diff(4000) <= 1, "{rate}");
        // The tone's amplitude at any phase, and what else there is, over 44 whole turns.
        let part = &audio.samples()[1000..2600];
        let along = |wave: fn(f64) -> f64| {
            (0..)
                .zip(part)
                .map(|(at, &x)| f64::from(x) * wave(TAU * 440.0 * f64::from(at) / 16_000.0))
                .sum::<f64>()
                / 800.0
        };
        let (amplitude, power) = (
            along(f64::sin).hypot(along(f64::cos)),
            part.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>() / 1600.0,
        );
        assert!(
            (amplitude - 0.5).abs() < 2e-3 && power - amplitude * amplitude / 2.0 < 2e-5,
            "{rate}: {amplitude}, {power}"
        );
    }
}

#[test]
fn a_piped_unfinished_or_padded_wav_is_read_whole() {
    let good = wav(16_000, 2, 16, SampleFormat::Int);
    let samples = |bytes: &[&[u8]]| Audio::from_wav(&bytes.concat()[..]).unwrap().samples().to_vec();
    let (expected, (start, rest)) = (samples(&[&good]), good.split_at(36));
    assert_eq!((expected.len(), &rest[..4]), (4000, &b"data"[..]));
    let list = b"LIST\x05\0\0\0INFOa\0";
    assert_eq!(samples(&[start, list, rest, list]), expected);
    for sizes in [[0, 0], [36, 0], [u32::MAX; 2], [0x7fff_f024, 0x7fff_f000]] {
        let [total, data] = sizes.map(u32::to_le_bytes);
        assert_eq!(
            samples(&[b"RIFF", &total, &good[8..40], &data, &rest[8..], &[1]]),
            expected,
            "{sizes:x?}"
        );
    }
    assert_eq!(samples(&[b"RIFF\x32\0\0\0", &good[8..40], &[0; 4], list]), [0.0; 0]);
}

#[test]
fn bad_sound_and_settings_are_named() {
    let good = wav(16_000, 1, 16, SampleFormat::Int);
    assert_fails(Audio::from_wav(&good[..1000]), "truncated: its header claims 4000 samples");
    assert_fails(Audio::from_wav(&b"ID3\x04 an MP3 file"[..]), "RIFF");
    assert_fails(
        Audio::from_wav(&[&good[..20], &[7], &good[21..]].concat()[..]),
        "its encoding is not supported",
    );
    assert_fails(Audio::from_samples(&[0.0, f32::NAN], 16_000), "sample 1 is NaN");
    assert_fails(Audio::from_samples(&[0.0], 1), "its rate is 1 Hz");

    let (whisper, nothing) =
        (Whisper::load(&files("whisper"), &Device::cpu()).unwrap(), Audio::from_samples(&[], 8000).unwrap());
    assert_eq!(whisper.transcribe(&nothing, &Options::new()).unwrap().segments, []);
    assert_fails(
        whisper.transcribe(&nothing, &Options::new().language("xx")),
        r#"no language "xx"; it has de, en"#,
    );
    let cases = [
        (json!({"preprocessor_config.json": {"sampling_rate": 8000}}), "sampling_rate 8000"),
        (json!({"generation_config.json": {"eos_token_id": 999}}), "token 999"),
        (json!({"config.json": {"decoder_layers": 3}}), "model.decoder.layers.2."),
    ];
    for (changes, cause) in cases {
        let folder = copy_with("whisper", &changes);
        assert_fails(Whisper::load(&ModelFiles::folder(&folder).unwrap(), &Device::cpu()), cause);
    }
}
