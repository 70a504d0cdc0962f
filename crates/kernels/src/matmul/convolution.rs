//! Convolution as a matrix product whose right factor, the patches of the images, is never stored.

use smallvec::smallvec;
use warpweft_runtime::{Buffer, Error, Gpu, Result};

use super::{BatchAxis, Factor, Operands, Product, Right, factor::Access, plan::Plan};
use crate::{DType, Geometry, Program, map};

/// A convolution of floats, giving `[images, groups, filters, height, width]` in their widened type.
#[derive(Clone, Debug)]
pub struct Convolution {
    /// The sizes. The channels are a multiple of [`Self::channel_multiple`].
    pub geometry: Geometry,
    /// The type of both buffers.
    pub dtype: DType,
    /// `[images, height, width, groups, channels]`.
    pub image: Buffer<u8>,
    /// `[groups, filters, taps, taps, channels]`.
    pub weights: Buffer<u8>,
}

impl Convolution {
    /// What a GPU needs the channels of a group to be padded to a multiple of, so that it loads them as vectors.
    pub fn channel_multiple(gpu: &Gpu, dtype: DType) -> usize {
        if dtype == DType::F16 && gpu.capabilities().cooperative_matrix.is_some() { 8 } else { 4 }
    }

    pub(crate) fn run(&self, gpu: &Gpu, epilogue: &Program) -> Result<Buffer<u8>> {
        let Self { geometry, dtype, .. } = *self;
        let holds = |buffer: &Buffer<u8>, len: usize| {
            buffer.len() == (len as u64).saturating_mul(dtype.size() as u64)
        };
        if !(dtype.is_float()
            && holds(&self.image, geometry.image_len())
            && holds(&self.weights, geometry.weights_len())
            && geometry.channels.is_multiple_of(Self::channel_multiple(gpu, dtype)))
        {
            return Err(Error::Invalid(format!("not a convolution: {self:?}")));
        }
        geometry.params().and(epilogue.check(geometry.out_len()))?;

        let (Geometry { images, groups, channels, filters, .. }, k, pixels) =
            (geometry, geometry.depth(), geometry.pixels());
        let (weights, image) =
            (map::aligned(gpu, &self.weights, dtype)?, map::aligned(gpu, &self.image, dtype)?);
        let factor = |buffer: &Buffer<u8>, stride| Factor {
            buffer: buffer.clone(),
            dtype,
            offset: 0,
            stride,
            k_stride: 1,
        };
        let product = Product {
            m: filters,
            n: images * pixels,
            k,
            factors: [factor(&weights, k), factor(&image, groups * channels)],
            batch: smallvec![BatchAxis {
                size: groups,
                strides: [filters * k, channels],
                out_stride: filters * pixels
            }],
            out_stride: pixels,
        };
        let operands = Operands {
            buffers: [weights, image],
            access: [Access { along_k: true, vector: true }; 2],
            right: Right::Patches(geometry),
        };
        let launch = |gpu: &Gpu, plan: &Plan| {
            map::finished(gpu, epilogue, product.dtype(), |epilogue| {
                super::multiply(gpu, &product, plan, &operands, epilogue)
            })
        };
        launch(
            gpu,
            &Plan::new(gpu, &product, operands.right, epilogue, |gpu, plan| launch(gpu, plan).map(drop))?,
        )
    }
}
