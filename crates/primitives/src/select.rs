//! Keeping some of the items.

use std::{fmt, marker::PhantomData};

use bytemuck::Pod;
use warpweft_runtime::{Buffer, Error, Result};
use warpweft_shaders::primitives::{Chore, Foreign, Scalar, Test};

use crate::{
    Job, Number,
    foreign::{self, Form},
    items::Items,
    mask::{Marking, Mask, Packing},
    planner::{Planner, Reach},
    ports::{Length, Port, Ports},
};

/// A test of your own on items of `T`, for [`Select::matching`].
pub struct Predicate<T> {
    code: Foreign,
    /// The second argument as the source declares it, and as it was given.
    takes: Form,
    given: (Form, Vec<u8>),
    item: PhantomData<fn() -> T>,
}

impl<T: Pod + Send + Sync> Predicate<T> {
    /// A test from WGSL with `fn keep(item: Item) -> bool`, or `fn keep(item: Item, second: Second) -> bool`.
    ///
    /// `Item` has the size and layout of `T`. It and `Second` are any types of 32- or 64-bit numbers, up to 256 bytes.
    /// The source may have other functions, constants and types, under any names.
    ///
    /// # Errors
    /// [`Error::Shader`] where the source is invalid, quoting the line, or where `keep` or its item does not fit.
    pub fn new(wgsl: &str) -> Result<Self> {
        let (code, takes) = foreign::predicate(wgsl, Form::of::<T>())?;
        Ok(Self { code, takes, given: Default::default(), item: PhantomData })
    }

    /// This test with a value for its second argument, laid out as in WGSL. A new value compiles nothing.
    #[must_use]
    pub fn with<S: Pod>(&self, second: &S) -> Self {
        Self { given: (Form::of::<S>(), bytemuck::bytes_of(second).into()), ..self.clone() }
    }
}

impl<T> Clone for Predicate<T> {
    fn clone(&self) -> Self {
        Self { code: self.code.clone(), given: self.given.clone(), ..*self }
    }
}

impl<T> fmt::Debug for Predicate<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Predicate({})", std::any::type_name::<T>())
    }
}

#[derive(Clone, Debug)]
enum Rule {
    Flags,
    Unique(Scalar),
    Predicate { code: Foreign, takes: Form, given: (Form, Vec<u8>) },
}

/// Keeps some of the items, in their order.
///
/// The number kept goes to the one item of a `kept` buffer, which may be a slice of your indirect draw arguments, and
/// which later jobs can be [counted](Job::counted) by.
///
/// ```
/// use warpweft_primitives::{Buffer, Gpu, Predicate, Select};
///
/// let above = Predicate::new("fn keep(x: f32, limit: f32) -> bool { return x > limit; }")?;
/// let readings = Buffer::from_vec(vec![0.2f32, 3.0, 0.9, 1.5]);
/// let (indices, kept) = (Buffer::zeros(4)?, Buffer::zeros(1)?);
/// Select::matching(&above.with(&1.0f32)).indices(&readings, &indices, &kept).execute(&Gpu::open()?)?;
/// assert_eq!((kept.to_vec()?[0], &indices.to_vec()?[..2]), (2, &[1, 3][..]));
/// # Ok::<(), warpweft_primitives::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Select<T> {
    rule: Rule,
    flags: Option<Buffer<u32>>,
    item: PhantomData<fn() -> T>,
}

impl<T: Number> Select<T> {
    /// Keeps the first of each run of equal items; sort first to keep each value once. The two zeros are equal, and so
    /// are all NaNs.
    pub fn unique() -> Self {
        Self { rule: Rule::Unique(T::SCALAR), flags: None, item: PhantomData }
    }
}

impl<T: Pod + Send + Sync> Select<T> {
    /// Keeps the items whose flags are not zero.
    pub fn flagged(flags: &Buffer<u32>) -> Self {
        Self { rule: Rule::Flags, flags: Some(flags.clone()), item: PhantomData }
    }

    /// Keeps the items that `predicate` accepts.
    pub fn matching(predicate: &Predicate<T>) -> Self {
        let Predicate { code, takes, given, .. } = predicate.clone();
        Self { rule: Rule::Predicate { code, takes, given }, flags: None, item: PhantomData }
    }

    /// Writes the kept items to the front of `output`, which has room for all, and leaves the rest of it alone.
    pub fn compact(&self, input: &Buffer<T>, output: &Buffer<T>, kept: &Buffer<u32>) -> Job {
        self.job("compact", input, Port::output("output", output, Length::RoomFor("input")), kept, |input| {
            Packing::Items(input)
        })
    }

    /// Writes the kept items to `output`, which is as long as `input`, and then the others, also in their order.
    pub fn partition(&self, input: &Buffer<T>, output: &Buffer<T>, kept: &Buffer<u32>) -> Job {
        self.job("partition", input, Port::output("output", output, Length::Like("input")), kept, |input| {
            Packing::Partition(input)
        })
    }

    /// Writes the kept items' indices to the front of `output`, which has room for all, and leaves the rest of it alone.
    pub fn indices(&self, input: &Buffer<T>, output: &Buffer<u32>, kept: &Buffer<u32>) -> Job {
        self.job(
            "select indices",
            input,
            Port::output("output", output, Length::RoomFor("input")),
            kept,
            |_| Packing::Indices,
        )
    }

    fn job(
        &self,
        name: &'static str,
        input: &Buffer<T>,
        output: Port,
        kept: &Buffer<u32>,
        packing: fn(&Items) -> Packing<'_>,
    ) -> Job {
        let ports = [
            Port::input("input", input, Length::Any),
            output,
            Port::output("kept", kept, Length::Exactly(1)),
        ];
        let flags = self.flags.as_ref().map(|flags| Port::input("flags", flags, Length::Like("input")));
        let rule = self.rule.clone();
        Job::new(name, ports.into_iter().chain(flags), move |planner, reach, ports| {
            let mask = rule.mask(planner, reach, ports)?;
            planner.pack(reach, &mask, packing(&ports["input"]), &ports["output"], &ports["kept"])
        })
    }
}

impl Rule {
    fn mask(&self, planner: &mut Planner, reach: &Reach, ports: &Ports) -> Result<Mask> {
        match self {
            Self::Flags => planner.mark(reach, Test::Flags, &ports["flags"], Marking::default()),
            Self::Unique(scalar) => planner.changes(reach, *scalar, &ports["input"]),
            Self::Predicate { code, takes, given: (form, given) } => {
                if let Some(how) = takes.mismatch(*form) {
                    return Err(Error::Invalid(format!(
                        "the predicate's second argument {how}; `with` gives it"
                    )));
                }
                planner.check_wide(code.wide)?;
                let arguments: Vec<u32> = bytemuck::pod_collect_to_vec(given);
                let test = Test::Foreign { code: code.clone(), arguments: arguments.len() as u32 };
                planner.mark(
                    reach,
                    test,
                    &ports["input"],
                    Marking { arguments: &arguments, ..Default::default() },
                )
            }
        }
    }
}

/// Run-length encoding: for each run of equal items, its first item goes to `values` and its length to `lengths`.
///
/// Both need room for as many runs as there are items. The one item of `runs` gets the number of runs. Equality is as in
/// [`Select::unique`].
pub fn run_lengths<T: Number>(
    input: &Buffer<T>,
    values: &Buffer<T>,
    lengths: &Buffer<u32>,
    runs: &Buffer<u32>,
) -> Job {
    let ports = [
        Port::input("input", input, Length::Any),
        Port::output("values", values, Length::RoomFor("input")),
        Port::output("lengths", lengths, Length::RoomFor("input")),
        Port::output("runs", runs, Length::Exactly(1)),
    ];
    Job::new("run lengths", ports, |planner, reach, ports| {
        let (input, runs) = (&ports["input"], &ports["runs"]);
        let (heads, starts) = (planner.changes(reach, T::SCALAR, input)?, planner.scratch(reach.len, 1)?);
        planner.pack(reach, &heads, Packing::Items(input), &ports["values"], runs)?;
        planner.pack(reach, &heads, Packing::Indices, &starts, runs)?;
        let each_run = Reach { count: Some(runs.clone()), ..Reach::all(reach.len) };
        planner.chore(Chore::Lengths, &each_run, reach.as_total(), |call| {
            call.read(&starts).read_if(reach.count.as_ref()).write(&ports["lengths"])
        })
    })
}
