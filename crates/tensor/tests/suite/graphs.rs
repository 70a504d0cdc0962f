//! Random graphs of operations, views and dtypes: lazy, evaluated step by step, and in f64, all three must agree.
//!
//! Values stay small whole numbers, so that every dtype and every order of summing gives the same answer.

use fastrand::Rng;
use warpweft_tensor::{Conv, DType, Device, Pad, Pool, Result, Slice, Tensor, runtime::AdapterKind};

use crate::{
    Outcome,
    reference::{Array, Place, assert_close, assert_exact, stored},
};

on_every_backend!(lazy_eager_and_reference_agree);

/// The largest whole number below which bf16 has no gaps.
const EXACT: f64 = 256.0;

fn any_dtype(device: &Device, rng: &mut Rng) -> DType {
    let dtypes: Vec<_> = DType::ALL.iter().copied().filter(|&dtype| device.supports(dtype)).collect();
    dtypes[rng.usize(..dtypes.len())]
}

#[derive(Clone)]
struct Value {
    lazy: Tensor,
    eager: Tensor,
    wanted: Array,
    /// How it was made, for the failure's message.
    story: String,
}

impl Value {
    fn leaf(shape: &[usize], dtype: DType, rng: &mut Rng, device: &Device) -> Result<Self> {
        let wanted = Array::whole(shape, dtype, rng.u64(..));
        let place = if rng.bool() { Place::DENSE } else { Place::SCATTERED[rng.usize(..4)] };
        let lazy = wanted.placed(place, device)?;
        Ok(Self { eager: lazy.clone(), lazy, wanted, story: format!("{dtype}{shape:?}") })
    }

    fn with(
        &self,
        other: &Self,
        name: &str,
        op: impl Fn(&Tensor, &Tensor) -> Result<Tensor>,
        wanted: Array,
    ) -> Result<Self> {
        let (lazy, eager) = (op(&self.lazy, &other.lazy)?, op(&self.eager, &other.eager)?.eval()?);
        let operand = if std::ptr::eq(self, other) { "" } else { &other.story };
        Ok(Self {
            wanted: wanted.typed(lazy.dtype()),
            lazy,
            eager,
            story: format!("{}.{name}({operand})", self.story),
        })
    }

    fn then(&self, name: &str, op: impl Fn(&Tensor) -> Result<Tensor>, wanted: Array) -> Result<Self> {
        self.with(self, name, |x, _| op(x), wanted)
    }

    /// Whether its dtype, and any that it may be promoted to, holds every value.
    fn is_exact(&self) -> bool {
        self.wanted
            .values
            .iter()
            .all(|&value| value.abs() <= EXACT && stored(value, self.wanted.dtype) == value)
    }
}

/// A second operand that is not a bool: one from `pool`, or a new one like `x`.
fn operand(x: &Value, shape: &[usize], pool: &[Value], rng: &mut Rng) -> Result<Value> {
    match pool.iter().rfind(|value| value.wanted.shape == shape && value.wanted.dtype != DType::Bool) {
        Some(value) if rng.u8(..4) > 0 => Ok(value.clone()),
        _ => Value::leaf(shape, x.wanted.dtype, rng, x.lazy.device()),
    }
}

/// An array of `shape` whose values come from their index and the line of `array` along `axis` there.
fn by_lines(array: &Array, axis: usize, shape: &[usize], value: impl Fn(&[usize], Vec<f64>) -> f64) -> Array {
    Array::from_fn(shape, array.dtype, |index| {
        let at = |at| array.at(&[&index[..axis], &[at], &index[axis + 1..]].concat());
        value(index, (0..array.shape[axis]).map(at).collect())
    })
}

/// A random operation on `x`, whose second operand, if it has one, may come from `pool`.
fn step(x: &Value, pool: &[Value], rng: &mut Rng) -> Result<Value> {
    match rng.u8(..10) {
        0..=2 => moved(x, rng),
        kind if kind == 3 || x.wanted.dtype == DType::Bool => {
            let dtype = any_dtype(x.lazy.device(), rng);
            let wanted = if dtype == DType::Bool { x.wanted.cast(dtype) } else { x.wanted.clone() };
            x.then("cast", |x| x.cast(dtype), wanted)
        }
        4..=6 => elementwise(x, pool, rng),
        _ => combined(x, pool, rng),
    }
}

/// Views, and whatever else only moves values.
fn moved(x: &Value, rng: &mut Rng) -> Result<Value> {
    let (a, shape, device) = (&x.wanted, &x.wanted.shape, x.lazy.device());
    let (rank, axis) = (shape.len(), rng.usize(..shape.len()));
    let len = shape[axis];
    let picked = |count: usize, source: &dyn Fn(usize) -> usize| {
        a.take(axis, &Array::from_fn(&[count], DType::U32, |at| source(at[0]) as f64))
    };
    match rng.u8(..12) {
        0 | 1 => {
            let mut order: Vec<_> = (0..rank).collect();
            rng.shuffle(&mut order);
            x.then("permute", |x| x.permute(&order), a.permute(&order))
        }
        2 => {
            let start = rng.usize(..len);
            let len = rng.usize(1..=len - start);
            x.then("narrow", |x| x.narrow(axis, start, len), a.narrow(axis, start, len))
        }
        3 => {
            let mut sizes = shape.clone();
            rng.shuffle(&mut sizes);
            if rank > 2 && rng.bool() {
                sizes[0] *= sizes.pop().expect("there are three");
            }
            x.then("reshape", |x| x.reshape(&sizes), a.reshape(&sizes))
        }
        4 => {
            let mut sizes: Vec<_> = shape.iter().map(|&size| if size == 1 { 4 } else { size }).collect();
            sizes.splice(..0, (rank < 4).then_some(2));
            x.then("broadcast", |x| x.broadcast_to(&sizes), a.broadcast(&sizes))
        }
        5 => {
            let picks = Array::random(&[rng.usize(1..5)], DType::U32, 0.0..len as f64, rng.u64(..));
            x.then("index_select", |x| x.index_select(axis, &picks.on(device)?), a.take(axis, &picks))
        }
        6 => {
            let picks = Array::random(shape, DType::I64, 0.0..len as f64, rng.u64(..));
            let wanted = by_lines(a, axis, shape, |index, line| line[picks.at(index) as usize]);
            x.then("gather", |x| x.gather(axis, &picks.on(device)?), wanted)
        }
        7 => x.then("flip", |x| x.flip(axis), picked(len, &|at| len - 1 - at)),
        8 => {
            let slices: Vec<_> =
                (0..=axis).map(|at| Slice::from(..).step(1 + usize::from(at == axis))).collect();
            x.then("step", |x| x.slice(&slices[..]), picked(len.div_ceil(2), &|at| 2 * at))
        }
        9 => {
            let wanted = picked(len + 1, &|at| at % len);
            x.then("cat", |x| Tensor::cat([x, &x.narrow(axis, 0, 1)?], axis), wanted)
        }
        10 => {
            let widths: Vec<_> = (axis..rank).map(|at| [usize::from(at == axis); 2]).collect();
            let wanted = picked(len + 2, &|at| at.clamp(1, len) - 1);
            x.then("pad", |x| x.pad(&widths, Pad::Replicate), wanted)
        }
        _ => {
            let above = |index: &[usize]| if index[rank - 1] >= index[rank - 2] { a.at(index) } else { 0.0 };
            x.then("triu", |x| x.triu(0), Array::from_fn(shape, a.dtype, above))
        }
    }
}

fn elementwise(x: &Value, pool: &[Value], rng: &mut Rng) -> Result<Value> {
    let (a, shape) = (&x.wanted, &x.wanted.shape);
    let first = if rng.bool() { 0 } else { rng.usize(..shape.len() - 1) };
    let y = operand(x, &shape[first..], pool, rng)?;
    let both = |function: fn(f64, f64) -> f64| a.zip(&y.wanted, function);
    match rng.u8(..8) {
        0 => x.then("neg", Tensor::neg, a.map(|x| -x)),
        1 => x.then("add1", |x| x + 1, a.map(|x| x + 1.0)),
        2 | 3 => x.with(&y, "sub", |x, y| x - y, both(|x, y| x - y)),
        4 => x.with(&y, "mul", |x, y| x * y, both(|x, y| x * y)),
        5 => x.with(&y, "where", |x, y| x.gt(y)?.where_cond(x, y), both(f64::max)),
        6 => x.with(&y, "le", |x, y| x.le(y), both(|x, y| (x <= y).into())),
        _ => x.with(
            &y,
            "masked_fill",
            |x, y| x.masked_fill(&x.eq(y)?, 3),
            both(|x, y| if x == y { 3.0 } else { x }),
        ),
    }
}

/// Operations that make a value from many.
fn combined(x: &Value, pool: &[Value], rng: &mut Rng) -> Result<Value> {
    let (a, shape, device) = (&x.wanted, &x.wanted.shape, x.lazy.device());
    let (rank, axis) = (shape.len(), rng.usize(..shape.len()));
    let along = |value: &dyn Fn(usize, Vec<f64>) -> f64| {
        by_lines(a, axis, shape, |index, line| value(index[axis], line))
    };
    let order = |line: &[f64]| {
        let mut order: Vec<_> = (0..line.len()).collect();
        order.sort_by_key(|&at| -line[at] as i64);
        order
    };
    let rows = [Tensor::INFER, 1, shape[rank - 1]];
    match rng.u8(..11) {
        0 => x.then("sum", |x| x.sum_keepdim(axis), a.sum(&[axis])),
        1 => x.then("max", |x| x.max_keepdim(axis), a.reduce(&[axis], f64::max)),
        2 => x.then(
            "argmax",
            |x| x.argmax_keepdim(axis),
            along(&|_, line| order(&line)[0] as f64).narrow(axis, 0, 1),
        ),
        3 => x.then("cumsum", |x| x.cumsum(axis), along(&|at, line| line[..=at].iter().sum())),
        4 => x.then("sort", |x| Ok(x.sort(axis, true)?.0), along(&|at, line| line[order(&line)[at]])),
        5 => x.then("argsort", |x| x.argsort(axis, true), along(&|at, line| order(&line)[at] as f64)),
        6 => {
            let picks = Array::random(&[shape[axis]], DType::I32, 0.0..shape[axis] as f64, rng.u64(..));
            let added = |at, line: Vec<f64>| {
                line[at]
                    + line
                        .iter()
                        .zip(&picks.values)
                        .filter(|(_, to)| **to == at as f64)
                        .map(|(x, _)| x)
                        .sum::<f64>()
            };
            x.then("index_add", |x| x.index_add(axis, &picks.on(device)?, x), along(&added))
        }
        7 => {
            let near = |index: &[usize], line: Vec<f64>| {
                let at = index[rank - 1];
                line[at.saturating_sub(1)..line.len().min(at + 2)].iter().copied().fold(f64::MIN, f64::max)
            };
            let pool =
                |x: &Tensor| x.reshape(rows)?.max_pool1d(Pool::new(3).stride(1).padding(1))?.reshape(shape);
            x.then("max_pool", pool, by_lines(a, rank - 1, shape, near))
        }
        8 => {
            let y = operand(x, &[1, 1, 3], pool, rng)?;
            let filtered = |index: &[usize], line: Vec<f64>| {
                let near = |tap: usize| line.get((index[rank - 1] + tap).wrapping_sub(1)).unwrap_or(&0.0);
                (0..3).map(|tap| near(tap) * y.wanted.values[tap]).sum()
            };
            let conv = |x: &Tensor, y: &Tensor| {
                x.reshape(rows)?.conv1d(y, None, Conv::new().padding(1))?.reshape(shape)
            };
            x.with(&y, "conv", conv, by_lines(a, rank - 1, shape, filtered))
        }
        _ => {
            let theirs = [&shape[axis.min(rank - 2)..rank - 2], &[shape[rank - 1], rng.usize(3..5)]].concat();
            let y = operand(x, &theirs, pool, rng)?;
            x.with(&y, "matmul", Tensor::matmul, a.matmul(&y.wanted))
        }
    }
}

fn check_graph(seed: u64, device: &Device) -> Outcome {
    let rng = &mut Rng::with_seed(seed);
    let shape: Vec<_> = (0..rng.usize(2..5)).map(|_| [1, 2, 3, 4, 4, 8][rng.usize(..6)]).collect();
    let mut pool = vec![Value::leaf(&shape, any_dtype(device, rng), rng, device)?];
    for _ in 0..12 {
        // Whether a handle is still held changes what may fuse.
        let x = match rng.u8(..4) {
            0 => pool[rng.usize(..pool.len())].clone(),
            _ => pool.pop().expect("a value goes back for each one taken"),
        };
        let next = step(&x, &pool, rng)?;
        pool.push(if next.is_exact() { next } else { x });
        if rng.u8(..12) == 0 {
            pool[rng.usize(..pool.len())].lazy.eval()?;
        }
    }
    if rng.u8(..3) == 0 {
        let Value { lazy, wanted, story, .. } = pool.pop().expect("the pool is never empty");
        let weights = lazy.cast(DType::F32)?.softmax(-1)?.neg()?;
        drop(lazy);
        let wanted = wanted.softmax(wanted.shape.len() - 1).map(|x| -x).typed(DType::F32);
        assert_close(&weights, &wanted, [0.0, 1e-6], (seed, "softmax", story));
    }
    rng.shuffle(&mut pool);
    for Value { lazy, eager, wanted, story } in pool {
        assert_exact(&eager, &wanted, (seed, "eager", &story));
        assert_exact(&lazy, &wanted, (seed, "lazy", &story));
    }
    Ok(())
}

fn lazy_eager_and_reference_agree(device: &Device) -> Outcome {
    // Fusing is the same on every device, and only the CPU runs a new graph without compiling.
    let seeds = match device.as_gpu() {
        None => 0..3000,
        Some(gpu) if gpu.info().kind != AdapterKind::Software => 0..40,
        Some(gpu) if gpu.capabilities().subgroups.is_some() => 0..8,
        Some(_) => 8..16,
    };
    seeds.into_iter().try_for_each(|seed| check_graph(seed, device))
}
