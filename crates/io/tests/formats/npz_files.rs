//! `.npz` archives, against those that NumPy wrote.

use std::io::Cursor;

use warpweft_io::{Array, ElementType, npz};

use crate::fixtures::{array, assert_fails, empty, every_type, half, path, scalar};

#[test]
fn plain_and_compressed_archives_are_read() {
    for file in ["plain.npz", "compressed.npz"] {
        let mut reader = npz::Reader::open(path(file)).unwrap();
        assert_eq!(reader.names().collect::<Vec<_>>(), ["layer/weight", "turned", "arr_0"]);
        assert_eq!(reader.read("arr_0").unwrap(), scalar());
        assert_eq!(reader.read("layer/weight").unwrap(), half());
        assert_eq!(
            reader.read("turned").unwrap(),
            array(ElementType::I32, &[2, 3, 4], (0..24).map(i32::to_le_bytes))
        );
        assert_fails(reader.read("bias"), &format!("{file}: no tensor named \"bias\""));
    }
}

fn arrays() -> Vec<(&'static str, Array)> {
    let mut arrays = every_type();
    arrays.retain(|(name, _)| *name != "bf16");
    arrays.push(("größe 0", empty()));
    arrays
}

fn written() -> Vec<u8> {
    let (arrays, mut file) = (arrays(), Vec::new());
    npz::write(&mut file, &arrays.iter().map(|(name, array)| (*name, array)).collect::<Vec<_>>()).unwrap();
    file
}

#[test]
#[ignore = "it writes a fixture, which a release does once"]
fn write_the_fixture() {
    std::fs::write(path("written-1.npz"), written()).unwrap();
}

#[test]
fn what_is_written_now_and_was_at_version_1_reads_back() {
    for file in [written(), std::fs::read(path("written-1.npz")).unwrap()] {
        let mut reader = npz::Reader::new(Cursor::new(file)).unwrap();
        assert_eq!(reader.names().count(), arrays().len());
        arrays().iter().for_each(|(name, array)| assert_eq!(reader.read(name).unwrap(), *array));
    }
}

#[test]
fn a_refused_archive_writes_nothing() {
    let (mut file, brain) = (Vec::new(), Array::new(ElementType::BF16, vec![], vec![0; 2]).unwrap());
    assert_fails(npz::write(&mut file, &[("a", &half()), ("a", &half())]), "\"a\" is repeated");
    assert_fails(npz::write(&mut file, &[("a", &half()), ("b", &brain)]), "bf16");
    assert!(file.is_empty());
}

#[test]
fn damage_is_an_error_or_changes_no_value() {
    for name in ["plain.npz", "compressed.npz"] {
        let whole = std::fs::read(path(name)).unwrap();
        let read = |bytes: Vec<u8>| npz::Reader::new(Cursor::new(bytes))?.read("layer/weight");
        for at in 0..whole.len() {
            assert_fails(read(whole[..at].to_vec()), "invalid .npz file");
            let mut flipped = whole.clone();
            flipped[at] ^= 0x44;
            assert!(read(flipped).map_or(true, |array| array == half()), "byte {at} of {name}");
        }
    }
}

#[test]
fn a_lying_member_allocates_nothing() {
    assert_fails(
        npz::Reader::open(path("lying.npz")).unwrap().read("huge"),
        "should be 4000000000000 bytes, but only 8",
    );
}
