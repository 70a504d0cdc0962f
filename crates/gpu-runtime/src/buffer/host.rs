//! A buffer's copy on the host.

use std::{
    marker::PhantomData,
    ops::{Deref, Range},
    sync::Arc,
};

use bytemuck::Pod;

use crate::{Error, Result};

/// A vector of any element type, so that a caller's is kept rather than copied.
pub(crate) trait HostData: Send + Sync {
    fn bytes(&self) -> &[u8];
    fn bytes_mut(&mut self) -> &mut [u8];
}

impl<T: Pod + Send + Sync> HostData for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(self)
    }
}

/// `len` zeros, or an error where `vec!` would abort.
///
/// # Errors
/// [`Error::OutOfMemory`].
pub fn zeroed<T: Pod>(len: u64) -> Result<Vec<T>> {
    let data: Option<Vec<T>> = usize::try_from(len).ok().and_then(|len| bytemuck::try_zeroed_vec(len).ok());
    #[cfg(target_os = "linux")]
    let data = data.inspect(|data| ask_for_huge_pages(bytemuck::cast_slice(data)));
    data.ok_or(Error::OutOfMemory { place: "host", requested: len.saturating_mul(size_of::<T>() as u64) })
}

/// Most distributions give huge pages only on request. Without them, first touching a large array takes longer than most
/// of the work that fills it.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "the standard library has no `madvise`")]
fn ask_for_huge_pages(bytes: &[u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let Some(aligned) = bytes.get(bytes.as_ptr().align_offset(HUGE_PAGE)..) else { return };
    if aligned.len() >= HUGE_PAGE {
        // SAFETY: the range lies within `bytes`, and this advice changes neither its contents nor who may use it. Where it
        // is refused, nothing changes at all.
        unsafe {
            libc::madvise(
                aligned.as_ptr().cast_mut().cast(),
                aligned.len() / HUGE_PAGE * HUGE_PAGE,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}

#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
struct Aligned([u8; 16]);

/// At least `bytes` bytes, aligned for any element, that begin with `start` and go on with zeros.
pub(crate) fn aligned(bytes: u64, start: &[u8]) -> Result<Arc<dyn HostData>> {
    let mut data = zeroed::<Aligned>(bytes.div_ceil(16))?;
    data.bytes_mut()[..start.len()].copy_from_slice(start);
    Ok(Arc::new(data))
}

/// A buffer's elements on the host, as they were when the view was taken: later writes do not show.
pub struct HostView<T> {
    data: Arc<dyn HostData>,
    bytes: Range<usize>,
    element: PhantomData<fn() -> T>,
}

impl<T> std::fmt::Debug for HostView<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HostView").field("bytes", &self.bytes).finish_non_exhaustive()
    }
}

impl<T: Pod> HostView<T> {
    pub(crate) fn new(data: Arc<dyn HostData>, bytes: &Range<u64>) -> Result<Self> {
        let bytes = bytes.start as usize..bytes.end as usize;
        let part = &data.bytes()[bytes.clone()];
        if part.as_ptr().cast::<T>().is_aligned() {
            return Ok(Self { data, bytes, element: PhantomData });
        }
        // The buffer was made of narrower elements and cast.
        Ok(Self { data: aligned(part.len() as u64, part)?, bytes: 0..part.len(), element: PhantomData })
    }
}

impl<T: Pod> Deref for HostView<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.data.bytes()[self.bytes.clone()])
    }
}
