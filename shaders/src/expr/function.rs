//! Bytecode as a WGSL function, with the part of the op library that it needs.

use std::{collections::HashMap, sync::LazyLock};

use askama::Template;

use super::{
    Action, Binary, Instruction, Unary,
    steps::{Step, Term, may_be_rough, must_be_sealed, trace},
};
use crate::render;

/// A function with a `let` for each op.
#[derive(Template)]
#[template(path = "expr/function.wgsl")]
pub(super) struct Function<'a> {
    name: &'a str,
    arguments: Vec<String>,
    returns: String,
    /// What follows each `let`.
    lines: Vec<String>,
    outputs: Vec<String>,
}

impl<'a> Function<'a> {
    /// The function that validated `instructions` compute.
    ///
    /// A compiler may take `x * 0` or `x - x` for 0, which loses a NaN, and may regroup sums. `zero` is a word that it
    /// cannot see to be 0, behind which such operands are hidden.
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
        let text = |term: Term| match term {
            Term::Variable(index) => arguments[index as usize].clone(),
            Term::Constant(bits) if f32::from_bits(bits).is_normal() => literal(f32::from_bits(bits)),
            Term::Constant(bits) => hidden(format!("{bits:#x}u")),
            Term::Step(index) => format!("t{index}"),
        };
        let (steps, outputs) = trace(instructions);
        let (mut lines, mut angles, sealed) = (Vec::new(), HashMap::new(), must_be_sealed(&steps));
        for (index, (Step { action, terms }, rough)) in steps.iter().zip(may_be_rough(&steps)).enumerate() {
            let (a, all) =
                (text(terms[0]), terms.iter().map(|&term| text(term)).collect::<Vec<_>>().join(", "));
            let value = match *action {
                Action::Unary(op @ (Unary::Sin | Unary::Cos)) => {
                    let first = angles.entry(terms[0]).or_insert_with(|| {
                        lines.push(format!("both{index} = sine_and_cosine({a})"));
                        index
                    });
                    format!("both{first}.{}", if op == Unary::Sin { 'x' } else { 'y' })
                }
                Action::Binary(op @ (Binary::Sub | Binary::Div)) if terms[0] == terms[1] => {
                    format!("op_{}({a}, {})", op.name(), hidden(format!("bitcast<u32>({a})")))
                }
                Action::Unary(Unary::Sqrt) if rough => format!("rough_sqrt({a})"),
                Action::Binary(Binary::Div) if rough => format!("rough_div({all})"),
                Action::Unary(op) => format!("op_{}({a})", op.name()),
                Action::Binary(op) => format!("op_{}({all})", op.name()),
                _ => format!("op_select({all})"),
            };
            let value = if sealed[index] && zero.is_some() {
                hidden(format!("bitcast<u32>({value})"))
            } else {
                value
            };
            lines.push(format!("t{index} = {value}"));
        }
        let outputs = outputs.into_iter().map(text).collect();
        Self { name, arguments, returns, lines, outputs }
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
