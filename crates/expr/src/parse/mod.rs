//! From text to a [`Formula`]: tokens, then statements, then expressions, straight into the graph.

mod expression;
mod scope;
mod statement;
mod token;
mod vm;

pub(crate) use expression::Level;
pub(crate) use scope::spelled;
pub(crate) use token::is_plain_name;

use crate::{Formula, Result};

impl Formula {
    /// Reads infix text, in which every name that is neither built in nor defined is a variable.
    ///
    /// ```
    /// # use warpweft_expr::Formula;
    /// let wave = Formula::parse("r = hypot(x, y); 2cos(πr) / (1 + r²)")?;
    /// assert_eq!(wave.variables(), ["x", "y"]);
    /// assert_eq!(wave.at(&[0.0, 1.0])?, [-1.0]);
    /// # Ok::<(), warpweft_expr::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Syntax`](crate::Error::Syntax) with the place of the fault, or
    /// [`Error::TooLarge`](crate::Error::TooLarge).
    pub fn parse(text: &str) -> Result<Self> {
        read(text, None)
    }

    /// Reads infix text that may use only the given variables.
    ///
    /// A variable hides a constant of its name, such as `e`. A last statement `z = ...`, where `z` is no variable,
    /// names the output. The formula's [`variables`](Self::variables) are those that the text uses.
    ///
    /// # Errors
    /// As [`parse`](Self::parse), and for any other name, with the nearest as a suggestion.
    pub fn parse_with(text: &str, variables: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let declared: Vec<String> = variables.into_iter().map(|name| name.as_ref().into()).collect();
        read(text, Some(&declared))
    }
}

fn read(text: &str, declared: Option<&[String]>) -> Result<Formula> {
    let tokens = token::tokens(text)?;
    let mut scope = scope::Scope::new(text, declared, tokens.len());
    let outputs = statement::outputs(&mut scope, &tokens)?;
    let formula = Formula::new(&scope.graph, scope.variables, outputs.named);
    Ok(if outputs.equation { formula.into_equation() } else { formula })
}
