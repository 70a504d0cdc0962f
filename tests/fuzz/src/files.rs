//! Arrays, tables and fonts.

use std::io::Cursor;

use warpweft_io::table::{Options, Table};
use warpweft_io::{gguf, npy, npz, safetensors};
use warpweft_viz::{Font, Line};

use crate::{Outcome, Target, fixtures, texts};

const ARRAYS: &str = "crates/io/tests/fixtures";
const TABLES: &str = "crates/io/tests/fixtures/tables";

pub(crate) const TARGETS: &[Target] = &[
    Target { name: "npy", run: one_array, seeds: || fixtures(ARRAYS, ".npy") },
    Target { name: "npz", run: archive, seeds: || fixtures(ARRAYS, ".npz") },
    Target { name: "safetensors", run: tensors, seeds: || fixtures(ARRAYS, ".safetensors") },
    Target { name: "gguf", run: header, seeds: || fixtures(ARRAYS, ".gguf") },
    Target { name: "csv", run: table, seeds: text_tables },
    Target { name: "parquet", run: table, seeds: || fixtures(TABLES, ".parquet") },
    Target {
        name: "arrow",
        run: table,
        seeds: || [".arrow", ".arrows"].map(|end| fixtures(TABLES, end)).concat(),
    },
    Target { name: "font", run: font, seeds: || fixtures("crates/viz/assets", ".ttf") },
];

fn one_array(bytes: &[u8]) -> Outcome {
    let _refused = table(bytes);
    let (array, mut written) = (npy::read(bytes)?, Vec::new());
    npy::write(&mut written, &array).expect("what was read can be written");
    assert_eq!(npy::read(written.as_slice()).expect("and read again"), array);
    Ok(())
}

fn archive(bytes: &[u8]) -> Outcome {
    let mut reader = npz::Reader::new(Cursor::new(bytes))?;
    let names: Vec<String> = reader.names().map(Into::into).collect();
    Ok(names.iter().try_for_each(|name| reader.read(name).map(drop))?)
}

fn tensors(bytes: &[u8]) -> Outcome {
    let _refused = safetensors::Index::parse(bytes, u64::MAX);
    let mut reader = safetensors::Reader::new(Cursor::new(bytes))?;
    let names: Vec<String> = reader.names().map(Into::into).collect();
    Ok(names.iter().try_for_each(|name| reader.read(name).map(drop))?)
}

/// The tensors of a header that is taken lie apart, and within the file.
fn header(bytes: &[u8]) -> Outcome {
    let len = bytes.len() as u64;
    let header = gguf::Header::parse(bytes, len)?.expect("the whole file holds the whole header");
    let mut ranges: Vec<_> =
        header.tensors.values().map(|tensor| [tensor.bytes.start, tensor.bytes.end]).collect();
    ranges.sort_unstable();
    assert!(ranges.as_flattened().iter().chain([&len]).is_sorted());
    Ok(())
}

fn text_tables() -> Vec<Vec<u8>> {
    let mut seeds = texts(&[
        "x,y,note\n1.5,-2e3,\"a, \"\"b\"\"\"\nNaN,,c\n",
        "\u{feff}sep=;\r\nwhen;sum\r\n31.01.2024;1.234,5 €\r\n01.02.2024;(7,25)\r\n",
        "# A note\n\ntime   level\n(s)    (m)\n2024-01-31T12:00:00.5+01:00  12%\n1 Feb 2024 3:04 PM  N/A\n",
        "1\t2\t3\n4\t5\t6\n",
    ]);
    seeds.push(
        [0xff, 0xfe].into_iter().chain("a|b\n01/13/2024|2\n".bytes().flat_map(|byte| [byte, 0])).collect(),
    );
    seeds.extend(fixtures(TABLES, ".gz"));
    seeds
}

/// Reads each column alone, as numbers and as text, so that one that is refused does not hide the others.
fn table(bytes: &[u8]) -> Outcome {
    let open = || Table::from_reader(Cursor::new(bytes.to_vec()), &Options::new());
    let read = |numbers: &[&str], texts: &[&str]| {
        // A few bytes of Parquet can rightly hold any number of rows.
        open()?.read(numbers, texts)?.take(2).try_for_each(|batch| {
            let batch = batch?;
            let lengths = batch.numbers.iter().map(Vec::len).chain(batch.texts.iter().map(Vec::len));
            assert!(lengths.eq([batch.rows]));
            anyhow::Ok(())
        })
    };
    let table = open()?;
    let taken = table
        .columns()
        .iter()
        .take(24)
        .filter(|name| read(&[name], &[]).is_ok() | read(&[], &[name]).is_ok());
    anyhow::ensure!(taken.count() > 0);
    Ok(())
}

fn font(bytes: &[u8]) -> Outcome {
    let line = Line::new(&[1.0, 2.0]).title("Aå Ωж ∑").y_label("up").font(Font::from_bytes(bytes.to_vec())?);
    Ok(line.size(160, 120).gpu(false).build().render().map(drop)?)
}
