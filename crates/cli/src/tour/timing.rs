//! Timing lazy work.

use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use warpweft_tensor::{Device, Tensor};

/// About how long to repeat each step for.
const TARGET: Duration = Duration::from_millis(150);
const MOST_REPETITIONS: f64 = 500.0;

/// The result of `work`, and the mean time to record and compute it.
pub(super) fn measure<E: Into<Error>>(
    device: &Device,
    work: impl Fn() -> Result<Tensor, E>,
) -> Result<(Tensor, Duration)> {
    let work = || work().map_err(Into::into);
    let repeat = |count: u32| -> Result<Duration> {
        let start = Instant::now();
        for _ in 0..count {
            // A tensor that nobody evaluates is never computed.
            work()?.eval()?;
        }
        device.synchronize()?;
        Ok(start.elapsed() / count)
    };
    // The first run compiles the shaders, and the second tells how many more fit in the time.
    let result = work()?;
    result.synchronize()?;
    let once = repeat(1)?;
    let count = TARGET.div_duration_f64(once).min(MOST_REPETITIONS) as u32;
    Ok((result, if count > 1 { repeat(count)? } else { once }))
}
