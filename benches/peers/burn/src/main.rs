//! Times one benchmark case on Burn and prints the result as a JSON line.
//!
//! `peer-burn --list` names the cases and `peer-burn CASE` runs one: a case has a process to itself,
//! so that one which loses the device spares the others. `--small` after the name shrinks the case
//! enough to check this program on a software driver.

use std::error::Error;
use std::time::Instant;

use burn::tensor::activation::softmax;
use burn::tensor::module::{attention, conv2d};
use burn::tensor::ops::ConvOptions;
use burn::tensor::{DType, Device, DeviceKind, Distribution, Tensor};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CASES: [&str; 8] =
    ["gemm_f32", "gemm_f16", "conv_f32", "conv_f16", "attention_f32", "attention_f16", "sum", "softmax"];
const IMPLEMENTATION: &str = if cfg!(feature = "spirv") { "burn_spirv" } else { "burn_wgsl" };
const NORMAL: Distribution = Distribution::Normal(0.0, 1.0);

const SAMPLES: usize = 5;
const MAX_REPETITIONS: usize = 50;
/// Long cases get fewer repetitions, so that a sample takes about this long at most.
const WARM_UP_SECONDS: f64 = 0.4;
const SAMPLE_SECONDS: f64 = 0.5;

struct Measurement {
    seconds: f64,
    repetitions: usize,
    error: f64,
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (case, side) = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--list"] => {
            println!("{}", CASES.join("\n"));
            return Ok(());
        }
        [case] => (case, 4096),
        [case, "--small"] => (case, 128),
        _ => return Err("usage: peer-burn --list | CASE [--small]".into()),
    };
    let Measurement { seconds, repetitions, error } = match case {
        "gemm_f32" => gemm(&open(), side, DType::F32)?,
        "gemm_f16" => gemm(&open(), side, DType::F16)?,
        "conv_f32" => convolution(&open(), side / 32, DType::F32)?,
        "conv_f16" => convolution(&open(), side / 32, DType::F16)?,
        "attention_f32" => attend(&open(), side / 2, DType::F32)?,
        "attention_f16" => attend(&open(), side / 2, DType::F16)?,
        "sum" => sum(&open(), 4 * side * side)?,
        "softmax" => row_softmax(&open(), 4 * side, side)?,
        _ => return Err(format!("no case is named {case}; the cases are {}", CASES.join(", ")).into()),
    };
    println!(
        r#"{{"case": "{case}", "impl": "{IMPLEMENTATION}", "seconds": {seconds:e}, "error": {error:e}, "repetitions": {repetitions}, "version": "0.22"}}"#
    );
    Ok(())
}

fn open() -> Device {
    #[cfg(feature = "spirv")]
    let device = Device::vulkan(DeviceKind::DefaultDevice);
    #[cfg(not(feature = "spirv"))]
    let device = Device::wgpu(DeviceKind::DefaultDevice);
    device.seed(0);
    device
}

fn gemm(device: &Device, side: usize, dtype: DType) -> Result<Measurement> {
    let operand = || Tensor::<2>::random([side, side], NORMAL, (device, dtype));
    let (a, b) = (operand(), operand());
    let (host_a, host_b) = (read(a.clone())?, read(b.clone())?);
    // One entry of every row and, 61 being odd, of every column: the whole product is slow on the host.
    let expected = (0..side).map(|row| {
        let column = row * 61 % side;
        let term = |k| f64::from(host_a[row * side + k]) * f64::from(host_b[k * side + column]);
        (row * side + column, (0..side).map(term).sum())
    });
    measure(device, || a.clone().matmul(b.clone()), expected)
}

fn convolution(device: &Device, planes: usize, dtype: DType) -> Result<Measurement> {
    const SIDE: usize = 56;
    let x = Tensor::<4>::random([32, planes, SIDE, SIDE], NORMAL, (device, dtype));
    let weights = Tensor::<4>::random([planes, planes, 3, 3], NORMAL, (device, dtype));
    let (host_x, host_weights) = (read(x.clone())?, read(weights.clone())?);
    let expected = (0..host_x.len()).step_by(9973).map(|index| {
        let (plane, row, column) = (index / SIDE / SIDE, index / SIDE % SIDE, index % SIDE);
        let term = |k: usize| {
            let [y, x] =
                [row + k / 3 % 3, column + k % 3].map(|at| at.checked_sub(1).filter(|&at| at < SIDE));
            let value = host_x[((plane / planes * planes + k / 9) * SIDE + y?) * SIDE + x?];
            Some(f64::from(value) * f64::from(host_weights[plane % planes * planes * 9 + k]))
        };
        (index, (0..planes * 9).filter_map(term).sum())
    });
    let options = || ConvOptions::new([1, 1], [1, 1], [1, 1], 1);
    measure(device, || conv2d(x.clone(), weights.clone(), None, options()), expected)
}

fn attend(device: &Device, tokens: usize, dtype: DType) -> Result<Measurement> {
    const WIDTH: usize = 64;
    let [q, k, v] = [(); 3].map(|()| Tensor::<4>::random([4, 16, tokens, WIDTH], NORMAL, (device, dtype)));
    let (queries, keys, values) = (read(q.clone())?, read(k.clone())?, read(v.clone())?);
    let expected = (0..queries.len()).step_by(32_771).map(|index| {
        let (query, first) = (&queries[index / WIDTH * WIDTH..], index / WIDTH / tokens * tokens);
        let (mut sum, mut total) = (0.0, 0.0);
        for row in (first..first + tokens).map(|key| key * WIDTH) {
            let dot: f64 = (0..WIDTH).map(|at| f64::from(query[at]) * f64::from(keys[row + at])).sum();
            let weight = (dot / (WIDTH as f64).sqrt()).exp();
            (sum, total) = (sum + weight * f64::from(values[row + index % WIDTH]), total + weight);
        }
        (index, sum / total)
    });
    measure(device, || attention(q.clone(), k.clone(), v.clone(), None, None, Default::default()), expected)
}

fn sum(device: &Device, length: usize) -> Result<Measurement> {
    let x = Tensor::<1>::random([length], Distribution::Uniform(0.0, 1.0), device);
    let total = read(x.clone())?.into_iter().map(f64::from).sum();
    measure(device, || x.clone().sum(), [(0, total)])
}

fn row_softmax(device: &Device, rows: usize, columns: usize) -> Result<Measurement> {
    let x = Tensor::<2>::random([rows, columns], NORMAL, device);
    let host = read(x.clone())?;
    let exp = |index: usize| f64::from(host[index]).exp();
    let expected = (0..rows).step_by(61).flat_map(|row| {
        let indices = row * columns..(row + 1) * columns;
        let total: f64 = indices.clone().map(exp).sum();
        indices.map(move |index| (index, exp(index) / total))
    });
    measure(device, || softmax(x.clone(), 1), expected)
}

/// Checks `operation` against the `expected` pairs of index and value, then times it.
fn measure<const D: usize>(
    device: &Device,
    operation: impl Fn() -> Tensor<D>,
    expected: impl IntoIterator<Item = (usize, f64)>,
) -> Result<Measurement> {
    let sample = |repetitions: usize| -> Result<f64> {
        let start = Instant::now();
        for _ in 0..repetitions {
            let output = operation();
            // Flushing while the output is alive keeps fusion from dropping or merging repetitions.
            device.flush()?;
            drop(output);
        }
        device.sync()?;
        Ok(start.elapsed().as_secs_f64() / repetitions as f64)
    };

    // The first run tunes and compiles, so the one that is checked uses the kernel that is timed.
    sample(1)?;
    let error = relative_error(&read(operation())?, expected)?;
    let warming = Instant::now();
    while warming.elapsed().as_secs_f64() < WARM_UP_SECONDS {
        sample(3)?;
    }
    let repetitions = ((SAMPLE_SECONDS / sample(3)?) as usize).clamp(1, MAX_REPETITIONS);
    let mut times = (0..SAMPLES).map(|_| sample(repetitions)).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(Measurement { seconds: times[SAMPLES / 2], repetitions, error })
}

/// The largest difference over the largest expected magnitude.
fn relative_error(actual: &[f32], expected: impl IntoIterator<Item = (usize, f64)>) -> Result<f64> {
    // Loose enough for any rounding that Burn chooses: the figure is reported beside the time.
    const TOLERANCE: f64 = 0.05;
    if !actual.iter().all(|value| value.is_finite()) {
        return Err("the output is not finite".into());
    }
    let (mut difference, mut scale) = (0.0_f64, 0.0_f64);
    for (index, value) in expected {
        difference = difference.max((f64::from(actual[index]) - value).abs());
        scale = scale.max(value.abs());
    }
    let error = difference / scale;
    if error <= TOLERANCE { Ok(error) } else { Err(format!("wrong output: relative error {error:e}").into()) }
}

fn read<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>> {
    Ok(tensor.try_into_vec_as::<f32>()?)
}
