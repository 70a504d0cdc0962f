// Joins the parts of attention whose keys were split, in order, a quad to a thread. A part is a row's sums, and then
// a quad that begins with their reference and their total.

@compute @workgroup_size({{Self::THREADS}})
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = group_index(id, grid);
    let i = group * {{Self::THREADS}}u + thread;
    if group >= p.groups || i >= p.count { return; }
    let first = i / p.quads * p.splits * (p.quads + 1u);

    var reference = NO_REFERENCE;
    var total = 0.0;
    var sum = vec4(0.0);
    for (var split = 0u; split < p.splits; split++) {
        let part = first + split * (p.quads + 1u);
        let state = parts[part + p.quads];
        let next = max(reference, state.x);
        let factors = vec2(rescaling(reference, next), rescaling(state.x, next));
        sum = sum * factors.x + parts[part + i % p.quads] * factors.y;
        total = total * factors.x + state.y * factors.y;
        reference = next;
    }
    store(i * 4u, sum * reciprocal(total));
}
