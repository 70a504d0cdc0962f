//! Matrix products. The cooperative configurations have a test target of their own.

use warpweft_tensor::{
    DType, Device, Tensor,
    runtime::{AdapterKind, GpuConfig},
};

use crate::{
    Outcome,
    backends::{BASELINE, GPU, open},
    reference::{
        Array, Place, assert_close, assert_exact,
        products::{Case, configurations, is_software, tuners_tiles},
    },
};

on_every_backend!(
    shapes,
    batches,
    layouts,
    dtypes,
    vectors,
    broadcast_rows_and_columns,
    floats_are_not_rounded,
    integers_wrap,
    special_values_stay_in_their_rows,
    epilogues,
    permuted_output,
    products_that_would_waste_tiles,
);
// With bounds checks, a software driver is too slow for two billion multiply-adds.
stamp!(large_ragged_factors: cpu &Device::cpu(), gpu &GPU);
stamp!(the_tiles_that_only_a_tuner_picks: gpu &GPU);
on_own_gpus!(a_long_sum_is_split);
stamp!(every_configuration_on_vectors: gpu (&GPU, 0), baseline (&BASELINE, 1));
stamp!(every_configuration_on_ragged_shapes: gpu (&GPU, 3), baseline (&BASELINE, 2));

/// The configurations that any adapter has, with transpositions and dtypes that go round from `start`.
///
/// A software driver takes seconds to compile each, so there the two profiles take every other one.
fn rota(device: &Device, start: usize) -> warpweft_tensor::Result<Vec<(&'static str, [bool; 2], DType)>> {
    let names = configurations(DType::F32, device)?;
    assert!(names.len() > 4, "{names:?}");
    let is_software = device.as_gpu().is_some_and(|gpu| gpu.info().kind == AdapterKind::Software);
    let dtypes = [DType::F32, DType::F16, DType::F32, DType::I32, DType::F32];
    let turns = names.into_iter().zip(start..).filter(|(_, turn)| !is_software || turn % 2 == 0);
    Ok(turns.map(|(name, turn)| (name, [turn & 2 == 2, turn & 4 == 4], dtypes[turn % 5])).collect())
}

fn every_configuration_on_vectors((device, start): (&Device, usize)) -> Outcome {
    for (name, turned, dtype) in rota(device, start)? {
        let places = turned.map(|turned| Place::PADDED.turned(turned));
        // Several tiles with an edge; and one tile with a K that is worth splitting.
        for [m, k, n] in [[136, 256, 264], [8, 2048, 8]] {
            Case::new(&[m, k], &[k, n]).of([dtype; 2]).placed(places).forcing(name).check(device)?;
        }
    }
    Ok(())
}

fn every_configuration_on_ragged_shapes((device, start): (&Device, usize)) -> Outcome {
    for (name, turned, dtype) in rota(device, start)? {
        let places = [Place::STRIDED.turned(turned[0]), Place::OFFSET.turned(turned[1])];
        for [m, k, n] in [[131, 67, 133], [2, 3, 3], [3, 2051, 5]] {
            Case::new(&[2, m, k], &[2, k, n]).of([dtype; 2]).placed(places).forcing(name).check(device)?;
        }
    }
    Ok(())
}

/// A software driver takes three of the hundreds, and hardware all, from several threads so that they compile together.
fn the_tiles_that_only_a_tuner_picks(device: &Device) -> Outcome {
    let mut names = tuners_tiles(device)?;
    assert!(names.len() > 100, "{names:?}");
    fastrand::Rng::with_seed(1).shuffle(&mut names);
    if is_software(device) {
        names.truncate(3);
    }
    let check = |(name, turn): (&&'static str, usize)| {
        let place = if turn % 3 == 0 { Place::PADDED } else { Place::OFFSET };
        let places = [place.turned(turn & 1 == 1), place.turned(turn & 2 == 2)];
        [[132, 68, 136], [4, 2052, 8]].into_iter().try_for_each(|[m, k, n]| {
            Case::new(&[2, m, k], &[2, k, n]).placed(places).with_bias_and_relu().forcing(name).check(device)
        })
    };
    std::thread::scope(|scope| {
        let threads = names
            .chunks(names.len().div_ceil(16).max(3))
            .map(|part| scope.spawn(|| part.iter().zip(0..).try_for_each(check)));
        threads.collect::<Vec<_>>().into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

fn shapes(device: &Device) -> Outcome {
    let sizes = [[1, 1, 1], [2, 3, 5], [7, 1, 9], [64, 64, 64], [1, 384, 300], [301, 129, 1], [12, 384, 96]];
    sizes.into_iter().try_for_each(|[m, k, n]| Case::new(&[m, k], &[k, n]).check(device))
}

fn batches(device: &Device) -> Outcome {
    let shapes: [[&[usize]; 2]; 6] = [
        [&[2, 3, 5, 6], &[2, 3, 6, 7]],
        [&[2, 3, 5, 6], &[6, 7]],
        [&[5, 6], &[3, 6, 7]],
        [&[2, 1, 5, 6], &[3, 6, 7]],
        [&[2, 1, 4, 5, 6], &[3, 1, 6, 7]],
        [&[5, 1, 6], &[1, 6, 7]],
    ];
    shapes.into_iter().try_for_each(|[a, b]| Case::new(a, b).check(device))
}

fn layouts(device: &Device) -> Outcome {
    for turned in [[false, false], [false, true], [true, false], [true, true]] {
        // Whole vectors, but no whole step along K.
        let places = turned.map(|turned| Place::PADDED.turned(turned));
        Case::new(&[12, 20], &[20, 8]).placed(places).check(device)?;
    }
    Case::new(&[3, 12, 20], &[20, 8]).placed([Place::TRANSPOSED, Place::OFFSET]).check(device)?;
    Case::new(&[3, 12, 20], &[20, 8]).placed([Place::STRIDED, Place::DENSE]).check(device)
}

fn dtypes(device: &Device) -> Outcome {
    use DType::{F16, F32, I32, U32};
    for dtypes in [[F16, F16], [F16, F32], [F32, F16], [U32, U32], [I32, F32], [F16, I32]] {
        Case::new(&[5, 7], &[7, 3]).of(dtypes).placed([Place::OFFSET; 2]).check(device)?;
    }
    Case::new(&[12, 24], &[24, 16]).of([F32, F16]).placed([Place::DENSE, Place::TRANSPOSED]).check(device)
}

fn vectors(device: &Device) -> Outcome {
    let (vector, cube) = (Array::whole(&[5], DType::F32, 1), Array::whole(&[3, 5, 5], DType::F32, 2));
    let (row, column) = (vector.reshape(&[1, 5]), vector.reshape(&[5, 1]));
    let (v, c) = (vector.on(device)?, cube.on(device)?);
    assert_exact(&v.matmul(&v)?, &row.matmul(&column).reshape(&[]), "dot");
    assert_exact(&v.matmul(&c)?, &row.matmul(&cube).reshape(&[3, 5]), "on the left");
    assert_exact(&c.matmul(&v)?, &cube.matmul(&column).reshape(&[3, 5]), "on the right");
    Ok(())
}

fn broadcast_rows_and_columns(device: &Device) -> Outcome {
    for shapes in [[[1, 12], [12, 1]], [[8, 1], [1, 4]], [[1, 1], [1, 1]]] {
        let [a, b] = shapes.map(|shape| Array::whole(&shape, DType::F32, 5));
        let product = a.on(device)?.broadcast_to([8, 12])?.matmul(&b.on(device)?.broadcast_to([12, 4])?)?;
        assert_exact(&product, &a.broadcast(&[8, 12]).matmul(&b.broadcast(&[12, 4])), shapes);
    }
    Ok(())
}

/// Factors rounded to f16 or tf32 would be a hundred times further out, and so would sums kept in f16.
fn floats_are_not_rounded(device: &Device) -> Outcome {
    for dtype in [DType::F32, DType::F16] {
        let [a, b] = [1, 2].map(|seed| Array::random(&[64, 64], dtype, -1.0..1.0, seed));
        let product = a.on(device)?.matmul_wide(&b.on(device)?)?;
        assert_close(&product, &a.matmul(&b).typed(DType::F32), [0.0, 1e-5], dtype);
    }
    Ok(())
}

fn integers_wrap(device: &Device) -> Outcome {
    let values = [i32::MAX, 16_777_217, -3];
    let x = Tensor::from_slice(&values, [3], device)?;
    let wanted = values.into_iter().fold(0i32, |sum, x| sum.wrapping_add(x.wrapping_mul(x)));
    assert_eq!(x.matmul(&x)?.to_scalar::<i32>()?, wanted);
    Ok(())
}

/// A loader that pads by multiplying with zero would spread them.
fn special_values_stay_in_their_rows(device: &Device) -> Outcome {
    let (mut a, mut b) = (Array::whole(&[5, 3], DType::F32, 1), Array::whole(&[3, 5], DType::F32, 2));
    (a.values[0], a.values[14], b.values[14]) = (f64::NAN, f64::INFINITY, f64::NEG_INFINITY);
    assert_exact(&a.on(device)?.matmul(&b.on(device)?)?, &a.matmul(&b), "product");
    Ok(())
}

fn epilogues(device: &Device) -> Outcome {
    // Whole vectors and odd halves, each with a short K and with one that is split.
    for (dtype, n) in [(DType::F32, 12), (DType::F16, 7)] {
        for [m, k] in [[9, 16], [3, 8192]] {
            Case::new(&[2, m, k], &[k, n]).of([dtype; 2]).with_bias_and_relu().check(device)?;
        }
    }
    let [a, b, residual] = [1, 2, 3].map(|seed| Array::whole(&[7, 7], DType::F32, seed));
    let column = Array::whole(&[7, 1], DType::F32, 4);
    let sum =
        a.on(device)?.matmul(&b.on(device)?)?.mul(column.on(device)?)?.add(residual.on(device)?.t()?)?;
    let flags = sum.gt(0.0)?;
    drop(sum);
    let wanted = a.matmul(&b).zip(&column, |x, y| x * y).zip(&residual.t(), |x, y| (x + y > 0.0).into());
    assert_exact(&flags, &wanted.typed(DType::Bool), "into bools");
    Ok(())
}

fn permuted_output(device: &Device) -> Outcome {
    let orders = [[0, 2, 1, 3], [2, 1, 0, 3], [1, 0, 2, 3], [0, 1, 3, 2]];
    for (order, k) in orders.into_iter().map(|order| (order, 6)).chain([(orders[0], 4099)]) {
        let (a, b) = (Array::whole(&[2, 3, 3, k], DType::F32, 1), Array::whole(&[2, 3, k, 4], DType::F32, 2));
        let wanted = a.matmul(&b).permute(&order);
        let bias = Array::counting(&wanted.shape[1..], DType::F32);
        let result = a.on(device)?.matmul(&b.on(device)?)?.permute(order)?.add(bias.on(device)?)?;
        assert_exact(&result, &wanted.zip(&bias, |x, y| x + y), (order, k));
    }
    Ok(())
}

fn products_that_would_waste_tiles(device: &Device) -> Outcome {
    Case::new(&[7300, 3, 2], &[7300, 2, 3]).with_bias_and_relu().check(device)?;
    Case::new(&[17_000, 3], &[3, 4]).placed([Place::TRANSPOSED; 2]).check(device)?;
    // A matrix whose every row is a multiple of one, so that the reference is cheap.
    let [rows, columns] = [(2051, 1), (2052, 2)].map(|(len, seed)| Array::whole(&[len, 1], DType::F16, seed));
    let matrix = rows.on(device)?.mul(columns.on(device)?.t()?)?.eval()?;
    for (matrix, left, right) in [(&matrix, &rows, &columns), (&matrix.t()?, &columns, &rows)] {
        let (vector, wanted) = (right.on(device)?, left.matmul(&right.t().matmul(right)).typed(DType::F32));
        assert_exact(&matrix.matmul_wide(&vector)?, &wanted, "on the right");
        assert_exact(&vector.t()?.matmul_wide(&matrix.t()?)?, &wanted.t(), "on the left");
    }
    Ok(())
}

/// Large enough that a GPU copies both factors into aligned rows first.
fn large_ragged_factors(device: &Device) -> Outcome {
    let (a, b) = (Array::whole(&[1025, 1901], DType::F32, 1), Array::whole(&[1901, 1027], DType::F32, 2));
    let product = Array::read(&a.on(device)?.matmul(&b.on(device)?)?)?;
    // Freivalds' check, since the whole reference would take too long.
    let probe = Array::random(&[1027, 1], DType::I32, 1.0..1000.0, 3);
    assert!(product.matmul(&probe) == a.matmul(&b.matmul(&probe)));
    Ok(())
}

fn a_long_sum_is_split(config: GpuConfig) -> Outcome {
    let (device, gpu) = open(config);
    Case::new(&[2, 140_001], &[140_001, 3]).with_bias_and_relu().check(&device)?;
    assert_eq!(gpu.stats().dispatches, 2);
    Ok(())
}
