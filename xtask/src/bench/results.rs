//! Benchmark results as JSON lines, and their store: a file for each device.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::cases;

pub(super) const OURS: &str = "warpweft";

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Row {
    pub(super) case: String,
    #[serde(rename = "impl")]
    pub(super) implementation: String,
    pub(super) seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) error: Option<f64>,
    pub(super) device: String,
    pub(super) commit: String,
    /// Whatever else a program reported, such as its version.
    #[serde(flatten)]
    pub(super) details: Map<String, Value>,
}

impl Row {
    /// The number that it has as the detail `name`.
    pub(super) fn figure(&self, name: &str) -> Option<f64> {
        self.details.get(name)?.as_f64()
    }
}

pub(super) fn read(file: &Path) -> Result<Vec<Row>> {
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let parse = |line: &str| {
        let row: Row = serde_json::from_str(line)?;
        ensure!(row.seconds > 0.0, "the time is not positive");
        ensure!(!file_stem(&row.device).is_empty(), "the device has no name");
        Ok(row)
    };
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let rows =
        lines.map(|(line, number)| parse(line).with_context(|| format!("{}:{number}", file.display())));
    let rows = rows.collect::<Result<Vec<_>>>()?;
    ensure!(!rows.is_empty(), "{} holds no results", file.display());
    Ok(rows)
}

/// Every stored row, ordered by device and then by case, with ours first in each case.
pub(super) fn read_all(store: &Path) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    if store.exists() {
        for entry in fs::read_dir(store)? {
            let file = entry?.path();
            if file.extension().is_some_and(|extension| extension == "jsonl") {
                rows.extend(read(&file)?);
            }
        }
    }
    sort(&mut rows);
    Ok(rows)
}

/// Adds rows to the store. Each replaces an earlier one of the same device, case and implementation.
pub(super) fn store(store: &Path, new: Vec<Row>) -> Result<()> {
    let mut rows = read_all(store)?;
    for row in new {
        rows.retain(|old| key(old) != key(&row));
        rows.push(row);
    }
    sort(&mut rows);
    fs::create_dir_all(store)?;
    for rows in rows.chunk_by(|a, b| file_stem(&a.device) == file_stem(&b.device)) {
        let lines =
            rows.iter().map(|row| Ok(serde_json::to_string(row)? + "\n")).collect::<Result<String>>()?;
        fs::write(store.join(format!("{}.jsonl", file_stem(&rows[0].device))), lines)?;
    }
    Ok(())
}

fn sort(rows: &mut [Row]) {
    rows.sort_by(|a, b| key(a).cmp(&key(b)));
}

fn key(row: &Row) -> (String, usize, &str, bool, &str) {
    (
        file_stem(&row.device),
        // The rows of the sweep and of growth come last, in an order of their own.
        cases::rank(&row.case) + row.figure("place").map_or(0, |place| place as usize),
        &row.case,
        row.implementation != OURS,
        &row.implementation,
    )
}

pub(super) fn file_stem(device: &str) -> String {
    let words = device.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub(crate) fn row(case: &str, implementation: &str, seconds: f64) -> Row {
        Row {
            case: case.into(),
            implementation: implementation.into(),
            seconds,
            error: Some(1.5e-7),
            device: "Card (80 GB)".into(),
            commit: "abc123".into(),
            details: Map::new(),
        }
    }

    #[test]
    fn a_new_result_replaces_only_its_own_predecessor() {
        let folder = tempfile::tempdir().unwrap();
        store(folder.path(), vec![row("sum", "torch", 1.0), row("sum", OURS, 2.0)]).unwrap();
        store(folder.path(), vec![row("sum", OURS, 3.0), row("add", OURS, 4.0)]).unwrap();
        let rows = read(&folder.path().join("card-80-gb.jsonl")).unwrap();
        assert_eq!(rows.iter().map(|row| row.seconds).collect::<Vec<_>>(), [4.0, 3.0, 1.0]);
    }

    #[test]
    fn a_bad_line_is_named() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let line = |seconds| serde_json::to_string(&row("sum", OURS, seconds)).unwrap();
        fs::write(&file, format!("{}\n\n{}\n", line(1.0), line(0.0))).unwrap();
        assert!(format!("{:#}", read(file.path()).unwrap_err()).ends_with(":3: the time is not positive"));
    }
}
