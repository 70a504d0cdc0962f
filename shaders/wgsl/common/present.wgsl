// Copies a picture of sRGB bytes from a buffer to the viewport, pixel for pixel.

// Whether the target takes linear light, which an sRGB texture then encodes back to the same bytes.
override LINEAR: bool;

@group(0) @binding(0) var<storage, read> pixels: array<u32>;

struct Corner {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat, either) place: vec3<u32>,
}

// One triangle covers the viewport. The numbers of its vertices carry the picture's width, and that of its instance
// the picture's left and top, which spares a uniform buffer.
@vertex
fn corner(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Corner {
    let at = vec2(f32(vertex & 1u), f32((vertex >> 1u) & 1u)) * 4.0 - 1.0;
    return Corner(vec4(at, 0.0, 1.0), vec3(instance & 0xffffu, instance >> 16u, vertex >> 2u));
}

@fragment
fn pixel(corner: Corner) -> @location(0) vec4<f32> {
    let at = vec2<u32>(corner.position.xy) - corner.place.xy;
    let color = unpack4x8unorm(pixels[at.y * corner.place.z + at.x]);
    if !LINEAR { return color; }
    let curved = pow((color.rgb + 0.055) / 1.055, vec3(2.4));
    return vec4(select(curved, color.rgb / 12.92, color.rgb <= vec3(0.04045)), color.a);
}
