//! Launching elementwise programs.

use std::ops::Range;

use warpweft_runtime::{
    Buffer, Gpu, Result,
    internal::{Launch, pieces},
};
use warpweft_shaders::kernels::{Load, Map, MapParams, THREADS, Walk, Width};

use crate::{
    Axis, Program, View,
    bind::{first_element, output, width_for, word},
    job::volume,
};

pub(crate) fn run(gpu: &Gpu, program: &Program) -> Result<Buffer<u8>> {
    let out = output(program.len, program.dtype())?;
    if program.len == 0 {
        return Ok(out);
    }
    let Some(ranges) = split(gpu, program, &out)? else {
        return launch(gpu, program, &out, 0).map(|()| out);
    };
    word(program.len)?;
    let cut = |buffer: &Buffer<u8>, size: usize, range: &Range<u64>| {
        buffer.slice(range.start * size as u64..range.end * size as u64)
    };
    for range in ranges {
        let len = (range.end - range.start) as usize;
        let mut part = Program { len, ..program.clone() };
        for view in part.inputs.iter_mut().filter(|view| is_contiguous(view)) {
            view.buffer = cut(&view.buffer, view.dtype.size(), &range)?;
            view.axes[0].size = len;
        }
        launch(gpu, &part, &cut(&out, program.dtype().size(), &range)?, range.start as u32)?;
    }
    Ok(out)
}

fn is_contiguous(view: &View) -> bool {
    matches!(view.axes[..], [Axis { stride: 1, .. }])
}

/// The ranges in which to run a program that does not fit one binding, if it needs that and can be cut.
fn split(gpu: &Gpu, program: &Program, out: &Buffer<u8>) -> Result<Option<Vec<Range<u64>>>> {
    let is_single = |view: &View| view.axes.iter().all(|axis| axis.stride == 0);
    // Whatever is under half a binding crosses a seam only as a rare slice, which the launch then copies.
    let is_small = (program.len as u64).saturating_mul(8) <= gpu.capabilities().max_binding_bytes;
    if is_small || !program.inputs.iter().all(|view| is_contiguous(view) || is_single(view)) {
        return Ok(None);
    }
    let inputs = program
        .inputs
        .iter()
        .filter(|view| is_contiguous(view))
        .map(|view| (&view.buffer, view.dtype.size() as u64));
    let len = program.len as u64;
    let ranges = pieces(gpu, len, inputs.chain([(out, program.dtype().size() as u64)]))?;
    // Threads store four elements at a time, so the four around a slice's seam get a launch of their own.
    let around = |range: &Range<u64>| [range.start / 4 * 4, range.start.next_multiple_of(4).min(len)];
    let mut cuts: Vec<_> = ranges.iter().flat_map(around).chain([len]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    Ok((cuts.len() > 2).then(|| cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()))
}

/// An input that is being transposed, and the output as planes of rows and columns with that input along the rows.
fn transposed(program: &Program) -> Option<(u8, [usize; 2])> {
    program.inputs.iter().zip(0..).find_map(|(view, input)| {
        let (inner, outer) = view.axes.split_last()?;
        let along = outer.iter().rposition(|axis| axis.stride == 1).filter(|_| inner.stride > 1)?;
        let columns = volume(&view.axes[along + 1..].iter().map(|axis| axis.size).collect::<Vec<_>>());
        // Below this a tile would be mostly empty, and the plain walk finds its lines in the cache anyway.
        (outer[along].size >= 8 && columns >= 16).then_some((input, [outer[along].size, columns]))
    })
}

/// Runs `program` into `out`, whose first element has the flat index `first` in the whole result.
pub(crate) fn launch(gpu: &Gpu, program: &Program, out: &Buffer<u8>, first: u32) -> Result<()> {
    let mut params =
        MapParams { first, out_first: first_element(out, program.dtype()) as u32, ..Default::default() };
    let (walk, width, groups) = match transposed(program) {
        Some((input, [rows, columns])) => {
            let width = width_for(columns);
            (params.rows, params.columns) = (word(rows)?, word(columns)?);
            let tiles = u64::from(params.rows.div_ceil(Map::TILE_ROWS))
                * u64::from(params.columns.div_ceil(Map::TILE_COLUMNS));
            (Walk::Tiled(input), width, tiles * (program.len / rows / columns) as u64)
        }
        None => {
            // A thread keeps 16 bytes of its widest operand in flight; more measured no faster.
            let widest =
                program.inputs.iter().map(|view| view.dtype.size()).fold(program.dtype().size(), usize::max);
            let each = (4 / widest) as u32;
            params.count = word(program.len)?.div_ceil(4);
            (Walk::Linear(each as u8), Width::Four, params.count.div_ceil(THREADS * each).into())
        }
    };
    let mut launch = Launch::default();
    launch.write(out).params(&params);
    let mut expr = program.bind(width, &mut launch)?;
    if let Walk::Tiled(input) = walk {
        expr.inputs[usize::from(input)].load = Load::Staged;
    }
    launch.run(gpu, &Map { expr, walk, f16: gpu.capabilities().f16 }, groups)
}

/// Sums `splits` partial results, which lie one after another in `partials`, and finishes them with `epilogue`.
pub(crate) fn finish_partials(
    gpu: &Gpu,
    partials: &Buffer<u8>,
    splits: u32,
    epilogue: &Program,
) -> Result<Buffer<u8>> {
    let (out, width) = (output(epilogue.len, epilogue.dtype())?, width_for(epilogue.len));
    let count = word(epilogue.len)? / width.lanes();
    let mut launch = Launch::default();
    launch.write(&out).params(&MapParams { count, splits, ..Default::default() });
    let expr = epilogue.bind(width, &mut launch)?;
    launch.read(partials);
    launch.run(
        gpu,
        &Map { expr, walk: Walk::Partials, f16: gpu.capabilities().f16 },
        count.div_ceil(THREADS).into(),
    )?;
    Ok(out)
}
