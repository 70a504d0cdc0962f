//! Moving bytes between the host and a GPU, a bounded chunk at a time.

use std::{collections::VecDeque, sync::atomic::Ordering::Relaxed};

use tracing::Instrument;

use super::{Access, Buffer, Piece, Span, require};
use crate::{
    Gpu, Result,
    fault::Faults,
    record::{BATCH_UPLOAD_BYTES, Download},
    task::Wait,
};

/// The most bytes staged by one read.
const CHUNK: u64 = 16 << 20;

/// Cuts `pieces` into chunks, each with its position among all their bytes.
fn chunks(pieces: &[Piece], size: u64) -> Vec<(usize, Piece)> {
    let (mut position, mut chunks) = (0, Vec::new());
    for Piece { block, bytes } in pieces {
        for start in bytes.clone().step_by(size as usize) {
            let chunk = Piece { block: block.clone(), bytes: start..bytes.end.min(start + size) };
            let len = chunk.len() as usize;
            chunks.push((position, chunk));
            position += len;
        }
    }
    chunks
}

impl Gpu {
    /// Fills `pieces`, which begin on words, with `data`, after all the work recorded so far.
    pub(super) fn write(&self, pieces: &[Piece], data: &[u8]) -> Result<()> {
        let _span = tracing::debug_span!("upload", bytes = data.len()).entered();
        require(pieces, wgpu::BufferUsages::COPY_DST, "write")?;
        for (position, chunk) in chunks(pieces, BATCH_UPLOAD_BYTES) {
            let mut recorder = self.0.recorder.lock();
            // wgpu puts a write before the whole next submit, and so before work that still needs the old bytes.
            if chunk.block.allocation.last_batch.load(Relaxed) == recorder.batch() {
                drop(recorder);
                recorder = self.compiled_recorder()?;
                recorder.submit()?;
            }
            recorder.write(&chunk, &data[position..][..chunk.len() as usize])?;
            self.pace(recorder)?;
        }
        Ok(())
    }
}

/// The chunks in which `span`, which is on `gpu`, is read, and the verdicts on it.
fn readable(gpu: &Gpu, span: &Span) -> Result<(Vec<(usize, Piece)>, Faults)> {
    let (pieces, faults) = span.resolve(gpu, Access::Read)?;
    require(&pieces, wgpu::BufferUsages::COPY_SRC, "read")?;
    // A chunk may grow by a word at each end, and must still fit in one buffer.
    Ok((chunks(&pieces, CHUNK.min(gpu.capabilities().max_buffer_bytes / 2)), faults))
}

/// Reads `span`, which is on a GPU, into `out`.
pub(super) async fn download(span: &Span, out: &mut [u8], wait: Wait) -> Result<()> {
    let gpu = span.storage.gpu().expect("a buffer that is not on the host is on a GPU");
    let read = async {
        let (chunks, faults) = readable(&gpu, span)?;
        if chunks.is_empty() {
            gpu.finish(wait).await?;
        }
        let mut chunks = chunks.into_iter();
        let mut in_flight: VecDeque<(usize, Download)> = VecDeque::new();
        loop {
            // The GPU fills the next chunk while the host empties this one.
            while let Some((position, chunk)) = (in_flight.len() < 2).then(|| chunks.next()).flatten() {
                let download = gpu.0.recorder.lock().download(&chunk)?;
                download.submit(&gpu).await?;
                in_flight.push_back((position, download));
            }
            let Some((position, download)) = in_flight.pop_front() else { break };
            download
                .finish(&gpu, wait, |bytes| out[position..][..bytes.len()].copy_from_slice(bytes))
                .await?;
        }
        gpu.health().scopes_answered().await?;
        faults.settled(gpu.health()).await
    };
    read.instrument(tracing::debug_span!("download", bytes = span.len())).await
}

/// A read that is recorded but not yet submitted, so that many can share a submit and a wait. All of it is staged
/// at once.
pub struct Reading {
    gpu: Gpu,
    downloads: Vec<(usize, Download)>,
    faults: Faults,
}

impl Reading {
    /// Records a read of `buffer` as the work recorded so far leaves it.
    ///
    /// # Errors
    /// As [`Buffer::to_gpu`].
    pub fn start<T>(gpu: &Gpu, buffer: &Buffer<T>) -> Result<Self> {
        let (chunks, faults) = readable(gpu, &buffer.span)?;
        let mut recorder = gpu.0.recorder.lock();
        let downloads = chunks.iter().map(|(position, chunk)| Ok((*position, recorder.download(chunk)?)));
        Ok(Self { gpu: gpu.clone(), downloads: downloads.collect::<Result<_>>()?, faults })
    }

    /// Shows each chunk to `read` in order, with the position of its first byte. On a native target this blocks.
    ///
    /// # Errors
    /// As [`Buffer::to_vec_async`].
    pub async fn finish(self, mut read: impl FnMut(usize, &[u8])) -> Result<()> {
        #[cfg(not(target_family = "wasm"))]
        let wait = Wait::Blocking;
        #[cfg(target_family = "wasm")]
        let wait = Wait::Async;
        for (position, download) in self.downloads {
            download.finish(&self.gpu, wait, |bytes| read(position, bytes)).await?;
        }
        self.gpu.health().scopes_answered().await?;
        self.faults.settled(self.gpu.health()).await
    }
}
