//! Random graphs of operations and views: lazy, evaluated step by step, and in f64, all three must agree.
//!
//! Values stay small whole numbers, so that every dtype and every order of summing gives the same answer.

use fastrand::Rng;
use warpweft_tensor::{DType, Device, Result, Tensor};

use crate::{
    Outcome,
    reference::{Array, Place, assert_close, assert_exact},
};

on_every_backend!(lazy_eager_and_reference_agree);

/// The largest whole number below which f16 has no gaps.
const EXACT: f64 = 2048.0;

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
}

/// A random operation on `x`, whose second operand, if it has one, may come from `pool`.
fn step(x: &Value, pool: &[Value], rng: &mut Rng) -> Result<Value> {
    let (a, shape, device) = (&x.wanted, &x.wanted.shape, x.lazy.device());
    let (rank, axis) = (shape.len(), rng.usize(..shape.len()));
    let operand =
        |shape: &[usize], rng: &mut Rng| match pool.iter().rfind(|value| value.wanted.shape == shape) {
            Some(value) if rng.u8(..4) > 0 => Ok(value.clone()),
            _ => Value::leaf(shape, a.dtype, rng, device),
        };
    match rng.u8(..17) {
        0 => x.then("neg", Tensor::neg, a.map(|x| -x)),
        1 => x.then("add1", |x| x + 1, a.map(|x| x + 1.0)),
        2 => {
            let dtype = [DType::F32, DType::F16, DType::I32][rng.usize(..3)];
            x.then("cast", |x| x.cast(dtype), a.clone())
        }
        3..=5 => {
            let y = operand(shape, rng)?;
            x.with(&y, "sub", |x, y| x - y, a.zip(&y.wanted, |x, y| x - y))
        }
        6 => {
            let y = operand(&shape[axis..], rng)?;
            x.with(&y, "mul", |x, y| x * y, a.zip(&y.wanted, |x, y| x * y))
        }
        7 => {
            let y = operand(shape, rng)?;
            x.with(&y, "where", |x, y| x.gt(y)?.where_cond(x, y), a.zip(&y.wanted, f64::max))
        }
        8 | 9 => {
            let mut order: Vec<_> = (0..rank).collect();
            rng.shuffle(&mut order);
            x.then("permute", |x| x.permute(&order), a.permute(&order))
        }
        10 => {
            let start = rng.usize(..shape[axis]);
            let len = rng.usize(1..=shape[axis] - start);
            x.then("narrow", |x| x.narrow(axis, start, len), a.narrow(axis, start, len))
        }
        11 => {
            let mut sizes = shape.clone();
            rng.shuffle(&mut sizes);
            if rank > 2 && rng.bool() {
                sizes[0] *= sizes.pop().expect("there are three");
            }
            x.then("reshape", |x| x.reshape(&sizes), a.reshape(&sizes))
        }
        12 => {
            let mut sizes: Vec<_> = shape.iter().map(|&size| if size == 1 { 4 } else { size }).collect();
            sizes.splice(..0, (rank < 4).then_some(2));
            x.then("broadcast", |x| x.broadcast_to(&sizes), a.broadcast(&sizes))
        }
        13 if rng.bool() => x.then("sum", |x| x.sum_keepdim(axis), a.sum(&[axis])),
        13 => x.then("max", |x| x.max_keepdim(axis), a.reduce(&[axis], f64::max)),
        14 => {
            let picks = Array::random(&[rng.usize(1..5)], DType::U32, 0.0..shape[axis] as f64, rng.u64(..));
            x.then("index_select", |x| x.index_select(axis, &picks.on(device)?), a.take(axis, &picks))
        }
        _ => {
            let y = operand(
                &[&shape[axis.min(rank - 2)..rank - 2], &[shape[rank - 1], rng.usize(3..5)]].concat(),
                rng,
            )?;
            x.with(&y, "matmul", Tensor::matmul, a.matmul(&y.wanted))
        }
    }
}

fn check_graph(seed: u64, device: &Device) -> Outcome {
    let rng = &mut Rng::with_seed(seed);
    let shape: Vec<_> = (0..rng.usize(2..5)).map(|_| [1, 2, 3, 4, 4, 8][rng.usize(..6)]).collect();
    let mut pool = vec![Value::leaf(&shape, DType::F32, rng, device)?];
    for _ in 0..12 {
        // Whether a handle is still held changes what may fuse.
        let x = match rng.u8(..4) {
            0 => pool[rng.usize(..pool.len())].clone(),
            _ => pool.pop().expect("a value goes back for each one taken"),
        };
        let next = step(&x, &pool, rng)?;
        pool.push(if next.wanted.values.iter().all(|value| value.abs() <= EXACT) { next } else { x });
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
        Some(gpu) if gpu.capabilities().subgroups.is_some() => 0..8,
        Some(_) => 8..16,
    };
    seeds.into_iter().try_for_each(|seed| check_graph(seed, device))
}
