//! The options for reading a table, and its messages in terms of them.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use warpweft_io::Error;
use warpweft_io::table::{DateOrder, DecimalMark, Options, Remark, Table};

use crate::output::note;

#[derive(clap::Args)]
#[command(next_help_heading = "For tables that are ambiguous")]
#[group(id = "table")]
pub(crate) struct Arguments {
    /// What separates cells: a character, tab or space
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,

    /// The decimal mark; the other may then group thousands
    #[arg(long, value_parser = either([("point", DecimalMark::Point), ("comma", DecimalMark::Comma)]))]
    decimal: Option<DecimalMark>,

    /// How to read 01/02/2024
    #[arg(long, value_parser = either([("day-first", DateOrder::DayFirst), ("month-first", DateOrder::MonthFirst)]))]
    pub(crate) dates: Option<DateOrder>,

    /// The line that names the columns, or 0 if none does
    #[arg(long, value_name = "LINE")]
    header: Option<u64>,

    /// Names for all the columns, in place of the file's
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    names: Vec<String>,

    /// Another way in which the file writes a missing value; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    missing: Vec<String>,

    /// The encoding, such as shift_jis, of text that is not Unicode or Windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

fn either<T: Copy + Send + Sync + 'static>(
    choices: [(&'static str, T); 2],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.map(|(name, _)| name))
        .map(move |name| choices[usize::from(name != choices[0].0)].1)
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, tab or space"),
    }
}

impl Arguments {
    pub(crate) fn options(&self) -> Options {
        Options::new()
            .delimiter(self.delimiter)
            .decimal(self.decimal)
            .dates(self.dates)
            .header(self.header)
            .names(self.names.iter().map(|name| name.trim()))
            .missing(&self.missing)
            .encoding(self.encoding.as_deref())
    }

    /// Opens the file at `path`, or stdin for `-`.
    pub(crate) fn open(&self, path: &Path) -> anyhow::Result<Table> {
        if path != "-" {
            return Table::open(path, &self.options()).map_err(explain);
        }
        Table::from_reader(stdin()?, &self.options()).map_err(explain)
    }
}

/// Stdin, unless reading it would wait for the keyboard.
pub(crate) fn stdin() -> anyhow::Result<io::Stdin> {
    ensure!(!io::stdin().is_terminal(), "`-` reads a table from stdin, but nothing is piped in");
    Ok(io::stdin())
}

pub(crate) fn warn(remarks: &[Remark]) {
    remarks.iter().for_each(|remark| note(format_args!("warning: {}", describe(remark))));
}

/// The remark, with its option as it is typed.
fn describe(remark: &Remark) -> String {
    let advice = match remark.option {
        None => return remark.message.clone(),
        Some("decimal") => "--decimal point or --decimal comma says how numbers are written".into(),
        Some("dates") => "--dates day-first or --dates month-first says how dates are written".into(),
        Some("missing") => {
            "--missing TEXT reads it as missing, and --header LINE skips lines above the table".into()
        }
        Some("delimiter") => "--delimiter CHAR, tab or space says what separates cells".into(),
        Some("header") => "--header LINE says where the names are, and --header 0 that there are none".into(),
        Some(option) => format!("see --{option}"),
    };
    format!("{}; {advice}", remark.message)
}

pub(crate) fn explain(error: Error) -> anyhow::Error {
    match error {
        Error::File { path, cause, .. } => explain(*cause).context(path.display().to_string()),
        Error::Table(remark) => anyhow!(describe(&remark)),
        other => other.into(),
    }
}
