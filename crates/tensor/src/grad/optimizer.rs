//! Optimisers, which follow PyTorch's formulas.

use std::collections::HashMap;

use super::{Gradients, no_grad};
use crate::{Result, Tensor, error::invalid};

/// Gives each of `parameters` that has a gradient the value that `update` makes of its own, its gradient and its
/// state, all in the widened type. Nothing changes unless all succeed.
fn step<'a, S>(
    op: &'static str,
    states: &mut HashMap<u64, S>,
    parameters: impl IntoIterator<Item = &'a mut Tensor>,
    gradients: &Gradients,
    update: impl Fn(Tensor, Tensor, Option<&S>) -> Result<(Tensor, S)>,
) -> Result<()> {
    let mut changes = Vec::new();
    for (position, parameter) in parameters.into_iter().enumerate() {
        let Some(id) = parameter.parameter_id() else {
            return Err(invalid!(
                op,
                "tensor {position}, {parameter:?}, is no parameter; make it one with `tracked`"
            ));
        };
        let Some(gradient) = gradients.get(parameter) else { continue };
        let wide = parameter.dtype().widened();
        let (value, state) =
            no_grad(|| update(parameter.detach().cast(wide)?, gradient.cast(wide)?, states.get(&id)))?;
        changes.push((value.cast(parameter.dtype())?.eval()?, parameter, id, state));
    }
    for (value, parameter, id, state) in changes {
        parameter.set_values(&value)?;
        states.insert(id, state);
    }
    Ok(())
}

/// Refuses a setting that is not from 0 up to, but not including, its limit.
fn check(op: &'static str, settings: &[(&str, f64, f64)]) -> Result<()> {
    match settings.iter().find(|&&(_, value, limit)| !(0.0..limit).contains(&value)) {
        Some((name, value, limit)) => {
            Err(invalid!(op, "{name} is {value}; it must be 0 or more, and below {limit}"))
        }
        None => Ok(()),
    }
}

/// Stochastic gradient descent, with optional momentum and weight decay.
///
/// ```
/// use warpweft_tensor::{Device, Sgd, Tensor};
///
/// let mut x = Tensor::full([], 3f32, &Device::cpu())?.tracked()?;
/// let gradients = x.square()?.backward()?;
/// Sgd::new(0.25).step([&mut x], &gradients)?;
/// assert_eq!(x.to_scalar::<f32>()?, 1.5);
/// # Ok::<(), warpweft_tensor::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Sgd {
    learning_rate: f64,
    momentum: f64,
    weight_decay: f64,
    nesterov: bool,
    velocities: HashMap<u64, Option<Tensor>>,
}

impl Sgd {
    /// Plain descent.
    pub fn new(learning_rate: f64) -> Self {
        Self { learning_rate, momentum: 0.0, weight_decay: 0.0, nesterov: false, velocities: HashMap::new() }
    }

    /// Sets the share of the velocity that is kept at each step.
    pub fn momentum(self, momentum: f64) -> Self {
        Self { momentum, ..self }
    }

    /// Sets whether each step is taken from where the velocity leads.
    pub fn nesterov(self, nesterov: bool) -> Self {
        Self { nesterov, ..self }
    }

    /// Adds this multiple of each parameter to its gradient.
    pub fn weight_decay(self, weight_decay: f64) -> Self {
        Self { weight_decay, ..self }
    }

    /// Changes the learning rate, for a schedule.
    pub fn set_learning_rate(&mut self, learning_rate: f64) {
        self.learning_rate = learning_rate;
    }

    /// Replaces each of `parameters` that has a gradient by its next value, which is still the same parameter.
    ///
    /// # Errors
    /// For a tensor that is no [parameter](Tensor::tracked), a negative or NaN setting, or as [`Tensor::eval`]. Then
    /// nothing has changed. On a GPU a bad index is found later, and spoils the parameters: read the loss first to find it.
    pub fn step<'a>(
        &mut self,
        parameters: impl IntoIterator<Item = &'a mut Tensor>,
        gradients: &Gradients,
    ) -> Result<()> {
        let &mut Self { learning_rate, momentum, weight_decay, nesterov, ref mut velocities } = self;
        let settings = [
            ("the learning rate", learning_rate),
            ("the momentum", momentum),
            ("the weight decay", weight_decay),
        ];
        check("sgd", &settings.map(|(name, value)| (name, value, f64::INFINITY)))?;
        step("sgd", velocities, parameters, gradients, |x, g, velocity| {
            let g = if weight_decay == 0.0 { g } else { (g + (&x * weight_decay)?)? };
            if momentum == 0.0 {
                return Ok(((x - (g * learning_rate)?)?, None));
            }
            let velocity = match velocity {
                Some(Some(velocity)) => ((velocity * momentum)? + &g)?,
                _ => g.clone(),
            };
            let velocity = velocity.eval()?;
            let direction = if nesterov { (g + (&velocity * momentum)?)? } else { velocity.clone() };
            Ok(((x - (direction * learning_rate)?)?, Some(velocity)))
        })
    }
}

/// Adam with decoupled weight decay. Its averages are f32 for 16-bit parameters.
#[derive(Clone, Debug)]
#[must_use]
pub struct AdamW {
    learning_rate: f64,
    betas: [f64; 2],
    epsilon: f64,
    weight_decay: f64,
    /// The steps taken, and the averages of the gradient and of its square.
    states: HashMap<u64, (u64, [Tensor; 2])>,
}

impl AdamW {
    /// With betas of 0.9 and 0.999, an epsilon of 1e-8 and a weight decay of 0.01.
    pub fn new(learning_rate: f64) -> Self {
        Self { learning_rate, betas: [0.9, 0.999], epsilon: 1e-8, weight_decay: 0.01, states: HashMap::new() }
    }

    /// Sets the shares that are kept at each step of the averages of the gradient and of its square.
    pub fn betas(self, first: f64, second: f64) -> Self {
        Self { betas: [first, second], ..self }
    }

    /// Sets what is added to the divisor.
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon, ..self }
    }

    /// Sets the weight decay. With 0 this is Adam.
    pub fn weight_decay(self, weight_decay: f64) -> Self {
        Self { weight_decay, ..self }
    }

    /// Changes the learning rate, for a schedule.
    pub fn set_learning_rate(&mut self, learning_rate: f64) {
        self.learning_rate = learning_rate;
    }

    /// As [`Sgd::step`].
    ///
    /// # Errors
    /// For a beta of 1 or more, and as [`Sgd::step`].
    pub fn step<'a>(
        &mut self,
        parameters: impl IntoIterator<Item = &'a mut Tensor>,
        gradients: &Gradients,
    ) -> Result<()> {
        let &mut Self { learning_rate, betas: [first, second], epsilon, weight_decay, ref mut states } = self;
        let settings =
            [("the learning rate", learning_rate), ("epsilon", epsilon), ("the weight decay", weight_decay)];
        check("adamw", &settings.map(|(name, value)| (name, value, f64::INFINITY)))?;
        check("adamw", &[("the first beta", first, 1.0), ("the second beta", second, 1.0)])?;
        step("adamw", states, parameters, gradients, |x, g, state| {
            let (steps, [mean, square]) =
                state.cloned().map_or_else(|| g.zeros_like().map(|zeros| (0, [zeros.clone(), zeros])), Ok)?;
            let (mean, square) = (
                ((mean * first)? + (&g * (1.0 - first))?)?,
                ((square * second)? + (g.square()? * (1.0 - second))?)?,
            );
            let (mean, square, steps) = (mean.eval()?, square.eval()?, steps + 1);
            let [first_bias, second_bias] = [first, second].map(|beta| 1.0 - beta.powf(steps as f64));
            let direction = (&mean / ((square.sqrt()? / second_bias.sqrt())? + epsilon)?)?;
            let next =
                ((x * (1.0 - learning_rate * weight_decay))? - (direction * (learning_rate / first_bias))?)?;
            Ok((next, (steps, [mean, square])))
        })
    }
}
