//! Text: measured, broken into lines and drawn, one glyph to a character, from left to right.
//!
//! Small glyphs are stretched so that their level edges fall between pixel rows, which keeps them crisp.
//! Across, they are left alone and placed to a quarter of a pixel, which keeps them evenly spaced.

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
    let face = FontArc::try_from_slice(include_bytes!("../assets/font.ttf"));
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

/// One glyph's outline, fitted to the pixel rows and filled.
mod outline {
    use ab_glyph::{
        Font, FontArc, GlyphId, Outline, OutlineCurve, OutlinedGlyph, Point, PxScaleFactor, Rect, point,
    };

    use super::{Bitmap, Face};

    /// Larger text is crisp enough as it was designed.
    const LARGEST_FITTED: f32 = 36.0;
    /// In ems: how far a round letter may overshoot its zone, and how thick a level stroke may be.
    const OVERSHOOT: f32 = 0.018;
    const STROKE: f32 = 0.13;

    /// A height, in the font's units, where ink ends.
    #[derive(Clone, Copy, PartialEq)]
    pub(super) struct Edge {
        y: f32,
        is_top: bool,
    }

    /// The heights that many glyphs share, and must still share when fitted.
    pub(super) fn zones(font: &FontArc) -> Vec<Edge> {
        let edge = |c, is_top| {
            let bounds = font.outline(Some(font.glyph_id(c)).filter(|id| id.0 != 0)?)?.bounds;
            Some(Edge { y: if is_top { bounds.min.y } else { bounds.max.y }, is_top })
        };
        let tops = "xHd".chars().filter_map(|c| edge(c, true));
        tops.chain("xp⁴₄".chars().filter_map(|c| edge(c, false))).collect()
    }

    fn points(curve: &mut OutlineCurve) -> Vec<&mut Point> {
        match curve {
            OutlineCurve::Line(a, b) => vec![a, b],
            OutlineCurve::Quad(a, b, c) => vec![a, b, c],
            OutlineCurve::Cubic(a, b, c, d) => vec![a, b, c, d],
        }
    }

    /// Pairs of a height and the height that it moves to, in pixels, ascending.
    fn anchors(face: &Face, sides: &[(Point, Point)], size: f32) -> Vec<(f32, f32)> {
        let scale = size * face.unit;
        // Outlines wind either way, and that says on which side of an edge the ink is.
        let is_clockwise = sides.iter().map(|(a, b)| (b.x - a.x) * (a.y + b.y)).sum::<f32>() > 0.0;
        let level = sides.iter().filter(|(a, b)| a.y == b.y && a.x != b.x).take(256);
        let edges = level
            .map(|(a, b)| (Edge { y: a.y, is_top: (a.x < b.x) == is_clockwise }, a.x.min(b.x), a.x.max(b.x)));
        let edges: Vec<_> = edges.collect();
        let zoned = |edge: Edge| {
            let distance = |zone: &&Edge| (zone.y - edge.y).abs() * face.unit;
            let near =
                face.zones.iter().filter(|zone| zone.is_top == edge.is_top && distance(zone) < OVERSHOOT);
            // Rounding up a little opens the small letters.
            near.min_by(|a, b| distance(a).total_cmp(&distance(b))).map(|zone| (zone.y * scale + 0.1).round())
        };
        let mut wishes: Vec<_> =
            edges.iter().filter_map(|&(edge, ..)| Some((edge.y * scale, zoned(edge)?))).collect();
        let mut loose = Vec::new();
        for &(under, left, right) in edges.iter().filter(|(edge, ..)| !edge.is_top) {
            let above = edges
                .iter()
                .filter(|&&(edge, from, to)| edge.is_top && edge.y > under.y && from < right && left < to);
            let Some(&(over, ..)) = above.min_by(|a, b| a.0.y.total_cmp(&b.0.y)) else { continue };
            let (bottom, top) = (under.y * scale, over.y * scale);
            let thickness = if (0.6..1.3).contains(&(top - bottom)) { 1.0 } else { top - bottom };
            match (zoned(under), zoned(over)) {
                _ if top - bottom > STROKE * size => {}
                (Some(to), _) => wishes.push((top, to + thickness)),
                (_, Some(to)) => wishes.push((bottom, to - thickness)),
                _ => {
                    let to = ((bottom + top - thickness) / 2.0).round();
                    loose.extend([(bottom, to), (top, to + thickness)]);
                }
            }
        }
        // Earlier wishes win over those that would fold the glyph, or close a gap in it.
        let mut anchors: Vec<(f32, f32)> = Vec::new();
        for (y, to) in wishes.into_iter().chain(loose) {
            let agrees = |&(other, other_to): &(f32, f32)| {
                other != y
                    && (to - other_to) * (y - other).signum() >= ((y - other).abs() - 0.4).max(0.0) / 3.0
            };
            if anchors.iter().all(agrees) {
                anchors.push((y, to));
            }
        }
        anchors.sort_by(|a, b| a.0.total_cmp(&b.0));
        anchors
    }

    fn fitted(y: f32, anchors: &[(f32, f32)]) -> f32 {
        let (below, above) = anchors.split_at(anchors.partition_point(|anchor| anchor.0 <= y));
        match (below.last(), above.first()) {
            (Some(a), Some(b)) => a.1 + (b.1 - a.1) * (y - a.0) / (b.0 - a.0),
            (Some(near), None) | (None, Some(near)) => y + near.1 - near.0,
            (None, None) => y,
        }
    }

    /// Nothing for a space, or for a glyph so far beyond its em that the font must be damaged.
    pub(super) fn draw(face: &Face, id: GlyphId, size: f32, shift: f32) -> Option<Bitmap> {
        let mut curves = face.font.outline(id)?.curves;
        let mut sides = Vec::new();
        for curve in &mut curves {
            sides.extend(points(curve).windows(2).map(|pair| (*pair[0], *pair[1])));
        }
        let anchors = if size <= LARGEST_FITTED { anchors(face, &sides, size) } else { Vec::new() };
        // As ab_glyph has it, `min` is the top left corner, with y upwards.
        let mut bounds = Rect { min: point(f32::MAX, f32::MIN), max: point(f32::MIN, f32::MAX) };
        for at in curves.iter_mut().flat_map(points) {
            *at = point(at.x * size * face.unit + shift, fitted(at.y * size * face.unit, &anchors));
            if ![at.x, at.y].iter().all(|distance| distance.abs() <= 4.0 * size) {
                return None;
            }
            bounds.min = point(bounds.min.x.min(at.x), bounds.min.y.max(at.y));
            bounds.max = point(bounds.max.x.max(at.x), bounds.max.y.min(at.y));
        }
        curves.first()?;
        let unscaled = PxScaleFactor { horizontal: 1.0, vertical: 1.0 };
        let glyph = OutlinedGlyph::new(id.with_scale(size), Outline { bounds, curves }, unscaled);
        let pixels = glyph.px_bounds();
        let (width, height) = (pixels.width() as u32, pixels.height() as u32);
        let mut coverage = vec![0; (width * height) as usize];
        glyph.draw(|x, y, share| coverage[(y * width + x) as usize] = (share * 255.0).round() as u8);
        Some(Bitmap { left: pixels.min.x as i32, top: pixels.min.y as i32, width, height, coverage })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widths_are_the_fonts_own() {
        // From fontTools, in units of which 2048 make an em.
        let font = Font::default();
        assert_eq!(font.width("00", 512.0) * 4.0, 2.0 * 1303.0);
        assert_eq!(font.width("A\u{200d}V", 512.0) * 4.0, 1401.0 + 1401.0 - 131.0);
        assert_eq!(font.lacks("−×⁻⁰¹⁹₂…–∞ ℃ΩÅℏ€→≤√ βЖệő\n中🙂中"), ['中', '🙂']);
    }

    #[test]
    fn level_strokes_fill_whole_rows() {
        for size in [11.0, 12.0, 13.0, 15.0] {
            let bitmap = Font::default().raster("E", size, 0.0);
            assert_eq!(bitmap.top + bitmap.height as i32, 0);
            let middle = bitmap.coverage.chunks(bitmap.width as usize).map(|row| row[row.len() / 2]);
            assert_eq!(middle.filter(|&ink| ink > 0).collect::<Vec<_>>(), [255; 3], "{size}");
        }
    }

    #[test]
    fn upright_turns_about_the_pen() {
        let flat = Bitmap { left: 1, top: -2, width: 3, height: 2, coverage: vec![1, 2, 3, 4, 5, 6] };
        let turned = Bitmap { left: -2, top: -4, width: 2, height: 3, coverage: vec![3, 6, 2, 5, 1, 4] };
        assert_eq!(flat.upright(), turned);
        assert_eq!(Font::default().raster(" ", 12.0, 0.0).upright(), Bitmap::default());
    }

    #[test]
    fn lines_break_and_are_cut() {
        // At this size a digit is 6.4 wide, a space 3.2 and the dots 10.
        let font = Font::default();
        assert_eq!([40.0, 30.0, 9.0].map(|width| font.fit("123456", 10.0, width)), ["123456", "123…", ""]);
        assert_eq!(font.wrap("12 34 5678901\r\n\n2", 10.0, 30.0, 9), ["12 34", "5678", "901", "", "2"]);
        assert_eq!(font.wrap("12\n3\n4", 10.0, 30.0, 2), ["12", "3…"]);
        assert_eq!(font.fit(&"1".repeat(1 << 20), 10.0, 30.0), "111…");
        assert_eq!(clean("a\tb\0\n\u{85}\u{ffff}é"), "a b \n  é");
    }

    #[test]
    fn any_text_keeps_to_its_room_and_the_cache_to_its_bound() {
        let (font, mut rng) = (Font::new(EMBEDDED.0.faces.clone()), fastrand::Rng::with_seed(1));
        let letters: Vec<_> = "AVTy.ệ中\u{301}\u{200d}\t\n   ".chars().collect();
        for _ in 0..500 {
            let text: String = (0..rng.usize(..30)).map(|_| letters[rng.usize(..letters.len())]).collect();
            let (size, width, most) = (2f32.powf(7.0 * rng.f32()), 200.0 * rng.f32(), rng.usize(..5));
            let lines = font.wrap(&text, size, width, most);
            assert!(lines.len() <= most);
            assert!(
                lines.iter().chain([&font.fit(&text, size, width)]).all(|l| font.width(l, size) <= width)
            );
            assert_eq!(font.raster(&text, size, 0.3), font.raster(&text, size, 0.3));
            assert!(font.0.cache.read().unwrap().1 <= CACHE_BYTES);
        }
    }

    #[test]
    fn a_damaged_font_is_refused_or_drawn() {
        assert!(Font::from_bytes(b"not a font".to_vec()).is_err());
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..200 {
            let mut bytes = EMBEDDED.0.faces[0].font.font_data().to_vec();
            for _ in 0..200 {
                let index = rng.usize(..bytes.len());
                bytes[index] = rng.u8(..);
            }
            if let Ok(font) = Font::from_bytes(bytes) {
                assert!(font.lacks("Any text").is_empty());
                font.raster("Any text, 0123456789 ệ", 12.0, 0.5);
            }
        }
    }
}
