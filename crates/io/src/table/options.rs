//! The settings for what a file does not say about itself.

/// How to read a table. Whatever is `None` is told from the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The ASCII character between cells. A space stands for any run of spaces.
    pub delimiter: Option<u8>,
    /// The decimal mark. The other mark may then group thousands.
    pub decimal: Option<DecimalMark>,
    /// How to read a date such as `01/02/2024`.
    pub dates: Option<DateOrder>,
    /// The line of a text file that holds the names of the columns, from 1, or 0 if none does.
    pub header: Option<u64>,
    /// Names for all the columns, in place of the file's.
    pub names: Option<Vec<String>>,
    /// More ways in which the file writes a missing value, such as `-999`. A number matches however it is written.
    /// The empty string makes every blank line of a lone column a missing value.
    pub missing: Vec<String>,
    /// The encoding of a text file with no byte-order mark, by its WHATWG label, such as `shift_jis`.
    /// Without one, a cell is UTF-8 if it can be, and else Windows-1252.
    pub encoding: Option<String>,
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
