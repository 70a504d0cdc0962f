//! Formulas written in Rust, with its operators.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::formula::VALUE;
use crate::function::Function;
use crate::graph::{Binary, Graph, Id, Unary};
use crate::{Error, Formula, Result};

/// An expression built in Rust, on its way to a [`Formula`]. Cloning is cheap, and numbers convert to it.
///
/// ```
/// use warpweft_expr::{Expr, Formula};
///
/// let (x, y) = (Expr::var("x"), Expr::var("y"));
/// let ring = (x.hypot(&y) - 1.0).abs() - 0.25;
/// let cut = Formula::try_from(ring.max(2.0 * &x - y))?;
/// assert_eq!(cut.to_string(), "max(abs(hypot(x, y) - 1) - 0.25, 2*x - y)");
/// # Ok::<(), warpweft_expr::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Expr(Arc<Tree>);

struct Tree {
    head: Head,
    arguments: Vec<Expr>,
}

#[derive(Debug)]
enum Head {
    Const(f64),
    Var(String),
    Call(Function),
}

/// Frees the arguments in a loop, since a long sum is a deep tree.
impl Drop for Tree {
    fn drop(&mut self) {
        let mut rest = std::mem::take(&mut self.arguments);
        while let Some(Expr(argument)) = rest.pop() {
            if let Some(mut tree) = Arc::into_inner(argument) {
                rest.append(&mut tree.arguments);
            }
        }
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Formula::try_from(self.clone()) {
            Ok(formula) => write!(f, "Expr({formula})"),
            Err(_) => write!(f, "Expr({:?}, ..)", self.0.head),
        }
    }
}

macro_rules! methods {
    ($($name:ident($($argument:ident),*) = $function:expr;)*) => {
        $(
            #[doc = concat!("The language's `", stringify!($name), "(self", $(", ", stringify!($argument),)* ")`.")]
            pub fn $name(&self, $($argument: impl Into<Expr>),*) -> Self {
                Self::call($function, vec![self.clone(), $($argument.into()),*])
            }
        )*
    };
}

macro_rules! unary_methods {
    ($($name:ident $op:ident),*) => { methods! { $($name() = Function::Unary(Unary::$op);)* } };
}

macro_rules! binary_methods {
    ($($name:ident $op:ident),*) => { methods! { $($name(other) = Function::Binary(Binary::$op);)* } };
}

impl Expr {
    /// The variable of this name, which may be any text.
    pub fn var(name: impl Into<String>) -> Self {
        Self(Arc::new(Tree { head: Head::Var(name.into()), arguments: Vec::new() }))
    }

    fn call(function: Function, arguments: Vec<Self>) -> Self {
        Self(Arc::new(Tree { head: Head::Call(function), arguments }))
    }

    /// `then` unless this is zero, and else `otherwise`.
    pub fn select(&self, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        Self::call(Function::If, vec![self.clone(), then.into(), otherwise.into()])
    }

    /// A smooth step from 0 where this is `low` to 1 where it is `high`.
    pub fn smoothstep(&self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        Self::call(Function::Smoothstep, vec![low.into(), high.into(), self.clone()])
    }

    unary_methods! {
        abs Abs, sign Sign, square Square, sqrt Sqrt, cbrt Cbrt, floor Floor, ceil Ceil, trunc Trunc, round Round,
        exp Exp, expm1 Expm1, ln Ln, log1p Log1p, log2 Log2, log10 Log10, erf Erf, erfc Erfc,
        sin Sin, cos Cos, tan Tan, asin Asin, acos Acos, atan Atan,
        sinh Sinh, cosh Cosh, tanh Tanh, asinh Asinh, acosh Acosh, atanh Atanh
    }

    binary_methods! {
        pow Pow, min Min, max Max, atan2 Atan2, hypot Hypot,
        less Less, less_equal LessEqual, equal Equal, not_equal NotEqual, and And, or Or
    }

    methods! {
        clamp(low, high) = Function::Clamp;
        mix(other, share) = Function::Mix;
    }
}

impl From<f64> for Expr {
    fn from(value: f64) -> Self {
        Self(Arc::new(Tree { head: Head::Const(value), arguments: Vec::new() }))
    }
}

impl From<i32> for Expr {
    fn from(value: i32) -> Self {
        f64::from(value).into()
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        operators!(@one [T: Into<Expr>] Expr, T, $name $method $op);
        operators!(@one [T: Into<Expr>] &Expr, T, $name $method $op);
        operators!(@one [] f64, Expr, $name $method $op);
        operators!(@one [] f64, &Expr, $name $method $op);
    )*};
    (@one [$($generics:tt)*] $left:ty, $right:ty, $name:ident $method:ident $op:ident) => {
        impl<$($generics)*> std::ops::$name<$right> for $left {
            type Output = Expr;

            fn $method(self, other: $right) -> Expr {
                Expr::call(Function::Binary(Binary::$op), vec![self.into(), other.into()])
            }
        }
    };
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Mod);

macro_rules! prefixes {
    ($($name:ident $method:ident for $operand:ty),*) => {$(
        impl std::ops::$name for $operand {
            type Output = Expr;

            fn $method(self) -> Expr {
                Expr::call(Function::Unary(Unary::$name), vec![self.into()])
            }
        }
    )*};
}

prefixes!(Neg neg for Expr, Neg neg for &Expr, Not not for Expr, Not not for &Expr);

impl std::iter::Sum for Expr {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.reduce(|sum, term| sum + term).unwrap_or_else(|| 0.into())
    }
}

/// A formula whose one output is called `value`.
impl TryFrom<Expr> for Formula {
    type Error = Error;

    fn try_from(expr: Expr) -> Result<Self> {
        Self::from_outputs([(VALUE, expr)])
    }
}

impl Formula {
    /// The formula with these named outputs.
    ///
    /// # Errors
    /// If there are none, or [`Error::TooLarge`].
    pub fn from_outputs(outputs: impl IntoIterator<Item = (impl Into<String>, Expr)>) -> Result<Self> {
        let outputs: Vec<(String, Expr)> =
            outputs.into_iter().map(|(name, expr)| (name.into(), expr)).collect();
        if outputs.is_empty() {
            return Err(Error::Invalid("a formula needs at least one output".into()));
        }
        let mut graph = Graph::default();
        let (mut variables, mut indices) = (Vec::new(), FxHashMap::default());
        let mut placed: FxHashMap<*const Tree, Id> = FxHashMap::default();
        // Each tree is visited twice: to put its arguments on the stack, and once they are placed.
        let mut stack: Vec<(&Expr, bool)> = outputs.iter().rev().map(|(_, expr)| (expr, false)).collect();
        while let Some((expr @ Expr(tree), ready)) = stack.pop() {
            let id = match &tree.head {
                _ if placed.contains_key(&Arc::as_ptr(tree)) => continue,
                Head::Const(value) => graph.constant(*value),
                Head::Var(name) => graph.variable(*indices.entry(name).or_insert_with(|| {
                    variables.push(name.clone());
                    variables.len() as u32 - 1
                })),
                Head::Call(function) if ready => {
                    let arguments: Vec<Id> =
                        tree.arguments.iter().map(|one| placed[&Arc::as_ptr(&one.0)]).collect();
                    function.apply(&mut graph, &arguments)
                }
                Head::Call(_) => {
                    stack.push((expr, true));
                    stack.extend(tree.arguments.iter().rev().map(|argument| (argument, false)));
                    continue;
                }
            };
            placed.insert(Arc::as_ptr(tree), id);
            graph.check_size()?;
        }
        let roots =
            outputs.iter().map(|(name, expr)| (name.clone(), placed[&Arc::as_ptr(&expr.0)])).collect();
        Ok(Self::new(&graph, variables, roots))
    }
}
