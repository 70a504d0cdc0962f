//! The colours of all that is not data.

use super::Color;

/// The colours of a figure's background, text and axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Theme {
    /// Dark on white.
    #[default]
    Light,
    /// Light on near black.
    Dark,
}

impl Theme {
    fn pick(self, light: u32, dark: u32) -> Color {
        Color::hex(if self == Self::Dark { dark } else { light })
    }

    pub(crate) fn background(self) -> Color {
        self.pick(0xffffff, 0x14161a)
    }

    pub(crate) fn text(self) -> Color {
        self.pick(0x1a1a1a, 0xe4e6ea)
    }

    /// Of the frame and its ticks.
    pub(crate) fn rule(self) -> Color {
        self.pick(0x333333, 0xa4a9b2)
    }

    pub(crate) fn grid(self) -> Color {
        self.pick(0xe2e2e2, 0x2c3037)
    }

    pub(crate) fn missing(self) -> Color {
        self.pick(0xbdbdbd, 0x55585e)
    }
}
