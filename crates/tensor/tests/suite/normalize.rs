//! Softmax and layer norm.

use warpweft_tensor::{DType, Device};

use crate::{
    Outcome,
    reference::{Array, Place, assert_close, assert_exact},
};

on_every_backend!(
    softmax_of_every_length,
    layer_norm_of_every_length,
    softmax_along_other_axes,
    softmax_special_rows,
    layer_norm_special_rows,
    many_long_rows,
    weight_and_bias,
    halves_and_integers,
);

/// Every team size, every number of values held, as vectors and not, and rows too long for one workgroup.
const LENGTHS: [usize; 15] = [1, 3, 7, 16, 17, 64, 96, 255, 384, 1024, 2044, 3072, 4097, 8192, 8193];

/// The error of `exp` grows with its argument, which these tests keep above -16.
const SOFTMAX: [f64; 2] = [5e-6, 0.0];
const LAYER_NORM: [f64; 2] = [1e-6, 2e-6];

/// Enough rows for two workgroups, the last of them part empty.
fn rows_of(len: usize) -> Array {
    Array::random(&[4099 / len.max(16) + 3, len], DType::F32, -8.0..8.0, len as u64)
}

fn softmax_of_every_length(device: &Device) -> Outcome {
    for values in LENGTHS.map(rows_of) {
        assert_close(&values.on(device)?.softmax(-1)?, &values.softmax(1), SOFTMAX, &values.shape);
    }
    Ok(())
}

fn layer_norm_of_every_length(device: &Device) -> Outcome {
    for values in LENGTHS.map(rows_of) {
        let result = values.on(device)?.layer_norm(None, None, 1e-5)?;
        assert_close(&result, &values.standardize(1e-5), LAYER_NORM, &values.shape);
    }
    Ok(())
}

/// The large one goes by reductions, unless the axis is short.
fn softmax_along_other_axes(device: &Device) -> Outcome {
    for shape in [[3, 5, 7], [3, 150, 152]] {
        let values = Array::random(&shape, DType::F32, -8.0..8.0, 1);
        for axis in 0..2 {
            assert_close(&values.on(device)?.softmax(axis)?, &values.softmax(axis), SOFTMAX, (shape, axis));
        }
    }
    Ok(())
}

fn softmax_special_rows(device: &Device) -> Outcome {
    const LOW: f64 = f64::NEG_INFINITY;
    let (least, most) = (f32::MIN.into(), f32::MAX.into());
    // The second value of each row, and all the others.
    let rows = [
        [1e3, 999.0],
        [-1e3, -999.0],
        [0.0, LOW],
        [LOW, 0.0],
        [LOW, LOW],
        [f64::NAN, 0.0],
        [-LOW, 0.0],
        [most, least],
    ];
    for len in [3, 384, 8193] {
        let values =
            Array::from_fn(&[rows.len(), len], DType::F32, |at| rows[at[0]][usize::from(at[1] != 1)]);
        assert_close(&values.on(device)?.softmax(1)?, &values.softmax(1), SOFTMAX, len);
    }
    Ok(())
}

fn layer_norm_special_rows(device: &Device) -> Outcome {
    for len in [384, 8193] {
        // The mean of the squares less the square of the mean would keep no digit of this variance.
        let far = Array::random(&[3, len], DType::F32, 9999.0..10_001.0, 1);
        assert_close(
            &far.on(device)?.layer_norm(None, None, 1e-5)?,
            &far.standardize(1e-5),
            [0.0, 5e-3],
            len,
        );

        let rows = [[1000.1f32.into(); 2], [f64::NAN, 1.0], [0.0, 0.0], [f64::INFINITY, 1.0]];
        let values = Array::from_fn(&[4, len], DType::F32, |at| rows[at[0]][usize::from(at[1] != 1)]);
        assert_exact(&values.on(device)?.layer_norm(None, None, 1e-12)?, &values.standardize(1e-12), len);
        assert_eq!(values.on(device)?.slice(0)?.var(0, 1)?.to_scalar::<f32>()?, 0.0);
    }
    Ok(())
}

/// These are read twice by one kernel. The first rows are special, each by its second value and by all its others.
fn many_long_rows(device: &Device) -> Outcome {
    const LOW: f64 = f64::NEG_INFINITY;
    let rows = |len: usize, special: &[[f64; 2]]| {
        let mut values = Array::random(&[32, len], DType::F32, -8.0..8.0, 1);
        for (row, &[second, others]) in values.values.chunks_mut(len).zip(special) {
            row.fill(others);
            row[1] = second;
        }
        values
    };
    let values = rows(
        8195,
        &[[1e3, 999.0], [0.0, LOW], [LOW, LOW], [f64::NAN, 0.0], [-LOW, 0.0], [f32::MIN.into(); 2]],
    );
    assert_close(&values.on(device)?.softmax(1)?, &values.softmax(1), SOFTMAX, "softmax");
    let values = rows(8200, &[[1e3, 999.0]]);
    assert_close(
        &values.on(device)?.log_softmax(1)?,
        &values.softmax(1).map(f64::ln),
        [1e-6, 1e-6],
        "its log",
    );

    let values = rows(9004, &[[1000.1f32.into(); 2], [f64::NAN, 1.0], [1e6, 0.0]]);
    assert_close(
        &values.on(device)?.layer_norm(None, None, 1e-5)?,
        &values.standardize(1e-5),
        [1e-5, 2e-6],
        "layer norm",
    );
    let far = Array::random(&[32, 9004], DType::F32, 9999.0..10_001.0, 1);
    assert_close(
        &far.on(device)?.layer_norm(None, None, 1e-5)?,
        &far.standardize(1e-5),
        [0.0, 5e-3],
        "far from 0",
    );
    let values = rows(8195, &[]);
    let wanted = values.zip(&values.map(|x| x * x).mean(&[1]), |x, mean| x / mean.sqrt());
    assert_close(&values.on(device)?.rms_norm(None, 0.0)?, &wanted, LAYER_NORM, "RMS norm");
    Ok(())
}

fn weight_and_bias(device: &Device) -> Outcome {
    for len in [7, 48, 8200] {
        let values = Array::random(&[2, 3, len], DType::F32, -8.0..8.0, 1);
        let [weight, bias] = [2, 3].map(|seed| Array::random(&[len], DType::F32, -1.0..1.0, seed));
        let (x, w, b) = (values.on(device)?, weight.on(device)?, bias.placed(Place::STRIDED, device)?);
        let (plain, add) = (values.standardize(0.25), |a: f64, b: f64| a + b);
        let scaled = plain.zip(&weight, |x, weight| x * weight);
        assert_close(&x.layer_norm(Some(&w), Some(&b), 0.25)?, &scaled.zip(&bias, add), LAYER_NORM, len);
        if len == 7 {
            assert_close(&x.layer_norm(Some(&w), None, 0.25)?, &scaled, LAYER_NORM, "weight alone");
            assert_close(
                &x.layer_norm(None, Some(&b), 0.25)?,
                &plain.zip(&bias, add),
                LAYER_NORM,
                "bias alone",
            );
        }
    }
    Ok(())
}

/// A row of an odd number of halves shares a word with the next, which other threads write.
fn halves_and_integers(device: &Device) -> Outcome {
    for len in [3, 37, 48, 8193] {
        let values = rows_of(len).cast(DType::F16);
        assert_close(&values.on(device)?.softmax(-1)?, &values.softmax(1), [0.0; 2], len);
        // The squares of these overflow f16.
        let values = values.map(|x| x * 4096.0);
        assert_close(
            &values.on(device)?.layer_norm(None, None, 1e-5)?,
            &values.standardize(1e-5),
            LAYER_NORM,
            len,
        );
    }
    let values = Array::whole(&[4, 3], DType::I32, 1);
    let (x, wanted) = (values.on(device)?, values.typed(DType::F32));
    assert_close(&x.softmax(-1)?, &wanted.softmax(1), SOFTMAX, "integers");
    assert_close(&x.layer_norm(None, None, 1.0)?, &wanted.standardize(1.0), LAYER_NORM, "integers");
    Ok(())
}
