//! The activations that are made of other operations. Each is computed in f32 or wider and rounded once.

use crate::{Axis, Result, Tensor, axes::resolve, error::invalid};

/// Defines a method for each activation, from a function of its input as wide floats.
macro_rules! activations {
    ($($(#[$doc:meta])* $name:ident($x:ident $(, $setting:ident)?) $body:block)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// Only as computing any tensor can fail. Integers and bools give f32.
        pub fn $name(&self $(, $setting: f64)?) -> Result<Self> {
            self.in_wide_floats(|$x| $body)
        }
    )*};
}

impl Tensor {
    activations! {
        /// `x` above zero, and `slope * x` elsewhere.
        leaky_relu(x, slope) { x.gt(0)?.where_cond(&x, (&x * slope)?) }
        /// `x` above zero, and `alpha * (e^x - 1)` elsewhere.
        elu(x, alpha) {
            // The branch not taken must not overflow, or its gradient of 0 would become NaN.
            let above = x.gt(0)?;
            above.where_cond(&x, (above.where_cond(0, &x)?.expm1()? * alpha)?)
        }
        /// The ELU, scaled so that it keeps a mean of 0 and a variance of 1.
        selu(x) { x.elu(1.673_263_242_354_377_2)? * 1.050_700_987_355_480_5 }
        /// `x` moved into `0..=6`.
        relu6(x) { x.le(0)?.where_cond(0, x.ge(6)?.where_cond(6, &x)?) }
        /// `ln(1 + e^x)`, without overflow.
        softplus(x) {
            let plain = x.detach();
            let value = (plain.relu()? + plain.abs()?.neg()?.exp()?.log1p()?)?;
            value.with_gradients("softplus", &[x.into()], |_, g, [x]| g * x.sigmoid()?)
        }
        /// `ln(sigmoid(x))`, without overflow.
        log_sigmoid(x) { x.neg()?.softplus()?.neg() }
        /// `x * tanh(softplus(x))`.
        mish(x) { x.softplus()?.tanh()? * &x }
        /// `relu6(x + 3) / 6`.
        hardsigmoid(x) { (x + 3)?.relu6()? / 6 }
        /// `x * hardsigmoid(x)`.
        hardswish(x) { x.hardsigmoid()? * &x }
    }

    /// The first half of `axis` times the sigmoid of the second.
    ///
    /// # Errors
    /// For an axis out of range or of odd size.
    pub fn glu(&self, axis: impl Axis) -> Result<Self> {
        let axis = resolve("glu", axis, self.rank())?;
        let half = self.shape()[axis] / 2;
        if 2 * half != self.shape()[axis] {
            return Err(invalid!("glu", "axis {axis} of {:?} is odd", self.shape()));
        }
        self.narrow(axis, half, half)?.sigmoid()? * self.narrow(axis, 0, half)?
    }

    /// Each element as 0 with the chance `probability`, and otherwise scaled so that the mean is kept. The chances
    /// come from the device's [generator](crate::Device::with_seed).
    ///
    /// # Errors
    /// For a probability outside `0..=1`, and as [`Self::rand`].
    pub fn dropout(&self, probability: f64) -> Result<Self> {
        if !(0.0..=1.0).contains(&probability) {
            return Err(invalid!("dropout", "the probability is {probability}; it must be from 0 to 1"));
        }
        let scale = if probability < 1.0 { 1.0 / (1.0 - probability) } else { 0.0 };
        Self::rand(self.shape(), self.device())?.lt(probability)?.where_cond(0, (self * scale)?)
    }
}
