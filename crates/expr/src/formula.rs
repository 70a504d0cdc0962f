//! A finished formula: its graph, its variables and its outputs.

use std::sync::Arc;

use crate::graph::{self, Graph, Id, Node};
use crate::{Error, Result, scalar};

/// The name of an output that was given none.
pub(crate) const VALUE: &str = "value";

/// A function from named variables to named outputs. Cloning is cheap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Formula(Arc<Parts>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Parts {
    nodes: Vec<Node>,
    roots: Vec<Id>,
    variables: Vec<String>,
    outputs: Vec<String>,
    equation: bool,
}

impl Formula {
    /// Keeps the part of `graph` that `outputs` need.
    pub(crate) fn new(graph: &Graph, variables: Vec<String>, outputs: Vec<(String, Id)>) -> Self {
        let (outputs, roots): (Vec<_>, Vec<_>) = outputs.into_iter().unzip();
        let (nodes, roots) = graph::compact(graph.nodes(), &roots);
        Self(Arc::new(Parts { nodes, roots, variables, outputs, equation: false }))
    }

    /// Marks a new formula as read from an equation.
    pub(crate) fn into_equation(mut self) -> Self {
        Arc::make_mut(&mut self.0).equation = true;
        self
    }

    /// Whether the text was an equation, whose output is its left side minus its right.
    pub fn is_equation(&self) -> bool {
        self.0.equation
    }

    /// The formula of one output, with the same variables.
    ///
    /// # Errors
    /// If there is no such output.
    pub fn output(&self, name: &str) -> Result<Self> {
        let found = self.outputs().iter().position(|output| output == name);
        let index = found.ok_or_else(|| Error::unknown("output", name, self.outputs()))?;
        let (nodes, roots) = graph::compact(self.nodes(), &self.roots()[index..=index]);
        let (variables, outputs) = (self.variables().to_vec(), vec![name.into()]);
        Ok(Self(Arc::new(Parts { nodes, roots, variables, outputs, equation: false })))
    }

    /// The nodes, operands first. Some output needs each, and none has only constants for operands.
    pub(crate) fn nodes(&self) -> &[Node] {
        &self.0.nodes
    }

    /// The node of each output. It may be a constant, a variable or another output's node.
    pub(crate) fn roots(&self) -> &[Id] {
        &self.0.roots
    }

    /// The names of the variables, in the order of their first appearance.
    ///
    /// A variable keeps its place when simplifying or differentiating leaves no use of it.
    pub fn variables(&self) -> &[String] {
        &self.0.variables
    }

    /// The names of the outputs, of which there is at least one. A lone unnamed output is called `value`.
    pub fn outputs(&self) -> &[String] {
        &self.0.outputs
    }

    /// How many operations compute the outputs, with shared ones counted once.
    pub fn operations(&self) -> usize {
        self.nodes().iter().filter(|node| node.operands().len() > 0).count()
    }

    /// The place of `name` among the [`variables`](Self::variables).
    ///
    /// # Errors
    /// If there is no such variable. The message suggests the nearest.
    pub fn variable_index(&self, name: &str) -> Result<usize> {
        let found = self.variables().iter().position(|variable| variable == name);
        found.ok_or_else(|| Error::unknown("variable", name, self.variables()))
    }

    /// The outputs at one point, in f64, given a value for each of the [`variables`](Self::variables) in order.
    ///
    /// # Errors
    /// If there are more or fewer values than variables.
    pub fn at(&self, point: &[f64]) -> Result<Vec<f64>> {
        if point.len() != self.variables().len() {
            let (given, wanted) = (point.len(), self.variables());
            return Err(Error::Invalid(format!("{given} values were given for the variables {wanted:?}")));
        }
        let values = scalar::values(self.nodes(), |index| point[index]);
        Ok(self.roots().iter().map(|root| values[root.index()]).collect())
    }
}
