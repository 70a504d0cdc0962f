use std::io::Cursor;

use warpweft_io::safetensors::{self, Reader};
use warpweft_io::{Error, Result};

use crate::fixtures::{self, assert_fails, path};

fn open(header: &str, data_len: usize) -> Result<Reader<Cursor<Vec<u8>>>> {
    let file = [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &vec![7; data_len]].concat();
    Reader::new(Cursor::new(file))
}

fn entry(name: &str, dtype: &str, shape: &str, start: u64, end: u64) -> String {
    format!(r#""{name}":{{"dtype":"{dtype}","shape":{shape},"data_offsets":[{start},{end}]}}"#)
}

#[test]
fn reads_every_type() {
    let mut reader = Reader::open(path("types.safetensors")).unwrap();
    let mut expected = fixtures::every_type();
    expected.sort_by_key(|&(name, _)| name);
    assert!(reader.names().eq(expected.iter().map(|&(name, _)| name)));
    for (name, array) in expected {
        let info = reader.info(name).unwrap();
        assert_eq!((info.element, info.shape), (array.element(), array.shape()));
        assert_eq!(reader.read(name).unwrap(), array, "{name}");
    }
    assert_fails(reader.read("absent"), r#"types.safetensors: no tensor named "absent""#);
}

#[test]
fn writes_the_same_bytes_as_python() {
    let mut written = Vec::new();
    let tensors =
        [("weight", &fixtures::half()), ("empty", &fixtures::empty()), ("bias", &fixtures::scalar())];
    safetensors::write(&mut written, &tensors).unwrap();
    assert_eq!(written, std::fs::read(path("layer.safetensors")).unwrap());
}

#[test]
fn refuses_to_write_ambiguous_names() {
    let array = &fixtures::scalar();
    assert_fails(safetensors::write(Vec::new(), &[("a", array), ("a", array)]), "two tensors");
    assert_fails(safetensors::write(Vec::new(), &[("__metadata__", array)]), "reserved");
}

#[test]
fn an_unknown_type_spoils_only_its_own_tensor() {
    let header = format!("{{{},{}}}", entry("a", "F8_E4M3", "[2]", 0, 2), entry("b", "U8", "[1]", 2, 3));
    let mut reader = open(&header, 3).unwrap();
    assert_fails(reader.read("a"), "F8_E4M3");
    assert_eq!(reader.read("b").unwrap().bytes(), [7]);
}

#[test]
fn refuses_lying_headers() {
    let a = || entry("a", "U8", "[4]", 0, 4);
    let cases = [
        (vec![entry("a", "U8", "[1000000000000000]", 0, 1_000_000_000_000_000)], "truncated"),
        (vec![entry("a", "F32", "[4294967296,4294967296]", 0, 8)], "too large"),
        (vec![entry("a", "F32", "[3]", 0, 8)], "takes 12 bytes, not 8"),
        (vec![entry("a", "F32", "[-2]", 0, 8)], "in the header"),
        (vec![entry("a", "U8", &"[".repeat(1_000_000), 0, 8)], "in the header"),
        (vec![a(), entry("b", "U8", "[6]", 2, 8)], "should run on from 4"),
        (vec![a(), entry("b", "U8", "[2]", 6, 8)], "should run on from 4"),
        (vec![a(), entry("b", "U8", "[2]", 4, 2)], "4..2"),
        (vec![a(), entry("a", "U8", "[4]", 4, 8)], "two tensors"),
        (vec![a()], "4 bytes follow"),
        (vec![format!(r#""__metadata__":{}"#, "[".repeat(1_000_000))], "in the header"),
    ];
    for (entries, cause) in cases {
        assert_fails(open(&format!("{{{}}}", entries.join(",")), 8), cause);
    }
    assert_fails(Reader::new(Cursor::new([0xff; 16])), "over the limit");
    assert_fails(Reader::new(Cursor::new("version 1 of a pointer")), "Git LFS");
}

#[test]
fn a_missing_file_is_named() {
    let error: Box<dyn std::error::Error + Send + Sync> =
        Reader::open("absent.safetensors").unwrap_err().into();
    assert!(error.to_string().starts_with("absent.safetensors: "));
    assert!(
        matches!(error.downcast_ref(), Some(Error::File { cause, .. }) if matches!(**cause, Error::Io(_)))
    );
}
