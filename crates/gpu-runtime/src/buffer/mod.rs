//! Typed arrays that live on the host, a GPU or both.

mod host;
mod storage;
mod transfer;

use std::{
    fmt,
    marker::PhantomData,
    ops::{Bound, RangeBounds},
    sync::Arc,
};

use bytemuck::Pod;
pub use host::{HostView, zeroed};
pub(crate) use storage::{Access, Piece, Span, Storage, require};
pub use transfer::Reading;

use crate::{Error, Gpu, Result, record::Command, task::Wait};

/// An array of `T`, or a slice of one: the currency between Warpweft's crates.
///
/// The data lives on the host, on one GPU or on both, and is copied only when it is needed where it is not.
/// Clones and slices are handles to the same data. On a GPU a buffer may span several allocations, so its
/// length is bounded by the memory budget alone. Dropping it while the GPU still uses it is safe.
///
/// ```
/// use warpweft_runtime::{Buffer, Gpu};
///
/// let numbers = Buffer::from_vec((0..10u32).collect());
/// numbers.to_gpu(&Gpu::open()?)?;
/// numbers.slice(2..4)?.write(&[20, 30])?;
/// assert_eq!(numbers.slice(..5)?.to_vec()?, [0, 1, 20, 30, 4]);
/// # Ok::<(), warpweft_runtime::Error>(())
/// ```
pub struct Buffer<T> {
    pub(crate) span: Span,
    /// This handle shows a tensor's values, which never change.
    pub(crate) read_only: bool,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod + Send + Sync> Buffer<T> {
    const SIZE: u64 = {
        assert!(
            size_of::<T>() > 0 && align_of::<T>() <= 16,
            "elements need a size, and an alignment up to 16"
        );
        size_of::<T>() as u64
    };

    pub(crate) fn whole(storage: Arc<Storage>) -> Self {
        Self { span: Span { bytes: 0..storage.bytes, storage }, read_only: false, element: PhantomData }
    }

    pub(crate) fn bytes_for(len: u64) -> Result<u64> {
        let bytes = len.checked_mul(Self::SIZE).filter(|&bytes| bytes < 1 << 62);
        bytes.ok_or_else(|| {
            Error::Limit(format!("a buffer of {len} elements of {} bytes is too large", Self::SIZE))
        })
    }

    /// Takes `data` without copying it. It moves to a GPU when one first needs it.
    pub fn from_vec(data: Vec<T>) -> Self {
        Self::whole(Storage::new(data.len() as u64 * Self::SIZE, Self::SIZE, Some(Arc::new(data))))
    }

    /// `len` zeros, which take memory only once they are used, and only there.
    ///
    /// # Errors
    /// [`Error::Limit`] where the size in bytes overflows.
    pub fn zeros(len: u64) -> Result<Self> {
        Ok(Self::whole(Storage::new(Self::bytes_for(len)?, Self::SIZE, None)))
    }

    /// Copies `data` straight to `gpu`, keeping no copy on the host.
    ///
    /// # Errors
    /// [`Error::OverBudget`], [`Error::OutOfMemory`] or [`Error::DeviceLost`].
    pub fn upload(gpu: &Gpu, data: &[T]) -> Result<Self> {
        let buffer = Self::zeros(data.len() as u64)?;
        buffer.span.storage.upload(gpu, bytemuck::cast_slice(data))?;
        Ok(buffer)
    }

    /// The number of elements.
    pub fn len(&self) -> u64 {
        self.span.len() / Self::SIZE
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.span.len() == 0
    }

    /// The GPU that holds the data, if one does.
    pub fn gpu(&self) -> Option<Gpu> {
        self.span.storage.gpu()
    }

    /// A handle to part of the data.
    ///
    /// # Errors
    /// [`Error::Invalid`] where `range` is reversed or runs past the end.
    pub fn slice(&self, range: impl RangeBounds<u64>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len(),
        };
        if start > end || end > self.len() {
            return Err(Error::Invalid(format!(
                "slice: {start}..{end} is not within {} elements",
                self.len()
            )));
        }
        Ok(Self { span: self.span.part(start * Self::SIZE..end * Self::SIZE), ..*self })
    }

    /// A handle to the same bytes as elements of `U`.
    ///
    /// # Errors
    /// [`Error::Invalid`] where the start or the length is no whole number of them.
    pub fn cast<U: Pod + Send + Sync>(&self) -> Result<Buffer<U>> {
        let (bytes, size) = (&self.span.bytes, Buffer::<U>::SIZE);
        if !bytes.start.is_multiple_of(size) || !bytes.end.is_multiple_of(size) {
            return Err(Error::Invalid(format!(
                "cast: bytes {bytes:?} do not divide into elements of {size}"
            )));
        }
        Ok(Buffer { span: self.span.clone(), read_only: self.read_only, element: PhantomData })
    }

    /// Puts the data on `gpu` now rather than at first use. A copy on the host stays until the GPU writes.
    ///
    /// # Errors
    /// [`Error::OverBudget`], [`Error::DeviceLost`], or [`Error::Invalid`] where it is on another GPU.
    pub fn to_gpu(&self, gpu: &Gpu) -> Result<()> {
        self.span.resolve(gpu, Access::Read).map(drop)
    }

    /// Replaces the data, after all work recorded so far. On a GPU, the range must begin on a multiple of four
    /// bytes, and end on one or at the buffer's end.
    ///
    /// # Errors
    /// [`Error::Invalid`] for a different length, a misaligned range or a tensor's buffer; [`Error::DeviceLost`].
    pub fn write(&self, data: &[T]) -> Result<()> {
        self.check_target("write", data.len() as u64)?;
        self.span.write(bytemuck::cast_slice(data))
    }

    /// Forgets an [`Error::Fault`] in the whole buffer that this is a slice of, so that it can be read again. What the
    /// faulty work wrote stays until you replace it.
    pub fn clear_fault(&self) {
        self.span.storage.clear_faults();
    }

    /// Copies `source` over the data, on the GPU if either is on one or a capture is open. Alignment is as for [`Self::write`].
    ///
    /// # Errors
    /// As [`Self::write`]; also where the two lie on different GPUs.
    pub fn copy_from(&self, source: &Self) -> Result<()> {
        self.check_target("copy_from", source.len())?;
        if self.span.storage.aliases(&source.span.storage) {
            // wgpu cannot copy within one buffer.
            let between = Self::zeros(source.len())?;
            return between.copy_from(source).and_then(|()| self.copy_from(&between));
        }
        // A copy on the host would be missing from a replay.
        match self
            .gpu()
            .filter(|gpu| !gpu.is_dry())
            .or_else(|| source.gpu())
            .or_else(crate::capture::open_gpu)
        {
            Some(gpu) => gpu.enqueue(Command::copy(&source.span, &self.span)?),
            None => self.write(&source.host_view()?.expect("a buffer on no GPU is on the host")),
        }
    }

    fn check_target(&self, operation: &str, len: u64) -> Result<()> {
        self.check_writable(operation)?;
        match len == self.len() {
            true => Ok(()),
            false => {
                Err(Error::Invalid(format!("{operation}: {len} elements into a buffer of {}", self.len())))
            }
        }
    }

    pub(crate) fn check_writable(&self, operation: &str) -> Result<()> {
        match self.read_only {
            false => Ok(()),
            true => Err(Error::Invalid(format!(
                "{operation}: the buffer holds a tensor's values, which never change; copy it with `copy_from` first"
            ))),
        }
    }

    /// Borrows the data if the host has it, and gives `None` if only a GPU does. Never waits.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`] where untouched zeros do not fit on the host.
    pub fn host_view(&self) -> Result<Option<HostView<T>>> {
        self.span.storage.host()?.map(|data| HostView::new(data, &self.span.bytes)).transpose()
    }

    /// Copies the data out, waiting for the work that writes it.
    ///
    /// # Errors
    /// [`Error::Fault`] where a kernel met a bad value while computing this data or anything it came from;
    /// [`Error::DeviceLost`]; [`Error::OutOfMemory`].
    pub async fn to_vec_async(&self) -> Result<Vec<T>> {
        self.read(Wait::Async).await
    }

    /// The blocking form of [`Self::to_vec_async`].
    ///
    /// # Errors
    /// As [`Self::to_vec_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn to_vec(&self) -> Result<Vec<T>> {
        pollster::block_on(self.read(Wait::Blocking))
    }

    async fn read(&self, wait: Wait) -> Result<Vec<T>> {
        let mut data = host::zeroed(self.len())?;
        match self.host_view()? {
            Some(view) => data.copy_from_slice(&view),
            None => transfer::download(&self.span, bytemuck::cast_slice_mut(&mut data), wait).await?,
        }
        Ok(data)
    }
}

impl<T> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        Self { span: self.span.clone(), ..*self }
    }
}

impl<T: Pod + Send + Sync> From<Vec<T>> for Buffer<T> {
    fn from(data: Vec<T>) -> Self {
        Self::from_vec(data)
    }
}

impl<T: Pod + Send + Sync> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.gpu().map_or("the host".into(), |gpu| gpu.info().name.clone());
        write!(f, "Buffer({} of {} on {place})", self.len(), std::any::type_name::<T>())
    }
}
