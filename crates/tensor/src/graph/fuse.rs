//! Gathering elementwise nodes into one program.
//!
//! Starting from a result, nodes are taken newest first, so that all of a node's readers within the group are
//! known when its turn comes. It joins the group if it is read whole and in order, by the group alone, and the
//! group has room. Anything else is a leaf, which is computed first and read from memory.
//!
//! A node that the user still holds joins too: Rust keeps every temporary of a chain of calls alive until the
//! statement ends, and every shadowed variable until its block does. It stays uncomputed, and is stored if a second
//! job wants it, so that no work is done more than twice.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use smallvec::SmallVec;
use warpweft_kernels::{self as kernels, Program};

use super::{Function, Input, Kernel, Node, Op, Source, kernel::matmul_strides};
use crate::{DType, Result, Tensor};

/// The most nodes in a group. With their scalars they fit a program's 255 steps.
const MAX_MEMBERS: usize = 48;

struct Leaf {
    tensor: Tensor,
    is_whole: bool,
    /// How many of the group's sources are this.
    uses: u32,
    /// Whether only the group can reach the members that use it.
    private_path: bool,
    decided: bool,
}

impl Leaf {
    fn is(&self, tensor: &Tensor) -> bool {
        Arc::ptr_eq(&self.tensor.node, &tensor.node)
            && if self.is_whole { tensor.is_whole() } else { self.tensor.layout == tensor.layout }
    }

    /// Whether the group holds every reference to the node: its uses, and this leaf.
    fn is_private(&self) -> bool {
        self.private_path && Arc::strong_count(&self.tensor.node) == self.uses as usize + 1
    }
}

struct Member {
    id: u64,
    dtype: DType,
    op: Arc<Op>,
}

/// Elementwise nodes that one program computes, and what it reads.
pub(super) struct Group {
    len: usize,
    /// Newest first.
    members: SmallVec<[Member; 6]>,
    leaves: Vec<Leaf>,
    /// The kernel whose results the program finishes: its view, and its op.
    pub(super) producer: Option<(Tensor, Arc<Op>)>,
}

/// The most leaves of a group that finishes `op`'s results, if it is an op that can be finished.
fn room_beside(op: &Op) -> Option<usize> {
    if let Op::Kernel(kernel, _) = op { kernel.room_beside() } else { None }
}

/// Whether `op` is elementwise work on a producer that nothing else reads, and so best done as its epilogue.
fn finishes_a_producer(op: &Op, depth: usize) -> bool {
    let could_join = |input: &&Input| {
        let node = &input.node;
        input.is_whole()
            && node.readers.load(Relaxed) == 1
            && (Arc::strong_count(node) == 1 || !node.was_fused.load(Relaxed))
    };
    let mut ops = op.inputs().filter(could_join).filter_map(|input| input.node.op());
    matches!(op, Op::Map(..))
        && depth < MAX_MEMBERS
        && ops.any(|op| room_beside(&op).is_some() || finishes_a_producer(&op, depth + 1))
}

impl Group {
    fn empty(len: usize) -> Self {
        Self { len, members: SmallVec::new(), leaves: Vec::new(), producer: None }
    }

    /// The group that computes `node`, whose `op` is elementwise. It may find a producer.
    pub(super) fn ending_in(node: &Node, op: Arc<Op>) -> Self {
        let mut group = Self::empty(node.len);
        group.join(node, op, true);
        group.grow(kernels::Job::MAX_INPUTS, true);
        group
    }

    /// The group that gives a kernel the values of `input`, from at most `room` buffers.
    pub(super) fn reading(input: &Tensor, room: usize) -> Self {
        let mut group = Self::empty(input.len());
        group.refer(input, true);
        group.grow(room, false);
        group
    }

    pub(super) fn leaves(&self) -> impl ExactSizeIterator<Item = &Tensor> {
        self.leaves.iter().map(|leaf| &leaf.tensor)
    }

    fn refer(&mut self, tensor: &Tensor, private_path: bool) {
        match self.leaves.iter_mut().find(|leaf| leaf.is(tensor)) {
            Some(leaf) => (leaf.uses, leaf.private_path) = (leaf.uses + 1, leaf.private_path && private_path),
            None => {
                let (is_whole, decided) = (tensor.is_whole(), tensor.node.value().is_some());
                self.leaves.push(Leaf { tensor: tensor.clone(), is_whole, uses: 1, private_path, decided });
            }
        }
    }

    fn join(&mut self, node: &Node, op: Arc<Op>, private: bool) {
        op.inputs().for_each(|input| self.refer(input, private));
        self.members.push(Member { id: node.id, dtype: node.dtype, op });
    }

    fn grow(&mut self, mut room: usize, takes_producer: bool) {
        while let Some(position) = (0..self.leaves.len())
            .filter(|&at| !self.leaves[at].decided)
            .max_by_key(|&at| self.leaves[at].tensor.node.id)
        {
            self.leaves[position].decided = true;
            let (leaf, others) = (&self.leaves[position], self.leaves.len() - 1);
            let Some(op) = leaf.tensor.node.op() else { continue };
            let (node, private) = (&leaf.tensor.node, leaf.is_private());
            let wants_producer = takes_producer && self.producer.is_none();
            let beside = room_beside(&op);
            let fits = match beside {
                Some(beside) => {
                    let writable = leaf.is_whole
                        || matches!(&*op, Op::Kernel(Kernel::Matmul, factors) if matmul_strides(factors, &leaf.tensor).is_some());
                    wants_producer && writable && others <= beside
                }
                None => {
                    let new =
                        op.inputs().filter(|input| !self.leaves.iter().any(|leaf| leaf.is(input))).count();
                    matches!(*op, Op::Map(..))
                        && leaf.is_whole
                        && others + new <= room
                        && self.members.len() < MAX_MEMBERS
                        && (wants_producer || !finishes_a_producer(&op, 0))
                }
            };
            if !(fits
                && node.readers.load(Relaxed) == leaf.uses
                && (private || !node.was_fused.swap(true, Relaxed)))
            {
                continue;
            }
            let leaf = self.leaves.remove(position);
            match beside {
                Some(beside) => (self.producer, room) = (Some((leaf.tensor, op)), beside),
                None => self.join(&leaf.tensor.node, op, private),
            }
        }
    }

    /// The group's program. Its leaves have been computed.
    pub(super) fn program(&self) -> Result<Program> {
        let mut program = Program::new(self.len);
        for tensor in self.leaves() {
            program.input(tensor.view()?);
        }
        // The step of each node that is not a leaf.
        let mut steps = SmallVec::<[(u64, u8); 8]>::new();
        steps.extend(
            self.producer
                .iter()
                .map(|(tensor, _)| (tensor.node.id, program.push(kernels::Op::Product, tensor.dtype()))),
        );

        for Member { id, dtype, op } in self.members.iter().rev() {
            let Op::Map(function, sources) = &**op else { unreachable!("only elementwise nodes join") };
            let mut operands = [0; 3];
            for (operand, source) in operands.iter_mut().zip(sources) {
                *operand = match source {
                    Source::Scalar(bits, dtype) => program.scalar(*bits, *dtype),
                    Source::Input(input) => match self.leaves.iter().position(|leaf| leaf.is(input)) {
                        Some(position) => position as u8,
                        None => {
                            steps
                                .iter()
                                .find(|(id, _)| *id == input.node.id)
                                .expect("an input is a leaf or older")
                                .1
                        }
                    },
                };
            }
            let ([a, b, c], dtype) = (operands, *dtype);
            let step = match *function {
                Function::Convert => program.push(kernels::Op::Cast(a), dtype),
                Function::Unary(op) => program.push(kernels::Op::Unary(op, a), dtype),
                Function::Binary(op) => program.push(kernels::Op::Binary(op, a, b), dtype),
                Function::Select => program.push(kernels::Op::Select(a, b, c), dtype),
                Function::Rank(greatest) => program.push(kernels::Op::Rank(greatest, a, b), dtype),
                Function::Index => program.with_scalars(kernels::Op::Index, &[0], dtype),
                Function::Uniform([low, high, stream]) => {
                    program.with_scalars(kernels::Op::Uniform, &[0, low, high, stream], dtype)
                }
                Function::Normal([low, high, stream]) => {
                    program.with_scalars(kernels::Op::Normal, &[0, low, high, stream], dtype)
                }
            };
            steps.push((*id, step));
        }
        Ok(program)
    }
}
