//! The files that `warpweft plot` reads, and the columns that it takes from them.

use std::fs::File;

use warpweft_io::{Array, ElementType, safetensors};

use crate::plot::{Desk, assert_close, doubles, says, table};
use crate::{fails, succeeds};

const CELLS: &str = "--bare --size 2x2 --xlim 0,2 --ylim 0,2";
/// Of the points (0, 0), (0, 1) and (1, 1).
const COUNTS: [f64; 4] = [1.0, 1.0, 1.0, 0.0];

/// A `.npy` file with a header that our writer would not give it.
fn foreign_npy(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn every_layout_of_points_is_read_from_a_file_and_from_stdin() {
    let fortran =
        foreign_npy("{'descr': '|u1', 'fortran_order': True, 'shape': (3, 2), }\n", &[0, 0, 1, 0, 1, 1]);
    let big_endian = foreign_npy(
        "{'descr': '>i2', 'fortran_order': False, 'shape': (3, 2), }\n",
        &[0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 1],
    );
    let desk = Desk::new()
        .with_array("c.npy", &doubles(&[3, 2], [0.0, 0.0, 0.0, 1.0, 1.0, 1.0]))
        .with("f.npy", fortran)
        .with("big.npy", big_endian)
        .with(
            "sheet.csv",
            "Survey\r\n\r\ntown;east;north\r\nBern;0,25;0,5\r\nChur;0,5;1,5\r\nZug;1,5;1,25\r\n",
        )
        .with("bare.txt", "0\t0\n0\t1\n1\t1\n");
    let ones = Array::new(ElementType::BF16, vec![3], vec![0, 0, 0x80, 0x3f, 0x80, 0x3f]).unwrap();
    safetensors::save(desk.path("t.safetensors"), &[("a", &doubles(&[3], [0.0, 0.0, 1.0])), ("b", &ones)])
        .unwrap();
    for name in ["c.npy", "f.npy", "big.npy", "sheet.csv", "bare.txt", "t.safetensors"] {
        assert_eq!(desk.grid(&format!("scatter {name} {CELLS}")).1, COUNTS, "{name}");
        let mut piped = desk.command(&format!("scatter - {CELLS} --grid piped.npy"));
        succeeds(piped.stdin(File::open(desk.path(name)).unwrap()));
        assert_eq!(desk.load("piped.npy").1, COUNTS, "{name}");
    }
    let swapped = [0.0, 1.0, 1.0, 1.0];
    assert_eq!(desk.grid(&format!("scatter c.npy -x 1 -y 0 {CELLS}")).1, swapped);
    assert_eq!(desk.grid(&format!("scatter t.safetensors -x b -y a {CELLS}")).1, swapped);
    assert_eq!(desk.grid(&format!("scatter c.npy --where 'x < `1`' {CELLS}")).1, [1.0, 0.0, 0.0, 0.0]);
    assert_eq!(desk.grid(&format!("scatter c.npy --names p,q -x q -y p {CELLS}")).1, swapped);
}

#[test]
fn a_pipe_is_read_past_the_rows_that_were_tried() {
    let desk = Desk::new().with("t.csv", table("name,v", 70_000, |row| format!("n,{}", row / 69_000)));
    succeeds(desk.command("hist - --grid grid.npy").stdin(File::open(desk.path("t.csv")).unwrap()));
    assert_eq!(desk.load("grid.npy").1, [69_000.0, 1000.0]);
}

#[test]
fn a_tensor_is_chosen_by_name() {
    let desk = Desk::new();
    let [w, v, bias, long] = [&[2, 2][..], &[2, 2], &[2], &[4]]
        .map(|shape| doubles(shape, (0..shape.iter().product()).map(|at: usize| at as f64)));
    let tensors = [("bias", &bias), ("long", &long), ("v", &v), ("w", &w)];
    safetensors::save(desk.path("t.safetensors"), &tensors).unwrap();
    assert_eq!(desk.grid("heatmap t.safetensors --tensor w --bare --size 2x2").1, [0.0, 1.0, 2.0, 3.0]);
    assert_eq!(desk.grid("hist t.safetensors --tensor w").1, [1.0; 4]);
    fails(&mut desk.command("heatmap t.safetensors -o out.png"), "\"w\" [2, 2]");
    fails(&mut desk.command("heatmap t.safetensors --tensor u -o out.png"), "\"v\", \"w\"");
    fails(&mut desk.command("scatter t.safetensors -o out.png"), "\"bias\" has 2 values, but \"long\" has 4");
}

#[test]
fn the_obvious_columns_are_chosen_and_named() {
    let desk = Desk::new()
        .with("dated.csv", ",town,rain,day,sun\n0,Bern,3,2024-03-01,1\n1,Chur,2,2024-03-02,5\n")
        .with("steps.csv", "step,loss,gain\n1,9,3\n2,8,1\n")
        .with("jumbled.csv", "a,b\n2,9\n1,8\n");
    for (line, chosen) in [
        ("line dated.csv", r#"-x "day" -y "rain" -y "sun""#),
        ("scatter dated.csv", r#"-x "rain" -y "sun""#),
        ("scatter dated.csv -x sun", r#"-y "rain""#),
        ("hist dated.csv", r#"-x "rain""#),
        ("line steps.csv", r#"-x "step" -y "loss" -y "gain""#),
        ("line jumbled.csv", r#"-y "a" -y "b""#),
    ] {
        let notes = desk.run(&format!("{line} -o out.png"));
        assert!(notes.contains(&format!("drawing {chosen}\n")), "{line}: {notes}");
    }
}

#[test]
fn dates_get_a_time_axis_and_serve_as_limits() {
    let desk =
        Desk::new().with("t.csv", table("day,v", 20, |row| format!("{:02}/03/2024 12:00,{row}", row + 1)));
    assert!(says(&desk.svg("line t.csv"), "Mar"));
    for limits in
        ["2024-03-03,2024-03-05", "'03/03/2024,5 Mar 2024' --dates day-first", "1709424000,1709596800"]
    {
        assert_eq!(desk.grid(&format!("line t.csv --bare --size 2x9 --xlim {limits}")).1[..2], [2.0, 3.0]);
    }
    assert_eq!(desk.grid("hist t.csv -x day --bins 2 --xlim 2023,2025").1, [0.0, 20.0]);
    fails(&mut desk.command("line t.csv --xlim 01/03/2024, -o out.png"), "write it as 2024-01-31");
}

#[test]
fn no_points_one_point_and_constant_data_are_drawn() {
    let desk = Desk::new()
        .with("none.csv", "a,b\n")
        .with("one.csv", "a,b\n3,3\n")
        .with_array("none.npy", &doubles(&[0, 2], []))
        .with_array("zeros.npy", &doubles(&[2, 2], [0.0; 4]));
    for kind in ["heatmap", "scatter", "line", "hist"] {
        for input in ["none.csv", "one.csv", "none.npy", "zeros.npy"] {
            assert_eq!(desk.png(&format!("{kind} {input} --size 200x150")).size, [200, 150]);
        }
    }
    assert!(desk.run("scatter none.csv --by a -x b -y b -o out.png").contains("has no rows"));
    assert_close(&desk.grid("heatmap zeros.npy --cscale equalised --bare --size 2x2").1, &[0.0; 4], 0.0);
    for log in ["", "--log x,y"] {
        let (_, counts) = desk.grid(&format!("scatter one.csv {log} --bare --size 3x3"));
        assert_eq!((counts[4], counts.iter().sum()), (1.0, 1.0));
    }
}
