//! Computing a node: planning its job, computing what that reads, and running it.

use std::sync::Arc;

use smallvec::SmallVec;
use warpweft_kernels::{BatchAxis, Factor, Job, Product, Program};
use warpweft_runtime::Buffer;

use super::{Node, Op, fuse::Group};
use crate::{
    Result, Tensor,
    layout::{Dims, Layout},
};

/// One job, waiting for what it reads.
struct Plan {
    node: Arc<Node>,
    /// The op whose kernel runs: the node's own, or that of its epilogue's producer.
    kernel: Arc<Op>,
    /// What gives the kernel its inputs, in the order of the op's.
    prologues: Vec<Group>,
    /// The elementwise work that ends in the node.
    epilogue: Option<Group>,
    /// The uncomputed nodes that the job reads, newest first.
    waits_for: SmallVec<[Arc<Node>; 4]>,
}

/// Computes `node` unless that has been done: on the CPU at once, and on a GPU by recording the work.
///
/// After an error the graph is whole, with some nodes computed, and a later call tries again.
pub(crate) fn evaluate(node: &Arc<Node>) -> Result<&Buffer<u8>> {
    if let Some(value) = node.value() {
        return Ok(value);
    }
    let _span = tracing::debug_span!("evaluate", elements = node.len).entered();
    let mut plans: Vec<_> = Plan::new(node.clone()).into_iter().collect();
    while let Some(plan) = plans.last_mut() {
        match plan.waits_for.pop() {
            Some(input) => plans.extend(Plan::new(input)),
            None => {
                plan.run()?;
                plans.pop();
            }
        }
    }
    Ok(node.value().expect("a node has its value before it loses its op"))
}

impl Plan {
    fn new(node: Arc<Node>) -> Option<Self> {
        let op = node.op()?;
        let epilogue = matches!(*op, Op::Map(..)).then(|| Group::ending_in(&node, op.clone()));
        let kernel =
            epilogue.as_ref().and_then(|group| group.producer.as_ref()).map_or(op, |(_, op)| op.clone());
        let room = Job::MAX_INPUTS - epilogue.as_ref().map_or(0, |group| group.leaves().len());
        let (prologues, factors) = match &*kernel {
            Op::Map(..) => (Vec::new(), &[][..]),
            Op::Matmul(factors) => (Vec::new(), &factors[..]),
            Op::Reduce(_, input, _) | Op::Rows(_, input, _) => (vec![Group::reading(input, room)], &[][..]),
            // One binding is the fault flag's.
            Op::IndexSelect { source, indices, .. } => {
                (vec![Group::reading(source, room - 3), Group::reading(indices, 2)], &[][..])
            }
        };

        let read = prologues
            .iter()
            .chain(&epilogue)
            .flat_map(Group::leaves)
            .chain(factors.iter().map(|factor| &**factor));
        let mut waits_for: SmallVec<[_; 4]> =
            read.filter(|tensor| tensor.node.value().is_none()).map(|tensor| tensor.node.clone()).collect();
        waits_for.sort_unstable_by_key(|node| std::cmp::Reverse(node.id));
        Some(Self { node, kernel, prologues, epilogue, waits_for })
    }

    fn run(&self) -> Result<()> {
        let Self { node, kernel, prologues, epilogue, .. } = self;
        let finish =
            || epilogue.as_ref().map_or_else(|| Ok(Program::product(node.len, node.dtype)), Group::program);
        let job = match &**kernel {
            Op::Map(..) => Job::Map(finish()?),
            Op::Reduce(op, _, shape) => {
                Job::Reduce { op: *op, input: prologues[0].program()?, shape: *shape }
            }
            Op::Rows(op, input, epsilon) => {
                let len = input.shape()[input.rank() - 1];
                Job::Rows {
                    op: *op,
                    input: prologues[0].program()?,
                    len,
                    epsilon: *epsilon,
                    epilogue: finish()?,
                }
            }
            Op::IndexSelect { shape, .. } => Job::IndexSelect {
                source: prologues[0].program()?,
                shape: *shape,
                indices: prologues[1].program()?,
            },
            Op::Matmul([a, b]) => {
                let view = epilogue
                    .as_ref()
                    .and_then(|group| group.producer.as_ref())
                    .filter(|(view, _)| !view.is_whole());
                let strides = view
                    .and_then(|(view, _)| matmul_strides(kernel, view))
                    .unwrap_or_else(|| result_layout(a, b).strides);
                Job::Matmul { product: product(a, b, &strides), epilogue: finish()? }
            }
        };
        node.complete(node.device.run(&job)?);
        Ok(())
    }
}

/// The layout in which the graph sees `a` times `b`.
fn result_layout(a: &Tensor, b: &Tensor) -> Layout {
    let mut shape = a.layout.shape.clone();
    shape[a.rank() - 1] = b.shape()[b.rank() - 1];
    Layout::contiguous(&shape)
}

/// The strides at which `op`, if it is a matmul, must write so that `view` of its result comes out contiguous.
/// There are some if the view only reorders the axes before the last, as when attention's heads are joined.
pub(super) fn matmul_strides(op: &Op, view: &Tensor) -> Option<Dims> {
    let Op::Matmul([a, b]) = op else { return None };
    let (own, wanted) = (result_layout(a, b), Layout::contiguous(view.shape()));
    let place = |axis: (usize, usize)| match axis {
        (1, _) => Some(1),
        _ => view.layout.axes().position(|theirs| theirs == axis).map(|position| wanted.strides[position]),
    };
    let strides: Dims = own.axes().map(place).collect::<Option<_>>()?;
    (view.len() == own.len() && view.layout.offset == 0 && strides.last() == Some(&1)).then_some(strides)
}

fn product(a: &Tensor, b: &Tensor, out_strides: &[usize]) -> Product {
    let (rows, columns) = (a.rank() - 2, a.rank() - 1);
    let factor = |tensor: &Tensor, outer: usize, k: usize| Factor {
        buffer: tensor.node.value().expect("factors are computed first").clone(),
        dtype: tensor.dtype(),
        offset: tensor.layout.offset,
        stride: tensor.layout.strides[outer],
        k_stride: tensor.layout.strides[k],
    };
    let batch = (0..rows).map(|axis| BatchAxis {
        size: a.shape()[axis],
        strides: [a.layout.strides[axis], b.layout.strides[axis]],
        out_stride: out_strides[axis],
    });
    let (m, k, n) = (a.shape()[rows], a.shape()[columns], b.shape()[columns]);
    let factors = [factor(a, rows, columns), factor(b, columns, rows)];
    Product { m, n, k, factors, batch: batch.collect(), out_stride: out_strides[rows] }.simplified()
}
