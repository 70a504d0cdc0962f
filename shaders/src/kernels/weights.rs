//! The kernels that read a matrix of weights row by row.

use std::fmt;

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{
    DType, Expr, Quantization, THREADS, Width, entry::Entry, library::Library, output::Output,
    quantization::Planes,
};
use crate::{Binding, Interface, Shader, params, render, shader::sealed::Sealed};

/// How the rows of a matrix are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Format {
    /// As f32, f16 or bf16.
    Floats(DType),
    /// As planes.
    Quantized(Quantization),
}

impl Format {
    /// The weights that a thread of [`Matvec`] takes at once. A row is a whole number of these.
    pub const fn unit(self) -> u32 {
        match self {
            Self::Floats(dtype) => 16 / dtype.size() as u32,
            Self::Quantized(_) => 32,
        }
    }

    /// The bytes of a row of `columns` weights.
    pub const fn row_bytes(self, columns: usize) -> usize {
        match self {
            Self::Floats(dtype) => columns * dtype.size(),
            Self::Quantized(quantization) => 4 * quantization.planes(columns)[3],
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Floats(dtype) => dtype.fmt(f),
            Self::Quantized(quantization) => quantization.fmt(f),
        }
    }
}

/// The product of each row of a matrix with one f32 vector, passed through an [`Expr`] of width one.
///
/// It binds `out`, `x`, `weights`, for quantised ones `weights` again, for a norm its gain, and the epilogue's inputs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "kernels/weights/matvec.wgsl")]
pub struct Matvec {
    /// How the matrix is stored.
    pub format: Format,
    /// The threads that share some rows: a power of two from 8 to [`THREADS`].
    pub team: u32,
    /// How many rows: 1, 2, 4 or 8; with a gate, not 1.
    pub rows: u32,
    /// The size of a subgroup, or 1 to use none.
    pub lanes: u32,
    /// Whether the vector is first divided by its root mean square and multiplied by a gain.
    pub normalized: bool,
    /// Whether each result is the SiLU of a row's product times that of the row half the matrix later.
    pub gated: bool,
    /// What becomes of the results.
    pub epilogue: Expr,
    /// Whether the device has `f16` in shaders.
    pub f16: bool,
}

params! {
    /// The parameters of [`Matvec`], which come before those of its epilogue.
    MatvecParams {
        /// The number of results.
        outputs: u32,
        /// The units in a row.
        units: u32,
        /// The distance between rows, in 16 bytes.
        pitch: u32,
        /// What is added to the mean square.
        epsilon: f32,
    }
}

impl Matvec {
    fn threads(&self) -> u32 {
        self.team.max(128)
    }

    fn outputs(&self) -> u32 {
        self.rows >> u32::from(self.gated)
    }

    /// The results of one workgroup.
    pub fn extent(&self) -> u32 {
        self.threads() / self.team * self.outputs()
    }

    fn near(&self) -> u32 {
        self.team.min(self.lanes)
    }

    /// The parts of a sum that one thread adds at the end.
    fn last_parts(&self) -> u32 {
        (self.team / self.near()).min(8)
    }

    fn output(&self) -> Output {
        Output::new(self.epilogue.dtype(), Width::One, self.f16)
    }
}

impl Sealed for Matvec {}

impl Shader for Matvec {
    const FAMILY: &'static str = "matvec";

    fn label(&self) -> String {
        let Self { format, rows, team, .. } = self;
        let [norm, gate] =
            [(self.normalized, " norm"), (self.gated, " gate")].map(|(is, name)| if is { name } else { "" });
        format!("matvec {format} {rows}x{team}{norm}{gate}{}", self.epilogue.summary())
    }

    fn interface(&self) -> Interface {
        let mut interface = MatvecParams::interface();
        interface.needs.subgroups = self.lanes > 1;
        self.output().declare(&mut interface);
        interface.bindings.extend([Binding::read("x", "vec4<f32>"), Binding::read("weights", "vec4<u32>")]);
        interface
            .bindings
            .extend(matches!(self.format, Format::Quantized(_)).then(|| Binding::read("words", "u32")));
        interface.bindings.extend(self.normalized.then(|| Binding::read("gain", "vec4<f32>")));
        self.epilogue.declare("finish", &mut interface);
        interface
    }

    fn body(&self) -> String {
        let planes = match self.format {
            Format::Quantized(quantization) => render(&Planes { quantization, name: "words" }),
            Format::Floats(_) => String::new(),
        };
        Library::link(
            [
                render(self),
                planes,
                render(&Entry { threads: self.threads(), lanes: self.lanes }),
                self.epilogue.source("finish", true),
                render(&self.output()),
            ],
            [&self.epilogue],
        )
    }
}

/// Quantised rows as f32. It binds `out` and `words`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "kernels/weights/dequantize.wgsl")]
pub struct Dequantize {
    /// How they are stored.
    pub quantization: Quantization,
}

params! {
    /// The parameters of [`Dequantize`].
    DequantizeParams {
        /// The quads of all rows.
        count: u32,
        /// The groups of 32 in a row.
        row_groups: u32,
        /// The words in a row.
        pitch: u32,
    }
}

impl Sealed for Dequantize {}

impl Shader for Dequantize {
    const FAMILY: &'static str = "dequantize";

    fn label(&self) -> String {
        format!("dequantize {}", self.quantization)
    }

    fn interface(&self) -> Interface {
        let bindings = vec![Binding::write("out", "vec4<f32>"), Binding::read("words", "u32")];
        Interface { bindings, ..DequantizeParams::interface() }
    }

    fn body(&self) -> String {
        render(self) + &render(&Planes { quantization: self.quantization, name: "words" })
    }
}
