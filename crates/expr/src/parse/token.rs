//! Splits text into tokens, with Unicode symbols read as their ASCII forms.

use std::ops::Range;

use crate::graph::{Binary, MAX_NODES, Unary};
use crate::{Diagnostic, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Number(f64),
    Name,
    /// A name in backticks, which is never a built-in.
    Quoted,
    Operator(Binary),
    /// `>` and `>=`: an operator with its operands exchanged.
    Flipped(Binary),
    Prefix(Unary),
    Superscript(f64),
    Degrees,
    /// An opening bracket, by the character that closes it.
    Open(char),
    Close(char),
    Bar,
    Comma,
    Equals,
    Semicolon,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) start: usize,
    pub(super) end: usize,
    /// Whether it is the first on its line.
    pub(super) leads: bool,
}

impl Token {
    pub(super) fn span(self) -> Range<usize> {
        self.start..self.end
    }
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2062}' | '\u{feff}')
}

fn is_minus(c: char) -> bool {
    matches!(c, '-' | '−' | '–' | '‐' | '‑' | '－')
}

fn starts_name(c: char) -> bool {
    (c.is_alphabetic() || c == '_') && !matches!(c, 'π' | 'ˆ' | 'ⁿ')
}

fn continues_name(c: char) -> bool {
    starts_name(c) || matches!(c, '0'..='9' | '₀'..='₉' | '\u{300}'..='\u{36f}')
}

/// The length of the name that starts `text`. A dot may join words, as in `Sepal.Length` and `np.sin`.
fn name_length(text: &str) -> usize {
    let inside =
        |at: usize, c: char| continues_name(c) || c == '.' && text[at + 1..].starts_with(starts_name);
    text.char_indices().find(|&(at, c)| !inside(at, c)).map_or(text.len(), |(at, _)| at)
}

/// Whether `text` is one name without backticks.
pub(crate) fn is_plain_name(text: &str) -> bool {
    text.starts_with(starts_name) && name_length(text) == text.len()
}

fn superscript(c: char) -> Option<char> {
    "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺"
        .chars()
        .zip("0123456789-+".chars())
        .find(|(raised, _)| *raised == c)
        .map(|(_, plain)| plain)
}

/// The length of the number that starts `text`. An `e` without digits after it is a name.
fn number_length(text: &str) -> usize {
    let digits = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits(0);
    if text[end..].starts_with('.') {
        end = digits(end + 1);
    }
    if let Some(exponent) = text[end..].strip_prefix(['e', 'E']) {
        let unsigned = exponent.strip_prefix(|c| c == '+' || is_minus(c)).unwrap_or(exponent);
        if unsigned.starts_with(|c: char| c.is_ascii_digit()) {
            end = digits(text.len() - unsigned.len());
        }
    }
    end
}

/// The length of the name in backticks that starts `text`, in which a doubled backtick stands for one.
fn quoted_length(text: &str) -> Option<usize> {
    let mut end = 0;
    while text[end..].starts_with('`') {
        end += text[end + 1..].find('`')? + 2;
    }
    Some(end)
}

fn symbol(rest: &str, first: char) -> Option<(Kind, usize)> {
    use Binary::*;
    let pair = match rest.get(..2) {
        Some("**") => Some(Kind::Operator(Pow)),
        Some("<=") => Some(Kind::Operator(LessEqual)),
        Some(">=") => Some(Kind::Flipped(LessEqual)),
        Some("==") => Some(Kind::Operator(Equal)),
        Some("!=" | "<>") => Some(Kind::Operator(NotEqual)),
        Some("&&") => Some(Kind::Operator(And)),
        Some(":=") => Some(Kind::Equals),
        _ => None,
    };
    if let Some(kind) = pair {
        return Some((kind, 2));
    }
    let kind = match first {
        '+' | '＋' => Kind::Operator(Add),
        '*' | '×' | '·' | '⋅' | '∙' | '∗' | '•' => Kind::Operator(Mul),
        '/' | '÷' | '∕' | '⁄' => Kind::Operator(Div),
        '^' | 'ˆ' => Kind::Operator(Pow),
        '%' => Kind::Operator(Mod),
        '<' => Kind::Operator(Less),
        '>' => Kind::Flipped(Less),
        '≤' | '⩽' => Kind::Operator(LessEqual),
        '≥' | '⩾' => Kind::Flipped(LessEqual),
        '≠' => Kind::Operator(NotEqual),
        '∧' => Kind::Operator(And),
        '∨' => Kind::Operator(Or),
        '!' | '¬' => Kind::Prefix(Unary::Not),
        '√' => Kind::Prefix(Unary::Sqrt),
        '∛' => Kind::Prefix(Unary::Cbrt),
        '°' => Kind::Degrees,
        '(' => Kind::Open(')'),
        '[' => Kind::Open(']'),
        '{' => Kind::Open('}'),
        ')' | ']' | '}' => Kind::Close(first),
        '|' => Kind::Bar,
        ',' => Kind::Comma,
        '=' => Kind::Equals,
        ';' => Kind::Semicolon,
        'π' => Kind::Name,
        '∞' => Kind::Number(f64::INFINITY),
        '½' => Kind::Number(0.5),
        '⅓' => Kind::Number(1.0 / 3.0),
        '⅔' => Kind::Number(2.0 / 3.0),
        '¼' => Kind::Number(0.25),
        '¾' => Kind::Number(0.75),
        _ if is_minus(first) => Kind::Operator(Sub),
        _ => return None,
    };
    Some((kind, first.len_utf8()))
}

/// The token at byte `start`, whose first character is `first`, and its length.
fn token(text: &str, start: usize, first: char) -> Result<(Kind, usize)> {
    let rest = &text[start..];
    let fault = |length: usize, message: &str| Diagnostic::new(text, start..start + length, message);
    if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
        let length = number_length(rest);
        let digits = &rest[..length];
        return match digits.parse().or_else(|_| digits.replace(is_minus, "-").parse::<f64>()) {
            _ if rest[length..].starts_with('_') => Err(fault(length + 1, "a number cannot hold `_`").into()),
            Ok(0.0) if digits.chars().take_while(|c| !c.is_alphabetic()).any(|c| matches!(c, '1'..='9')) => {
                Err(fault(length, "this number is too small for a 64-bit float").into())
            }
            Ok(value) if value.is_finite() => Ok((Kind::Number(value), length)),
            _ => Err(fault(length, "this number is too large for a 64-bit float").into()),
        };
    }
    if starts_name(first) {
        return Ok((Kind::Name, name_length(rest)));
    }
    if first == '`' {
        let length = quoted_length(rest).ok_or_else(|| fault(1, "this backtick is never closed"))?;
        return Ok((Kind::Quoted, length));
    }
    if let Some(found) = symbol(rest, first) {
        return Ok(found);
    }
    if superscript(first).is_some() {
        let length = rest.find(|c| superscript(c).is_none()).unwrap_or(rest.len());
        let power = rest[..length].chars().filter_map(superscript).collect::<String>().parse();
        return Ok((
            Kind::Superscript(power.map_err(|_| fault(length, "this exponent is no number"))?),
            length,
        ));
    }
    let fault = |message: &str| fault(first.len_utf8(), message);
    Err(match first {
        '&' => fault("`&` is no operator").suggest(Some("&&")),
        '?' | ':' => fault("a choice is written `if(condition, then, otherwise)`"),
        '"' | '\'' | '“' | '‘' => {
            fault("formulas have no strings; a name with spaces or symbols goes in `backticks`")
        }
        _ => fault(&format!("`{}` has no meaning in a formula", first.escape_debug())),
    }
    .into())
}

pub(super) fn tokens(text: &str) -> Result<Vec<Token>> {
    let mut tokens = Vec::with_capacity(text.len().min(1024));
    let (mut start, mut leads) = (0, true);
    while let Some(first) = text[start..].chars().next() {
        if first == '#' {
            start = text[start..].find(['\n', '\r']).map_or(text.len(), |length| start + length);
        } else if is_space(first) {
            leads |= matches!(first, '\n' | '\r');
            start += first.len_utf8();
        } else if tokens.len() == MAX_NODES {
            return Err(Error::TooLarge { what: "names, numbers and symbols", limit: MAX_NODES });
        } else {
            let (kind, length) = token(text, start, first)?;
            tokens.push(Token { kind, start, end: start + length, leads });
            (start, leads) = (start + length, false);
        }
    }
    Ok(tokens)
}
