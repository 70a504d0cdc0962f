//! What `warpweft plot` refuses: soon, clearly, and leaving no file.

use crate::fails;
use crate::plot::{Desk, doubles};

const TABLE: &str = "a,b,town,day\n1,2,Bern,2024-03-01\n3,4,Chur,2024-03-02\n";

fn refuses(cases: &[(&str, &str)]) {
    let desk = Desk::new()
        .with("t.csv", TABLE)
        .with("words.csv", "a,b\nash,elm\nfir,oak\n")
        .with("typo.csv", "a,b\n1,2\n3,4\n5,x6\n")
        .with("empty.csv", "")
        .with_array("flat.npy", &doubles(&[6], [0.0; 6]))
        .with_array("cube.npy", &doubles(&[2, 2, 2], [0.0; 8]));
    let whole = std::fs::read(desk.path("flat.npy")).unwrap();
    let desk = desk.with("cut.npy", &whole[..whole.len() - 1]);
    for (line, cause) in cases {
        fails(&mut desk.command(&format!("{line} -o out.png --grid grid.npy")), cause);
        assert_eq!(desk.path(".").read_dir().unwrap().count(), 7, "{line} left a file");
    }
}

#[test]
fn faults_of_the_data_are_named() {
    refuses(&[
        ("scatter t.csv -x a -y speed", r#""speed"; there are "a", "b", "town", "day""#),
        ("hist t.csv --by city", r#""city"; there are "a""#),
        ("scatter t.csv -x a -y town", r#"column "town": "Bern" is no number"#),
        ("scatter typo.csv", r#"line 4, column "b": "x6""#),
        ("line words.csv", "too few columns hold numbers"),
        ("heatmap words.csv", "no column holds numbers"),
        ("hist t.csv --where 'c > 1'", "unknown name"),
        ("hist empty.csv", "empty.csv"),
        ("hist absent.csv", "absent.csv"),
        ("hist cut.npy", "truncated"),
        ("heatmap flat.npy --shape 2x4", "takes 8 numbers, but there are 6"),
        ("heatmap flat.npy", "--shape ROWSxCOLS"),
        ("scatter cube.npy", "[2, 2, 2] is no table"),
        ("scatter t.csv --xlim 2024-01-01,", "is a date"),
        ("field 'k x'", "--set NAME=VALUE"),
        ("field 'x, y'", "one value"),
        ("shape absent.vm", "absent.vm"),
        ("shape x --xlim 1,1.0000001", "32-bit floats"),
    ]);
}

#[test]
fn an_option_without_meaning_is_refused() {
    refuses(&[
        ("heatmap t.csv --by town", "--by means nothing"),
        ("heatmap t.csv --log x", "--log x means nothing"),
        ("heatmap t.csv -x a -y b --contours 3", "--contours means nothing"),
        ("scatter t.csv --bins 3", "--bins means nothing"),
        ("scatter t.csv --by town --color a", "--color means nothing"),
        ("scatter t.csv --reduce mean", "needs --color"),
        ("scatter t.csv -x a -x b", "several -x"),
        ("scatter t.csv --tensor w", "--tensor means nothing"),
        ("scatter t.csv --set k=1", "without --where"),
        ("line t.csv --reduce max", "--reduce means nothing"),
        ("line t.csv --log x", "means nothing for dates"),
        ("hist t.csv --cmap magma", "--cmap means nothing"),
        ("field x --by a", "--by"),
        ("field x --turn 1,2", "--turn means nothing"),
        ("shape x --where y>0", "--where means nothing"),
        ("curve y=x --log x", "cannot have log axes"),
    ]);
}

#[test]
fn bad_options_are_refused_before_the_input_is_opened() {
    let desk = Desk::new();
    std::fs::create_dir(desk.path("folder.png")).unwrap();
    for (options, cause) in [
        ("", "--output"),
        ("-o out.jpg", ".png or .svg"),
        ("-o nowhere/out.png", "no folder nowhere"),
        ("-o folder.png", "it is a folder"),
        ("-o out.png --grid grid.csv", "--grid writes .npy"),
        ("-o out.png --size 100000x100000", "a side is from 1 to 32768"),
        ("-o out.png --size 0x5", "a side is from 1"),
        ("-o out.png --size big", "800x600"),
        ("-o out.png --pixel-scale 99", "pixel scale"),
        ("-o out.png --cmap nope", "viridis"),
        ("-o out.png --clim 2,1", "must ascend"),
        ("-o out.png --xlim 1", "two ends"),
        ("-o out.png --xlim 1,1", "is no range"),
        ("-o out.png --ylim nan,1", "no finite number"),
        ("-o out.png --log color --cscale symlog", "different scales"),
    ] {
        fails(&mut desk.command(&format!("heatmap absent.csv {options}")), cause);
    }
    assert_eq!(desk.path(".").read_dir().unwrap().count(), 1);
}

#[test]
fn the_input_is_never_overwritten() {
    let desk = Desk::new().with_array("m.npy", &doubles(&[1, 2], [1.0, 2.0]));
    fails(&mut desk.command("heatmap m.npy -o out.png --grid ./m.npy"), "it is the input");
    assert_eq!(desk.load("m.npy"), (vec![1, 2], vec![1.0, 2.0]));
}
