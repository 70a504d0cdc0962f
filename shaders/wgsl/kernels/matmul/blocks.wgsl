// A right factor of quantised rows, whose words wait in registers and are decoded as they are staged. `b_stride` is
// the words of a row.

fn b_load(base: u32, first: u32, k: u32, k_end: u32, index: u32) -> Run {
    {%- if self.slab() < threads %}
    if index >= {{self.slab()}}u { return Run(); }
    {%- endif %}
    let run = b_run(index);
    {%- if !whole_steps %}
    // Its scales are zero.
    if k_end != NO_END && k + run.y >= k_end { return Run(); }
    {%- endif %}
    return load_run(min(first + run.x, p.n - 1u) * p.b_stride, (k + run.y) / 4u, p.k / 32u);
}

{% if vector == 8 %}
fn b_decode(held: Run) -> vec4<u32> {
    return vec4(bitcast<vec2<u32>>(vec4<f16>(run_values(held, 0u))), bitcast<vec2<u32>>(vec4<f16>(run_values(held, 1u))));
}
{% else %}
fn b_decode(held: Run) -> vec4<f32> { return run_values(held, 0u); }
{% endif %}
