//! The two shaders that evaluate formulas at points, and the inputs and outputs that they share.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{
    Binary, Instruction, SELECT, Unary,
    bytecode::{CONSTANT, HOLD, LOAD, NO_REGISTER, OUTPUT, REGISTER, SLOT, SPILL, SWAPPED, VARIABLE},
    function::{Function, with_library},
};
use crate::{Binding, Interface, Param, Shader, params, render, shader::sealed::Sealed};

/// Where a variable's values come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Source {
    /// One value for all points.
    Parameter,
    /// An axis of a grid.
    Axis,
    /// This column binding.
    Column(u32),
}

impl Source {
    /// The first word of the variable's entry in `table`.
    pub const fn code(self) -> u32 {
        match self {
            Self::Parameter => 0,
            Self::Axis => 1,
            Self::Column(binding) => 2 + binding,
        }
    }
}

/// The words of `table` that describe one variable. `points.wgsl` gives their meaning.
pub const ENTRY_WORDS: usize = 12;

params! {
    /// The parameters of [`Interpreter`] and [`Compiled`]. The index of each column's first point follows them.
    PointParams {
        /// How many points there are; at least 1.
        count: u32,
        /// The first point's index in the grid.
        first_point: u32,
        /// The index in `out` of the first point of `first_output`.
        out_start: u32,
        /// The distance in `out` between outputs.
        out_pitch: u32,
        /// The first output that is written.
        first_output: u32,
        /// The distance between columns that share a binding.
        column_pitch: u32,
        /// The interpreter's first segment.
        first_segment: u32,
        /// How many segments run side by side.
        segments: u32,
        /// How many tiles a workgroup of the interpreter takes, one after another.
        turns: u32,
        /// 0, which no compiler can know.
        zero: u32,
    }
}

fn interface(columns: u32) -> Interface {
    let mut interface = PointParams::interface();
    interface.bindings.extend([Binding::write("out", "f32"), Binding::read("table", "u32")]);
    for column in 0..columns {
        interface.bindings.push(Binding::read(format!("column{column}"), "f32"));
        interface.params.push(Param { name: format!("start{column}").into(), scalar: "u32" });
    }
    interface
}

/// Runs bytecode. It binds `out`, `table`, the columns, the code and the spill slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "expr/interpreter.wgsl")]
pub struct Interpreter {
    /// The size of the register file.
    pub registers: u32,
    /// The number of column bindings.
    pub columns: u32,
}

impl Interpreter {
    const THREADS: u32 = 128;
    /// The points that a workgroup takes at a time.
    pub const TILE: u32 = 4 * Self::THREADS;

    /// The ops that are written out for every lane, or those that take the lanes in turn to keep the shader small.
    fn binary(&self, unrolled: bool) -> impl Iterator<Item = &'static Binary> {
        Binary::ALL.iter().filter(move |op| (**op <= Binary::Compare) == unrolled)
    }

    /// As [`Self::binary`].
    fn unary(&self, unrolled: bool) -> impl Iterator<Item = &'static Unary> {
        let common = |op| op <= Unary::Floor || matches!(op, Unary::Exp | Unary::Ln | Unary::Tanh);
        Unary::ALL.iter().filter(move |op| common(**op) == unrolled)
    }
}

impl Sealed for Interpreter {}

impl Shader for Interpreter {
    const FAMILY: &'static str = "formula_interpreter";

    fn label(&self) -> String {
        "formula interpreter".into()
    }

    fn interface(&self) -> Interface {
        let mut interface = interface(self.columns);
        interface.bindings.extend([Binding::read("code", "vec2<u32>"), Binding::write("slots", "vec4<f32>")]);
        interface
    }

    fn body(&self) -> String {
        render(self)
    }
}

/// One formula as a shader of its own. It binds `out`, `table` and the columns.
///
/// Clones share the code and its hash, so that finding the pipeline costs the same for any formula.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiled(Arc<Routine>);

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, Template)]
#[template(path = "expr/compiled.wgsl")]
struct Routine {
    #[serde(skip)]
    hash: u64,
    instructions: Vec<Instruction>,
    sources: Vec<Source>,
    outputs: u32,
    columns: u32,
    lanes: u32,
}

impl Compiled {
    const THREADS: u32 = 256;

    /// The shader of validated `instructions`, whose variables come from `sources`.
    pub fn new(instructions: Vec<Instruction>, sources: Vec<Source>, outputs: u32, lanes: u32) -> Self {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((&instructions, &sources));
        let bound = |source: &Source| if let Source::Column(binding) = source { binding + 1 } else { 0 };
        let columns = sources.iter().map(bound).max().unwrap_or(0);
        Self(Arc::new(Routine { hash, instructions, sources, outputs, columns, lanes }))
    }

    /// Where each variable comes from.
    pub fn sources(&self) -> &[Source] {
        &self.0.sources
    }

    /// The number of column bindings.
    pub fn columns(&self) -> u32 {
        self.0.columns
    }

    /// The points that a workgroup takes.
    pub fn tile(&self) -> u32 {
        Self::THREADS * self.0.lanes
    }
}

impl Hash for Compiled {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Serialize for Compiled {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Routine::serialize(&self.0, serializer)
    }
}

impl<'de> Deserialize<'de> for Compiled {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Routine { instructions, sources, outputs, lanes, .. } = Routine::deserialize(deserializer)?;
        match super::keys::is_routine(&instructions, &sources, outputs, lanes) {
            true => Ok(Self::new(instructions, sources, outputs, lanes)),
            false => Err(serde::de::Error::custom("it is no program")),
        }
    }
}

impl Sealed for Compiled {}

impl Shader for Compiled {
    const FAMILY: &'static str = "formula";

    fn label(&self) -> String {
        format!("formula of {} instructions", self.0.instructions.len())
    }

    fn interface(&self) -> Interface {
        interface(self.0.columns)
    }

    fn body(&self) -> String {
        let Routine { instructions, sources, outputs, .. } = &*self.0;
        let arguments = (0..sources.len()).map(|index| format!("x{index}")).collect();
        let returns = format!("array<f32, {outputs}>");
        let function = Function::new("formula", arguments, returns, instructions, Some("p.zero"));
        with_library(&(render(&*self.0) + "\n" + &render(&function)), "")
    }
}
