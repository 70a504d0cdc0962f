//! The tensor type.

use std::{fmt, sync::Arc};

use crate::{DType, Device, Result, error::invalid, grad::Trace, graph::Node, layout::Layout};

/// An array of up to 32 axes on a [`Device`].
///
/// A tensor is a value: nothing changes it but a replay of the [`Capture`](crate::runtime::Capture) that computed
/// it, and a clone or a view shares its memory. It may not have been
/// computed yet. Reading it computes it, and so does [`Tensor::eval`]; a long chain of unread operations is
/// computed as it grows, so that it never holds much memory.
///
/// Every operation accepts any view. Those on several tensors need them on one device, broadcast their shapes
/// as NumPy does, and promote their dtypes as PyTorch does: bool, then the integers, then the floats, each
/// by size. u32 with i32 gives i64, and f16 with bf16 gives f32. A Rust number takes the dtype of the tensor that
/// it meets, unless it is a float and the tensor is not.
#[derive(Clone)]
pub struct Tensor {
    pub(crate) node: Arc<Node>,
    pub(crate) layout: Layout,
    /// Where its gradient goes, if it is tracked.
    pub(crate) trace: Option<Arc<Trace>>,
}

impl Tensor {
    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The sizes as an array, for `let [rows, columns] = matrix.dims()?`.
    ///
    /// # Errors
    /// Where the rank is not `N`.
    pub fn dims<const N: usize>(&self) -> Result<[usize; N]> {
        self.shape().try_into().map_err(|_| invalid!("dims", "{:?} does not have rank {N}", self.shape()))
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.layout.shape.len()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Whether some axis has size 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.node.dtype
    }

    /// Where it lives.
    pub fn device(&self) -> &Device {
        &self.node.device
    }

    /// Whether the elements lie in row-major order with no gaps or repeats.
    pub fn is_contiguous(&self) -> bool {
        self.layout.is_contiguous()
    }

    /// Another view of the same storage, which is not tracked.
    pub(crate) fn with_layout(&self, layout: Layout) -> Self {
        Self { node: self.node.clone(), layout, trace: None }
    }

    /// Whether this shows all of its storage, in order.
    pub(crate) fn is_whole(&self) -> bool {
        self.layout.offset == 0 && self.len() == self.node.len && self.is_contiguous()
    }

    /// This tensor if it [is whole](Self::is_whole), and otherwise a copy that is.
    pub(crate) fn whole(&self) -> Result<Self> {
        if self.is_whole() { Ok(self.clone()) } else { self.convert("contiguous", self.dtype()) }
    }

    pub(crate) fn check_same_device(&self, op: &'static str, other: &Self) -> Result<()> {
        let (ours, theirs) = (self.device(), other.device());
        match ours == theirs {
            true => Ok(()),
            false if ours.to_string() == theirs.to_string() => Err(invalid!(
                op,
                "the tensors are on different devices, both on {ours}; open it once and clone the `Device`, or move one with `to_device`. A dry run's is a device of its own"
            )),
            false => Err(invalid!(
                op,
                "the tensors are on different devices, {ours} and {theirs}; move one with `to_device`"
            )),
        }
    }
}

/// The dtype, shape and device. It computes and reads nothing.
impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({} {:?} on {})", self.dtype(), self.shape(), self.device())
    }
}
