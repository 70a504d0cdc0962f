//! The page's opening view. `site/page/wasm/orbits.d.ts` declares what it exports.
#![no_main]
#![allow(missing_docs)]

mod on_cpu;
mod on_gpu;
mod scene;

use js_sys::{Array, Promise};
use warpweft_expr::Evaluator;
use warpweft_runtime::{
    GpuConfig,
    js::{call, get, object},
    wgpu31,
};
use warpweft_web::{
    argument::argument,
    canvas::{Canvas, Screen},
    failure::{Result, parsed, pause},
    opening::{Opened, Wanted},
    system::{Potential, STEP, System},
};
use wasm_bindgen::prelude::*;

use crate::{
    on_gpu::Painter,
    scene::{BODIES, Scene},
};

const STEPS_A_SECOND: f32 = 120.0;
/// On a slow device the system slows down, rather than taking ever more steps a frame.
const MOST_STEPS: f32 = 8.0;
/// The share of its way to the pointer that the sun goes in a step.
const EASING: f32 = 0.1;

/// The system, and the canvas that shows it.
#[wasm_bindgen]
pub struct Orbits {
    opened: Opened,
    canvas: Canvas,
    painter: Option<Painter>,
    system: System,
    scene: Scene,
    /// Where the sun is going.
    target: [f32; 2],
    /// The part of a step that the last frame left over.
    owed: f32,
}

#[wasm_bindgen]
impl Orbits {
    /// Opens a device, and waits until its interpreter is compiled.
    pub async fn open(canvas: JsValue) -> Result<Orbits> {
        let canvas: Canvas = argument("open", "canvas", &canvas)?;
        let opened = Wanted::default().open_with(GpuConfig::open_async).await?;
        let gpu = opened.gpu();
        let painter = gpu.and_then(|gpu| Some(Painter::new(gpu, Screen::new(&canvas, gpu)?)));
        while let Some(gpu) = gpu
            && !Evaluator::warm_up(gpu)?
        {
            pause().await;
        }
        let (system, scene) = (System::new(Potential::parse("-1 / r")?, BODIES, gpu)?, Scene::new(gpu)?);
        Ok(Self { opened, canvas, painter, system, scene, target: [0.0; 2], owed: 0.0 })
    }

    #[wasm_bindgen(getter)]
    pub fn name(&self) -> String {
        self.opened.name()
    }

    #[wasm_bindgen(getter)]
    pub fn fallback(&self) -> Option<String> {
        self.opened.fallback()
    }

    #[wasm_bindgen(getter)]
    pub fn lost(&self) -> Promise {
        self.opened.lost()
    }

    #[wasm_bindgen(getter)]
    pub fn tier(&self) -> String {
        self.system.tier().to_string()
    }

    /// Takes a new potential and describes it, or fails and keeps the last.
    #[wasm_bindgen(js_name = setFormula)]
    pub fn set_formula(&mut self, text: &str) -> Result<JsValue> {
        let potential = parsed(text, Potential::parse(text))?;
        let slope = |index: usize| potential.gradient.output(&potential.gradient.outputs()[index]);
        let description = object([
            ("parameters", potential.parameters().map(JsValue::from).collect::<Array>().into()),
            ("byX", slope(1)?.to_string().into()),
            ("byY", slope(2)?.to_string().into()),
            ("bytecode", potential.gradient.disassemble()?.into()),
        ]);
        self.system.set_potential(potential)?;
        Ok(description)
    }

    #[wasm_bindgen(js_name = setParameter)]
    pub fn set_parameter(&mut self, name: &str, value: f32) {
        self.system.set_parameter(name, value);
    }

    pub fn settle(&mut self) {
        self.system.settle();
    }

    /// Sends the sun towards a point, on whose scale the canvas's shorter side runs from -1 to 1.
    pub fn aim(&mut self, x: f32, y: f32) {
        self.target = [x, y].map(|at| at * scene::REACH);
    }

    /// Puts the sun where it is going, and the bodies around it.
    pub fn restart(&mut self) -> Result<()> {
        self.system.step(0.0, self.target)?;
        self.system.restart()?;
        self.scene.forget_trails()
    }

    /// Firefox looks for finished work only every 100 ms, unless something is submitted.
    pub fn nudge(&self) {
        self.opened.gpu().map(|gpu| wgpu31::queue(gpu).submit([]));
    }

    /// Goes on by so many `seconds`, and draws. The promise settles when the device has finished, which reads nothing back.
    pub fn frame(&mut self, seconds: f32) -> Result<JsValue> {
        self.owed = (self.owed + seconds * STEPS_A_SECOND).min(MOST_STEPS);
        if seconds == 0.0 {
            self.system.step(0.0, self.target)?;
        }
        while self.owed >= 1.0 {
            let sun = self.system.sun();
            self.system
                .step(STEP, [0, 1].map(|axis| sun[axis] + EASING * (self.target[axis] - sun[axis])))?;
            self.scene.leave_trails(&self.system)?;
            self.owed -= 1.0;
        }
        self.scene.update(&self.system, self.canvas.size())?;
        match &mut self.painter {
            Some(painter) => painter.paint(&self.scene)?,
            None => self.canvas.put(&on_cpu::paint(&self.scene)?, self.scene.frame.size[0])?,
        }
        Ok(call(&get(&self.opened.raw(), "queue"), "onSubmittedWorkDone", []).unwrap_or_default())
    }
}
