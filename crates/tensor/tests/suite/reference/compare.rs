//! Holding a tensor against its reference.

use std::fmt::Debug;

use warpweft_tensor::{DType, Result, Tensor};

use super::array::{Array, stored};

/// How far `got` is from `wanted`, in units of `dtype`'s last place there.
///
/// NaN matches only NaN. GPUs may flush f32's subnormal results to zero.
pub(crate) fn ulps(got: f64, wanted: f64, dtype: DType) -> f64 {
    let (digits, least_exponent) = match dtype {
        DType::F32 => (23, -126),
        DType::F16 => (10, -14),
        DType::BF16 => (7, -126),
        DType::F64 => (52, -1022),
        _ => return if got == wanted { 0.0 } else { f64::INFINITY },
    };
    let rounded = stored(wanted, dtype);
    let flushed =
        matches!(dtype, DType::F32 | DType::BF16) && got == 0.0 && wanted.abs() < f32::MIN_POSITIVE.into();
    if !got.is_finite() || !rounded.is_finite() {
        return if got == rounded || (got.is_nan() && wanted.is_nan()) { 0.0 } else { f64::INFINITY };
    }
    let exponent = (wanted.abs().log2().floor() as i32).max(least_exponent);
    if flushed { 0.0 } else { (got - wanted).abs() / f64::from(exponent - digits).exp2() }
}

#[track_caller]
fn assert_each(tensor: &Tensor, wanted: &Array, what: &dyn Debug, passes: &dyn Fn(f64, f64) -> bool) {
    assert_eq!((tensor.dtype(), tensor.shape()), (wanted.dtype, &wanted.shape[..]), "{what:?}");
    let got = match Array::read(tensor) {
        Ok(got) => got.values,
        Err(error) => panic!("{what:?}: {error}"),
    };
    assert_eq!(got.len(), wanted.values.len(), "{what:?}");
    let wrong: Vec<_> = (0..got.len()).filter(|&at| !passes(got[at], wanted.values[at])).collect();
    let first: Vec<_> = wrong
        .iter()
        .take(6)
        .map(|&at| format!("[{at}] is {:?}, not {:?}", got[at], wanted.values[at]))
        .collect();
    assert!(wrong.is_empty(), "{what:?}: {} values of {tensor:?} differ: {}", wrong.len(), first.join("; "));
}

/// Every value is the reference's, rounded to the dtype.
#[track_caller]
pub(crate) fn assert_exact(tensor: &Tensor, wanted: &Array, what: impl Debug) {
    assert_each(tensor, wanted, &what, &|got, wanted| {
        got == stored(wanted, tensor.dtype()) || (got.is_nan() && wanted.is_nan())
    });
}

/// Every value is within `relative` of the reference plus `absolute`, or within the dtype's last place.
#[track_caller]
pub(crate) fn assert_close(
    tensor: &Tensor,
    wanted: &Array,
    [relative, absolute]: [f64; 2],
    what: impl Debug,
) {
    assert_each(tensor, wanted, &what, &|got, wanted| {
        (wanted.is_finite() && (got - wanted).abs() <= relative * wanted.abs() + absolute)
            || ulps(got, wanted, tensor.dtype()) <= 1.0
    });
}

/// `result` is an error whose message holds `message`.
#[track_caller]
pub(crate) fn assert_fails<T>(result: Result<T>, message: &str) {
    match result {
        Ok(_) => panic!("there is no error, where `{message}` is due"),
        Err(error) => assert!(error.to_string().contains(message), "`{error}` lacks `{message}`"),
    }
}
