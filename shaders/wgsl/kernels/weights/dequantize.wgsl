// Quantised rows as f32, a quad to a thread.

@compute @workgroup_size({{THREADS}})
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = group_index(id, grid);
    let i = group * {{THREADS}}u + thread;
    if group >= p.groups || i >= p.count { return; }
    let quads = p.row_groups * 8u;
    out[i] = run_values(load_run(i / quads * p.pitch, i % quads, p.row_groups), 0u);
}
