//! What names mean while a text is read: parameters, then definitions, declared variables and built-ins.

use std::borrow::Cow;
use std::f64::consts::{E, PI};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::token::{Kind, Token, is_plain_name};
use crate::error::{listed, nearest};
use crate::function::Function;
use crate::graph::{Graph, Id, Node};
use crate::{Diagnostic, Error, Result};

/// The most operations that calls of the text's own functions may expand to, in all.
const MAX_EXPANSION: usize = 1 << 20;

const CONSTANTS: [(&str, f64); 4] = [("pi", PI), ("e", E), ("inf", f64::INFINITY), ("nan", f64::NAN)];
const KEYWORDS: [&str; 4] = ["and", "or", "not", "mod"];

/// A function that the text defines. Its body is a run of the graph's nodes that starts with its parameters.
#[derive(Clone, Copy)]
pub(super) struct Defined {
    first: usize,
    parameters: usize,
    end: usize,
    result: Id,
}

#[derive(Clone, Copy)]
pub(super) enum Callee {
    BuiltIn(Function),
    Defined(Defined),
}

pub(super) struct Scope<'a> {
    pub(super) text: &'a str,
    pub(super) graph: Graph,
    pub(super) variables: Vec<String>,
    declared: Option<(&'a [String], FxHashSet<&'a str>)>,
    seen: FxHashMap<Cow<'a, str>, Id>,
    values: FxHashMap<Cow<'a, str>, Id>,
    used: FxHashSet<Cow<'a, str>>,
    parameters: FxHashMap<Cow<'a, str>, Id>,
    functions: FxHashMap<Cow<'a, str>, Defined>,
    /// The function whose body is being read.
    defining: Option<Cow<'a, str>>,
    expanded: usize,
}

/// A built-in's name without the module that pasted code puts before it.
fn unqualified(name: &str) -> &str {
    match name.split_once('.') {
        Some(("Math", "PI")) => "pi",
        Some(("Math", "E")) => "e",
        Some(("np" | "numpy" | "jnp" | "math" | "Math" | "torch", rest)) => rest,
        None if name == "π" => "pi",
        _ => name,
    }
}

fn constant(name: &str) -> Option<f64> {
    let name = unqualified(name);
    CONSTANTS.iter().find(|(known, _)| *known == name).map(|(_, value)| *value)
}

/// `name` as text that reads as a variable of that name.
pub(crate) fn spelled(name: &str) -> Cow<'_, str> {
    if is_plain_name(name) && constant(name).is_none() && Function::named(unqualified(name)).is_none() {
        return name.into();
    }
    format!("`{}`", name.replace('`', "``")).into()
}

impl<'a> Scope<'a> {
    pub(super) fn new(text: &'a str, declared: Option<&'a [String]>, tokens: usize) -> Self {
        Self {
            text,
            graph: Graph::with_capacity(tokens.min(1 << 16)),
            variables: Vec::new(),
            declared: declared.map(|names| (names, names.iter().map(String::as_str).collect())),
            seen: Default::default(),
            values: Default::default(),
            used: Default::default(),
            parameters: Default::default(),
            functions: Default::default(),
            defining: None,
            expanded: 0,
        }
    }

    pub(super) fn fault(&self, span: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.text, span, message)
    }

    pub(super) fn name(&self, token: Token) -> Cow<'a, str> {
        match token.kind {
            Kind::Quoted => self.text[token.start + 1..token.end - 1].replace("``", "`").into(),
            _ => self.text[token.span()].into(),
        }
    }

    /// Whether `token` is an operator that is spelled as a word.
    pub(super) fn is_keyword(&self, token: Token) -> bool {
        token.kind == Kind::Name && KEYWORDS.contains(&&self.text[token.span()])
    }

    fn is_declared(&self, name: &str) -> bool {
        self.declared.as_ref().is_some_and(|(_, names)| names.contains(name))
    }

    pub(super) fn is_variable(&self, name: &str) -> bool {
        self.seen.contains_key(name)
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.values.contains_key(name) || self.functions.contains_key(name)
    }

    pub(super) fn is_used(&self, name: &str) -> bool {
        self.used.contains(name)
    }

    /// Whether `name` is free to be a variable.
    pub(super) fn may_be_variable(&self, name: &str) -> bool {
        self.declared.is_none() || self.is_declared(name)
    }

    /// Whether `name` already stands for a number.
    pub(super) fn has_value(&self, name: &str) -> bool {
        [&self.parameters, &self.values, &self.seen].iter().any(|names| names.contains_key(name))
            || self.is_declared(name)
            || constant(name).is_some()
    }

    /// The value of a name that is not being called.
    pub(super) fn value(&mut self, token: Token) -> Result<Id> {
        let name = self.name(token);
        if let Some(&id) = self.parameters.get(&name) {
            return Ok(id);
        }
        if let Some(&id) = self.values.get(&name) {
            self.used.insert(name);
            return Ok(id);
        }
        if token.kind == Kind::Name && !self.is_declared(&name) {
            if let Some(value) = constant(&name) {
                return Ok(self.graph.constant(value));
            }
            if self.function(token).is_some() {
                let message =
                    format!("`{name}` is a function: put its arguments in brackets, as in `{name}(...)`");
                return Err(self.fault(token.span(), message).into());
            }
        }
        if !self.may_be_variable(&name) {
            return Err(self.unknown_name(token, &name).into());
        }
        Ok(self.variable(name))
    }

    fn variable(&mut self, name: Cow<'a, str>) -> Id {
        *self.seen.entry(name).or_insert_with_key(|name| {
            self.variables.push(name.to_string());
            self.graph.variable(self.variables.len() as u32 - 1)
        })
    }

    /// Reads the `body` of an output such as `f(x, y) = ...`, whose `parameters` are variables, in their order.
    pub(super) fn over(
        &mut self,
        parameters: impl Iterator<Item = Token>,
        body: impl FnOnce(&mut Self) -> Result<Id>,
    ) -> Result<Id> {
        for token in parameters {
            let name = self.name(token);
            if self.may_be_variable(&name) {
                let id = self.variable(name.clone());
                self.parameters.insert(name, id);
            }
        }
        let result = body(self);
        self.parameters.clear();
        result
    }

    /// A declared name with spaces or symbols that was typed here without its backticks.
    fn unquoted(&self, token: Token) -> Option<&'a String> {
        let typed = |known: &&String| {
            known.len() > token.span().len() && self.text[token.start..].starts_with(*known)
        };
        self.declared.as_ref()?.0.iter().filter(typed).max_by_key(|known| known.len())
    }

    fn unknown_name(&self, token: Token, name: &str) -> Diagnostic {
        let declared = self.declared.as_ref().map_or(&[][..], |(names, _)| names);
        let fault = |span, more: &str| self.fault(span, format!("unknown name `{name}`{more}"));
        if let Some(known) = self.unquoted(token) {
            return fault(token.start..token.start + known.len(), "").suggest(Some(spelled(known)));
        }
        let letters: Vec<String> = name.chars().take(8).map(String::from).collect();
        let product =
            name.chars().count() < 8 && letters.len() > 1 && letters.iter().all(|one| self.has_value(one));
        let mut local: Vec<&str> =
            self.parameters.keys().chain(self.values.keys()).map(|name| &**name).collect();
        local.sort_unstable();
        let near = nearest(name, declared.iter().map(String::as_str).chain(local)).map(spelled);
        let near = near.or_else(|| nearest(name, CONSTANTS.map(|(name, _)| name)).map(Cow::from));
        match near.or_else(|| product.then(|| letters.join("*").into())) {
            None if !declared.is_empty() => {
                let hint = if name.is_ascii() { "" } else { " (letters that look alike may differ)" };
                fault(token.span(), &format!("{hint}; the variables are {}", listed(declared)))
            }
            near => fault(token.span(), "").suggest(near),
        }
    }

    pub(super) fn function(&self, token: Token) -> Option<Callee> {
        let name = self.name(token);
        if let Some(&defined) = self.functions.get(&name) {
            return Some(Callee::Defined(defined));
        }
        if name == "Math.round" {
            return Some(Callee::BuiltIn(Function::RoundUp));
        }
        (token.kind == Kind::Name).then(|| Function::named(unqualified(&name))).flatten().map(Callee::BuiltIn)
    }

    /// What a name before a bracket calls, or `None` if it is a factor, as in `a(x + 1)`.
    pub(super) fn callee(&self, token: Token) -> Result<Option<Callee>> {
        let name = self.name(token);
        let found = self.function(token);
        if found.is_none() && self.defining.as_ref() == Some(&name) {
            return Err(self.fault(token.span(), format!("`{name}` cannot call itself")).into());
        }
        let is_letter = !name.chars().skip(1).any(char::is_alphabetic) && self.may_be_variable(&name);
        if found.is_some() || is_letter || token.kind == Kind::Quoted || self.has_value(&name) {
            return Ok(found);
        }
        if self.unquoted(token).is_some() {
            return Err(self.unknown_name(token, &name).into());
        }
        let mut known: Vec<&str> = self.functions.keys().map(|name| &**name).collect();
        known.sort_unstable();
        known.extend(Function::all().map(|(name, _)| -> &str { name }));
        let near = nearest(unqualified(&name), known);
        Err(self.fault(token.span(), format!("unknown function `{name}`")).suggest(near).into())
    }

    /// Calls the function that `token` names. `span` is the whole call.
    pub(super) fn call(
        &mut self,
        callee: Callee,
        token: Token,
        span: Range<usize>,
        arguments: &[Id],
    ) -> Result<Id> {
        let given = arguments.len();
        let (least, most) = match callee {
            Callee::BuiltIn(function) => function.arity().into_inner(),
            Callee::Defined(defined) => (defined.parameters, defined.parameters),
        };
        let wanted = match callee {
            Callee::BuiltIn(Function::If) if given < least || given.is_multiple_of(2) => {
                "conditions each with a value, then a value for when none holds".into()
            }
            Callee::BuiltIn(function) if (least..=most).contains(&given) => {
                return Ok(function.apply(&mut self.graph, arguments));
            }
            Callee::Defined(defined) if given == least => return self.expand(defined, arguments),
            _ if most == 1 => "1 argument".into(),
            _ if most == least => format!("{least} arguments"),
            _ if most == usize::MAX => format!("at least {least} arguments"),
            _ => format!("{least} or {most} arguments"),
        };
        Err(self.fault(span, format!("`{}` takes {wanted}, but has {given}", self.name(token))).into())
    }

    fn expand(&mut self, function: Defined, arguments: &[Id]) -> Result<Id> {
        self.expanded += function.end - function.first;
        if self.expanded > MAX_EXPANSION {
            return Err(Error::TooLarge {
                what: "operations from calls of its own functions",
                limit: MAX_EXPANSION,
            });
        }
        let mut placed = arguments.to_vec();
        let place =
            |placed: &[Id], id: Id| id.index().checked_sub(function.first).map_or(id, |at| placed[at]);
        for index in function.first + function.parameters..function.end {
            let node = self.graph.nodes()[index].map(|id| place(&placed, id));
            placed.push(self.graph.add(node));
        }
        Ok(place(&placed, function.result))
    }

    pub(super) fn define(&mut self, name: Cow<'a, str>, value: Id) {
        self.values.insert(name, value);
    }

    /// Defines a function of `parameters`, whose result `body` reads.
    pub(super) fn define_function(
        &mut self,
        name: Cow<'a, str>,
        parameters: impl Iterator<Item = Token>,
        body: impl FnOnce(&mut Self) -> Result<Id>,
    ) -> Result<()> {
        let first = self.graph.nodes().len();
        for token in parameters {
            // Numbered from the top by place, so that each is a new node and no variable.
            let id = self.graph.add(Node::Var(u32::MAX - self.graph.nodes().len() as u32));
            if self.parameters.insert(self.name(token), id).is_some() {
                return Err(self.fault(token.span(), "two parameters have this name").into());
            }
        }
        self.defining = Some(name.clone());
        let result = body(self)?;
        self.defining = None;
        let parameters = std::mem::take(&mut self.parameters).len();
        self.functions.insert(name, Defined { first, parameters, end: self.graph.nodes().len(), result });
        Ok(())
    }
}
