//! Drawing to your own textures and surfaces, on wgpu 31. The picture never leaves the GPU.
//!
//! ```
//! use warpweft_viz::{Buffer, Gpu, Line, wgpu31::{device, draw, wgpu}};
//!
//! let gpu = Gpu::open()?; // or `wrap` of your device
//! let texture = device(&gpu).create_texture(&wgpu::TextureDescriptor {
//!     label: None,
//!     size: wgpu::Extent3d { width: 640, height: 360, depth_or_array_layers: 1 },
//!     mip_level_count: 1,
//!     sample_count: 1,
//!     dimension: wgpu::TextureDimension::D2,
//!     format: wgpu::TextureFormat::Bgra8UnormSrgb,
//!     usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
//!     view_formats: &[],
//!     texture_binding_view_dimension: None,
//! }); // or `&surface_texture.texture`
//!
//! let figure = Line::new(Buffer::upload(&gpu, &[3.0f32, 1.0, 4.0, 1.0, 5.0])?).build();
//! let view = draw(&figure, &gpu, &texture, None)?.view();
//! draw(&figure.view(&view.pan(25.0, 0.0)), &gpu, &texture, None)?;
//! # Ok::<(), warpweft_viz::Error>(())
//! ```
//!
//! Only limits that are unset or that a colour bar needs, and a histogram's heights, are read back: some bytes, and a
//! wait for each. With axis limits and either colour limits or no colour bar, nothing is.

pub use warpweft_runtime::wgpu31::{
    Exported, device, device_descriptor, device_lost, export, import, queue, wgpu, wrap,
};
use warpweft_runtime::{
    Buffer, Gpu,
    internal::{check_presentable, present},
};
use wgpu::Texture;

use crate::{
    Engine, Figure, Report, Result,
    figure::detached,
    painter::Pixels,
    render::{self, Target},
};

/// Replaces `region` of `texture` (left, top, width and height; all of it if `None`) with `figure` at that size, and
/// submits the work. `gpu` is the texture's device.
///
/// The texture needs the usage `RENDER_ATTACHMENT` and one sample a pixel. It is 8-bit RGBA or BGRA with or without sRGB,
/// `Rgb10a2Unorm`, or floating-point RGBA, which takes linear light.
///
/// # Errors
/// As [`Figure::render_async`]; also for any other texture.
#[cfg(not(target_family = "wasm"))]
pub fn draw(figure: &Figure, gpu: &Gpu, texture: &Texture, region: Option<[u32; 4]>) -> Result<Report> {
    pollster::block_on(run(figure.clone(), gpu, texture, region))
}

/// As `draw`, off the executor's threads. A browser's canvas texture expires while a read is awaited, so there draw to a
/// texture of your own and copy it, unless nothing is read.
///
/// # Errors
/// As [`Figure::render_async`]; also for a texture that `draw` refuses.
pub async fn draw_async(
    figure: &Figure<'static>,
    gpu: &Gpu,
    texture: &Texture,
    region: Option<[u32; 4]>,
) -> Result<Report> {
    let (figure, gpu, texture) = (figure.clone(), gpu.clone(), texture.clone());
    detached(async move { run(figure, &gpu, &texture, region).await }).await
}

async fn run(figure: Figure<'_>, gpu: &Gpu, texture: &Texture, region: Option<[u32; 4]>) -> Result<Report> {
    let region = region.unwrap_or([0, 0, texture.width(), texture.height()]);
    check_presentable(texture, region)?;
    let is_for_cpu = figure.settings.engine == Some(Engine::Cpu);
    let figure = figure.size(region[2], region[3]).gpu((!is_for_cpu).then_some(gpu));
    let (pixels, report) = render::render(&figure.sheet()?, Target::Texture).await?;
    let pixels = match pixels.into_pixels() {
        Pixels::Host(pixels) => Buffer::upload(gpu, &pixels)?,
        Pixels::Device(pixels) => pixels,
    };
    present(gpu, &pixels, texture, region)?;
    Ok(report)
}
