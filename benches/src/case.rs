//! A case, and how one is checked and timed. The peers' scripts follow the same method.

use std::{
    rc::Rc,
    time::{Duration, Instant},
};

use warpweft_tensor::{DType, Device, Result, Tensor};

/// Why a case could not be measured.
pub type Failure = Box<dyn std::error::Error>;

/// After idling, an H100 was seen to run at half speed for up to a fifth of a second.
pub(crate) const WARM_UP: Duration = Duration::from_millis(400);
const CHECKED_ELEMENTS: usize = 257;
const MAX_REPETITIONS: u32 = 50;
const SAMPLE_SECONDS: f64 = 0.5;
const THROUGHPUT_SAMPLES: usize = 5;
const LATENCY_SAMPLES: usize = 31;

type Step<T> = Box<dyn Fn() -> Result<T, Failure>>;

/// Prepared inputs, the work on them, and the right answer.
pub struct Case {
    /// Starts one run, and gives the device that it is on.
    start: Step<Device>,
    /// Runs once, and gives the relative error.
    error: Step<f64>,
    tolerance: f64,
    waits_each_run: bool,
    samples: usize,
}

/// A tensor's values on the host, for a reference.
pub(crate) fn values(tensor: &Tensor) -> Result<Vec<f32>> {
    tensor.cast(DType::F32)?.to_vec()
}

/// The elements of `len` that are checked. Steps of the golden ratio fall on no pattern of rows or tiles.
pub(crate) fn spread(len: usize) -> impl Iterator<Item = usize> {
    let place = move |step| ((step as f64 * 0.618_033_988_749_895).fract() * len as f64) as usize;
    (0..CHECKED_ELEMENTS).map(place).chain([len - 1])
}

/// The largest difference between what was found and what was expected, over the largest of that.
pub(crate) fn relative_error(pairs: impl Iterator<Item = (f32, f64)>) -> f64 {
    let (mut difference, mut largest) = (0f64, f64::MIN_POSITIVE);
    for (found, expected) in pairs {
        if !found.is_finite() {
            return f64::NAN;
        }
        difference = difference.max((f64::from(found) - expected).abs());
        largest = largest.max(expected.abs());
    }
    difference / largest
}

/// The relative error at elements spread over `output`.
pub(crate) fn sampled_error(output: &[f32], expected: impl Fn(usize) -> f64) -> f64 {
    let error = relative_error(spread(output.len()).map(|index| (output[index], expected(index))));
    if output.iter().all(|value| value.is_finite()) { error } else { f64::NAN }
}

impl Case {
    /// A case that gives a tensor, whose value at a flat index should be `expected`.
    pub(crate) fn new<E: Into<Failure>>(
        run: impl Fn() -> Result<Tensor, E> + 'static,
        expected: impl Fn(usize) -> f64 + 'static,
    ) -> Self {
        // Evaluating each run keeps a lazy engine from dropping any.
        let run = Rc::new(move || Ok::<_, Failure>(run().map_err(Into::into)?.eval()?));
        let checked = run.clone();
        Self {
            start: Box::new(move || Ok(run()?.device().clone())),
            error: Box::new(move || Ok(sampled_error(&values(&checked()?)?, &expected))),
            tolerance: 1e-4,
            waits_each_run: false,
            samples: THROUGHPUT_SAMPLES,
        }
    }

    /// A case that `start` records on `device`. After a run, `error` reads the output and gives its relative error.
    pub(crate) fn custom(
        device: &Device,
        start: impl Fn() -> Result<(), Failure> + 'static,
        error: impl Fn() -> Result<f64, Failure> + 'static,
    ) -> Self {
        let (device, start) = (device.clone(), Rc::new(start));
        let checked = start.clone();
        Self {
            start: Box::new(move || start().map(|()| device.clone())),
            error: Box::new(move || checked().and_then(|()| error())),
            tolerance: 1e-4,
            waits_each_run: false,
            samples: THROUGHPUT_SAMPLES,
        }
    }

    pub(crate) fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Makes this a latency case, in which each run is waited for.
    pub(crate) fn latency(self) -> Self {
        Self { waits_each_run: true, samples: LATENCY_SAMPLES, ..self }
    }

    pub(crate) fn samples(self, samples: usize) -> Self {
        Self { samples, ..self }
    }

    /// Starts one run without waiting for it, and gives the device to wait on.
    ///
    /// # Errors
    /// Where the device fails.
    pub fn start(&self) -> Result<Device, Failure> {
        (self.start)()
    }

    /// Runs once, and gives the error relative to the reference.
    ///
    /// # Errors
    /// Where that is beyond the case's tolerance.
    pub fn check(&self) -> Result<f64, Failure> {
        match (self.error)()? {
            error if error <= self.tolerance => Ok(error),
            error => Err(format!("wrong output: relative error {error:.1e}").into()),
        }
    }

    /// The wall-clock time of `repetitions` runs, with their recording and their waits.
    ///
    /// # Errors
    /// Where the device fails.
    pub fn time(&self, repetitions: u64) -> Result<Duration, Failure> {
        let start = Instant::now();
        for left in (0..repetitions).rev() {
            let device = self.start()?;
            if self.waits_each_run || left == 0 {
                device.synchronize()?;
            }
        }
        Ok(start.elapsed())
    }

    /// The median seconds of one run after a warm-up, and the runs in each sample.
    ///
    /// # Errors
    /// Where the device fails.
    pub fn measure(&self) -> Result<(f64, u32), Failure> {
        let (start, mut estimate) = (Instant::now(), f64::INFINITY);
        while start.elapsed() < WARM_UP {
            estimate = self.time(3)?.as_secs_f64() / 3.0;
        }
        let repetitions = match self.waits_each_run {
            true => 1,
            false => ((SAMPLE_SECONDS / estimate) as u32).clamp(1, MAX_REPETITIONS),
        };
        let mut times =
            (0..self.samples).map(|_| self.time(repetitions.into())).collect::<Result<Vec<_>, _>>()?;
        times.sort_unstable();
        Ok((times[self.samples / 2].as_secs_f64() / f64::from(repetitions), repetitions))
    }
}
