//! Splits tokens into statements, and reads each as definitions or as the formula's outputs.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::expression::expression;
use super::scope::Scope;
use super::token::{Kind, Token};
use crate::Result;
use crate::formula::VALUE;
use crate::graph::{Binary, Id};

/// A statement, or its part between commas. One that is empty is missing at byte `at`.
#[derive(Clone, Copy)]
struct Item<'t> {
    tokens: &'t [Token],
    at: usize,
}

/// The left side of a definition.
struct Head<'t> {
    name: Token,
    /// For a function, its parameters with the commas between them.
    parameters: Option<&'t [Token]>,
}

/// What a text computes.
pub(super) struct Outputs {
    pub(super) named: Vec<(String, Id)>,
    pub(super) equation: bool,
}

fn is_name(token: &Token) -> bool {
    matches!(token.kind, Kind::Name | Kind::Quoted)
}

/// The places of the tokens of this kind that are outside brackets.
fn outermost(tokens: &[Token], kind: Kind) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    (0..tokens.len()).filter(move |&index| {
        let here = tokens[index].kind;
        depth += i32::from(matches!(here, Kind::Open(_))) - i32::from(matches!(here, Kind::Close(_)));
        depth == 0 && here == kind
    })
}

impl<'t> Item<'t> {
    /// What lies before and after the token at `index`.
    fn split(self, index: usize) -> (Self, Self) {
        let (before, after) = (&self.tokens[..index], &self.tokens[index + 1..]);
        (Self { tokens: before, ..self }, Self { tokens: after, at: self.tokens[index].end })
    }

    fn sides(self) -> Option<(Self, Self)> {
        outermost(self.tokens, Kind::Equals).next().map(|index| self.split(index))
    }

    fn head(self) -> Option<Head<'t>> {
        match self.tokens {
            [name] if is_name(name) => Some(Head { name: *name, parameters: None }),
            [name, open, inside @ .., close]
                if (open.kind, close.kind) == (Kind::Open(')'), Kind::Close(')')) =>
            {
                let listed = inside
                    .chunks(2)
                    .all(|pair| is_name(&pair[0]) && pair[1..].iter().all(|t| t.kind == Kind::Comma));
                (is_name(name) && listed && inside.len() % 2 == 1)
                    .then_some(Head { name: *name, parameters: Some(inside) })
            }
            _ => None,
        }
    }

    fn span(self) -> std::ops::Range<usize> {
        self.tokens.first().map_or(self.at, |first| first.start)
            ..self.tokens.last().map_or(self.at, |last| last.end)
    }

    fn value(self, scope: &mut Scope<'_>) -> Result<Id> {
        expression(scope, self.tokens, self.at)
    }

    /// The parts between commas. Brackets around a whole list are dropped.
    fn list(mut self, scope: &Scope<'_>) -> Result<Vec<Self>> {
        if let [open, inside @ .., _] = self.tokens
            && let Kind::Open(closer) = open.kind
            && outermost(self.tokens, Kind::Close(closer)).next() == Some(self.tokens.len() - 1)
            && outermost(inside, Kind::Comma).next().is_some()
        {
            self = Self { tokens: inside, at: open.end };
        }
        let (mut items, mut rest, mut taken) = (Vec::new(), self, 0);
        for index in outermost(self.tokens, Kind::Comma) {
            if let Some([whole, comma, fraction]) = self.tokens.get(index.saturating_sub(1)..index + 2)
                && matches!((whole.kind, fraction.kind), (Kind::Number(_), Kind::Number(_)))
                && whole.end + 1 == fraction.start
            {
                let message =
                    "decimals are written with a point, and outputs are separated by a comma and a space";
                return Err(scope.fault(comma.span(), message).into());
            }
            let (item, after) = rest.split(index - taken);
            items.push(item);
            (rest, taken) = (after, index + 1);
        }
        items.push(rest);
        Ok(items)
    }
}

/// Whether a new statement starts at `next`, which leads a line. `statement` is what came before.
fn breaks(scope: &Scope<'_>, statement: &[Token], defines: bool, next: Token) -> bool {
    let ends_in_value = statement.last().is_some_and(|&last| {
        let closes = matches!(last.kind, Kind::Close(_) | Kind::Bar | Kind::Superscript(_) | Kind::Degrees);
        closes || matches!(last.kind, Kind::Number(_)) || is_name(&last) && !scope.is_keyword(last)
    });
    let after = &scope.text[next.end..];
    ends_in_value
        && match next.kind {
            // After a definition, `-x` is a new value where `- x` goes on with the sum.
            Kind::Operator(Binary::Add | Binary::Sub) => defines && !after.starts_with(char::is_whitespace),
            Kind::Operator(_) | Kind::Flipped(_) | Kind::Equals | Kind::Comma => false,
            Kind::Bar => !after.starts_with("| "),
            _ => !scope.is_keyword(next) || &scope.text[next.span()] == "not" || after.starts_with('('),
        }
}

/// Splits `tokens` at semicolons and line breaks, and checks that brackets match.
fn statements<'t>(scope: &Scope<'_>, tokens: &'t [Token]) -> Result<Vec<Item<'t>>> {
    let (mut statements, mut open) = (Vec::new(), Vec::<Token>::new());
    let (mut start, mut defines) = (0, false);
    for (index, &token) in tokens.iter().enumerate() {
        let ends = token.kind == Kind::Semicolon;
        if open.is_empty() && (ends || token.leads && breaks(scope, &tokens[start..index], defines, token)) {
            statements.push(&tokens[start..index]);
            (start, defines) = (index + usize::from(ends), false);
        }
        match token.kind {
            Kind::Equals => defines = true,
            Kind::Open(_) => open.push(token),
            Kind::Close(found) => match open.pop().map(|bracket| bracket.kind) {
                Some(Kind::Open(wanted)) if wanted == found => {}
                Some(Kind::Open(wanted)) => {
                    let fault = scope.fault(token.span(), "this closes a bracket of another kind");
                    return Err(fault.suggest(Some(wanted)).into());
                }
                _ => return Err(scope.fault(token.span(), "this bracket was never opened").into()),
            },
            _ => {}
        }
    }
    if let Some(bracket) = open.pop() {
        return Err(scope.fault(bracket.span(), "this bracket is never closed").into());
    }
    statements.push(&tokens[start..]);
    Ok(statements.into_iter().filter_map(|tokens| Some(Item { tokens, at: tokens.first()?.start })).collect())
}

/// Reads a definition, and gives the name and value unless it is a function's.
fn definition<'a>(scope: &mut Scope<'a>, item: Item<'_>) -> Result<Option<(Cow<'a, str>, Id)>> {
    let Some((head, body)) = item.sides().and_then(|(left, right)| Some((left.head()?, right))) else {
        let message =
            "only the last statement gives outputs; earlier ones define a name, as in `r = hypot(x, y)`";
        return Err(scope.fault(item.span(), message).into());
    };
    let name = scope.name(head.name);
    if scope.is_defined(&name) {
        return Err(scope.fault(head.name.span(), format!("`{name}` is already defined")).into());
    }
    if let Some(parameters) = head.parameters {
        scope.define_function(name, parameters.iter().copied().step_by(2), |scope| body.value(scope))?;
        return Ok(None);
    }
    let value = body.value(scope)?;
    if scope.is_variable(&name) {
        return Err(scope.fault(head.name.span(), format!("`{name}` is used before it is defined")).into());
    }
    scope.define(name.clone(), value);
    Ok(Some((name, value)))
}

/// Whether `head` in the last statement names an output. If not, it is the left side of an equation.
fn names_output(scope: &Scope<'_>, head: &Head<'_>, alone: bool) -> bool {
    let name = scope.name(head.name);
    match head.parameters {
        Some(_) => scope.function(head.name).is_none() && !scope.has_value(&name),
        None => !alone || !scope.may_be_variable(&name) && !scope.has_value(&name),
    }
}

/// Reads a whole text.
pub(super) fn outputs(scope: &mut Scope<'_>, tokens: &[Token]) -> Result<Outputs> {
    let statements = statements(scope, tokens)?;
    let Some((last, earlier)) = statements.split_last() else {
        return Err(scope.fault(0..0, "the formula is empty").into());
    };
    let mut defined = Vec::new();
    for statement in earlier {
        for item in statement.list(scope)? {
            defined.extend(definition(scope, item)?);
        }
    }
    let items = last.list(scope)?;
    let mut outputs = Outputs { named: Vec::new(), equation: false };
    // Names that nothing uses before a last `name =` were meant as outputs, as in `u = x + y; v = x - y`.
    if let [item] = items[..]
        && let Some(head) = item.sides().and_then(|(left, _)| left.head())
        && head.parameters.is_none()
    {
        let later: FxHashSet<_> =
            item.tokens.iter().filter(|token| is_name(token)).map(|&t| scope.name(t)).collect();
        defined.retain(|(name, _)| !scope.is_used(name) && !later.contains(name));
        outputs.named.extend(defined.into_iter().map(|(name, id)| (name.into(), id)));
    }
    let alone = items.len() + outputs.named.len() == 1;
    for item in items {
        let (name, value) = match (item.sides(), item.tokens) {
            (None, [name]) if !alone && is_name(name) => (Some(scope.name(*name)), item.value(scope)?),
            (None, _) => (None, item.value(scope)?),
            (Some((left, right)), _) => match left.head().filter(|head| names_output(scope, head, alone)) {
                Some(head) => {
                    let parameters = head.parameters.unwrap_or_default().iter().copied().step_by(2);
                    let (name, value) =
                        (scope.name(head.name), scope.over(parameters, |scope| right.value(scope))?);
                    // A variable keeps its meaning, so both sides of `x = x + y, y = x - y` read the old `x`.
                    if !scope.has_value(&name) {
                        scope.define(name.clone(), value);
                    }
                    (Some(name), value)
                }
                None => {
                    let (left, right) = (left.value(scope)?, right.value(scope)?);
                    outputs.equation = true;
                    (None, scope.graph.binary(Binary::Sub, left, right))
                }
            },
        };
        let unnamed = || if alone { VALUE.into() } else { format!("{VALUE}{}", outputs.named.len() + 1) };
        outputs.named.push((name.map_or_else(unnamed, Cow::into_owned), value));
    }
    Ok(outputs)
}
