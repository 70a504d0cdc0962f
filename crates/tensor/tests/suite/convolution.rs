//! Convolutions and pooling against their definitions, at sizes that fill tiles and with random settings.

use fastrand::Rng;
use warpweft_tensor::{Conv, DType, Device, Pool, Tensor, runtime::GpuConfig};

use crate::{
    Outcome,
    backends::open,
    reference::{Array, Place, assert_exact, products::configurations, windows::Convolution},
};

on_every_backend!(
    random_settings_with_gradients,
    every_configuration,
    few_filters_are_applied_directly,
    a_pool_keeps_nan_and_ignores_its_padding,
    empty_batches
);
on_own_gpus!(a_layer_is_two_copies_and_one_product);

pub(crate) fn check_gradients(case: Convolution, place: Place, device: &Device) -> Outcome {
    let ([x, w, g], [dx, dw, y]) = (case.operands(), case.wanted());
    let (x, w, g) = (x.placed(place, device)?.tracked()?, w.on(device)?.tracked()?, g.on(device)?);
    let result = x.conv2d(&w, None, case.settings())?;
    let gradients = result.backward_from(&g)?;
    assert_exact(&result, &y, case);
    assert_exact(gradients.get(&x).unwrap(), &dx, ("images", case));
    assert_exact(gradients.get(&w).unwrap(), &dw, ("weights", case));
    let extra = [0, 1].map(|axis| case.spare(axis).unwrap() % case.stride[axis]);
    assert_exact(
        &g.conv_transpose2d(&w, None, case.settings().output_padding(extra))?,
        &dx,
        ("transposed", case),
    );
    Ok(())
}

fn few_filters_are_applied_directly(device: &Device) -> Outcome {
    let depthwise = Convolution {
        groups: 3,
        taps: [5, 2],
        stride: [2, 3],
        dilation: [1, 2],
        ..Convolution::new(2, 1, 2, [23, 41], DType::F32)
    };
    depthwise.check(None, device)?;
    Convolution { groups: 2, taps: [2, 1], ..Convolution::new(2, 2, 3, [108, 101], DType::F16) }
        .check(None, device)
}

fn random_settings_with_gradients(device: &Device) -> Outcome {
    for seed in 0..if device.as_gpu().is_some() { 12 } else { 1500 } {
        let mut rng = Rng::with_seed(seed);
        let [images, groups, channels, filters] = [3, 3, 6, 6].map(|most| rng.usize(1..=most));
        let [size, taps, stride, padding, dilation] =
            [1..10, 1..5, 1..5, 0..5, 1..4].map(|range| [0; 2].map(|_| rng.usize(range.clone())));
        let case = Convolution {
            images,
            groups,
            channels,
            filters,
            size,
            taps,
            stride,
            padding,
            dilation,
            dtype: DType::F32,
        };
        if case.spare(0).and(case.spare(1)).is_some() {
            check_gradients(case, Place::SCATTERED[seed as usize % 4], device)?;
        }
    }
    Ok(())
}

fn every_configuration(device: &Device) -> Outcome {
    let names = configurations(DType::F32, device)?;
    for (turn, name) in names.into_iter().map(Some).chain([None]).enumerate() {
        // Whole steps and fours by turns with ragged ones; the last case is deep enough to split.
        let case = [
            Convolution::new(3, 32, 20, [6, 8], DType::F32),
            Convolution::new(2, 5, 134, [9, 7], DType::F32),
        ][turn % 2];
        if device
            .as_gpu()
            .is_none_or(|gpu| turn % 4 / 2 == usize::from(gpu.capabilities().subgroups.is_some()))
        {
            case.check(name, device)?;
        }
    }
    Convolution { groups: 2, ..Convolution::new(1, 520, 3, [2, 2], DType::F32) }.check(None, device)?;
    Convolution::new(2, 11, 9, [5, 8], DType::F16).check(None, device)?;
    Convolution { groups: 5, ..Convolution::new(2, 1, 1, [30, 32], DType::F16) }.check(None, device)
}

fn a_pool_keeps_nan_and_ignores_its_padding(device: &Device) -> Outcome {
    let values = [-3.0, f64::NEG_INFINITY, f64::NEG_INFINITY, f64::NAN, -1.0];
    let pooled = Array::vector(&values, DType::F32).on(device)?.max_pool1d(Pool::new(2).padding(1))?;
    assert_exact(&pooled, &Array::vector(&[-3.0, f64::NEG_INFINITY, f64::NAN], DType::F32), "max");
    let halves =
        Tensor::full([1, 4], 60_000f32, device)?.cast(DType::F16)?.eval()?.avg_pool1d(Pool::new(2))?;
    assert_exact(
        &halves.flatten()?,
        &Array::vector(&[60_000.0; 2], DType::F16),
        "a sum past the largest half",
    );
    Ok(())
}

fn empty_batches(device: &Device) -> Outcome {
    let (x, w) = (
        Tensor::zeros([0, 2, 5, 5], DType::F32, device)?,
        Tensor::ones([2, 2, 3, 3], DType::F32, device)?.tracked()?,
    );
    let results = [
        x.conv2d(&w, None, Conv::new())?,
        x.conv_transpose2d(&w, None, Conv::new())?,
        x.max_pool2d(Pool::new(2))?,
        x.avg_pool2d(Pool::new(2))?,
    ];
    for (result, side) in results.iter().zip([3, 7, 2, 2]) {
        assert_exact(result, &Array::counting(&[0, 2, side, side], DType::F32), side);
    }
    assert_eq!(results[0].sum(..)?.backward()?.get(&w).unwrap().to_vec::<f32>()?, [0.0; 36]);
    Ok(())
}

fn a_layer_is_two_copies_and_one_product(config: GpuConfig) -> Outcome {
    let (device, gpu) = open(config);
    let [x, w, _] = Convolution::new(2, 4, 64, [16, 16], DType::F32).operands();
    let (x, w, bias) = (x.on(&device)?, w.on(&device)?, Array::whole(&[64], DType::F32, 1).on(&device)?);
    let before = gpu.stats().dispatches;
    x.conv2d(&w, Some(&bias), Conv::new().padding(1))?.relu()?.synchronize()?;
    assert_eq!(gpu.stats().dispatches - before, 3);
    Ok(())
}
