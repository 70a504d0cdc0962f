//! Reads Fidget's `.vm` files: lines of `NAME OP ARGUMENT...`, of which the last is the result.

use rustc_hash::FxHashMap;

use crate::error::nearest;
use crate::formula::VALUE;
use crate::graph::{Binary, Graph, Id, Unary};
use crate::{Diagnostic, Formula, Result};

#[derive(Clone, Copy)]
enum Op {
    Const,
    Var(&'static str),
    Unary(Unary),
    Binary(Binary),
}

const OPS: &[(&str, Op)] = &[
    ("const", Op::Const),
    ("add", Op::Binary(Binary::Add)),
    ("sub", Op::Binary(Binary::Sub)),
    ("max", Op::Binary(Binary::Max)),
    ("min", Op::Binary(Binary::Min)),
    ("mul", Op::Binary(Binary::Mul)),
    ("div", Op::Binary(Binary::Div)),
    ("neg", Op::Unary(Unary::Neg)),
    ("square", Op::Unary(Unary::Square)),
    ("sqrt", Op::Unary(Unary::Sqrt)),
    ("abs", Op::Unary(Unary::Abs)),
    ("exp", Op::Unary(Unary::Exp)),
    ("ln", Op::Unary(Unary::Ln)),
    ("sin", Op::Unary(Unary::Sin)),
    ("cos", Op::Unary(Unary::Cos)),
    ("tan", Op::Unary(Unary::Tan)),
    ("asin", Op::Unary(Unary::Asin)),
    ("acos", Op::Unary(Unary::Acos)),
    ("atan", Op::Unary(Unary::Atan)),
    ("floor", Op::Unary(Unary::Floor)),
    ("ceil", Op::Unary(Unary::Ceil)),
    ("round", Op::Unary(Unary::RoundAway)),
    ("not", Op::Unary(Unary::Not)),
    ("atan2", Op::Binary(Binary::Atan2)),
    ("mod", Op::Binary(Binary::ModEuclid)),
    ("compare", Op::Binary(Binary::Compare)),
    ("and", Op::Binary(Binary::And)),
    ("or", Op::Binary(Binary::Or)),
    ("var-x", Op::Var("x")),
    ("var-y", Op::Var("y")),
    ("var-z", Op::Var("z")),
];

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    graph: Graph,
    variables: Vec<String>,
    lines: FxHashMap<&'a str, Id>,
}

impl<'a> Reader<'a> {
    /// A fault at `part`, which is a slice of the text.
    fn fault(&self, part: &str, message: impl Into<String>) -> Diagnostic {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        Diagnostic::new(self.text, start..start + part.len(), message)
    }

    fn op(&self, word: &str) -> Result<Op, Diagnostic> {
        match OPS.iter().find(|(name, _)| *name == word) {
            Some(&(_, op)) => Ok(op),
            None if matches!(word, "rand" | "mix") => {
                Err(self.fault(word, format!("`{word}` is a hash of Fidget's, which is not supported")))
            }
            None => {
                Err(self.fault(word, "unknown op").suggest(nearest(word, OPS.iter().map(|(name, _)| *name))))
            }
        }
    }

    fn argument(&self, word: &str) -> Result<Id, Diagnostic> {
        self.lines.get(word).copied().ok_or_else(|| self.fault(word, "no earlier line has this name"))
    }

    /// Reads a line that has no comment and is not blank.
    fn line(&mut self, line: &'a str) -> Result<Id, Diagnostic> {
        let mut words = line.split_whitespace();
        let mut next = |reader: &Self, what: &str| {
            words.next().ok_or_else(|| reader.fault(&line[line.len()..], format!("{what} is missing here")))
        };
        let name = next(self, "a name")?;
        let id = match self.op(next(self, "an op")?)? {
            Op::Const => {
                let word = next(self, "a number")?;
                self.graph.constant(word.parse().map_err(|_| self.fault(word, "this is no number"))?)
            }
            Op::Var(axis) => {
                let index = self.variables.iter().position(|known| known == axis).unwrap_or_else(|| {
                    self.variables.push(axis.into());
                    self.variables.len() - 1
                });
                self.graph.variable(index as u32)
            }
            Op::Unary(op) => self.graph.unary(op, self.argument(next(self, "an argument")?)?),
            Op::Binary(op) => {
                let a = self.argument(next(self, "an argument")?)?;
                self.graph.binary(op, a, self.argument(next(self, "a second argument")?)?)
            }
        };
        if let Some(extra) = words.next() {
            return Err(self.fault(extra, "the op takes no more arguments"));
        }
        if self.lines.insert(name, id).is_some() {
            return Err(self.fault(name, "an earlier line has this name"));
        }
        Ok(id)
    }
}

impl Formula {
    /// Reads the text of one of [Fidget](https://github.com/mkeeter/fidget)'s `.vm` files, as a formula of those of
    /// `x`, `y` and `z` that it uses.
    ///
    /// ```
    /// # use warpweft_expr::Formula;
    /// let slab = Formula::parse_vm("a var-y\nb abs a\nc const 0.5\nd sub b c")?;
    /// assert_eq!(slab.to_string(), "abs(y) - 0.5");
    /// # Ok::<(), warpweft_expr::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`parse`](Self::parse). The hashes `rand` and `mix` are refused.
    pub fn parse_vm(text: &str) -> Result<Self> {
        let mut reader = Reader { text, ..Default::default() };
        let mut result = None;
        for line in text.trim_start_matches('\u{feff}').lines() {
            let line = line.split_once('#').map_or(line, |(code, _)| code).trim();
            if !line.is_empty() {
                result = Some(reader.line(line)?);
                reader.graph.check_size()?;
            }
        }
        let result = result.ok_or_else(|| Diagnostic::new(text, 0..0, "the file has no ops"))?;
        Ok(Self::new(&reader.graph, reader.variables, vec![(VALUE.into(), result)]))
    }
}
