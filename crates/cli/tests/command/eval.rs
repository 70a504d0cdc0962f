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
fn digits_that_f64_loses_are_reported_and_no_others() {
    let folder = folder(
        "us,ms,same,angle,a,b\n1700000000.000001,1700000000001,1700000000.000001,3.141592653589793,0.3,0.1\n\
         1700000001.25,1700000001000,1700000001.25,1.5707963267948966,0.7,0.2\n",
    );
    for formula in ["us - 1700000000", "(ms*1000000) mod 1000000", "ms/1000 - 1700000000"] {
        let (_, stderr) = succeeds(&mut eval(&folder, formula, &[]));
        assert!(
            stderr.contains("64-bit floats lose precision here; `value` in row 1"),
            "{formula}: {stderr}"
        );
    }
    let (_, stderr) = succeeds(&mut warpweft(&["eval", "t - 1700000000", "--set", "t=1700000000.000001"]));
    assert!(stderr.contains("lose precision"), "{stderr}");
    let sound = "us - same, us/60, ms - 1700000000000, ms mod 1000, (1000ms) mod 1000, floor(ms/1000), \
                 ms == 1700000000001, sqrt(ms - 1700000000000)/3, sin(angle), a - 3b, a > 0.3";
    let (_, stderr) = succeeds(&mut eval(&folder, sound, &[]));
    assert!(!stderr.contains("warning"), "{stderr}");
}

#[test]
fn a_gpu_reports_results_that_it_blurs_or_does_not_check() {
    let folder = folder("x\n1\n3\n");
    let run = |formula: &str| succeeds(&mut eval(&folder, formula, &["--device", "gpu"]));
    assert!(run("x + 1700000000").1.contains("not 1700000001.0"));
    assert!(run("x/4 + 1700000000").1.contains("not 1700000000.25"));
    let (stdout, stderr) = run("128x + 1700000000");
    assert!(stdout == "value\n1700000128\n1700000384\n" && !stderr.contains("check"), "{stdout}{stderr}");
    let large: Vec<_> = (1..200).map(|term| format!("abs(x + {term})")).collect();
    assert!(run(&large.join(" + ")).1.contains("only one row in 2 is checked"));
}

#[test]
fn a_value_that_is_set_and_not_used_is_reported() {
    let folder = folder("x,y\n2,3\n");
    for (formula, set, warning) in
        [("x*y", "Y=5", "did you mean `y`?"), ("k=3; k*x", "k=5", "--set k has no effect")]
    {
        let (stdout, stderr) = succeeds(&mut eval(&folder, formula, &["--set", set]));
        assert!(stdout == "value\n6\n" && stderr.contains(warning), "{stdout}{stderr}");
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
    fails(
        &mut eval(&folder, "q", &[]),
        "Line 1 is taken for the header. If those are not the table's columns, see --header",
    );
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
