//! Where the fixtures are, and what they hold.

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use warpweft_io::{Array, ElementType, Result};

pub(crate) fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub(crate) fn array<const N: usize>(
    element: ElementType,
    shape: &[usize],
    values: impl IntoIterator<Item = [u8; N]>,
) -> Array {
    Array::new(element, shape.to_vec(), values.into_iter().flatten().collect()).unwrap()
}

/// `[[0, 1, 2], [3, 4, 5]]` in every type, under its name in the fixtures.
pub(crate) fn every_type() -> Vec<(&'static str, Array)> {
    use ElementType::*;
    let shape = &[2, 3];
    vec![
        ("b1", array(Bool, shape, [0, 1, 1, 1, 1, 1].map(u8::to_le_bytes))),
        ("u1", array(U8, shape, (0..6).map(u8::to_le_bytes))),
        ("i1", array(I8, shape, (0..6).map(i8::to_le_bytes))),
        ("u2", array(U16, shape, (0..6).map(u16::to_le_bytes))),
        ("i2", array(I16, shape, (0..6).map(i16::to_le_bytes))),
        ("u4", array(U32, shape, (0..6).map(u32::to_le_bytes))),
        ("i4", array(I32, shape, (0..6).map(i32::to_le_bytes))),
        ("u8", array(U64, shape, (0..6).map(u64::to_le_bytes))),
        ("i8", array(I64, shape, (0..6).map(i64::to_le_bytes))),
        ("f2", half()),
        ("bf16", array(BF16, shape, [0, 0x3f80, 0x4000, 0x4040, 0x4080, 0x40a0].map(u16::to_le_bytes))),
        ("f4", array(F32, shape, (0..6u8).map(|x| f32::from(x).to_le_bytes()))),
        ("f8", array(F64, shape, (0..6u8).map(|x| f64::from(x).to_le_bytes()))),
    ]
}

pub(crate) fn half() -> Array {
    array(ElementType::F16, &[2, 3], [0, 0x3c00, 0x4000, 0x4200, 0x4400, 0x4500].map(u16::to_le_bytes))
}

pub(crate) fn scalar() -> Array {
    array(ElementType::F32, &[], [2.5f32.to_le_bytes()])
}

pub(crate) fn empty() -> Array {
    Array::new(ElementType::F32, vec![2, 0, 3], Vec::new()).unwrap()
}

#[track_caller]
pub(crate) fn assert_fails<T: Debug>(result: Result<T>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
}
