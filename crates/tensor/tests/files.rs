//! Array files, on the CPU and on adapter 0. NumPy and the safetensors library wrote the fixtures.
#![cfg(all(feature = "npy", feature = "safetensors", not(target_family = "wasm")))]

use std::{fs, io::Cursor, sync::LazyLock};

use warpweft_tensor::{
    DType, Device, Result, Tensor,
    io::{Array, ElementType},
};

static DEVICES: LazyLock<[Device; 2]> =
    LazyLock::new(|| [Device::cpu(), Device::gpu(0).expect("these tests need an adapter")]);

macro_rules! fixture {
    ($($name:literal),+) => {
        include_bytes!(concat!("../../io/tests/fixtures/", $($name),+)).as_slice()
    };
}

macro_rules! types {
    ($($code:literal $dtype:ident),*) => {
        [$(($code, fixture!($code, ".npy"), DType::$dtype)),*]
    };
}

/// NumPy's code for a type, `[[0, 1, 2], [3, 4, 5]]` in it, and the dtype that it loads as.
fn types() -> [(&'static str, &'static [u8], DType); 12] {
    types!("b1" Bool, "u4" U32, "i4" I32, "f2" F16, "f4" F32, "u1" U32, "u2" U32, "u8" U32, "i1" I32, "i2" I32, "i8" I32, "f8" F32)
}

#[track_caller]
fn assert_counts(tensor: &Tensor, dtype: DType, device: &Device) {
    assert_eq!((tensor.dtype(), tensor.device()), (dtype, device));
    let expected = if dtype == DType::Bool { [[0, 1, 1], [1, 1, 1]] } else { [[0, 1, 2], [3, 4, 5]] };
    assert_eq!(tensor.cast(DType::I32).unwrap().to_vec2::<i32>().unwrap(), expected);
}

fn vector<const N: usize>(element: ElementType, values: &[[u8; N]], device: &Device) -> Result<Tensor> {
    Tensor::from_array(Array::new(element, vec![values.len()], values.concat())?, device)
}

#[test]
fn every_type_loads() -> Result<()> {
    for device in &*DEVICES {
        let tensors = Tensor::read_safetensors(Cursor::new(fixture!("types.safetensors")), device)?;
        assert_eq!(tensors.len(), 13);
        assert_counts(&tensors["bf16"], DType::F32, device);
        for (code, file, dtype) in types() {
            assert_counts(&Tensor::read_npy(file, device)?, dtype, device);
            assert_counts(&tensors[code], dtype, device);
        }
    }
    Ok(())
}

#[test]
fn a_view_is_written_as_numpy_writes_it() -> Result<()> {
    for device in &*DEVICES {
        for (code, file, dtype) in &types()[..5] {
            let columns = Tensor::from_slice(&[9, 9, 0, 3, 1, 4, 2, 5], [4, 2], device)?.cast(*dtype)?;
            let mut written = Vec::new();
            columns.narrow(0, 1, 3)?.t()?.write_npy(&mut written)?;
            assert_eq!(written, *file, "{code} on {device}");
        }
    }
    Ok(())
}

#[test]
fn files_survive_loading_and_saving() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let [before, after] = ["before", "after"].map(|name| folder.path().join(name));
    for device in &*DEVICES {
        for file in [fixture!("scalar.npy"), fixture!("empty.npy"), fixture!("b1.npy")] {
            fs::write(&before, file).unwrap();
            Tensor::load_npy(&before, device)?.save_npy(&after)?;
            assert_eq!(fs::read(&after).unwrap(), file);
        }
        fs::write(&before, fixture!("layer.safetensors")).unwrap();
        Tensor::save_safetensors(&after, &Tensor::load_safetensors(&before, device)?)?;
        assert_eq!(fs::read(&after).unwrap(), fixture!("layer.safetensors"));
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn the_async_forms_run_in_tasks() -> Result<()> {
    for device in &*DEVICES {
        let layer = Tensor::read_safetensors(Cursor::new(fixture!("layer.safetensors")), device)?;
        let task = tokio::spawn(async move {
            let (mut all, mut one) = (Vec::new(), Vec::new());
            Tensor::write_safetensors_async(&mut all, &layer).await.unwrap();
            layer["weight"].write_npy_async(&mut one).await.unwrap();
            (all, one)
        });
        let (all, one) = task.await.unwrap();
        assert_eq!((&all[..], &one[..]), (fixture!("layer.safetensors"), fixture!("f2.npy")));
    }
    Ok(())
}

#[test]
fn conversions_keep_extreme_values() -> Result<()> {
    for device in &*DEVICES {
        assert_eq!(vector(ElementType::I8, &[[0x80], [0x7f]], device)?.to_vec::<i32>()?, [-128, 127]);
        assert_eq!(vector(ElementType::U16, &[[0xff; 2]], device)?.to_vec::<u32>()?, [65535]);
        assert_eq!(vector(ElementType::BF16, &[[0x49, 0xc0]], device)?.to_vec::<f32>()?, [-3.140625]);
        let ends = [-(1i64 << 31), (1 << 31) - 1].map(i64::to_le_bytes);
        assert_eq!(vector(ElementType::I64, &ends, device)?.to_vec::<i32>()?, [i32::MIN, i32::MAX]);
        let special = [f64::NEG_INFINITY, -0.0, f64::NAN].map(f64::to_le_bytes);
        let special = vector(ElementType::F64, &special, device)?.to_vec::<f32>()?;
        assert_eq!(format!("{special:?}"), "[-inf, -0.0, NaN]");
    }
    Ok(())
}

#[test]
fn a_value_that_would_change_is_named() {
    let problem = |element, value| vector(element, &[[0; 8], value], &Device::cpu()).unwrap_err().to_string();
    assert_eq!(
        problem(ElementType::I64, (1i64 << 31).to_le_bytes()),
        "from_array: tensors have no i64, and element 1 of the array, 2147483648, does not fit i32"
    );
    assert!(problem(ElementType::U64, [0xff; 8]).ends_with("18446744073709551615, does not fit u32"));
    assert!(problem(ElementType::F64, 1e300f64.to_le_bytes()).contains("1e300, is not exactly an f32"));
    assert!(problem(ElementType::F64, 0.1f64.to_le_bytes()).ends_with("`astype('float32')`"));
}

#[test]
fn errors_name_the_file_or_the_tensor() -> Result<()> {
    let (folder, device) = (tempfile::tempdir().unwrap(), Device::cpu());
    let missing = Tensor::load_npy(folder.path().join("missing.npy"), &device).unwrap_err();
    assert!(missing.to_string().contains("missing.npy"), "{missing}");
    let cut = Tensor::read_npy(&fixture!("f4.npy")[..130], &device).unwrap_err();
    assert!(cut.to_string().starts_with("truncated"), "{cut}");
    let deep = Tensor::from_array(Array::new(ElementType::U8, vec![1; 33], vec![0])?, &device).unwrap_err();
    assert_eq!(deep.to_string(), "from_array: 33 axes; the limit is 32");

    let (ids, mut file) = (Array::new(ElementType::U64, vec![], vec![0xff; 8])?, Vec::new());
    warpweft_tensor::io::safetensors::write(&mut file, &[("ids", &ids)])?;
    let wide = Tensor::read_safetensors(Cursor::new(file), &device).unwrap_err();
    assert!(wide.to_string().contains("element 0 of \"ids\""), "{wide}");
    Ok(())
}

#[test]
fn a_tensor_that_fails_leaves_no_file() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    for device in &*DEVICES {
        let good = Tensor::from_slice(&[5u32], [1], device)?;
        let bad = good.index_select(0, &good)?;
        assert!(bad.save_npy(folder.path().join("a")).is_err());
        assert!(Tensor::save_safetensors(folder.path().join("b"), [("x", &good), ("y", &bad)]).is_err());
        assert!(Tensor::write_safetensors(Vec::new(), [("x", &good), ("x", &good)]).is_err());
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    Ok(())
}
