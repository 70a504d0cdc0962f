// Colours are sRGB bytes with straight alpha, and are mixed as bytes, as matplotlib and browsers mix them.

// `color`, at `share` of its opacity, over `under`.
fn blend(under: u32, color: u32, share: f32) -> u32 {
    let top = unpack4x8unorm(color);
    let bottom = unpack4x8unorm(under);
    let alpha = top.a * share;
    if alpha <= 0.0 { return under; }
    let shows = bottom.a * (1.0 - alpha);
    return pack4x8unorm(vec4((top.rgb * alpha + bottom.rgb * shows) / (alpha + shows), alpha + shows));
}

// The place in `canvas` of a pixel of the rectangle that is being painted.
fn on_canvas(at: vec2<u32>) -> u32 { return (p.top + at.y) * p.pitch + p.left + at.x; }
