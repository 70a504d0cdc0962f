//! Launching writes of several programs into parts of one buffer.

use smallvec::SmallVec;
use warpweft_runtime::{Buffer, Error, Gpu, Result};

use crate::{DType, Program, View, bind::output, map, seams};

/// Values, and where in a buffer they go.
#[derive(Clone, Debug)]
pub struct Part {
    /// The values.
    pub values: Program,
    /// The position of the first.
    pub offset: usize,
    /// The size and stride of each axis, outermost first. No two values have one position.
    pub axes: SmallVec<[(usize, usize); 4]>,
}

pub(crate) fn run(
    gpu: &Gpu,
    (len, dtype): (usize, DType),
    base: Option<&Buffer<u8>>,
    parts: &[Part],
) -> Result<Buffer<u8>> {
    let out = View::whole(base.map_or_else(|| output(len, dtype), |base| Ok(base.clone()))?, dtype);
    // Saying that the first part writes everything spares clearing the buffer.
    let mut fresh = (base.is_none() && out.is_bindable(gpu)?).then_some(&out.buffer);
    for Part { values, offset, axes } in parts.iter().filter(|part| part.values.len > 0) {
        let target = View::new(out.buffer.clone(), dtype, *offset, axes.iter().copied())?;
        values.check(target.len())?;
        if values.dtype() != dtype {
            return Err(Error::Invalid(format!("a part of {} in an assembly of {dtype}", values.dtype())));
        }
        if target.is_bindable(gpu)? && values.is_bindable(gpu)? {
            map::launch(gpu, values, &target, fresh.take())?;
            continue;
        }
        let source = match values.as_view().filter(|view| view.is_contiguous() || target.is_contiguous()) {
            Some(view) => view.clone(),
            None => View::whole(map::run(gpu, values)?, dtype),
        };
        seams::copy(gpu, &source, &target)?;
        fresh = None;
    }
    Ok(out.buffer)
}
