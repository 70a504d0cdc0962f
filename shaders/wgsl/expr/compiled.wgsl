// One formula, written out. Its constants are part of the text; its parameters and its grid are data.
//
// A thread's points lie a workgroup apart, so that columns at any offset are read in whole lines. It reads all
// of them before it computes any, which keeps enough loads in flight for a short formula to fill the bus.

{% include "expr/points.wgsl" %}

const THREADS = {{Compiled::THREADS}}u;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = group_index(id, grid);
    if group >= p.groups { return; }
{%- for lane in 0..lanes %}

    let point{{lane}} = (group * {{lanes}}u + {{lane}}u) * THREADS + thread;
    let within{{lane}} = min(point{{lane}}, p.count - 1u);
    {%- for source in sources %}
    {%- let variable = loop.index0 %}
    let x{{variable}}_{{lane}} = {% match source -%}
        {%- when Source::Parameter %}number({{variable}}u, 1u)
        {%- when Source::Axis %}coordinate({{variable}}u, within{{lane}})
        {%- when Source::Column(binding) %}column{{binding}}[p.start{{binding}} + column_start({{variable}}u) + within{{lane}}]
    {%- endmatch %};
    {%- endfor %}
{%- endfor %}
{%- for lane in 0..lanes %}

    let values{{lane}} = formula({% for variable in 0..sources.len() %}x{{variable}}_{{lane}}, {% endfor %});
    {%- for output in 0..outputs %}
    write_output(p.first_output + {{output}}u, point{{lane}}, values{{lane}}[{{output}}]);
    {%- endfor %}
{%- endfor %}
}
