//! Painting a scene with two render pipelines, straight from the buffers that the formulas filled.

use warpweft_runtime::{
    Buffer, Gpu,
    wgpu31::{self, Exported, wgpu},
};
use warpweft_web::{canvas::Screen, failure::Result};

use crate::scene::{Frame, LEVEL, Scene, TONES, TRAIL};

pub(crate) struct Painter {
    gpu: Gpu,
    screen: Screen,
    frame: wgpu::Buffer,
    /// That of the field, and that of the sprites.
    pipelines: [wgpu::RenderPipeline; 2],
    /// Their bindings, for a field of this size.
    bound: Option<([u32; 2], [wgpu::BindGroup; 2])>,
}

impl Painter {
    pub(crate) fn new(gpu: &Gpu, screen: Screen) -> Self {
        let device = wgpu31::device(gpu);
        let module = &device.create_shader_module(wgpu::include_wgsl!("scene.wgsl"));
        let constants = &[("TONES", TONES.into()), ("LEVEL", LEVEL.into()), ("TRAIL", TRAIL.into())];
        let options = || wgpu::PipelineCompilationOptions { constants, ..Default::default() };
        let pipeline = |vertex, fragment, blend| {
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(fragment),
                layout: None,
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(vertex),
                    compilation_options: options(),
                    buffers: &[],
                },
                primitive: wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::TriangleStrip,
                    ..Default::default()
                },
                depth_stencil: None,
                multisample: Default::default(),
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(fragment),
                    compilation_options: options(),
                    targets: &[Some(wgpu::ColorTargetState { blend, ..screen.format.into() })],
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        let pipelines = [
            pipeline("cover", "paint_field", None),
            pipeline("place_sprite", "paint_sprite", Some(wgpu::BlendState::ALPHA_BLENDING)),
        ];
        let frame = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("frame"),
            size: size_of::<Frame>() as u64,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        Self { gpu: gpu.clone(), screen, frame, pipelines, bound: None }
    }

    pub(crate) fn paint(&mut self, scene: &Scene) -> Result<()> {
        let groups = match self.bound.take() {
            Some((size, groups)) if size == scene.frame.size => groups,
            _ => self.bind(scene)?,
        };
        wgpu31::queue(&self.gpu).write_buffer(&self.frame, 0, bytemuck::bytes_of(&scene.frame));
        self.screen.show(|encoder, texture| {
            let view = &texture.create_view(&Default::default());
            let target = wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            };
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(target)],
                ..Default::default()
            });
            for (index, (corners, count)) in [(3, 1), (4, scene.sprites.len() as u32)].into_iter().enumerate()
            {
                pass.set_pipeline(&self.pipelines[index]);
                pass.set_bind_group(0, &groups[index], &[]);
                pass.draw(0..corners, 0..count);
            }
        })?;
        self.bound = Some((scene.frame.size, groups));
        Ok(())
    }

    fn bind(&self, scene: &Scene) -> Result<[wgpu::BindGroup; 2]> {
        let gpu = &self.gpu;
        let group = |index: usize, buffers: [Exported; 2]| {
            let stored = buffers.iter().map(|it| it.buffer.as_entire_binding());
            let resources = [self.frame.as_entire_binding()].into_iter().chain(stored);
            let numbers = [0, 2 * index as u32 + 1, 2 * index as u32 + 2].into_iter();
            let entries: Vec<_> = numbers
                .zip(resources)
                .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
                .collect();
            let layout = &self.pipelines[index].get_bind_group_layout(0);
            wgpu31::device(gpu).create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries: &entries,
            })
        };
        let (palette, sprites) = (Buffer::upload(gpu, &scene.palette)?, Buffer::upload(gpu, &scene.sprites)?);
        Ok([
            group(0, [wgpu31::export(gpu, &scene.field)?, wgpu31::export(gpu, &palette)?]),
            group(1, [wgpu31::export(gpu, &scene.places)?, wgpu31::export(gpu, &sprites)?]),
        ])
    }
}
