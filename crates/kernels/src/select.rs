//! Launching `index_select`.

use warpweft_runtime::{Buffer, Error, Gpu, Result, internal::Launch};
use warpweft_shaders::kernels::{IndexSelect, IndexSelectParams, THREADS, Width};

use crate::{
    Job, Program,
    bind::{output, width_for, word},
    job::volume,
};

pub(crate) fn run(
    gpu: &Gpu,
    source: &Program,
    [outer, size, inner]: [usize; 3],
    indices: &Program,
) -> Result<Buffer<u8>> {
    let len = volume(&[outer, indices.len, inner]);
    let out = output(len, source.dtype())?;
    if len == 0 {
        return Ok(out);
    }
    if size == 0 {
        return Err(Error::Invalid("index_select: no index is in range for an axis of size 0".into()));
    }
    let width = width_for(inner);
    let (count, inner) = (word(len)? / width.lanes(), word(inner)? / width.lanes());
    let mut launch = Launch::default();
    launch.write(&out).params(&IndexSelectParams {
        count,
        size: word(size)?,
        picks: word(indices.len)?,
        inner,
    });
    let (source, indices) = (source.bind(width, &mut launch)?, indices.bind(Width::One, &mut launch)?);
    launch.flag(|[_, index, size, signed]| {
        Job::bad_index(if signed == 0 { index.into() } else { index.cast_signed().into() }, size as usize)
            .to_string()
    });
    launch.run(
        gpu,
        &IndexSelect { source, indices, f16: gpu.capabilities().f16 },
        count.div_ceil(THREADS).into(),
    )?;
    Ok(out)
}
