//! The matrix product cases.

use std::fmt;

use warpweft_tensor::{DType, Device, Tensor};

use crate::{Case, Failure, case::values};

/// A batch of `[m, k]` by `[k, n]` products of normal values.
#[derive(Clone, Copy)]
pub struct Gemm {
    /// The batch, M, K and N.
    pub sizes: [usize; 4],
    dtype: DType,
    transposed: bool,
}

impl Gemm {
    /// With both factors row-major.
    pub const fn new(sizes: [usize; 4], dtype: DType) -> Self {
        Self { sizes, dtype, transposed: false }
    }

    /// With the right factor stored transposed, as a linear layer's weight is.
    #[must_use]
    pub const fn transposed(self) -> Self {
        Self { transposed: true, ..self }
    }

    /// Prepares the factors.
    ///
    /// # Errors
    /// Where the device fails.
    pub fn case(self, device: &Device) -> Result<Case, Failure> {
        let [batch, m, k, n] = self.sizes;
        let normal = |shape| Tensor::randn(shape, device)?.cast(self.dtype)?.eval();
        let a = normal([batch, m, k])?;
        let b = if self.transposed { normal([batch, n, k])?.t()? } else { normal([batch, k, n])? };
        let (left, right) = (values(&a)?, values(&b)?);
        let expected = move |i: usize| {
            let (row, first) = (&left[i / n * k..][..k], i / (m * n) * k * n + i % n);
            row.iter().zip(right[first..].iter().step_by(n)).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
        };
        Ok(Case::new(move || a.matmul(&b), expected).tolerance(if self.dtype == DType::F16 {
            2e-3
        } else {
            1e-4
        }))
    }
}

impl fmt::Display for Gemm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [batch, m, k, n] = self.sizes;
        write!(f, "{} {batch}x{m}x{k}x{n}{}", self.dtype, if self.transposed { " nt" } else { "" })
    }
}

/// A thousand dependent small products, which measure the cost of a dispatch.
pub(crate) fn chain(device: &Device) -> Result<Case, Failure> {
    const SIDE: usize = 64;
    const STEPS: usize = 1000;
    // A reflection in a random plane: orthogonal, so that the values neither overflow nor vanish.
    let normal = values(&Tensor::randn([SIDE], device)?)?;
    let length: f32 = normal.iter().map(|value| value * value).sum();
    let entry =
        |i: usize| f32::from(i / SIDE == i % SIDE) - 2.0 * normal[i / SIDE] * normal[i % SIDE] / length;
    // Its rows are moved along by one, or every second product would undo the last.
    let factor: Vec<f32> = (0..SIDE * SIDE).map(|i| entry((i + SIDE) % (SIDE * SIDE))).collect();

    let (start, rotation) =
        (Tensor::randn([SIDE, SIDE], device)?.eval()?, Tensor::from_slice(&factor, [SIDE, SIDE], device)?);
    let mut expected: Vec<f64> = values(&start)?.into_iter().map(f64::from).collect();
    for _ in 0..STEPS {
        let product = |i: usize| {
            (0..SIDE).map(|k| expected[i / SIDE * SIDE + k] * f64::from(factor[k * SIDE + i % SIDE])).sum()
        };
        expected = (0..SIDE * SIDE).map(product).collect();
    }
    Ok(Case::new(
        move || (0..STEPS).try_fold(start.clone(), |x, _| x.matmul(&rotation)),
        move |i| expected[i],
    )
    .latency())
}
