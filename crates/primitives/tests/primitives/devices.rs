//! The devices that tests share, so that each shader is compiled once.

use std::sync::LazyLock;

use warpweft_primitives::{
    Gpu,
    internal::Tuning,
    runtime::{GpuConfig, Profile},
};

/// Arrays of more than this are split, on `SPLIT`.
pub(crate) const BINDING_BYTES: u64 = 32 << 10;

pub(crate) static FULL: LazyLock<Gpu> = LazyLock::new(|| open(config()));
/// With so few groups along an axis, small arrays fold the grid.
pub(crate) static BASELINE: LazyLock<Gpu> =
    LazyLock::new(|| open(config().profile(Profile::Baseline).checks(true).max_groups(16)));
pub(crate) static SPLIT: LazyLock<Gpu> = LazyLock::new(|| open(config().max_binding_bytes(BINDING_BYTES)));

pub(crate) fn config() -> GpuConfig {
    GpuConfig::new().adapter(0)
}

pub(crate) fn open(config: GpuConfig) -> Gpu {
    config.open().expect("these tests need an adapter; a software driver will do")
}

/// Each way that a sort finds its places: from a table, by looking back, and by falling back.
pub(crate) fn sort_plans() -> [Tuning; 3] {
    [(false, 0), (true, 0), (true, 2)].map(|(sweep, stall)| Tuning {
        sweep: Some(sweep),
        stall,
        ..Tuning::default()
    })
}

/// Makes a test on each device from functions of a `&Gpu`.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn full() -> crate::Outcome {
                super::$test(&crate::devices::FULL)
            }

            #[test]
            fn baseline() -> crate::Outcome {
                super::$test(&crate::devices::BASELINE)
            }
        }
    )*};
}
