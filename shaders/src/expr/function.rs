//! Bytecode as a WGSL function, with the part of the op library that it needs.

use std::{
    collections::{BTreeMap, HashMap},
    sync::LazyLock,
};

use askama::Template;

use super::{Action, Binary, Instruction, Operand, Unary};
use crate::render;

/// A function with a `let` for each op.
#[derive(Template)]
#[template(path = "expr/function.wgsl")]
pub(super) struct Function<'a> {
    name: &'a str,
    arguments: Vec<String>,
    returns: String,
    /// The expression of `t0`, `t1` and so on.
    values: Vec<String>,
    outputs: Vec<String>,
}

impl<'a> Function<'a> {
    /// Runs validated `instructions` on names in place of numbers.
    ///
    /// A compiler may take `x * 0` or `x - x` for 0, which loses a NaN. `zero` is a word that it cannot see to be
    /// 0, behind which such operands are hidden.
    pub(super) fn new(
        name: &'a str,
        arguments: Vec<String>,
        returns: String,
        instructions: &[Instruction],
        zero: Option<&str>,
    ) -> Self {
        let hidden = |bits: String| match zero {
            Some(zero) => format!("from_bits({bits} | {zero})"),
            None => format!("from_bits({bits})"),
        };
        let (mut values, mut outputs) = (Vec::new(), BTreeMap::new());
        let mut define = |expression: String| {
            values.push(expression);
            format!("t{}", values.len() - 1)
        };
        let mut places: HashMap<Operand, String> = HashMap::new();
        let mut angles: HashMap<String, String> = HashMap::new();
        let (mut a, mut held) = (String::new(), String::new());
        for instruction in instructions {
            if let Some(register) = instruction.from {
                a.clone_from(&places[&Operand::Register(register)]);
            }
            let mut b = match instruction.operand {
                Operand::Accumulator => a.clone(),
                Operand::Constant(bits) if f32::from_bits(bits).is_normal() => literal(f32::from_bits(bits)),
                Operand::Constant(bits) => hidden(format!("{bits:#x}u")),
                Operand::Variable(index) => arguments[index as usize].clone(),
                place => places[&place].clone(),
            };
            if instruction.swapped {
                std::mem::swap(&mut a, &mut b);
            }
            match instruction.action {
                Action::Unary(op @ (Unary::Sin | Unary::Cos)) => {
                    let both =
                        angles.entry(a).or_insert_with_key(|a| define(format!("sine_and_cosine({a})")));
                    a = format!("{both}.{}", if op == Unary::Sin { 'x' } else { 'y' });
                }
                Action::Unary(op) => a = define(format!("op_{}({a})", op.name())),
                Action::Binary(op @ (Binary::Sub | Binary::Div)) if a == b => {
                    a = define(format!("op_{}({a}, {})", op.name(), hidden(format!("bitcast<u32>({b})"))));
                }
                Action::Binary(op) => a = define(format!("op_{}({a}, {b})", op.name())),
                Action::Select => a = define(format!("op_select({a}, {b}, {held})")),
                Action::Load => a = b,
                Action::Hold => held = b,
                Action::Spill(slot) => drop(places.insert(Operand::Slot(slot), a.clone())),
                Action::Output(output) => drop(outputs.insert(output, a.clone())),
            }
            if let Some(register) = instruction.to {
                places.insert(Operand::Register(register), a.clone());
            }
        }
        Self { name, arguments, returns, values, outputs: outputs.into_values().collect() }
    }
}

/// Digits that give `value` whether a compiler rounds them once or, by way of an f64, twice.
fn literal(value: f32) -> String {
    let short = format!("{value:?}");
    let safe = value.abs() < f32::MAX && short.parse().is_ok_and(|wide: f64| wide as f32 == value);
    if safe { short + "f" } else { format!("from_bits({:#x}u)", value.to_bits()) }
}

/// A self-contained function of validated `instructions`, whose helpers' names begin with its own.
///
/// `name` must be free for use in WGSL, and each of `arguments` must end in an underscore.
pub fn standalone(name: &str, arguments: Vec<String>, outputs: u32, instructions: &[Instruction]) -> String {
    let returns = match outputs {
        1 => "f32".into(),
        2..=4 => format!("vec{outputs}<f32>"),
        _ => format!("array<f32, {outputs}>"),
    };
    // The name goes in last, since it may be that of a helper.
    let function = render(&Function::new("?", arguments, returns, instructions, None));
    with_library(&function, &format!("{name}_")).replacen('?', name, 1)
}

#[derive(Template)]
#[template(path = "expr/ops.wgsl")]
struct Library;

/// The name and the text of each declaration in the library. Each begins a line, and only its `}` may begin another.
static DECLARATIONS: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let mut declarations: Vec<(String, String)> = Vec::new();
    for line in render(&Library).lines().filter(|line| !line.is_empty() && !line.trim().starts_with("//")) {
        let mut names = words(line).filter(|word| word.starts_with(is_letter));
        match (declarations.last_mut(), line.starts_with([' ', '}'])) {
            (Some((_, text)), true) => *text += &format!("{line}\n"),
            _ => declarations.push((names.nth(1).unwrap_or_default().into(), format!("{line}\n"))),
        }
    }
    declarations
});

fn is_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Cuts `text` wherever a name begins or ends.
fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let in_name = is_letter(text.chars().next()?);
        let word;
        (word, text) = text.split_at(text.find(|letter| is_letter(letter) != in_name).unwrap_or(text.len()));
        Some(word)
    })
}

/// `code`, followed by the library's declarations that it needs, with `prefix` put before their names.
pub(super) fn with_library(code: &str, prefix: &str) -> String {
    let mut needed: HashMap<&str, (&str, bool)> =
        DECLARATIONS.iter().map(|(name, text)| (name.as_str(), (text.as_str(), false))).collect();
    let mut unread = vec![code];
    while let Some(text) = unread.pop() {
        for word in words(text) {
            if let Some((text, seen @ false)) = needed.get_mut(word) {
                *seen = true;
                unread.push(text);
            }
        }
    }
    let helpers =
        DECLARATIONS.iter().filter(|(name, _)| needed[name.as_str()].1).map(|(_, text)| text.as_str());
    let all = [code, "\n"].into_iter().chain(helpers).flat_map(words);
    all.flat_map(|word| [if needed.contains_key(word) { prefix } else { "" }, word]).collect()
}
