//! Copying a picture from a buffer to a caller's texture, of any colour format.

use hashbrown::HashMap;
use parking_lot::Mutex;
use wgpu::TextureFormat as Format;

use crate::{Buffer, Error, Gpu, Result, buffer::Access};

const LABEL: Option<&str> = Some("warpweft present");

/// A device's render pipelines, one for each format that has been drawn to.
#[derive(Default)]
pub(crate) struct Presenters(Mutex<HashMap<Format, wgpu::RenderPipeline>>);

/// Whether a texture of `format` takes linear light from a shader, or nothing if it is no format for pictures.
fn takes_linear(format: Format) -> Option<bool> {
    match format {
        Format::Rgba8Unorm | Format::Bgra8Unorm | Format::Rgb10a2Unorm => Some(false),
        Format::Rgba8UnormSrgb | Format::Bgra8UnormSrgb | Format::Rgba16Float | Format::Rgba32Float => {
            Some(true)
        }
        _ => None,
    }
}

/// Refuses a texture whose `region` (left, top, width, height) [`present`] cannot fill.
///
/// # Errors
/// [`Error::Invalid`], naming what the texture lacks.
pub fn check_presentable(texture: &wgpu::Texture, region: [u32; 4]) -> Result<()> {
    let [left, top, width, height] = region.map(u64::from);
    let (format, size) = (texture.format(), (texture.width(), texture.height()));
    let problem = if !texture.usage().contains(wgpu::TextureUsages::RENDER_ATTACHMENT) {
        "lacks the usage RENDER_ATTACHMENT".into()
    } else if texture.dimension() != wgpu::TextureDimension::D2 || texture.sample_count() != 1 {
        "is not two-dimensional with one sample a pixel".into()
    } else if takes_linear(format).is_none() {
        format!("is {format:?}, not 8-bit RGBA or BGRA, Rgb10a2Unorm or floating-point RGBA")
    } else if left + width > size.0.into() || top + height > size.1.into() || left.max(top) >= 1 << 15 {
        format!("of {}x{} has no region of {width}x{height} at ({left}, {top})", size.0, size.1)
    } else {
        return Ok(());
    };
    Err(Error::Invalid(format!("the texture {problem}")))
}

/// Submits the work recorded so far, and then a copy of `pixels` over `region` of `texture`. They are a whole buffer
/// of sRGB bytes, row by row.
///
/// # Errors
/// As [`check_presentable`]; also where the picture is larger than a binding, or wgpu refuses the texture.
pub fn present(gpu: &Gpu, pixels: &Buffer<u32>, texture: &wgpu::Texture, region: [u32; 4]) -> Result<()> {
    check_presentable(texture, region)?;
    let (pieces, _) = pixels.span.resolve(gpu, Access::Read)?;
    let [piece] = &pieces[..] else {
        return Err(Error::Limit(format!("a picture of {} pixels does not fit one binding", pixels.len())));
    };
    let (health, [left, top, width, height]) = (gpu.health(), region);
    let draw = || {
        let (device, format) = (&health.device, texture.format());
        let pipeline =
            gpu.0.presenters.0.lock().entry(format).or_insert_with(|| compile(device, format)).clone();
        let resource = piece.block.allocation.raw.as_entire_binding();
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: LABEL,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource }],
        });
        let view = &texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(wgpu::TextureViewDimension::D2),
            usage: Some(wgpu::TextureUsages::RENDER_ATTACHMENT),
            mip_level_count: Some(1),
            array_layer_count: Some(1),
            ..Default::default()
        });
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let target = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
        let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: LABEL });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: LABEL,
            color_attachments: &[Some(target)],
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.set_viewport(left as f32, top as f32, width as f32, height as f32, 0.0, 1.0);
        pass.set_scissor_rect(left, top, width, height);
        let (vertex, instance) = (width << 2, top << 16 | left);
        pass.draw(vertex..vertex + 3, instance..instance + 1);
        drop(pass);
        gpu.0.queue.submit([encoder.finish()]);
    };
    // The lock keeps other threads' work from coming between the two submits.
    let mut recorder = gpu.compiled_recorder()?;
    recorder.submit()?;
    #[cfg(target_family = "wasm")]
    return health.guard(draw);
    // The submit holds nobody else's work, so a destroyed texture need not cost the device.
    #[cfg(not(target_family = "wasm"))]
    match health.catch(draw) {
        ((), None) => health.check(),
        ((), Some(error)) => Err(Error::Invalid(format!("wgpu refused to draw to the texture: {error}"))),
    }
}

fn compile(device: &wgpu::Device, format: Format) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl(warpweft_shaders::PRESENT.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: LABEL, source });
    let constants = &[("LINEAR", f64::from(takes_linear(format) == Some(true)))];
    let options = || wgpu::PipelineCompilationOptions { constants, ..Default::default() };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: LABEL,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: options(), buffers: &[] },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: options(),
            targets: &[Some(format.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
