//! Text that has a second reading, which must never be taken silently.

use std::io::Cursor;

use warpweft_io::table::{BATCH_ROWS, Options, Table};

use crate::text_tables::{read, read_with, refused};

#[track_caller]
fn with_missing(file: &str, name: &str, missing: &str) -> (String, String) {
    read_with(file, &[name], |options| options.missing([missing])).unwrap()
}

fn quietly(numbers: &str) -> (String, String) {
    (numbers.into(), String::new())
}

#[test]
fn spaces_separate_cells_or_group_thousands() {
    for file in
        ["1 137\n2 174\n", "1 100.5\n2 200.25\n", "1 100,5\n2 200,25\n", "# Run three of May\n1 137\n"]
    {
        refused(file, &["could be 2 cells", "`delimiter`"]);
    }
    let given = |delimiter| read_with("1 137\n2 174\n", &["x"], |options| options.delimiter(delimiter));
    assert_eq!(given(b' ').unwrap().0, "[[1.0, 2.0]]");
    assert_eq!(given(b'\t').unwrap().0, "[[1137.0, 2174.0]]");
    let (numbers, remark) = read("x y\n1 137\n2 174\n", &["y"]);
    assert!(numbers == "[[137.0, 174.0]]" && remark.contains("`delimiter`"), "{numbers} {remark}");
    for (file, numbers) in [
        ("# y x\n1 2\n", "[[2.0]]"),
        ("# y x\n1 137\n2 174\n", "[[137.0, 174.0]]"),
        ("1 137\n2 74\n", "[[1.0, 2.0]]"),
        ("1  137\n2  174\n", "[[1.0, 2.0]]"),
        ("x y\n1,5 2,5\n3,5 4,5\n", "[[1.5, 3.5]]"),
        ("1, 137\n2, 174\n", "[[1.0, 2.0]]"),
        ("x\n1 137\n2 174\n", "[[1137.0, 2174.0]]"),
        ("1\u{a0}137\n2\u{a0}174\n", "[[1137.0, 2174.0]]"),
        ("x,y\n1 137,5\n", "[[1137.0]]"),
    ] {
        assert_eq!(read(file, &["x"]), quietly(numbers), "{file:?}");
    }
}

#[test]
fn blank_lines_of_a_lone_column_keep_their_rows() {
    for end in ["\n", "\r\n", "\r"] {
        let file = "\"x\"\n\n1\n \n\n3\n".replace('\n', end);
        let (numbers, remark) = read(&file, &["x"]);
        assert_eq!(numbers, "[[NaN, 1.0, NaN, NaN, 3.0]]");
        assert!(remark.starts_with("line 2 is blank") && !remark.contains("skipped"), "{remark}");

        let file = "x\n1\n\n".replace('\n', end);
        let (numbers, remark) = read(&file, &["x"]);
        assert!(numbers == "[[1.0]]" && remark.contains("from line 3 to the end"), "{numbers} {remark}");
        assert_eq!(with_missing(&file, "x", ""), quietly("[[1.0, NaN]]"));
        for file in ["x\n1\n", "x\n1"] {
            assert_eq!(read(file.replace('\n', end), &["x"]), quietly("[[1.0]]"));
        }
    }
    assert_eq!(read("\n1\n", &["x"]).0, "[[NaN, 1.0]]");
    let long = Cursor::new(format!("x\n1\n{}2\n", "\n".repeat(BATCH_ROWS)));
    let batches = Table::from_reader(long, &Options::default()).unwrap().read(&["x"], &[]).unwrap();
    assert_eq!(batches.map(|batch| batch.unwrap().rows).collect::<Vec<_>>(), [BATCH_ROWS, 2, 0]);
}

#[test]
fn another_column_settles_the_decimal_mark_only_with_support() {
    for file in [
        "Kapitel;x\n1.1;1,250\n1.2;2,375\n",
        "Tag;x\n15.01;1,250\n",
        "Tag;x\n15.01;1.250\n",
        "Kapitel\tx\n1.1\t1,250\n",
        "tags,x\n\"1,2\",1.250\n",
    ] {
        refused(file, &["line 2", "column \"x\"", "`decimal`"]);
    }
    for file in ["a;x\n0,5;1,250\n", "a\tx\n0,5\t1,250\n", "a\tx\n0.5\t1.250\n", "a;x\n1,000.5;1.250\n"] {
        assert_eq!(read(file, &["x"]), quietly("[[1.25]]"), "{file:?}");
    }
    for file in ["a;x\n0,5;1.250\n", "a,x\n0.5,\"1,250\"\n"] {
        let (numbers, remark) = read(file, &["x"]);
        assert!(numbers == "[[1250.0]]" && remark.contains("`decimal`"), "{file:?}: {numbers} {remark}");
    }
}

#[test]
fn a_missing_number_matches_however_it_is_written() {
    for missing in ["-999", "-999.0", "-999,00"] {
        let file = "i;x\n1;-999\n2;-999.0\n3;-999,0\n4;-9,99E2\n5;-999,5\n";
        assert_eq!(with_missing(file, "x", missing), quietly("[[NaN, NaN, NaN, NaN, -999.5]]"));
    }
    assert_eq!(with_missing("i;x\n1;1,0\n2;1000\n", "x", "1.000").0, "[[1.0, NaN]]");
    assert_eq!(with_missing("x\n1970-01-01\n", "x", "0").0, "[[0.0]]");
}

#[test]
fn rows_of_marks_for_missing_values_are_data() {
    for file in ["id,x\nS1,ND\nS2,ND\nS3,2\nS4,3\n", "id,x\nAnn,ND\nBo,ND\nCy,2\nDi,3\n"] {
        refused(file, &["line 2", "\"ND\"", "`missing`"]);
        assert_eq!(with_missing(file, "x", "ND"), quietly("[[NaN, NaN, 2.0, 3.0]]"));
    }
    refused("id,x\nS1,ND\nS2,BDL\nS3,2\n", &["line 2", "\"ND\""]);
    refused("x,b\n<5,<5\n1,2\n3,4\n", &["line 2", "\"<5\"", "`missing`"]);
    for mark in ["<5", "ND", "-"] {
        let file = format!("x,b\n{mark},{mark}\n1,2\n3,4\n");
        assert_eq!(with_missing(&file, "x", mark), quietly("[[NaN, 1.0, 3.0]]"));
    }
    assert_eq!(with_missing("x,ND\n1,2\n", "ND", "ND").0, "[[2.0]]");
}

#[test]
fn a_date_that_is_not_read_says_why() {
    for zone in ["EST", "America/New_York"] {
        for above in ["x\n", ""] {
            refused(format!("{above}2024-01-15 10:00:00 {zone}\n"), &["column \"x\"", "names a time zone"]);
        }
    }
    assert_eq!(read("day x zone\n2024-01-15 10:00 EST\n", &["x"]).0, "[[36000.0]]");
    for date in ["1/2/24", "15.01.24", "15-Jan-24", "1/2/24 10:00"] {
        for file in [format!("x\n{date}\n"), format!("id,x\na,{date}\nb,{date}\nc,2024-01-15\n")] {
            refused(file, &["line 2", "a year needs four digits"]);
        }
    }
}
