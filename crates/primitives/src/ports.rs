//! A job's buffers: checking their lengths, and giving its steps buffers that can be bound together.
//!
//! A dispatch cannot bind one wgpu buffer twice if it writes to it, even in separate ranges, nor bind across two
//! allocations. Where a caller's buffers would need either, the steps get a copy in scratch instead.

use bytemuck::Pod;
use warpweft_runtime::{
    Buffer, Error, Result,
    internal::{Bytes, Overlap, check_writable, is_shared, overlap},
};

use crate::{
    items::Items,
    planner::{Planner, Reach},
};

/// How long a buffer must be.
#[derive(Clone, Copy)]
pub(crate) enum Length {
    Any,
    Exactly(u64),
    /// As long as the named buffer.
    Like(&'static str),
    /// At least as long as the named buffer.
    RoomFor(&'static str),
    /// No longer than the named buffer.
    Within(&'static str),
    /// One shorter than the named buffer, whose items are the bounds of segments.
    Between(&'static str),
}

/// One of a job's buffers, under the name that errors give it.
#[derive(Clone)]
pub(crate) struct Port {
    name: &'static str,
    items: Result<Items>,
    length: Length,
    written: bool,
    /// The input that the steps themselves can take in this output's place.
    in_place_of: Option<&'static str>,
    check: Option<Check>,
    /// Whether it is bound whole, even by steps that split the others.
    whole: bool,
}

/// Checks a buffer's contents, given the number of items in the job and whether that is exact.
type Check = fn(&Buffer<u32>, u64, bool) -> Result<()>;

impl Port {
    pub(crate) fn input<T: Pod + Send + Sync>(
        name: &'static str,
        buffer: &Buffer<T>,
        length: Length,
    ) -> Self {
        Self {
            name,
            items: Items::of(name, buffer),
            length,
            written: false,
            in_place_of: None,
            check: None,
            whole: false,
        }
    }

    pub(crate) fn output<T: Pod + Send + Sync>(
        name: &'static str,
        buffer: &Buffer<T>,
        length: Length,
    ) -> Self {
        Self { written: true, ..Self::input(name, buffer, length) }
    }

    pub(crate) fn in_place_of(self, input: Option<&'static str>) -> Self {
        Self { in_place_of: input, ..self }
    }

    pub(crate) fn with_length(self, length: Length) -> Self {
        Self { length, ..self }
    }

    pub(crate) fn whole(self) -> Self {
        Self { whole: true, ..self }
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.items.as_ref().is_ok_and(|items| is_shared(&items.words))
    }

    pub(crate) fn checked_by(self, check: Check) -> Self {
        Self { check: Some(check), ..self }
    }
}

/// The buffers that a job's steps use, by name.
pub(crate) struct Ports {
    open: Vec<(Port, Items)>,
    /// Stand-ins for outputs, and where they go at the end.
    returns: Vec<(Items, Items)>,
}

impl std::ops::Index<&str> for Ports {
    type Output = Items;

    fn index(&self, name: &str) -> &Items {
        self.get(name).expect("a job asks only for the buffers that it declared")
    }
}

impl Ports {
    /// Checks `ports` against each other.
    pub(crate) fn new(ports: &[Port], counted: bool) -> Result<Self> {
        let open = ports.iter().map(|port| Ok((port.clone(), port.items.clone()?))).collect::<Result<_>>()?;
        let this = Self { open, returns: Vec::new() };
        for (port, items) in &this.open {
            this.check_length(port, items.len())?;
            port.check.map_or(Ok(()), |check| check(&items.words, this.len(), !counted))?;
        }
        for (output, items) in this.open.iter().filter(|(port, _)| port.written) {
            check_writable(&items.words, &format!("`{}`", output.name))?;
            for (other, theirs) in this.open.iter().filter(|(other, _)| other.name != output.name) {
                let problem = match overlap(&items.words, &theirs.words) {
                    Overlap::Same | Overlap::Partial if other.written => "overlap, and both are written",
                    Overlap::Partial => "overlap in part; they must be the same range or separate ones",
                    _ => continue,
                };
                return Err(Error::Invalid(format!("`{}` and `{}` {problem}", output.name, other.name)));
            }
        }
        Ok(this)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Items> {
        self.open.iter().find(|(port, _)| port.name == name).map(|(_, items)| items)
    }

    /// The number of items that the job is about: the length of its first buffer.
    pub(crate) fn len(&self) -> u64 {
        self.open[0].1.len()
    }

    fn check_length(&self, port: &Port, len: u64) -> Result<()> {
        let against = |other: &str, rule: &str, holds: fn(u64, u64) -> bool| {
            let theirs = self[other].len();
            (!holds(len, theirs)).then(|| format!("{rule} `{other}`, which has {theirs}"))
        };
        let broken = match port.length {
            Length::Any => None,
            Length::Exactly(wanted) => (len != wanted).then(|| wanted.to_string()),
            Length::Like(other) => against(other, "as many as", |ours, theirs| ours == theirs),
            Length::RoomFor(other) => against(other, "room for all of", |ours, theirs| ours >= theirs),
            Length::Within(other) => against(other, "no more than", |ours, theirs| ours <= theirs),
            Length::Between(other) => against(other, "one fewer than", |ours, theirs| ours + 1 == theirs),
        };
        broken.map_or(Ok(()), |wanted| {
            Err(Error::Invalid(format!("`{}` has {len} items, and must have {wanted}", port.name)))
        })
    }

    /// Puts copies in place of the buffers that cannot be bound as they are. Unless the steps `split` their work, each
    /// buffer must fit one binding.
    pub(crate) fn separate(&mut self, planner: &mut Planner, split: bool) -> Result<()> {
        let limit = planner.gpu().capabilities().max_binding_bytes.min(1 << 31);
        let (outputs, inputs): (Vec<_>, Vec<_>) =
            (0..self.open.len()).partition(|&at| self.open[at].0.written);
        for (done, &at) in outputs.iter().chain(&inputs).enumerate() {
            let (port, items) = &self.open[at];
            let (bytes, split) = (4 * items.words.len(), split && !port.whole);
            if !split && bytes > limit {
                let (name, bytes, limit) = (port.name, Bytes(bytes), Bytes(limit));
                return Err(Error::Limit(format!(
                    "`{name}` has {bytes}; this takes up to one binding, {limit}"
                )));
            }
            // Now, so that no failure to move a later buffer comes after an earlier one is written.
            items.words.to_gpu(planner.gpu())?;
            let clashes = outputs.iter().take(done).any(|&output| {
                let (output, theirs) = &self.open[output];
                match overlap(&items.words, &theirs.words) {
                    Overlap::None => false,
                    Overlap::Same => output.in_place_of != Some(port.name),
                    Overlap::Neighbours | Overlap::Partial => true,
                }
            });
            if clashes || (!split && planner.parts(items.len(), [items])?.len() > 1) {
                // An output is copied in as well, so that whatever the steps leave alone comes back unchanged.
                let copy = planner.scratch(items.len(), items.width)?;
                planner.copy(&Reach::all(items.len()), items, &copy)?;
                self.returns.extend(port.written.then(|| (copy.clone(), items.clone())));
                self.open[at].1 = copy;
            }
        }
        Ok(())
    }

    /// Copies the stand-ins to the outputs that they stood for.
    pub(crate) fn close(self, planner: &mut Planner) -> Result<()> {
        self.returns.iter().try_for_each(|(copy, output)| planner.copy(&Reach::all(copy.len()), copy, output))
    }
}
