//! Launching picks by index.

use warpweft_runtime::{Buffer, Error, Gpu, Result, internal::Launch};
use warpweft_shaders::kernels::{IndexSelect, IndexSelectParams, THREADS, Width};

use crate::{
    Program,
    bind::{output, width_for, word},
    job::volume,
};

/// The operation that uses some indices, for the message about a bad one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the tensor method of its name")]
pub enum Caller {
    IndexSelect,
    IndexAdd,
    Gather,
    Scatter,
    ScatterAdd,
    CrossEntropy,
    OneHot,
}

const NAMES: [&str; 7] =
    ["index_select", "index_add", "gather", "scatter", "scatter_add", "cross_entropy", "one_hot"];

fn message(name: &str, index: Option<i64>, size: usize) -> String {
    let index = index.map_or("an index that does not fit 32 bits".into(), |index| format!("index {index}"));
    format!("{name}: {index} is out of range for an axis of size {size}")
}

impl Caller {
    /// The method's name.
    pub fn name(self) -> &'static str {
        NAMES[self as usize]
    }

    /// The error for `index` on an axis of `size`, the same on every back end. An i64 that is no i32 has no value.
    pub fn bad_index(self, index: Option<i64>, size: usize) -> Error {
        Error::Fault(message(self.name(), index, size))
    }
}

/// Values picked along the middle axis of a source, by index.
#[derive(Clone, Debug)]
pub struct Picking {
    /// The values.
    pub source: Program,
    /// The source's `[outer, size, inner]`.
    pub shape: [usize; 3],
    /// The indices, of an integer type: one for each slice picked, or with `each` one for each result.
    pub indices: Program,
    /// Whether the indices are `[outer, picks, inner]` rather than `[picks]`.
    pub each: bool,
    /// Who asks.
    pub caller: Caller,
}

impl Picking {
    /// The size of the result's middle axis.
    pub fn picks(&self) -> usize {
        self.indices.len / if self.each { (self.shape[0] * self.shape[2]).max(1) } else { 1 }
    }

    pub(crate) fn run(&self, gpu: &Gpu) -> Result<Buffer<u8>> {
        let (&Self { shape: [outer, size, inner], each, caller, .. }, picks) = (self, self.picks());
        let len = volume(&[outer, picks, inner]);
        self.source.check(volume(&self.shape)).and(self.indices.check(if each { len } else { picks }))?;
        let out = output(len, self.source.dtype())?;
        if len == 0 {
            return Ok(out);
        }
        if size == 0 {
            return Err(Error::Invalid(format!(
                "{}: no index is in range for an axis of size 0",
                caller.name()
            )));
        }
        let (source, indices) = (self.source.bindable(gpu)?, self.indices.bindable(gpu)?);
        let width = if each { Width::One } else { width_for(inner) };
        let (count, inner) = (word(len)? / width.lanes(), word(inner)? / width.lanes());
        let mut launch = Launch::default();
        let params =
            IndexSelectParams { count, size: word(size)?, picks: word(picks)?, inner, caller: caller as u32 };
        launch.write(&out).params(&params);
        let (source, indices) = (source.bind(width, &mut launch)?, indices.bind(Width::One, &mut launch)?);
        launch.flag(|[caller, index, size, kind]| {
            let index = if kind == IndexSelect::SIGNED { index.cast_signed().into() } else { index.into() };
            message(NAMES[caller as usize - 1], (kind != IndexSelect::HUGE).then_some(index), size as usize)
        });
        let shader = IndexSelect { source, indices, each, f16: gpu.capabilities().f16 };
        launch.run(gpu, &shader, count.div_ceil(THREADS * shader.loads()).into())?;
        Ok(out)
    }
}
