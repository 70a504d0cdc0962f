// The application's own shaders. They know nothing of Warpweft: they read a list of particles, farthest first.
struct Particle {
    position: vec3<f32>,
    colour: u32,
}

struct Camera {
    eye: vec4<f32>,
    right: vec4<f32>,
    forward: vec4<f32>,
}

@group(0) @binding(0) var<uniform> camera: Camera;
@group(0) @binding(1) var<storage> particles: array<Particle>;
@group(0) @binding(2) var<storage, read_write> depths: array<f32>;

@compute @workgroup_size(256)
fn measure(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&depths) {
        depths[id.x] = dot(particles[id.x].position - camera.eye.xyz, camera.forward.xyz);
    }
}

struct Corner {
    @builtin(position) clip: vec4<f32>,
    @location(0) offset: vec2<f32>,
    @location(1) colour: vec4<f32>,
}

@vertex
fn corner(@builtin(vertex_index) index: u32, @location(0) position: vec3<f32>, @location(1) colour: vec4<f32>) -> Corner {
    let offset = 2.0 * vec2(f32(index & 1u), f32(index >> 1u)) - 1.0;
    let to = position - camera.eye.xyz;
    let across = vec2(dot(to, camera.right.xyz), to.y) + 0.03 * offset;
    return Corner(vec4(across, 0.0, dot(to, camera.forward.xyz)), offset, colour);
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4<f32> {
    return vec4(corner.colour.rgb, corner.colour.a * saturate(1.0 - dot(corner.offset, corner.offset)));
}
