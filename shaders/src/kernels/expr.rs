//! A fused elementwise program, as the part of a shader's key that describes it.

use askama::Template;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Binary, DType, Op, Step};
use crate::{Binding, Interface, Param, render};

/// How many neighbouring elements a thread handles at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Width {
    /// One, at any index.
    One,
    /// Four, from an index that is a multiple of four.
    Four,
}

impl Width {
    /// 1 or 4.
    pub const fn lanes(self) -> u32 {
        if matches!(self, Self::Four) { 4 } else { 1 }
    }
}

/// How an input's neighbouring elements are fetched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Load {
    /// Each from its own address, at either width.
    Gather,
    /// All four are one element, which is not an i64.
    Splat,
    /// They are one aligned vector of at most 16 bytes.
    Vector,
    /// From the tile that a [`Walk::Tiled`](super::Walk::Tiled) has put in workgroup memory; at either width.
    Staged,
}

/// One input of an [`Expr`].
///
/// Its parameters are the offsets of its first element and of the last that may be read, the stride of its
/// outermost axis, and then the size and stride of each further axis, all in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Input {
    /// Its element type.
    pub dtype: DType,
    /// The number of axes into which a flat index is split.
    pub rank: u8,
    /// How it is fetched.
    pub load: Load,
}

/// An elementwise program over a flat index. Its parameters are those of each input, then its scalars.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Expr {
    /// The steps; the last is the result.
    pub steps: SmallVec<[Step; 12]>,
    /// The buffers that it reads.
    pub inputs: SmallVec<[Input; 7]>,
    /// The number of scalars.
    pub scalars: u8,
    /// How many elements one evaluation gives.
    pub width: Width,
}

#[derive(Template)]
#[template(path = "kernels/expr.wgsl")]
struct Source<'a> {
    name: &'a str,
    expr: &'a Expr,
    lines: Vec<String>,
    product: DType,
}

impl Input {
    fn width(&self) -> Width {
        if self.load == Load::Vector { Width::Four } else { Width::One }
    }

    /// The function of `formats.wgsl` that unpacks it; none for a type of 32 bits or more.
    fn packed(&self) -> Option<&'static str> {
        (self.dtype.size() < 4).then_some(self.dtype.name())
    }
}

impl Expr {
    /// The type of the result.
    pub fn dtype(&self) -> DType {
        self.steps.last().map_or(DType::F32, |step| step.dtype)
    }

    /// Whether any step is of `dtype`.
    pub(super) fn has(&self, dtype: DType) -> bool {
        self.steps.iter().any(|step| step.dtype == dtype)
    }

    /// The type of [`Op::Product`].
    pub(super) fn product(&self) -> DType {
        self.steps.iter().find(|step| step.op == Op::Product).map_or(DType::F32, |step| step.dtype)
    }

    /// Adds the parameters and bindings of this program, called `name`, to `interface`.
    pub(super) fn declare(&self, name: &str, interface: &mut Interface) {
        interface.needs.f64 |= self.has(DType::F64);
        let mut fields = Vec::new();
        for (index, input) in self.inputs.iter().enumerate() {
            let name = format!("{name}{index}");
            fields.extend([format!("{name}_first"), format!("{name}_last")]);
            for axis in 0..input.rank {
                fields.extend((axis > 0).then(|| format!("{name}_size{axis}")));
                fields.push(format!("{name}_stride{axis}"));
            }
            interface.bindings.push(Binding::read(name, input.dtype.stored(input.width())));
        }
        fields.extend((0..self.scalars).map(|index| format!("{name}_scalar{index}")));
        interface.params.extend(fields.into_iter().map(|name| Param { name: name.into(), scalar: "u32" }));
    }

    /// `fn {name}(i, product)`. With `stored`, the store rounds a narrow result and this function need not.
    pub(super) fn source(&self, name: &str, stored: bool) -> String {
        let line = |(position, step): (usize, &Step)| {
            let value = self.call(name, step);
            let exact = matches!(step.op, Op::Input(_) | Op::Select(..))
                || (stored && position + 1 == self.steps.len());
            match step.dtype {
                DType::F16 | DType::BF16 | DType::U8 if !exact => format!("round_{}({value})", step.dtype),
                DType::F32 | DType::F64 if self.must_be_sealed(position) => {
                    format!("sealed_{}({value})", step.dtype)
                }
                _ => value,
            }
        };
        render(&Source {
            name,
            expr: self,
            lines: self.steps.iter().enumerate().map(line).collect(),
            product: self.product(),
        })
    }

    /// Whether a compiler could regroup this step with what follows. A product that is only added is left to be fused.
    fn must_be_sealed(&self, position: usize) -> bool {
        let multiplies = |step: &Step| matches!(step.op, Op::Binary(Binary::Mul | Binary::Div, a, b) if [a, b].contains(&(position as u8)));
        match self.steps[position].op {
            Op::Binary(Binary::Add | Binary::Sub, ..) => true,
            Op::Binary(Binary::Mul, ..) => self.steps.iter().any(multiplies),
            _ => false,
        }
    }

    /// The call into `ops.wgsl` that computes `step`.
    fn call(&self, name: &str, step: &Step) -> String {
        let type_of = |operand: u8| self.steps[usize::from(operand)].dtype.widened();
        let random = |kind, at: u8| {
            format!(
                "{kind}(vec2(p.{name}_scalar{}, p.{name}_scalar{}), vec2(i + p.{name}_scalar{at}, p.{name}_scalar{}))",
                at + 1,
                at + 2,
                at + 3
            )
        };
        match step.op {
            Op::Input(index) => format!("x{index}"),
            Op::Scalar(index) => {
                step.dtype.of_params(&format!("{name}_scalar{index}"), &format!("{name}_scalar{}", index + 1))
            }
            Op::Index(at) => format!("i + p.{name}_scalar{at}"),
            Op::Product => "product".into(),
            Op::Uniform(at) => random("random_uniform", at),
            Op::Normal(at) => random("random_normal", at),
            Op::Cast(a) if step.dtype == DType::Bool => format!("{}_to_bool(v{a})", type_of(a)),
            Op::Cast(a) if step.dtype == DType::U8 && type_of(a).is_float() => {
                format!("{}_to_u8(v{a})", type_of(a))
            }
            Op::Cast(a) => format!("{}_to_{}(v{a})", type_of(a), step.dtype.widened()),
            Op::Unary(op, a) => format!("{}_{}(v{a})", op.name(), type_of(a)),
            Op::Binary(op, a, b) => format!("{}_{}(v{a}, v{b})", op.name(), type_of(a)),
            Op::Rank(greatest, a, b) => format!("rank_{}(v{a}, v{b}, {greatest})", type_of(a)),
            Op::Select(condition, a, b) => format!("select(v{b}, v{a}, v{condition} != 0u)"),
        }
    }

    /// The operations, for a label: `mul+add+tanh`, or nothing for a plain copy.
    pub(super) fn summary(&self) -> String {
        let names = self.steps.iter().filter_map(|step| match step.op {
            Op::Unary(op, _) => Some(op.name()),
            Op::Binary(op, ..) => Some(op.name()),
            Op::Uniform(_) => Some("rand"),
            Op::Normal(_) => Some("randn"),
            Op::Select(..) => Some("select"),
            Op::Rank(..) => Some("rank"),
            _ => None,
        });
        let mut names: Vec<_> = names.take(7).collect();
        names.get_mut(6).into_iter().for_each(|name| *name = "...");
        if names.is_empty() { String::new() } else { format!(" [{}]", names.join(" ")) }
    }
}
