//! Text: measured, broken into lines and drawn, one glyph to a character, from left to right.
//!
//! Small glyphs are stretched so that their level edges fall between pixel rows, which keeps them crisp.
//! Across, they are left alone and placed to a quarter of a pixel, which keeps them evenly spaced.

mod outline;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use ab_glyph::{Font as _, FontArc, GlyphId};

use crate::{Error, Result};

/// The cache is emptied when it passes this.
const CACHE_BYTES: usize = 4 << 20;
/// A line is drawn no further than this many pixels, or glyphs.
const LONGEST: (f32, usize) = (32768.0, 8192);

static EMBEDDED: LazyLock<Font> = LazyLock::new(|| {
    let face = FontArc::try_from_slice(include_bytes!("../../assets/font.ttf"));
    Font::new(face.ok().and_then(Face::new).into_iter().collect())
});

/// A typeface for titles and labels. Clones share it. The default is an embedded subset of DejaVu Sans, with
/// Latin, Greek, Cyrillic and the common mathematical signs.
#[derive(Clone)]
pub struct Font(Arc<Shared>);

struct Shared {
    /// In order of preference.
    faces: Vec<Face>,
    /// The bitmaps by character, size and quarter of a pixel, and the bytes that they take.
    cache: RwLock<(HashMap<Key, Bitmap>, usize)>,
}

type Key = (char, u32, u8);

#[derive(Clone)]
struct Face {
    font: FontArc,
    /// The font's unit, in ems.
    unit: f32,
    zones: Vec<outline::Edge>,
}

impl Face {
    fn new(font: FontArc) -> Option<Self> {
        Some(Self { unit: font.units_per_em()?.recip(), zones: outline::zones(&font), font })
    }
}

/// A character on a line, from one distance to another in ems.
struct Placed {
    index: usize,
    character: char,
    start: f32,
    end: f32,
}

impl Default for Font {
    fn default() -> Self {
        EMBEDDED.clone()
    }
}

impl fmt::Debug for Font {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.faces.len() > 1 { "Font(custom)" } else { "Font(embedded)" })
    }
}

impl Font {
    /// A TrueType or OpenType font. Characters that it lacks come from the embedded one.
    ///
    /// # Errors
    /// If the bytes are not such a font.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        let problem = format!("font: these {} bytes are not a TrueType or OpenType font", bytes.len());
        let face = FontArc::try_from_vec(bytes).ok().and_then(Face::new).ok_or(Error::Invalid(problem))?;
        Ok(Self::new([face].into_iter().chain(EMBEDDED.0.faces.iter().cloned()).collect()))
    }

    fn new(faces: Vec<Face>) -> Self {
        Self(Arc::new(Shared { faces, cache: RwLock::default() }))
    }

    /// The first face that has the character, or else the embedded one's box.
    fn glyph(&self, character: char) -> Option<(&Face, GlyphId)> {
        let character = if character.is_control() { ' ' } else { character };
        let mut glyphs = self.0.faces.iter().map(|face| (face, face.font.glyph_id(character)));
        glyphs.find(|(_, id)| id.0 != 0).or_else(|| Some((self.0.faces.last()?, GlyphId(0))))
    }

    fn layout(&self, line: &str) -> impl Iterator<Item = Placed> {
        let (mut pen, mut before) = (0.0, None::<(&Face, GlyphId)>);
        line.char_indices().filter(|&(_, c)| !is_invisible(c)).filter_map(move |(index, character)| {
            let (face, id) = self.glyph(character)?;
            let pair = before.replace((face, id)).filter(|(other, _)| std::ptr::eq(*other, face));
            let start = pen + pair.map_or(0.0, |(_, first)| face.font.kern_unscaled(first, id) * face.unit);
            pen = start + face.font.h_advance_unscaled(id) * face.unit;
            Some(Placed { index, character, start, end: pen })
        })
    }

    /// How far a line moves the pen. `size` is the em in pixels.
    pub(crate) fn width(&self, line: &str, size: f32) -> f32 {
        self.layout(line).last().map_or(0.0, |last| last.end * em(size))
    }

    /// A line drawn from `shift` pixels right of a pixel's corner on the baseline.
    pub(crate) fn raster(&self, line: &str, size: f32, shift: f32) -> Bitmap {
        let (size, shift) = (em(size), if shift.is_nan() { 0.0 } else { shift.clamp(0.0, 1.0) });
        let near = self.layout(line).take(LONGEST.1).take_while(|at| (at.start * size).abs() < LONGEST.0);
        let glyphs = near.map(|at| {
            let quarters = ((at.start * size + shift) * 4.0).round() as i32;
            (quarters >> 2, (at.character, size.to_bits(), (quarters & 3) as u8))
        });
        let glyphs: Vec<(i32, Key)> = glyphs.collect();
        let join = |known: &HashMap<Key, Bitmap>| {
            let parts = glyphs.iter().map(|(x, key)| Some((*x, known.get(key)?)));
            parts.collect::<Option<_>>().map(Bitmap::join)
        };
        if let Some(bitmap) = join(&self.0.cache.read().unwrap_or_else(PoisonError::into_inner).0) {
            return bitmap;
        }
        let (known, bytes) = &mut *self.0.cache.write().unwrap_or_else(PoisonError::into_inner);
        for &(_, key @ (character, _, quarter)) in &glyphs {
            known.entry(key).or_insert_with(|| {
                let draw = |(face, id)| outline::draw(face, id, size, f32::from(quarter) / 4.0);
                let bitmap = self.glyph(character).and_then(draw).unwrap_or_default();
                *bytes += bitmap.coverage.len() + size_of::<(Key, Bitmap)>();
                bitmap
            });
        }
        let bitmap = join(known).unwrap_or_default();
        if *bytes > CACHE_BYTES {
            (*known, *bytes) = Default::default();
        }
        bitmap
    }

    /// Where the first character that passes `width` starts.
    fn overflow(&self, line: &str, size: f32, width: f32) -> Option<usize> {
        self.layout(line).find(|at| at.end * em(size) > width).map(|at| at.index)
    }

    /// The line, cut with "…" if it is too wide. It is empty if not even that fits.
    pub(crate) fn fit(&self, line: &str, size: f32, width: f32) -> String {
        if self.overflow(line, size, width).is_some() { self.cut(line, size, width) } else { line.into() }
    }

    fn cut(&self, line: &str, size: f32, width: f32) -> String {
        let end = self.overflow(line, size, width - self.width("…", size)).unwrap_or(line.len());
        // Kerning against the dots may cost a character more.
        let ends = [end].into_iter().chain(line[..end].char_indices().rev().map(|(index, _)| index).take(3));
        let mut cuts = ends.map(|end| format!("{}…", line[..end].trim_end()));
        cuts.find(|cut| self.width(cut, size) <= width).unwrap_or_default()
    }

    /// At most `lines` lines, broken at newlines and spaces, or within a word that is too wide by itself.
    /// The last is cut with "…" if there is more.
    pub(crate) fn wrap(&self, text: &str, size: f32, width: f32, lines: usize) -> Vec<String> {
        let mut wrapped = Vec::new();
        let mut paragraphs = text.trim_end().lines().map(str::trim_end).peekable();
        while let Some(mut rest) = paragraphs.next().filter(|_| lines > 0) {
            loop {
                let overflow = self.overflow(rest, size, width);
                if wrapped.len() + 1 == lines {
                    let is_all = overflow.is_none() && paragraphs.peek().is_none();
                    wrapped.push(if is_all { rest.into() } else { self.cut(rest, size, width) });
                    return wrapped;
                }
                let Some(end) = overflow else { break };
                let space = if rest[end..].starts_with(' ') { Some(end) } else { rest[..end].rfind(' ') };
                let end = space.filter(|&space| !rest[..space].trim_end().is_empty()).unwrap_or(end);
                if end == 0 {
                    // Not even one character fits.
                    wrapped.push(self.cut(rest, size, width));
                    return wrapped;
                }
                wrapped.push(rest[..end].trim_end().into());
                rest = rest[end..].trim_start_matches(' ');
            }
            wrapped.push(rest.into());
        }
        wrapped
    }

    /// The distinct characters that would be drawn as boxes, in order of appearance.
    pub(crate) fn lacks(&self, text: &str) -> Vec<char> {
        let mut seen = HashSet::new();
        let is_box = |&c: &char| !is_invisible(c) && self.glyph(c).is_none_or(|(_, id)| id.0 == 0);
        text.chars().filter(is_box).filter(|&c| seen.insert(c)).collect()
    }
}

fn em(size: f32) -> f32 {
    if size.is_nan() { 1.0 } else { size.clamp(1.0, 512.0) }
}

/// Soft hyphens, joiners, marks of direction and variation selectors.
fn is_invisible(c: char) -> bool {
    matches!(c as u32, 0xad | 0x200b..=0x200f | 0x2028..=0x202e | 0x2060..=0x206f | 0xfe00..=0xfe0f | 0xfeff)
}

/// With spaces for control characters other than newlines, and for whatever else XML 1.0 forbids.
pub(crate) fn clean(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// How much of each pixel some text covers, row by row from the top.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Bitmap {
    /// From the pen's pixel corner to this one's top left corner, rightwards.
    pub(crate) left: i32,
    /// Likewise downwards, so it is negative above the baseline.
    pub(crate) top: i32,
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) coverage: Vec<u8>,
}

impl Bitmap {
    /// Turned a quarter anticlockwise about the pen, to read upwards.
    pub(crate) fn upright(self) -> Self {
        let width = self.width as usize;
        let mut coverage = Vec::with_capacity(self.coverage.len());
        for column in (0..width).rev() {
            coverage.extend(self.coverage.chunks_exact(width).map(|row| row[column]));
        }
        let top = -(self.left + self.width as i32);
        Self { left: self.top, top, width: self.height, height: self.width, coverage }
    }

    /// The sum of glyphs, each moved right by so many pixels.
    fn join(mut parts: Vec<(i32, &Self)>) -> Self {
        parts.retain(|(_, part)| !part.coverage.is_empty());
        let least =
            |edge: fn(i32, &Self) -> i32| parts.iter().map(|&(x, part)| edge(x, part)).min().unwrap_or(0);
        let (left, top) = (least(|x, part| x + part.left), least(|_, part| part.top));
        let width = (-least(|x, part| -(x + part.left + part.width as i32)) - left) as usize;
        let height = (-least(|_, part| -(part.top + part.height as i32)) - top) as usize;
        let mut coverage = vec![0u8; width * height];
        for (x, part) in parts {
            let corner = (part.top - top) as usize * width + (x + part.left - left) as usize;
            for (row, ink) in part.coverage.chunks_exact(part.width as usize).enumerate() {
                for (sum, ink) in coverage[corner + row * width..].iter_mut().zip(ink) {
                    *sum = sum.saturating_add(*ink);
                }
            }
        }
        Self { left, top, width: width as u32, height: height as u32, coverage }
    }
}
