//! Turning steps into launches: parameters, bindings, scratch, and splitting past the binding limit.

use std::ops::Range;

use bytemuck::Pod;
use warpweft_runtime::{
    Gpu, Result,
    internal::{Launch, Plan, binding_lead, pieces},
};
use warpweft_shaders::{
    Shader,
    primitives::{Chore, ChoreParams, Extent},
};

use crate::{items::Items, tuning::Tuning};

/// Shaders count words in 32 bits, and a sort counts keys in 30.
const MOST_WORDS: u64 = 1 << 29;

/// Which items a step covers: `len` from `first` on, and of those only the ones below `count`.
#[derive(Clone)]
pub(crate) struct Reach {
    /// One word, which is never above the length of the whole.
    pub(crate) count: Option<Items>,
    pub(crate) first: u64,
    pub(crate) len: u64,
}

impl Reach {
    pub(crate) fn all(len: u64) -> Self {
        Self { count: None, first: 0, len }
    }

    pub(crate) fn part(&self, range: &Range<u64>) -> Self {
        Self { count: self.count.clone(), first: self.first + range.start, len: range.end - range.start }
    }
}

/// Scratch that one step is done with before the next needs it, so that a job holds only one of each.
#[derive(Clone, Copy)]
pub(crate) enum Reused {
    ScanState,
    SortState,
    SortKeys,
    SortValues,
}

pub(crate) struct Planner {
    plan: Plan,
    pub(crate) tuning: Tuning,
    /// Stands in for a buffer that a shader declares and will not read.
    nothing: Items,
    reused: [Option<Items>; 4],
}

impl Planner {
    pub(crate) fn new(gpu: &Gpu, tuning: Tuning) -> Result<Self> {
        let plan = Plan::new(gpu);
        Ok(Self { nothing: plan.scratch(4)?.into(), plan, tuning, reused: Default::default() })
    }

    pub(crate) fn finish(self) -> Plan {
        self.plan
    }

    pub(crate) fn gpu(&self) -> &Gpu {
        self.plan.gpu()
    }

    /// Room for `len` items, holding anything.
    pub(crate) fn scratch(&self, len: u64, width: u32) -> Result<Items> {
        Ok(Items { words: self.plan.scratch_rows(len, width.into())?, width })
    }

    pub(crate) fn reused(&mut self, purpose: Reused, len: u64, width: u32) -> Result<Items> {
        let words = len * u64::from(width);
        let held = match &self.reused[purpose as usize] {
            Some(held) if held.len() >= words => held.clone(),
            _ => self.scratch(words, 1)?,
        };
        let items = Items { width, ..held.slice(0..words) };
        self.reused[purpose as usize] = Some(held);
        Ok(items)
    }

    /// Cuts `0..len` into ranges that lie within one binding in each of `arrays`. There is always at least one.
    pub(crate) fn parts<'a>(
        &self,
        len: u64,
        arrays: impl IntoIterator<Item = &'a Items>,
    ) -> Result<Vec<Range<u64>>> {
        let bytes = arrays.into_iter().map(|items| Ok((items.words.cast()?, 4 * u64::from(items.width))));
        let bytes = bytes.collect::<Result<Vec<_>>>()?;
        let most = (4 * MOST_WORDS / bytes.iter().map(|(_, size)| *size).max().unwrap_or(4)).max(1);
        let mut parts = Vec::new();
        for piece in pieces(self.gpu(), len, bytes.iter().map(|(buffer, size)| (buffer, *size)))? {
            parts
                .extend(piece.clone().step_by(most as usize).map(|start| start..piece.end.min(start + most)));
        }
        if parts.is_empty() {
            parts.push(0..0);
        }
        Ok(parts)
    }

    /// Begins a launch over `reach`, which lies within one binding.
    pub(crate) fn call(&mut self, reach: &Reach) -> Call<'_> {
        let (counted, first) = (reach.count.is_some(), reach.first.try_into().unwrap_or(u32::MAX));
        let extent = Extent { counted: counted.into(), first, len: reach.len as u32 };
        let call = Call {
            planner: self,
            launch: Launch::default(),
            starts: Vec::with_capacity(8),
            counted,
            failure: Ok(()),
        };
        call.params(&extent).read_if(reach.count.as_ref())
    }

    /// Does `chore` for each index of `reach`, with the buffers that `bind` gives it.
    pub(crate) fn chore(
        &mut self,
        chore: Chore,
        reach: &Reach,
        params: ChoreParams,
        bind: impl FnOnce(Call<'_>) -> Call<'_>,
    ) -> Result<()> {
        bind(self.call(reach).params(&params)).run(&chore, reach.len.div_ceil(Chore::ITEMS.into()))
    }

    /// Zeroes `items` with a kernel, which unlike a clear command leaves the compute pass open.
    pub(crate) fn clear(&mut self, items: &Items) -> Result<()> {
        let words = Items::from(items.words.clone());
        self.parts(words.len(), [&words])?.into_iter().try_for_each(|part| {
            let words = words.slice(part);
            self.chore(Chore::Clear, &Reach::all(words.len()), ChoreParams::default(), |call| {
                call.write(&words)
            })
        })
    }

    /// Copies with a kernel, which needs no copy usage and can stop at a count.
    pub(crate) fn copy(&mut self, reach: &Reach, from: &Items, to: &Items) -> Result<()> {
        let params = ChoreParams { words: from.width, ..Default::default() };
        self.parts(reach.len, [from, to])?.into_iter().try_for_each(|part| {
            let (reach, from, to) = (reach.part(&part), from.slice(part.clone()), to.slice(part));
            self.chore(Chore::Copy, &reach, params, |call| call.read(&from).write(&to))
        })
    }

    /// Sets item i of `to` to item `indices[i]` of `from`.
    pub(crate) fn gather(&mut self, reach: &Reach, from: &Items, indices: &Items, to: &Items) -> Result<()> {
        let params = ChoreParams { words: from.width, ..Default::default() };
        self.chore(Chore::Gather, reach, params, |call| call.read(from).read(indices).write(to))
    }
}

/// A launch being put together: its parameter structs, and its buffers, each in the shader's order.
#[must_use]
pub(crate) struct Call<'a> {
    planner: &'a mut Planner,
    launch: Launch,
    /// The word of each binding at which its buffer begins.
    starts: Vec<u32>,
    counted: bool,
    failure: Result<()>,
}

impl Call<'_> {
    pub(crate) fn params(mut self, params: &impl Pod) -> Self {
        self.launch.params(params);
        self
    }

    pub(crate) fn read(self, items: &Items) -> Self {
        self.read_if(Some(items))
    }

    pub(crate) fn read_if(mut self, items: Option<&Items>) -> Self {
        let words = &items.filter(|items| items.len() > 0).unwrap_or(&self.planner.nothing).words;
        self.starts.push(binding_lead(words) as u32 / 4);
        self.launch.read(words);
        self
    }

    /// Binds `items`, of which the shader writes every one that the count allows.
    pub(crate) fn write(self, items: &Items) -> Self {
        let whole = !self.counted;
        self.bind_writable(items, whole)
    }

    /// Binds `items`, of which the shader writes every one whatever the count.
    pub(crate) fn overwrite(self, items: &Items) -> Self {
        self.bind_writable(items, true)
    }

    /// Binds `items`, which the shader reads, or writes only in part.
    pub(crate) fn update(self, items: &Items) -> Self {
        self.bind_writable(items, false)
    }

    fn bind_writable(mut self, items: &Items, whole: bool) -> Self {
        // An empty binding is invalid.
        match if items.len() == 0 { self.planner.scratch(1, 1) } else { Ok(items.clone()) } {
            Ok(Items { words, .. }) => {
                self.starts.push(binding_lead(&words) as u32 / 4);
                if whole {
                    self.launch.write(&words)
                } else {
                    self.launch.update(&words)
                };
            }
            Err(error) => self.failure = Err(error),
        }
        self
    }

    /// Binds a fault flag, whose four words `describe` puts into the error that reading the outputs will give.
    pub(crate) fn flag(mut self, describe: fn([u32; 4]) -> String) -> Self {
        self.starts.push(0);
        self.launch.flag(describe);
        self
    }

    pub(crate) fn run(self, shader: &impl Shader, groups: u64) -> Result<()> {
        let Self { planner, mut launch, starts, failure, .. } = self;
        failure?;
        for start in &starts {
            launch.params(start);
        }
        planner.plan.launch(launch, shader, groups)
    }
}
