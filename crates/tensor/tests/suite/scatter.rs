//! Sums and writes by index, with many repeats; and joining and assigning.

use fastrand::Rng;
use warpweft_tensor::{DType, Device, Slice, Tensor, runtime::GpuConfig};

use crate::{
    Outcome,
    backends::open,
    reference::{Array, DTYPES, assert_exact, assert_fails},
};

on_every_backend!(
    repeated_indices_all_count,
    float_sums_repeat,
    the_last_write_stays,
    bad_indices_are_named,
    thirty_two_are_joined,
    assigning_leaves_other_holders_alone,
);
on_own_gpus!(an_assignment_is_in_place);

/// `base` with `values` added along axis 1 at `picks`.
pub(crate) fn added(base: &Array, picks: &Array, values: &Array) -> Array {
    let (mut sums, inner) = (base.clone(), base.shape[2]);
    for (at, value) in values.values.iter().enumerate() {
        let (outer, pick) = (at / inner / picks.values.len(), picks.values[at / inner % picks.values.len()]);
        sums.values[(outer * base.shape[1] + pick as usize) * inner + at % inner] += value;
    }
    sums
}

fn repeated_indices_all_count(device: &Device) -> Outcome {
    // From one chunk to five levels of them; from few repeats to nothing else.
    for ([outer, size, inner], count, spread) in
        [([2, 9, 3], 16, 9), ([1, 5000, 1], 70_001, 5000), ([3, 4, 5], 4097, 2), ([1, 3, 1], 300_000, 1)]
    {
        for dtype in [DType::F32, DType::I32, DType::I64] {
            let (base, values) = (
                Array::whole(&[outer, size, inner], dtype, 1),
                Array::whole(&[outer, count, inner], dtype, 2),
            );
            let picks = Array::random(&[count], DType::U32, (size - spread) as f64..size as f64, 3);
            let sums = base.on(device)?.index_add(1, &picks.on(device)?, &values.on(device)?)?;
            assert_exact(&sums, &added(&base, &picks, &values), (dtype, count));
        }
    }
    // Summed in f16, these would stop at 2048.
    let ones = Tensor::zeros([1], DType::F16, device)?.scatter_add(
        0,
        &Tensor::zeros([4000], DType::U8, device)?,
        1,
    )?;
    assert_exact(&ones, &Array::vector(&[4000.0], DType::F16), "halves");
    Ok(())
}

fn float_sums_repeat(device: &Device) -> Outcome {
    let (values, picks) = (
        Tensor::randn([50_000], device)?.eval()?,
        Array::random(&[50_000], DType::I32, 0.0..7.0, 1).on(device)?,
    );
    let sums = || Tensor::zeros([7], DType::F32, device)?.scatter_add(0, &picks, &values)?.to_vec::<f32>();
    assert_eq!(sums()?, sums()?);
    Ok(())
}

fn the_last_write_stays(device: &Device) -> Outcome {
    let (mut rng, mut wanted) = (Rng::with_seed(4), Array::counting(&[300], DType::F32).map(|x| -x));
    let (base, picks) = (wanted.on(device)?, (0..5000).map(|_| rng.u32(..250)).collect::<Vec<_>>());
    picks.iter().enumerate().for_each(|(at, &pick)| wanted.values[pick as usize] = at as f64);
    let written = base.scatter(
        0,
        &Tensor::from_slice(&picks, [5000], device)?,
        Tensor::arange(0f32, 6000.0, 1.0, device)?,
    )?;
    assert_exact(&written, &wanted, "values beyond the indices are left out");
    Ok(())
}

fn bad_indices_are_named(device: &Device) -> Outcome {
    let x = Tensor::ones([2, 3], DType::F32, device)?;
    for (index, name) in
        [(3i64, "index 3"), (-1, "index -1"), (1 << 32, "an index that does not fit 32 bits")]
    {
        let at = Tensor::from_slice(&[index, 0], [2, 1], device)?;
        for (op, result) in [
            ("index_select", x.index_select(1, &at)),
            ("index_add", x.index_add(1, &at.flatten()?, &x.narrow(1, 0, 2)?)),
            ("gather", x.gather(1, &at)),
            ("scatter", x.scatter(1, &at, 5)),
            ("scatter_add", x.scatter_add(1, &at, 5)),
            ("cross_entropy", x.cross_entropy(&at.flatten()?)),
            ("one_hot", at.one_hot(3, DType::F32)),
        ] {
            assert_fails(
                result?.to_vec::<f32>(),
                &format!("{op}: {name} is out of range for an axis of size 3"),
            );
        }
    }
    let hot = Tensor::from_slice(&[2u8, 0], [2], device)?.one_hot(3, DType::I32)?;
    assert_eq!(hot.to_vec2::<i32>()?, [[0, 0, 1], [1, 0, 0]]);
    Ok(())
}

fn thirty_two_are_joined(device: &Device) -> Outcome {
    for dtype in DTYPES {
        // Widths from 0 up put narrow values of several parts in one word.
        let whole = Array::whole(&[3, 31 * 32 / 2], dtype, 1);
        let parts =
            (0..32usize).map(|width| whole.narrow(1, width * width.saturating_sub(1) / 2, width).on(device));
        assert_exact(&Tensor::cat(parts.collect::<Result<Vec<_>, _>>()?, 1)?, &whole, dtype);
    }
    let mixed = Tensor::cat([Tensor::full([1], 2u8, device)?, Tensor::full([2], 0.5f32, device)?], 0)?;
    assert_eq!(mixed.to_vec::<f32>()?, [2.0, 0.5, 0.5]);
    Ok(())
}

fn assigning_leaves_other_holders_alone(device: &Device) -> Outcome {
    let mut x = Tensor::from_slice(&[0, 1, 2, 3, 4], [5], device)?;
    let (view, waiting, buffer) = (x.narrow(0, 1, 2)?, (&x * 2)?, x.buffer::<i32>()?);
    x = x.slice_assign(1.., x.slice(..-1)?)?.eval()?;
    assert_eq!(
        [view.to_vec::<i32>()?, waiting.to_vec()?, buffer.to_vec()?],
        [vec![1, 2], vec![0, 2, 4, 6, 8], vec![0, 1, 2, 3, 4]]
    );
    let buffer = x.buffer::<i32>()?;
    x = x.slice_assign(Slice::from(..).step(-2), Tensor::from_slice(&[7, 8, 9], [3], device)?)?;
    assert_eq!([x.to_vec::<i32>()?, buffer.to_vec()?], [[9, 0, 8, 2, 7], [0, 0, 1, 2, 3]]);
    Ok(())
}

fn an_assignment_is_in_place(config: GpuConfig) -> Outcome {
    let (device, gpu) = open(config);
    let mut cache = Tensor::zeros([4, 4096, 16], DType::F32, &device)?.eval()?;
    let before = gpu.stats();
    for position in 0..20 {
        cache = cache.slice_assign((.., position), Tensor::from_slice(&[position as f32], [1], &device)?)?;
        cache.synchronize()?;
    }
    let after = gpu.stats();
    assert!(after.dispatches - before.dispatches == 20 && after.memory.peak_reserved < 3 << 19, "{after:?}");
    assert_eq!(cache.sum(..)?.to_scalar::<f32>()?, 190.0 * 64.0);
    Ok(())
}
