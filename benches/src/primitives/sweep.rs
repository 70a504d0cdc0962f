//! Times scans and sorts with a range of tiles: the data that the defaults are picked from.

use std::io::Write;

use warpweft_primitives::{Add, Buffer, Gpu, Job, Reduce, Scan, Sort, internal::Tuning};

use super::{Keys, POWER};
use crate::Failure;

const REPETITIONS: u32 = 8;

/// Each tile, with tickets and without.
fn scans() -> Vec<Tuning> {
    let shapes = [[128, 16], [256, 4], [256, 8], [256, 12], [256, 16], [512, 8]];
    let tuning = |shape, tickets| Tuning { shape: Some(shape), tickets: Some(tickets), ..Tuning::default() };
    shapes.into_iter().flat_map(|shape| [tuning(shape, true), tuning(shape, false)]).collect()
}

/// Each tile for keys of `words`, and then the usual one with tickets and with a table.
fn sorts(words: u32) -> Vec<Tuning> {
    let shapes =
        [[256, 12, 1], [256, 20, 2], [256, 24, 2], [256, 28, 2], [256, 32, 2], [256, 40, 2], [512, 16, 2]];
    let usual = Tuning::default();
    let shaped = |[threads, held, windows]: [u32; 3]| Tuning {
        shape: Some([threads, held / words]),
        windows: Some(windows),
        ..usual
    };
    let others = [Tuning { tickets: Some(true), ..usual }, Tuning { sweep: Some(false), ..usual }];
    shapes.map(shaped).into_iter().chain(others).collect()
}

/// Prints the GPU's time for each tuning of each primitive that is `wanted`, at several lengths.
///
/// # Errors
/// Where the device fails, or two tunings disagree.
pub fn sweep_primitives(gpu: &Gpu, wanted: impl Fn(&str) -> bool) -> Result<(), Failure> {
    let (keys, values) =
        (Buffer::upload(gpu, &Keys::Random.make(POWER))?, Buffer::upload(gpu, &Keys::Sorted.make(POWER))?);
    let arrays = [keys, values, Buffer::zeros(1 << POWER)?, Buffer::zeros(1 << POWER)?];
    for power in [POWER, 23, 22, 21, 20, 18] {
        let [keys, values, output, moved] = arrays.each_ref().map(|array| array.slice(..1 << power));
        let (keys, values, output, moved, sort) = (keys?, values?, output?, moved?, Sort::new());
        let sweeps = [
            ("reduce", Reduce::new(Add).of(&keys, &output.slice(..1)?), scans()),
            ("scan", Scan::new(Add).of(&keys, &output), scans()),
            ("keys u32", sort.keys(&keys, &output), sorts(1)),
            ("keys f32", sort.keys::<f32>(&keys.cast()?, &output.cast()?), sorts(1)),
            ("keys u64", sort.keys::<u64>(&keys.cast()?, &output.cast()?), sorts(2)),
            ("pairs u32", sort.pairs(&keys, &values, &moved, &output), sorts(1)),
            ("pairs f32", sort.pairs::<f32, _>(&keys.cast()?, &values, &moved.cast()?, &output), sorts(1)),
        ];
        for (name, job, tunings) in sweeps.into_iter().filter(|(name, ..)| wanted(name)) {
            compare(gpu, &format!("{name} 2^{power}"), &job, &tunings, &output.slice(..1 << 18)?)?;
        }
    }
    Ok(())
}

/// `sample` is the start of the job's output.
fn compare(
    gpu: &Gpu,
    name: &str,
    job: &Job,
    tunings: &[Tuning],
    sample: &Buffer<u32>,
) -> Result<(), Failure> {
    let jobs: Vec<Job> = tunings.iter().map(|&tuning| job.clone().tuned(tuning)).collect();
    // Starting them all before the first wait compiles them side by side, and wakes the GPU.
    jobs.iter().chain(std::iter::repeat_n(job, 100)).try_for_each(|job| job.execute(gpu))?;
    let expected = sample.to_vec()?;
    for (job, &tuning) in jobs.iter().zip(tunings) {
        let timer = gpu.timer()?;
        (0..REPETITIONS).try_for_each(|_| job.execute(gpu))?;
        writeln!(
            std::io::stdout(),
            "{name}: {:.2?} {}",
            timer.finish()?.busy / REPETITIONS,
            settings(tuning)
        )?;
        if sample.to_vec()? != expected {
            return Err("that tuning gives another result".into());
        }
    }
    Ok(())
}

/// The fields of `tuning` that are set.
fn settings(tuning: Tuning) -> String {
    let text = format!("{tuning:?}").replace("Some", "").replace([':', '}'], "");
    let is_set = |field: &&str| !field.trim_end().ends_with("None") && !field.trim_end().ends_with(" 0");
    text.split(", ").filter(is_set).collect::<Vec<_>>().join(" ")
}
