//! How ViT and CLIP turn an image into tokens.

use serde::Deserialize;
use warpweft_tensor::Tensor;

use crate::{Result, checkpoint::Checkpoint, layers::Linear, sizes::check_sizes};

/// The keys of a `config.json` that describe the input.
#[derive(Default, Deserialize)]
pub(super) struct PatchSettings {
    image_size: Option<usize>,
    patch_size: Option<usize>,
    num_channels: Option<usize>,
}

/// The sides of the image and of a patch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    image: usize,
    patch: usize,
}

impl PatchSettings {
    /// The grid, if it suits pictures of `size`.
    pub(super) fn grid(&self, usual_patch: usize, size: [u32; 2]) -> Result<Grid, String> {
        let (image, patch) = (self.image_size.unwrap_or(224), self.patch_size.unwrap_or(usual_patch));
        check_sizes(&[("patch_size", patch), ("image_size over patch_size", image / patch.max(1))])?;
        match self.num_channels.unwrap_or(3) {
            3 if size.map(|side| side as usize) == [image; 2] => Ok(Grid { image, patch }),
            3 => {
                Err(format!("image_size is {image}, but preprocessor_config.json gives pictures of {size:?}"))
            }
            channels => Err(format!("num_channels is {channels}; only RGB is supported")),
        }
    }
}

impl Grid {
    /// The patches, and the class token before them.
    pub(super) fn tokens(self) -> usize {
        (self.image / self.patch).pow(2) + 1
    }
}

/// A convolution whose stride is its size is a linear layer on rearranged pixels.
#[derive(Debug)]
pub(super) struct Patches {
    grid: Grid,
    projection: Linear,
    class: Tensor,
    positions: Tensor,
}

impl Patches {
    /// `class` and `positions` hold one vector, and one for each token.
    pub(super) async fn load(
        from: &Checkpoint<'_>,
        module: &str,
        biased: bool,
        grid: Grid,
        [class, positions]: [Tensor; 2],
    ) -> Result<Self> {
        let width = class.len();
        let weight = from.tensor(&format!("{module}.weight"), &[width, 3, grid.patch, grid.patch]).await?;
        let bias = if biased { Some(from.tensor(&format!("{module}.bias"), &[width]).await?) } else { None };
        let projection = from
            .prepare(move || Linear::new(&weight.permute([0, 2, 3, 1])?.flatten_from(1)?, bias.as_ref()))
            .await?;
        Ok(Self { grid, projection, class: class.flatten()?, positions })
    }

    /// From `[images, 3, side, side]` to `[images, tokens, width]`.
    pub(super) fn forward(&self, pixels: &Tensor) -> warpweft_tensor::Result<Tensor> {
        let (images, patch, across) = (pixels.shape()[0], self.grid.patch, self.grid.image / self.grid.patch);
        let covered =
            pixels.narrow(2, 0, across * patch)?.narrow(3, 0, across * patch)?.permute([0, 2, 3, 1])?;
        let patches = covered.reshape([images, across, patch, across, 3 * patch])?.transpose(2, 3)?;
        let tokens =
            self.projection.forward(&patches.reshape([images, across * across, 3 * patch * patch])?)?;
        (Tensor::cat([self.class.broadcast_to([images, 1, self.class.len()])?, tokens], 1)?
            + &self.positions)?
            .eval()
    }
}
