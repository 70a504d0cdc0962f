use std::io::Cursor;

use fastrand::Rng;
use warpweft_io::{Array, ElementType, Error, Result, npy, safetensors};

use crate::fixtures::{every_type, path};

fn random_array(rng: &mut Rng) -> Array {
    let element = rng.choice(every_type()).unwrap().1.element();
    let shape: Vec<_> = (0..rng.usize(0..5)).map(|_| rng.usize(0..6)).collect();
    let mut bytes = vec![0; shape.iter().product::<usize>() * element.size()];
    rng.fill(&mut bytes);
    Array::new(element, shape, bytes).unwrap()
}

type ReadAll = fn(&[u8]) -> Result<Vec<Array>>;

fn read_npy(file: &[u8]) -> Result<Vec<Array>> {
    Ok(vec![npy::read(file)?])
}

fn read_safetensors(file: &[u8]) -> Result<Vec<Array>> {
    let mut reader = safetensors::Reader::new(Cursor::new(file))?;
    let names: Vec<_> = reader.names().map(str::to_owned).collect();
    names.iter().map(|name| reader.read(name)).collect()
}

fn samples() -> [(Vec<u8>, ReadAll); 3] {
    let read = |name| std::fs::read(path(name)).unwrap();
    [
        (read("fortran_big_endian.npy"), read_npy),
        (read("version3.npy"), read_npy),
        (read("layer.safetensors"), read_safetensors),
    ]
}

#[test]
fn npy_arrays_round_trip_through_one_stream() {
    let mut rng = Rng::with_seed(1);
    let mut arrays: Vec<_> = (0..300).map(|_| random_array(&mut rng)).collect();
    arrays.retain(|array| array.element() != ElementType::BF16);
    let mut file = Vec::new();
    arrays.iter().for_each(|array| npy::write(&mut file, array).unwrap());
    let mut rest = &file[..];
    for array in arrays {
        assert_eq!(npy::read(&mut rest).unwrap(), array);
    }
    assert!(rest.is_empty());
}

#[test]
fn safetensors_round_trip() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..100 {
        let arrays: Vec<_> = (0..rng.usize(0..8)).map(|_| random_array(&mut rng)).collect();
        let names: Vec<_> = (0..arrays.len()).map(|i| format!("{i}\"\\{}", rng.char(..))).collect();
        let tensors: Vec<_> = names.iter().map(String::as_str).zip(&arrays).collect();
        let mut file = Vec::new();
        safetensors::write(&mut file, &tensors).unwrap();
        assert_eq!(read_safetensors(&file).unwrap(), arrays);
    }
}

#[test]
fn every_truncation_is_reported_as_one() {
    for (file, read) in samples() {
        for len in 0..file.len() {
            assert!(matches!(read(&file[..len]), Err(Error::Truncated { .. })), "cut to {len} bytes");
        }
    }
}

#[test]
fn corruption_gives_an_error_or_no_more_data_than_the_file_has() {
    let mut rng = Rng::with_seed(3);
    for (file, read) in samples() {
        let mut refused = 0;
        for _ in 0..5000 {
            let mut file = file.clone();
            for _ in 0..rng.usize(1..4) {
                // Digits and punctuation get further into the parsers than arbitrary bytes do.
                let byte =
                    if rng.bool() { rng.u8(..) } else { *rng.choice(b"0123456789,()[]{}'\" ").unwrap() };
                let at = rng.usize(..file.len());
                file[at] = byte;
            }
            match read(&file) {
                Ok(arrays) => {
                    assert!(arrays.iter().map(|array| array.bytes().len()).sum::<usize>() < file.len())
                }
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 2500, "only {refused} were refused");
    }
}
