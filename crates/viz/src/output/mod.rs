//! Finished pictures.

mod png;
mod svg;

use std::fmt;
#[cfg(not(target_family = "wasm"))]
use std::path::Path;

pub(crate) use svg::Svg;

use crate::{Color, Report};

/// A kind of file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Pixels.
    #[default]
    Png,
    /// Text, axes, lines, markers and bars as vectors, and dense layers as embedded images.
    Svg,
}

#[cfg(not(target_family = "wasm"))]
impl Format {
    /// The format that `path`'s extension names, in any case.
    ///
    /// # Errors
    /// If it names none.
    pub fn of(path: &Path) -> crate::Result<Self> {
        match path
            .extension()
            .and_then(|extension| extension.to_str())
            .map(str::to_ascii_lowercase)
            .as_deref()
        {
            Some("png") => Ok(Self::Png),
            Some("svg") => Ok(Self::Svg),
            _ => Err(crate::Error::Invalid(format!(
                "{}: a picture's name ends in .png or .svg",
                path.display()
            ))),
        }
    }
}

/// A picture's pixels, on the host.
#[derive(Clone)]
pub struct Image {
    pub(crate) pixels: Vec<u32>,
    pub(crate) size: [u32; 2],
    pub(crate) pixel_scale: f32,
    pub(crate) report: Report,
}

impl Image {
    /// The pixels in a row.
    pub fn width(&self) -> u32 {
        self.size[0]
    }

    /// The rows.
    pub fn height(&self) -> u32 {
        self.size[1]
    }

    /// Four bytes for each pixel, row by row from the top: sRGB, and straight alpha.
    pub fn rgba(&self) -> &[u8] {
        bytemuck::cast_slice(&self.pixels)
    }

    /// The colour of a pixel, if the picture has it.
    pub fn pixel(&self, column: u32, row: u32) -> Option<Color> {
        let at = (column < self.width() && row < self.height()).then(|| row * self.width() + column)?;
        let [r, g, b, a] = self.pixels[at as usize].to_le_bytes();
        Some(Color { r, g, b, a })
    }

    /// What the render found and did.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// It as a PNG file.
    pub fn png(&self) -> Encoded {
        Encoded { bytes: png::encode(&self.pixels, self.size, self.pixel_scale), report: self.report.clone() }
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({}x{})", self.width(), self.height())
    }
}

/// A picture as the bytes of a file.
#[derive(Clone)]
pub struct Encoded {
    pub(crate) bytes: Vec<u8>,
    pub(crate) report: Report,
}

impl Encoded {
    /// The file. An SVG is UTF-8.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What the render found and did.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Writes the file, whole or not at all.
    ///
    /// # Errors
    /// [`Error::File`](crate::Error::File).
    #[cfg(not(target_family = "wasm"))]
    pub fn save(&self, path: impl AsRef<Path>) -> crate::Result<()> {
        let path = path.as_ref();
        warpweft_io::replace_file(path, |file| std::io::Write::write_all(file, &self.bytes))
            .map_err(|cause| crate::Error::File { path: path.into(), cause })
    }
}

impl fmt::Debug for Encoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Encoded({} bytes)", self.bytes.len())
    }
}
