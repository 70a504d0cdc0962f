//! Adding slices into places given by index, in the order of the picks.

use warpweft_kernels::{Reduction, Scattering};
use warpweft_runtime::Result;

use super::{
    gather::on_host,
    map,
    number::{Number, with_number},
    output::Output,
    simd::vectorized,
    threads::{self, GRAIN},
};

pub(super) fn run(scattering: &Scattering) -> Result<Output> {
    with_number!(scattering.base.dtype(), combine(scattering))
}

fn combine<T: Number>(scattering: &Scattering) -> Result<Output> {
    let &Scattering { op, ref base, shape: [_, size, inner], ref values, ref keys, .. } = scattering;
    let (mut out, keys) = (map::run(&base.widened())?, on_host::<u32>(keys)?);
    if base.len == 0 || keys.is_empty() {
        return Ok(out);
    }
    let (plane, keys) = (size * inner, &*keys);
    map::with_values(values, |values: &[T]| {
        threads::for_chunks(out.elements_mut::<T>(), GRAIN.next_multiple_of(plane), &|start, out| {
            let sources = values[start / plane * keys.len() * inner..].chunks_exact(keys.len() * inner);
            vectorized!(for (out, values) in out.chunks_exact_mut(plane).zip(sources) {
                for (&key, values) in keys.iter().zip(values.chunks_exact(inner)) {
                    for (total, &value) in out[key as usize * inner..].iter_mut().zip(values) {
                        *total = match op {
                            Reduction::Max if value > *total => value,
                            Reduction::Max => *total,
                            _ => total.plus(value),
                        };
                    }
                }
            });
        });
        Ok(out)
    })
}
