// A user's kernel: the mean of each value and its four neighbours.
//
// Both images are `side` by `side`, in row-major order, and wrap around at their edges.

@group(0) @binding(0) var<storage, read> image: array<f32>;
@group(0) @binding(1) var<storage, read_write> blurred: array<f32>;
@group(0) @binding(2) var<uniform> side: u32;

fn at(row: u32, column: u32) -> f32 {
    return image[(row % side) * side + column % side];
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= side || id.y >= side {
        return;
    }
    let across = at(id.y, id.x + side - 1) + at(id.y, id.x + 1);
    let down = at(id.y + side - 1, id.x) + at(id.y + 1, id.x);
    blurred[id.y * side + id.x] = (at(id.y, id.x) + across + down) / 5.0;
}
