// Finds where a curve crosses the edges between lattice points, a thread to an edge. Each point has two places in
// `out`, for its edges to the right and downwards; each gets the fraction of the way along, or -1.
//
// A change of sign is a zero only where the formula is defined and continuous. So an edge is halved until its
// parts are, or cannot hold a zero; a pole or a jump is closed in on and then passed over.
// `shape/cpu/curve.rs` in `warpweft-expr` is the twin of this.

{% include "expr/shapes/walk_intervals.wgsl" %}

const FINEST_PART = 1.0 / {{FINEST_PARTS}}.0;
const EDGE_STEPS = {{EDGE_STEPS}}u;

var<private> part: mat2x3<f32>;

fn input_interval(axis: u32) -> Interval { return Interval(min(part[0], part[1])[axis], max(part[0], part[1])[axis], 0u); }

// Exact at both ends, so that edges which meet agree on the sign there.
fn along(edge: mat2x3<f32>, fraction: f32) -> vec3<f32> {
    return select(fma(vec3(fraction), edge[1] - edge[0], edge[0]), edge[1], fraction >= 1.0);
}

fn crossing(start: u32, len: u32, edge: mat2x3<f32>) -> f32 {
    var at = 0.0;
    var size = 1.0;
    var found = false;
    for (var turn = 0u; turn < EDGE_STEPS && at < 1.0; turn++) {
        var search = found;
        if !found {
            part = mat2x3(along(edge, at), along(edge, at + size));
            let range = walk_intervals(start, len);
            let may_cross = (range.low < 0.0) & (range.high >= 0.0);
            if may_cross & (range.flags != 0u) & (size > FINEST_PART) {
                size *= 0.5;
                continue;
            }
            search = may_cross & (range.flags == 0u);
        }
        if search {
            let stops = at + size * vec4(0.0, 0.375, 0.625, 1.0);
            let values = walk_values(start, len, mat4x3(along(edge, stops.x), along(edge, stops.y), along(edge, stops.z), along(edge, stops.w)));
            let inside = are_inside(values);
            let past = first_lane(inside != inside.xxxx);
            if past < 4u {
                at = stops[past - 1u];
                size = stops[past] - at;
                if found {
                    let share = values[past - 1u] / (values[past - 1u] - values[past]);
                    return at + size * select(0.5, saturate(share), is_finite(share));
                }
                found = true;
                continue;
            }
            if found { break; }
        }
        // On to the largest part that begins where this one ends.
        at += size;
        let parts = u32(at / FINEST_PART);
        size = f32(parts & (0u - parts)) * FINEST_PART;
    }
    return select(-1.0, at + 0.5 * size, found);
}

fn sample_block(corner: vec2<u32>) {
    let tape = leaf_at(vec3(corner, 0u));
    let point = corner + vec2(thread / 2u % BLOCK.x, thread / 2u / BLOCK.x);
    if !is_for_this_pass(tape) || any(point >= lattice_size().xy) { return; }
    let other = point + vec2(1u - thread % 2u, thread % 2u);
    var fraction = -1.0;
    if tape.y != 0u && all(other < lattice_size().xy) {
        fraction = crossing(tape.x, tape.y & ~WIDE, mat2x3(affine(starts(), point), affine(starts(), other)));
    }
    out[2u * (point.y * p.columns + point.x) + thread % 2u] = fraction;
}
