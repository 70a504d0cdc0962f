//! `warpweft plot` of data: the numbers of each kind, and what the other tests of plots share.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;

use warpweft_io::{Array, ElementType, npy};

use crate::{succeeds, warpweft};

/// A folder to run the command in.
pub(crate) struct Desk(tempfile::TempDir);

pub(crate) fn doubles(shape: &[usize], values: impl IntoIterator<Item = f64>) -> Array {
    Array::new(ElementType::F64, shape.into(), values.into_iter().flat_map(f64::to_le_bytes).collect())
        .unwrap()
}

/// The lines of a table.
pub(crate) fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |mut all, at| {
        writeln!(all, "{}", row(at)).unwrap();
        all
    })
}

pub(crate) struct Picture {
    pub(crate) size: [usize; 2],
    pub(crate) pixels: Vec<[u8; 3]>,
}

impl Desk {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub(crate) fn with_array(self, name: &str, array: &Array) -> Self {
        npy::save(self.path(name), array).unwrap();
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `line` is split at spaces outside single quotes.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = warpweft(&["plot"]);
        for (index, part) in line.split('\'').enumerate() {
            command.args(if index % 2 == 0 { part.split_whitespace().collect() } else { vec![part] });
        }
        command.current_dir(self.0.path());
        command
    }

    /// What it says on stderr.
    pub(crate) fn run(&self, line: &str) -> String {
        let (stdout, stderr) = succeeds(&mut self.command(line));
        assert_eq!(stdout, "");
        stderr
    }

    pub(crate) fn load(&self, name: &str) -> (Vec<usize>, Vec<f64>) {
        let array = npy::load(self.path(name)).unwrap();
        assert_eq!(array.element(), ElementType::F64);
        (
            array.shape().into(),
            array.bytes().as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect(),
        )
    }

    pub(crate) fn grid(&self, line: &str) -> (Vec<usize>, Vec<f64>) {
        self.run(&format!("{line} --grid grid.npy"));
        self.load("grid.npy")
    }

    pub(crate) fn svg(&self, line: &str) -> String {
        self.run(&format!("{line} -o out.svg"));
        std::fs::read_to_string(self.path("out.svg")).unwrap()
    }

    pub(crate) fn png(&self, line: &str) -> Picture {
        self.run(&format!("{line} -o out.png"));
        let mut decoder =
            png::Decoder::new(std::io::Cursor::new(std::fs::read(self.path("out.png")).unwrap()));
        decoder.set_transformations(png::Transformations::ALPHA);
        let mut reader = decoder.read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        let pixels = bytes.as_chunks().0.iter().map(|&[r, g, b, _]| [r, g, b]).collect();
        Picture { size: [frame.width as usize, frame.height as usize], pixels }
    }
}

/// Whether an SVG has a label that starts with `text`.
pub(crate) fn says(svg: &str, text: &str) -> bool {
    svg.contains(&format!(">{text}"))
}

/// Equal to rounding, with NaN where NaN is expected.
#[track_caller]
pub(crate) fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        let is_close = (found - expected).abs() <= tolerance || found.is_nan() && expected.is_nan();
        assert!(is_close, "element {at} is {found}, not {expected}");
    }
}

const NAN: f64 = f64::NAN;
const POINTS: &str = "x,y,v,kind\n0.5,0.5,1,b\n0.5,0.5,-5,a\n1.5,1.5,4,a\n2.5,0.5,8,b\n";
const CELLS: &str = "--bare --size 3x2 --xlim 0,3 --ylim 0,2";

#[test]
fn a_scatter_counts_every_row_of_a_table_that_is_spooled() {
    let point = |row: usize| [row * row % 41, row * 7 % 23];
    let desk = Desk::new().with(
        "t.csv",
        table("a,b,c", 140_000, |row| format!("{},{},{}", point(row)[0], point(row)[1], row % 2)),
    );
    let mut counts = vec![0.0; 2 * 10 * 11];
    // As in NumPy, the last bin holds its upper edge, and a point on any other edge is in the bin above.
    for (row, [a, b]) in (0..140_000).map(point).enumerate().filter(|(_, [a, b])| *a <= 40 && *b <= 22) {
        counts[row % 2 * 110 + (10 - (b / 2).min(10)) * 10 + (a / 4).min(9)] += 1.0;
    }
    let line = "scatter t.csv -x a -y b --bare --size 10x11 --xlim 0,40 --ylim 0,22";
    assert_eq!(desk.grid(&format!("{line} --by c")), (vec![2, 11, 10], counts.clone()));
    let both: Vec<f64> = (0..110).map(|at| counts[at] + counts[110 + at]).collect();
    assert_eq!(desk.grid(&format!("{line} --device gpu")), (vec![11, 10], both));
    assert_eq!(desk.grid("hist t.csv -x c --by c"), (vec![2, 2], vec![70_000.0, 0.0, 0.0, 70_000.0]));
}

#[test]
fn points_are_reduced_in_each_pixel_or_bin() {
    let desk = Desk::new().with("t.csv", POINTS);
    for (reduce, pair) in [("sum", -4.0), ("mean", -2.0), ("min", -5.0), ("max", 1.0), ("magnitude", -5.0)] {
        for kind in ["scatter", "heatmap"] {
            let (_, grid) = desk.grid(&format!("{kind} t.csv -x x -y y --color v --reduce {reduce} {CELLS}"));
            assert_close(&grid, &[NAN, 4.0, NAN, pair, NAN, 8.0], 0.0);
        }
    }
    let counts = (vec![2, 3], vec![0.0, 1.0, 0.0, 2.0, 0.0, 1.0]);
    assert_eq!(desk.grid(&format!("heatmap t.csv -x x -y y {CELLS}")), counts);
    assert_eq!(desk.grid("heatmap t.csv -x x -y y --bins 3x2 --xlim 0,3 --ylim 0,2 --contours 2"), counts);
    assert_eq!(desk.grid(&format!("scatter t.csv -x x -y y -y v {CELLS}")).0, [2, 2, 3]);
}

#[test]
fn a_matrix_keeps_its_first_row_on_top() {
    let six = || (1..=6).map(f64::from);
    let desk = Desk::new()
        .with_array("m.npy", &doubles(&[2, 3], six()))
        .with_array("flat.npy", &doubles(&[6], six()))
        .with_array("batch.npy", &doubles(&[1, 2, 3], six()))
        .with("m.csv", ",town,a,b,c\n0,Bern,1,2,3\n1,Chur,4,5,6\n")
        .with("long.csv", table("i,v", 8, |row| format!("{row},{}", row + 1)));
    for input in
        ["m.npy", "flat.npy --shape 2x3", "batch.npy", "m.csv", "long.csv --color v --shape 2x3 --where i<6"]
    {
        assert_eq!(
            desk.grid(&format!("heatmap {input} --bare --size 3x2")),
            (vec![2, 3], six().collect()),
            "{input}"
        );
    }
    assert_eq!(desk.grid("heatmap m.npy --bare --size 1x2").1, [2.0, 5.0]);
    assert!(desk.run("heatmap m.csv -o out.png").contains("leaves out \"c1\", \"town\""));
}

#[test]
fn a_few_ones_in_a_large_matrix_stay_visible_under_max() {
    let ones = [[3, 7], [455, 999], [999, 500]];
    let mut bytes = vec![0; 1000 * 1000];
    ones.iter().for_each(|[row, column]| bytes[row * 1000 + column] = 1);
    let desk =
        Desk::new().with_array("m.npy", &Array::new(ElementType::U8, vec![1000, 1000], bytes).unwrap());
    let mut expected = vec![0.0; 100];
    ones.iter().for_each(|[row, column]| expected[row / 100 * 10 + column / 100] = 1.0);
    assert_eq!(desk.grid("heatmap m.npy --reduce max --bare --size 10x10").1, expected);
}

#[test]
fn a_long_line_shows_its_spike_and_only_its_gap() {
    let sample = |at| match at {
        100_000..150_000 => NAN,
        234_567 => 9.0,
        _ => 1.0,
    };
    let desk = Desk::new().with_array("y.npy", &doubles(&[300_000], (0..300_000).map(sample)));
    let (shape, grid) = desk.grid("line y.npy --bare --size 6x20 --xlim -0.5,299999.5");
    assert_eq!(shape, [4, 6]);
    assert_close(&grid[18..], &[1.0, 1.0, NAN, 1.0, 9.0, 1.0], 0.0);
}

#[test]
fn epoch_milliseconds_draw_as_small_numbers_do() {
    let row = |at: usize| format!("{at},{},{}", 1_700_000_000_000 + at, at * at % 101);
    let desk = Desk::new().with("t.csv", table("i,ms,y", 10_000, row));
    let [small, large] =
        ["i", "ms"].map(|x| desk.png(&format!("line t.csv -x {x} -y y --bare --size 301x50")).pixels);
    assert!(small == large && small.iter().any(|&pixel| pixel != [255; 3]));
}

#[test]
fn lines_are_stacked_by_column_and_by_category() {
    let desk = Desk::new().with("t.csv", "t,who,a,b\n0,z,1,5\n0,m,2,6\n1,z,3,7\n1,m,4,8\n");
    let firsts = |options: &str| {
        let (shape, grid) = desk.grid(&format!("line t.csv {options} --bare --size 2x9"));
        assert_eq!(shape[1..], [4, 2]);
        grid.chunks(8).flat_map(|series| [series[0], series[1]]).collect::<Vec<_>>()
    };
    assert_eq!(firsts("-x t -y a -y b"), [1.0, 3.0, 5.0, 7.0]);
    assert_eq!(firsts("-x t -y a --by who"), [2.0, 4.0, 1.0, 3.0]);
    assert_eq!(firsts("-x t -y a -y b --by who"), [2.0, 4.0, 6.0, 8.0, 1.0, 3.0, 5.0, 7.0]);
}

#[test]
fn histograms_count_reduce_and_align_with_whole_numbers() {
    let desk = Desk::new().with("t.csv", POINTS).with("dice.csv", "die,n\n1,0\n3,0\n,0\n3,0\n6,0\n");
    assert_eq!(desk.grid("hist dice.csv").1, [1.0, 0.0, 2.0, 0.0, 0.0, 1.0]);
    assert!(desk.run("hist dice.csv -o out.png").contains("missing values left out: 1"));
    let heights = |options: &str| desk.grid(&format!("hist t.csv --bins 2 --xlim 0,4 {options}")).1;
    assert_eq!(heights("-x x"), [3.0, 1.0]);
    assert_eq!(heights("-y x"), [3.0, 1.0]);
    assert_eq!(heights("-x x --density"), [0.375, 0.125]);
    assert_eq!(heights("-x x -x y"), [3.0, 1.0, 4.0, 0.0]);
    assert_eq!(heights("-x x --by kind"), [2.0, 0.0, 1.0, 1.0]);
    assert_eq!(heights("-x x -y v"), [0.0, 8.0]);
    assert_eq!(heights("-x x --color v --reduce max"), [4.0, 8.0]);
}

#[test]
fn rare_categories_become_other() {
    // Category k has k + 1 rows.
    let rows: Vec<usize> = (0..25).flat_map(|kind| vec![kind; kind + 1]).collect();
    let desk =
        Desk::new().with("t.csv", table("x,y,kind", rows.len(), |row| format!("{row},1,{}", rows[row])));
    let expected: Vec<f64> = (6..=25).chain([1 + 2 + 3 + 4 + 5]).map(f64::from).collect();
    assert_eq!(desk.grid("hist t.csv -x y --by kind").1, expected);
    assert_eq!(desk.grid("scatter t.csv --by kind --bare --size 1x1").1, expected);
    let notes = desk.run("line t.csv --by kind --grid grid.npy");
    assert!(notes.contains("has 25 values; the 20 most frequent are shown"), "{notes}");
    assert_eq!(desk.load("grid.npy").0[0], 20);
}

#[test]
fn where_filters_in_f64_by_any_column() {
    let row = |at: usize| format!("{at},{},2024-03-0{}", 1_700_000_000_000 + at, at + 1);
    let desk = Desk::new().with("t.csv", table("v,epoch ms,day", 4, row) + "3,,\n");
    for (condition, kept) in [
        ("'`epoch ms` > 1700000000001'", [0.0, 0.0, 1.0, 1.0]),
        ("'-v > -k' --set k=2", [1.0, 1.0, 0.0, 0.0]),
        ("'v = 1'", [0.0, 1.0, 0.0, 0.0]),
        ("'day >= 2024-03-02 and day < \"2024-03-03 12:00\"'", [0.0, 1.0, 1.0, 0.0]),
        ("1", [1.0, 1.0, 1.0, 2.0]),
        ("'v > 9'", [0.0; 4]),
    ] {
        assert_eq!(
            desk.grid(&format!("hist t.csv -x v --bins 4 --xlim 0,4 --where {condition}")).1,
            kept,
            "{condition}"
        );
    }
}
