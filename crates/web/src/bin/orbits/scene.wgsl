// Paints a scene: the field under one triangle, and then a quad for each sprite. `on_cpu.rs` does the same.
override TONES: f32;
override LEVEL: f32;
override TRAIL: u32;

struct Frame { size: vec2<u32>, pixels_per_unit: f32, newest: u32 }
struct Sprite { place: vec2<u32>, radius: f32, color: u32, slot: u32, blur: f32 }

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var<storage> field: array<u32>;
@group(0) @binding(2) var<storage> palette: array<u32>;
@group(0) @binding(3) var<storage> places: array<f32>;
@group(0) @binding(4) var<storage> sprites: array<Sprite>;

@vertex
fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4<f32> {
    return vec4(vec2<f32>(vec2(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

// WGSL may assume that there is no NaN or infinity, so the size is bounded as bits.
fn tone_of(bits: u32) -> f32 {
    let size = asinh(bitcast<f32>(min(bits & 0x7fffffffu, bitcast<u32>(1e6))));
    return select(size, -size, bits >> 31u == 1u);
}

@fragment
fn paint_field(@builtin(position) position: vec4<f32>) -> @location(0) vec4<f32> {
    let pixel = vec2<u32>(position.xy);
    let bits = field[pixel.y * frame.size.x + pixel.x];
    let tone = tone_of(bits);
    let levels_a_pixel = length(vec2(dpdx(tone), dpdy(tone))) / LEVEL;
    if (bits & 0x7fffffffu) > 0x7f800000u { return vec4(vec3(select(0.1, 0.16, (pixel.x + pixel.y) % 12u < 3u)), 1.0); }

    let at = saturate(0.5 + 0.5 * tone / TONES) * 255.0;
    let color = mix(unpack4x8unorm(palette[u32(at)]), unpack4x8unorm(palette[u32(ceil(at))]), fract(at)).rgb;
    // Level lines lie between the multiples of LEVEL, so that a flat zero is not one, and fade where they crowd.
    let pixels_away = abs(fract(tone / LEVEL) - 0.5) / max(levels_a_pixel, 1e-6);
    let line = saturate(1.1 - pixels_away) * saturate(1.0 - 4.0 * levels_a_pixel);
    return vec4(mix(color, vec3(1.0), 0.14 * line), 1.0);
}

struct Disc {
    @builtin(position) position: vec4<f32>,
    // From its centre, in pixels.
    @location(0) offset: vec2<f32>,
    @location(1) color: vec4<f32>,
    @location(2) radius: f32,
    @location(3) blur: f32,
}

@vertex
fn place_sprite(@builtin(vertex_index) corner: u32, @builtin(instance_index) index: u32) -> Disc {
    let sprite = sprites[index];
    let radius = sprite.radius * frame.pixels_per_unit;
    let offset = (vec2<f32>(vec2(corner & 1u, corner >> 1u)) * 2.0 - 1.0) * (radius + 1.0);
    let pixel = vec2(places[sprite.place.x], places[sprite.place.y]) * frame.pixels_per_unit + offset;
    var color = unpack4x8unorm(sprite.color);
    if sprite.slot < TRAIL { color.a *= 1.0 - f32((frame.newest + TRAIL - sprite.slot) % TRAIL) / f32(TRAIL); }
    return Disc(vec4(2.0 * pixel / vec2<f32>(frame.size), 0.0, 1.0), offset, color, radius, sprite.blur);
}

@fragment
fn paint_sprite(disc: Disc) -> @location(0) vec4<f32> {
    let inside = saturate((disc.radius + 0.7 - length(disc.offset)) / max(1.0, disc.blur * disc.radius));
    return vec4(disc.color.rgb, disc.color.a * inside * inside);
}
