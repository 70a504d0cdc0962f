//! A formula as a WGSL function for the caller's own shaders.

use naga::keywords::wgsl::{BUILTIN_IDENTIFIERS, RESERVED};
use warpweft_shaders::expr::standalone;

use super::Program;
use crate::{Error, Formula, Result};

/// The most parameters that WGSL promises a function.
pub(crate) const MAX_ARGUMENTS: usize = 255;
/// The most elements that WGSL promises in an array's constructor.
pub(crate) const MAX_RESULTS: usize = 2047;

fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

impl Formula {
    /// A WGSL function called `name`, followed by the helpers that it needs, whose names begin with `name_`.
    ///
    /// It takes an `f32` for each of the [`variables`](Self::variables), in order. It returns an `f32`, a vector of
    /// two to four outputs, or an array of more.
    ///
    /// ```
    /// let wgsl = warpweft_expr::Formula::parse("r * exp(-t)")?.to_wgsl("decay")?;
    /// assert!(wgsl.starts_with("fn decay(r_: f32, t_: f32) -> f32 {"));
    /// # Ok::<(), warpweft_expr::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `name` is no ASCII identifier or has a meaning in WGSL, or the formula has more than 255 variables or
    /// 2,047 outputs.
    pub fn to_wgsl(&self, name: &str) -> Result<String> {
        let refuse = |why| Err(Error::Invalid(format!("{name:?} cannot name a WGSL function: {why}")));
        if !is_plain(name) {
            return refuse("use an ASCII letter, and then letters, digits and underscores");
        }
        if RESERVED.contains(&name) || BUILTIN_IDENTIFIERS.contains(&name) {
            return refuse("the language has taken that name");
        }
        if self.variables().len() > MAX_ARGUMENTS {
            return Err(Error::TooLarge {
                what: "variables, too many for a WGSL function",
                limit: MAX_ARGUMENTS,
            });
        }
        if self.outputs().len() > MAX_RESULTS {
            return Err(Error::TooLarge {
                what: "outputs, too many for a WGSL function",
                limit: MAX_RESULTS,
            });
        }
        // The last underscore keeps an argument from being a keyword, or hiding a helper.
        let argument = |(index, name): (usize, &String)| match is_plain(name) {
            true => format!("{name}_"),
            false => format!("_{index}_"),
        };
        let arguments = self.variables().iter().enumerate().map(argument).collect();
        let program = Program::of(self)?;
        Ok(standalone(name, arguments, program.outputs, &program.instructions))
    }
}
