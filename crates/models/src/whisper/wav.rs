//! Decoding WAV files.

use std::io::{self, Read};

use hound::{SampleFormat, WavReader};

const NO_HEADER: &str = "it is not a WAV file, or its header is truncated";

/// Whether a chunk's size is one that writers put down before they know it: ffmpeg's, sox's and arecord's.
fn is_placeholder(size: u32) -> bool {
    matches!(size, 0x7fff_0000..=0x8000_0000 | 0xffff_0000..)
}

fn word(reader: &mut impl Read) -> io::Result<[u8; 4]> {
    let mut bytes = [0; 4];
    reader.read_exact(&mut bytes).map(|()| bytes)
}

/// Steps to the samples, and gives the chunk of their format and their size, if that is known. hound takes neither the
/// padding of an odd chunk nor a file that was piped or never finished.
fn header(reader: &mut impl Read) -> io::Result<(Vec<u8>, Option<u32>)> {
    let (riff, total, wave) = (word(reader)?, u32::from_le_bytes(word(reader)?), word(reader)?);
    if (&riff, &wave) != (b"RIFF", b"WAVE") {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "it does not begin with RIFF and WAVE"));
    }
    let (mut format, mut passed) = (Vec::new(), 4);
    loop {
        let (name, size) = (word(reader)?, u32::from_le_bytes(word(reader)?));
        passed += 8;
        let padded = u64::from(size).next_multiple_of(2);
        match &name {
            b"data" => {
                let is_unfinished = size == 0 && (u64::from(total) <= passed || is_placeholder(total));
                return Ok((format, (!is_unfinished && !is_placeholder(size)).then_some(size)));
            }
            b"fmt " if size <= 1024 => {
                format = vec![0; padded as usize];
                reader.read_exact(&mut format)?;
            }
            _ => drop(io::copy(&mut reader.take(padded), &mut io::sink())?),
        }
        passed += padded;
        if passed > u32::MAX.into() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
}

/// The mean of each `channels` of `samples`, times `scale`. Memory grows only as samples arrive.
fn mixed(
    samples: impl ExactSizeIterator<Item = hound::Result<f32>>,
    channels: usize,
    scale: f32,
    is_sized: bool,
) -> Result<Vec<f32>, String> {
    let (claimed, mut frames, mut sum) = (samples.len(), Vec::new(), 0.0);
    for (at, sample) in samples.enumerate() {
        sum += match sample {
            Ok(sample) => sample,
            // hound tells the end of the file only in words.
            Err(hound::Error::IoError(error)) if error.to_string().contains("enough bytes") => match is_sized
            {
                true => {
                    return Err(format!(
                        "it is truncated: its header claims {claimed} samples, but there are {at}"
                    ));
                }
                false => break,
            },
            Err(other) => return Err(other.to_string()),
        };
        if (at + 1) % channels == 0 {
            frames.push(std::mem::take(&mut sum) * scale / channels as f32);
        }
    }
    Ok(frames)
}

/// One channel of samples from -1 to 1, and their rate.
pub(super) fn decode(mut reader: impl Read) -> Result<(Vec<f32>, u32), String> {
    let (format, size) = header(&mut reader).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => NO_HEADER.into(),
        _ => error.to_string(),
    })?;
    let frame = format.get(12..14).map_or(1, |bytes| u16::from_le_bytes([bytes[0], bytes[1]]).max(1));
    let most = u32::MAX - u32::MAX % u32::from(frame);
    let [format_size, data_size] = [format.len() as u32, size.unwrap_or(most)].map(u32::to_le_bytes);
    let plain = [b"RIFF\xff\xff\xff\xffWAVEfmt ", &format_size[..], &format, b"data", &data_size].concat();

    let mut wav = WavReader::new(plain.as_slice().chain(reader)).map_err(|error| match error {
        hound::Error::Unsupported => {
            "its encoding is not supported (supported: 8- to 32-bit PCM, and 32-bit floats)".into()
        }
        hound::Error::IoError(_) => NO_HEADER.into(),
        other => other.to_string(),
    })?;
    let hound::WavSpec { channels, sample_rate, bits_per_sample, sample_format } = wav.spec();
    let frames = match sample_format {
        SampleFormat::Float => mixed(wav.samples(), channels.into(), 1.0, size.is_some()),
        SampleFormat::Int => {
            let samples = wav.samples::<i32>().map(|sample| sample.map(|sample| sample as f32));
            mixed(samples, channels.into(), 0.5f32.powi(i32::from(bits_per_sample) - 1), size.is_some())
        }
    };
    Ok((frames?, sample_rate))
}
