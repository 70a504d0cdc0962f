//! The devices that the tests share, so that each shader is compiled once, and the ways to run a formula on them.

use std::sync::LazyLock;

use warpweft_expr::{Evaluator, Formula, Result, Tier};
use warpweft_runtime::{Gpu, GpuConfig, Profile};

pub(crate) static GPU: LazyLock<Gpu> = LazyLock::new(|| open(GpuConfig::new()));

/// The bytes in a binding of [`BASELINE`], few enough for a quick test to pass.
pub(crate) const SMALL_BINDING: u64 = 1 << 22;

/// With so few groups along an axis, little work folds the grid.
pub(crate) static BASELINE: LazyLock<Gpu> = LazyLock::new(|| {
    open(
        GpuConfig::new()
            .profile(Profile::Baseline)
            .checks(true)
            .max_groups(64)
            .max_binding_bytes(SMALL_BINDING),
    )
});

pub(crate) fn open(config: GpuConfig) -> Gpu {
    config.adapter(0).open().expect("these tests need an adapter; a software driver will do")
}

/// A device and a tier.
#[derive(Clone, Copy)]
pub(crate) struct Way(pub(crate) Option<&'static Gpu>, pub(crate) Tier);

impl Way {
    pub(crate) fn prepare(self, formula: &Formula) -> Result<Evaluator> {
        Evaluator::new(formula, self.0)?.pin(self.1)
    }
}

/// Makes a test of each function of a [`Way`], for each way named.
macro_rules! in_ways {
    ($ways:tt: $($test:ident),* $(,)?) => {$(
        mod $test {
            crate::backends::in_ways!(@each $test $ways);
        }
    )*};
    (@each $test:ident [$($way:ident),*]) => {$(
        #[test]
        fn $way() -> warpweft_expr::Result<()> {
            super::$test(crate::backends::ways::$way())
        }
    )*};
}
pub(crate) use in_ways;

pub(crate) mod ways {
    use super::{BASELINE, GPU, Tier, Way};

    pub(crate) fn cpu() -> Way {
        Way(None, Tier::Cpu)
    }

    pub(crate) fn interpreted() -> Way {
        Way(Some(&GPU), Tier::Interpreted)
    }

    pub(crate) fn compiled() -> Way {
        Way(Some(&GPU), Tier::Compiled)
    }

    pub(crate) fn baseline_interpreted() -> Way {
        Way(Some(&BASELINE), Tier::Interpreted)
    }

    pub(crate) fn baseline_compiled() -> Way {
        Way(Some(&BASELINE), Tier::Compiled)
    }
}
