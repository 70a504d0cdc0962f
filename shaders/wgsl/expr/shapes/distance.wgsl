// The distance in pixels from each pixel's centre to a curve, up to `p.reach`, from the crossings of its edges.
//
// The lattice is the corners of the pixels, with `p.margin` more pixels on every side. Within a pixel the curve is
// taken to run straight from each crossing to their mean: a segment for two, a branch point for more, an end for one.

const THREADS = {{THREADS}}u;
const NONE = {{NONE}}u;

// Whether every tile that holds a point from `first` to `last` is decided.
fn is_clear(first: vec2<u32>, last: vec2<u32>, columns: u32) -> bool {
    if p.table == NONE { return false; }
    let across = ((columns - 1u) >> p.shift) + 1u;
    for (var row = first.y >> p.shift; row <= last.y >> p.shift; row++) {
        for (var column = first.x >> p.shift; column <= last.x >> p.shift; column++) {
            if tiles[p.table + row * across + column].y != 0u { return false; }
        }
    }
    return true;
}

// The squared distance from the origin to the curve in the pixel whose top left corner is at `corner`.
fn to_pixel(corner: vec2<f32>, point: u32, columns: u32) -> f32 {
    // Top, left, bottom, right.
    let fractions = vec4(crossings[point], crossings[point + columns].x, crossings[point + 1u].y);
    let crossed = fractions >= vec4(0.0);
    if !any(crossed) { return p.reach * p.reach; }
    let x = corner.x + vec4(fractions.x, 0.0, fractions.z, 1.0);
    let y = corner.y + vec4(0.0, fractions.y, 1.0, fractions.w);
    let weights = vec4<f32>(crossed) / dot(vec4<f32>(crossed), vec4(1.0));
    let dx = dot(weights, x) - x;
    let dy = dot(weights, y) - y;
    let share = saturate(-(x * dx + y * dy) / max(dx * dx + dy * dy, vec4(1e-12)));
    let near_x = x + share * dx;
    let near_y = y + share * dy;
    let squares = select(vec4(p.reach * p.reach), near_x * near_x + near_y * near_y, crossed);
    return min(min(squares.x, squares.y), min(squares.z, squares.w));
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = group_index(id, grid);
    let index = group * THREADS + thread;
    let at = p.top * p.width + index - p.out_start;
    if group >= p.groups || index >= p.count || at >= p.out_len { return; }

    let first = vec2(index % p.width, index / p.width);
    let side = 2u * p.margin + 1u;
    let columns = p.width + side;
    var nearest = p.reach * p.reach;
    if !is_clear(first, first + side, columns) {
        for (var which = 0u; which < side * side; which++) {
            let offset = vec2(which % side, which / side);
            let point = (first.y + offset.y) * columns + first.x + offset.x;
            nearest = min(nearest, to_pixel(vec2<f32>(offset) - 0.5 * f32(side), point, columns));
        }
    }
    out[at] = select(p.reach, sqrt(nearest), nearest < p.reach * p.reach);
}
