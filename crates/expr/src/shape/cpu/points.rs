//! A tape at many points at once, in loops that the compiler vectorises.

use std::array::from_fn;

use crate::{
    graph::{Binary, Unary},
    interval::tape::{self, Constant, Instruction, Op},
};

pub(super) struct Points<'a, const N: usize> {
    code: Vec<Instruction>,
    constants: &'a [Constant],
    registers: Vec<[f32; N]>,
}

impl<'a, const N: usize> Points<'a, N> {
    pub(super) fn new(plain: &[Instruction], constants: &'a [Constant]) -> Self {
        let (code, registers) = tape::with_registers(plain);
        Self { code, constants, registers: vec![[0.0; N]; registers as usize] }
    }

    /// The value at the point of each lane.
    pub(super) fn at(&mut self, point: impl Fn(usize) -> [f32; 3]) -> [f32; N] {
        let points: [[f32; 3]; N] = from_fn(point);
        for instruction in &self.code {
            let load = |which: usize| match tape::resolve(instruction.operands[which], self.constants) {
                Ok(constant) => [constant.value; N],
                Err(register) => self.registers[register],
            };
            self.registers[instruction.target()] = match instruction.op() {
                Op::Input => points.map(|point| point[instruction.input()]),
                Op::Binary(Binary::Add) => zip(load(0), load(1), |a, b| a + b),
                Op::Binary(Binary::Sub) => zip(load(0), load(1), |a, b| a - b),
                Op::Binary(Binary::Mul) => zip(load(0), load(1), |a, b| a * b),
                Op::Binary(Binary::Div) => zip(load(0), load(1), |a, b| a / b),
                Op::Binary(Binary::Min) => {
                    zip(load(0), load(1), |a, b| if a < b || a.is_nan() { a } else { b })
                }
                Op::Binary(Binary::Max) => {
                    zip(load(0), load(1), |a, b| if a > b || a.is_nan() { a } else { b })
                }
                Op::Unary(Unary::Neg) => load(0).map(|a| -a),
                Op::Unary(Unary::Abs) => load(0).map(f32::abs),
                Op::Unary(Unary::Square) => load(0).map(|a| a * a),
                Op::Unary(Unary::Sqrt) => load(0).map(f32::sqrt),
                op => {
                    let operands = [0, 1, 2].map(load);
                    from_fn(|lane| op.apply(operands.each_ref().map(|operand| operand[lane])))
                }
            };
        }
        // The result is given the first register.
        self.registers[0]
    }
}

fn zip<const N: usize>(a: [f32; N], b: [f32; N], op: impl Fn(f32, f32) -> f32) -> [f32; N] {
    from_fn(|lane| op(a[lane], b[lane]))
}
