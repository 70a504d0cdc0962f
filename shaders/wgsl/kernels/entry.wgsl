// The entry point of a kernel whose threads work in teams. It calls `run(group, thread)`.
//
// `LANES` neighbouring threads can exchange values by shuffles; it is 1 where subgroups are missing or vary in size.
const THREADS = {{threads}}u;
const LANES = {{lanes}}u;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    {%- if lanes > 1 %}
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_invocation_id) lane: u32,
    {%- else %}
    @builtin(local_invocation_index) thread: u32,
    {%- endif %}
) {
    // naga takes the result of any call as non-uniform, and would refuse matrix operations after the return.
    if p.first_group + id.x + grid.x * (id.y + grid.y * id.z) >= p.groups { return; }
    run(group_index(id, grid), {% if lanes > 1 %}subgroup * LANES + lane{% else %}thread{% endif %});
}
