//! Sorts, running sums, the places of extremes and of nonzeros.

use warpweft_tensor::{DType, Device, Tensor};

use crate::{
    Outcome,
    reference::{Array, Place, assert_exact},
};

on_every_backend!(
    rows_of_every_length,
    special_values_sort_by_the_rules,
    a_view_of_a_row_is_sorted,
    argmax_finds_nan_and_counts_through_its_axes,
    extremes_of_every_type_are_the_first_of_their_ties,
    the_first_few_of_long_rows,
    nonzeros_are_listed,
);

/// Checks sorts, top-k and running sums along the last axis of `values`, as `x`.
pub(crate) fn check_rows(x: &Tensor, values: &Array) -> Outcome {
    let (len, what) = (values.shape[1], (&values.shape, values.dtype));
    for descending in [false, true] {
        let (mut sorted, mut places) = (values.clone(), values.clone().typed(DType::U32));
        for (at, row) in values.values.chunks(len).enumerate() {
            let mut order: Vec<_> = (0..len).collect();
            order.sort_by(
                |&a, &b| if descending { row[b].total_cmp(&row[a]) } else { row[a].total_cmp(&row[b]) },
            );
            for (to, from) in (at * len..).zip(order) {
                (sorted.values[to], places.values[to]) = (row[from], from as f64);
            }
        }
        for (k, (found, found_places)) in
            [(len, x.sort(1, descending)?), (len.min(3), x.topk(len.min(3), 1, descending)?)]
        {
            assert_exact(&found, &sorted.narrow(1, 0, k), (what, descending, k));
            assert_exact(&found_places, &places.narrow(1, 0, k), (what, descending, k));
        }
    }
    let mut sums = values.clone();
    sums.values.chunks_mut(len).for_each(|row| (1..len).for_each(|at| row[at] += row[at - 1]));
    assert_exact(&x.cumsum(1)?, &sums, what);
    Ok(())
}

fn rows_of_every_length(device: &Device) -> Outcome {
    for (shape, dtype) in [
        ([1, 1], DType::F32),
        ([700, 1], DType::I32),
        ([3000, 7], DType::F32),
        ([5, 3001], DType::I64),
        ([11, 300], DType::F32),
        ([2, 4096], DType::U32),
        ([3, 5000], DType::F32),
        ([2, 1 << 17], DType::F32),
    ] {
        let values = Array::whole(&shape, dtype, 1);
        check_rows(&values.placed(Place::TRANSPOSED, device)?, &values)?;
    }
    Ok(())
}

fn special_values_sort_by_the_rules(device: &Device) -> Outcome {
    let values =
        Array::vector(&[f64::NAN, 0.0, f64::INFINITY, -0.0, -f64::NAN, f64::NEG_INFINITY], DType::F32);
    for dtype in [DType::F32, DType::F16, DType::F64].into_iter().filter(|&dtype| device.supports(dtype)) {
        let x = values.cast(dtype).on(device)?;
        assert_eq!(x.argsort(0, false)?.to_vec::<u32>()?, [5, 1, 3, 2, 0, 4]);
        assert_eq!(x.argsort(0, true)?.to_vec::<u32>()?, [0, 4, 2, 1, 3, 5]);
    }
    let (values, places) = Tensor::zeros([2, 0], DType::F32, device)?.sort(1, false)?;
    assert_eq!((values.to_vec2::<f32>()?, places.shape()), (vec![vec![]; 2], &[2, 0][..]));
    Ok(())
}

fn a_view_of_a_row_is_sorted(device: &Device) -> Outcome {
    let (values, places) =
        Tensor::from_slice(&[1, 2, 3, 30, 10, 20], [2, 3], device)?.slice(1)?.sort(0, false)?;
    assert_eq!((values.to_vec::<i32>()?, places.to_vec::<u32>()?), (vec![10, 20, 30], vec![1, 2, 0]));
    Ok(())
}

fn argmax_finds_nan_and_counts_through_its_axes(device: &Device) -> Outcome {
    let x = Tensor::from_slice(&[1.0, f32::NAN, 3.0, f32::NAN], [4], device)?;
    assert_eq!([x.argmax(0)?.to_scalar::<u32>()?, x.argmin(..)?.to_scalar()?], [1, 1]);
    assert_eq!(Tensor::full([10], f32::INFINITY, device)?.argmin(0)?.to_scalar::<u32>()?, 0);
    let cube = Tensor::from_slice(&[0, 1, 9, 2, 3, 7, 9, 4], [2, 2, 2], device)?;
    assert_eq!(cube.argmax([0, 2])?.to_vec::<u32>()?, [3, 0]);
    Ok(())
}

fn extremes_of_every_type_are_the_first_of_their_ties(device: &Device) -> Outcome {
    for (dtype, ends) in [
        (DType::F32, [f64::NEG_INFINITY, -0.0, 0.0, f32::MAX.into()]),
        (DType::I32, [i32::MIN.into(), -1.0, 0.0, i32::MAX.into()]),
        (DType::U32, [0.0, 1.0, 2f64.powi(31), u32::MAX.into()]),
    ] {
        let mut rng = fastrand::Rng::with_seed(1);
        let values = Array::from_fn(&[90, 4], dtype, |_| ends[rng.usize(..4)]);
        let first = |values: &Array, sign: f64| -> Vec<u32> {
            let best = |row: &[f64]| {
                (1..row.len()).fold(0, |best, at| if sign * row[at] > sign * row[best] { at } else { best })
            };
            values.values.chunks(values.shape[1]).map(|row| best(row) as u32).collect()
        };
        let x = values.placed(if dtype == DType::I32 { Place::TRANSPOSED } else { Place::DENSE }, device)?;
        assert_eq!(x.argmax(1)?.to_vec::<u32>()?, first(&values, 1.0), "{dtype}");
        assert_eq!(x.argmin(0)?.to_vec::<u32>()?, first(&values.t(), -1.0), "{dtype}");
    }
    Ok(())
}

/// The rows end one past a whole span, so that their last has fewer values than are kept.
fn the_first_few_of_long_rows(device: &Device) -> Outcome {
    let values = Array::random(&[2, 40 * 1024 + 1], DType::I32, -9999.0..9999.0, 1);
    let (found, places) = values.on(device)?.topk(50, 1, true)?;
    for (at, row) in values.values.chunks(values.shape[1]).enumerate() {
        let mut order: Vec<_> = (0..row.len() as u32).collect();
        order.sort_by_key(|&place| -row[place as usize] as i32);
        assert_eq!(places.slice(at)?.to_vec::<u32>()?, order[..50]);
        assert!(
            found
                .slice(at)?
                .to_vec::<i32>()?
                .iter()
                .zip(order)
                .all(|(&value, place)| f64::from(value) == row[place as usize])
        );
    }
    Ok(())
}

fn nonzeros_are_listed(device: &Device) -> Outcome {
    assert_eq!(Tensor::full([3], false, device)?.nonzero()?.shape(), [0, 1]);
    assert_eq!(Tensor::zeros([2, 0], DType::F32, device)?.nonzero()?.shape(), [0, 2]);
    assert_eq!(Tensor::full([], 2, device)?.nonzero()?.shape(), [1, 0]);
    let x = Tensor::from_slice(&[-0.0, f32::NAN, 0.0, 2.0], [2, 2], device)?.t()?;
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    assert_eq!(runtime.block_on(x.nonzero_async())?.to_vec2::<u32>()?, [[1, 0], [1, 1]]);
    Ok(())
}
