//! Following the record back from a result.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use super::{Trace, no_grad};
use crate::{Result, Tensor, error::invalid};

/// The gradient of one result with respect to each [parameter](Tensor::tracked) that it depends on.
#[derive(Clone, Debug, Default)]
pub struct Gradients(HashMap<u64, Tensor>);

impl Gradients {
    /// The gradient of `parameter`, in its shape and dtype. There is none if the result does not depend on it, or if
    /// it is no parameter but was computed from one.
    pub fn get(&self, parameter: &Tensor) -> Option<&Tensor> {
        self.0.get(&parameter.trace.as_ref()?.id)
    }

    /// The sum of these gradients and `other`'s, for accumulating over several batches.
    ///
    /// # Errors
    /// Only as computing any tensor can fail.
    pub fn accumulate(mut self, other: Self) -> Result<Self> {
        for (id, more) in other.0 {
            let sum = self.0.remove(&id).map_or(Ok(more.clone()), |own| own + &more)?;
            self.0.insert(id, sum.eval()?);
        }
        Ok(self)
    }

    /// These gradients scaled down, if need be, so that the norm of all of them together is at most `limit`.
    ///
    /// # Errors
    /// Where `limit` is negative or NaN, or the gradients are on several devices.
    pub fn clip_norm(mut self, limit: f64) -> Result<Self> {
        if limit.is_nan() || limit < 0.0 {
            return Err(invalid!("clip_norm", "the limit is {limit}; it must be 0 or more"));
        }
        // In the parameters' order, so that the sum repeats.
        let ordered: BTreeMap<_, _> = self.0.iter().collect();
        let squares = ordered.values().map(|g| g.cast(g.dtype().widened())?.square()?.sum(..));
        if let Some(total) = squares.reduce(|a, b| a? + b?) {
            let scale = ((total?.sqrt()? + 1e-6)?.recip()? * limit)?.minimum(1)?;
            for g in self.0.values_mut() {
                *g = (&*g * &scale)?.cast(g.dtype())?;
            }
        }
        Ok(self)
    }
}

/// `gradient` in the shape and dtype of `trace`: summed along the axes that were broadcast, and repeated along those
/// that were reduced.
fn fitted(gradient: Tensor, trace: &Trace) -> Result<Tensor> {
    let added = gradient.rank().saturating_sub(trace.shape.len());
    let own = |axis: usize| {
        (axis + trace.shape.len()).checked_sub(gradient.rank()).map_or(1, |axis| trace.shape[axis])
    };
    let mask = (0..gradient.rank())
        .filter(|&axis| own(axis) == 1 && gradient.shape()[axis] != 1)
        .fold(0, |mask, axis| mask | 1 << axis);
    let summed = if mask == 0 { gradient } else { gradient.sum_over(mask)? };
    summed.reshape(&summed.shape()[added..])?.cast(trace.dtype)?.broadcast_to(&trace.shape)
}

impl Tensor {
    /// The gradients of this one value with respect to every [parameter](Self::tracked) that it depends on.
    ///
    /// They are lazy, as any tensor is, and not themselves tracked. The record lasts as long as this tensor does.
    ///
    /// ```
    /// use warpweft_tensor::{Device, Tensor};
    ///
    /// let x = Tensor::from_slice(&[1f32, -2.0], [2], &Device::cpu())?.tracked()?;
    /// let gradients = x.square()?.sum(..)?.backward()?;
    /// assert_eq!(gradients.get(&x).unwrap().to_vec::<f32>()?, [2.0, -4.0]);
    /// # Ok::<(), warpweft_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// Where it has other than one element or is not tracked, or depends on a custom operation with no gradient.
    pub fn backward(&self) -> Result<Gradients> {
        match self.len() {
            1 => self.backward_from(&self.ones_like()?),
            _ => Err(invalid!(
                "backward",
                "{:?} is not one value; sum it, or use `backward_from`",
                self.shape()
            )),
        }
    }

    /// The gradients of the sum of this tensor times `seed`: the product of a vector and the Jacobian.
    ///
    /// # Errors
    /// Where `seed` has another shape or device; otherwise as [`Self::backward`].
    pub fn backward_from(&self, seed: &Self) -> Result<Gradients> {
        const OP: &str = "backward";
        let Some(root) = &self.trace else {
            return Err(invalid!(
                OP,
                "the tensor depends on nothing that is `tracked`, or was made under `no_grad`"
            ));
        };
        self.check_same_device(OP, seed)?;
        if seed.shape() != self.shape() {
            return Err(invalid!(OP, "the seed is {:?}, but the tensor is {:?}", seed.shape(), self.shape()));
        }
        no_grad(|| {
            // Newest first, so that each gradient is complete when its turn comes.
            let mut waiting: BTreeMap<u64, (&Arc<Trace>, Self)> =
                BTreeMap::from([(root.id, (root, fitted(seed.detach(), root)?))]);
            let mut leaves = HashMap::new();
            while let Some((id, (trace, gradient))) = waiting.pop_last() {
                for (older, rule) in &trace.edges {
                    let share = fitted(rule(gradient.clone())?, older)?;
                    let sum =
                        waiting.remove(&older.id).map_or(Ok(share.clone()), |(_, known)| known + &share)?;
                    waiting.insert(older.id, (older, sum));
                }
                if trace.edges.is_empty() {
                    leaves.insert(id, gradient);
                }
            }
            Ok(Gradients(leaves))
        })
    }
}
