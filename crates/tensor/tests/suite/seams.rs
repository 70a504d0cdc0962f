//! Tensors that are larger than one binding: with a binding of 4 KiB, and on hardware with a tensor of 8 GiB.

use warpweft_tensor::{
    DType, Device, Pad, Pool, Slice, Tensor,
    runtime::{AdapterKind, GpuConfig},
};

use crate::{
    Outcome,
    backends::{gpu_config, open},
    convolution::check_gradients,
    reference::{Array, DTYPES, Place, assert_close, assert_exact, assert_fails, windows::Convolution},
    scatter::added,
    sorting::check_rows,
};

on_own_gpus!(
    elementwise_work_spans_bindings,
    views_and_copies,
    reductions_and_rows,
    products,
    picks_and_sums,
    sorts_and_windows
);

fn small_bindings(config: GpuConfig) -> Device {
    open(config.max_binding_bytes(4096)).0
}

fn elementwise_work_spans_bindings(config: GpuConfig) -> Outcome {
    let device = small_bindings(config);
    let values = Array::counting(&[10_003], DType::F32);
    let (x, two) = (values.on(&device)?, Tensor::from_slice(&[2f32], [1], &device)?);
    assert_exact(&x.mul(&two)?.add(&x)?, &values.map(|x| 3.0 * x), "with a single value");
    for dtype in DTYPES {
        let narrow = x.cast(dtype)?.eval()?;
        assert_exact(&narrow.cast(DType::F32)?, &values.cast(dtype).typed(DType::F32), dtype);
    }
    for start in [4, 1, 1022] {
        let slice = x.narrow(0, start, 5000)?.neg()?;
        assert_exact(&slice, &values.narrow(0, start, 5000).map(|x| -x), ("a slice from", start));
    }
    let steps = x.narrow(0, 1, 10_002)?.sub(x.narrow(0, 0, 10_002)?)?;
    assert_exact(&steps, &values.narrow(0, 0, 10_002).map(|_| 1.0), "differences");
    let halves = x.cast(DType::F16)?.eval()?.narrow(0, 3, 9000)?.neg()?;
    assert_exact(
        &halves,
        &values.narrow(0, 3, 9000).map(|x| -x).typed(DType::F16),
        "halves from within a word",
    );
    let across = x.narrow(0, 1020, 8)?.neg()?;
    assert_exact(&across, &values.narrow(0, 1020, 8).map(|x| -x), "a short slice across a seam");

    assert_exact(&Tensor::arange(0f32, 10_003.0, 1.0, &device)?, &values, "each piece knows its indices");
    let on_the_cpu = Tensor::rand([5000], &Device::cpu().with_seed(3))?;
    assert_exact(&Tensor::rand([5000], &device.with_seed(3))?, &Array::read(&on_the_cpu)?, "rand");
    Ok(())
}

fn views_and_copies(config: GpuConfig) -> Outcome {
    let device = small_bindings(config);
    for dtype in [DType::F32, DType::U8, DType::I64] {
        let values = Array::whole(&[5, 37, 61], dtype, 1);
        let (x, bias) = (values.on(&device)?, values.narrow(0, 0, 1).narrow(1, 0, 1));
        assert_exact(&x.permute([2, 0, 1])?, &values.permute(&[2, 0, 1]), (dtype, "permuted"));
        assert_exact(&(&x + bias.on(&device)?)?, &values.zip(&bias, |a, b| a + b), (dtype, "broadcast"));
        assert_exact(&x.narrow(2, 3, 2)?, &values.narrow(2, 3, 2), (dtype, "a thin slice of all of it"));
        assert_exact(&Tensor::cat(x.split([30, 7], 1)?, 1)?, &values, (dtype, "split and joined"));
        assert_exact(
            &x.pad([[1, 2]], Pad::Constant(0.0))?.eval()?.narrow(2, 1, 61)?,
            &values,
            (dtype, "padded"),
        );
        let even =
            Array::from_fn(&values.shape, dtype, |at| if at[1] % 2 == 0 { 3.0 } else { values.at(at) });
        assert_exact(&x.slice_assign((.., Slice::from(..).step(2)), 3)?, &even, (dtype, "assigned"));
    }
    let values = Array::counting(&[70, 90], DType::I32);
    assert!(values.on(&device)?.to_string().ends_with(&format!("6299]]\nTensor(i32 [70, 90] on {device})")));
    Ok(())
}

fn reductions_and_rows(config: GpuConfig) -> Outcome {
    let device = small_bindings(config);
    // Rows that fit a binding many times, not at all, and planes likewise.
    for shape in [[3, 50, 30], [2, 3, 1500], [40, 1, 77]] {
        let values = Array::whole(&shape, DType::F32, 1);
        let x = values.on(&device)?;
        for axes in [&[0usize][..], &[1], &[2], &[0, 2], &[0, 1, 2]] {
            assert_exact(&x.square()?.sum_keepdim(axes)?, &values.map(|x| x * x).sum(axes), (shape, axes));
        }
        assert_exact(
            &x.cast(DType::I64)?.max_keepdim(0)?,
            &values.reduce(&[0], f64::max).typed(DType::I64),
            shape,
        );
        assert_close(&x.softmax(2)?, &values.softmax(2), [1e-5, 0.0], shape);
        let first = values.values.iter().position(|&value| value == 4.0).unwrap();
        assert_eq!(x.argmax(..)?.to_scalar::<u32>()?, first as u32);
    }
    let bytes = Array::whole(&[2, 3000], DType::U8, 2);
    assert_exact(
        &bytes.on(&device)?.sum_keepdim(0)?,
        &bytes.sum(&[0]).typed(DType::I64),
        "wider than its input",
    );
    Ok(())
}

fn products(config: GpuConfig) -> Outcome {
    let device = small_bindings(config);
    for (a, b) in [
        (&[90, 40][..], &[40, 50][..]),
        (&[3, 1500], &[1500, 2]),
        (&[70, 2], &[2, 90]),
        (&[9, 1, 12, 16], &[3, 16, 8]),
    ] {
        let (a, b) = (Array::whole(a, DType::F32, 1), Array::whole(b, DType::F32, 2));
        for place in [Place::DENSE, Place::STRIDED.turned(true)] {
            let product = (a.placed(place, &device)?.matmul(&b.placed(place, &device)?)? + 1)?;
            assert_exact(&product, &a.matmul(&b).map(|sum| sum + 1.0), (&a.shape, place));
        }
    }
    Ok(())
}

fn picks_and_sums(config: GpuConfig) -> Outcome {
    let device = small_bindings(config);
    // The source is too large; so are the indices and the result; so is one slice.
    for (shape @ [outer, size, inner], count) in [([1, 500, 12], 9), ([2, 30, 1], 2500), ([2, 3, 1100], 2)] {
        let (values, picks) =
            (Array::whole(&shape, DType::F32, 1), Array::random(&[count], DType::I64, 0.0..size as f64, 2));
        let (x, at, more) =
            (values.on(&device)?, picks.on(&device)?, Array::whole(&[outer, count, inner], DType::F32, 3));
        assert_exact(&x.index_select(1, &at)?, &values.take(1, &picks), shape);
        assert_exact(
            &x.gather(1, &at.unsqueeze(1)?.broadcast_to([outer, count, inner])?)?,
            &values.take(1, &picks),
            shape,
        );
        assert_exact(&x.index_add(1, &at, &more.on(&device)?)?, &added(&values, &picks, &more), shape);
    }
    let long = Tensor::arange(0, 5000, 1, &device)?.eval()?;
    assert_fails(
        long.index_select(0, &Tensor::full([1], 5000, &device)?)?.to_vec::<i32>(),
        "index 5000 is out of range",
    );
    assert_eq!(long.rem(1700)?.eq(3)?.nonzero()?.to_vec::<u32>()?, [3, 1703, 3403]);
    Ok(())
}

fn sorts_and_windows(config: GpuConfig) -> Outcome {
    let device = open(config.max_binding_bytes(1 << 16)).0;
    for shape in [[700, 50], [2, 20_000]] {
        let values = Array::whole(&shape, DType::F32, 1);
        check_rows(&values.on(&device)?, &values)?;
    }
    check_gradients(Convolution::new(30, 4, 4, [14, 12], DType::F32), Place::DENSE, &device)?;
    Convolution::new(1, 4, 4, [90, 80], DType::F32).check(None, &device)?;
    let values = Array::whole(&[1, 200, 120], DType::F32, 2);
    let pooled = values.reshape(&[100, 2, 60, 2]).reduce(&[1, 3], f64::max).reshape(&[1, 100, 60]);
    assert_exact(&values.on(&device)?.max_pool2d(Pool::new(2))?, &pooled, "pooled");
    Ok(())
}

/// 8 GiB on a discrete GPU, which must have 24. Anything else gets 8 MiB, under bindings that are as much smaller.
#[test]
fn a_tensor_of_four_bindings() -> Outcome {
    let (device, gpu) = open(gpu_config().memory_budget(24 << 30));
    let is_large =
        gpu.info().kind == AdapterKind::Discrete && std::env::var_os("WARPWEFT_TEST_SMALL").is_none();
    let (device, rows, columns) = if is_large {
        (device, 1 << 16, 1 << 15)
    } else {
        (open(gpu_config().max_binding_bytes((2 << 20) - 256)).0, 1 << 11, 1 << 10)
    };
    // Element (r, c) is r % 7 + c % 5.
    let cycle = |len: usize, period| Array::counting(&[len], DType::F32).map(|at| at % period);
    let (down, across) = (cycle(rows, 7.0), cycle(columns, 5.0));
    let x = (down.on(&device)?.unsqueeze(1)? + across.on(&device)?)?.eval()?;
    let [down_sum, across_sum] = [&down, &across].map(|values| values.values.iter().sum::<f64>());

    let row_sums = down.map(|value| value * columns as f64 + across_sum);
    assert_exact(&x.sum(1)?, &row_sums, "the sums of rows");
    assert_exact(&x.sum(0)?, &across.map(|value| value * rows as f64 + down_sum), "the sums of columns");
    assert_exact(&x.matmul(&Tensor::ones([columns], DType::F32, &device)?)?, &row_sums, "a product");
    assert_exact(&(&x * 2)?.eval()?.max(1)?, &down.map(|value| 2.0 * value + 8.0), "elementwise");
    let picks = Array::vector(&[rows - 1, 0, rows / 4 - 1, rows / 2].map(|row| row as f64), DType::U32);
    let picked = picks.reshape(&[4, 1]).zip(&across, |row, value| row % 7.0 + value).typed(DType::F32);
    assert_exact(&x.index_select(0, &picks.on(&device)?)?, &picked, "some rows");
    assert_exact(
        &x.t()?.contiguous()?.eval()?.slice(-1)?,
        &down.map(|value| value + across.values[columns - 1]),
        "transposed",
    );
    assert_eq!(x.argmax(..)?.to_scalar::<u32>()?, 6 * columns as u32 + 4);
    Ok(())
}

#[test]
fn what_could_never_be_stored_is_refused_before_its_pieces_are() -> Outcome {
    let (device, gpu) = open(gpu_config());
    let x = Tensor::ones([1, 1, 2, 3], DType::F32, &device)?;
    assert_fails(x.upsample_bilinear([1 << 20, 1 << 20], false), "needs 4 TiB, and the memory budget is");
    let column = Tensor::ones([1 << 20, 1], DType::F32, &device)?;
    assert_fails(column.matmul(&column.t()?), "the memory budget is");
    assert!(gpu.stats().memory.peak_reserved < 64 << 20);
    Ok(())
}
