//! A case, and how one is checked and timed. The peers' scripts follow the same method.

use std::time::{Duration, Instant};

use warpweft_tensor::{DType, Result, Tensor};

/// Why a case could not be measured.
pub type Failure = Box<dyn std::error::Error>;

/// After idling, an H100 was seen to run at half speed for up to a fifth of a second.
const WARM_UP: Duration = Duration::from_millis(400);
const CHECKED_ELEMENTS: usize = 257;
const MAX_REPETITIONS: u32 = 50;
const SAMPLE_SECONDS: f64 = 0.5;
const THROUGHPUT_SAMPLES: usize = 5;
const LATENCY_SAMPLES: usize = 31;

/// Prepared inputs, the work on them, and the right answer.
pub struct Case {
    run: Box<dyn Fn() -> Result<Tensor, Failure>>,
    /// The output at a flat index, in f64.
    expected: Box<dyn Fn(usize) -> f64>,
    tolerance: f64,
    waits_each_run: bool,
}

/// A tensor's values on the host, for a reference.
pub(crate) fn values(tensor: &Tensor) -> Result<Vec<f32>> {
    tensor.cast(DType::F32)?.to_vec()
}

impl Case {
    pub(crate) fn new<E: Into<Failure>>(
        run: impl Fn() -> Result<Tensor, E> + 'static,
        expected: impl Fn(usize) -> f64 + 'static,
    ) -> Self {
        Self {
            run: Box::new(move || run().map_err(Into::into)),
            expected: Box::new(expected),
            tolerance: 1e-4,
            waits_each_run: false,
        }
    }

    pub(crate) fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Makes this a latency case, in which each run is waited for.
    pub(crate) fn latency(self) -> Self {
        Self { waits_each_run: true, ..self }
    }

    /// Starts one run without waiting for it. Evaluating each keeps a lazy engine from dropping any.
    ///
    /// # Errors
    /// Where the device fails.
    pub fn start(&self) -> Result<Tensor, Failure> {
        Ok((self.run)()?.eval()?)
    }

    /// The largest difference from the reference over the largest reference, at elements spread over the output.
    ///
    /// # Errors
    /// Where that is beyond the case's tolerance.
    pub fn check(&self) -> Result<f64, Failure> {
        let output = values(&self.start()?)?;
        // Steps of the golden ratio fall on no pattern of rows or tiles.
        let spread = (0..CHECKED_ELEMENTS)
            .map(|step| ((step as f64 * 0.618_033_988_749_895).fract() * output.len() as f64) as usize);
        let (mut difference, mut largest) = (0f64, 0f64);
        for index in spread.chain([output.len() - 1]) {
            let expected = (self.expected)(index);
            difference = difference.max((f64::from(output[index]) - expected).abs());
            largest = largest.max(expected.abs());
        }
        let error = difference / largest;
        match error <= self.tolerance && output.iter().all(|value| value.is_finite()) {
            true => Ok(error),
            false => {
                Err(format!("wrong output: relative error {error:.1e}, or a value that is not finite").into())
            }
        }
    }

    /// The wall-clock time of `repetitions` runs, with their recording and their waits.
    ///
    /// # Errors
    /// Where the device fails.
    pub fn time(&self, repetitions: u64) -> Result<Duration, Failure> {
        let start = Instant::now();
        for left in (0..repetitions).rev() {
            let output = self.start()?;
            if self.waits_each_run || left == 0 {
                output.synchronize()?;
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
        let (repetitions, samples) = match self.waits_each_run {
            true => (1, LATENCY_SAMPLES),
            false => (((SAMPLE_SECONDS / estimate) as u32).clamp(1, MAX_REPETITIONS), THROUGHPUT_SAMPLES),
        };
        let mut times = (0..samples).map(|_| self.time(repetitions.into())).collect::<Result<Vec<_>, _>>()?;
        times.sort_unstable();
        Ok((times[samples / 2].as_secs_f64() / f64::from(repetitions), repetitions))
    }
}
