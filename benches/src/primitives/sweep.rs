//! Times scans and sorts with a range of tiles: the data that the defaults are picked from.

use std::io::Write;

use warpweft_primitives::{Add, Buffer, Gpu, Job, Reduce, Scan, Sort, Tuning, runtime::Profiler};

use super::{Keys, POWER};
use crate::Failure;

const REPETITIONS: u32 = 8;

fn shaped(shapes: &[[u32; 2]]) -> Vec<Tuning> {
    shapes.iter().map(|&shape| Tuning { shape: Some(shape), ..Tuning::default() }).collect()
}

fn varied(tunings: Vec<Tuning>, changes: &[fn(&mut Tuning)]) -> Vec<Tuning> {
    let changed = |mut tuning: Tuning, change: &fn(&mut Tuning)| {
        change(&mut tuning);
        tuning
    };
    tunings.into_iter().flat_map(|tuning| changes.iter().map(move |change| changed(tuning, change))).collect()
}

/// Prints the GPU's time for each tuning of each primitive that is `wanted`, and that of its slowest kernel.
///
/// # Errors
/// Where the device fails.
pub fn sweep_primitives(gpu: &Gpu, wanted: impl Fn(&str) -> bool) -> Result<(), Failure> {
    let (keys, values) =
        (Buffer::upload(gpu, &Keys::Random.make(POWER))?, Buffer::upload(gpu, &Keys::Sorted.make(POWER))?);
    let (output, moved, total) = (Buffer::zeros(keys.len())?, Buffer::zeros(keys.len())?, Buffer::zeros(1)?);
    let scans = shaped(&[
        [128, 8],
        [128, 16],
        [256, 4],
        [256, 6],
        [256, 8],
        [256, 12],
        [256, 16],
        [512, 4],
        [512, 8],
    ]);
    let sorts = || {
        shaped(&[
            [256, 12],
            [256, 16],
            [256, 20],
            [256, 24],
            [256, 32],
            [256, 40],
            [512, 12],
            [512, 16],
            [512, 20],
        ])
    };
    let others = || {
        varied(
            shaped(&[[256, 16], [256, 32], [512, 16]]),
            &[
                |tuning| tuning.experiment = 1,
                |tuning| tuning.experiment = 2,
                |tuning| tuning.experiment = 3,
                |tuning| tuning.sweep = Some(false),
                |tuning| tuning.tickets = Some(false),
                |tuning| tuning.overlaid = Some(false),
                |tuning| tuning.reach = Some(2),
                |tuning| tuning.reach = Some(16),
            ],
        )
    };
    let sweeps = [
        ("reduce", Reduce::new(Add).of(&keys, &total), scans.clone(), &total),
        (
            "scan",
            Scan::new(Add).of(&keys, &output),
            varied(scans, &[|_| (), |tuning| tuning.tickets = Some(false)]),
            &output,
        ),
        ("keys", Sort::new().keys(&keys, &output), [sorts(), others()].concat(), &output),
        ("pairs", Sort::new().pairs(&keys, &values, &output, &moved), [sorts(), others()].concat(), &moved),
    ];
    for (name, job, tunings, result) in sweeps.into_iter().filter(|(name, ..)| wanted(name)) {
        let jobs: Vec<Job> = tunings.iter().map(|&tuning| job.clone().tuned(tuning)).collect();
        // Starting them all before the first wait compiles them side by side, and wakes the GPU.
        jobs.iter().chain(std::iter::repeat_n(&job, 200)).try_for_each(|job| job.execute(gpu))?;
        let sample = result.slice(..result.len().min(1 << 20))?;
        let expected = sample.to_vec()?;
        for (job, tuning) in jobs.iter().zip(tunings) {
            let time = |timer: Profiler| {
                (0..REPETITIONS).try_for_each(|_| job.execute(gpu))?;
                timer.finish()
            };
            let (whole, kernels) = (time(gpu.timer()?)?.busy / REPETITIONS, time(gpu.profiler()?)?.kernels);
            let (slowest, verdict) = (&kernels[0], if sample.to_vec()? == expected { "" } else { " WRONG" });
            let each = slowest.time / slowest.calls as u32;
            writeln!(std::io::stdout(), "{name} {whole:.1?} ({each:.0?}){verdict} {}", settings(tuning))?;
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
