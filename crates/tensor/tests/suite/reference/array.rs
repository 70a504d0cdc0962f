//! A dense array of f64s, which holds every dtype exactly but the largest i64s, and whose operations go index by index.

use std::ops::Range;

use warpweft_tensor::{DType, Device, Result, Tensor, bf16, f16};

/// Those that every device has.
pub(crate) const DTYPES: [DType; 8] =
    [DType::F32, DType::F16, DType::U32, DType::I32, DType::Bool, DType::BF16, DType::U8, DType::I64];

/// What a tensor of `dtype` holds once the float `value` is cast to it.
pub(crate) fn stored(value: f64, dtype: DType) -> f64 {
    match dtype {
        DType::F32 => (value as f32).into(),
        DType::F16 => f16::from_f32(value as f32).into(),
        DType::U32 => (value as u32).into(),
        DType::I32 => (value as i32).into(),
        DType::BF16 => bf16::from_f32(value as f32).into(),
        DType::U8 => (value as u8).into(),
        DType::I64 => value as i64 as f64,
        DType::F64 => value,
        _ => (value != 0.0).into(),
    }
}

/// Results are not rounded to `dtype`, which only says what the matching tensor should be.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Array {
    pub(crate) shape: Vec<usize>,
    pub(crate) dtype: DType,
    pub(crate) values: Vec<f64>,
}

impl Array {
    pub(crate) fn from_fn(shape: &[usize], dtype: DType, mut value: impl FnMut(&[usize]) -> f64) -> Self {
        let (mut index, mut values) = (vec![0; shape.len()], Vec::new());
        for _ in 0..shape.iter().product() {
            values.push(value(&index));
            for (position, &size) in index.iter_mut().zip(shape).rev() {
                *position = if *position + 1 == size { 0 } else { *position + 1 };
                if *position > 0 {
                    break;
                }
            }
        }
        Self { shape: shape.into(), dtype, values }
    }

    pub(crate) fn vector(values: &[f64], dtype: DType) -> Self {
        Self { shape: vec![values.len()], dtype, values: values.into() }.cast(dtype)
    }

    /// 0, 1, 2, ..., so that each value tells where it came from.
    pub(crate) fn counting(shape: &[usize], dtype: DType) -> Self {
        let values = (0..shape.iter().product()).map(|count| count as f64).collect();
        Self { shape: shape.into(), dtype, values }.cast(dtype)
    }

    pub(crate) fn random(shape: &[usize], dtype: DType, range: Range<f64>, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        Self::from_fn(shape, dtype, |_| stored(range.start + rng.f64() * (range.end - range.start), dtype))
    }

    /// Small whole numbers, whose sums and products are exact in any order.
    pub(crate) fn whole(shape: &[usize], dtype: DType, seed: u64) -> Self {
        let range = match dtype {
            DType::Bool => 0.0..2.0,
            DType::U32 | DType::U8 => 0.0..9.0,
            _ => -4.0..5.0,
        };
        Self::random(shape, DType::F32, range, seed).map(f64::floor).cast(dtype)
    }

    pub(crate) fn read(tensor: &Tensor) -> Result<Self> {
        let values = match tensor.dtype() {
            DType::F32 => tensor.to_vec::<f32>()?.into_iter().map(f64::from).collect(),
            DType::F16 => tensor.to_vec::<f16>()?.into_iter().map(f64::from).collect(),
            DType::U32 => tensor.to_vec::<u32>()?.into_iter().map(f64::from).collect(),
            DType::I32 => tensor.to_vec::<i32>()?.into_iter().map(f64::from).collect(),
            DType::BF16 => tensor.to_vec::<bf16>()?.into_iter().map(f64::from).collect(),
            DType::U8 => tensor.to_vec::<u8>()?.into_iter().map(f64::from).collect(),
            DType::I64 => tensor.to_vec::<i64>()?.into_iter().map(|x| x as f64).collect(),
            DType::F64 => tensor.to_vec()?,
            _ => tensor.to_vec::<bool>()?.into_iter().map(f64::from).collect(),
        };
        Ok(Self { shape: tensor.shape().into(), dtype: tensor.dtype(), values })
    }

    /// A contiguous tensor of these values.
    pub(crate) fn on(&self, device: &Device) -> Result<Tensor> {
        let (values, shape) = (self.values.iter(), &self.shape[..]);
        match self.dtype {
            DType::F32 => Tensor::from_vec(values.map(|&x| x as f32).collect(), shape, device),
            DType::F16 => Tensor::from_vec(values.map(|&x| f16::from_f32(x as f32)).collect(), shape, device),
            DType::U32 => Tensor::from_vec(values.map(|&x| x as u32).collect(), shape, device),
            DType::I32 => Tensor::from_vec(values.map(|&x| x as i32).collect(), shape, device),
            DType::BF16 => {
                Tensor::from_vec(values.map(|&x| bf16::from_f32(x as f32)).collect(), shape, device)
            }
            DType::U8 => Tensor::from_vec(values.map(|&x| x as u8).collect(), shape, device),
            DType::I64 => Tensor::from_vec(values.map(|&x| x as i64).collect(), shape, device),
            DType::F64 => Tensor::from_slice(&self.values, shape, device),
            _ => Tensor::from_vec(values.map(|&x| x != 0.0).collect(), shape, device),
        }
    }

    /// The value at `index` of any shape that this one broadcasts to.
    pub(crate) fn at(&self, index: &[usize]) -> f64 {
        let axes = self.shape.iter().zip(&index[index.len() - self.shape.len()..]);
        self.values[axes.fold(0, |flat, (&size, &at)| if size == 1 { flat } else { flat * size + at })]
    }

    pub(crate) fn map(&self, function: impl Fn(f64) -> f64) -> Self {
        Self {
            values: self.values.iter().map(|&x| function(x)).collect(),
            shape: self.shape.clone(),
            ..*self
        }
    }

    pub(crate) fn cast(&self, dtype: DType) -> Self {
        self.map(|x| stored(x, dtype)).typed(dtype)
    }

    /// Relabels without rounding.
    pub(crate) fn typed(self, dtype: DType) -> Self {
        Self { dtype, ..self }
    }

    pub(crate) fn zip(&self, other: &Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let shape = common_shape(&self.shape, &other.shape);
        Self::from_fn(&shape, self.dtype, |index| function(self.at(index), other.at(index)))
    }

    pub(crate) fn reshape(&self, shape: &[usize]) -> Self {
        assert_eq!(shape.iter().product::<usize>(), self.values.len());
        Self { shape: shape.into(), ..self.clone() }
    }

    pub(crate) fn broadcast(&self, shape: &[usize]) -> Self {
        Self::from_fn(shape, self.dtype, |index| self.at(index))
    }

    pub(crate) fn permute(&self, order: &[usize]) -> Self {
        let shape: Vec<_> = order.iter().map(|&axis| self.shape[axis]).collect();
        let mut source = shape.clone();
        Self::from_fn(&shape, self.dtype, |index| {
            order.iter().zip(index).for_each(|(&axis, &at)| source[axis] = at);
            self.at(&source)
        })
    }

    /// Swaps the last two axes.
    pub(crate) fn t(&self) -> Self {
        let mut order: Vec<_> = (0..self.shape.len()).collect();
        order[self.shape.len() - 2..].reverse();
        self.permute(&order)
    }

    pub(crate) fn narrow(&self, axis: usize, start: usize, len: usize) -> Self {
        self.take(axis, &Self::counting(&[len], DType::U32).map(|at| at + start as f64))
    }

    pub(crate) fn take(&self, axis: usize, indices: &Self) -> Self {
        let shape = [&self.shape[..axis], &indices.shape, &self.shape[axis + 1..]].concat();
        let end = axis + indices.shape.len();
        Self::from_fn(&shape, self.dtype, |index| {
            self.at(&[&index[..axis], &[indices.at(&index[axis..end]) as usize], &index[end..]].concat())
        })
    }

    /// Folds each of `axes` to size 1.
    pub(crate) fn reduce(&self, axes: &[usize], combine: fn(f64, f64) -> f64) -> Self {
        axes.iter().fold(self.clone(), |array, &axis| {
            let (mut shape, mut source) = (array.shape.clone(), array.shape.clone());
            shape[axis] = 1;
            Self::from_fn(&shape, self.dtype, |index| {
                source.copy_from_slice(index);
                let values = (0..array.shape[axis]).map(|at| {
                    source[axis] = at;
                    array.at(&source)
                });
                values.reduce(combine).expect("the axis is not empty")
            })
        })
    }

    pub(crate) fn sum(&self, axes: &[usize]) -> Self {
        self.reduce(axes, |a, b| a + b)
    }

    pub(crate) fn mean(&self, axes: &[usize]) -> Self {
        let count: usize = axes.iter().map(|&axis| self.shape[axis]).product();
        self.sum(axes).map(|sum| sum / count as f64)
    }

    pub(crate) fn softmax(&self, axis: usize) -> Self {
        let grown = self.zip(&self.reduce(&[axis], f64::max), |x, peak| (x - peak).exp());
        grown.zip(&grown.sum(&[axis]), |x, sum| x / sum)
    }

    pub(crate) fn standardize(&self, epsilon: f64) -> Self {
        let last = [self.shape.len() - 1];
        let centred = self.zip(&self.mean(&last), |x, mean| x - mean);
        centred.zip(&centred.map(|x| x * x).mean(&last), |x, variance| x / (variance + epsilon).sqrt())
    }

    /// Both have at least two axes.
    pub(crate) fn matmul(&self, other: &Self) -> Self {
        let ([a_batch @ .., m, k], [b_batch @ .., _, n]) = (&self.shape[..], &other.shape[..]) else {
            panic!("{:?} and {:?} are not both matrices", self.shape, other.shape)
        };
        let batch = common_shape(a_batch, b_batch);
        let rows = self.broadcast(&[&batch[..], &[*m, *k]].concat()).values;
        let columns = other.t().broadcast(&[&batch[..], &[*n, *k]].concat()).values;
        let mut values = Vec::new();
        for (rows, columns) in rows.chunks(m * k).zip(columns.chunks(n * k)) {
            for row in rows.chunks(*k) {
                let dot = |column: &[f64]| row.iter().zip(column).map(|(a, b)| a * b).sum::<f64>();
                values.extend(columns.chunks(*k).map(dot));
            }
        }
        Self { shape: [&batch[..], &[*m, *n]].concat(), dtype: self.dtype, values }
    }
}

fn common_shape(a: &[usize], b: &[usize]) -> Vec<usize> {
    let from_back = |shape: &[usize], at: usize| shape.iter().rev().nth(at).copied().unwrap_or(1);
    (0..a.len().max(b.len())).rev().map(|at| from_back(a, at).max(from_back(b, at))).collect()
}
