//! Recording how tracked tensors came about.

use std::{
    cell::Cell,
    ops::Deref,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use smallvec::SmallVec;

use crate::{DType, Operand, Result, Shareable, Tensor, error::invalid, graph::Input, layout::Dims};

/// From a result's gradient to an input's, in any dtype and any shape that broadcasts to or from the input's.
pub(crate) trait Rule: Fn(Tensor) -> Result<Tensor> + Shareable + 'static {}
impl<F: Fn(Tensor) -> Result<Tensor> + Shareable + 'static> Rule for F {}

/// An input, and the way to its gradient.
type Edge = (Arc<Trace>, Box<dyn Rule>);

/// A tracked value's place in the record. One with no edges is a leaf.
pub(crate) struct Trace {
    /// Greater than that of every trace that it has an edge to.
    pub(super) id: u64,
    pub(super) shape: Dims,
    pub(super) dtype: DType,
    pub(super) edges: SmallVec<[Edge; 2]>,
}

impl Trace {
    fn of(tensor: &Tensor) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let (shape, dtype) = (tensor.layout.shape.clone(), tensor.dtype());
        Arc::new(Self { id: NEXT.fetch_add(1, Relaxed), shape, dtype, edges: SmallVec::new() })
    }
}

/// A record may be any number of steps long, so it is not dropped by recursion.
impl Drop for Trace {
    fn drop(&mut self) {
        let mut edges = std::mem::take(&mut self.edges);
        while let Some((older, _)) = edges.pop() {
            edges.extend(
                Arc::into_inner(older).into_iter().flat_map(|mut older| std::mem::take(&mut older.edges)),
            );
        }
    }
}

/// A value that a rule needs. Counting as a reader, it is stored by the forward pass and not computed twice.
pub(crate) struct Saved(Input);

impl Saved {
    pub(crate) fn of(tensor: &Tensor) -> Self {
        Self(Input::new(tensor.clone()))
    }

    /// The value in its widened type.
    pub(crate) fn wide(&self) -> Result<Tensor> {
        self.cast(self.dtype().widened())
    }
}

impl Deref for Saved {
    type Target = Tensor;

    fn deref(&self) -> &Tensor {
        &self.0
    }
}

thread_local!(static RECORDS: Cell<bool> = const { Cell::new(true) });

/// Runs `work` with no gradients recorded on this thread, so that its results keep nothing alive.
///
/// ```
/// use warpweft_tensor::{Device, Tensor, no_grad};
///
/// let weight = Tensor::randn([3], &Device::cpu())?.tracked()?;
/// assert!(weight.exp()?.is_tracked() && !no_grad(|| weight.exp())?.is_tracked());
/// # Ok::<(), warpweft_tensor::Error>(())
/// ```
pub fn no_grad<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            RECORDS.set(self.0);
        }
    }
    let _restore = Restore(RECORDS.replace(false));
    work()
}

impl Tensor {
    /// These values as a new parameter, for which [`Self::backward`] gives a gradient. Clones are the same parameter.
    ///
    /// Whatever floats are computed from it are tracked too, and keep the values that their gradients need.
    ///
    /// # Errors
    /// Where it is not of floats.
    #[doc(alias = "requires_grad", alias = "Var")]
    pub fn tracked(&self) -> Result<Self> {
        match self.dtype().is_float() {
            true => Ok(Self { trace: Some(Trace::of(self)), ..self.clone() }),
            false => Err(invalid!("tracked", "{} has no gradients; cast it to a float", self.dtype())),
        }
    }

    /// Gives this [parameter](Self::tracked) new values, as writing to `.data` does in PyTorch. It stays the same
    /// parameter, so an optimiser keeps its state; clones keep the old values.
    ///
    /// # Errors
    /// Where it is no parameter, or `values` has another shape, dtype or device; otherwise as [`Self::eval`].
    pub fn set_values(&mut self, values: &Self) -> Result<()> {
        const OP: &str = "set_values";
        if self.parameter_id().is_none() {
            return Err(invalid!(OP, "{self:?} is no parameter; make it one with `tracked`"));
        }
        self.check_same_device(OP, values)?;
        if (self.shape(), self.dtype()) != (values.shape(), values.dtype()) {
            return Err(invalid!(OP, "{self:?} cannot take the values of {values:?}"));
        }
        let values = values.eval()?;
        *self = Self { trace: self.trace.take(), ..values };
        Ok(())
    }

    /// What tells it from other parameters, if it is one.
    pub(super) fn parameter_id(&self) -> Option<u64> {
        self.trace.as_ref().filter(|trace| trace.edges.is_empty()).map(|trace| trace.id)
    }

    /// Whether it is a [parameter](Self::tracked), or was computed from one outside [`no_grad`].
    pub fn is_tracked(&self) -> bool {
        self.trace.is_some()
    }

    /// The same values, through which no gradient flows.
    #[must_use]
    pub fn detach(&self) -> Self {
        self.with_layout(self.layout.clone())
    }

    /// Whether an operation on it would now be recorded.
    pub(crate) fn is_recorded(&self) -> bool {
        self.trace.is_some() && RECORDS.get()
    }

    /// This new result, with the rule that `make` gives for `input`, if that is tracked. `make` is shown the result.
    pub(crate) fn with_gradient<'a, R: Rule>(
        mut self,
        input: impl Into<Option<&'a Self>>,
        make: impl FnOnce(&Self) -> R,
    ) -> Self {
        let tracked = input.into().filter(|input| input.is_recorded() && self.dtype().is_float());
        if let Some(older) = tracked.and_then(|input| input.trace.clone()) {
            let (rule, mut trace) =
                (Box::new(make(&self)), self.trace.take().unwrap_or_else(|| Trace::of(&self)));
            Arc::get_mut(&mut trace)
                .expect("a result is made of inputs that are not tracked")
                .edges
                .push((older, rule));
            self.trace = Some(trace);
        }
        self
    }

    /// This new elementwise result, with a rule for each of `operands`. The rule is given the operand's position, the
    /// result's gradient, and all the operands in the result's widened type.
    pub(crate) fn with_gradients<const N: usize>(
        self,
        op: &'static str,
        operands: &[Operand<'_>; N],
        rule: impl Fn(usize, Self, [Self; N]) -> Result<Self> + Copy + Shareable + 'static,
    ) -> Result<Self> {
        if !self.dtype().is_float() || !operands.iter().filter_map(Operand::tensor).any(Self::is_recorded) {
            return Ok(self);
        }
        let wide = self.dtype().widened();
        let save = |operand: &Operand<'_>| match operand.tensor() {
            Some(tensor) => Ok(Saved::of(tensor)),
            None => Ok(Saved::of(&operand.to_tensor(op, wide, self.device())?)),
        };
        let saved = operands.iter().map(save).collect::<Result<Arc<[_]>>>()?;
        Ok(operands.iter().enumerate().fold(self, |result, (side, operand)| {
            let saved = saved.clone();
            result.with_gradient(operand.tensor(), |_| {
                move |g: Self| {
                    let values = saved
                        .iter()
                        .map(|saved| saved.expand(g.shape()).cast(wide))
                        .collect::<Result<Vec<_>>>()?;
                    rule(side, g, values.try_into().expect("there is one for each operand"))
                }
            })
        }))
    }
}
