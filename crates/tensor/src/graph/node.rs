//! Nodes, their operations, and the bounds on an unread graph.

use std::{
    ops::Deref,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use smallvec::SmallVec;
use warpweft_kernels::{Binary, Unary, View};
use warpweft_runtime::Buffer;

use super::Kernel;
use crate::{
    DType, Device, Result, Tensor,
    layout::{Layout, check_shape},
};

/// The longest chain of uncomputed nodes. It bounds the graph's memory and the recursion of dropping it.
const MAX_DEPTH: u32 = 192;

/// An unread graph keeps its inputs alive, so it is computed once this much has been allocated since it began.
const MAX_GROWTH: u64 = 256 << 20;

/// The bytes of all the values ever made: a clock for [`MAX_GROWTH`].
static ALLOCATED: AtomicU64 = AtomicU64::new(0);

/// An elementwise function of some [`Source`]s.
#[derive(Clone, Copy)]
pub(crate) enum Function {
    /// The source in the node's dtype.
    Convert,
    Unary(Unary),
    Binary(Binary),
    Select,
    /// Of a value and its position: true to favour the greatest.
    Rank(bool),
    /// The flat index.
    Index,
    Uniform([u32; 3]),
    Normal([u32; 3]),
}

/// A view that an op or a gradient's rule reads. It counts among its node's readers for as long as that waits.
pub(crate) struct Input(Tensor);

/// An argument of a [`Function`], with one value for each element of the result.
pub(crate) enum Source {
    Input(Input),
    /// The bits of a value in the dtype's widened type.
    Scalar(u64, DType),
}

pub(crate) enum Op {
    Map(Function, SmallVec<[Source; 2]>),
    Kernel(Kernel, SmallVec<[Input; 2]>),
}

pub(crate) struct Node {
    /// Greater than that of every node it reads.
    pub(super) id: u64,
    pub(crate) device: Device,
    pub(crate) dtype: DType,
    pub(crate) len: usize,
    value: OnceLock<Buffer<u8>>,
    op: Mutex<Option<Arc<Op>>>,
    /// Set if every element has these bits, in which case readers take a scalar and nothing is stored for them.
    constant: Option<u64>,
    /// How many waiting ops read it.
    pub(super) readers: AtomicU32,
    /// Whether a job has computed it in passing, without storing it.
    pub(super) was_fused: AtomicBool,
    /// The longest chain of uncomputed nodes that ended here when it was made.
    depth: u32,
    /// [`ALLOCATED`] when the oldest of those nodes was made.
    since: u64,
}

impl Input {
    pub(crate) fn new(mut tensor: Tensor) -> Self {
        tensor.trace = None;
        tensor.node.readers.fetch_add(1, Relaxed);
        Self(tensor)
    }
}

impl Drop for Input {
    fn drop(&mut self) {
        self.0.node.readers.fetch_sub(1, Relaxed);
    }
}

impl Deref for Input {
    type Target = Tensor;

    fn deref(&self) -> &Tensor {
        &self.0
    }
}

impl Source {
    pub(crate) fn of(tensor: Tensor) -> Self {
        match tensor.node.constant {
            Some(bits) => Self::Scalar(bits, tensor.dtype()),
            None => Self::Input(Input::new(tensor)),
        }
    }
}

impl Op {
    pub(super) fn inputs(&self) -> impl Iterator<Item = &Input> {
        let (sources, others): (&[Source], &[Input]) = match self {
            Self::Map(_, sources) => (sources, &[]),
            Self::Kernel(_, inputs) => (&[], inputs),
        };
        let inputs = sources
            .iter()
            .filter_map(|source| if let Source::Input(input) = source { Some(input) } else { None });
        inputs.chain(others)
    }
}

impl Node {
    fn new(device: &Device, dtype: DType, len: usize) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT.fetch_add(1, Relaxed),
            device: device.clone(),
            dtype,
            len,
            value: OnceLock::new(),
            op: Mutex::new(None),
            constant: None,
            readers: AtomicU32::new(0),
            was_fused: AtomicBool::new(false),
            depth: 1,
            since: ALLOCATED.load(Relaxed),
        }
    }

    pub(crate) fn value(&self) -> Option<&Buffer<u8>> {
        self.value.get()
    }

    /// What it waits to compute, unless it has been computed.
    pub(super) fn op(&self) -> Option<Arc<Op>> {
        self.op.lock().clone()
    }

    /// Stores the result. Two threads may compute one node at once, and then the first result stands.
    pub(super) fn complete(&self, value: Buffer<u8>) {
        ALLOCATED.fetch_add(value.len(), Relaxed);
        self.value.get_or_init(|| value);
        let _inputs = self.op.lock().take();
    }
}

impl Tensor {
    /// A tensor of the data in `buffer`, which fills `shape`, is on `device` and is nobody else's to change.
    pub(crate) fn stored(device: &Device, dtype: DType, shape: &[usize], buffer: Buffer<u8>) -> Self {
        let node = Node::new(device, dtype, shape.iter().product());
        node.complete(buffer);
        Self { node: Arc::new(node), layout: Layout::contiguous(shape), trace: None }
    }

    /// Its elements, which have been computed.
    pub(super) fn view(&self) -> Result<View> {
        let buffer = self.node.value().expect("what is read from memory is computed first").clone();
        Ok(View::new(buffer, self.dtype(), self.layout.offset, self.layout.axes())?)
    }

    /// The result of `kernel` on `inputs`, of which there is at least one.
    pub(crate) fn of_kernel(
        name: &'static str,
        dtype: DType,
        shape: &[usize],
        kernel: Kernel,
        inputs: impl IntoIterator<Item = Self>,
    ) -> Result<Self> {
        let inputs: SmallVec<[_; 2]> = inputs.into_iter().map(Input::new).collect();
        let device = inputs[0].device().clone();
        Self::lazy(name, &device, dtype, shape, Op::Kernel(kernel, inputs))
    }

    /// The result of `op`, to be computed when it is needed. `name` is for errors.
    pub(crate) fn lazy(
        name: &'static str,
        device: &Device,
        dtype: DType,
        shape: &[usize],
        op: Op,
    ) -> Result<Self> {
        check_shape(name, shape).and_then(|()| device.check_dtype(name, dtype))?;
        let mut node = Node::new(device, dtype, shape.iter().product());
        let growth = device.as_gpu().map_or(MAX_GROWTH, |gpu| MAX_GROWTH.min(gpu.memory_budget() / 8));
        let now = node.since;
        for input in op.inputs().map(|input| &input.node).filter(|input| input.value().is_none()) {
            // A node with no inputs keeps nothing alive, however old it is.
            let since = if input.depth == 1 && input.op().is_none_or(|op| op.inputs().next().is_none()) {
                now
            } else {
                input.since
            };
            if input.depth >= MAX_DEPTH || now.saturating_sub(since) > growth {
                super::evaluate(input)?;
            } else {
                (node.depth, node.since) = (node.depth.max(input.depth + 1), node.since.min(since));
            }
        }
        if let Op::Map(Function::Convert, sources) = &op
            && let [Source::Scalar(bits, from)] = sources[..]
        {
            node.constant = (from == dtype).then_some(bits);
        }
        *node.op.get_mut() = Some(Arc::new(op));
        Ok(Self { node: Arc::new(node), layout: Layout::contiguous(shape), trace: None })
    }
}
