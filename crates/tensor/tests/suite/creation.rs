//! Making tensors, and reading them back.

use std::f64::consts::TAU;

use warpweft_tensor::{DType, Device, Tensor, f16};

use crate::{
    Outcome,
    reference::{Array, DTYPES, assert_close, assert_exact},
};

on_every_backend!(round_trips, nested_reads, constants, ranges, seeded_streams, moments);

fn round_trips(device: &Device) -> Outcome {
    for dtype in DTYPES {
        for shape in [&[][..], &[1], &[2], &[3], &[5], &[2, 3, 4], &[257], &[70_001]] {
            let values = Array::whole(shape, dtype, 1);
            assert_exact(&values.on(device)?, &values, shape);
        }
    }
    let bits = [0x7fc0_1234, 0xffc0_0000, 0x8000_0000, 1];
    let read = Tensor::from_slice(&bits.map(f32::from_bits), [4], device)?.to_vec::<f32>()?;
    assert_eq!(read.into_iter().map(f32::to_bits).collect::<Vec<_>>(), bits);
    Ok(())
}

fn nested_reads(device: &Device) -> Outcome {
    let x = Tensor::from_slice(&[1, 2, 3, 4, 5, 6], [2, 3], device)?;
    assert_eq!((x.dims()?, x.rank(), x.len(), x.device()), ([2, 3], 2, 6, device));
    assert_eq!(x.to_vec2::<i32>()?, [[1, 2, 3], [4, 5, 6]]);
    assert_eq!(x.t()?.unsqueeze(1)?.to_vec3::<i32>()?, [[[1, 4]], [[2, 5]], [[3, 6]]]);
    assert_eq!(x.narrow(0, 1, 1)?.squeeze(0)?.to_vec1::<i32>()?, [4, 5, 6]);
    assert_eq!(x.flatten()?.narrow(0, 4, 1)?.squeeze(0)?.to_scalar::<i32>()?, 5);
    Ok(())
}

fn constants(device: &Device) -> Outcome {
    for dtype in DTYPES {
        let filled = |value| Array::from_fn(&[3, 7], dtype, |_| value);
        assert_exact(&Tensor::zeros([3, 7], dtype, device)?, &filled(0.0), dtype);
        assert_exact(&Tensor::ones([3, 7], dtype, device)?, &filled(1.0), dtype);
    }
    assert_eq!(Tensor::full([3], f16::MIN, device)?.to_vec::<f16>()?, [f16::MIN; 3]);
    assert_eq!(Tensor::full([3], u32::MAX, device)?.to_vec::<u32>()?, [u32::MAX; 3]);
    assert_eq!(Tensor::full([], i32::MIN, device)?.to_scalar::<i32>()?, i32::MIN);
    assert_eq!(Tensor::full([2], -2.5f32, device)?.cast(DType::I32)?.to_vec::<i32>()?, [-2; 2]);
    assert_eq!(Tensor::full([5, 3], true, device)?.t()?.sum(..)?.to_scalar::<i64>()?, 15);
    Ok(())
}

fn ranges(device: &Device) -> Outcome {
    assert_eq!(Tensor::arange(5, -4, -3, device)?.to_vec::<i32>()?, [5, 2, -1]);
    assert_eq!(
        Tensor::arange(i32::MIN, i32::MAX, i32::MAX, device)?.to_vec::<i32>()?,
        [i32::MIN, -1, i32::MAX - 1]
    );
    assert_eq!(
        Tensor::arange(u32::MAX - 2, u32::MAX, 1, device)?.to_vec::<u32>()?,
        [u32::MAX - 2, u32::MAX - 1]
    );
    assert_eq!(Tensor::arange(1f32, 2.1, 0.25, device)?.to_vec::<f32>()?, [1.0, 1.25, 1.5, 1.75, 2.0]);
    assert_eq!(Tensor::arange(0f32, 0.3, 0.1, device)?.shape(), [3]);
    assert_eq!(Tensor::arange(3, 0, 1, device)?.shape(), [0]);
    let halves = Tensor::arange(f16::ZERO, f16::from_f32(3000.0), f16::ONE, device)?;
    assert_exact(&halves, &Array::counting(&[3000], DType::F16), "halves");

    let (long, wanted) = (Tensor::arange(0u32, 90_000, 1, device)?, Array::counting(&[300, 300], DType::U32));
    assert_exact(&long.reshape([300, 300])?.t()?, &wanted.t(), "a view of a range");
    Ok(())
}

/// Threefry-2x32 with 20 rounds.
fn threefry(key: [u32; 2], counter: [u32; 2]) -> [u32; 2] {
    let keys = [key[0], key[1], key[0] ^ key[1] ^ 0x1bd1_1bda];
    let (mut a, mut b) = (counter[0].wrapping_add(key[0]), counter[1].wrapping_add(key[1]));
    for round in 0..20 {
        a = a.wrapping_add(b);
        b = b.rotate_left([13, 15, 26, 6, 17, 29, 16, 24][round % 8]) ^ a;
        if round % 4 == 3 {
            let injection = round / 4 + 1;
            a = a.wrapping_add(keys[injection % 3]);
            b = b.wrapping_add(keys[(injection + 1) % 3]).wrapping_add(injection as u32);
        }
    }
    [a, b]
}

#[test]
fn the_reference_generator_gives_random123s_known_answers() {
    assert_eq!(threefry([0; 2], [0; 2]), [0x6b20_0159, 0x99ba_4efe]);
    assert_eq!(threefry([!0; 2], [!0; 2]), [0x1cb9_96fc, 0xbb00_2be7]);
    assert_eq!(threefry([0x1319_8a2e, 0x0370_7344], [0x243f_6a88, 0x85a3_08d3]), [0xc492_3a9c, 0x483d_f7a0]);
}

fn seeded_streams(device: &Device) -> Outcome {
    const UNIT: f64 = 1.0 / 16_777_216.0;
    for seed in [0, 0x0370_7344_1319_8a2e] {
        let device = device.with_seed(seed);
        let drawn = |stream, transform: fn([f64; 2]) -> f64| {
            Array::counting(&[33, 101], DType::F32).map(|index| {
                let words = threefry([seed as u32, (seed >> 32) as u32], [index as u32, stream]);
                transform(words.map(|word| f64::from(word >> 8) * UNIT))
            })
        };
        let shape = [33, 101];
        let tensors =
            [Tensor::rand(shape, &device)?, Tensor::randn(shape, &device)?, Tensor::rand(shape, &device)?];
        // Read in another order than drawn, and through a view: neither may change a value.
        assert_exact(&tensors[2].t()?, &drawn(2, |[u, _]| u).t(), seed);
        let normal = drawn(1, |[u, v]| (-2.0 * (u + UNIT).ln()).sqrt() * (TAU * v).cos());
        assert_close(&tensors[1], &normal, [1e-6, 1e-6], seed);
        assert_exact(&tensors[0], &drawn(0, |[u, _]| u), seed);
    }
    assert_ne!(Tensor::rand([8], device)?.to_vec::<f32>()?, Tensor::rand([8], device)?.to_vec::<f32>()?);
    Ok(())
}

fn moments(device: &Device) -> Outcome {
    let (device, count) = (device.with_seed(7), 200_000);
    let uniform = Array::read(&Tensor::rand([count], &device)?)?;
    let normal = Array::read(&Tensor::randn([count], &device)?)?;
    assert!(uniform.values.iter().all(|x| (0.0..1.0).contains(x)));
    let neighbours = normal.narrow(0, 1, count - 1).zip(&normal.narrow(0, 0, count - 1), |a, b| a * b);
    let expectations = [
        (uniform.map(|x| x * x), 1.0 / 3.0),
        (uniform, 0.5),
        (normal.map(|x| x * x), 1.0),
        (normal.map(|x| x.powi(4)), 3.0),
        (normal, 0.0),
        (neighbours, 0.0),
    ];
    for (samples, wanted) in expectations {
        let mean = samples.mean(&[0]).values[0];
        let standard_error = (samples.map(|x| (x - mean).powi(2)).mean(&[0]).values[0] / count as f64).sqrt();
        assert!((mean - wanted).abs() < 4.0 * standard_error, "{mean} is far from {wanted}");
    }
    Ok(())
}
