//! A list of shader variants that between them take every branch of every template.

use smallvec::smallvec;
use warpweft_shaders::{
    Variant,
    kernels::{
        Append, Attention, Column, Dequantize, Engine, Expr, Fresh, IndexSelect, Input, Lanes, Load, Map,
        Matmul, Matvec, Merge, Operand, Reduce, Rows, Scatter, SortRows, Sweep, Walk, Width, Window,
    },
};

use crate::{
    Binary, DType, Format, KvFormat, Op, Pairing, Quantization, Reduction, RowOp, Step, Unary, WindowOp,
    matmul::configs::CONFIGS, weights,
};

const FACTORS: [DType; 6] = [DType::F32, DType::F16, DType::U32, DType::I32, DType::BF16, DType::F64];
const WIDTHS: [Width; 2] = [Width::One, Width::Four];

/// Shaders for tests to validate, translate and compile.
///
/// Fused programs are without number, so this is not every shader there can be. It has every operation on
/// every type, every way to load and store, and every matmul configuration.
pub fn variants() -> Vec<Variant> {
    let sorts = vec![Variant::of(&SortRows { slots: SortRows::SLOTS[0] })];
    [
        sorts,
        maps(),
        reductions(),
        rows(),
        selects(),
        scatters(),
        windows(),
        matmuls(),
        matvecs(),
        attentions(),
    ]
    .concat()
}

fn push(expr: &mut Expr, op: Op, dtype: DType) -> u8 {
    expr.steps.push(Step { op, dtype });
    expr.steps.len() as u8 - 1
}

/// Reads `dtype` in each way that `width` allows, and combines what it reads.
fn loads(dtype: DType, width: Width) -> Expr {
    let ways = [(Load::Gather, 3), (Load::Splat, 0), (Load::Vector, 2)];
    let inputs = ways[..if width == Width::One || dtype.size() == 8 { 1 } else { 3 }]
        .iter()
        .map(|&(load, rank)| Input { dtype, rank, load });
    let mut expr = Expr { steps: smallvec![], inputs: inputs.collect(), scalars: 4, width };
    let mut last = push(&mut expr, Op::Scalar(0), dtype.widened());
    for index in 0..expr.inputs.len() as u8 {
        let input = push(&mut expr, Op::Input(index), dtype);
        last = push(&mut expr, Op::Binary(Binary::Max, last, input), dtype);
    }
    expr
}

/// A bias and an activation on a kernel's results.
fn epilogue(dtype: DType, width: Width) -> Expr {
    let mut expr = loads(dtype, width);
    let bias = expr.steps.len() as u8 - 1;
    let product = push(&mut expr, Op::Product, dtype.widened());
    let sum = push(&mut expr, Op::Binary(Binary::Add, product, bias), dtype);
    push(&mut expr, Op::Unary(Unary::Relu, sum), dtype);
    expr
}

/// Every operation that `dtype` has, in a chain.
fn every_op(dtype: DType) -> Expr {
    let mut expr = loads(dtype, Width::One);
    let input = expr.steps.len() as u8 - 1;
    let mut last = input;
    for &op in Unary::ALL.iter().filter(|op| op.accepts(dtype) && (dtype != DType::F64 || op.has_double())) {
        last = push(&mut expr, Op::Unary(op, last), dtype);
    }
    for &op in Binary::ALL.iter().filter(|op| op.accepts(dtype) && (dtype != DType::F64 || op.has_double())) {
        let result =
            push(&mut expr, Op::Binary(op, last, input), if op.compares() { DType::Bool } else { dtype });
        last = if op.compares() { push(&mut expr, Op::Select(result, last, input), dtype) } else { result };
    }
    if dtype.size() < 8 {
        let place = push(&mut expr, Op::Index(0), DType::U32);
        let rank = push(&mut expr, Op::Rank(dtype.is_float(), last, place), DType::I64);
        last = push(&mut expr, Op::Cast(rank), dtype);
    }
    // Casts through f64 are left to its own list, so that browsers can compile the others.
    let casts =
        DType::ALL.iter().filter(|&&to| to != DType::F64 || dtype == to).map(|&to| (Op::Cast(input), to));
    for (op, from) in
        casts.chain([(Op::Index(0), DType::U32), (Op::Uniform(0), DType::F32), (Op::Normal(0), DType::F32)])
    {
        let value = push(&mut expr, op, from);
        let value = push(&mut expr, Op::Cast(value), dtype);
        last = push(&mut expr, Op::Binary(Binary::Min, last, value), dtype);
    }
    expr
}

fn maps() -> Vec<Variant> {
    let tiled = |mut expr: Expr, f16| {
        expr.inputs[0].load = Load::Staged;
        Map { expr, walk: Walk::Tiled(0), out_rank: 0, f16 }
    };
    let mut maps = Vec::new();
    for &dtype in DType::ALL {
        maps.push(match dtype.size() {
            8 => Map { expr: every_op(dtype), walk: Walk::Linear(2), out_rank: 1, f16: false },
            _ => tiled(every_op(dtype), false),
        });
        maps.push(Map {
            expr: loads(dtype, Width::Four),
            walk: Walk::Linear((4 / dtype.size() as u8).max(1)),
            out_rank: 3,
            f16: false,
        });
    }
    for width in WIDTHS {
        maps.push(tiled(loads(DType::F16, width), true));
        maps.extend([DType::F32, DType::I32].map(|dtype| Map {
            expr: epilogue(dtype, width),
            walk: Walk::Partials,
            out_rank: 0,
            f16: false,
        }));
    }
    maps.iter().map(Variant::of).collect()
}

fn reductions() -> Vec<Variant> {
    let layouts = [(Width::One, Lanes::Along), (Width::Four, Lanes::Along), (Width::Four, Lanes::Across)];
    let mut variants = Vec::new();
    for (position, dtype) in DType::ALL.iter().copied().enumerate() {
        for (op, (width, lanes)) in
            [Reduction::Sum, [Reduction::Min, Reduction::Product][position % 2], Reduction::Max]
                .into_iter()
                .zip(layouts.into_iter().cycle().skip(position))
        {
            let width = if dtype.size() == 8 && lanes == Lanes::Across { Width::One } else { width };
            variants.push(Variant::of(&Reduce { expr: loads(dtype, width), op, lanes }));
        }
    }
    variants
}

fn rows() -> Vec<Variant> {
    let shapes =
        [(1, 1, Width::One, DType::F16), (8, 3, Width::Four, DType::F32), (256, 8, Width::Four, DType::F16)];
    let mut variants = Vec::new();
    for op in [RowOp::Softmax, RowOp::LogSoftmax, RowOp::RootMeanSquare, RowOp::Standardize] {
        let streamed = ((256, 0, WIDTHS[op as usize % 2], DType::F32), op as usize > 1);
        for ((team, held, width, dtype), subgroups) in
            shapes.into_iter().flat_map(|shape| [(shape, false), (shape, true)]).chain([streamed])
        {
            let (input, epilogue) = (loads(dtype, width), epilogue(dtype, width));
            variants.push(Variant::of(&Rows { op, input, epilogue, team, held, subgroups, f16: false }));
        }
    }
    variants
}

fn selects() -> Vec<Variant> {
    let indices = [DType::U32, DType::I32, DType::I64, DType::U8].into_iter().cycle();
    let cases = WIDTHS.into_iter().flat_map(|width| DType::ALL.iter().map(move |&dtype| loads(dtype, width)));
    let select = |(source, index): (Expr, DType)| {
        let each = source.width == Width::One && index != DType::I32;
        Variant::of(&IndexSelect { source, indices: loads(index, Width::One), each, f16: false })
    };
    cases.zip(indices).map(select).collect()
}

fn scatters() -> Vec<Variant> {
    let cases = DType::ALL.iter().map(|&dtype| (dtype, Reduction::Sum)).chain([(DType::U32, Reduction::Max)]);
    cases.map(|(dtype, op)| Variant::of(&Scatter { values: loads(dtype, Width::One), op })).collect()
}

fn windows() -> Vec<Variant> {
    let ops = [WindowOp::Convolve, WindowOp::Max, WindowOp::ArgMax];
    let cases = [DType::F32, DType::F16, DType::I64].into_iter().flat_map(|dtype| ops.map(|op| (dtype, op)));
    let window = |((dtype, op), width): ((DType, WindowOp), Width)| {
        let (image, result) =
            (loads(dtype, Width::One), if op == WindowOp::ArgMax { DType::U32 } else { dtype });
        let weights = (op == WindowOp::Convolve).then(|| image.clone());
        let column = (weights.is_some() && dtype == DType::F32).then_some(Column { taps: 3, stride: 2 });
        Variant::of(&Window { op, image, weights, column, epilogue: epilogue(result, width), f16: false })
    };
    cases.zip(WIDTHS.into_iter().cycle()).map(window).collect()
}

/// Every configuration, twice, with the loaders and types going round.
fn matmuls() -> Vec<Variant> {
    let mut variants = Vec::new();
    for (turn, config) in CONFIGS.iter().flat_map(|config| [config; 2]).enumerate() {
        let bit = |position: usize| (turn * 11) >> position & 1 == 1;
        let (mut engine, mut dtype, mut vector) =
            (config.engine, FACTORS[turn / 2 % FACTORS.len()], [bit(2), bit(3)]);
        if let Engine::Cooperative(tile) = &mut engine {
            tile.vector_slabs = turn % 2 == 1;
            (tile.size, tile.lanes, dtype, vector) =
                (if turn % 2 == 0 { 8 } else { 16 }, 32, DType::F16, [true; 2]);
        }
        let patches = turn % 3 == 0 && dtype.is_float();
        let quantization =
            (turn % 3 == 1 && dtype.widened() == DType::F32).then(|| Quantization::ALL[turn % 10]);
        let is_rows = patches || quantization.is_some();
        let [a, b] = [0, 1].map(|side| Operand {
            dtype,
            along_k: is_rows || bit(side),
            vector: is_rows || vector[side],
        });
        let (whole_steps, batch_rank, epilogue) =
            (bit(4), (turn % 3) as u8, epilogue(dtype, WIDTHS[usize::from(turn % 5 != 4)]));
        variants.push(Variant::of(&Matmul {
            engine,
            a,
            b,
            patches,
            quantization,
            whole_steps,
            batch_rank,
            epilogue,
            f16: config.is_cooperative(),
        }));
    }
    variants
}

/// Every format, with the configurations and the options going round.
fn matvecs() -> Vec<Variant> {
    let floats = [DType::F32, DType::F16, DType::BF16].map(Format::Floats);
    let matvec = |(turn, format): (usize, Format)| {
        let [rows, team] = weights::CONFIGS[turn * 5 % 18];
        let (lanes, normalized, gated) = ([1, 32, 4][turn % 3], turn % 2 == 0, rows > 1 && turn % 4 < 2);
        let epilogue = epilogue(DType::F32, Width::One);
        Variant::of(&Matvec { format, team, rows, lanes, normalized, gated, epilogue, f16: false })
    };
    let quantized = Quantization::ALL.iter().copied();
    let decoders = quantized.clone().step_by(3).map(|quantization| Variant::of(&Dequantize { quantization }));
    quantized.map(Format::Quantized).chain(floats).enumerate().map(matvec).chain(decoders).collect()
}

fn attentions() -> Vec<Variant> {
    use KvFormat::{BF16, F16, F32, Q8};
    let cases = [
        (Sweep::Registers { keys: 8 }, 32, 24, [F32, Q8]),
        (Sweep::Registers { keys: 4 }, 1, 8, [BF16, F32]),
        (Sweep::Cooperative { keys: 32, size: 16, vector_slabs: true, lockstep: false }, 32, 40, [F16, F16]),
        (Sweep::Cooperative { keys: 16, size: 8, vector_slabs: false, lockstep: false }, 32, 16, [F16, Q8]),
        (
            Sweep::Stream { heads: 2, fresh: Some(Fresh { pairing: Some(Pairing::Halves) }) },
            32,
            64,
            [F32, F16],
        ),
        (Sweep::Stream { heads: 1, fresh: None }, 1, 40, [F16, BF16]),
    ];
    let attention = |(turn, (sweep, lanes, width, [queries, keys])): (usize, (_, _, _, [_; 2]))| {
        let (masked, cached) = (turn % 2 == 1, turn % 3 != 0);
        Variant::of(&Attention {
            sweep,
            threads: 64,
            lanes,
            width,
            queries,
            keys,
            masked,
            cached,
            partial: turn % 2 == 0,
            f16: false,
        })
    };
    let appends = [(F32, None), (F16, Some(Pairing::Halves)), (Q8, Some(Pairing::Neighbors))]
        .map(|(cache, pairing)| Variant::of(&Append { width: 24, inputs: F32, cache, pairing, f16: false }));
    let merge = Variant::of(&Merge { results: F16, f16: false });
    cases.into_iter().enumerate().map(attention).chain(appends).chain([merge]).collect()
}
