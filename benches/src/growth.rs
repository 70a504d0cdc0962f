//! Jobs at a usual size and at ten times that, to show that time and memory grow no faster than the work.

use std::time::Instant;

use serde_json::{Value, json};
use warpweft_expr::{Axis, Evaluator, Formula, Inputs};
use warpweft_tensor::{Attention, Conv, DType, Device, Tensor, runtime::Gpu};
use warpweft_viz::{Engine, Figure, Format, Heatmap, Histogram, Line, Scatter};

use crate::{Failure, heap};

const ITEMS: usize = 1 << 22;

type Run = Box<dyn Fn() -> Result<(), Failure>>;
/// Prepares a job at so many times its usual size.
type Job = fn(&Device, usize) -> Result<Run, Failure>;

/// Each job, and by how much its least work grows.
const JOBS: &[(&str, f64, Job)] = &[
    ("`tanh(x*x + x)` on 2^22", 10.0, |on, times| of(&[ITEMS * times], on, |x| x.mul(x)?.add(x)?.tanh())),
    ("sums of the columns of 4096×1024", 10.0, |on, times| of(&[4096 * times, 1024], on, |x| x.sum(0))),
    ("softmax of 512 rows of 8192, lengthened", 10.0, |on, times| {
        of(&[512, 8192 * times], on, |x| x.softmax(1))
    }),
    ("transpose of 4096×1024", 10.0, |on, times| of(&[4096 * times, 1024], on, |x| x.t()?.contiguous())),
    ("cumsum of 2^22", 10.0, |on, times| of(&[ITEMS * times], on, |x| x.cumsum(0))),
    ("argsort of 2^22", 10.0, |on, times| of(&[ITEMS * times], on, |x| x.argsort(0, false))),
    ("index_add of 2^20 into 1000", 10.0, |on, times| {
        of(&[ITEMS / 4 * times], on, |x| {
            x.narrow(0, 0, 1000)?.index_add(0, &x.abs()?.mul(99)?.cast(DType::U32)?, x)
        })
    }),
    ("cat of 100 rows of 4096", 10.0, |on, times| {
        of(&[100 * times, 4096], on, |x| Tensor::cat(x.chunk(x.shape()[0], 0)?, 1))
    }),
    ("100 unread steps on 2^16, and their gradient", 10.0, |on, times| {
        of(&[1 << 16], on, move |x| {
            let x = x.tracked()?;
            let gradients =
                (0..100 * times).try_fold(x.clone(), |y, _| y.sin()? + &x)?.sum(..)?.backward()?;
            Ok(gradients.get(&x).unwrap_or(&x).clone())
        })
    }),
    ("4096×1024 by 1024×1024", 10.0, |on, times| {
        of(&[4096 * times, 1024], on, |x| x.matmul(&x.narrow(0, 0, 1024)?))
    }),
    ("convolution of a 64×224×224 image, heightened", 10.0, |on, times| {
        of(&[1, 64, 224 * times, 224], on, |x| {
            x.conv2d(
                &x.flatten()?.narrow(0, 0, 64 * 64 * 9)?.reshape([64, 64, 3, 3])?,
                None,
                Conv::new().padding(1),
            )
        })
    }),
    ("attention of 8 heads over 1024 tokens", 100.0, |on, times| {
        of(&[1, 8, 1024 * times, 64], on, |x| x.attention(x, x, Attention::new()))
    }),
    ("a formula of 20 terms at 2^22 points", 10.0, |on, times| formula(on, 20, ITEMS * times)),
    ("a formula of 200 terms at 2^18 points, lengthened", 10.0, |on, times| {
        formula(on, 200 * times, 1 << 18)
    }),
    ("a scatter of 2^22 points to a PNG", 10.0, |on, times| {
        plot(on, ITEMS * times, |x| Scatter::new(&x[1..], &x[..x.len() - 1]).into())
    }),
    ("a line of 2^22 likewise", 10.0, |on, times| plot(on, ITEMS * times, |x| Line::new(x).into())),
    ("a histogram of 2^22", 10.0, |on, times| plot(on, ITEMS * times, |x| Histogram::new(x).into())),
    ("a heatmap of 2048×2048", 10.0, |on, times| {
        plot(on, ITEMS * times, |x| Heatmap::new(x, x.len() / 2048, 2048).into())
    }),
];

fn of(
    shape: &[usize],
    device: &Device,
    operation: impl Fn(&Tensor) -> warpweft_tensor::Result<Tensor> + 'static,
) -> Result<Run, Failure> {
    let x = Tensor::randn(shape, device)?.eval()?;
    Ok(Box::new(move || Ok(operation(&x)?.eval().map(drop)?)))
}

/// From its text to its values.
fn formula(device: &Device, terms: usize, points: usize) -> Result<Run, Failure> {
    let text = (1..=terms).map(|term| format!("sin({term}*x)/{term}")).collect::<Vec<_>>().join(" + ");
    let (gpu, inputs) =
        (device.as_gpu().cloned(), Inputs::new().axis("x", Axis::centers(0.0..1.0, points as u64)));
    Ok(Box::new(move || Ok(Evaluator::new(&Formula::parse(&text)?, gpu.as_ref())?.run(&inputs).map(drop)?)))
}

/// From values on the host.
fn plot(device: &Device, len: usize, figure: fn(&[f32]) -> Figure<'_>) -> Result<Run, Failure> {
    let (values, engine) = (Tensor::randn([len], device)?.to_vec::<f32>()?, Engine::from(device.as_gpu()));
    Ok(Box::new(move || {
        Ok(figure(&values).gpu(engine.clone()).fallback(false).encode(Format::Png).map(drop)?)
    }))
}

/// The least seconds of a few runs, and the most memory that one took beside its inputs.
fn measure(device: &Device, job: Job, times: usize) -> Result<(f64, u64), Failure> {
    let job = job(device, times)?;
    let run = || {
        let start = Instant::now();
        job().and_then(|()| Ok(device.synchronize()?)).map(|()| start.elapsed().as_secs_f64())
    };
    device.synchronize()?;
    device.as_gpu().map(Gpu::trim).transpose()?;
    let reserved = || device.as_gpu().map(|gpu| gpu.stats().memory.peak_reserved);
    let (before, (first, on_the_heap)) = (reserved(), heap::peak_of(run));
    let bytes =
        first.map(|_| reserved().zip(before).map_or(on_the_heap, |(after, before)| after - before))?;
    let (start, mut least) = (Instant::now(), run()?);
    while start.elapsed().as_secs_f64() < 0.05 {
        least = least.min(run()?);
    }
    Ok((least, bytes))
}

/// Gives `report` a row for each job that is `wanted`, on `device` and on the CPU.
///
/// # Errors
/// Where a device fails.
pub fn growth(
    device: &Device,
    wanted: impl Fn(&str) -> bool,
    report: impl Fn(Value) -> Result<(), Failure>,
) -> Result<(), Failure> {
    for (place, &(name, work, job)) in JOBS.iter().enumerate() {
        let case = format!("growth of {name}");
        if !wanted(&case) {
            continue;
        }
        let mut row = json!({ "case": case, "place": place, "work": work });
        let gpu = device.as_gpu().map(|_| ("gpu", device.clone()));
        for (field, device) in [("cpu", Device::cpu())].into_iter().chain(gpu) {
            let [usual, large] =
                [1, 10].map(|times| measure(&device, job, times).map_err(|it| format!("{case}: {it}")));
            let (usual, large) = (usual?, large?);
            (row[field], row["seconds"]) =
                (json!({ "seconds": [usual.0, large.0], "bytes": [usual.1, large.1] }), large.0.into());
        }
        report(row)?;
    }
    Ok(())
}
