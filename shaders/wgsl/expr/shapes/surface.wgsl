// Follows each pixel's ray through the tiles, front to back and four layers at a time, to its first point inside.
// The step before that point is then quartered a few times, and the gradient is taken there. `out` gets the
// normal and the depth. A launch covers some layers and keeps a nearer hit of an earlier one.
// `shape/cpu/surface.rs` in `warpweft-expr` is the twin of this.

{% include "expr/shapes/walk_gradient.wgsl" %}

const FINEST_STEP = 1.0 / {{STEP_PARTS}}.0;

fn depth_of(layer: f32) -> f32 { return fma(layer, p.layer_depth, p.near); }

// The first layer from `first` up to `end` that is inside, or -1.
fn march(start: u32, len: u32, pixel: vec2<u32>, first: f32, end: f32) -> f32 {
    var hit = -1.0;
    var stride = 1.0;
    for (var at = first; at < end;) {
        let layers = min(at + stride * vec4(0.0, 1.0, 2.0, 3.0), vec4(end - stride));
        let points = mat4x3(position(pixel, layers.x), position(pixel, layers.y), position(pixel, layers.z), position(pixel, layers.w));
        let lane = first_lane(are_inside(walk_values(start, len, points)));
        if lane < 4u { hit = layers[lane]; }
        if hit < 0.0 {
            at += 4.0;
        } else if hit == 0.0 || stride == FINEST_STEP {
            break;
        } else {
            stride *= 0.25;
            at = hit - 3.0 * stride;
        }
    }
    return hit;
}

// `vector` at length 1, or `otherwise` if it has no direction.
fn direction(vector: vec3<f32>, otherwise: vec3<f32>) -> vec3<f32> {
    let largest = max(max(magnitude(vector.x), magnitude(vector.y)), magnitude(vector.z));
    if largest < LEAST_NORMAL_BITS || largest >= INFINITY_BITS { return otherwise; }
    // The clamp changes no value, but keeps a compiler from taking the scale out again.
    return normalize(clamp(vector * unit_scale(largest), vec3(-8.0), vec3(8.0)));
}

fn sample_block(corner: vec2<u32>) {
    let pixel = corner + vec2(thread % BLOCK.x, thread / BLOCK.x);
    let at = place_of(pixel);
    if at == NONE { return; }
    var depth = infinity();
    if p.first_layer == 0u && p.spills == 0u { out[at] = vec4(0.0, 0.0, 0.0, depth); } else { depth = out[at].w; }

    for (var first = p.first_layer; first < p.end_layer; first += 1u << p.shift) {
        if is_finite(depth) && depth_of(f32(first)) > depth { return; }
        let tape = leaf_at(vec3(corner, first));
        if !is_for_this_pass(tape) || all(tape == OUTSIDE) { continue; }
        var hit = f32(first);
        if tape.y != 0u { hit = march(tape.x, tape.y & ~WIDE, pixel, hit, f32(min(first + (1u << p.shift), p.layers))); }
        if hit < 0.0 { continue; }
        // Where the near plane cuts the shape, the cut faces the camera.
        var normal = direction(-affine(steps(), pixel), vec3(0.0));
        if tape.y != 0u && hit > 0.0 { normal = direction(walk_gradient(tape.x, tape.y & ~WIDE, position(pixel, hit)), normal); }
        out[at] = vec4(normal, depth_of(hit));
        return;
    }
}
