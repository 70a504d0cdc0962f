// The entry point of every primitive. A *team* is a subgroup, or one thread where there are none. Nothing ties lanes
// to `local_invocation_index`, so threads are numbered by team and lane.
var<private> thread: u32;
var<private> team: u32;
var<private> lane: u32;
var<private> lanes: u32;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin({% if subgroups %}subgroup_id{% else %}local_invocation_index{% endif %}) my_team: u32,
{%- if subgroups %}
    @builtin(subgroup_invocation_id) my_lane: u32,
    @builtin(subgroup_size) width: u32,
) {
{%- else %}
) {
    const my_lane = 0u;
    const width = 1u;
{%- endif %}
    team = my_team;
    lane = my_lane;
    lanes = width;
    thread = my_team * width + my_lane;
    let group = group_index(id, grid);
    if group < p.groups {
        work(group, width);
    }
}

// How many of this launch's `p.len` items there really are. The first of them is item `p.first` of the whole.
fn live() -> u32 {
    if p.counted == 0u {
        return p.len;
    }
    return min(max(count[p.count_at], p.first) - p.first, p.len);
}
