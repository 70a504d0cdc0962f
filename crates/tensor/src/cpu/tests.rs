//! Shapes on either side of the sizes at which this back end changes its method, against plain loops.

use crate::{DType, Device, Result, Tensor};

/// Whole numbers so small that sums of them are exact in any order.
fn numbers(len: usize) -> Vec<i32> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| random.i32(-9..=9)).collect()
}

fn stored(values: &[i32], shape: &[usize], dtype: DType) -> Result<Tensor> {
    Tensor::from_slice(values, shape, &Device::cpu())?.cast(dtype)?.eval()
}

fn read(tensor: Tensor) -> Result<Vec<i32>> {
    tensor.eval()?.cast(DType::I32)?.to_vec()
}

fn indices([a, b, c]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..a * b * c).map(move |at| [at / (b * c), at / c % b, at % c])
}

#[test]
fn every_order_of_axes_is_gathered() -> Result<()> {
    for shape in [[3, 70, 37], [67, 5, 531], [2, 1500, 48]] {
        let (values, strides) = (numbers(shape.iter().product()), [shape[1] * shape[2], shape[2], 1]);
        for order in [[0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let element =
                |index: [usize; 3]| values[(0..3).map(|at| index[at] * strides[order[at]]).sum::<usize>()];
            let expected: Vec<_> = indices(order.map(|axis| shape[axis])).map(element).collect();
            for dtype in [DType::F32, DType::F16] {
                let found = read(stored(&values, &shape, dtype)?.permute(order)?.contiguous()?)?;
                assert!(found == expected, "{dtype} {shape:?} as {order:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn reductions_cover_every_element_once() -> Result<()> {
    let along = [[1, 1_100_000, 1], [300, 1025, 1], [9000, 43, 1]];
    let across = [[30_000, 2, 3], [2, 50_000, 3], [5, 131, 513], [3, 129, 1024], [2, 70, 2500]];
    for shape @ [outer, len, inner] in along.into_iter().chain(across) {
        let (values, mut sums) = (numbers(outer * len * inner), vec![0; outer * inner]);
        indices(shape).zip(&values).for_each(|([o, _, i], value)| sums[o * inner + i] += value);
        assert!(read(stored(&values, &shape, DType::F32)?.sum(1)?)? == sums, "{shape:?}");
    }
    Ok(())
}

#[test]
fn a_sum_does_not_depend_on_the_number_of_threads() -> Result<()> {
    let values = Tensor::randn([3001, 301], &Device::cpu())?.eval()?;
    let sums = |threads| -> Result<_> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Ok([values.sum(0)?.to_vec::<f32>()?, values.sum([0, 1])?.to_vec()?]))
    };
    assert_eq!(sums(1)?, sums(5)?);
    Ok(())
}

#[test]
fn products_are_shared_out_whole() -> Result<()> {
    for [batch, m, k, n] in
        [[2, 170, 160, 165], [70, 33, 31, 35], [3, 1, 700, 900], [3, 900, 700, 1], [9, 3, 1, 2]]
    {
        let (a, b) = (numbers(batch * m * k), numbers(batch * k * n));
        // With the batch inside the rows, as when attention's heads are joined.
        let sum =
            |[i, h, j]: [usize; 3]| (0..k).map(|l| a[(h * m + i) * k + l] * b[(h * k + l) * n + j]).sum();
        let expected: Vec<i32> = indices([m, batch, n]).map(sum).collect();
        for [left, right] in [[DType::F32; 2], [DType::F16, DType::F32], [DType::I32; 2]] {
            let (a, b) = (stored(&a, &[batch, m, k], left)?, stored(&b, &[batch, k, n], right)?);
            let by_columns = |tensor: &Tensor| tensor.transpose(1, 2)?.contiguous()?.eval()?.transpose(1, 2);
            for a in [by_columns(&a)?, a] {
                for b in [&by_columns(&b)?, &b] {
                    let product = a.matmul(b)?.transpose(0, 1)?.contiguous()?;
                    assert!(read(product)? == expected, "{left} {batch} of {m} by {k} by {n}");
                }
            }
        }
    }
    Ok(())
}

#[test]
fn slices_are_picked_from_stored_and_computed_sources() -> Result<()> {
    for (shape @ [outer, size, inner], count) in
        [([70, 50, 1], 999), ([3, 9000, 2], 5), ([5, 7, 1100], 9), ([9, 40, 3], 2000)]
    {
        let values = numbers(outer * size * inner);
        let picks: Vec<_> = (0..count).map(|pick| (pick * 7919 % size) as i32).collect();
        let element = |[o, p, i]: [usize; 3]| values[(o * size + picks[p] as usize) * inner + i];
        let expected: Vec<_> = indices([outer, count, inner]).map(element).collect();
        for dtype in [DType::F32, DType::F16] {
            let (source, picks) = (stored(&values, &shape, dtype)?, stored(&picks, &[count], DType::I32)?);
            for source in [source.neg()?.neg()?, source] {
                assert!(read(source.index_select(1, &picks)?)? == expected, "{dtype} {shape:?}");
            }
        }
    }
    Ok(())
}
