//! Scans, reductions, sorts and selection, each from one buffer to another.

mod sweep;

use fastrand::Rng;
pub use sweep::sweep_primitives;
use warpweft_primitives::{Add, Buffer, Gpu, Job, Reduce, Scan, Select, Sort};
use warpweft_tensor::Device;

use crate::{Case, Failure, case::sampled_error};

const POWER: u32 = 26;

#[derive(Clone, Copy)]
pub(crate) enum Keys {
    Random,
    /// Each bit is set one time in 16.
    Skewed,
    Equal,
    Sorted,
}

impl Keys {
    fn make(self, power: u32) -> Vec<u32> {
        let mut rng = Rng::with_seed(power.into());
        let key = |index: u32| match self {
            Self::Random => rng.u32(..),
            Self::Skewed => rng.u32(..) & rng.u32(..) & rng.u32(..) & rng.u32(..),
            Self::Equal => 7,
            Self::Sorted => index << (32 - power),
        };
        (0..1 << power).map(key).collect()
    }
}

fn gpu(device: &Device) -> Result<&Gpu, Failure> {
    device.as_gpu().ok_or_else(|| "the primitives need a GPU".into())
}

/// A case whose output is right or wrong.
fn exact(
    device: &Device,
    job: Job,
    is_right: impl Fn() -> Result<bool, Failure> + 'static,
) -> Result<Case, Failure> {
    let gpu = gpu(device)?.clone();
    Ok(Case::custom(device, move || Ok(job.execute(&gpu)?), move || Ok(f64::from(!is_right()?))))
}

/// `items` on the GPU, and an output as long.
fn in_and_out(device: &Device, items: &[u32]) -> Result<(Buffer<u32>, Buffer<u32>), Failure> {
    Ok((Buffer::upload(gpu(device)?, items)?, Buffer::zeros(items.len() as u64)?))
}

fn sum(items: impl Iterator<Item = u32>) -> u32 {
    items.fold(0, u32::wrapping_add)
}

/// Whether `sorted` rises and has the values of `keys`, going by a sum of their hashes.
fn is_sort_of(keys: &[u32], sorted: &[u32]) -> bool {
    let fingerprint = |keys: &[u32]| sum(keys.iter().map(|&key| Rng::with_seed(key.into()).u32(..)));
    sorted.is_sorted() && fingerprint(keys) == fingerprint(sorted)
}

pub(crate) fn reduce(device: &Device, power: u32) -> Result<Case, Failure> {
    let items = Keys::Random.make(power);
    let (input, total, expected) =
        (Buffer::upload(gpu(device)?, &items)?, Buffer::zeros(1)?, sum(items.into_iter()));
    exact(device, Reduce::new(Add).of(&input, &total), move || Ok(total.to_vec()? == [expected]))
}

pub(crate) fn scan(device: &Device, power: u32) -> Result<Case, Failure> {
    let items = Keys::Random.make(power);
    let (input, output) = in_and_out(device, &items)?;
    exact(device, Scan::new(Add).exclusive().of(&input, &output), move || {
        let sums = items.iter().scan(0u32, |sum, &item| Some(std::mem::replace(sum, sum.wrapping_add(item))));
        Ok(output.to_vec()?.into_iter().eq(sums))
    })
}

pub(crate) fn scan_floats(device: &Device) -> Result<Case, Failure> {
    let (gpu, mut rng) = (gpu(device)?.clone(), Rng::with_seed(0));
    let items: Vec<f32> = (0..1 << POWER).map(|_| rng.f32()).collect();
    let output = Buffer::zeros(1 << POWER)?;
    let job = Scan::new(Add).of(&Buffer::upload(&gpu, &items)?, &output);
    let error = move || {
        let mut sum = 0.0;
        let sums: Vec<f64> = items
            .iter()
            .map(|&item| {
                sum += f64::from(item);
                sum
            })
            .collect();
        Ok(sampled_error(&output.to_vec()?, |index| sums[index]))
    };
    Ok(Case::custom(device, move || Ok(job.execute(&gpu)?), error))
}

pub(crate) fn sort_keys(device: &Device, power: u32, kind: Keys) -> Result<Case, Failure> {
    let keys = kind.make(power);
    let (input, sorted) = in_and_out(device, &keys)?;
    exact(device, Sort::new().keys(&input, &sorted), move || Ok(is_sort_of(&keys, &sorted.to_vec()?)))
}

pub(crate) fn sort_pairs(device: &Device) -> Result<Case, Failure> {
    let (keys, values) = (Keys::Random.make(POWER), Keys::Sorted.make(POWER));
    let ((input, sorted), (carried, moved)) = (in_and_out(device, &keys)?, in_and_out(device, &values)?);
    exact(device, Sort::new().pairs(&input, &carried, &sorted, &moved), move || {
        let (sorted, moved) = (sorted.to_vec()?, moved.to_vec()?);
        let follows = |(&key, &value): (&u32, &u32)| keys[(value >> (32 - POWER)) as usize] == key;
        let pairs = || sorted.iter().zip(&moved);
        Ok(is_sort_of(&keys, &sorted) && pairs().is_sorted() && pairs().step_by(257).all(follows))
    })
}

pub(crate) fn compact(device: &Device) -> Result<Case, Failure> {
    let items = Keys::Random.make(POWER);
    let flags: Vec<u32> = items.iter().map(|item| item >> 31).collect();
    let ((input, output), kept) = (in_and_out(device, &items)?, Buffer::zeros(1)?);
    let job = Select::flagged(&Buffer::upload(gpu(device)?, &flags)?).compact(&input, &output, &kept);
    exact(device, job, move || {
        let found = output.slice(..u64::from(kept.to_vec()?[0]))?.to_vec()?;
        Ok(found.iter().eq(items.iter().filter(|&item| item >> 31 == 1)))
    })
}

pub(crate) fn top(device: &Device) -> Result<Case, Failure> {
    let scores = warpweft_tensor::Tensor::randn([1 << POWER], device)?.buffer::<f32>()?;
    let (best, indices) = (Buffer::zeros(100)?, Buffer::zeros(100)?);
    exact(device, Sort::new().descending().top(&scores, &best, &indices), move || {
        let (mut all, best) = (scores.to_vec()?, best.to_vec()?);
        let placed = indices.to_vec()?.iter().map(|&index| all[index as usize]).eq(best.iter().copied());
        let (largest, ..) = all.select_nth_unstable_by(100, |a, b| b.total_cmp(a));
        largest.sort_by(|a, b| b.total_cmp(a));
        Ok(placed && best == largest)
    })
}
