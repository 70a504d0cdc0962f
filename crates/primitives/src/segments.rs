//! Dividing an array into consecutive segments.

use std::fmt;

use warpweft_runtime::{Buffer, Error, Result};
use warpweft_shaders::primitives::{Chore, ChoreParams, Scalar, Test};

use crate::{
    Number,
    mask::Mask,
    planner::{Planner, Reach},
    ports::{Length, Port, Ports},
};

/// Where an array is cut into consecutive segments, for a [`Scan`](crate::Scan) or a [`Sort`](crate::Sort).
#[derive(Clone)]
pub struct Segments {
    cuts: Cuts,
    port: Port,
}

/// What kind of buffer says where the segments begin.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cuts {
    Offsets,
    Flags,
    Keys(Scalar),
}

impl Cuts {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Offsets => "offsets",
            Self::Flags => "flags",
            Self::Keys(_) => "segment keys",
        }
    }
}

impl Segments {
    fn new<T: Number>(cuts: Cuts, buffer: &Buffer<T>) -> Self {
        Self { cuts, port: Port::input(cuts.name(), buffer, Length::Any) }
    }

    /// Segment i is `offsets[i]..offsets[i + 1]`, and may be empty. The offsets begin at 0, never fall, and end at the
    /// number of items, which for a [counted](crate::Job::counted) job is the count.
    ///
    /// Bad offsets on the host are refused at once. On a GPU, they make reading the outputs an [`Error::Fault`].
    pub fn offsets(offsets: &Buffer<u32>) -> Self {
        Self::new(Cuts::Offsets, offsets)
    }

    /// A segment begins at the first item, and at each whose flag is not zero.
    pub fn flags(flags: &Buffer<u32>) -> Self {
        Self::new(Cuts::Flags, flags)
    }

    /// Each run of equal keys is a segment. The two zeros are equal, and so are all NaNs.
    pub fn keys<K: Number>(keys: &Buffer<K>) -> Self {
        Self::new(Cuts::Keys(K::SCALAR), keys)
    }

    pub(crate) fn cuts(&self) -> Cuts {
        self.cuts
    }

    /// Its buffer, for a job whose items are in the port `items`.
    pub(crate) fn port(&self, items: &'static str) -> Port {
        match self.cuts {
            Cuts::Offsets => self.port.clone().checked_by(check_offsets),
            Cuts::Flags | Cuts::Keys(_) => self.port.clone().with_length(Length::Like(items)),
        }
    }
}

impl fmt::Debug for Segments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Segments({})", self.cuts.name())
    }
}

fn bad_offset([_, index, offset, items]: [u32; 4]) -> String {
    format!(
        "offset {index} is {offset}; the offsets must begin at 0, never fall, and end at the {items} items"
    )
}

/// `exact` is false where a count on the GPU may make the items fewer than `len`.
fn check_offsets(offsets: &Buffer<u32>, len: u64, exact: bool) -> Result<()> {
    if offsets.is_empty() {
        return Err(Error::Invalid(
            "`offsets` is empty, and must have one more item than there are segments".into(),
        ));
    }
    let Some(offsets) = offsets.gpu().map_or_else(|| offsets.host_view(), |_| Ok(None))? else {
        return Ok(());
    };
    let is_bad = |&index: &usize| {
        let (offset, least) = (u64::from(offsets[index]), offsets[index.saturating_sub(1)].into());
        let most = if index == 0 { 0 } else { len };
        offset < least || offset > most || (exact && index + 1 == offsets.len() && offset != len)
    };
    (0..offsets.len()).find(is_bad).map_or(Ok(()), |index| {
        Err(Error::Invalid(bad_offset([0, index as u32, offsets[index], len as u32])))
    })
}

impl Planner {
    /// Marks the first item of each segment that is not empty.
    pub(crate) fn heads(&mut self, reach: &Reach, cuts: Cuts, ports: &Ports) -> Result<Mask> {
        let bounds = &ports[cuts.name()];
        match cuts {
            Cuts::Flags => self.mark_heads(reach, Test::Flags, bounds),
            Cuts::Keys(scalar) => self.changes(reach, scalar, bounds),
            Cuts::Offsets => {
                let marks = self.scratch(Mask::words(reach.len), 1)?;
                self.clear(&marks)?;
                self.chore(Chore::MarkOffsets, &Reach::all(bounds.len()), reach.as_total(), |call| {
                    call.read(bounds).read_if(reach.count.as_ref()).update(&marks).flag(bad_offset)
                })?;
                Ok(Mask::of(marks))
            }
        }
    }
}

impl Reach {
    /// For a chore that runs over something else, and binds this count as `total`.
    pub(crate) fn as_total(&self) -> ChoreParams {
        ChoreParams {
            items: self.len as u32,
            items_counted: self.count.is_some().into(),
            ..Default::default()
        }
    }
}
