//! Delimited text as people save it, and arrays read as tables.

use std::io::Cursor;

use warpweft_io::table::{BATCH_ROWS, DateOrder, DecimalMark, Options, Table};
use warpweft_io::{Array, ElementType, Result, npy};

/// The columns, written out so that NaN equals itself, and the remarks.
pub(crate) fn gather(table: Table, names: &[&str]) -> Result<(String, String)> {
    let (mut columns, mut remarks) = (vec![Vec::new(); names.len()], String::new());
    for batch in table.read(names, &[])? {
        let batch = batch?;
        for (column, part) in columns.iter_mut().zip(batch.numbers) {
            assert_eq!(part.len(), batch.rows);
            column.extend(part);
        }
        remarks.extend(batch.remarks.iter().map(ToString::to_string));
    }
    Ok((format!("{columns:?}"), remarks))
}

pub(crate) fn read_with(
    file: impl AsRef<[u8]>,
    names: &[&str],
    set: impl FnOnce(Options) -> Options,
) -> Result<(String, String)> {
    let options = set(Options::new());
    gather(Table::from_reader(Cursor::new(file.as_ref().to_vec()), &options)?, names)
}

#[track_caller]
pub(crate) fn read(file: impl AsRef<[u8]>, names: &[&str]) -> (String, String) {
    read_with(file, names, |options| options).unwrap()
}

#[track_caller]
pub(crate) fn refused(file: impl AsRef<[u8]>, parts: &[&str]) {
    let message = read_with(file, &["x"], |options| options).unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

#[test]
fn files_as_people_save_them_give_the_clean_files_numbers() {
    let clean = "name,x,é\na,1234.5,-2\nb,0.25,3000\n";
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect();
    let mut files: Vec<Vec<u8>> = vec![utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)];
    files.push(b"name,x,\xe9\na,1234.5,-2\nb,0.25,3000".into());
    files.extend(["\r\n", "\r", "\n\n", "\n  \n"].map(|end| clean.replace('\n', end).into()));
    files.extend([";", "\t", "|", ", ", "   "].map(|delimiter| clean.replace(',', delimiter).into()));
    let above = [
        "\u{feff}",
        "sep=,\n",
        "Report\n\n",
        "Report,,\n,,\n",
        "# By: a, b, c\n# On: 2024\n",
        "Who,Values,\n",
    ];
    files.extend(above.map(|start| format!("{start}{clean}").into()));
    files.extend(
        [
            "name;x;é\na;1.234,5;-2\nb;0,25;3.000\n",
            "name;x;é\na;1\u{a0}234,5;−2\nb;0,25;3 000\n",
            "name,x,é\na,\"1,234.5\",(2)\nb,25%,\"$3,000\"\n",
            "name,x,é\na,\"1234,5\",2-\nb,\"0,25\",３０００\n",
            "\"name\",\"x\",\"é\"\n\"a,\n\"\"\",\"1234.5\",\"-2\"\n\"b\", \"2.5E-01\",\"3000.0\"\n",
            "name,x,é,\na,1234.5,-2,\nb,0.25,3000,\n",
            ",x,é\n0,1234.5,-2\n1,0.25,3000\n",
            "# x é\n1.234500000000000000e+03 -2\n2.5e-01 3000\n",
            "```csv\nx,é\n1234.5,-2\n# a note\n0.25,3000\n```\n",
        ]
        .map(Vec::from),
    );
    for file in files {
        let found = read_with(&file, &["x", "é"], |options| options).map_err(|error| error.to_string());
        let expected = ("[[1234.5, 0.25], [-2.0, 3000.0]]".into(), String::new());
        assert_eq!(found, Ok(expected), "{:?}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn missing_values_are_nan_and_keep_their_rows() {
    let file = "i,x\n1,\n2,NA\n3,n/a\n4,#DIV/0!\n5,-999\n6,-inf\n7,TRUE\n";
    let (numbers, _) = read_with(file, &["x"], |options| options.missing(["-999"])).unwrap();
    assert_eq!(numbers, "[[NaN, NaN, NaN, NaN, NaN, -inf, 1.0]]");
    assert_eq!(read("x\n1\n\"\"\n3\n", &["x"]), ("[[1.0, NaN, 3.0]]".into(), String::new()));
}

#[test]
fn dates_are_seconds_since_1970() {
    for date in [
        "2024-01-15",
        "2024/1/15",
        "15.01.2024",
        "15/01/2024",
        "1/15/2024",
        "15 Jan 2024",
        "January 15, 2024",
    ] {
        assert_eq!(read(format!("i,x\n1,\"{date}\"\n"), &["x"]).0, "[[1705276800.0]]", "{date}");
    }
    for time in ["T22:13:20.25Z", " 22:13:20.250", "T23:43:20.25+01:30", " 10:13:20.25 PM", " 17:13:20.25-05"]
    {
        assert_eq!(read(format!("x\n2023-11-14{time}\n"), &["x"]).0, "[[1700000000.25]]", "{time}");
    }
    // The second cell shows which comes first in the first.
    assert_eq!(read("x\n02/01/1970\n13/01/1970\n", &["x"]).0, "[[86400.0, 1036800.0]]");
    refused("x\n2024-02-30\n", &["line 2", "no number or date"]);
}

#[test]
fn a_cell_with_two_readings_names_the_option_that_settles_it() {
    for file in ["i,x\n1,\"1,234\"\n", "i;x\n1;1,234\n", "x\n1,234\n"] {
        refused(file, &["line 2", "column \"x\"", "1,234", "`decimal`"]);
        for (mark, expected) in [(DecimalMark::Point, "[[1234.0]]"), (DecimalMark::Comma, "[[1.234]]")] {
            assert_eq!(read_with(file, &["x"], |options| options.decimal(mark)).unwrap().0, expected);
        }
    }
    refused("i;x\n1;1.234\n", &["`decimal`"]);
    assert_eq!(read("i,x\n1,1.234\n", &["x"]).0, "[[1.234]]");
    refused("i;x\n1;1.5\n2;2,5\n", &["line 3", "`decimal`"]);

    let file = "x\r\n\r\n01/02/1970\r\n";
    refused(file, &["line 3", "`dates`"]);
    let month_first = read_with(file, &["x"], |options| options.dates(DateOrder::MonthFirst));
    assert_eq!(month_first.unwrap().0, "[[NaN, 86400.0]]");
}

#[test]
fn what_is_assumed_or_lost_is_remarked_on() {
    for (file, numbers, remark) in [
        ("x,y\n[m],[s]\n1,2\n", "[[1.0]]", "line 2 is taken for units"),
        ("x,y\n1,2\n,\n3,4\n", "[[1.0, 3.0]]", "line 3 has only delimiters"),
        ("i,x\n1,2\n3\n", "[[2.0, NaN]]", "line 3 has too few cells"),
        ("i,x\na,2\nTotal,2\n", "[[2.0, 2.0]]", "line 3 looks like a row of totals"),
        ("x\n1e400\n", "[[inf]]", "line 2, column \"x\": \"1e400\" is outside the range"),
        ("x\n0e5\ninf\n-1,5e-400\n", "[[0.0, inf, -0.0]]", "line 4, column \"x\": \"-1,5e-400\" is outside"),
        ("x\n9007199254740993\n", "[[9007199254740992.0]]", "more digits"),
        ("x\n1700000000.000000001\n", "[[1700000000.0]]", "more digits"),
        ("x\n2023-11-14 22:13:20.000000001\n", "[[1700000000.0]]", "more digits"),
    ] {
        let found = read(file, &["x"]);
        assert!(found.0 == numbers && found.1.contains(remark), "{file:?} gave {found:?}");
    }
    assert_eq!(read("x\n1152921504606846976\n0.30000000000000004\n1.000000000000000056e-01\n", &["x"]).1, "");
}

#[test]
fn headers_can_be_absent_or_given() {
    assert_eq!(read("1,2\n3,4\n", &["y", "x"]).0, "[[2.0, 4.0], [1.0, 3.0]]");
    assert_eq!(read("1 2 3 4\n", &["c4"]).0, "[[4.0]]");
    assert_eq!(
        read_with("a,b\n2019,2020\n1,2\n", &["2020"], |options| options.header(2)).unwrap().0,
        "[[2.0]]"
    );
    let named = read_with("a,1\nb,2\n", &["n"], |options| options.header(0).names(["who", "n"]));
    assert_eq!(named.unwrap().0, "[[1.0, 2.0]]");
    for notes in ["Sales in May\nx", "Sales\n\nx", "Exported,2024-01-01\n\nx,y", "Station,Bern\nUnit,mm\nx,y"]
    {
        let rows = if notes.ends_with('y') { "1,2\n3,4" } else { "1\n3" };
        assert_eq!(read(format!("{notes}\n{rows}"), &["x"]).0, "[[1.0, 3.0]]", "{notes}");
    }
    assert_eq!(read("x,y\n", &["x"]).0, "[[]]");
    let japanese = read_with(b"\x92\x6c\n1\n", &["値"], |options| options.encoding("shift_jis"));
    assert_eq!(japanese.unwrap().0, "[[1.0]]");
}

#[test]
fn damage_is_refused_with_its_place() {
    refused("", &["empty"]);
    refused("x,y\r1,2\rabout 3,4\r", &["line 3", "column \"x\"", "about 3", "`missing`"]);
    refused("x,y\n1,\"a\nb\"\n1,2\n1,5,2\n", &["line 5", "3 cells"]);
    refused("x,y\n1,5,2,5\n3,5,4,5\n", &["line 2", "4 cells"]);
    refused("x,y\n1,\"open\n2,b\n", &["line 2", "never closed"]);
    refused("x,x\n1,2\n", &["columns 1 and 2", "`names`"]);
    refused("a,b\n1,2\n", &["no column", "\"a\", \"b\""]);
    refused(b"PK\x03\x04....", &["workbook"]);
    refused([0; 100], &["no table"]);
}

#[test]
fn a_long_file_comes_in_batches() {
    let rows = BATCH_ROWS + 10;
    let file: String = std::iter::once("x;note\n".into())
        .chain((0..rows).map(|row| format!("{row},5;\"a\nb\"\n")))
        .collect();
    let table = Table::from_reader(Cursor::new(file), &Options::default()).unwrap();
    let batches: Vec<_> =
        table.read(&["x"], &[]).unwrap().map(|batch| batch.unwrap().numbers.remove(0)).collect();
    assert_eq!(batches.iter().map(Vec::len).collect::<Vec<_>>(), [BATCH_ROWS, 10]);
    assert!(batches.concat().iter().enumerate().all(|(row, &value)| value == row as f64 + 0.5));
}

#[test]
fn arrays_are_tables() {
    let fixture = |name: &str| {
        std::fs::read(format!("{}/tests/fixtures/{name}.npy", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    for name in ["u1", "i2", "i8", "f2", "f4", "f8"] {
        assert_eq!(read(fixture(name), &["z", "x"]).0, "[[2.0, 5.0], [0.0, 3.0]]", "{name}");
    }
    let mut file = Vec::new();
    npy::write(
        &mut file,
        &Array::new(ElementType::I16, vec![2, 2], vec![0xff, 0xff, 1, 1, 0, 0x80, 0, 0]).unwrap(),
    )
    .unwrap();
    assert_eq!(read(&file, &["x"]).0, "[[-1.0, -32768.0]]");
    let edited = |from: &[u8], to: &[u8]| {
        let at = file.windows(from.len()).position(|window| window == from).unwrap();
        [&file[..at], to, &file[at + from.len()..]].concat()
    };
    assert_eq!(read(edited(b"False", b"True "), &["x"]).0, "[[-1.0, 257.0]]");
    assert_eq!(read(edited(b"<i2", b">i2"), &["x"]).0, "[[-1.0, 128.0]]");
    refused(&file[..file.len() - 1], &["truncated"]);
}

#[test]
fn mutated_text_never_panics() {
    let mut random = fastrand::Rng::with_seed(4);
    let seed = "sep=;\n# t\nx;y;d\n(m);(s);\n\"1,5\";1.234,5;01/02/2024 10:00\n-;5%;2024-01 é\n".as_bytes();
    let read = (0..600).filter(|_| {
        let mut file = seed[random.usize(..12)..].to_vec();
        for _ in 0..random.usize(1..6) {
            let at = random.usize(..file.len());
            match random.u8(..3) {
                0 => drop(file.remove(at)),
                1 => file.insert(at, seed[random.usize(..seed.len())]),
                _ => file[at] = random.u8(..),
            }
        }
        read_with(file, &["x", "y"], |options| options).is_ok()
    });
    assert!((1..600).contains(&read.count()));
}
