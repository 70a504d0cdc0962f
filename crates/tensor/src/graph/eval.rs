//! Computing a node: planning its job, computing what that reads, and running it.

use std::sync::Arc;

use smallvec::SmallVec;
use warpweft_kernels::{Job, Program};
use warpweft_runtime::Buffer;

use super::{Node, Op, fuse::Group, kernel::Ready};
use crate::{Result, Tensor};

/// One job, waiting for what it reads.
struct Plan {
    node: Arc<Node>,
    /// The op whose kernel runs: the node's own, or that of its epilogue's producer.
    kernel: Arc<Op>,
    /// What gives the kernel those inputs that are fused, each with its position.
    prologues: Vec<(usize, Group)>,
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
        let (mut prologues, mut waits_for) = (Vec::new(), SmallVec::<[_; 4]>::new());
        let mut wait_for =
            |tensor: &Tensor| waits_for.extend(tensor.node.value().is_none().then(|| tensor.node.clone()));
        if let Op::Kernel(kernel, inputs) = &*kernel {
            for (position, input) in inputs.iter().enumerate() {
                match kernel.room_for(position, input, room) {
                    Some(room) => prologues.push((position, Group::reading(input, room))),
                    None => wait_for(input),
                }
            }
        }
        prologues.iter().map(|(_, group)| group).chain(&epilogue).flat_map(Group::leaves).for_each(wait_for);
        waits_for.sort_unstable_by_key(|node| std::cmp::Reverse(node.id));
        Some(Self { node, kernel, prologues, epilogue, waits_for })
    }

    fn run(&self) -> Result<()> {
        let Self { node, kernel, prologues, epilogue, .. } = self;
        let finish =
            || epilogue.as_ref().map_or_else(|| Ok(Program::product(node.len, node.dtype)), Group::program);
        node.complete(match &**kernel {
            Op::Map(..) => node.device.run(&Job::Map(finish()?))?,
            Op::Kernel(kernel, inputs) => {
                let program =
                    |position| match prologues.binary_search_by_key(&position, |(position, _)| *position) {
                        Ok(found) => prologues[found].1.program(),
                        Err(_) => Ok(Program::reading(inputs[position].view()?)),
                    };
                let seen_as =
                    epilogue.as_ref().and_then(|group| group.producer.as_ref()).map(|(view, _)| view);
                kernel.run(Ready { node, inputs, program: &program, epilogue: &finish, seen_as })?
            }
        });
        Ok(())
    }
}
