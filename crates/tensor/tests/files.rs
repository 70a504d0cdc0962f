//! Array files, on the CPU and on adapter 0. NumPy and the safetensors library wrote the fixtures.
#![cfg(all(feature = "npz", feature = "safetensors", not(target_family = "wasm")))]

use std::{fs, io::Cursor, sync::LazyLock};

use warpweft_tensor::{
    DType, Device, Result, Tensor, bf16,
    io::{Array, ElementType},
    runtime::{GpuConfig, Profile},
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
    types!("b1" Bool, "u4" U32, "i4" I32, "f2" F16, "f4" F32, "u1" U8, "i8" I64, "f8" F64, "u2" U32, "u8" I64, "i1" I32, "i2" I32)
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
        assert_counts(&tensors["bf16"], DType::BF16, device);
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
        for (code, file, dtype) in &types()[..8] {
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
        assert_eq!(
            vector(ElementType::BF16, &[[0x49, 0xc0]], device)?.to_vec::<bf16>()?[0].to_f32(),
            -3.140625
        );
        let ends = [i64::MIN, i64::MAX].map(i64::to_le_bytes);
        assert_eq!(vector(ElementType::I64, &ends, device)?.to_vec::<i64>()?, [i64::MIN, i64::MAX]);
        let special = [f64::NEG_INFINITY, -0.0, f64::NAN, 1e300].map(f64::to_le_bytes);
        let special = vector(ElementType::F64, &special, device)?.to_vec::<f64>()?;
        assert_eq!(format!("{special:?}"), "[-inf, -0.0, NaN, 1e300]");
    }
    Ok(())
}

#[test]
fn nothing_is_narrowed() -> Result<()> {
    let wide = vector(ElementType::U64, &[[0; 8], [0xff; 8]], &Device::cpu()).unwrap_err();
    assert_eq!(
        wide.to_string(),
        "from_array: tensors have no u64, and element 1 of the array, 18446744073709551615, does not fit i64"
    );
    let narrow = GpuConfig::new().adapter(0).profile(Profile::Baseline).open()?.into();
    let refused = Tensor::read_npy(fixture!("f8.npy"), &narrow).unwrap_err().to_string();
    assert!(refused.starts_with("read_npy") && refused.contains("f64"), "{refused}");
    Ok(())
}

#[test]
fn archives_of_numpy() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.npz");
    for device in &*DEVICES {
        for file in [fixture!("plain.npz"), fixture!("compressed.npz")] {
            Tensor::save_npz(&path, &Tensor::read_npz(Cursor::new(file), device)?)?;
            let tensors = Tensor::load_npz(&path, device)?;
            assert_counts(&tensors["layer/weight"], DType::F16, device);
            assert_eq!(tensors["arr_0"].to_scalar::<f32>()?, 2.5);
            assert_eq!(tensors["turned"].shape(), [2, 3, 4]);
            assert_eq!(tensors["turned"].to_vec::<i32>()?, (0..24).collect::<Vec<_>>());
        }
        let lying = Tensor::read_npz(Cursor::new(fixture!("lying.npz")), device).unwrap_err();
        assert!(lying.to_string().contains("huge"), "{lying}");
    }
    Ok(())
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
