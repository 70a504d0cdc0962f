//! Marking items, packing the marked ones, and histograms.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{
    Foreign, OrderParams, Scalar, THREADS,
    frame::{atomic, interface, module, read, word, write},
    sort::digits,
};
use crate::{Interface, Shader, params, render, shader::sealed::Sealed};

/// What makes an item marked.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Test {
    /// It is a word that is not zero.
    Flags,
    /// It differs from the key before it.
    Changes(Scalar),
    /// It sorts before the key in `threshold`, or ties with it.
    Threshold(Scalar),
    /// A caller's `keep` says so.
    Foreign {
        /// The predicate.
        code: Foreign,
        /// The words of its second argument, which are the last parameters before the buffers' starts.
        arguments: u32,
    },
}

/// Makes a mask. It binds `input`, `marks`, `counts`, and `threshold` for that test. It takes [`OrderParams`] first.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "primitives/select/mark.wgsl")]
pub struct Mark {
    /// What to mark.
    pub test: Test,
}

params! {
    /// The parameters of [`Mark`].
    MarkParams {
        /// Whether the first item is marked in any case.
        opens: u32,
        /// Whether to mark the keys that equal the threshold, not those before it.
        ties: u32,
    }
}

impl Mark {
    /// The items of one workgroup.
    pub const ITEMS: u32 = 16 * THREADS;
}

impl Sealed for Mark {}

impl Shader for Mark {
    const FAMILY: &'static str = "mark";

    fn label(&self) -> String {
        match &self.test {
            Test::Flags => "mark flags".into(),
            Test::Changes(scalar) => format!("mark changes {}", scalar.name()),
            Test::Threshold(scalar) => format!("mark threshold {}", scalar.name()),
            Test::Foreign { .. } => "mark custom".into(),
        }
    }

    fn interface(&self) -> Interface {
        let (mut own, mut buffers) =
            (MarkParams::interface(), vec![read("input"), write("marks"), write("counts")]);
        let mut wide = false;
        match &self.test {
            Test::Threshold(_) => buffers.push(read("threshold")),
            Test::Foreign { code, arguments } => {
                own.params.extend((0..*arguments).map(|index| word(format!("argument{index}"))));
                wide = code.wide;
            }
            Test::Flags | Test::Changes(_) => {}
        }
        let mut interface = interface([OrderParams::interface(), own], buffers);
        interface.needs.f64 = wide;
        interface
    }

    fn body(&self) -> String {
        let library = match &self.test {
            Test::Flags => String::new(),
            Test::Changes(scalar) => scalar.keys(),
            Test::Threshold(scalar) => digits(*scalar),
            Test::Foreign { code, .. } => code.text.to_string(),
        };
        module(false, [render(self), library])
    }

    fn has_foreign_code(&self) -> bool {
        matches!(self.test, Test::Foreign { .. })
    }
}

/// Packs the marked items. It binds `input`, `marks`, `ranks`, `output` and `kept`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "primitives/select/pack.wgsl")]
pub struct Pack;

params! {
    /// The parameters of [`Pack`].
    PackParams {
        /// The words in an item of the output.
        words: u32,
        /// The items that the output has room for.
        capacity: u32,
        /// Whether to store indices in place of items.
        indices: u32,
        /// Whether the unmarked items follow the marked.
        others: u32,
        /// Whether `kept` says where in the output to begin.
        append: u32,
    }
}

impl Pack {
    /// The items of one workgroup.
    pub const ITEMS: u32 = 8 * THREADS;
}

impl Sealed for Pack {}

impl Shader for Pack {
    const FAMILY: &'static str = "pack";

    fn label(&self) -> String {
        Self::FAMILY.into()
    }

    fn interface(&self) -> Interface {
        let buffers = [read("input"), read("marks"), read("ranks"), write("output"), write("kept")];
        interface([PackParams::interface()], buffers)
    }

    fn body(&self) -> String {
        module(false, [render(self)])
    }
}

/// Adds keys to a histogram. It binds `input`, `edges` and `output`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "primitives/select/histogram.wgsl")]
pub struct Histogram {
    /// The keys' type.
    pub scalar: Scalar,
}

params! {
    /// The parameters of [`Histogram`].
    HistogramParams {
        /// The number of bins: at least 1, and under 2^31.
        bins: u32,
        /// The keys of one workgroup.
        span: u32,
        /// Whether an integer key is its own bin.
        direct: u32,
        /// About where the first bin begins.
        origin: f32,
        /// About how many bins there are to a unit.
        scale: f32,
    }
}

impl Histogram {
    const LOCAL_BINS: u32 = 4096;
}

impl Sealed for Histogram {}

impl Shader for Histogram {
    const FAMILY: &'static str = "histogram";

    fn label(&self) -> String {
        format!("histogram {}", self.scalar.name())
    }

    fn interface(&self) -> Interface {
        interface([HistogramParams::interface()], [read("input"), read("edges"), atomic("output")])
    }

    fn body(&self) -> String {
        module(false, [render(self), self.scalar.keys()])
    }
}
