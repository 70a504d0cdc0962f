//! Times one benchmark case on candle's CPU back end and prints the result as a JSON line.
//!
//! `peer-candle --list` names the cases and `peer-candle CASE` runs one.

use std::error::Error;
use std::time::Instant;

use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{D, DType, Device::Cpu, Module, Shape, Tensor};
use candle_nn::ops::{layer_norm, softmax_last_dim};
use candle_nn::{LayerNorm, Linear};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Computed = candle_core::Result<Tensor>;
/// The operation, and what the same gives in f64.
type Case = (Box<dyn Fn() -> Computed>, Tensor);

const MATRIX: (usize, usize) = (4096, 4096);
const IMAGES: (usize, usize, usize, usize) = (8, 128, 56, 56);
const SAMPLES: usize = 5;
const MAX_REPETITIONS: usize = 50;
const WARM_UP_SECONDS: f64 = 0.4;
const SAMPLE_SECONDS: f64 = 0.5;

const CASES: &[(&str, fn() -> Result<Case>)] = &[
    ("cpu_add", || case([normal(MATRIX)?, normal(MATRIX)?], |[x, y]| x + y)),
    ("cpu_fused_chain", || {
        case([normal(MATRIX)?, normal(MATRIX)?], |[x, y]| (((x * y)? + x)?.tanh()? * y)? + 1.0)
    }),
    ("cpu_gelu", || case([normal(MATRIX)?], |[x]| x.gelu())),
    ("cpu_sum", || case([normal(MATRIX)?.abs()?], |[x]| x.sum_all())),
    ("cpu_sum_rows", || case([normal(MATRIX)?.abs()?], |[x]| x.sum(1))),
    ("cpu_sum_columns", || case([normal(MATRIX)?.abs()?], |[x]| x.sum(0))),
    ("cpu_softmax", || case([normal(MATRIX)?], |[x]| softmax_last_dim(x))),
    ("cpu_layer_norm", || {
        case([normal(MATRIX)?, normal(MATRIX.1)?, normal(MATRIX.1)?], |[x, weight, bias]| {
            normalized(x, weight, bias)
        })
    }),
    ("cpu_transpose", || case([normal(MATRIX)?], |[x]| x.t()?.contiguous())),
    ("cpu_argmax_rows", || case([normal(MATRIX)?], |[x]| x.argmax(1))),
    ("cpu_argsort_rows", || case([normal(MATRIX)?], |[x]| Ok(x.sort_last_dim(true)?.0))),
    ("cpu_index_add", || {
        let indices = Tensor::rand(0f32, 32767.0, 1 << 16, &Cpu)?.to_dtype(DType::U32)?;
        case([normal((1 << 15, 512))?, normal((1 << 16, 512))?], move |[table, rows]| {
            table.index_add(&indices, rows, 0)
        })
    }),
    ("cpu_small_ops", || {
        // A reflection, so that the values neither overflow nor vanish.
        let v = normal((64, 1))?;
        let outer = (v.matmul(&v.t()?)? * 2.0)?.broadcast_div(&v.sqr()?.sum_all()?)?;
        let factor = (Tensor::eye(64, DType::F32, &Cpu)? - outer)?.roll(1, 0)?;
        case([normal((64, 64))?, factor], |[x, factor]| {
            (0..1000).try_fold(x.clone(), |x, _| x.matmul(factor))
        })
    }),
    ("cpu_small_adds", || case([normal(256)?], |[x]| (0..1000).try_fold(x.clone(), |sum, _| sum + x))),
    ("cpu_gemm_f32", || product(normal((2048, 2048))?, normal((2048, 2048))?)),
    ("cpu_gemm_f16", || {
        product(normal((2048, 2048))?.to_dtype(DType::F16)?, normal((2048, 2048))?.to_dtype(DType::F16)?)
    }),
    ("cpu_gemm_batched", || product(normal((768, 128, 64))?, normal((768, 64, 128))?)),
    ("cpu_gemv_f32", || product(normal((1, 4096))?, normal((14336, 4096))?.t()?)),
    ("cpu_gemv_q4", quantized),
    ("cpu_conv_f32", || case([normal(IMAGES)?, normal((128, 128, 3, 3))?], |[x, w]| x.conv2d(w, 1, 1, 1, 1))),
    ("cpu_conv_depthwise", || {
        case([normal(IMAGES)?, normal((128, 1, 3, 3))?], |[x, w]| x.conv2d(w, 1, 1, 1, 128))
    }),
    // Its pooling takes no padding; repeating the edges gives the same result.
    ("cpu_max_pool", || {
        let padded = normal(IMAGES)?.pad_with_same(2, 1, 1)?.pad_with_same(3, 1, 1)?;
        case([padded], |[x]| x.max_pool2d_with_stride(3, 2))
    }),
    ("cpu_minilm", minilm),
];

fn main() -> Result<()> {
    let name = std::env::args().nth(1).ok_or("usage: peer-candle --list | CASE")?;
    if name == "--list" {
        CASES.iter().for_each(|(name, _)| println!("{name}"));
        return Ok(());
    }
    let (run, expected) = CASES.iter().find(|case| case.0 == name).ok_or("there is no such case")?.1()?;
    let largest = |x: &Tensor| x.abs()?.flatten_all()?.max(0)?.to_scalar::<f64>();
    let expected = expected.to_dtype(DType::F64)?;
    let error = largest(&(run()?.to_dtype(DType::F64)? - &expected)?)? / largest(&expected)?;
    // Loose enough for any rounding that candle chooses: the figure is reported beside the time.
    if error.is_nan() || error > 0.05 {
        return Err(format!("wrong output: relative error {error:e}").into());
    }

    let sample = |repetitions: usize| -> Result<f64> {
        let start = Instant::now();
        (0..repetitions).try_for_each(|_| run().map(drop))?;
        Ok(start.elapsed().as_secs_f64() / repetitions as f64)
    };
    let (warming, mut estimate) = (Instant::now(), sample(3)?);
    while warming.elapsed().as_secs_f64() < WARM_UP_SECONDS {
        estimate = sample(3)?;
    }
    let repetitions = ((SAMPLE_SECONDS / estimate) as usize).clamp(1, MAX_REPETITIONS);
    let mut times = (0..SAMPLES).map(|_| sample(repetitions)).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    let seconds = times[SAMPLES / 2];
    println!(
        r#"{{"case": "{name}", "impl": "candle", "seconds": {seconds:e}, "error": {error:e}, "repetitions": {repetitions}, "version": "0.11"}}"#
    );
    Ok(())
}

fn normal(shape: impl Into<Shape>) -> Computed {
    Tensor::randn(0f32, 1.0, shape, &Cpu)
}

fn case<const N: usize>(
    inputs: [Tensor; N],
    operation: impl Fn(&[Tensor; N]) -> Computed + 'static,
) -> Result<Case> {
    let mut wide = inputs.clone();
    for input in &mut wide {
        *input = input.to_dtype(DType::F64)?;
    }
    let expected = operation(&wide)?;
    Ok((Box::new(move || operation(&inputs)), expected))
}

fn product(a: Tensor, b: Tensor) -> Result<Case> {
    case([a, b], |[a, b]| a.matmul(b))
}

/// The fused kernel, which takes no f64.
fn normalized(x: &Tensor, weight: &Tensor, bias: &Tensor) -> Computed {
    match x.dtype() {
        DType::F64 => candle_nn::ops::layer_norm_slow(x, weight, bias, 1e-5),
        _ => layer_norm(x, weight, bias, 1e-5),
    }
}

fn quantized() -> Result<Case> {
    let (x, weights) = (normal((1, 4096))?, normal((14336, 4096))?);
    let blocks = || QTensor::quantize(&weights, GgmlDType::Q4_0);
    let expected = x.to_dtype(DType::F64)?.matmul(&blocks()?.dequantize(&Cpu)?.to_dtype(DType::F64)?.t()?)?;
    let matrices =
        (0..8).map(|_| QMatMul::from_qtensor(blocks()?)).collect::<candle_core::Result<Vec<_>>>()?;
    Ok((Box::new(move || matrices.iter().try_fold(x.clone(), |_, matrix| matrix.forward(&x))), expected))
}

/// The six layers of all-MiniLM-L6-v2's shape on 128 tokens, from candle's own layers and fused kernels.
fn minilm() -> Result<Case> {
    const SIZES: [(usize, usize); 6] =
        [(384, 384), (384, 384), (384, 384), (384, 384), (1536, 384), (384, 1536)];
    let mut inputs = vec![normal((1, 128, 384))?, normal(384)?];
    for size in SIZES.repeat(6) {
        inputs.extend([(normal(size)? * 0.05)?, (normal(size.0)? * 0.05)?]);
    }
    let inputs: [Tensor; 74] = inputs.try_into().map_err(|_| "there are 74")?;
    case(inputs, |[x, gain, layers @ ..]| {
        let norm = |x: Tensor| match x.dtype() {
            DType::F64 => normalized(&x, gain, gain),
            _ => LayerNorm::new(gain.clone(), gain.clone(), 1e-5).forward(&x),
        };
        layers.chunks(12).try_fold(x.clone(), |x, layer| {
            let linear = |at: usize, x: &Tensor| {
                Linear::new(layer[2 * at].clone(), Some(layer[2 * at + 1].clone())).forward(x)
            };
            let heads = |at| linear(at, &x)?.reshape((1, 128, 12, 32))?.transpose(1, 2)?.contiguous();
            let weights = softmax_last_dim(&(heads(0)?.matmul(&heads(1)?.t()?)? / 32f64.sqrt())?)?;
            let mixed = weights.matmul(&heads(2)?)?.transpose(1, 2)?.contiguous()?.flatten_from(D::Minus2)?;
            let x = norm((linear(3, &mixed)? + &x)?)?;
            norm((linear(5, &linear(4, &x)?.gelu_erf()?)? + &x)?)
        })
    })
}
