//! The cases of convolution, pooling, indexing and ordering, through tensors.

use warpweft_tensor::{Conv, DType, Device, Pool, Result, Tensor};

use crate::{Case, Failure, case::values, memory_bound::matrix};

const PLANES: usize = 128;
const SIDE: usize = 56;
const PIXELS: usize = SIDE * SIDE;

fn images(device: &Device) -> [usize; 4] {
    [if device.as_gpu().is_some() { 32 } else { 8 }, PLANES, SIDE, SIDE]
}

fn normal(shape: &[usize], dtype: DType, device: &Device) -> Result<Tensor> {
    Tensor::randn(shape, device)?.cast(dtype)?.eval()
}

/// The value at `tap` of the 3 by 3 window about `[row, column]` of `plane`, unless that is padding.
fn tap_of(x: &[f32], plane: usize, [row, column]: [usize; 2], tap: usize) -> Option<f64> {
    let [row, column] = [row + tap / 3, column + tap % 3].map(|at| at.checked_sub(1).filter(|&at| at < SIDE));
    Some(x[plane * PIXELS + row? * SIDE + column?].into())
}

/// 3 by 3 filters with padding 1, each of `channels` planes: all of them, or one.
pub(crate) fn convolution(device: &Device, dtype: DType, channels: usize) -> Result<Case, Failure> {
    let x = normal(&images(device), dtype, device)?;
    let w = normal(&[PLANES, channels, 3, 3], dtype, device)?;
    let (images, weights, settings) =
        (values(&x)?, values(&w)?, Conv::new().padding(1).groups(PLANES / channels));
    let expected = move |i: usize| {
        let (first, weights) =
            (i / PIXELS / channels * channels, &weights[i / PIXELS % PLANES * channels * 9..]);
        let term = |k: usize| {
            Some(tap_of(&images, first + k / 9, [i / SIDE % SIDE, i % SIDE], k % 9)? * f64::from(weights[k]))
        };
        (0..channels * 9).filter_map(term).sum()
    };
    Ok(Case::new(move || x.conv2d(&w, None, settings), expected).tolerance(if dtype == DType::F16 {
        2e-3
    } else {
        1e-4
    }))
}

/// The gradient of that convolution's weights.
pub(crate) fn weight_gradient(device: &Device) -> Result<Case, Failure> {
    let [x, g] = [(); 2].map(|()| normal(&images(device), DType::F32, device));
    let (x, g, w) = (x?, g?, normal(&[PLANES, PLANES, 3, 3], DType::F32, device)?.tracked()?);
    let (images, gradient, y) = (values(&x)?, values(&g)?, x.conv2d(&w, None, Conv::new().padding(1))?);
    let expected = move |i: usize| {
        let term = |k: usize| {
            let (image, pixel) = (k / PIXELS * PLANES, k % PIXELS);
            let value = tap_of(&images, image + i / 9 % PLANES, [pixel / SIDE, pixel % SIDE], i % 9)?;
            Some(value * f64::from(gradient[(image + i / 9 / PLANES) * PIXELS + pixel]))
        };
        (0..images.len() / PLANES).filter_map(term).sum()
    };
    Ok(Case::new(
        move || Ok::<_, Failure>(y.backward_from(&g)?.get(&w).ok_or("there is no gradient")?.clone()),
        expected,
    ))
}

pub(crate) fn max_pool(device: &Device) -> Result<Case, Failure> {
    let x = normal(&images(device), DType::F32, device)?;
    let (images, side) = (values(&x)?, SIDE / 2);
    let expected = move |i: usize| {
        let taps = (0..9)
            .filter_map(|tap| tap_of(&images, i / side / side, [i / side % side * 2, i % side * 2], tap));
        taps.fold(f64::MIN, f64::max)
    };
    Ok(Case::new(move || x.max_pool2d(Pool::new(3).stride(2).padding(1)), expected))
}

/// A stable sort of each row of the matrix, or of all of it, which gives both values and indices.
pub(crate) fn argsort(device: &Device, by_rows: bool) -> Result<Case, Failure> {
    let [rows, len] = matrix(device);
    let [rows, len] = if by_rows { [rows, len] } else { [1, rows * len] };
    let x = normal(&[rows, len], DType::F32, device)?;
    let sorted =
        move |x: &Tensor| x.sort(1, false).and_then(|(values, places)| Ok((values.eval()?, places.eval()?)));
    let checked = x.clone();
    // The share of results that are not their index's value, or do not follow the one before.
    let error = move || {
        let ((found, places), given) = (sorted(&checked)?, values(&checked)?);
        let (found, places) = (values(&found)?, places.to_vec::<u32>()?);
        let is_right = |at: usize| {
            let follows = at.is_multiple_of(len) || (found[at - 1], places[at - 1]) < (found[at], places[at]);
            follows && given.get(at / len * len + places[at] as usize) == Some(&found[at])
        };
        Ok((0..found.len()).filter(|&at| !is_right(at)).count() as f64 / found.len() as f64)
    };
    Ok(Case::custom(device, move || Ok(sorted(&x).map(drop)?), error).tolerance(0.0))
}

pub(crate) fn argmax(device: &Device) -> Result<Case, Failure> {
    let x = normal(&matrix(device), DType::F32, device)?;
    let rows = values(&x)?;
    let expected = move |row: usize| {
        (0..4096).rev().max_by(|a, b| rows[row * 4096 + a].total_cmp(&rows[row * 4096 + b])).unwrap_or(0)
            as f64
    };
    Ok(Case::new(move || x.argmax(1), expected).tolerance(0.0))
}

/// The gradient of an embedding: 65,536 rows of 512 added into 32,768.
pub(crate) fn index_add(device: &Device) -> Result<Case, Failure> {
    const WIDTH: usize = 512;
    let (table, rows) =
        (normal(&[1 << 15, WIDTH], DType::F32, device)?, normal(&[1 << 16, WIDTH], DType::F32, device)?);
    let indices = (Tensor::rand([1 << 16], device)? * (1 << 15))?.cast(DType::U32)?.eval()?;
    let (base, added, picks) = (values(&table)?, values(&rows)?, indices.to_vec::<u32>()?);
    let expected = move |i: usize| {
        let own = picks
            .iter()
            .zip(added[i % WIDTH..].iter().step_by(WIDTH))
            .filter(|(pick, _)| **pick as usize == i / WIDTH);
        own.fold(f64::from(base[i]), |sum, (_, &value)| sum + f64::from(value))
    };
    Ok(Case::new(move || table.index_add(0, &indices, &rows), expected))
}
