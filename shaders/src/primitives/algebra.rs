//! What a scan or a reduction combines, and how.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use askama::Template;
use serde::{Deserialize, Serialize, Serializer};

use super::Scalar;
use crate::render;

/// A built-in operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Operation {
    Add,
    Multiply,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl Operation {
    fn identity(self, scalar: Scalar) -> u64 {
        match (self, scalar) {
            (Self::Add | Self::Or | Self::Xor, _) => 0,
            (Self::Multiply, Scalar::F32) => 1f32.to_bits().into(),
            (Self::Multiply, Scalar::F64) => 1f64.to_bits(),
            (Self::Multiply, _) => 1,
            (Self::Min, _) => scalar.highest(),
            (Self::Max, _) => scalar.lowest(),
            (Self::And, _) => scalar.ones(),
        }
    }

    fn is_arithmetic(self) -> bool {
        matches!(self, Self::Add | Self::Multiply)
    }

    fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Multiply => "*",
            Self::And => "&",
            Self::Or => "|",
            Self::Xor => "^",
            Self::Min | Self::Max => "",
        }
    }
}

/// A caller's WGSL, checked, with its names changed so that none is ours, and wrapped to take items as words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredForeign")]
pub struct Foreign {
    #[serde(skip)]
    hash: u64,
    /// The words in an item.
    pub words: u32,
    #[serde(serialize_with = "as_text")]
    pub(super) text: Arc<str>,
    /// Whether it has 64-bit types.
    pub wide: bool,
}

#[derive(Deserialize)]
struct StoredForeign {
    words: u32,
    text: String,
    wide: bool,
}

impl From<StoredForeign> for Foreign {
    fn from(StoredForeign { words, text, wide }: StoredForeign) -> Self {
        Self::new(&text, words, wide)
    }
}

fn as_text<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text)
}

impl Foreign {
    /// Hashes `text` once, so that no dispatch has to.
    pub fn new(text: &str, words: u32, wide: bool) -> Self {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        Self { hash: hasher.finish(), words, text: text.into(), wide }
    }
}

impl Hash for Foreign {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

/// The type `Value`, an array of words, with `neutral()` and `join(a, b)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Algebra {
    /// A built-in operator on numbers.
    Builtin(Operation, Scalar),
    /// The best key and its index, for argmin and argmax.
    Best(Scalar),
    /// A caller's operator.
    Foreign(Foreign),
}

#[derive(Template)]
#[template(path = "primitives/scan/operator.wgsl")]
struct Operator {
    op: Option<Operation>,
    scalar: Scalar,
}

impl Operator {
    fn words(&self) -> u32 {
        self.scalar.words() + u32::from(self.op.is_none())
    }
}

impl Algebra {
    /// `operation` on `scalar`. Signed and unsigned integers share a shader wherever their bits agree.
    pub fn builtin(operation: Operation, scalar: Scalar) -> Self {
        let compares = matches!(operation, Operation::Min | Operation::Max);
        Self::Builtin(operation, if compares { scalar } else { scalar.unsigned() })
    }

    /// The words in a value.
    pub fn words(&self) -> u32 {
        match self {
            Self::Builtin(_, scalar) => scalar.words(),
            Self::Best(scalar) => scalar.words() + 1,
            Self::Foreign(code) => code.words,
        }
    }

    /// Whether it computes with the device's own 64-bit types.
    pub fn is_wide(&self) -> bool {
        match self {
            Self::Builtin(operation, scalar) => *scalar == Scalar::F64 && operation.is_arithmetic(),
            Self::Best(_) => false,
            Self::Foreign(code) => code.wide,
        }
    }

    pub(super) fn is_foreign(&self) -> bool {
        matches!(self, Self::Foreign(_))
    }

    /// A few words for labels.
    pub fn name(&self) -> String {
        match self {
            Self::Builtin(operation, scalar) => format!("{operation:?} {scalar:?}").to_lowercase(),
            Self::Best(scalar) => format!("best {}", scalar.name()),
            Self::Foreign(_) => "custom".into(),
        }
    }

    pub(super) fn wgsl(&self) -> String {
        let (op, scalar) = match *self {
            Self::Builtin(operation, scalar) => (Some(operation), scalar),
            Self::Best(scalar) => (None, scalar),
            Self::Foreign(ref code) => return code.text.to_string(),
        };
        format!("{}\n\n{}", scalar.order(), render(&Operator { op, scalar }))
    }
}
