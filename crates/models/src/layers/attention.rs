//! Multi-head self-attention.

use warpweft_tensor::{Attention, Result, Tensor};

use super::Linear;
use crate::checkpoint::Checkpoint;

/// `N` views of `[batch, heads, tokens, width]`, of `[batch, tokens, N * heads * width]`.
pub(crate) fn split_heads<const N: usize>(x: &Tensor, heads: usize) -> Result<[Tensor; N]> {
    let [batch, tokens, all] = x.dims()?;
    let split = x.reshape([batch, tokens, N * heads, all / (N * heads).max(1)])?.transpose(1, 2)?;
    Ok(split.split([heads; N], 1)?.try_into().expect("there is a view for each size"))
}

/// `[batch, heads, tokens, width]` as `[batch, tokens, heads * width]`.
pub(crate) fn join_heads(x: &Tensor) -> Result<Tensor> {
    x.transpose(1, 2)?.flatten_from(2)
}

/// Multi-head self-attention with its projections: three dispatches.
#[derive(Clone, Debug)]
pub struct SelfAttention {
    projection: Linear,
    output: Linear,
    heads: usize,
}

impl SelfAttention {
    /// `projection` gives the queries, the keys and the values side by side, since one wide product beats three narrow ones.
    ///
    /// # Errors
    ///
    /// Unless `projection` gives three times what `output` takes, and `heads` divides that.
    pub fn new(projection: Linear, output: Linear, heads: usize) -> crate::Result<Self> {
        let ([all, _], [_, width]) = (projection.weights().shape(), output.weights().shape());
        if all != 3 * width || heads == 0 || width % heads != 0 {
            return Err(crate::Error::Invalid(format!(
                "a projection to {all} cannot be queries, keys and values in {heads} heads for an output from {width}"
            )));
        }
        Ok(Self { projection, output, heads })
    }

    /// The weights of some projections of `width`, joined, and their biases; zeros for one that is not `biased`.
    pub(crate) async fn load_joined(
        from: &Checkpoint<'_>,
        modules: &[(String, bool)],
        width: usize,
    ) -> crate::Result<(Tensor, Tensor)> {
        let (mut weights, mut biases) = (Vec::new(), Vec::new());
        for (module, biased) in modules {
            let weight = from.tensor(&format!("{module}.weight"), &[width; 2]).await?;
            biases.push(match biased {
                true => from.tensor(&format!("{module}.bias"), &[width]).await?,
                false => Tensor::zeros([width], weight.dtype(), weight.device())?,
            });
            weights.push(weight);
        }
        from.prepare(move || Ok((Tensor::cat(weights, 0)?.eval()?, Tensor::cat(biases, 0)?.eval()?))).await
    }

    pub(crate) async fn load(
        from: &Checkpoint<'_>,
        projections: [(String, bool); 3],
        output: &str,
        [width, heads]: [usize; 2],
    ) -> crate::Result<Self> {
        let (weight, bias) = Self::load_joined(from, &projections, width).await?;
        let projection = from.prepare(move || Linear::new(&weight, Some(&bias))).await?;
        Self::new(projection, Linear::load(from, output, [width; 2]).await?, heads)
    }

    /// The layer's results. Both they and `x` are `[batch, tokens, width]`.
    ///
    /// # Errors
    ///
    /// If the shapes do not fit, and as [`Tensor::attention`].
    pub fn forward(&self, x: &Tensor, settings: Attention<'_>) -> Result<Tensor> {
        let [queries, keys, values] = split_heads(&self.projection.forward(x)?, self.heads)?;
        self.output.forward(&join_heads(&queries.attention(&keys, &values, settings)?)?)
    }
}

#[test]
fn heads_must_divide_the_width() -> crate::Result<()> {
    let linear = |shape| Linear::new(&Tensor::rand(shape, &crate::Device::cpu())?, None);
    let layer = |all, heads| SelfAttention::new(linear([all, 8])?, linear([8, 8])?, heads);
    assert_eq!(
        [layer(24, 2), layer(24, 3), layer(24, 0), layer(16, 2)].map(|it| it.is_ok()),
        [true, false, false, false]
    );
    Ok(())
}
