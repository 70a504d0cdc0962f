// Paints one colour wherever `source` says: `p.samples` by `p.samples` of its elements make a pixel.
{% include "viz/paint/blend.wgsl" %}

const THREADS = 256u;

fn word(at: u32) -> u32 { return source[p.source_at + at]; }
fn is_number(at: u32) -> bool { return (word(at) & 0x7f800000u) != 0x7f800000u; }
fn float(at: u32) -> f32 { return bitcast<f32>(word(at)); }

// A key light from the upper left, a weaker one from the right, light from the sky, and a highlight.
fn lit(color: vec3<f32>, at: u32) -> vec3<f32> {
    var own = vec3(0.0);
    if is_number(at) && is_number(at + 1u) && is_number(at + 2u) { own = vec3(float(at), float(at + 1u), float(at + 2u)); }
    let normal = own * mat3x3(p.right0, p.right1, p.right2, p.up0, p.up1, p.up2, p.back0, p.back1, p.back2);
    let light = 0.22 + 0.1 * normal.y + 0.72 * max(dot(normal, vec3({{ KEY_LIGHT|join(", ") }})), 0.0)
        + 0.2 * max(dot(normal, vec3({{ FILL_LIGHT|join(", ") }})), 0.0);
    var shine = saturate(dot(normal, vec3({{ HIGHLIGHT|join(", ") }})));
    for (var step = 0u; step < 5u; step++) { shine *= shine; }
    // Squares stand in for linear light.
    return sqrt(saturate(color * color * light + 0.22 * shine));
}

// The colour of a sample, times its coverage, and that coverage.
fn sample(color: vec3<f32>, at: u32) -> vec4<f32> {
    var covered = 0.0;
    switch p.kind {
        case {{ InkKind::Coverage.code() }}u: { covered = f32(word(at)) / 255.0; }
        case {{ InkKind::Distance.code() }}u: { if is_number(at) { covered = saturate(p.reach - abs(float(at))); } }
        case {{ InkKind::Mask.code() }}u: { if is_number(at) { covered = saturate(float(at)); } }
        default: { if is_number(4u * at + 3u) { return vec4(lit(color, 4u * at), 1.0); } }
    }
    return vec4(color, 1.0) * covered;
}

fn work(group: u32, thread: u32) {
    let index = group * THREADS + thread;
    if index >= p.width * p.height { return; }
    let pixel = vec2(index % p.width, index / p.width);
    let ink = unpack4x8unorm(p.color);
    var total = vec4(0.0);
    for (var which = 0u; which < p.samples * p.samples; which++) {
        let at = pixel * p.samples + vec2(which % p.samples, which / p.samples);
        total += sample(ink.rgb, at.y * p.width * p.samples + at.x);
    }
    if total.a <= 0.0 { return; }
    let color = pack4x8unorm(vec4(total.rgb / total.a, ink.a));
    canvas[on_canvas(pixel)] = blend(canvas[on_canvas(pixel)], color, total.a / f32(p.samples * p.samples));
}

{% include "viz/common/entry.wgsl" %}
