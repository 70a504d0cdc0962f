//! One body for a function's async and blocking forms.

use warpweft_tensor::runtime::{Sendable, internal};
use warpweft_tensor::{Element, Tensor};

use crate::Result;

/// Who does slow work, and who waits for the device.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wait {
    /// The calling thread, which saves two thread switches each time.
    Blocking,
    /// Helper threads, so that an executor stays responsive.
    Async,
}

impl Wait {
    pub(crate) async fn run<T: Sendable + 'static>(self, work: impl FnOnce() -> T + Sendable + 'static) -> T {
        match self {
            Self::Blocking => work(),
            Self::Async => internal::offload(work).await,
        }
    }

    pub(crate) async fn read<T: Element>(self, tensor: &Tensor) -> Result<Vec<T>> {
        #[cfg(not(target_family = "wasm"))]
        if self == Self::Blocking {
            return Ok(tensor.to_vec()?);
        }
        Ok(tensor.to_vec_async().await?)
    }
}

/// Defines a public method in its async and blocking forms, from a body that is given a [`Wait`].
macro_rules! both_forms {
    ($(
        $(#[$doc:meta])*
        fn $name:ident / $async_name:ident($wait:ident; $($arguments:tt)*) -> $output:ty { $($body:tt)* }
    )*) => {$(
        $(#[$doc])*
        pub async fn $async_name($($arguments)*) -> $output {
            let $wait = $crate::wait::Wait::Async;
            $($body)*
        }

        #[doc = concat!("The blocking form of [`Self::", stringify!($async_name), "`].")]
        ///
        /// # Errors
        ///
        /// As that.
        #[cfg(not(target_family = "wasm"))]
        pub fn $name($($arguments)*) -> $output {
            let $wait = $crate::wait::Wait::Blocking;
            futures_lite::future::block_on(async { $($body)* })
        }
    )*};
}
pub(crate) use both_forms;
