//! Products and attention of halves on matrix units. Few drivers have them, so this target runs only when it is named, and
//! then fails without them: `cargo xtask test cooperative` finds a driver that will do.

#[allow(dead_code, unused_imports, reason = "the suite uses the rest")]
#[path = "suite/reference/mod.rs"]
mod reference;

use std::sync::{Arc, LazyLock};

use reference::{
    Array, Place, assert_close, assert_exact,
    attention::Case as Attending,
    blocks::{check_product, shuffled},
    products::{Case, Steering, configurations, evaluate_with, offered},
    windows::Convolution,
};
use warpweft_tensor::{DType, Device, KvFormat, Pairing, Quantization, Result, Tensor, runtime::GpuConfig};

const HALVES: [DType; 2] = [DType::F16; 2];

static DEVICE: LazyLock<Device> = LazyLock::new(|| {
    let gpu = GpuConfig::new().adapter(0).open().expect("these tests need an adapter");
    assert!(gpu.capabilities().cooperative_matrix.is_some(), "{} has no cooperative matrices", gpu.info());
    warpweft_tensor::runtime::internal::set_hooks(&gpu, Arc::new(Steering));
    gpu.into()
});

fn on_matrix_units(dtype: DType) -> Result<Vec<&'static str>> {
    Ok(configurations(dtype, &DEVICE)?.into_iter().filter(|name| name.starts_with("mma")).collect())
}

fn is_software() -> bool {
    reference::products::is_software(&DEVICE)
}

/// The tests that call [`for_each`].
const SHARES: usize = 6;

/// Runs `check` for each configuration, with a turn by which to vary it. A software driver takes seconds over each
/// shader, so there the tests share the configurations out, and this one takes `share`.
fn for_each(share: usize, check: impl Fn(&'static str, usize) -> Result<()>) -> Result<()> {
    let names = on_matrix_units(DType::F16)?;
    assert!(!names.is_empty(), "no cooperative configuration fits {}", *DEVICE);
    let is_ours = |turn: usize| !is_software() || turn % SHARES == share % names.len();
    (0..names.len()).filter(|&turn| is_ours(turn)).try_for_each(|turn| check(names[turn], turn))
}

fn turned(places: [Place; 2], turn: usize) -> [Place; 2] {
    [places[0].turned(turn & 1 == 1), places[1].turned(turn & 2 == 2)]
}

#[test]
fn f32_factors_never_reach_them() -> Result<()> {
    assert_eq!(on_matrix_units(DType::F32)?, [""; 0]);
    Ok(())
}

#[test]
fn every_layout_whole_and_split() -> Result<()> {
    for_each(0, |name, first| {
        for turn in first..first + if is_software() { 1 } else { 4 } {
            let places = turned([Place::PADDED; 2], turn);
            for [m, k, n] in [[136, 128, 264], [8, 4096, 16]] {
                Case::new(&[m, k], &[k, n]).of(HALVES).placed(places).forcing(name).check(&DEVICE)?;
            }
        }
        Ok(())
    })
}

#[test]
fn ragged_factors_are_repacked() -> Result<()> {
    for_each(1, |name, turn| {
        let places = turned([Place::STRIDED, Place::OFFSET], turn);
        for [m, k, n] in [[131, 67, 261], [2, 3, 3], [3, 4099, 5], [1, 7, 1]] {
            Case::new(&[m, k], &[k, n]).of(HALVES).placed(places).forcing(name).check(&DEVICE)?;
        }
        Ok(())
    })
}

#[test]
fn broadcast_batches_with_an_epilogue() -> Result<()> {
    for_each(2, |name, turn| {
        let places = turned([Place::DENSE; 2], 2 * turn);
        for [m, k, n] in [[40, 24, 72], [9, 8, 16]] {
            let (a, b) = ([2, 1, m, k], [3, k, n]);
            Case::new(&a, &b).of(HALVES).placed(places).with_bias_and_relu().forcing(name).check(&DEVICE)?;
        }
        Ok(())
    })
}

#[test]
fn a_mask_of_ragged_rows() -> Result<()> {
    let a = Tensor::arange(0f32, 64.0, 1.0, &DEVICE)?
        .unsqueeze(1)?
        .broadcast_to([64, 16])?
        .cast(DType::F16)?
        .eval()?;
    let b = Tensor::ones([16, 67], DType::F16, &DEVICE)?.eval()?;
    let name = on_matrix_units(DType::F16)?[0];
    let mask = evaluate_with(Some(name), || a.matmul(&b)?.gt(16.0 * 40.0))?;
    assert!(mask.to_vec::<bool>()?.into_iter().eq((0..64 * 67).map(|at| at / 67 > 40)));
    Ok(())
}

#[test]
fn joined_heads() -> Result<()> {
    let (a, b) = (Array::whole(&[2, 3, 24, 32], DType::F16, 1), Array::whole(&[2, 3, 32, 16], DType::F16, 2));
    for_each(3, |name, _| {
        let joined = || a.on(&DEVICE)?.matmul_wide(&b.on(&DEVICE)?)?.transpose(1, 2)?.contiguous();
        let wanted = a.matmul(&b).permute(&[0, 2, 1, 3]).typed(DType::F32);
        assert_exact(&evaluate_with(Some(name), joined)?, &wanted, name);
        Ok(())
    })
}

#[test]
fn convolutions_whole_and_ragged() -> Result<()> {
    for_each(5, |name, _| {
        Convolution::new(3, 32, 24, [6, 8], DType::F16).check(Some(name), &DEVICE)?;
        Convolution { stride: [2, 1], groups: 2, ..Convolution::new(2, 5, 67, [9, 7], DType::F16) }
            .check(Some(name), &DEVICE)
    })
}

/// Each sum is far past the largest half.
#[test]
fn sums_are_kept_in_f32() -> Result<()> {
    let [a, b] = [1, 2].map(|seed| Array::random(&[128, 128], DType::F16, 0.0..300.0, seed));
    for_each(4, |name, _| {
        let product = || a.on(&DEVICE)?.matmul_wide(&b.on(&DEVICE)?);
        assert_close(
            &evaluate_with(Some(name), product)?,
            &a.matmul(&b).typed(DType::F32),
            [4e-6, 0.0],
            name,
        );
        Ok(())
    })
}

#[test]
fn quantised_weights() -> Result<()> {
    let formats = if is_software() { &[Quantization::Q8_0, Quantization::Q3K] } else { Quantization::ALL };
    let names = on_matrix_units(DType::F16)?;
    for (turn, &format) in formats.iter().enumerate() {
        let name = names[names.len() - 1 - turn % names.len()];
        check_product(&shuffled(format, [70, 3 * format.block_len()], &DEVICE)?, 21, DType::F16, Some(name))?;
    }
    Ok(())
}

#[test]
fn attention() -> Result<()> {
    for &width in if is_software() { &[16][..] } else { &[16, 40, 64, 80, 128] } {
        let case =
            Attending { causal: true, scale: 6.0, ..Attending::new([1, 2, 1, 140, 150, width], DType::F16) };
        case.check(&DEVICE)?;
        let names = offered();
        assert!(names.iter().all(|name| name.starts_with("mma")), "{names:?}");
        for &name in &names[if is_software() { names.len() } else { 1 }..] {
            Attending { configuration: Some(name), causal: false, ..case }.check(&DEVICE)?;
        }
    }
    Attending { masked: true, scale: 6.0, ..Attending::new([2, 1, 1, 20, 530, 16], DType::F16) }
        .check(&DEVICE)?;
    Attending::new([1, 2, 1, 40, 40, 16], DType::F16).check_cached(
        KvFormat::Q8,
        Some(Pairing::Halves),
        &[20, 20],
        &DEVICE,
    )
}
