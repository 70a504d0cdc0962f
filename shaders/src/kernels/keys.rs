//! Which stored keys of the tensor kernels are sound.

use super::{
    Append, Attention, Column, CooperativeTile, DType, Dequantize, Engine, Expr, Format, IndexSelect,
    KvFormat, Map, Matmul, Matvec, Merge, Op, Reduce, Rows, Scatter, SortRows, Step, Sweep, THREADS, Tile,
    Walk, Window,
};
use crate::keys::{Rebuilt, parse};

/// More axes than any launch has parameters for.
const MOST_AXES: u8 = 64;

pub(crate) fn rebuild(family: &str, key: &str) -> Rebuilt {
    parse(family, key, is_map)
        .or_else(|| parse(family, key, is_matmul))
        .or_else(|| parse(family, key, is_rows))
        .or_else(|| parse(family, key, is_matvec))
        .or_else(|| parse(family, key, is_attention))
        .or_else(|| parse(family, key, |it: &Append| is_width(it.width)))
        .or_else(|| parse(family, key, |_: &Merge| true))
        .or_else(|| parse(family, key, |it: &SortRows| SortRows::SLOTS.contains(&it.slots)))
        .or_else(|| parse(family, key, |_: &Dequantize| true))
        .or_else(|| parse(family, key, |it: &Reduce| is_program(&it.expr)))
        .or_else(|| parse(family, key, |it: &Scatter| is_program(&it.values)))
        .or_else(|| parse(family, key, |it: &IndexSelect| is_program(&it.source) && is_program(&it.indices)))
        .or_else(|| {
            parse(family, key, |it: &Window| {
                it.column.is_none_or(Column::is_sound)
                    && [&it.image, &it.epilogue].into_iter().chain(&it.weights).all(is_program)
            })
        })
}

fn is_program(expr: &Expr) -> bool {
    let is_step = |(position, step): (usize, &Step)| {
        let earlier = |operands: &[u8]| operands.iter().all(|&operand| usize::from(operand) < position);
        match step.op {
            Op::Input(index) => usize::from(index) < expr.inputs.len(),
            Op::Scalar(first) | Op::Index(first) => first < expr.scalars,
            Op::Uniform(first) | Op::Normal(first) => first.saturating_add(3) < expr.scalars,
            Op::Product => true,
            Op::Cast(a) | Op::Unary(_, a) => earlier(&[a]),
            Op::Binary(_, a, b) | Op::Rank(_, a, b) => earlier(&[a, b]),
            Op::Select(condition, a, b) => earlier(&[condition, a, b]),
        }
    };
    (1..256).contains(&expr.steps.len())
        && expr.inputs.len() <= 8
        && expr.inputs.iter().all(|input| input.rank <= MOST_AXES)
        && expr.steps.iter().enumerate().all(is_step)
}

fn is_map(map: &Map) -> bool {
    let walks = match map.walk {
        Walk::Linear(each) => (1..=16).contains(&each),
        Walk::Tiled(input) => usize::from(input) < map.expr.inputs.len(),
        Walk::Partials => true,
    };
    walks && map.out_rank <= MOST_AXES && is_program(&map.expr)
}

fn is_rows(rows: &Rows) -> bool {
    powers_of_two(&[rows.team], 1, THREADS)
        && rows.held <= 32
        && is_program(&rows.input)
        && is_program(&rows.epilogue)
}

fn is_matvec(matvec: &Matvec) -> bool {
    matches!(matvec.format, Format::Quantized(_) | Format::Floats(DType::F32 | DType::F16 | DType::BF16))
        && powers_of_two(&[matvec.team], 8, THREADS)
        && powers_of_two(&[matvec.rows], 1 + u32::from(matvec.gated), 8)
        && powers_of_two(&[matvec.lanes], 1, 128)
        && is_program(&matvec.epilogue)
}

fn is_width(width: u32) -> bool {
    width.is_multiple_of(8) && (8..=Attention::MAX_WIDTH).contains(&width)
}

fn is_attention(attention: &Attention) -> bool {
    let sweeps = match attention.sweep {
        Sweep::Registers { keys } => powers_of_two(&[keys], 4, 64),
        Sweep::Cooperative { keys, size, .. } => {
            powers_of_two(&[size], 8, 16)
                && powers_of_two(&[keys], 16, 64)
                && powers_of_two(&[attention.lanes], size, 64)
        }
        Sweep::Stream { heads, fresh } => {
            (1..=8).contains(&heads)
                && (fresh.is_none() || (attention.cached && attention.keys != KvFormat::Q8))
        }
    };
    sweeps
        && is_width(attention.width)
        && powers_of_two(&[attention.lanes], 1, 128)
        && powers_of_two(&[attention.threads], attention.lanes.max(attention.team()), 1024)
}

fn powers_of_two(sizes: &[u32], least: u32, most: u32) -> bool {
    sizes.iter().all(|size| size.is_power_of_two() && (least..=most).contains(size))
}

fn is_matmul(matmul: &Matmul) -> bool {
    let divides = match matmul.engine {
        Engine::Registers(Tile { m, n, k, thread_m, thread_n, slices }) => {
            powers_of_two(&[m, n, k], 4, 256)
                && powers_of_two(&[thread_m], 4, m.min(16))
                && powers_of_two(&[thread_n], 4, n.min(16))
                && powers_of_two(&[slices], (k / 64).max(1), k / 2)
        }
        Engine::Cooperative(CooperativeTile { size, lanes, subgroups, fragments, k, .. }) => {
            powers_of_two(&[size], 8, 16)
                && powers_of_two(&[lanes], 4, 128)
                && powers_of_two([subgroups, fragments].as_flattened(), 1, 8)
                && powers_of_two(&[k], size, 128)
        }
    };
    divides
        && matmul.engine.threads() <= 1024
        && matmul.engine.workgroup_bytes() <= 128 << 10
        && matmul.batch_rank <= MOST_AXES
        && is_program(&matmul.epilogue)
}
