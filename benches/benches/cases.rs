//! The benchmark cases under criterion, on the best device.

use criterion::{Criterion, SamplingMode};
use warpweft_benches::{CASES, obstacle};
use warpweft_tensor::Device;

fn main() {
    let device = Device::best().expect("the settings are valid");
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group(if device.as_gpu().is_some() { "gpu" } else { "cpu" });
    group.sampling_mode(SamplingMode::Flat);
    for (name, setup) in CASES {
        if let Some(remedy) = obstacle(name, &device) {
            eprintln!("{name} is left out: {remedy}");
            continue;
        }
        // Made only if the filter lets the case run: the inputs take hundreds of megabytes.
        let mut prepared = None;
        group.bench_function(*name, |bencher| {
            let case = prepared.get_or_insert_with(|| {
                let case = setup(&device).expect("the inputs can be made");
                case.check().expect("the output is right");
                case
            });
            bencher.iter_custom(|repetitions| case.time(repetitions).expect("the device works"));
        });
    }
    group.finish();
    criterion.final_summary();
}
