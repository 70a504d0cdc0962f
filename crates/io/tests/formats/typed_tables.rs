//! Parquet, Arrow and gzip files that pyarrow wrote.

use std::io::Cursor;

use warpweft_io::table::{Options, Table};

use crate::text_tables::gather;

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
