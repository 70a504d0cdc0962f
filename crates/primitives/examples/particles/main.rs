//! Culls and depth-sorts particles inside someone else's wgpu frame loop, with nothing read back.
//!
//! `cargo run --release --example particles [PICTURE.ppm]` draws a few frames off screen, checks the last against the
//! same work on the host, and saves it if asked.

mod renderer;

use std::{error::Error, f32::consts::TAU};

use renderer::{Camera, Particle, Renderer, SIDE};
use warpweft_primitives::{
    Buffer, Gpu, Predicate, Select, Sort,
    runtime::GpuConfig,
    wgpu31::{self, Record, wgpu},
};

const PARTICLES: u32 = 50_000;
const FRAMES: u32 = 8;

const IN_VIEW: &str = "
    struct Particle { position: vec3f, colour: u32 }
    struct Camera { eye: vec4f, right: vec4f, forward: vec4f }

    fn keep(particle: Particle, camera: Camera) -> bool {
        let to = particle.position - camera.eye.xyz;
        let depth = dot(to, camera.forward.xyz);
        return depth > 0.2 && max(abs(dot(to, camera.right.xyz)), abs(to.y)) < depth + 0.03;
    }";

fn main() -> Result<(), Box<dyn Error>> {
    run(std::env::args().nth(1))
}

#[test]
fn draws_what_is_in_view_farthest_first() -> Result<(), Box<dyn Error>> {
    run(None)
}

fn run(picture: Option<String>) -> Result<(), Box<dyn Error>> {
    // The application's own device and buffers.
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) =
        pollster::block_on(adapter.request_device(&wgpu31::device_descriptor(&adapter, GpuConfig::new())?))?;
    let cloud = galaxy();
    let renderer = Renderer::new(&device, &cloud);

    // Once: handles to those buffers. The number of visible particles is the draw's instance count.
    let gpu = wgpu31::wrap(&adapter, &device, &queue, GpuConfig::new())?;
    let particles = wgpu31::import::<Particle>(&gpu, &renderer.particles)?;
    let visible = wgpu31::import::<Particle>(&gpu, &renderer.visible)?;
    let depths = wgpu31::import::<f32>(&gpu, &renderer.depths)?;
    let instances = wgpu31::import::<u32>(&gpu, &renderer.arguments)?.slice(1..2)?;
    let in_view = Predicate::new(IN_VIEW)?;
    let farthest_first =
        Sort::new().descending().pairs(&depths, &visible, &depths, &visible).counted(&instances);

    for frame in 0..FRAMES {
        let camera = camera(frame);
        queue.write_buffer(&renderer.camera, 0, bytemuck::bytes_of(&camera));
        let mut encoder = device.create_command_encoder(&Default::default());
        Select::matching(&in_view.with(&camera))
            .compact(&particles, &visible, &instances)
            .record(&gpu, &mut encoder)?;
        renderer.measure(&mut encoder);
        farthest_first.record(&gpu, &mut encoder)?;
        renderer.draw(&mut encoder);
        queue.submit([encoder.finish()]);
    }

    let drawn = depths.slice(..u64::from(instances.to_vec()?[0]))?.to_vec()?;
    let expected = cloud.iter().filter(|particle| is_in_view(particle, &camera(FRAMES - 1))).count();
    // Rounding may decide a particle on the very edge of the view.
    if drawn.len().abs_diff(expected) > 2 || !drawn.is_sorted_by(|far, near| far >= near) {
        return Err(
            format!("{} particles were drawn, of {expected} in view, or out of order", drawn.len()).into()
        );
    }
    println!("{}: drew {} of {PARTICLES} particles, farthest first", gpu.info(), drawn.len());
    picture.map_or(Ok(()), |path| save(&gpu, &renderer, &path))
}

fn galaxy() -> Vec<Particle> {
    let mut rng = fastrand::Rng::with_seed(1);
    let particle = |index: u32| {
        let radius = 4.0 * rng.f32();
        let angle = (index % 3) as f32 * TAU / 3.0 + radius + 0.8 * rng.f32() * rng.f32();
        let position =
            [radius * angle.cos(), (rng.f32() - rng.f32()) * 0.3 / (0.5 + radius), radius * angle.sin()];
        Particle {
            position,
            colour: [255 - (50.0 * radius) as u8, 190 - rng.u8(..70), 90 + (40.0 * radius) as u8, 200],
        }
    };
    (0..PARTICLES).map(particle).collect()
}

fn camera(frame: u32) -> Camera {
    let (sin, cos) = (frame as f32 * TAU / 64.0).sin_cos();
    Camera {
        eye: [3.0 * sin, 1.0, 3.0 * cos, 0.0],
        right: [cos, 0.0, -sin, 0.0],
        forward: [-sin, 0.0, -cos, 0.0],
    }
}

fn is_in_view(particle: &Particle, camera: &Camera) -> bool {
    let to = [0, 1, 2].map(|axis| particle.position[axis] - camera.eye[axis]);
    let along = |direction: [f32; 4]| to.iter().zip(direction).map(|(a, b)| a * b).sum::<f32>();
    along(camera.forward) > 0.2 && along(camera.right).abs().max(to[1].abs()) < along(camera.forward) + 0.03
}

fn save(gpu: &Gpu, renderer: &Renderer, path: &str) -> Result<(), Box<dyn Error>> {
    use wgpu31::{device, export, queue};
    let pixels = Buffer::<[u8; 4]>::zeros((SIDE * SIDE).into())?;
    let layout =
        wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * SIDE), rows_per_image: None };
    let to = wgpu::TexelCopyBufferInfo { buffer: &export(gpu, &pixels)?.buffer, layout };
    let mut encoder = device(gpu).create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(renderer.target.as_image_copy(), to, renderer.target.size());
    queue(gpu).submit([encoder.finish()]);
    let colours = pixels.to_vec()?.into_iter().flat_map(|[red, green, blue, _]| [red, green, blue]);
    Ok(std::fs::write(path, format!("P6 {SIDE} {SIDE} 255\n").bytes().chain(colours).collect::<Vec<_>>())?)
}
