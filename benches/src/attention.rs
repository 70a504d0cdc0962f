//! The cases of attention.

use warpweft_tensor::{Attention, DType, Device, Tensor};

use crate::{Case, Failure, case::values};

const TOKENS: usize = 2048;
const WIDTH: usize = 64;

pub(crate) fn case(device: &Device, dtype: DType, causal: bool) -> Result<Case, Failure> {
    let [q, k, v] = [(); 3].map(|()| Tensor::randn([4, 16, TOKENS, WIDTH], device)?.cast(dtype)?.eval());
    let (q, k, v) = (q?, k?, v?);
    let (queries, keys, mixed) = (values(&q)?, values(&k)?, values(&v)?);
    let expected = move |i: usize| {
        let (row, first) = (i / WIDTH, i / WIDTH / TOKENS * TOKENS);
        let (mut sum, mut total) = (0.0, 0.0);
        for key in first..if causal { row + 1 } else { first + TOKENS } {
            let dot: f64 = (0..WIDTH)
                .map(|at| f64::from(queries[row * WIDTH + at]) * f64::from(keys[key * WIDTH + at]))
                .sum();
            let weight = (dot / (WIDTH as f64).sqrt()).exp();
            (sum, total) = (sum + weight * f64::from(mixed[key * WIDTH + i % WIDTH]), total + weight);
        }
        sum / total
    };
    let case = Case::new(move || q.attention(&k, &v, Attention::new().causal(causal)), expected);
    Ok(case.tolerance(if dtype == DType::F16 { 2e-3 } else { 1e-4 }))
}
