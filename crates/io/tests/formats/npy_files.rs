use warpweft_io::{Array, ElementType, npy};

use crate::fixtures::{self, array, assert_fails, path};

fn with_header(header: &str) -> Vec<u8> {
    [b"\x93NUMPY\x02\x00", &(header.len() as u32).to_le_bytes()[..], header.as_bytes(), &[0; 8]].concat()
}

fn with_shape(shape: &str) -> Vec<u8> {
    with_header(&format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}"))
}

#[test]
fn reads_and_writes_the_same_bytes_as_numpy() {
    let mut cases = fixtures::every_type();
    cases.retain(|(_, array)| array.element() != ElementType::BF16);
    cases.push(("vector", array(ElementType::I32, &[3], (0..3).map(i32::to_le_bytes))));
    cases.extend([("scalar", fixtures::scalar()), ("empty", fixtures::empty())]);
    for (name, expected) in cases {
        let path = path(&format!("{name}.npy"));
        assert_eq!(npy::load(&path).unwrap(), expected, "{name}");
        let mut written = Vec::new();
        npy::write(&mut written, &expected).unwrap();
        assert_eq!(written, std::fs::read(path).unwrap(), "{name}");
    }
}

#[test]
fn converts_other_orders_and_versions() {
    let cube = array(ElementType::I32, &[2, 3, 4], (0..24).map(i32::to_le_bytes));
    for name in ["fortran", "big_endian", "fortran_big_endian", "version2", "version3"] {
        assert_eq!(npy::load(path(&format!("{name}.npy"))).unwrap(), cube, "{name}");
    }
}

#[test]
fn accepts_headers_from_other_writers() {
    let file = with_header(r#"{"shape":(1L,2L),"fortran_order":True,"descr":"=f4"}"#);
    assert_eq!(npy::read(&file[..]).unwrap().shape(), [1, 2]);
}

#[test]
fn refuses_other_types_by_name() {
    for kind in ["object", "structured", "complex", "string"] {
        assert_fails(npy::load(path(&format!("{kind}.npy"))), &format!("{kind}.npy: {kind} arrays"));
    }
    let bf16 = Array::new(ElementType::BF16, vec![], vec![0; 2]).unwrap();
    assert_fails(npy::write(Vec::new(), &bf16), "cannot hold bf16");
}

#[test]
fn refuses_lying_headers() {
    let cases = [
        (with_shape("(1000000000000000,)"), "should be 4000000000000000 bytes, but only 8"),
        (with_shape("(4294967296, 4294967296)"), "too large"),
        (with_shape("(0, 4294967296, 4294967296)"), "too large"),
        (with_shape("(99999999999999999999999,)"), "too large"),
        (with_shape("(-1,)"), "expected an axis length"),
        (with_shape(&"(".repeat(60_000)), "expected an axis length"),
        (with_shape(&format!("({})", "1,".repeat(65))), "65 axes"),
        (with_header("{'descr': '<f4', 'shape': ()}"), "no 'fortran_order'"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "over the limit"),
        (b"\x93NUMPY\x04\x00".to_vec(), "version 4.0"),
        (b"PK\x03\x04\0\0\0\0".to_vec(), ".npz"),
        (b"x,y\n1,2\n".to_vec(), "magic string"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bad.npy");
    for (file, cause) in cases {
        assert_fails(npy::read(&file[..]), cause);
        std::fs::write(&path, file).unwrap();
        assert_fails(npy::load(&path), cause);
    }
}

#[test]
fn an_array_matches_its_shape() {
    assert_fails(Array::new(ElementType::F32, vec![2], vec![0; 7]), "f32 [2] takes 8 bytes, not 7");
    assert_eq!(Array::new(ElementType::Bool, vec![2], vec![0, 255]).unwrap().bytes(), [0, 1]);
}
