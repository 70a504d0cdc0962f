//! A page's canvas or an `OffscreenCanvas`, drawn to by WebGPU or filled from the host.

use js_sys::{Array, Function, Reflect, Uint8ClampedArray};
use warpweft_runtime::{
    Gpu,
    js::{call, get, global},
    wgpu31::{self, wgpu},
};
use wasm_bindgen::{JsCast, JsValue};

use crate::{
    arguments,
    failure::{Failure, Result},
};

/// Either kind of canvas.
#[derive(Clone, PartialEq)]
pub struct Canvas(JsValue);

arguments! {
    Canvas: "a canvas or an OffscreenCanvas", |value| get(value, "getContext").is_function().then(|| Self(value.clone()));
}

impl Canvas {
    /// Its width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        ["width", "height"].map(|side| get(&self.0, side).as_f64().unwrap_or_default() as u32)
    }

    /// Gives it `size`, which clears it unless it has that already.
    pub fn resize(&self, size: [u32; 2]) {
        for ((side, new), old) in ["width", "height"].into_iter().zip(size).zip(self.size()) {
            (new != old).then(|| Reflect::set(&self.0, &side.into(), &new.into()));
        }
    }

    /// Shows sRGB bytes in rows of `width`.
    ///
    /// # Errors
    /// If the canvas has a context other than a 2D one.
    pub fn put(&self, rgba: &[u8], width: u32) -> Result<()> {
        let put = || {
            let context = call(&self.0, "getContext", ["2d".into()])?;
            if context.is_null() {
                return Err("it has another kind of context, which a canvas keeps; use a new one".into());
            }
            let arguments = Array::of2(&Uint8ClampedArray::from(rgba), &width.into());
            let image = Reflect::construct(&Function::from(global("ImageData")), &arguments)?;
            call(&context, "putImageData", [image, 0.into(), 0.into()])
        };
        put().map(drop).map_err(|error| Failure::thrown("cannot draw to the canvas", &error))
    }
}

/// A canvas with a WebGPU context.
pub struct Screen {
    /// The canvas.
    pub canvas: Canvas,
    /// The format of its textures, which takes sRGB values as they are.
    pub format: wgpu::TextureFormat,
    gpu: Gpu,
    surface: wgpu::Surface<'static>,
}

impl Screen {
    /// Nothing where the canvas has another kind of context.
    pub fn new(canvas: &Canvas, gpu: &Gpu) -> Option<Self> {
        let target = match canvas.0.clone().dyn_into() {
            Ok(offscreen) => wgpu::SurfaceTarget::OffscreenCanvas(offscreen),
            Err(element) => wgpu::SurfaceTarget::Canvas(element.unchecked_into()),
        };
        // A browser's surfaces belong to no instance.
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let surface = instance.create_surface(target).ok()?;
        let format = match call(&global("navigator.gpu"), "getPreferredCanvasFormat", []) {
            Ok(name) if name == "bgra8unorm" => wgpu::TextureFormat::Bgra8Unorm,
            _ => wgpu::TextureFormat::Rgba8Unorm,
        };
        Some(Self { canvas: canvas.clone(), format, gpu: gpu.clone(), surface })
    }

    /// Refuses a size that no texture can have.
    ///
    /// # Errors
    /// If a side is 0, or beyond the device.
    pub fn checked(&self, size: [u32; 2]) -> Result<[u32; 2]> {
        let most = wgpu31::device(&self.gpu).limits().max_texture_dimension_2d;
        match size.iter().all(|side| (1..=most).contains(side)) {
            true => Ok(size),
            false => {
                Err(Failure::new(format!("a canvas has sides from 1 to {most}, not {}x{}", size[0], size[1])))
            }
        }
    }

    /// Has `draw` encode this frame, and submits it after the work that is recorded.
    ///
    /// # Errors
    /// As [`Self::checked`]; also if the device is lost.
    pub fn show(&self, draw: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Texture)) -> Result<()> {
        let ([width, height], device) = (self.checked(self.canvas.size())?, wgpu31::device(&self.gpu));
        self.gpu.flush()?;
        let config = wgpu::SurfaceConfiguration {
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_DST,
            format: self.format,
            color_space: Default::default(),
            width,
            height,
            present_mode: wgpu::PresentMode::Fifo,
            desired_maximum_frame_latency: 2,
            alpha_mode: wgpu::CompositeAlphaMode::Opaque,
            view_formats: Vec::new(),
        };
        if self.surface.get_configuration().as_ref() != Some(&config) {
            self.surface.configure(device, &config);
        }
        let wgpu::CurrentSurfaceTexture::Success(frame) = self.surface.get_current_texture() else {
            return Err(Failure::new("the canvas gives no texture to draw to"));
        };
        let (mut encoder, queue) =
            (device.create_command_encoder(&Default::default()), wgpu31::queue(&self.gpu));
        draw(&mut encoder, &frame.texture);
        queue.submit([encoder.finish()]);
        queue.present(frame);
        Ok(())
    }
}
