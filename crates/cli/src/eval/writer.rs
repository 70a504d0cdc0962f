//! Streams results as CSV or `.npy`. A file appears whole or not at all.

use std::io::{self, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use warpweft_io::{ElementType, npy, replace_file};

use super::engine::Block;

pub(super) enum Target<'a> {
    Stdout,
    Csv(&'a Path),
    Npy(&'a Path),
}

impl<'a> Target<'a> {
    pub(super) fn new(path: Option<&'a Path>) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != "-") else { return Ok(Self::Stdout) };
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "npy" => Ok(Self::Npy(path)),
            Some(extension) if extension != "csv" => bail!("{}: -o writes .csv or .npy", path.display()),
            _ => Ok(Self::Csv(path)),
        }
    }

    pub(super) fn write(
        &self,
        names: &[String],
        element: ElementType,
        blocks: impl Iterator<Item = Result<Block>>,
        stdout: &mut impl Write,
    ) -> Result<()> {
        let (path, written) = match *self {
            Self::Stdout => return csv(names, element, blocks, stdout),
            Self::Csv(path) => (path, replace_file(path, |file| csv(names, element, blocks, file))),
            Self::Npy(path) => (path, replace_file(path, |file| array(names.len(), element, blocks, file))),
        };
        match written {
            // Errors of reading are of other types, and name their own file.
            Err(error) if error.is::<io::Error>() => {
                Err(error).with_context(|| format!("cannot write {}", path.display()))
            }
            other => other,
        }
    }
}

/// A name as a cell that a spreadsheet will not take for a formula.
fn heading(name: &str) -> String {
    let guard = if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    if name.contains([',', '"', '\n', '\r', ';', '\t']) {
        format!("\"{guard}{}\"", name.replace('"', "\"\""))
    } else {
        format!("{guard}{name}")
    }
}

/// Each value in the order of the file, and whether it ends its row.
fn by_row(block: &Block, outputs: usize) -> impl Iterator<Item = (f64, bool)> {
    (0..block.rows).flat_map(move |row| {
        (0..outputs).map(move |output| (block.values[output * block.rows + row], output + 1 == outputs))
    })
}

fn csv(
    names: &[String],
    element: ElementType,
    blocks: impl Iterator<Item = Result<Block>>,
    out: &mut impl Write,
) -> Result<()> {
    // The header waits for the first block, so that a table that is refused at once prints nothing.
    let mut text = names.iter().map(|name| heading(name)).collect::<Vec<_>>().join(",") + "\n";
    let mut digits = zmij::Buffer::new();
    for block in blocks {
        for (value, ends_row) in by_row(&block?, names.len()) {
            // The shortest digits of a large f32 would spell another whole number.
            let is_short = element == ElementType::F32 && !(16_777_216.0..1e16).contains(&value.abs());
            let shortest = if is_short { digits.format(value as f32) } else { digits.format(value) };
            text.push_str(shortest.strip_suffix(".0").unwrap_or(shortest));
            text.push(if ends_row { '\n' } else { ',' });
        }
        out.write_all(text.as_bytes())?;
        text.clear();
    }
    Ok(out.write_all(text.as_bytes())?)
}

fn array(
    outputs: usize,
    element: ElementType,
    blocks: impl Iterator<Item = Result<Block>>,
    out: &mut (impl Write + Seek),
) -> Result<()> {
    let axes = if outputs == 1 { 1 } else { 2 };
    npy::write_header(&mut *out, element, &[0, outputs][..axes])?;
    let mut rows = 0;
    for block in blocks {
        let block = block?;
        for (value, _) in by_row(&block, outputs) {
            match element {
                ElementType::F32 => out.write_all(&(value as f32).to_le_bytes())?,
                _ => out.write_all(&value.to_le_bytes())?,
            }
        }
        rows += block.rows;
    }
    out.rewind()?;
    Ok(npy::write_header(out, element, &[rows, outputs][..axes])?)
}
