//! Formulas, and evaluating them over tensors and grids.

use std::cell::OnceCell;

use warpweft_expr::{Axis, Evaluator, Formula as Inner, Inputs};
use warpweft_runtime::js::{call, get};
use warpweft_tensor::DType;
use warpweft_web::{
    argument::{Argument, Options, argument, entries},
    arguments,
    failure::{Failure, Result, parsed},
};
use wasm_bindgen::{convert::TryFromJsValue, prelude::*};

use crate::{arrays::Numbers, device::Device, tensor::Tensor};

#[wasm_bindgen]
pub struct Formula {
    pub(crate) inner: Inner,
    device: warpweft_tensor::Device,
    evaluator: OnceCell<Evaluator>,
}

arguments! {
    Formula: "a formula that has not been freed, or its text", |value| {
        get(value, "isEquation").as_bool().and_then(|_| Self::try_from_js_value(call(value, "clone", []).ok()?).ok())
    };
}

#[wasm_bindgen]
impl Device {
    pub fn formula(&self, text: JsValue, options: JsValue) -> Result<Formula> {
        let text: String = argument("formula", "text", &text)?;
        let is_vm =
            Options::read("formula", &options, |it| it.choice("syntax", &[("math", false), ("vm", true)]))?;
        let inner =
            parsed(&text, if is_vm == Some(true) { Inner::parse_vm(&text) } else { Inner::parse(&text) })?;
        Ok(Formula { inner, device: self.inner.clone(), evaluator: OnceCell::new() })
    }
}

impl Formula {
    fn with(&self, inner: Inner) -> Self {
        Self { inner, device: self.device.clone(), evaluator: OnceCell::new() }
    }

    /// The inputs that `values` names, and the shape of their points.
    fn inputs(&self, values: &JsValue) -> Result<(Inputs, Vec<usize>)> {
        let (mut inputs, mut grid, mut columns) = (Inputs::new(), Vec::new(), None);
        for (name, value) in entries("evaluate", "inputs", values)? {
            if let Some(number) = value.as_f64() {
                inputs = inputs.parameter(&name, number as f32);
            } else if !get(&value, "count").is_undefined() {
                let (from, to, count): (f64, f64, usize) = Options::read("evaluate", &value, |it| {
                    Ok((it.need("from")?, it.need("to")?, it.need("count")?))
                })?;
                inputs = inputs.axis(&name, Axis::linspace(from..=to, count as u64));
                grid.insert(0, count);
            } else {
                let column = match Numbers::read(&value) {
                    Some(numbers) => numbers.into_tensor(DType::F32, &warpweft_tensor::Device::cpu())?,
                    None => argument::<Tensor>("evaluate", &name, &value)?.0,
                };
                let (first, shape) = columns.get_or_insert_with(|| (name.clone(), column.shape().to_vec()));
                if shape != column.shape() {
                    let message = format!(
                        "evaluate: `{name}` has the shape {:?}, but `{first}` has {shape:?}",
                        column.shape()
                    );
                    return Err(Failure::new(message));
                }
                inputs = inputs.column(&name, &column.cast(DType::F32)?.buffer()?);
            }
        }
        Ok((inputs, columns.filter(|_| grid.is_empty()).map_or(grid, |(_, shape)| shape)))
    }
}

#[wasm_bindgen]
impl Formula {
    #[wasm_bindgen(getter)]
    pub fn variables(&self) -> Vec<String> {
        self.inner.variables().to_vec()
    }

    #[wasm_bindgen(getter)]
    pub fn outputs(&self) -> Vec<String> {
        self.inner.outputs().to_vec()
    }

    #[wasm_bindgen(getter)]
    pub fn operations(&self) -> usize {
        self.inner.operations()
    }

    #[wasm_bindgen(getter, js_name = isEquation)]
    pub fn is_equation(&self) -> bool {
        self.inner.is_equation()
    }

    #[wasm_bindgen(getter)]
    pub fn tier(&self) -> Option<String> {
        self.evaluator.get().map(|evaluator| evaluator.tier().to_string())
    }

    #[wasm_bindgen(js_name = clone)]
    pub fn handle(&self) -> Formula {
        Self { evaluator: self.evaluator.clone(), ..self.with(self.inner.clone()) }
    }

    pub fn derivative(&self, variable: JsValue) -> Result<Formula> {
        Ok(self.with(self.inner.derivative(&argument::<String>("derivative", "variable", &variable)?)?))
    }

    #[wasm_bindgen(js_name = withGradient)]
    pub fn with_gradient(&self, variables: JsValue) -> Result<Formula> {
        Ok(self.with(self.inner.with_gradient(argument::<Vec<String>>(
            "withGradient",
            "variables",
            &variables,
        )?)?))
    }

    #[wasm_bindgen(js_name = toString)]
    pub fn text(&self) -> String {
        self.inner.to_string()
    }

    pub fn disassemble(&self) -> Result<String> {
        Ok(self.inner.disassemble()?)
    }

    pub fn evaluate(&self, inputs: JsValue) -> Result<Tensor> {
        let (inputs, mut shape) = self.inputs(&inputs)?;
        let evaluator = match self.evaluator.get() {
            Some(evaluator) => evaluator,
            None => Evaluator::new(&self.inner, self.device.as_gpu())
                .map(|new| self.evaluator.get_or_init(|| new))?,
        };
        if evaluator.outputs().len() > 1 {
            shape.insert(0, evaluator.outputs().len());
        }
        Ok(Tensor(warpweft_tensor::Tensor::from_buffer(
            evaluator.run(&inputs)?.into_buffer(),
            shape,
            &self.device,
        )?))
    }
}
