//! Reads one expression by operator precedence, on stacks of its own, so that any depth of brackets is safe.

use std::f64::consts::PI;
use std::ops::Range;

use super::scope::{Callee, Scope};
use super::token::{Kind, Token};
use crate::function::Function;
use crate::graph::{Binary, Id, Unary};
use crate::{Error, Result};

/// How tightly an operator binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Prefix,
    Power,
    Atom,
}

impl Level {
    /// The level of `op` as an operator; `Atom` for those that are only functions.
    pub(crate) fn of(op: Binary) -> Self {
        use Binary::*;
        match op {
            Or => Self::Or,
            And => Self::And,
            Less | LessEqual | Equal | NotEqual => Self::Comparison,
            Add | Sub => Self::Sum,
            Mul | Div | Mod => Self::Product,
            Pow => Self::Power,
            _ => Self::Atom,
        }
    }
}

#[derive(Clone, Copy)]
struct Operand {
    id: Id,
    start: usize,
    end: usize,
    /// The right side, if this is a comparison outside brackets: the left side of the next in `a < b < c`.
    compared: Option<Id>,
}

/// An operator or bracket that waits for what follows it.
#[derive(Clone, Copy)]
enum Pending {
    Infix(Function, Level),
    /// `None` is a plus sign.
    Prefix(Option<Unary>, Level, usize),
    /// An implicit product with two readings: the operator before it starts at the first byte, and the wider
    /// reading's bracket at the second. It is refused once its right side is known.
    Ambiguous(usize, usize),
    /// A bracket or bar; for a call, what is called, its name and how many operands came before.
    Open(Token, Option<(Callee, Token, usize)>),
}

struct Reader<'s, 'a> {
    scope: &'s mut Scope<'a>,
    tokens: &'s [Token],
    operands: Vec<Operand>,
    pending: Vec<Pending>,
    /// The kinds of the brackets that are open.
    open: Vec<Kind>,
}

/// Reads `tokens`, whose brackets match, as one expression. If there are none, one is missing at byte `at`.
pub(super) fn expression(scope: &mut Scope<'_>, tokens: &[Token], at: usize) -> Result<Id> {
    let (operands, pending) = (Vec::with_capacity(16), Vec::with_capacity(16));
    let mut reader = Reader { scope, tokens, operands, pending, open: Vec::new() };
    let end = tokens.last().map_or(at, |last| last.end);
    let mut complete = false;
    while let Some(token) = reader.next() {
        complete = if complete { reader.after_operand(token)? } else { reader.operand(token)? };
        reader.scope.graph.check_size()?;
    }
    if !complete {
        return Err(reader.fault(end..end, "a value is missing here"));
    }
    reader.reduce(Level::Or)?;
    match reader.pending.last() {
        Some(Pending::Open(bar, _)) => Err(reader.fault(bar.span(), "this `|` is never closed")),
        _ => Ok(reader.pop().id),
    }
}

impl Reader<'_, '_> {
    fn next(&mut self) -> Option<Token> {
        self.tokens.split_off_first().copied()
    }

    fn fault(&self, span: Range<usize>, message: impl Into<String>) -> Error {
        self.scope.fault(span, message).into()
    }

    fn push(&mut self, id: Id, span: Range<usize>) {
        self.operands.push(Operand { id, start: span.start, end: span.end, compared: None });
    }

    fn pop(&mut self) -> Operand {
        self.operands.pop().expect("an operator is applied only after its operands are read")
    }

    fn bracket_follows(&self) -> Option<Token> {
        self.tokens.first().copied().filter(|next| matches!(next.kind, Kind::Open(_)))
    }

    /// Whether `token` is a word such as `mod` used as an operator, and not called like a function.
    fn is_word_operator(&self, token: Token) -> bool {
        self.scope.is_keyword(token) && self.bracket_follows().is_none_or(|next| next.start > token.end)
    }

    /// Whether this `%` stands as in `20% + 5` or `20% x`.
    fn is_percent(&self, token: Token) -> bool {
        let (before, after) = (&self.scope.text[..token.start], &self.scope.text[token.end..]);
        let is_literal = self.operands.last().is_some_and(|last| self.scope.graph.value(last.id).is_some());
        is_literal
            && before.ends_with(char::is_numeric)
            && !after.starts_with(|next: char| next.is_alphanumeric() || "(.`_".contains(next))
    }

    fn open(&mut self, bracket: Token, call: Option<(Callee, Token)>) {
        self.open.push(bracket.kind);
        let before = self.operands.len();
        self.pending.push(Pending::Open(bracket, call.map(|(callee, name)| (callee, name, before))));
    }

    /// Takes a token where a value should start, and says whether that value is complete.
    fn operand(&mut self, token: Token) -> Result<bool> {
        let text = &self.scope.text[token.span()];
        let callee = match token.kind {
            _ if text == "not" && self.is_word_operator(token) => None,
            _ if self.bracket_follows().is_none() => None,
            Kind::Name | Kind::Quoted => self.scope.callee(token)?,
            Kind::Prefix(op) => Some(Callee::BuiltIn(Function::Unary(op))),
            _ => None,
        };
        if let Some(callee) = callee
            && let Some(bracket) = self.next()
        {
            self.open(bracket, Some((callee, token)));
            return Ok(false);
        }
        let prefix = |op, level| Pending::Prefix(op, level, token.start);
        match token.kind {
            Kind::Name if text == "not" => self.pending.push(prefix(Some(Unary::Not), Level::Not)),
            Kind::Operator(Binary::Add) => self.pending.push(prefix(None, Level::Prefix)),
            Kind::Operator(Binary::Sub) => self.pending.push(prefix(Some(Unary::Neg), Level::Prefix)),
            Kind::Prefix(op) => self.pending.push(prefix(Some(op), Level::Prefix)),
            Kind::Open(_) | Kind::Bar => self.open(token, None),
            Kind::Number(_) | Kind::Name | Kind::Quoted => {
                let id = match token.kind {
                    Kind::Number(value) => self.scope.graph.constant(value),
                    _ => self.scope.value(token)?,
                };
                self.push(id, token.span());
                return Ok(true);
            }
            _ => return Err(self.fault(token.span(), format!("a value is missing before `{text}`"))),
        }
        Ok(false)
    }

    /// Takes a token that follows a value, and says whether what has been read still ends in one.
    fn after_operand(&mut self, token: Token) -> Result<bool> {
        let text = &self.scope.text[token.span()];
        match token.kind {
            Kind::Operator(Binary::Mod) if self.is_percent(token) => Err(self.fault(
                token.span(),
                "`%` is the remainder, not per cent: write `20/100`, or put a space on both sides",
            )),
            Kind::Operator(op) => self.infix(Function::Binary(op), Level::of(op)),
            Kind::Flipped(op) => self.infix(Function::Flipped(op), Level::of(op)),
            Kind::Name if text == "and" => self.infix(Function::Binary(Binary::And), Level::And),
            Kind::Name if text == "or" => self.infix(Function::Binary(Binary::Or), Level::Or),
            Kind::Name if text == "mod" && self.is_word_operator(token) => {
                self.infix(Function::Binary(Binary::Mod), Level::Product)
            }
            Kind::Superscript(power) => self.postfix(Binary::Pow, power, token),
            Kind::Degrees => self.postfix(Binary::Mul, PI / 180.0, token),
            Kind::Close(_) | Kind::Comma => self.close(token),
            Kind::Bar if self.open.last() == Some(&Kind::Bar) => self.close(token),
            Kind::Bar if self.scope.text[token.end..].starts_with('|') => {
                self.next();
                self.infix(Function::Binary(Binary::Or), Level::Or)
            }
            Kind::Equals => {
                Err(self.scope.fault(token.span(), "`=` cannot stand here").suggest(Some("==")).into())
            }
            Kind::Semicolon => Err(self.fault(token.span(), "arguments are separated by `,`, not `;`")),
            Kind::Prefix(Unary::Not) => {
                Err(self.fault(token.span(), "`!` goes before a condition; there is no factorial"))
            }
            Kind::Number(_) if !self.scope.text[..token.start].trim_end().ends_with([')', ']', '}', '|']) => {
                Err(self.fault(token.span(), "an operator is missing before this number"))
            }
            _ => {
                self.implicit_product(token)?;
                self.operand(token)
            }
        }
    }

    fn infix(&mut self, function: Function, level: Level) -> Result<bool> {
        // Powers group from the right.
        if level != Level::Power {
            self.reduce(level)?;
        }
        self.pending.push(Pending::Infix(function, level));
        Ok(false)
    }

    fn postfix(&mut self, op: Binary, value: f64, token: Token) -> Result<bool> {
        let operand = self.pop();
        let id = self.scope.graph.constant_right(op, operand.id, value);
        self.push(id, operand.start..token.end);
        Ok(true)
    }

    /// Starts a product with no sign, unless people disagree on how far the operator before it reaches.
    fn implicit_product(&mut self, next: Token) -> Result<()> {
        while let (Some(&top), [earlier @ .., last]) = (self.pending.last(), &self.operands[..]) {
            let (touches, left) = (last.end == next.start, earlier.last());
            let from = match (top, left) {
                (Pending::Infix(Function::Binary(Binary::Div | Binary::Mod), _), Some(left)) => left.start,
                (Pending::Infix(_, Level::Power), Some(left))
                    if touches && self.scope.graph.value(left.id).is_some() =>
                {
                    left.start
                }
                (Pending::Prefix(Some(Unary::Sqrt | Unary::Cbrt), _, start), _) if touches => start,
                (Pending::Infix(_, level) | Pending::Prefix(_, level, _), _) if level > Level::Product => {
                    self.apply()?;
                    continue;
                }
                _ => break,
            };
            self.pending.push(Pending::Ambiguous(from, last.start));
            return Ok(());
        }
        self.infix(Function::Binary(Binary::Mul), Level::Product).map(drop)
    }

    /// Applies the waiting operators that bind at least as tightly as `level`.
    fn reduce(&mut self, level: Level) -> Result<()> {
        while let Some(top) = self.pending.last() {
            match *top {
                Pending::Infix(_, waiting) | Pending::Prefix(_, waiting, _) if waiting >= level => {
                    self.apply()?
                }
                Pending::Ambiguous(..) => self.apply()?,
                _ => break,
            }
        }
        Ok(())
    }

    fn apply(&mut self) -> Result<()> {
        let right = self.pop();
        match self.pending.pop() {
            Some(Pending::Prefix(op, _, start)) => {
                let id = op.map_or(right.id, |op| self.scope.graph.unary(op, right.id));
                self.push(id, start..right.end);
            }
            Some(Pending::Infix(function, level)) => {
                let (left, compares) = (self.pop(), level == Level::Comparison);
                let (graph, chained) = (&mut self.scope.graph, left.compared.filter(|_| compares));
                let mut id = function.apply(graph, &[chained.unwrap_or(left.id), right.id]);
                if chained.is_some() {
                    id = graph.binary(Binary::And, left.id, id);
                }
                let compared = compares.then_some(right.id);
                self.operands.push(Operand { id, start: left.start, end: right.end, compared });
            }
            Some(Pending::Ambiguous(from, inner)) => {
                let (text, left) = (self.scope.text, self.pop());
                let (head, middle, tail) =
                    (&text[from..inner], &text[inner..left.end], &text[right.start..right.end]);
                let readings = format!("`({head}{middle})*{tail}` or `{head}({middle}*{tail})`");
                let readings = if readings.len() > 200 { "brackets around what is meant" } else { &readings };
                return Err(self.fault(from..right.end, format!("this is ambiguous: write {readings}")));
            }
            Some(Pending::Open(..)) | None => unreachable!("only operators are applied"),
        }
        Ok(())
    }

    /// Ends an argument at a comma, or a bracket at its other half.
    fn close(&mut self, token: Token) -> Result<bool> {
        self.reduce(Level::Or)?;
        let Some(&Pending::Open(bracket, call)) = self.pending.last() else {
            return Err(self.fault(token.span(), "this is inside no bracket"));
        };
        match (bracket.kind, token.kind, call) {
            (Kind::Bar, Kind::Close(_), _) => {
                return Err(self.fault(bracket.span(), "this `|` is never closed"));
            }
            (_, Kind::Comma, None) => {
                return Err(self.fault(token.span(), "this comma follows no function's name"));
            }
            (_, Kind::Comma, Some(_)) => return Ok(false),
            (_, _, Some((callee, name, before))) => {
                let arguments: Vec<Id> = self.operands.drain(before..).map(|operand| operand.id).collect();
                let id = self.scope.call(callee, name, name.start..token.end, &arguments)?;
                self.push(id, name.start..token.end);
            }
            (kind, _, None) => {
                let inner = self.pop().id;
                let id = if kind == Kind::Bar { self.scope.graph.unary(Unary::Abs, inner) } else { inner };
                self.push(id, bracket.start..token.end);
            }
        }
        self.pending.pop();
        self.open.pop();
        Ok(true)
    }
}
