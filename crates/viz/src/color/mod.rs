//! Colours, the maps from numbers to them, and the colours of series.

mod map;
mod palette;
mod theme;

use std::fmt;
use std::str::FromStr;

pub use map::Colormap;
pub(crate) use palette::palette;
pub use theme::Theme;

use crate::{Error, Result};

/// A colour in sRGB, with straight (not premultiplied) alpha.
///
/// It parses from `#rgb`, `#rgba`, `#rrggbb`, `#rrggbbaa`, `none`, `transparent` and CSS's basic names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Color {
    /// Red.
    pub r: u8,
    /// Green.
    pub g: u8,
    /// Blue.
    pub b: u8,
    /// Opacity: 0 is transparent and 255 opaque.
    pub a: u8,
}

const NAMES: [(&str, u32); 24] = [
    ("aqua", 0x00ffff),
    ("black", 0x000000),
    ("blue", 0x0000ff),
    ("brown", 0xa52a2a),
    ("cyan", 0x00ffff),
    ("fuchsia", 0xff00ff),
    ("gold", 0xffd700),
    ("gray", 0x808080),
    ("green", 0x008000),
    ("grey", 0x808080),
    ("lime", 0x00ff00),
    ("magenta", 0xff00ff),
    ("maroon", 0x800000),
    ("navy", 0x000080),
    ("olive", 0x808000),
    ("orange", 0xffa500),
    ("pink", 0xffc0cb),
    ("purple", 0x800080),
    ("red", 0xff0000),
    ("silver", 0xc0c0c0),
    ("teal", 0x008080),
    ("violet", 0xee82ee),
    ("white", 0xffffff),
    ("yellow", 0xffff00),
];

impl Color {
    /// Opaque white.
    pub const WHITE: Self = Self::rgb(255, 255, 255);
    /// Opaque black.
    pub const BLACK: Self = Self::rgb(0, 0, 0);
    /// No colour at all.
    pub const TRANSPARENT: Self = Self::rgba(0, 0, 0, 0);

    /// An opaque colour.
    pub const fn rgb(r: u8, g: u8, b: u8) -> Self {
        Self { r, g, b, a: 255 }
    }

    /// A colour with opacity `a`.
    pub const fn rgba(r: u8, g: u8, b: u8, a: u8) -> Self {
        Self { r, g, b, a }
    }

    /// From `0xrrggbb`.
    const fn hex(code: u32) -> Self {
        let [_, r, g, b] = code.to_be_bytes();
        Self::rgb(r, g, b)
    }

    /// As a pixel, with red in the low byte.
    pub(crate) const fn word(self) -> u32 {
        u32::from_le_bytes([self.r, self.g, self.b, self.a])
    }

    /// How light it looks, whatever its alpha: CIE's L* over 100, so that 0.5 is a middle grey.
    pub(crate) fn luminance(self) -> f32 {
        let [r, g, b] = [self.r, self.g, self.b].map(|byte| match f32::from(byte) / 255.0 {
            level if level <= 0.04045 => level / 12.92,
            level => ((level + 0.055) / 1.055).powf(2.4),
        });
        let light = 0.2126 * r + 0.7152 * g + 0.0722 * b;
        if light <= 0.008856 { 9.033 * light } else { (1.16 * light.cbrt() - 0.16).min(1.0) }
    }

    /// The colour `share` of the way to `other`, in sRGB.
    fn towards(self, other: Self, share: f64) -> Self {
        let mix = |from: u8, to: u8| (f64::from(from) * (1.0 - share) + f64::from(to) * share).round() as u8;
        Self::rgba(mix(self.r, other.r), mix(self.g, other.g), mix(self.b, other.b), mix(self.a, other.a))
    }

    fn from_digits(digits: &str) -> Option<Self> {
        let digits: Vec<u8> = digits.chars().map(|c| Some(c.to_digit(16)? as u8)).collect::<Option<_>>()?;
        let bytes: Vec<u8> = match digits.len() {
            3 | 4 => digits.iter().map(|digit| digit * 17).collect(),
            6 | 8 => digits.chunks(2).map(|pair| pair[0] * 16 + pair[1]).collect(),
            _ => return None,
        };
        Some(Self::rgba(bytes[0], bytes[1], bytes[2], bytes.get(3).copied().unwrap_or(255)))
    }
}

impl FromStr for Color {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_ascii_lowercase();
        let color = match name.strip_prefix('#') {
            Some(digits) => Self::from_digits(digits),
            None if name == "none" || name == "transparent" => Some(Self::TRANSPARENT),
            None => NAMES.iter().find(|(known, _)| *known == name).map(|&(_, code)| Self::hex(code)),
        };
        color.ok_or_else(|| {
            let names = NAMES.map(|(name, _)| name).join(", ");
            Error::Invalid(format!("{text:?} is not a colour: use #rgb, #rrggbb, #rrggbbaa, none, {names}"))
        })
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.r, self.g, self.b)?;
        if self.a == 255 { Ok(()) } else { write!(f, "{:02x}", self.a) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_every_form() {
        let parse = |text: &str| text.parse::<Color>().ok();
        assert_eq!(parse("#f80"), Some(Color::rgb(255, 136, 0)));
        assert_eq!(parse(" #1F77b4 "), Some(Color::rgb(31, 119, 180)));
        assert_eq!(parse("#01020304").map(Color::word), Some(0x04030201));
        assert_eq!(parse("Orange"), Some(Color::rgb(255, 165, 0)));
        assert_eq!(parse("none"), Some(Color::TRANSPARENT));
        for bad in ["", "#", "#12", "#12345", "#+12345", "#ééé", "123456", "reddish"] {
            assert_eq!(parse(bad), None, "{bad}");
        }
    }

    #[test]
    fn parses_what_it_prints() {
        assert_eq!(Color::rgb(1, 2, 171).to_string(), "#0102ab");
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let color = Color::rgba(rng.u8(..), rng.u8(..), rng.u8(..), rng.u8(250..));
            assert_eq!(color.to_string().parse::<Color>().unwrap(), color);
        }
    }

    #[test]
    fn luminance_is_lightness() {
        for (code, lightness) in [(0, 0.0), (0xffffff, 1.0), (0x777777, 0.5003), (0xff0000, 0.5324)] {
            assert!((Color::hex(code).luminance() - lightness).abs() < 1e-3, "{code:06x}");
        }
    }
}
