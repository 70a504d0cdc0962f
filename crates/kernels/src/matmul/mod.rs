//! Launching matrix products.

pub(crate) mod configs;
mod convolution;
mod factor;
mod menu;
mod plan;
mod product;
mod quantized;
pub(crate) mod trial;

use std::borrow::Cow;

pub use convolution::Convolution;
use factor::Access;
pub use menu::prepare;
use plan::Plan;
pub use product::{BatchAxis, Factor, Product};
pub(crate) use quantized::by_quantized;
use warpweft_runtime::{Buffer, Gpu, Result, internal::Launch};
use warpweft_shaders::kernels::{Matmul, MatmulParams, Operand, Width};

use crate::{
    DType, Format, Geometry, Program, Projection,
    bind::{first_element, output, width_for, word},
    map,
};

/// A factor whose every element is used this often is worth copying so that it loads as vectors.
const REUSE_WORTH_A_COPY: usize = 1024;

/// Below this many multiply-adds, the copy's dispatch costs more than it saves.
const WORK_WORTH_A_COPY: f64 = 2e9;

pub(crate) fn run(gpu: &Gpu, product: &Product, epilogue: &Program) -> Result<Buffer<u8>> {
    if epilogue.len == 0 {
        return output(0, epilogue.dtype());
    }
    word(epilogue.len)?;
    let mut product = Cow::Borrowed(product);
    factor::gather(gpu, &mut product, 0).and_then(|()| factor::gather(gpu, &mut product, 1))?;
    let launch = |gpu: &Gpu, plan: &Plan| run_by(gpu, &product, plan, epilogue);
    launch(gpu, &Plan::new(gpu, &product, Right::Matrix, epilogue, |gpu, plan| launch(gpu, plan).map(drop))?)
}

fn run_by(gpu: &Gpu, product: &Product, plan: &Plan, epilogue: &Program) -> Result<Buffer<u8>> {
    let mut product = Cow::Borrowed(product);
    let run = plan.config.engine.vector() as usize;
    let mut access = [0, 1].map(|side| Access::of(&product, side, run));
    for (side, access) in access.iter_mut().enumerate().filter(|(_, access)| !access.vector) {
        let large = [product.n, product.m][side] >= REUSE_WORTH_A_COPY
            && product.len() as f64 * product.k as f64 >= WORK_WORTH_A_COPY;
        let fits = || {
            factor::repacked_len(&product, side, access.along_k, run) as u64
                <= gpu.capabilities().max_binding_bytes / 8
        };
        if plan.config.is_cooperative() || (large && fits()) {
            factor::repack(gpu, product.to_mut(), side, access.along_k, run)?;
            access.vector = true;
        }
    }
    let operands = Operands { buffers: [product.reach(0)?, product.reach(1)?], access, right: Right::Matrix };
    map::finished(gpu, epilogue, product.dtype(), |epilogue| {
        multiply(gpu, &product, plan, &operands, epilogue)
    })
}

/// What the right factor is.
#[derive(Clone, Copy)]
enum Right<'a> {
    Matrix,
    /// The patches of images, for a convolution.
    Patches(Geometry),
    /// The quantised matrix of this projection.
    Planes(&'a Projection),
}

impl Right<'_> {
    /// How many results are finished at once.
    fn width(self, product: &Product) -> Width {
        width_for(if let Self::Patches(geometry) = self { geometry.pixels() } else { product.n })
    }
}

/// What the loaders are given.
struct Operands<'a> {
    buffers: [Buffer<u8>; 2],
    access: [Access; 2],
    right: Right<'a>,
}

fn multiply(
    gpu: &Gpu,
    product: &Product,
    plan: &Plan,
    operands: &Operands<'_>,
    epilogue: &Program,
) -> Result<Buffer<u8>> {
    let splits = product.k.div_ceil(plan.chunk);
    // Lone narrow results are stored by atomics, which naga cannot write in one valid module with matrix units.
    let is_narrow = epilogue.dtype().size() < 4 && epilogue.dtype() != DType::F16;
    let is_apart = plan.config.is_cooperative() && is_narrow && operands.right.width(product) == Width::One;
    if splits == 1 && !is_apart {
        return launch(gpu, product, plan, operands, epilogue);
    }
    let partials =
        launch(gpu, product, plan, operands, &Program::product(epilogue.len * splits, product.dtype()))?;
    map::finish_partials(gpu, &partials, word(splits)?, epilogue)
}

fn launch(
    gpu: &Gpu,
    product: &Product,
    plan: &Plan,
    Operands { buffers, access, right }: &Operands<'_>,
    epilogue: &Program,
) -> Result<Buffer<u8>> {
    let (engine, out) = (plan.config.engine, output(epilogue.len, epilogue.dtype())?);
    let [tile_m, tile_n, depth] = engine.extent();
    // The shader counts a factor's offset and strides in what it loads at once.
    let units = access.map(|access| if access.vector { engine.vector() as usize } else { 1 });
    let place = |side: usize| -> Result<[u32; 3]> {
        let Factor { dtype, stride, k_stride, .. } = product.factors[side];
        word(buffers[side].len() as usize / dtype.size())?;
        // Every stride that is ever multiplied is within the reach just checked.
        Ok([first_element(&buffers[side], dtype), stride, k_stride].map(|count| (count / units[side]) as u32))
    };
    let ([a_first, a_stride, a_k_stride], [b_first, b_stride, b_k_stride]) = (place(0)?, place(1)?);
    let (patches, quantization, b_stride, b_k_stride) = match *right {
        Right::Patches(geometry) => (Some(geometry), None, b_stride, (geometry.channels / units[1]) as u32),
        Right::Planes(Projection { matrix, .. }) if let Format::Quantized(quantization) = matrix.format => {
            (None, Some(quantization), word(matrix.pitch() / 4)?, 0)
        }
        _ => (None, None, b_stride, b_k_stride),
    };
    let (m, n, k, chunk) = (word(product.m)?, word(product.n)?, word(product.k)?, word(plan.chunk)?);
    let (splits, split_stride, out_stride) =
        (k.div_ceil(chunk), word(product.len())?, product.out_stride as u32);

    let mut launch = Launch::default();
    launch.write(&out).read(&buffers[0]).read(&buffers[1]);
    launch.weigh(u64::from(tile_m * tile_n) * u64::from(chunk));
    #[rustfmt::skip]
    launch.params(&MatmulParams {
        m, n, k, chunk, splits, split_stride, a_first, a_stride, a_k_stride, b_first, b_stride, b_k_stride, out_stride,
    });
    if let Some(geometry) = patches {
        launch.params(&geometry.params()?).params(&word(geometry.out_len() / geometry.images)?);
    }
    for BatchAxis { size, strides, out_stride } in &product.batch {
        launch.params(
            &[*size, strides[0] / units[0], strides[1] / units[1], *out_stride].map(|count| count as u32),
        );
    }
    let epilogue = epilogue.bind(right.width(product), &mut launch)?;
    let [a, b] = [0, 1].map(|side| Operand {
        dtype: product.factors[side].dtype,
        along_k: access[side].along_k,
        vector: access[side].vector,
    });
    let unbroken = patches.map_or(k, |geometry| geometry.channels as u32);
    let (whole_steps, batch_rank, f16) =
        (unbroken.is_multiple_of(depth), product.batch.len() as u8, gpu.capabilities().f16);
    let groups = u64::from(m.div_ceil(tile_m))
        * u64::from(n.div_ceil(tile_n))
        * u64::from(splits)
        * product.matrices() as u64;
    launch.run(
        gpu,
        &Matmul {
            engine,
            a,
            b,
            patches: patches.is_some(),
            quantization,
            whole_steps,
            batch_rank,
            epilogue,
            f16,
        },
        groups,
    )?;
    Ok(out)
}
