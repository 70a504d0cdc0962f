//! Operations on awkward shapes beside a well-shaped neighbour, to find where speed falls off a cliff.
//!
//! The CPU back end is the reference. It is timed too where there is no GPU.

mod shapes;

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use warpweft_tensor::{DType, Device, Result, Tensor};

use crate::{
    Failure,
    case::{WARM_UP, relative_error, spread, values},
};

/// The most elements of an input: one binding of the baseline profile, and well past a GPU's cache.
const LARGEST: usize = 1 << 25;

const SAMPLE: Duration = Duration::from_millis(12);
const SAMPLES: usize = 3;

/// An input's shape, and how it is made from normal values.
struct Input {
    shape: Vec<usize>,
    make: Making,
}

type Making = Box<dyn Fn(&Tensor) -> Result<Tensor>>;
type Operation = Box<dyn Fn(&[Tensor]) -> Result<Tensor>>;

struct Shape {
    name: String,
    inputs: Vec<Input>,
    run: Operation,
    /// 0 where only the bytes count.
    flops: f64,
}

/// Normal values on one device, of which inputs are views.
struct Source {
    device: Device,
    pools: [Tensor; 2],
}

impl Source {
    fn inputs(&self, shape: &Shape) -> Result<Vec<Tensor>> {
        let input = |(input, pool): (&Input, &Tensor)| {
            (input.make)(&pool.narrow(0, 0, input.shape.iter().product())?.reshape(&input.shape)?)?.eval()
        };
        shape.inputs.iter().zip(self.pools.iter().cycle()).map(input).collect()
    }

    /// Runs `shape` once, and gives a sample of its output and the bytes of that and its inputs.
    fn sample(&self, shape: &Shape) -> Result<(Tensor, usize)> {
        let inputs = self.inputs(shape)?;
        let output = (shape.run)(&inputs)?.eval()?;
        let places: Vec<_> = spread(output.len()).map(|place| place as u32).collect();
        let places = Tensor::from_slice(&places, [places.len()], &self.device)?;
        let bytes = inputs.iter().chain([&output]).map(|tensor| tensor.len() * tensor.dtype().size()).sum();
        Ok((output.flatten()?.index_select(0, &places)?.eval()?, bytes))
    }

    fn time(&self, shape: &Shape) -> Result<f64> {
        let inputs = self.inputs(shape)?;
        let time = |repetitions: u32| {
            self.device.synchronize()?;
            let start = Instant::now();
            (0..repetitions).try_for_each(|_| (shape.run)(&inputs)?.eval().map(drop))?;
            self.device.synchronize().map(|()| start.elapsed() / repetitions)
        };
        let first = time(1)?;
        // A long run varies little, and there are many of them on a CPU.
        if first > SAMPLE && self.device.as_gpu().is_none() {
            return Ok(first.as_secs_f64());
        }
        let repetitions = (SAMPLE.div_duration_f64(time(4)?) as u32).clamp(1, 200);
        let mut times = (0..SAMPLES).map(|_| time(repetitions)).collect::<Result<Vec<_>>>()?;
        times.sort_unstable();
        Ok(times[SAMPLES / 2].as_secs_f64())
    }
}

/// A row for each shape that is `wanted`. `gpus` are named as the row's fields are: the first is `seconds`.
///
/// # Errors
/// Where a device fails, or disagrees with the CPU.
pub fn sweep_shapes(
    gpus: impl FnOnce() -> Result<Vec<(&'static str, Device)>, Failure>,
    wanted: impl Fn(&str) -> bool,
) -> Result<Vec<Value>, Failure> {
    let (mut shapes, mut rows) = (Vec::new(), Vec::new());
    let all =
        shapes::families().into_iter().flat_map(|(family, all)| all.into_iter().map(move |it| (family, it)));
    for (place, (family, shape)) in all.enumerate() {
        let case = format!("sweep {family}: {}", shape.name);
        if wanted(&case) {
            rows.push(json!({ "case": case, "place": place, "flops": shape.flops, "error": 0.0 }));
            shapes.push(shape);
        }
    }
    if shapes.is_empty() {
        return Ok(rows);
    }
    let (gpus, device) = (gpus()?, Device::cpu().with_seed(1));
    let [a, b] = [(); 2].map(|()| Tensor::randn([LARGEST], &device)?.eval());
    let (cpu, mut expected) = (Source { device, pools: [a?, b?] }, Vec::new());
    for (shape, row) in shapes.iter().zip(&mut rows) {
        let (sample, bytes) = cpu.sample(shape).map_err(|error| format!("{}: {error}", row["case"]))?;
        let is_narrow = matches!(sample.dtype(), DType::F16 | DType::BF16);
        expected.push((values(&sample)?, if is_narrow { 2e-2 } else { 1e-3 }));
        row["bytes"] = bytes.into();
        if gpus.is_empty() {
            row["seconds"] = cpu.time(shape)?.into();
        }
    }
    for (field, device) in gpus {
        let [a, b] = cpu.pools.each_ref().map(|pool| pool.to_device(&device)?.eval());
        let gpu = Source { device: device.clone(), pools: [a?, b?] };
        // Starting them all before the first wait compiles them side by side.
        let samples: Vec<_> = shapes.iter().map(|shape| gpu.sample(shape)).collect();
        for ((sample, (expected, tolerance)), row) in samples.into_iter().zip(&expected).zip(&mut rows) {
            let failure = |why: String| format!("{}, for `{field}`: {why}", row["case"]);
            let found =
                sample.and_then(|(sample, _)| values(&sample)).map_err(|it| failure(it.to_string()))?;
            match relative_error(found.into_iter().zip(expected.iter().map(|&value| value.into()))) {
                error if error <= *tolerance => {
                    row["error"] = error.max(row["error"].as_f64().unwrap_or(0.0)).into()
                }
                error => return Err(failure(format!("wrong output: relative error {error:.1e}")).into()),
            }
        }
        let start = Instant::now();
        while start.elapsed() < WARM_UP {
            gpu.time(&shapes[0])?;
        }
        for (shape, row) in shapes.iter().zip(&mut rows) {
            row[field] = gpu.time(shape)?.into();
        }
    }
    Ok(rows)
}
