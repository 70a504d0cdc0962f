//! Fitting a caller's WGSL to our kernels, which hold every item as an array of words.

use std::any::TypeId;

use bytemuck::Pod;
use naga::{Handle, ScalarKind, Type, TypeInner};
use warpweft_runtime::{Result, internal::Snippet};
use warpweft_shaders::primitives::Foreign;

/// An operator's items are held in registers and in workgroup memory.
const MOST_ITEM_BYTES: usize = 64;
/// A predicate's item and its arguments are only read.
const MOST_READ_BYTES: usize = 256;

const YOUR: &str = Snippet::PREFIX;

/// The numbers that `T` is made of, if it is one or a short array of them.
fn numbers_in<T: 'static>() -> Option<naga::Scalar> {
    fn is<T: 'static, N: 'static>() -> bool {
        use TypeId as Id;
        [Id::of::<N>(), Id::of::<[N; 2]>(), Id::of::<[N; 3]>(), Id::of::<[N; 4]>()].contains(&Id::of::<T>())
    }
    use naga::Scalar as S;
    let narrow = [(is::<T, u32>(), S::U32), (is::<T, i32>(), S::I32), (is::<T, f32>(), S::F32)];
    let wide = [(is::<T, u64>(), S::U64), (is::<T, i64>(), S::I64), (is::<T, f64>(), S::F64)];
    narrow.into_iter().chain(wide).find_map(|(matches, scalar)| matches.then_some(scalar))
}

/// What a WGSL type and a Rust type must agree on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Form {
    pub(crate) bytes: usize,
    /// The type of its numbers, if that is known and they have only one.
    numbers: Option<naga::Scalar>,
}

impl Form {
    pub(crate) fn of<T: Pod>() -> Self {
        Self { bytes: size_of::<T>(), numbers: numbers_in::<T>() }
    }

    /// How this WGSL type differs from the Rust one. Numbers of two widths may differ, as a `u64` may be a `vec2u`.
    pub(crate) fn mismatch(self, rust: Self) -> Option<String> {
        if self.bytes != rust.bytes {
            return Some(format!("has {} bytes in WGSL, and {} in Rust", self.bytes, rust.bytes));
        }
        let (ours, theirs) = self.numbers.zip(rust.numbers).filter(|(a, b)| a.width == b.width && a != b)?;
        Some(format!("is of {} in WGSL, and of {} in Rust", scalar_name(ours)?, scalar_name(theirs)?))
    }
}

/// A caller's `identity` and `combine`, as our `Value`, `neutral` and `join`.
pub(crate) fn operator(wgsl: &str, rust: Form) -> Result<Foreign> {
    let snippet = Snippet::new("operator", wgsl)?;
    let item = match signature(&snippet, "combine") {
        Some((arguments, Some(result)))
            if arguments.len() == 2 && arguments.iter().all(|&ty| same(&snippet, ty, result)) =>
        {
            result
        }
        _ => {
            return Err(
                snippet.error("it needs `fn combine(a: Item, b: Item) -> Item`, with one type throughout")
            );
        }
    };
    if !matches!(signature(&snippet, "identity"), Some((none, Some(result))) if none.is_empty() && same(&snippet, result, item))
    {
        return Err(snippet.error("it needs `fn identity() -> Item`, of the type that `combine` takes"));
    }
    let item = Layout::new(&snippet, item, "the item", MOST_ITEM_BYTES)?.matching(&snippet, rust)?;
    let text = format!(
        "{}\n{}\n{}\nalias Value = array<u32, {}>;\n\
         fn neutral() -> Value {{ return pack_item({YOUR}identity()); }}\n\
         fn join(a: Value, b: Value) -> Value {{ return pack_item({YOUR}combine(unpack_item(a), unpack_item(b))); }}",
        snippet.text,
        item.unpack("unpack_item", "Value"),
        item.pack("pack_item", "Value"),
        item.words,
    );
    Ok(Foreign::new(&text, item.words, snippet.wide))
}

/// A caller's `keep`, as ours, and the form of its second argument.
pub(crate) fn predicate(wgsl: &str, rust: Form) -> Result<(Foreign, Form)> {
    let snippet = Snippet::new("predicate", wgsl)?;
    let is_bool = |ty: Handle<Type>| snippet.module.types[ty].inner == TypeInner::Scalar(naga::Scalar::BOOL);
    let types = match signature(&snippet, "keep") {
        Some((types, Some(result))) if matches!(types.len(), 1 | 2) && is_bool(result) => types,
        _ => {
            return Err(
                snippet.error("it needs `fn keep(item: Item) -> bool`, which may take a second argument")
            );
        }
    };
    let item = Layout::new(&snippet, types[0], "the item", MOST_READ_BYTES)?.matching(&snippet, rust)?;
    let second = types
        .get(1)
        .map(|&ty| Layout::new(&snippet, ty, "the second argument", MOST_READ_BYTES))
        .transpose()?;
    let (unpack, declared, passed) = second.as_ref().map_or_else(Default::default, |second| {
        (
            second.unpack("unpack_second", &second.array()),
            format!(", second: array<u32, {}>", second.words),
            ", unpack_second(second)",
        )
    });
    let text = format!(
        "{}\n{}\n{unpack}\nfn keep(item: array<u32, {}>{declared}) -> bool {{ return {YOUR}keep(unpack_item(item){passed}); }}",
        snippet.text,
        item.unpack("unpack_item", &item.array()),
        item.words,
    );
    Ok((
        Foreign::new(&text, item.words, snippet.wide),
        second.map(|second| second.form()).unwrap_or_default(),
    ))
}

/// The types of a function's arguments, and of its result.
type Signature = (Vec<Handle<Type>>, Option<Handle<Type>>);

fn signature(snippet: &Snippet, name: &str) -> Option<Signature> {
    let (_, function) =
        snippet.module.functions.iter().find(|(_, function)| function.name.as_deref() == Some(name))?;
    Some((
        function.arguments.iter().map(|argument| argument.ty).collect(),
        function.result.as_ref().map(|result| result.ty),
    ))
}

/// An alias is a type of its own to naga, so handles may differ where types do not.
fn same(snippet: &Snippet, a: Handle<Type>, b: Handle<Type>) -> bool {
    a == b || spelling(snippet, a).is_some_and(|ours| Some(ours) == spelling(snippet, b))
}

fn scalar_name(scalar: naga::Scalar) -> Option<String> {
    let letter = match scalar.kind {
        ScalarKind::Uint => 'u',
        ScalarKind::Sint => 'i',
        ScalarKind::Float => 'f',
        _ => return None,
    };
    (scalar.width >= 4).then(|| format!("{letter}{}", 8 * scalar.width))
}

/// How the renamed source spells `ty`, if it is made of numbers of 32 or 64 bits.
fn spelling(snippet: &Snippet, ty: Handle<Type>) -> Option<String> {
    let Type { name, inner } = &snippet.module.types[ty];
    Some(match *inner {
        TypeInner::Scalar(scalar) => scalar_name(scalar)?,
        TypeInner::Vector { size, scalar } => format!("vec{}<{}>", size as u8, scalar_name(scalar)?),
        TypeInner::Matrix { columns, rows, scalar } => {
            format!("mat{}x{}<{}>", columns as u8, rows as u8, scalar_name(scalar)?)
        }
        TypeInner::Array { base, size: naga::ArraySize::Constant(len), .. } => {
            format!("array<{}, {len}>", spelling(snippet, base)?)
        }
        TypeInner::Struct { .. } => format!("{YOUR}{}", name.as_ref()?),
        _ => return None,
    })
}

/// [`spelling`], but with the caller's aliases of arrays, which are types of their own in SPIR-V too.
fn as_written(snippet: &Snippet, ty: Handle<Type>) -> Option<String> {
    let plain = spelling(snippet, ty)?;
    Some(match &snippet.module.types[ty] {
        Type { name: Some(alias), inner: TypeInner::Array { .. } } => format!("{YOUR}{alias}"),
        Type { inner: TypeInner::Array { base, size: naga::ArraySize::Constant(len), .. }, .. } => {
            format!("array<{}, {len}>", as_written(snippet, *base)?)
        }
        _ => plain,
    })
}

/// One number within a value.
struct Leaf {
    path: String,
    word: u32,
    scalar: naga::Scalar,
}

/// Where a type's numbers lie among its words.
struct Layout {
    spelling: String,
    words: u32,
    leaves: Vec<Leaf>,
}

impl Layout {
    fn new(snippet: &Snippet, ty: Handle<Type>, what: &str, most_bytes: usize) -> Result<Self> {
        let unfit = || snippet.error(&format!("{what} must be made of numbers of 32 or 64 bits"));
        let (spelling, types) = (as_written(snippet, ty).ok_or_else(unfit)?, &snippet.module.types);
        let bytes = types[ty].inner.size(snippet.module.to_ctx());
        if bytes as usize > most_bytes {
            return Err(snippet.error(&format!("{what} has {bytes} bytes; the limit is {most_bytes}")));
        }

        let (mut leaves, mut open) = (Vec::new(), vec![(String::new(), 0, types[ty].inner.clone())]);
        while let Some((path, offset, inner)) = open.pop() {
            let mut elements = |len: u32, stride: u32, inner: TypeInner| {
                open.extend(
                    (0..len)
                        .map(|index| (format!("{path}[{index}]"), offset + index * stride, inner.clone())),
                );
            };
            match inner {
                TypeInner::Scalar(scalar) if scalar_name(scalar).is_some() => {
                    leaves.push(Leaf { path, word: offset / 4, scalar });
                }
                TypeInner::Vector { size, scalar } => {
                    elements(size as u32, scalar.width.into(), TypeInner::Scalar(scalar))
                }
                TypeInner::Matrix { columns, rows, scalar } => {
                    let stride = (rows as u32).next_power_of_two() * u32::from(scalar.width);
                    elements(columns as u32, stride, TypeInner::Vector { size: rows, scalar });
                }
                TypeInner::Array { base, size: naga::ArraySize::Constant(len), stride } => {
                    elements(len.get(), stride, types[base].inner.clone());
                }
                TypeInner::Struct { members, .. } => open.extend(members.iter().map(|member| {
                    let path = format!("{path}.{}", member.name.as_deref().unwrap_or_default());
                    (path, offset + member.offset, types[member.ty].inner.clone())
                })),
                _ => return Err(unfit()),
            }
        }
        Ok(Self { spelling, words: bytes / 4, leaves })
    }

    fn form(&self) -> Form {
        let first = self.leaves.first().map(|leaf| leaf.scalar);
        let numbers = first.filter(|&first| self.leaves.iter().all(|leaf| leaf.scalar == first));
        Form { bytes: 4 * self.words as usize, numbers }
    }

    fn matching(self, snippet: &Snippet, rust: Form) -> Result<Self> {
        self.form().mismatch(rust).map_or(Ok(self), |how| Err(snippet.error(&format!("the item {how}"))))
    }

    fn array(&self) -> String {
        format!("array<u32, {}>", self.words)
    }

    /// `array` spells the words' type as the caller does, since to naga an alias of an array is another type.
    fn unpack(&self, name: &str, array: &str) -> String {
        let assign = |Leaf { path, word, scalar }: &Leaf| {
            let bits = match scalar.width {
                4 => format!("words[{word}]"),
                _ => format!("u64(words[{word}]) | (u64(words[{}]) << 32u)", word + 1),
            };
            format!("    item{path} = bitcast<{}>({bits});\n", scalar_name(*scalar).unwrap_or_default())
        };
        let (spelling, body) = (&self.spelling, self.leaves.iter().map(assign).collect::<String>());
        format!(
            "fn {name}(words: {array}) -> {spelling} {{\n    var item: {spelling};\n{body}    return item;\n}}"
        )
    }

    fn pack(&self, name: &str, array: &str) -> String {
        let mut words = vec![String::from("0u"); self.words as usize];
        for Leaf { path, word, scalar } in &self.leaves {
            let word = *word as usize;
            if scalar.width == 4 {
                words[word] = format!("bitcast<u32>(item{path})");
            } else {
                words[word] = format!("u32(bitcast<u64>(item{path}) & 0xfffffffflu)");
                words[word + 1] = format!("u32(bitcast<u64>(item{path}) >> 32u)");
            }
        }
        format!("fn {name}(item: {}) -> {array} {{ return {array}({}); }}", self.spelling, words.join(", "))
    }
}
