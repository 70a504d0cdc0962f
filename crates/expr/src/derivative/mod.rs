//! Symbolic derivatives, which are formulas like any other and so can be printed and differentiated again.
//!
//! Forward mode makes each node's derivatives right after the node, so that few values are alive at once, but costs
//! a pass for each variable. Reverse mode costs a pass for each output. They agree but for rounding.

mod slope;
mod term;

use rustc_hash::FxHashMap;
use slope::slopes;
use term::Term;

use crate::formula::VALUE;
use crate::graph::{Binary, Graph, Id, MAX_NODES, Node};
use crate::parse::is_plain_name;
use crate::{Error, Formula, Result};

/// Forward mode serves up to this many variables for each output.
const FORWARD_VARIABLES: usize = 3;

/// The most that the number of nodes times the number of passes may be.
const MAX_STEPS: usize = 4 * MAX_NODES;

/// A formula's outputs in a new graph, and for each in turn its derivative by each variable, `None` being zero.
struct Derived {
    graph: Graph,
    roots: Vec<Id>,
    partials: Vec<Option<Term>>,
}

impl Formula {
    /// The derivative of each output by `variable`. It is zero if the formula has no such variable.
    ///
    /// ```
    /// # use warpweft_expr::Formula;
    /// let slope = Formula::parse("x^3 + sin(2x)")?.derivative("x")?;
    /// assert_eq!(slope.to_string(), "3*x^2 + 2*cos(2*x)");
    /// assert_eq!(slope.derivative("x")?.to_string(), "6*x - 4*sin(2*x)");
    /// # Ok::<(), warpweft_expr::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::TooLarge`] if the result would be.
    pub fn derivative(&self, variable: &str) -> Result<Self> {
        self.differentiate(&[variable], false)
    }

    /// This formula's outputs, followed for each of them by its derivatives by `variables`.
    ///
    /// Those of an output called `value` are called `d/dx` and so on, and those of `u` are called `du/dx`. The
    /// derivative by a name that the formula lacks is zero, so a user who plots `x^2` over `x` and `y` gets no error.
    ///
    /// # Errors
    /// [`Error::TooLarge`] if the result would be.
    pub fn with_gradient(&self, variables: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let variables: Vec<_> = variables.into_iter().collect();
        self.differentiate(&variables.iter().map(AsRef::as_ref).collect::<Vec<_>>(), true)
    }

    fn differentiate(&self, names: &[&str], keep_values: bool) -> Result<Self> {
        let places: FxHashMap<&str, u32> = self.variables().iter().map(String::as_str).zip(0..).collect();
        let by: Vec<Option<u32>> = names.iter().map(|name| places.get(name).copied()).collect();
        let count = self.roots().len();
        let is_forward = by.len() <= FORWARD_VARIABLES * count;
        let passes = if is_forward { by.len() } else { count };
        if passes.saturating_mul(self.nodes().len()) > MAX_STEPS || count.saturating_mul(by.len()) > MAX_NODES
        {
            return Err(Error::TooLarge { what: "operations in its derivatives", limit: MAX_NODES });
        }
        let Derived { mut graph, roots, partials } =
            if is_forward { forward(self, &by) } else { reverse(self, &by) }?;
        let mut outputs = Vec::with_capacity(count + partials.len());
        if keep_values {
            outputs.extend(self.outputs().iter().cloned().zip(roots));
        }
        let kept: FxHashMap<String, Id> = outputs.iter().cloned().collect();
        let labels =
            self.outputs().iter().flat_map(|output| names.iter().map(move |name| label(output, name)));
        for (label, partial) in labels.zip(partials) {
            let node = match partial {
                Some(term) => term.node(&mut graph),
                None => graph.constant(0.0),
            };
            // A second gradient meets the first among the outputs.
            if kept.get(&label) != Some(&node) {
                outputs.push((label, node));
            }
        }
        graph.check_size()?;
        Ok(Self::new(&graph, self.variables().to_vec(), outputs))
    }
}

fn label(output: &str, variable: &str) -> String {
    match output {
        VALUE => format!("d/d{variable}"),
        _ if is_plain_name(output) => format!("d{output}/d{variable}"),
        _ => format!("d({output})/d{variable}"),
    }
}

fn accumulate(graph: &mut Graph, sum: &mut Option<Term>, term: Term) {
    *sum = Some(sum.map_or(term, |sum| sum.plus(graph, term)));
}

/// The derivative of a `min` or `max` whose operands both have one, in fewer ops than its slopes take.
fn choose(graph: &mut Graph, node: Node, of: impl Fn(Id) -> Option<Term>) -> Option<Term> {
    let Node::Binary(op @ (Binary::Min | Binary::Max), a, b) = node else { return None };
    let terms = [of(a)?, of(b)?];
    let (less, greater) = (graph.binary(Binary::Less, a, b), graph.binary(Binary::Less, b, a));
    Some(Term::winner(graph, if op == Binary::Min { [less, greater] } else { [greater, less] }, terms))
}

fn forward(formula: &Formula, by: &[Option<u32>]) -> Result<Derived> {
    let (count, width) = (formula.nodes().len(), by.len());
    let mut graph = Graph::with_capacity((count * (2 + width)).min(MAX_NODES));
    let mut placed: Vec<Id> = Vec::with_capacity(count);
    // `rows[id]` is where the derivatives of a node of the new graph start in `tangents`, if it has any.
    let (mut rows, mut tangents) = (Vec::<Option<u32>>::new(), Vec::<Option<Term>>::new());
    let mut row = Vec::with_capacity(width);
    for &node in formula.nodes() {
        let id = graph.add(node.map(|id| placed[id.index()]));
        placed.push(id);
        rows.resize(graph.nodes().len(), None);
        let slopes = slopes(&mut graph, id, |operand| rows[operand.index()].is_some());
        let node = graph.node(id);
        row.clear();
        for (column, &variable) in by.iter().enumerate() {
            let of = |operand: Id| tangents[rows[operand.index()]? as usize + column];
            let mut sum = match node {
                Node::Var(index) => (Some(index) == variable).then_some(Term::ONE),
                _ => choose(&mut graph, node, of),
            };
            if sum.is_none() {
                for (tangent, slope) in slopes.iter().filter_map(|&(to, slope)| Some((of(to)?, slope))) {
                    let term = tangent.times(&mut graph, slope);
                    accumulate(&mut graph, &mut sum, term);
                }
            }
            row.push(sum);
        }
        if row.iter().any(Option::is_some) {
            rows[id.index()] = Some(tangents.len() as u32);
            tangents.extend_from_slice(&row);
        }
        graph.check_size()?;
    }
    let roots: Vec<Id> = formula.roots().iter().map(|root| placed[root.index()]).collect();
    let cells = roots.iter().flat_map(|root| (0..width).map(move |column| (root.index(), column)));
    let partials = cells.map(|(root, column)| tangents[rows[root]? as usize + column]).collect();
    Ok(Derived { graph, roots, partials })
}

fn reverse(formula: &Formula, by: &[Option<u32>]) -> Result<Derived> {
    let mut graph = Graph::with_capacity((3 * formula.nodes().len()).min(MAX_NODES));
    let variables: Vec<Id> =
        (0..formula.variables().len() as u32).map(|index| graph.variable(index)).collect();
    let placed = graph.import(formula.nodes(), &variables);
    let roots: Vec<Id> = formula.roots().iter().map(|root| placed[root.index()]).collect();
    let mut varies = vec![false; graph.nodes().len()];
    for &index in by.iter().flatten() {
        varies[variables[index as usize].index()] = true;
    }
    for (index, node) in graph.nodes().iter().enumerate() {
        varies[index] |= node.operands().any(|operand| varies[operand.index()]);
    }
    let mut partials = Vec::with_capacity(roots.len() * by.len());
    for root in &roots {
        let mut adjoints = vec![None; varies.len()];
        adjoints[root.index()] = Some(Term::ONE);
        for index in (0..=root.0).rev() {
            let Some(adjoint) = adjoints[index as usize] else { continue };
            for (to, slope) in slopes(&mut graph, Id(index), |operand| varies[operand.index()]) {
                let term = adjoint.times(&mut graph, slope);
                accumulate(&mut graph, &mut adjoints[to.index()], term);
            }
            graph.check_size()?;
        }
        partials.extend(by.iter().map(|&index| adjoints[variables[index? as usize].index()]));
    }
    Ok(Derived { graph, roots, partials })
}
