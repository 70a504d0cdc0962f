//! `warpweft eval`.

use std::fs::{self, File};
use std::process::Command;

use tempfile::TempDir;
use warpweft_io::{ElementType, npy};

use crate::{fails, succeeds, warpweft};

const TABLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../io/tests/fixtures/tables");

/// A folder that holds `table` as `in.csv`.
fn folder(table: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("in.csv"), table).unwrap();
    folder
}

fn eval(folder: &TempDir, formula: &str, more: &[&str]) -> Command {
    let mut command = warpweft(&["eval", formula, "--input", "in.csv"]);
    command.args(more).current_dir(folder);
    command
}

#[test]
fn constants_and_set_values_need_no_table() {
    assert_eq!(succeeds(&mut warpweft(&["eval", "-4^2"])).0, "value\n-16\n");
    let arguments = ["eval", "-h*e^2", "--set", "e=-3", "--set", "h=1/2", "--grad", "e,h"];
    assert_eq!(succeeds(&mut warpweft(&arguments)).0, "value,d/de,d/dh\n-4.5,3,-9\n");
}

#[test]
fn columns_are_variables_on_every_device() {
    let folder = folder("name;x;y;top speed\na;3;4;0,5\nb;NA;1;2\n");
    for device in ["auto", "cpu", "gpu"] {
        let run = |formula, more: &[&str]| succeeds(eval(&folder, formula, more).args(["--device", device]));
        let (stdout, stderr) = run("k x^2 y", &["--set", "k=2", "--grad", "x,y"]);
        assert_eq!(stdout, "value,d/dx,d/dy\n72,48,18\nNaN,NaN,NaN\n");
        assert!(!stderr.contains("warning"), "{stderr}");
        assert_eq!(run("`=a,b` = 1/`top speed`, c = 7", &[]).0, "\"'=a,b\",c\n2,7\n0.5,7\n");
    }
    assert_eq!(succeeds(&mut eval(&folder, "1, 2", &[])).0, "value1,value2\n1,2\n1,2\n");
}

#[test]
fn precision_is_kept_or_its_loss_is_reported() {
    let folder = folder("t,ns\n1700000001,1700000000000000001\n1700000002.5,1700000000000000002\n");
    let (stdout, stderr) = succeeds(&mut eval(&folder, "t - 1700000000", &[]));
    assert!(stdout == "value\n1\n2.5\n" && !stderr.contains("warning"), "{stdout}{stderr}");
    for (formula, device, warning) in [
        ("t - 1700000000", "gpu", "`value` in row 1 is 0.0, not 1.0"),
        ("t", "gpu", "cannot hold 1700000001"),
        ("ns", "cpu", "line 2, column \"ns\""),
        ("t - 1700000000000000001", "cpu", "1700000000000000001 has more digits"),
    ] {
        let (_, stderr) = succeeds(&mut eval(&folder, formula, &["--device", device]));
        assert!(stderr.contains("warning: ") && stderr.contains(warning), "{stderr}");
    }
}

#[test]
fn every_format_is_read_from_a_file_and_from_stdin() {
    for name in ["plain.csv.gz", "types.parquet", "types.arrow"] {
        let path = format!("{TABLES}/{name}");
        let expected = "value\n0.2\nNaN\n-5\n";
        assert_eq!(succeeds(&mut warpweft(&["eval", "2double", "--input", &path])).0, expected);
        assert_eq!(
            succeeds(warpweft(&["eval", "2double", "--input", "-"]).stdin(File::open(path).unwrap())).0,
            expected
        );
    }
}

#[test]
fn arrays_are_written_across_batches_and_read_back() {
    let rows = 70_000;
    let folder = folder(&(0..rows).fold("n\n".to_owned(), |text, row| text + &format!("{row}\n")));
    assert_eq!(succeeds(&mut eval(&folder, "n^2", &["--grad", "n", "-o", "out.npy"])).0, "");
    let array = npy::load(folder.path().join("out.npy")).unwrap();
    assert_eq!((array.element(), array.shape()), (ElementType::F64, &[rows, 2][..]));
    let expected =
        (0..rows).flat_map(|row| [(row * row) as f64, 2.0 * row as f64]).flat_map(f64::to_le_bytes);
    assert!(array.bytes().iter().copied().eq(expected));

    succeeds(warpweft(&["eval", "4x - y^2", "--input", "out.npy", "-o", "back.csv"]).current_dir(&folder));
    assert!(
        fs::read_to_string(folder.path().join("back.csv")).unwrap()
            == format!("value\n{}", "0\n".repeat(rows))
    );
}

#[test]
fn a_late_fault_leaves_the_old_file() {
    let folder = folder(&format!("x\n{}oops\n", "1\n".repeat(70_000)));
    fs::write(folder.path().join("out.csv"), "old").unwrap();
    for output in ["out.csv", "out.npy"] {
        fails(&mut eval(&folder, "x", &["-o", output]), "in.csv: line 70002, column \"x\": \"oops\"");
    }
    assert_eq!(fs::read_to_string(folder.path().join("out.csv")).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn faults_name_their_cause_and_cure() {
    let folder = folder("height,n\n1,\"1,234\"\n");
    fails(&mut eval(&folder, "2*hieght", &[]), "did you mean `height`?\n  2*hieght\n    ^^^^^^");
    fails(&mut eval(&folder, "q", &[]), "see --header");
    fails(&mut eval(&folder, "n", &[]), "--decimal point or --decimal comma");
    assert_eq!(succeeds(&mut eval(&folder, "n", &["--decimal", "point"])).0, "value\n1234\n");
    fails(&mut eval(&folder, "height", &["--grad", "z"]), "--grad: `z` is no column");
    fails(&mut eval(&folder, "k", &["--set", "k"]), "NAME=VALUE");
    fails(&mut eval(&folder, "k", &["--set", "k=1,5"]), "decimals are written with a point");
    fails(&mut eval(&folder, "1", &["-o", "out.xlsx"]), ".csv or .npy");
    fails(&mut eval(&folder, "1", &["-o", "nowhere/out.csv"]), "cannot write nowhere/out.csv");
    fails(&mut warpweft(&["eval", "x + 1"]), "`x` is no column of --input");
    fails(&mut warpweft(&["eval", "x", "--input", "absent.csv"]), "absent.csv");
}
