//! Times one benchmark case on lampshade and prints the result as a JSON line.
//!
//! `peer-lampshade --list` names the cases and `peer-lampshade CASE` runs one. `--small` after the name shrinks it
//! enough to check this program on a software driver.

use std::error::Error;
use std::time::Instant;

use lampshade::{Context, KeyValueSorter, Scanner, Sorter};
use wgpu::{BufferUsages as Usage, CommandEncoder, util::DeviceExt};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CASES: [&str; 3] = ["scan_u32", "sort_keys", "sort_pairs"];
const SAMPLES: usize = 5;
const MAX_REPETITIONS: usize = 50;
const WARM_UP_SECONDS: f64 = 0.4;
const SAMPLE_SECONDS: f64 = 0.5;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (case, len) = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--list"] => {
            println!("{}", CASES.join("\n"));
            return Ok(());
        }
        [case] => (case, 1 << 26),
        [case, "--small"] => (case, 1 << 14),
        _ => return Err("usage: peer-lampshade --list | CASE [--small]".into()),
    };
    let context = pollster::block_on(Context::init())?;
    let mut random = fastrand::Rng::with_seed(0);
    let keys: Vec<u32> = (0..len).map(|_| random.u32(..)).collect();
    let (seconds, repetitions) = match case {
        "scan_u32" => {
            let sums =
                keys.iter().scan(0u32, |sum, key| Some(std::mem::replace(sum, sum.wrapping_add(*key))));
            let mut scanner = Scanner::from_context(&context);
            measure(&context, &keys, &sums.collect::<Vec<_>>(), |encoder, from, to| {
                scanner.record_exclusive_scan(encoder, from, to, len)
            })?
        }
        "sort_keys" => {
            let (mut sorted, mut sorter) = (keys.clone(), Sorter::from_context(&context));
            sorted.sort_unstable();
            measure(&context, &keys, &sorted, |encoder, from, to| sorter.record_sort(encoder, from, to, len))?
        }
        "sort_pairs" => {
            let pairs: Vec<[u32; 2]> = keys.iter().zip(0..).map(|(&key, value)| [key, value]).collect();
            let (mut sorted, mut sorter) = (pairs.clone(), KeyValueSorter::from_context(&context));
            sorted.sort_unstable();
            measure(&context, pairs.as_flattened(), sorted.as_flattened(), |encoder, from, to| {
                sorter.record_sort(encoder, from, to, len)
            })?
        }
        _ => return Err(format!("no case is named {case}; the cases are {}", CASES.join(", ")).into()),
    };
    println!(
        r#"{{"case": "{case}", "impl": "lampshade", "seconds": {seconds:e}, "error": 0, "repetitions": {repetitions}, "version": "0.13"}}"#
    );
    Ok(())
}

/// The median seconds of one run of `record`, and the runs in a sample, once its output is found to be `expected`.
fn measure(
    Context { device, queue, .. }: &Context,
    input: &[u32],
    expected: &[u32],
    mut record: impl FnMut(
        &mut CommandEncoder,
        &wgpu::Buffer,
        &wgpu::Buffer,
    ) -> std::result::Result<(), lampshade::Error>,
) -> Result<(f64, usize)> {
    let contents = bytemuck::cast_slice(input);
    let buffer =
        |usage| device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage });
    let [from, to] = [Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST; 2].map(buffer);
    let mut sample = |repetitions: usize| -> Result<f64> {
        let start = Instant::now();
        for _ in 0..repetitions {
            let mut encoder = device.create_command_encoder(&Default::default());
            record(&mut encoder, &from, &to)?;
            queue.submit([encoder.finish()]);
        }
        device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(start.elapsed().as_secs_f64() / repetitions as f64)
    };

    sample(1)?;
    let (readable, mut encoder) =
        (buffer(Usage::MAP_READ | Usage::COPY_DST), device.create_command_encoder(&Default::default()));
    encoder.copy_buffer_to_buffer(&to, 0, &readable, 0, None);
    queue.submit([encoder.finish()]);
    readable.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    if *readable.get_mapped_range(..)? != *bytemuck::cast_slice::<u32, u8>(expected) {
        return Err("wrong output".into());
    }

    let (warming, mut estimate) = (Instant::now(), sample(3)?);
    while warming.elapsed().as_secs_f64() < WARM_UP_SECONDS {
        estimate = sample(3)?;
    }
    let repetitions = ((SAMPLE_SECONDS / estimate) as usize).clamp(1, MAX_REPETITIONS);
    let mut times = (0..SAMPLES).map(|_| sample(repetitions)).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok((times[SAMPLES / 2], repetitions))
}
