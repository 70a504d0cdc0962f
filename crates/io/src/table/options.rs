//! The settings for what a file does not say about itself.

/// How to read a table. Whatever is not set, or is set to `None`, is told from the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Options {
    pub(super) delimiter: Option<u8>,
    pub(super) decimal: Option<DecimalMark>,
    pub(super) dates: Option<DateOrder>,
    pub(super) header: Option<u64>,
    pub(super) names: Option<Vec<String>>,
    pub(super) missing: Vec<String>,
    pub(super) encoding: Option<String>,
}

impl Options {
    /// Leaves everything to be told from the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the ASCII character between cells. A space stands for any run of spaces.
    pub fn delimiter(self, delimiter: impl Into<Option<u8>>) -> Self {
        Self { delimiter: delimiter.into(), ..self }
    }

    /// Sets the decimal mark. The other mark may then group thousands.
    pub fn decimal(self, mark: impl Into<Option<DecimalMark>>) -> Self {
        Self { decimal: mark.into(), ..self }
    }

    /// Sets how to read a date such as `01/02/2024`.
    pub fn dates(self, order: impl Into<Option<DateOrder>>) -> Self {
        Self { dates: order.into(), ..self }
    }

    /// Sets the line of a text file that holds the names of the columns, from 1, or 0 if none does.
    pub fn header(self, line: impl Into<Option<u64>>) -> Self {
        Self { header: line.into(), ..self }
    }

    /// Sets names for all the columns, in place of the file's. An empty list leaves those.
    pub fn names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        Self { names: (!names.is_empty()).then_some(names), ..self }
    }

    /// Sets more ways in which the file writes a missing value, such as `-999`. A number matches however it is written.
    /// The empty string makes every blank line of a lone column a missing value.
    pub fn missing(self, spellings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { missing: spellings.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets the encoding of a text file with no byte-order mark, by its WHATWG label, such as `shift_jis`.
    /// Without one, a cell is UTF-8 if it can be, and else Windows-1252.
    pub fn encoding<'a>(self, label: impl Into<Option<&'a str>>) -> Self {
        Self { encoding: label.into().map(Into::into), ..self }
    }
}

/// What separates a number's whole part from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// Which comes first in a date that ends with its year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DateOrder {
    /// `31/01/2024`
    DayFirst,
    /// `01/31/2024`
    MonthFirst,
}
