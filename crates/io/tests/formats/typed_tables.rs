//! Parquet, Arrow and gzip files that pyarrow wrote.

use std::io::Cursor;

use warpweft_io::table::{Options, Table};

use crate::{fixtures::assert_fails, text_tables::gather};

const TYPED: [&str; 3] = ["types.parquet", "types.arrow", "types.arrows"];

fn path(name: &str) -> String {
    format!("{}/tests/fixtures/tables/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn open(name: &str) -> Table {
    Table::open(path(name), &Options::default()).unwrap()
}

#[test]
fn every_type_of_number_is_read() {
    for name in TYPED {
        for (column, first, last) in [
            ("double", 0.1, -2.5),
            ("single", 0.5, -2.0),
            ("small", -128.0, 127.0),
            ("unsigned", 4294967295.0, 0.0),
            ("flag", 1.0, 0.0),
            ("price", -0.05, 1234.5),
            ("day", 1705276800.0, -86400.0),
            ("moment", 1700000000.25, -1.0),
            ("digits", 1.5, 2.0),
        ] {
            let expected = (format!("{:?}", [[first, f64::NAN, last]]), String::new());
            assert_eq!(gather(open(name), &[column]).unwrap(), expected, "{name} {column}");
        }
        let (_, remark) = gather(open(name), &["small", "huge", "double"]).unwrap();
        assert!(remark.starts_with("row 3, column \"huge\": \"9007199254740993\""), "{name}: {remark}");
    }
    assert_eq!(gather(open("int96.parquet"), &["moment"]).unwrap().0, "[[1700000000.25, NaN, -1.0]]");
}

#[test]
fn any_column_can_be_text() {
    for name in TYPED {
        let batches: Vec<_> =
            open(name).read(&[], &["kind", "price", "day", "moment"]).unwrap().map(Result::unwrap).collect();
        let column =
            |index: usize| batches.iter().flat_map(|batch| batch.texts[index].clone()).collect::<Vec<_>>();
        assert_eq!(column(0), ["é", "", "b"]);
        assert_eq!(column(1), ["-0.05", "", "1234.50"]);
        assert_eq!(column(2), ["2024-01-15", "", "1969-12-31"]);
        assert_eq!(column(3), ["2023-11-14 22:13:20.250", "", "1969-12-31 23:59:59"]);
    }
}

#[test]
fn rows_are_counted_with_no_column() {
    for name in TYPED {
        assert_eq!(open(name).read(&[], &[]).unwrap().map(|batch| batch.unwrap().rows).sum::<usize>(), 3);
    }
}

#[test]
fn a_column_of_another_type_is_refused() {
    for name in TYPED {
        for (column, cause) in [("list", "\"list\" holds"), ("kind", "row 1, column \"kind\"")] {
            let message = gather(open(name), &[column]).unwrap_err().to_string();
            assert!(message.contains(name) && message.contains(cause), "{message}");
        }
    }
}

#[test]
fn streams_are_read_whole_and_refused_when_cut() {
    for name in TYPED.into_iter().chain(["plain.csv.gz"]) {
        let bytes = std::fs::read(path(name)).unwrap();
        let read = |len: usize| {
            gather(Table::from_reader(Cursor::new(bytes[..len].to_vec()), &Options::default())?, &["double"])
        };
        assert_eq!(read(bytes.len()).unwrap().0, "[[0.1, NaN, -2.5]]", "{name}");
        assert!(read(bytes.len() - 20).is_err(), "{name}");
    }
}

#[test]
fn parquet_takes_types_from_its_arrow_schema() {
    let read = |column| gather(open("annotated.parquet"), &[column]).unwrap();
    for column in ["s", "ms", "us", "ns", "coded", "lap.time"] {
        assert_eq!(read(column), ("[[90.0, NaN, -1.0]]".into(), String::new()), "{column}");
    }
    assert_eq!(read("clock").0, "[[90.0, NaN, 0.0]]");
    assert_eq!(read("lap.number").0, "[[-128.0, NaN, 127.0]]");
    for name in ["annotated.parquet", "period.arrows"] {
        let (_, remark) = gather(open(name), &["period"]).unwrap();
        assert!(remark.contains("\"pandas.period\", and is read as it is stored"), "{name}: {remark}");
    }

    let mut bytes = std::fs::read(path("annotated.parquet")).unwrap();
    let schema = bytes.windows(5).position(|window| window == b"/////").unwrap();
    bytes[schema] = b'!';
    let damaged = Table::from_reader(Cursor::new(bytes), &Options::default()).unwrap();
    assert!(gather(damaged, &["ms"]).unwrap().1.contains("Arrow schema cannot be read"));
}

#[test]
fn another_compression_is_named_with_those_that_are_read() {
    let message = gather(open("annotated.parquet"), &["brotli"]).unwrap_err().to_string();
    assert!(message.contains("Brotli, which is not supported") && message.contains("snappy"), "{message}");
}

#[test]
fn a_missing_number_matches_in_any_type() {
    let options = Options::new().missing(["-2.0", "127.0", "1234.5", "0"]);
    let table = Table::open(path("types.parquet"), &options).unwrap();
    let (numbers, _) = gather(table, &["single", "small", "price", "flag"]).unwrap();
    assert_eq!(numbers, "[[0.5, NaN, NaN], [-128.0, NaN, NaN], [-0.05, NaN, NaN], [1.0, NaN, 0.0]]");
}

#[test]
fn an_arrow_footer_that_claims_gigabytes_is_refused() {
    let good = std::fs::read(path("types.arrow")).unwrap();
    // The length of the footer, and that of a dictionary's block.
    for at in [good.len() - 10, 3915] {
        let mut bytes = good.clone();
        bytes[at..at + 4].copy_from_slice(b"flag");
        assert_fails(Table::from_reader(Cursor::new(bytes), &Options::new()), "points beyond the file");
    }
}
