//! A small piece of each crate's work, which checks its own answer.

use std::pin::Pin;

use serde_json::Value;
use warpweft_expr::{Evaluator, Formula, Inputs, Mask, Shape, View};
use warpweft_models::{Embedder, LanguageModel, ModelFiles, llama};
use warpweft_primitives::{Add, Scan, Sort};
use warpweft_runtime::{Buffer, Error, Gpu, Kernel};
use warpweft_shader_cache::{CacheConfig, Manifest, ShaderCache, Signals, Tuning};
use warpweft_tensor::{Device, Tensor};
use warpweft_viz::Scatter;

use crate::MODELS;

/// An error of any crate.
#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) runtime: Option<Error>,
    pub(crate) message: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { message: error.to_string(), runtime: Some(error) }
    }
}

macro_rules! failures {
    ($($library:ident),*) => {$(
        impl From<$library::Error> for Failure {
            fn from(error: $library::Error) -> Self {
                Self { runtime: error.runtime().cloned(), message: error.to_string() }
            }
        }
    )*};
}
failures!(warpweft_expr, warpweft_models, warpweft_shader_cache, warpweft_tensor, warpweft_viz);

pub(crate) type Outcome = Result<(), Failure>;
pub(crate) type Work = Pin<Box<dyn Future<Output = Outcome> + Send>>;

/// It takes a number that varies its sizes and data.
pub(crate) type Workload = fn(Gpu, u32) -> Work;

/// Gives `$then!` the name of every workload.
macro_rules! with_all {
    ($then:ident!($($before:tt)*)) => {
        $then!($($before)* runtime, cache, primitives, tensors, formulas, plots, embeddings, generation);
    };
}
pub(crate) use with_all;

macro_rules! list {
    ($($name:ident),*) => {
        pub(crate) const ALL: &[Workload] = &[$(|gpu, round| Box::pin($name(gpu, round))),*];
    };
}
with_all!(list!());

/// The sizes come round again after this many rounds.
pub(crate) const CYCLE: u32 = 5;

fn length(round: u32) -> u32 {
    3000 + 1700 * (round % CYCLE)
}

const TRIPLE: &str = "
    @group(0) @binding(0) var<storage, read_write> data: array<u32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
        if id.x < arrayLength(&data) { data[id.x] *= 3u; }
    }";

async fn triple(gpu: &Gpu, wgsl: &str, round: u32) -> Outcome {
    let values = round..round + length(round);
    let data = Buffer::from_vec(values.clone().collect());
    Kernel::new_async(gpu, "triple", wgsl).await?.threads(data.len()).bind("data", &data).run()?;
    assert!(data.to_vec_async().await?.into_iter().eq(values.map(|value| 3 * value)));
    Ok(())
}

pub(crate) async fn runtime(gpu: Gpu, round: u32) -> Outcome {
    triple(&gpu, TRIPLE, round).await
}

pub(crate) async fn cache(gpu: Gpu, round: u32) -> Outcome {
    let config = CacheConfig::new().persistent(false).signals(Signals::default()).tuning(Tuning::Manual);
    // Another task may attach one first.
    let cache = config.attach_async(&gpu).await.or_else(|error| ShaderCache::of(&gpu).ok_or(error))?;
    let source = |number: u32| format!("{TRIPLE} // {number}");
    let manifest = (0..CYCLE).fold(Manifest::new(), |all, number| all.with_wgsl("triple", &source(number)));
    let progress = cache.precompile(&manifest).wait_async().await?;
    triple(&gpu, &source(round % CYCLE), round).await?;
    assert_eq!(progress.compiled, CYCLE as usize);
    Ok(())
}

pub(crate) async fn primitives(gpu: Gpu, round: u32) -> Outcome {
    let len = length(round);
    let (keys, sums) = (Buffer::from_vec((0..len).rev().collect()), Buffer::zeros(len.into())?);
    Sort::new().keys(&keys, &keys).execute(&gpu)?;
    Scan::new(Add).of(&keys, &sums).execute(&gpu)?;
    assert!(sums.to_vec_async().await?.into_iter().eq((0..len).map(|at| at * (at + 1) / 2)));
    Ok(())
}

pub(crate) async fn tensors(gpu: Gpu, round: u32) -> Outcome {
    let (device, rows) = (Device::from(gpu), length(round) as usize / 100);
    let x = Tensor::from_vec(vec![1f32; rows * 32], [rows, 32], &device)?.tracked()?;
    let loss = (x.matmul(&x.t()?)? * 0.5)?.sum(..)?;
    let gradients = loss.backward()?;
    assert_eq!(loss.to_scalar_async::<f32>().await?, (16 * rows * rows) as f32);
    assert_eq!(gradients.get(&x).unwrap().to_vec_async::<f32>().await?, vec![rows as f32; rows * 32]);
    Ok(())
}

pub(crate) async fn formulas(gpu: Gpu, round: u32) -> Outcome {
    let xs = (0..length(round)).map(|at| (at % 100) as f32);
    // A text that no earlier round had.
    let formula = Formula::parse(&format!("x^2 + {round}"))?.with_gradient(["x"])?;
    let inputs = Inputs::new().column("x", &Buffer::from_vec(xs.clone().collect()));
    let outputs = Evaluator::new(&formula, &gpu)?.run_async(&inputs).await?.into_buffer();
    let expected = xs.clone().map(|x| x * x + round as f32).chain(xs.map(|x| 2.0 * x));
    assert!(outputs.to_vec_async().await?.into_iter().eq(expected));

    let half = Shape::new(&Formula::parse("x")?, &gpu)?.render_async(&Mask::new(View::new(64, 64))).await?;
    assert_eq!(half.to_vec_async().await?.iter().sum::<f32>(), 32.0 * 64.0);
    Ok(())
}

pub(crate) async fn plots(gpu: Gpu, round: u32) -> Outcome {
    let points = Buffer::upload(&gpu, &(0..length(round)).map(|at| at as f32).collect::<Vec<_>>())?;
    let plot = Scatter::new(&points, &points).markers(false).size(160, 120).keep_grids(true).gpu(&gpu);
    let image = plot.build().render_async().await?;
    let counts = image.report().grid().unwrap().values().iter().filter(|count| !count.is_nan());
    assert_eq!(counts.sum::<f64>(), points.len() as f64);
    Ok(())
}

/// What transformers gave.
fn expected(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(format!("{MODELS}/{name}.json")).unwrap()).unwrap()
}

pub(crate) async fn embeddings(gpu: Gpu, round: u32) -> Outcome {
    let (reference, at) = (expected("tiny-bert"), (round % CYCLE % 3) as usize);
    let model =
        Embedder::load_async(&ModelFiles::folder(format!("{MODELS}/tiny-bert"))?, &gpu.into()).await?;
    let found = model.embed_async(&[reference["texts"][at].as_str().unwrap()]).await?.remove(0);
    let wanted = reference["variants"]["as_saved"]["embeddings"][at].as_array().unwrap();
    assert_eq!(found.len(), wanted.len());
    assert!(found.iter().zip(wanted).all(|(a, b)| (f64::from(*a) - b.as_f64().unwrap()).abs() < 1e-4));
    Ok(())
}

pub(crate) async fn generation(gpu: Gpu, _round: u32) -> Outcome {
    let (reference, files) = (&expected("language")["raw"], ModelFiles::folder(format!("{MODELS}/llama"))?);
    let model = LanguageModel::load_async(&files, &gpu.into(), &llama::Options::new()).await?;
    let mut conversation = model.conversation()?.max_tokens(4);
    let prompt: Vec<u32> = serde_json::from_value(reference["prompt"].clone()).unwrap();
    let mut reply = conversation.complete(&model.tokenizer().decode(&prompt)?)?;
    for wanted in &reference["tokens"].as_array().unwrap()[..4] {
        assert_eq!(*wanted, reply.next_async().await.unwrap()?.id);
    }
    Ok(())
}
