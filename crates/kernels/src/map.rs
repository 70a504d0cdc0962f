//! Launching elementwise programs.

use warpweft_runtime::{
    Buffer, Gpu, Result,
    internal::{Launch, distance},
};
use warpweft_shaders::kernels::{Load, Map, MapParams, THREADS, Walk, Width};

use crate::{
    Axis, DType, Program, View,
    bind::{first_element, output, width_for, word},
    job::volume,
    seams::{output_in_parts, room},
};

pub(crate) fn run(gpu: &Gpu, program: &Program) -> Result<Buffer<u8>> {
    let out = View::whole(output(program.len, program.dtype())?, program.dtype());
    if program.len == 0 {
        return Ok(out.buffer);
    }
    if out.is_bindable(gpu)? && program.is_bindable(gpu)? {
        return launch(gpu, program, &out, Some(&out.buffer)).map(|()| out.buffer);
    }
    let out = output_in_parts(gpu, program.len, program.dtype())?;
    for range in program.windows(gpu, 0..program.len, 1, Some(&out))? {
        let target = out.part(range.start, &[Axis { size: range.len(), stride: 1 }])?;
        launch(gpu, &program.window(gpu, range)?, &target, None)?;
    }
    Ok(out.buffer)
}

/// `buffer`, or a copy of it where its binding would not begin with its first element.
pub(crate) fn aligned(gpu: &Gpu, buffer: &Buffer<u8>, dtype: DType) -> Result<Buffer<u8>> {
    match first_element(buffer, dtype) {
        0 => Ok(buffer.clone()),
        _ => run(gpu, &Program::of_buffer(buffer.clone(), dtype)),
    }
}

/// Runs a kernel that `start`s with any epilogue, and so that its results, of `dtype`, pass through `epilogue`: in
/// the kernel where that can be bound, and otherwise after it.
pub(crate) fn finished(
    gpu: &Gpu,
    epilogue: &Program,
    dtype: DType,
    start: impl FnOnce(&Program) -> Result<Buffer<u8>>,
) -> Result<Buffer<u8>> {
    if epilogue.len <= room(gpu, epilogue.dtype().size()) && epilogue.is_bindable(gpu)? {
        return start(epilogue);
    }
    run(gpu, &epilogue.finishing(View::whole(start(&Program::product(epilogue.len, dtype))?, dtype)))
}

/// An input that is being transposed, and the output as planes of rows and columns with that input along the rows.
fn transposed(gpu: &Gpu, program: &Program) -> Option<(u8, [usize; 2])> {
    program.inputs.iter().zip(0..).find_map(|(view, input)| {
        let (inner, outer) = view.axes.split_last()?;
        let along = outer.iter().rposition(|axis| axis.stride == 1).filter(|_| inner.stride > 1)?;
        let columns = volume(&view.axes[along + 1..].iter().map(|axis| axis.size).collect::<Vec<_>>());
        // Below this a tile would be mostly empty, and the plain walk finds its lines in the cache anyway.
        let tile_bytes = Map::TILE_ROWS * (Map::TILE_COLUMNS + 1) * view.dtype.widened().size() as u32;
        (outer[along].size >= 8 && columns >= 16 && tile_bytes <= gpu.capabilities().max_workgroup_bytes)
            .then_some((input, [outer[along].size, columns]))
    })
}

/// Runs `program` into `target`. `fresh` is the buffer that this lies in, if that fits a binding and nothing in it
/// need be kept.
pub(crate) fn launch(gpu: &Gpu, program: &Program, target: &View, fresh: Option<&Buffer<u8>>) -> Result<()> {
    let mut launch = Launch::default();
    let out_first = match fresh {
        Some(whole) => {
            launch.write(whole);
            distance(whole, &target.buffer) as usize / target.dtype.size()
        }
        None => {
            launch.update(&target.buffer);
            first_element(&target.buffer, target.dtype)
        }
    };
    // The last four may run on only into padding.
    let reaches_padding =
        fresh.is_some_and(|whole| whole.len() == target.buffer.len()) && target.is_contiguous();
    let widest = match reaches_padding || (program.len.is_multiple_of(4) && target.has_whole_fours()) {
        true => Width::Four,
        false => Width::One,
    };

    let mut params = MapParams { out_first: word(out_first)?, ..Default::default() };
    let (walk, width, groups) = match transposed(gpu, program) {
        Some((input, [rows, columns])) => {
            (params.rows, params.columns) = (word(rows)?, word(columns)?);
            let tiles = u64::from(params.rows.div_ceil(Map::TILE_ROWS))
                * u64::from(params.columns.div_ceil(Map::TILE_COLUMNS));
            let width = if widest == Width::Four { width_for(columns) } else { widest };
            (Walk::Tiled(input), width, tiles * (program.len / rows / columns) as u64)
        }
        None => {
            // A thread keeps 16 bytes of its widest operand in flight; more measured no faster.
            let size =
                program.inputs.iter().map(|view| view.dtype.size()).fold(program.dtype().size(), usize::max);
            let each = (16 / size as u32 / widest.lanes()).clamp(1, 4);
            params.count = word(program.len)?.div_ceil(widest.lanes());
            (Walk::Linear(each as u8), widest, params.count.div_ceil(THREADS * each).into())
        }
    };
    launch.params(&params);
    let out_axes = if target.is_contiguous() { &[][..] } else { &target.axes };
    for axis in out_axes {
        launch.params(&[word(axis.size)?, word(axis.stride)?]);
    }
    let mut expr = program.bind(width, &mut launch)?;
    if let Walk::Tiled(input) = walk {
        expr.inputs[usize::from(input)].load = Load::Staged;
    }
    launch.run(gpu, &Map { expr, walk, out_rank: out_axes.len() as u8, f16: gpu.capabilities().f16 }, groups)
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
    let shader = Map { expr, walk: Walk::Partials, out_rank: 0, f16: gpu.capabilities().f16 };
    launch.run(gpu, &shader, count.div_ceil(THREADS).into())?;
    Ok(out)
}
