//! Data that comes in chunks.

use std::{fmt, sync::Arc};

use super::{Data, Source, Visit};
use crate::{BoxError, Error, Result, Shareable, error::require};

trait Play: Fn(&mut Sink) -> Result<(), BoxError> + Shareable {}
impl<F: Fn(&mut Sink) -> Result<(), BoxError> + Shareable> Play for F {}

/// A table of any length, of which only one chunk need be in memory.
///
/// Your function pushes every chunk, from the first. It is called once for each pass over the data, and must give the
/// same rows each time. Limits that you do not set cost a pass, and so does each layer.
///
/// ```
/// use warpweft_viz::{Scatter, Stream};
///
/// let stream = Stream::new(|sink| {
///     for chunk in 0..10 {
///         let x: Vec<f64> = (0..10_000).map(|i| f64::from(chunk * 10_000 + i)).collect();
///         let y: Vec<f32> = x.iter().map(|x| (x * x * 1e-8).sin() as f32).collect();
///         sink.push(&[(&x).into(), (&y).into()])?;
///     }
///     Ok(())
/// });
/// Scatter::new(stream.column(0), stream.column(1)).build().render()?;
/// # Ok::<(), warpweft_viz::Error>(())
/// ```
#[derive(Clone)]
pub struct Stream<'a>(Arc<dyn Play + 'a>);

impl<'a> Stream<'a> {
    /// The table that `play` pushes.
    pub fn new(play: impl Fn(&mut Sink) -> Result<(), BoxError> + Shareable + 'a) -> Self {
        Self(Arc::new(play))
    }

    /// The column at `index` in each chunk. All columns of one layer come from the same stream.
    pub fn column(&self, index: usize) -> Data<'a> {
        Data(Source::Stream(self.clone(), index))
    }

    pub(super) fn is(&self, other: &Stream) -> bool {
        std::ptr::addr_eq(Arc::as_ptr(&self.0), Arc::as_ptr(&other.0))
    }

    pub(super) fn play(&self, columns: &[&Data], visit: Visit) -> Result<u64> {
        let index = |data: &&Data| if let Source::Stream(_, index) = data.0 { Some(index) } else { None };
        let mut sink = Sink { wanted: columns.iter().map(index).collect(), visit, rows: 0, failure: None };
        let outcome = (self.0)(&mut sink);
        match sink.failure {
            Some(error) => Err(error),
            None => outcome.map(|()| sink.rows).map_err(Error::Stream),
        }
    }
}

impl fmt::Debug for Stream<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Stream")
    }
}

/// Takes the chunks of one pass over a [`Stream`].
pub struct Sink<'s> {
    /// For each column of the layer, its index in a chunk, or nothing for the row's number.
    wanted: Vec<Option<usize>>,
    visit: Visit<'s>,
    rows: u64,
    /// Kept here, so that it is not lost or disguised on its way through the caller's function.
    failure: Option<Error>,
}

impl Sink<'_> {
    /// Adds the next rows: slices or buffers of one length. A few hundred thousand at a time is quickest.
    ///
    /// # Errors
    /// If the plot wants no more, because it has failed or has seen enough. Return from your function then.
    pub fn push(&mut self, columns: &[Data]) -> Result<()> {
        if self.failure.is_none() {
            self.failure = self.take(columns).err();
        }
        require!(self.failure.is_none(), "the plot has stopped reading this stream");
        Ok(())
    }

    fn take(&mut self, columns: &[Data]) -> Result<()> {
        let lens: Option<Vec<u64>> = columns.iter().map(Data::len).collect();
        let Some(lens) = lens else { return Err(Error::Invalid("a stream's chunk holds a stream".into())) };
        require!(lens.iter().all(|&len| len == lens[0]), "a stream's chunk has columns of lengths {lens:?}");
        let pick = |wanted: &Option<usize>| {
            let Some(index) = *wanted else { return Ok(Data(Source::Indices(self.rows))) };
            require!(
                index < columns.len(),
                "column {index} of a stream is used, but a chunk has {}",
                columns.len()
            );
            Ok(columns[index].clone())
        };
        let picked = self.wanted.iter().map(pick).collect::<Result<Vec<_>>>()?;
        let rows = self.rows..self.rows + lens[0];
        self.rows = rows.end;
        if rows.is_empty() { Ok(()) } else { (self.visit)(rows, &picked) }
    }
}
