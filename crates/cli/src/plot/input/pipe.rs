//! A pipe whose start can be read again, so that its columns can be tried before they are chosen.

use std::io::{self, Cursor, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

type Stream = Box<dyn Read + Send>;

/// A reader from the start. What it takes from the stream is kept for its clones.
#[derive(Clone)]
pub(super) struct Pipe {
    shared: Arc<Mutex<(Vec<u8>, Stream)>>,
    position: usize,
}

impl Pipe {
    pub(super) fn new(stream: impl Read + Send + 'static) -> Self {
        Self { shared: Arc::new(Mutex::new((Vec::new(), Box::new(stream)))), position: 0 }
    }

    fn lock(&self) -> MutexGuard<'_, (Vec<u8>, Stream)> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The last reader from the start, which keeps nothing.
    pub(super) fn drain(&self) -> impl Read + Send + 'static {
        let (kept, rest) = std::mem::replace(&mut *self.lock(), (Vec::new(), Box::new(io::empty())));
        Cursor::new(kept).chain(rest)
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = match &mut *self.lock() {
            (kept, _) if self.position < kept.len() => (&kept[self.position..]).read(buffer)?,
            (kept, stream) => stream.read(buffer).inspect(|&len| kept.extend_from_slice(&buffer[..len]))?,
        };
        self.position += len;
        Ok(len)
    }
}
