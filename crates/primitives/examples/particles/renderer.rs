//! Somebody else's renderer: plain wgpu, with buffers and passes of its own.

use bytemuck::{Pod, Zeroable};
use warpweft_primitives::wgpu31::wgpu::{self, BufferUsages as Usage, util::DeviceExt};

pub(crate) const SIDE: u32 = 512;
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Particle {
    pub(crate) position: [f32; 3],
    pub(crate) colour: [u8; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Camera {
    pub(crate) eye: [f32; 4],
    pub(crate) right: [f32; 4],
    pub(crate) forward: [f32; 4],
}

pub(crate) struct Renderer {
    pub(crate) particles: wgpu::Buffer,
    /// The particles to draw, and how far away each is.
    pub(crate) visible: wgpu::Buffer,
    pub(crate) depths: wgpu::Buffer,
    /// Indirect arguments: vertices, instances, first vertex, first instance.
    pub(crate) arguments: wgpu::Buffer,
    pub(crate) camera: wgpu::Buffer,
    pub(crate) target: wgpu::Texture,
    measure: (wgpu::ComputePipeline, wgpu::BindGroup),
    draw: (wgpu::RenderPipeline, wgpu::BindGroup),
}

impl Renderer {
    pub(crate) fn new(device: &wgpu::Device, all: &[Particle]) -> Self {
        let buffer = |contents: &[u8], usage| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
        };
        let particles = buffer(bytemuck::cast_slice(all), Usage::STORAGE);
        let visible = buffer(bytemuck::cast_slice(all), Usage::STORAGE | Usage::VERTEX);
        let depths = buffer(&vec![0; 4 * all.len()], Usage::STORAGE | Usage::COPY_SRC);
        let arguments =
            buffer(bytemuck::bytes_of(&[4u32, 0, 0, 0]), Usage::STORAGE | Usage::INDIRECT | Usage::COPY_SRC);
        let camera = buffer(&[0; size_of::<Camera>()], Usage::UNIFORM | Usage::COPY_DST);
        let target = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });

        let module = &device.create_shader_module(wgpu::include_wgsl!("draw.wgsl"));
        let (measure, draw) = (measuring(device, module), drawing(device, module));
        let group = |layout, buffers: &[&wgpu::Buffer]| {
            let entries: Vec<_> = (0..)
                .zip(buffers)
                .map(|(binding, buffer)| wgpu::BindGroupEntry {
                    binding,
                    resource: buffer.as_entire_binding(),
                })
                .collect();
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &layout,
                entries: &entries,
            })
        };
        let measure_group = group(measure.get_bind_group_layout(0), &[&camera, &visible, &depths]);
        let draw_group = group(draw.get_bind_group_layout(0), &[&camera]);
        Self {
            particles,
            visible,
            depths,
            arguments,
            camera,
            target,
            measure: (measure, measure_group),
            draw: (draw, draw_group),
        }
    }

    /// Fills `depths` from `visible`.
    pub(crate) fn measure(&self, encoder: &mut wgpu::CommandEncoder) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.measure.0);
        pass.set_bind_group(0, &self.measure.1, &[]);
        pass.dispatch_workgroups((self.depths.size() / 4).div_ceil(256) as u32, 1, 1);
    }

    /// Blends as many of `visible` as `arguments` says, in order.
    pub(crate) fn draw(&self, encoder: &mut wgpu::CommandEncoder) {
        let colour = wgpu::RenderPassColorAttachment {
            view: &self.target.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations {
                load: wgpu::LoadOp::Clear(wgpu::Color::BLACK),
                store: wgpu::StoreOp::Store,
            },
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(colour)],
            ..Default::default()
        });
        pass.set_pipeline(&self.draw.0);
        pass.set_bind_group(0, &self.draw.1, &[]);
        pass.set_vertex_buffer(0, self.visible.slice(..));
        pass.draw_indirect(&self.arguments, 0);
    }
}

fn measuring(device: &wgpu::Device, module: &wgpu::ShaderModule) -> wgpu::ComputePipeline {
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}

fn drawing(device: &wgpu::Device, module: &wgpu::ShaderModule) -> wgpu::RenderPipeline {
    let instances = wgpu::VertexBufferLayout {
        array_stride: size_of::<Particle>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Unorm8x4],
    };
    let blended = wgpu::ColorTargetState { blend: Some(wgpu::BlendState::ALPHA_BLENDING), ..FORMAT.into() };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(instances)],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(blended)],
        }),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}
