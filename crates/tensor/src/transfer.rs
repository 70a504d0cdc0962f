//! Computing tensors, reading them, and moving them between devices.

use bytemuck::Pod;
use warpweft_runtime::{
    Buffer,
    internal::{offload, read_only},
};

use crate::{DType, Device, Element, Result, Tensor, error::invalid, graph::evaluate};

/// Defines a read in its async and blocking forms. `$shape` arranges the flat values, given the sizes.
macro_rules! reads {
    ($($(#[$doc:meta])* $name:ident, $async_name:ident -> $output:ty = |$values:ident, $sizes:pat_param| $shape:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// For another rank; otherwise as [`Self::to_vec_async`].
        pub async fn $async_name<T: Element>(&self) -> Result<$output> {
            let $sizes = self.dims_for(stringify!($name))?;
            self.check_dtype(stringify!($name), T::DTYPE)?;
            let $values: Vec<T> = self.to_vec_async().await?;
            $shape
        }

        #[doc = concat!("The blocking form of [`Self::", stringify!($async_name), "`].")]
        ///
        /// # Errors
        /// For another rank; otherwise as [`Self::to_vec_async`].
        #[cfg(not(target_family = "wasm"))]
        pub fn $name<T: Element>(&self) -> Result<$output> {
            let $sizes = self.dims_for(stringify!($name))?;
            self.check_dtype(stringify!($name), T::DTYPE)?;
            let $values: Vec<T> = self.to_vec()?;
            $shape
        }
    )*};
}

/// `values` as `count` rows, which may be empty.
fn rows<T>(values: Vec<T>, count: usize, len: usize) -> Result<Vec<Vec<T>>> {
    let (mut values, mut rows) = (values.into_iter(), Vec::new());
    // Empty rows take no memory in a tensor, so there can be more of them than fit here.
    rows.try_reserve_exact(count).map_err(|_| invalid!("to_vec", "{count} rows do not fit in memory"))?;
    rows.extend((0..count).map(|_| values.by_ref().take(len).collect()));
    Ok(rows)
}

impl Tensor {
    /// Computes the tensor: on the CPU before returning, and on a GPU by recording the work without waiting.
    ///
    /// Reads do this by themselves. Call it to store a result now, such as a weight that is prepared once, or to
    /// keep a loop's iterations apart when timing it. A view computes all of what it shows a part of.
    ///
    /// # Errors
    /// Where the device is lost or out of memory, an operand is past its limits, or on the CPU an index is out
    /// of range. The tensor stays usable, and a later call tries again.
    pub fn eval(&self) -> Result<Self> {
        evaluate(&self.node).map(|_| self.clone())
    }

    /// [`Self::eval`] off the executor's thread.
    ///
    /// # Errors
    /// As [`Self::eval`].
    pub async fn eval_async(&self) -> Result<Self> {
        let this = self.clone();
        if self.node.value().is_some() { Ok(this) } else { offload(move || this.eval()).await }
    }

    /// Computes the tensor and waits until the device is done, reading nothing.
    ///
    /// # Errors
    /// As [`Self::eval`].
    pub async fn synchronize_async(&self) -> Result<()> {
        self.eval_async().await?.device().synchronize_async().await
    }

    /// The blocking form of [`Self::synchronize_async`].
    ///
    /// # Errors
    /// As [`Self::eval`].
    #[cfg(not(target_family = "wasm"))]
    pub fn synchronize(&self) -> Result<()> {
        self.eval()?.device().synchronize()
    }

    /// The computed values, contiguous, where they are: for other crates and kernels of your own. Writes
    /// through the handle are refused, since tensors never change.
    ///
    /// # Errors
    /// Where `T` is not the dtype; otherwise as [`Self::eval`].
    pub fn buffer<T: Element + Pod>(&self) -> Result<Buffer<T>> {
        self.check_dtype("buffer", T::DTYPE)?;
        Ok(read_only(self.bytes()?.cast()?))
    }

    /// The computed values' bytes, in row-major order.
    pub(crate) fn bytes(&self) -> Result<Buffer<u8>> {
        let (dense, size) = (self.contiguous()?, self.dtype().size() as u64);
        let start = if dense.is_empty() { 0 } else { dense.layout.offset as u64 * size };
        Ok(evaluate(&dense.node)?.slice(start..start + dense.len() as u64 * size)?)
    }

    pub(crate) async fn bytes_async(&self) -> Result<Buffer<u8>> {
        let this = self.clone();
        if self.is_contiguous() && self.node.value().is_some() {
            this.bytes()
        } else {
            offload(move || this.bytes()).await
        }
    }

    fn check_dtype(&self, op: &'static str, wanted: DType) -> Result<()> {
        match self.dtype() {
            dtype if dtype == wanted => Ok(()),
            dtype => Err(invalid!(op, "the tensor is {dtype}, not {wanted}; read it as {dtype} or cast it")),
        }
    }

    fn dims_for<const N: usize>(&self, op: &'static str) -> Result<[usize; N]> {
        self.dims().map_err(|_| invalid!(op, "{:?} does not have rank {N}", self.shape()))
    }

    /// All values, in row-major order, whatever the rank.
    ///
    /// # Errors
    /// Where `T` is not the dtype, or an index was out of range in computing this tensor or anything that it
    /// came from; otherwise as [`Self::eval`].
    pub async fn to_vec_async<T: Element>(&self) -> Result<Vec<T>> {
        self.check_dtype("to_vec", T::DTYPE)?;
        Ok(T::from_raw(self.bytes_async().await?.cast()?.to_vec_async().await?))
    }

    /// The blocking form of [`Self::to_vec_async`].
    ///
    /// # Errors
    /// As [`Self::to_vec_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.check_dtype("to_vec", T::DTYPE)?;
        Ok(T::from_raw(self.bytes()?.cast()?.to_vec()?))
    }

    reads! {
        /// The value of a tensor with no axes.
        to_scalar, to_scalar_async -> T = |values, []| Ok(values[0]);
        /// The values of a vector.
        to_vec1, to_vec1_async -> Vec<T> = |values, [_]| Ok(values);
        /// The rows of a matrix.
        to_vec2, to_vec2_async -> Vec<Vec<T>> = |values, [count, len]| rows(values, count, len);
        /// The matrices of a tensor with three axes.
        to_vec3, to_vec3_async -> Vec<Vec<Vec<T>>> = |values, [planes, count, len]| rows(rows(values, planes * count, len)?, planes, count);
    }

    /// The same values on `device`: this tensor if it is there already, and otherwise a contiguous copy.
    ///
    /// Gradients flow back through it, except in a browser, where `backward` cannot wait for the copy and says so.
    ///
    /// # Errors
    /// As [`Self::to_vec_async`], or where `device` has no room.
    pub async fn to_device_async(&self, device: &Device) -> Result<Self> {
        if self.device() == device {
            return Ok(self.clone());
        }
        let bytes = self.bytes_async().await?;
        let bytes = if self.device().as_gpu().is_some() { bytes.to_vec_async().await?.into() } else { bytes };
        let (device, dtype, shape) = (device.clone(), self.dtype(), self.layout.shape.clone());
        Ok(offload(move || Self::from_host_bytes(bytes, dtype, &shape, &device)).await?.copy_of(self))
    }

    /// The blocking form of [`Self::to_device_async`].
    ///
    /// # Errors
    /// As [`Self::to_device_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        if self.device() == device {
            return Ok(self.clone());
        }
        let bytes = self.bytes()?;
        let bytes = if self.device().as_gpu().is_some() { bytes.to_vec()?.into() } else { bytes };
        Ok(Self::from_host_bytes(bytes, self.dtype(), self.shape(), device)?.copy_of(self))
    }

    /// This new copy, with its gradient sent back to the device of `source`.
    fn copy_of(self, source: &Self) -> Self {
        self.with_gradient(source, |_| {
            let home = source.device().clone();
            #[cfg(not(target_family = "wasm"))]
            return move |g: Self| g.to_device(&home);
            #[cfg(target_family = "wasm")]
            return move |_| {
                Err(invalid!("backward", "a page cannot wait to move a gradient to {home}; track the copy"))
            };
        })
    }

    /// A tensor on `device` of `bytes`, which are on the host and fill `shape`.
    pub(crate) fn from_host_bytes(
        bytes: Buffer<u8>,
        dtype: DType,
        shape: &[usize],
        device: &Device,
    ) -> Result<Self> {
        device.check_dtype("to_device", dtype)?;
        let buffer = match device.as_gpu() {
            Some(gpu) => Buffer::upload(gpu, &bytes.host_view()?.expect("the bytes are on the host"))?,
            None => bytes,
        };
        Ok(Self::stored(device, dtype, shape, buffer))
    }
}
