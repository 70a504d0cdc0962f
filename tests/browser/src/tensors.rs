//! Tensors against plain maths. The native suite is the thorough one; this reaches each kernel once.

use warpweft_tensor::{Conv, DType, Device, Pool, Result, Sgd, Tensor, f16};

async fn read(tensor: &Tensor) -> Result<Vec<f64>> {
    Ok(tensor.cast(DType::F32)?.to_vec_async::<f32>().await?.into_iter().map(f64::from).collect())
}

#[track_caller]
fn assert_close(got: &[f64], wanted: impl IntoIterator<Item = f64>, tolerance: f64) {
    let wanted: Vec<_> = wanted.into_iter().collect();
    assert_eq!(got.len(), wanted.len());
    for (at, (got, wanted)) in got.iter().zip(wanted).enumerate() {
        assert!((got - wanted).abs() <= tolerance, "[{at}] is {got}, not {wanted}");
    }
}

/// Each row of `a` by each row of `b`.
fn dots(a: &[f64], b: &[f64], len: usize) -> Vec<f64> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum();
    a.chunks(len).flat_map(|a| b.chunks(len).map(move |b| dot(a, b))).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub(crate) async fn randn_and_matmul(device: &Device) -> Result<()> {
    let seeded = device.with_seed(1);
    let (a, b) = (Tensor::randn([67, 96], &seeded)?, Tensor::randn([40, 96], &seeded)?);
    let product = a.matmul(&b.t()?)?.add(0.5)?.relu()?;
    let (got, a, b) = (read(&product).await?, read(&a).await?, read(&b).await?);
    assert_close(&got, dots(&a, &b, 96).into_iter().map(|sum| (sum + 0.5).max(0.0)), 1e-4);

    assert_close(&[mean(&a), dots(&a, &a, a.len())[0] / a.len() as f64], [0.0, 1.0], 0.07);
    assert_close(&a, read(&Tensor::randn([67, 96], &Device::cpu().with_seed(1))?).await?, 1e-5);
    Ok(())
}

pub(crate) async fn rows_and_reductions(device: &Device) -> Result<()> {
    for len in [7, 384] {
        let x = Tensor::randn([5, len], &device.with_seed(2))?;
        let values = read(&x).await?;
        let softmax = values.chunks(len).flat_map(|row| {
            let sum: f64 = row.iter().map(|x| x.exp()).sum();
            row.iter().map(move |x| x.exp() / sum)
        });
        assert_close(&read(&x.softmax(-1)?).await?, softmax, 1e-6);
        let normed = values.chunks(len).flat_map(|row| {
            let (centre, squares) = (mean(row), dots(row, row, len)[0] / len as f64);
            row.iter().map(move |x| (x - centre) / (squares - centre * centre + 1e-5).sqrt())
        });
        assert_close(&read(&x.layer_norm(None, None, 1e-5)?).await?, normed, 1e-5);
        assert_close(&read(&x.mean(1)?).await?, values.chunks(len).map(mean), 1e-6);
        let peaks = (0..len).map(|at| values[at..].iter().step_by(len).fold(f64::MIN, |a, &b| a.max(b)));
        assert_close(&read(&x.max(0)?).await?, peaks, 0.0);
    }
    let count = Tensor::arange(0u32, 80_000, 1, device)?;
    assert_eq!(count.sum(0)?.to_scalar_async::<u32>().await?, 40_000 * 79_999);
    Ok(())
}

pub(crate) async fn halves_and_bools(device: &Device) -> Result<()> {
    let values = [0.1f32, -2049.0, 65520.0, 6e-8, 3.0];
    let halves = Tensor::from_slice(&values, [5], device)?.cast(DType::F16)?;
    assert_eq!(halves.to_vec_async::<f16>().await?, values.map(f16::from_f32));
    let positive = halves.gt(0.0)?;
    assert_eq!(positive.to_vec_async::<bool>().await?, [true, false, true, true, true]);
    assert_eq!(positive.narrow(0, 1, 3)?.sum(0)?.to_scalar_async::<i64>().await?, 2);

    let a = Tensor::randn([9, 13], &device.with_seed(3))?.cast(DType::F16)?;
    let (got, a) = (read(&a.matmul(&a.t()?)?).await?, read(&a).await?);
    assert_close(&got, dots(&a, &a, 13), 0.02);
    Ok(())
}

/// Browsers refuse NaN and infinity as constants, and their compilers may assume them away.
pub(crate) async fn special_values(device: &Device) -> Result<()> {
    let mask = Tensor::from_slice(&[true, false], [2], device)?;
    for scalar in [f32::MIN, f32::INFINITY, f32::NEG_INFINITY, f32::NAN] {
        for tensor in [mask.where_cond(scalar, 1.0)?, Tensor::full([2], scalar, device)?] {
            assert_eq!(tensor.to_vec_async::<f32>().await?[0].to_bits(), scalar.to_bits());
        }
    }
    let x = Tensor::from_slice(&[-2.0, f32::NAN, 1000.0], [3], device)?;
    assert!(x.max(0)?.to_scalar_async::<f32>().await?.is_nan());
    assert_eq!(x.log()?.is_nan()?.to_vec_async::<bool>().await?, [true, true, false]);
    assert_eq!(x.pow(3)?.to_vec_async::<f32>().await?[0], -8.0);
    assert_eq!(x.tanh()?.to_vec_async::<f32>().await?[2], 1.0);
    Ok(())
}

pub(crate) async fn a_bad_index(device: &Device) -> Result<()> {
    let table = Tensor::from_slice(&[10, 20, 30], [3], device)?;
    let [bad, good] =
        [3u32, 2].map(|index| table.index_select(0, &Tensor::from_slice(&[index], [1], device)?));
    let (bad, good) = (bad?.add(1)?, good?.add(1)?);
    // On a GPU this puts both into one batch.
    assert_eq!(bad.eval().is_ok(), device.as_gpu().is_some());
    assert_eq!(good.to_vec_async::<i32>().await?, [31]);
    let error = bad.to_vec_async::<i32>().await.expect_err("the index is out of range").to_string();
    assert!(error.contains("index 3 is out of range"), "{error}");
    assert_eq!(good.neg()?.to_vec_async::<i32>().await?, [-31]);
    Ok(())
}

pub(crate) async fn to_device(device: &Device) -> Result<()> {
    let other = if device.as_gpu().is_some() { Device::cpu() } else { crate::gpu().await? };
    let moved = Tensor::from_slice(&[1, 2, 3, 4], [2, 2], device)?.t()?.to_device_async(&other).await?;
    moved.synchronize_async().await?;
    assert_eq!((moved.device(), moved.to_vec_async::<i32>().await?), (&other, vec![1, 3, 2, 4]));
    Ok(())
}

pub(crate) async fn a_training_step(device: &Device) -> Result<()> {
    let x = Tensor::arange(0f32, 8.0, 1.0, device)?.reshape([1, 2, 4])?.tracked()?;
    let mut w = Tensor::from_slice(&[1f32, 2.0, 3.0, 4.0], [1, 2, 2], device)?.tracked()?;
    // The windows give 34, 44 and 54, and the pool keeps the last two.
    let pooled = x.conv1d(&w, None, Conv::new())?.max_pool1d(Pool::new(2).stride(1))?;
    assert_eq!(pooled.to_vec_async::<f32>().await?, [44.0, 54.0]);
    let gradients = pooled.sum(..)?.backward()?;
    let of_x = gradients.get(&x).expect("it is tracked");
    assert_eq!(of_x.to_vec_async::<f32>().await?, [0.0, 1.0, 3.0, 2.0, 0.0, 3.0, 7.0, 4.0]);
    Sgd::new(1.0).step([&mut w], &gradients)?;
    assert_eq!(w.to_vec_async::<f32>().await?, [-2.0, -3.0, -8.0, -9.0]);
    Ok(())
}

pub(crate) async fn longs_bytes_and_orders(device: &Device) -> Result<()> {
    let longs = Tensor::from_slice(&[3i64 << 40, -7, 0], [3], device)?;
    let (sorted, places) = longs.floor_div(2)?.sort(0, false)?;
    assert_eq!(sorted.cumsum(0)?.to_vec_async::<i64>().await?, [-4, -4, (3 << 39) - 4]);
    let bytes = Tensor::cat([places.cast(DType::U8)?, Tensor::full([2], 255u8, device)?], 0)?;
    assert_eq!((bytes + 1)?.to_vec_async::<u8>().await?, [2, 3, 1, 0, 0]);
    assert_eq!(
        longs.cast(DType::BF16)?.eval_async().await?.nonzero_async().await?.to_vec_async::<u32>().await?,
        [0, 1]
    );
    assert_eq!(longs.cast(DType::F64).is_ok(), device.as_gpu().is_none());
    Ok(())
}
