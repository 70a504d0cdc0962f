//! Pictures in memory.

use std::{
    fmt,
    fs::File,
    io::{Cursor, Read},
    path::Path,
    sync::Arc,
};

use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, RgbImage};

use crate::{Error, Result};

/// The most pixels in a picture: more than any camera's.
pub(super) const MAX_PIXELS: u64 = 1 << 28;

/// A picture in 8-bit RGB. Clones are cheap.
#[derive(Clone)]
pub struct Image(pub(super) Arc<RgbImage>);

/// Whether a JPEG's first scan is followed by the mark of its end. The decoder would fill what is missing with grey.
fn has_its_end(jpeg: &[u8]) -> bool {
    // The segments before the scan are stepped over, since a thumbnail among them has an end of its own.
    let mut rest = &jpeg[2..];
    while let &[0xff, 0x00..=0xd9 | 0xdb..=0xfe, high, low, ..] = rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    rest.windows(2).any(|pair| pair == [0xff, 0xd9])
}

fn decode(bytes: &[u8]) -> Result<RgbImage, String> {
    let explain = |error| match error {
        ImageError::Unsupported(_) if !bytes.starts_with(b"\x89PNG") && !bytes.starts_with(b"\xff\xd8") => {
            "it is neither a PNG nor a JPEG".to_owned()
        }
        other => other.to_string(),
    };
    let mut reader =
        ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|error| error.to_string())?;
    reader.no_limits();
    let mut decoder = reader.into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    if !(1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        return Err(format!("it is {width} by {height}; the limit is {MAX_PIXELS} pixels"));
    }
    if bytes.starts_with(b"\xff\xd8") && !has_its_end(bytes) {
        return Err("the JPEG is truncated".into());
    }
    let orientation = decoder.orientation().map_err(explain)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(explain)?;
    image.apply_orientation(orientation);
    Ok(image.into_rgb8())
}

impl Image {
    /// From rows of red, green and blue bytes, the top row first.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if there are no pixels, or not three bytes for each.
    pub fn from_rgb(width: u32, height: u32, bytes: Vec<u8>) -> Result<Self> {
        let len = bytes.len();
        let image = RgbImage::from_raw(width, height, bytes)
            .filter(|_| len > 0 && len as u64 == 3 * u64::from(width) * u64::from(height));
        image
            .map(|image| Self(image.into()))
            .ok_or_else(|| Error::Invalid(format!("{len} bytes are not {width} by {height} pixels of RGB")))
    }

    /// From a PNG or a JPEG, turned as its EXIF says. Transparency is dropped, as in transformers.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if it is of another format, is damaged, or has over 2^28 pixels.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        Ok(Self(
            decode(bytes)
                .map_err(|reason| Error::Invalid(format!("cannot read the image: {reason}")))?
                .into(),
        ))
    }

    /// [`Self::decode`] of the file at `path`.
    ///
    /// # Errors
    ///
    /// If it cannot be read or decoded. The message names it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            file.by_ref().take(16).read_to_end(&mut bytes)?;
            // Anything else is refused by its start, however long it is.
            if image::guess_format(&bytes).is_ok() {
                file.take(8 * MAX_PIXELS).read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        };
        let bytes = read().map_err(|error| Error::io(path, error))?;
        Ok(Self(decode(&bytes).map_err(|reason| Error::damaged(path, reason))?.into()))
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.0.dimensions().into()
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({} by {})", self.0.width(), self.0.height())
    }
}
