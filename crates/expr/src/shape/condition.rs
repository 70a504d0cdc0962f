//! Reading a condition, such as `x^2 + y^2 < 1`, as a shape.

use crate::{
    Formula,
    graph::{Binary, Graph, Id, Node, Unary},
};

/// If the formula is true or false, a graph with a node that is below zero where it is true.
pub(super) fn field(formula: &Formula) -> Option<(Graph, Id)> {
    let (nodes, root) = (formula.nodes(), formula.roots()[0]);
    let mut is_condition: Vec<bool> = Vec::with_capacity(nodes.len());
    for node in nodes {
        is_condition.push(match *node {
            Node::Binary(Binary::And | Binary::Or, a, b) => {
                is_condition[a.index()] && is_condition[b.index()]
            }
            Node::Binary(op, ..) => {
                matches!(op, Binary::Less | Binary::LessEqual | Binary::Equal | Binary::NotEqual)
            }
            node => matches!(node, Node::Unary(Unary::Not, _)),
        });
    }
    if !is_condition[root.index()] {
        return None;
    }

    let mut graph = Graph::with_capacity(2 * nodes.len());
    let variables: Vec<Id> =
        (0..formula.variables().len() as u32).map(|index| graph.variable(index)).collect();
    let placed = graph.import(nodes, &variables);
    let mut fields = placed.clone();
    for (at, node) in nodes.iter().enumerate().filter(|&(at, _)| is_condition[at]) {
        // Differences keep the boundary smooth, so that it has a curve and normals. `or` cannot become `min`,
        // which would lose the one side wherever the other is NaN.
        fields[at] = match *node {
            Node::Binary(Binary::And, a, b) => {
                graph.binary(Binary::Max, fields[a.index()], fields[b.index()])
            }
            Node::Binary(Binary::Less, a, b) => {
                graph.binary(Binary::Sub, placed[a.index()], placed[b.index()])
            }
            Node::Binary(Binary::LessEqual, a, b) => {
                let difference = graph.binary(Binary::Sub, placed[a.index()], placed[b.index()]);
                let least = graph.constant(f32::MIN_POSITIVE.into());
                graph.binary(Binary::Sub, difference, least)
            }
            _ => {
                let half = graph.constant(0.5);
                graph.binary(Binary::Sub, half, placed[at])
            }
        };
    }
    Some((graph, fields[root.index()]))
}
