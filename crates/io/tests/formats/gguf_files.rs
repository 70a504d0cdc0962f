//! GGUF headers: one that the gguf package wrote, and that one damaged in every way that a fuzzer finds.

use warpweft_io::gguf::{
    Header,
    Value::{Array, Bool, Float, Integer, Text},
};

const FILE: &[u8] = include_bytes!("../fixtures/small.gguf");

fn parse(file: &[u8]) -> warpweft_io::Result<Header> {
    Header::parse(file, file.len() as u64).map(|header| header.expect("the whole file was given"))
}

/// The file with `bytes` written `skip` bytes after the first `mark`.
fn patched(mark: &str, skip: usize, bytes: &[u8]) -> Vec<u8> {
    let at =
        FILE.windows(mark.len()).position(|window| window == mark.as_bytes()).unwrap() + mark.len() + skip;
    [&FILE[..at], bytes, &FILE[at + bytes.len()..]].concat()
}

#[test]
fn reads_every_type_of_value_and_finds_the_tensors() {
    let Header { metadata, tensors, .. } = parse(FILE).unwrap();
    for bits in [8, 16, 32, 64] {
        assert_eq!(metadata[&format!("u{bits}")], Integer((1 << bits) - 1));
        assert_eq!(metadata[&format!("i{bits}")], Integer(-(1 << (bits - 1))));
    }
    assert_eq!(["f32", "f64", "bool"].map(|key| &metadata[key]), [&Float(0.5), &Float(0.1), &Bool(true)]);
    assert_eq!(metadata["words"], Array(vec![Text("née".into()), Text(String::new())]));
    assert_eq!(metadata["nested"], Array(vec![Array(vec![Integer(1), Integer(2)]), Array(vec![Integer(3)])]));

    let listed: Vec<_> =
        tensors.values().map(|it| (it.kind, &it.shape[..], it.bytes.end - it.bytes.start)).collect();
    assert_eq!(listed, [("Q4_0", &[3, 32][..], 54), ("F32", &[5], 20), ("F16", &[3, 32], 192)]);
    assert_eq!(FILE[tensors["floats"].bytes.end as usize - 4..][..4], 4f32.to_le_bytes());
}

#[test]
fn a_start_asks_for_more_and_a_truncated_file_is_refused() {
    let whole = parse(FILE).unwrap();
    for len in 0..whole.tensors["blocks"].bytes.end as usize {
        let found = Header::parse(&FILE[..len], FILE.len() as u64).unwrap();
        assert!(found.is_none_or(|header| header == whole), "{len}");
        assert!(parse(&FILE[..len]).unwrap_err().to_string().starts_with("truncated"), "{len}");
    }
}

#[test]
fn each_lie_is_named() {
    let huge = u64::MAX.to_le_bytes();
    let deep = [
        &FILE[..8],
        &[0; 8],
        &1u64.to_le_bytes(),
        &[0; 8],
        &[9, 0, 0, 0],
        &[9, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0].repeat(9),
    ]
    .concat();
    let cases = [
        (b"version https://git-lfs".to_vec(), "Git LFS"),
        (patched("GG", 0, b"ML"), "does not begin with `GGUF`"),
        (patched("GGUF", 0, &[1]), "version 1"),
        (patched("GGUF", 0, &[0, 0, 0, 3]), "big-endian"),
        (patched("GGUF", 4, &huge), "claims 18446744073709551615 tensors"),
        (patched("words", 8, &[0, 0, 1]), "truncated"),
        (patched("words", 16, &huge), "truncated"),
        (patched("bool", 0, &[13]), "unknown type 13"),
        (patched("general.alignment", 4, &[48]), "not a power of two"),
        (deep, "nested over 4 deep"),
        (patched("halves", 0, &[5]), "`halves` has 5 axes"),
        (patched("halves", 4, &huge), "impossibly large"),
        (patched("halves", 12, &[4]), "`blocks` overlaps another"),
        (patched("halves", 20, &[99]), "unknown type 99"),
        (patched("halves", 24, &[65]), "not a multiple of 64"),
        (patched("blocks", 4, &[31]), "not whole Q4_0 blocks"),
        (patched("blocks", 12, &[0, 1]), "truncated: the file"),
    ];
    for (file, cause) in cases {
        let message = parse(&file).unwrap_err().to_string();
        assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
    }
}
