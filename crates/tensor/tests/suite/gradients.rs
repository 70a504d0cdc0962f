//! The record itself: what it keeps, what it refuses, and random graphs against finite differences.

use fastrand::Rng;
use warpweft_tensor::{AdamW, DType, Device, Result, Sgd, Tensor, no_grad, runtime::GpuConfig};

use crate::{
    Outcome,
    backends::open,
    reference::{Array, Place, assert_close, assert_fails},
};

on_own_gpus!(no_grad_keeps_nothing_and_training_stays_level, a_saved_product_is_not_computed_again);
on_every_backend!(
    random_graphs_match_finite_differences,
    long_rows_have_gradients,
    gradients_return_to_their_device
);

fn parameter(values: &[f32]) -> Result<Tensor> {
    Tensor::from_slice(values, [values.len()], &Device::cpu())?.tracked()
}

fn gradients_return_to_their_device(device: &Device) -> Outcome {
    let x = parameter(&[1.0, -2.0])?;
    let gradients = x.to_device(device)?.square()?.sum(0)?.backward()?;
    assert_eq!(gradients.get(&x).unwrap().device(), x.device());
    assert_eq!(gradients.get(&x).unwrap().to_vec::<f32>()?, [2.0, -4.0]);
    Ok(())
}

#[test]
fn a_parameter_that_is_set_keeps_its_momentum() -> Outcome {
    let (mut x, mut optimizer) = (parameter(&[0.0])?, Sgd::new(1.0).momentum(0.5));
    for wanted in [-1.0, -1.5, -1.75] {
        x.set_values(&x.clamp(0, 1)?)?;
        let gradients = x.sum(0)?.backward()?;
        optimizer.step([&mut x], &gradients)?;
        assert_eq!(x.to_vec::<f32>()?, [wanted]);
    }
    assert_fails(x.set_values(&x.sum(0)?), "cannot take the values of");
    assert_fails(x.neg()?.set_values(&x), "is no parameter");
    Ok(())
}

#[test]
fn what_cannot_be_followed_is_refused() -> Outcome {
    let (mut x, unused) = (parameter(&[1.0, 2.0])?, parameter(&[1.0])?);
    assert_fails(x.backward(), "backward: [2] is not one value");
    assert_fails(x.backward_from(&unused), "the seed is [1], but the tensor is [2]");
    assert_fails(x.detach().sum(0)?.backward(), "depends on nothing that is `tracked`");
    assert_fails(no_grad(|| x.sum(0))?.backward(), "under `no_grad`");
    assert_fails(x.cast(DType::I32)?.tracked(), "tracked: i32 has no gradients");

    let mut doubled = (&x * 2)?;
    let gradients = doubled.sum(0)?.backward()?;
    assert!(gradients.get(&unused).is_none() && gradients.get(&doubled).is_none());
    assert_fails(
        Sgd::new(1.0).step([&mut x, &mut doubled], &gradients),
        "sgd: tensor 1, Tensor(f32 [2] on CPU), is no parameter",
    );
    assert_fails(Sgd::new(f64::NAN).step([&mut x], &gradients), "the learning rate is NaN");
    assert_fails(AdamW::new(1.0).betas(0.9, 1.0).step([&mut x], &gradients), "the second beta is 1");
    assert_eq!(x.to_vec::<f32>()?, [1.0, 2.0]);

    let twice = gradients.clone().accumulate(gradients)?;
    assert_eq!(twice.get(&x).unwrap().to_vec::<f32>()?, [4.0, 4.0]);
    Ok(())
}

#[test]
fn a_long_record_is_followed_and_dropped() -> Outcome {
    let x = parameter(&[1.0])?;
    let sum = (0..200_000).try_fold(x.clone(), |sum, _| sum + &x)?;
    assert_eq!(sum.backward()?.get(&x).unwrap().to_vec::<f32>()?, [200_001.0]);
    Ok(())
}

#[test]
fn dropout_keeps_the_mean_and_its_mask() -> Outcome {
    let x = Tensor::ones([20_000], DType::F32, &Device::cpu().with_seed(1))?.tracked()?;
    let dropped = x.dropout(0.75)?;
    assert!(
        (dropped.mean(0)?.to_scalar::<f32>()? - 1.0).abs() < 0.05
            && dropped.max(0)?.to_scalar::<f32>()? == 4.0
    );
    assert_eq!(dropped.sum(0)?.backward()?.get(&x).unwrap().to_vec::<f32>()?, dropped.to_vec::<f32>()?);
    Ok(())
}

fn no_grad_keeps_nothing_and_training_stays_level(config: GpuConfig) -> Outcome {
    let (device, gpu) = open(config);
    let mut weight = Tensor::randn([1 << 16], &device)?.eval()?.tracked()?;
    let chain = |weight: &Tensor| (0..20).try_fold(weight.clone(), |x, _| x.tanh()?.eval());
    let live = || gpu.stats().memory.live >> 18;
    let plain = no_grad(|| chain(&weight))?;
    assert_eq!(live(), 2);
    drop(plain);
    let recorded = chain(&weight)?;
    assert_eq!(live(), 21);
    drop(recorded);

    let mut optimizer = AdamW::new(0.1);
    for _ in 0..10 {
        let gradients = weight.tanh()?.sum(0)?.backward()?;
        optimizer.step([&mut weight], &gradients)?;
    }
    assert_eq!(live(), 3);
    Ok(())
}

fn a_saved_product_is_not_computed_again(config: GpuConfig) -> Outcome {
    let (device, gpu) = open(config);
    let (x, w) =
        (Tensor::randn([16, 16], &device)?.eval()?, Tensor::randn([16, 16], &device)?.eval()?.tracked()?);
    let profiler = gpu.profiler()?;
    let loss = x.matmul(&w)?.gelu()?.sum(..)?.eval()?;
    loss.backward()?.get(&w).unwrap().synchronize()?;
    let products = profiler.finish()?.kernels.into_iter().filter(|kernel| kernel.label.starts_with("matmul"));
    assert_eq!(products.map(|kernel| kernel.calls).sum::<u64>(), 2);
    Ok(())
}

/// A smooth function of a `[3, 4]` tensor, made of random steps that use earlier values again.
fn random_function(seed: u64, x: &Tensor) -> Result<Tensor> {
    let (mut rng, mut pool) = (Rng::with_seed(seed), vec![x.clone()]);
    for _ in 0..6 {
        let (a, b, axis) = (&pool[pool.len() - 1], &pool[rng.usize(..pool.len())], rng.usize(..2));
        let picks = Array::random(&[3, 4], DType::U8, 0.0..3.0, seed).on(x.device())?;
        pool.push(match rng.u8(..12) {
            0 => a * b,
            1 => a.tanh()? - b.mean_keepdim(axis)?,
            2 => a.matmul(&b.t()?)?.matmul(b)?.sigmoid(),
            3 => a.t()?.reshape([3, 4])? + b,
            4 => Tensor::cat([a, b], axis)?.flip(axis)?.narrow(axis, 1, a.shape()[axis]),
            5 => a.log_softmax(axis),
            6 => a.cumsum(axis)? / (b.square()? + 1)?,
            7 => a.gather(axis, &picks),
            8 => a.scatter_add(axis, &picks, b),
            9 => a.slice_assign((1, 1..3), b.slice((0..2, 3))?),
            10 => a.rms_norm(Some(&b.slice(0)?), 0.5),
            _ => a.triu(0)? + b.logsumexp_keepdim(axis)?,
        }?);
    }
    (&pool[pool.len() - 1] * Tensor::arange(0, 4, 1, x.device())?)?.sum(..)
}

fn random_graphs_match_finite_differences(device: &Device) -> Outcome {
    for seed in 0..if device.as_gpu().is_some() { 4 } else { 200 } {
        let values = Array::random(&[3, 4], DType::F32, -1.0..1.0, seed);
        let mut slopes = values.clone();
        for at in 0..12 {
            let [above, below] = [1e-6, -1e-6].map(|step| {
                let mut moved = values.clone().typed(DType::F64);
                moved.values[at] += step;
                random_function(seed, &moved.on(&Device::cpu())?)?.to_scalar::<f64>()
            });
            slopes.values[at] = (above? - below?) / 2e-6;
        }
        let x = values.placed(Place::TRANSPOSED, device)?.tracked()?;
        let largest = slopes.values.iter().fold(1f64, |most, slope| most.max(slope.abs()));
        assert_close(
            random_function(seed, &x)?.backward()?.get(&x).unwrap(),
            &slopes,
            [0.0, 3e-5 * largest],
            seed,
        );
    }
    Ok(())
}

/// Rows past what one kernel holds take another path.
fn long_rows_have_gradients(device: &Device) -> Outcome {
    let values = Array::random(&[2, 9000], DType::F32, -3.0..3.0, 1);
    let x = values.on(device)?.tracked()?;
    let loss = x.cross_entropy(&Tensor::from_slice(&[5u32, 8999], [2], device)?)?;
    let mut wanted = values.softmax(1).map(|chance| chance / 2.0);
    [5, 17_999].into_iter().for_each(|at| wanted.values[at] -= 0.5);
    assert_close(loss.backward()?.get(&x).unwrap(), &wanted, [1e-5, 0.0], "softmax less the targets");
    Ok(())
}
