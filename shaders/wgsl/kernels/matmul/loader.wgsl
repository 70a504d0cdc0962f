// The loader of `{{name}}`: a slab of {{outer}} by {{depth}}, as {{self.slab()}} runs of {{vector}} elements along
// {% if operand.along_k %}K{% else %}its outer axis{% endif %}. Thread t takes runs t, t + THREADS, ...

// Where a run begins in the slab: (along the outer axis, along K).
fn {{name}}_run(run: u32) -> vec2<u32> {
    {%- if !operand.along_k %}
    const ACROSS = {{outer / vector}}u;
    return vec2(run % ACROSS * {{vector}}u, run / ACROSS);
    {%- else if vector == 4 && depth > 16 && outer >= 8 %}
    // 32 neighbours take 4 runs from each of 8 rows, which a transposing store spreads over all the banks.
    const BLOCKS = {{depth / 16}}u;
    return vec2(run / 32u / BLOCKS * 8u + run / 4u % 8u, (run / 32u % BLOCKS * 4u + run % 4u) * 4u);
    {%- else if vector == 8 && depth == 32 %}
    // Eight neighbours take rows that are four apart, which in a padded slab lie in different banks.
    let row = run / 4u;
    return vec2(row / 8u * 8u + row % 2u * 4u + row / 2u % 4u, run % 4u * 8u);
    {%- else %}
    const ACROSS = {{depth / vector}}u;
    return vec2(run / ACROSS, run % ACROSS * {{vector}}u);
    {%- endif %}
}
{% if patches %}
{% include "kernels/matmul/patches.wgsl" %}
{% else if quantized %}
{% include "kernels/matmul/blocks.wgsl" %}
{% else %}
{%- if !operand.vector %}
fn {{name}}_element(base: u32, outer: u32, k: u32, k_end: u32) -> {{operand.dtype.widened()}} {
    {%- if !whole_steps %}
    if k_end != NO_END && k >= k_end { return 0; }
    {%- endif %}
    let at = base + min(outer, {{size}} - 1u) * p.{{name}}_stride + k * p.{{name}}_k_stride;
    return {% if operand.dtype.size() == 2 %}unpack_{{operand.dtype}}({{name}}[at / 2u], at){% else %}{{name}}[at]{% endif %};
}
{% endif %}
// Loads one run of the slab that begins at (`first`, `k`).
fn {{name}}_load(base: u32, first: u32, k: u32, k_end: u32, index: u32) -> {{self.held()}} {
    {%- if self.slab() < threads %}
    if index >= {{self.slab()}}u { return {{self.held()}}(); }
    {%- endif %}
    let run = {{name}}_run(index);
    {%- if operand.vector %}
    {%- if !whole_steps %}
    if k_end != NO_END && k + run.y >= k_end { return {{self.held()}}(); }
    {%- endif %}
    let outer = min(first + run.x, {{size}} - 1u);
    // The part that changes from step to step is the same for every thread, and is added last.
    {%- if operand.along_k %}
    return {{name}}[(base + outer * p.{{name}}_stride + run.y / {{vector}}u) + k / {{vector}}u];
    {%- else %}
    return {{name}}[(base + outer / {{vector}}u + run.y * p.{{name}}_k_stride) + k * p.{{name}}_k_stride];
    {%- endif %}
    {%- else %}
    return vec4(
        {%- for lane in 0..4 %}
        {%- if operand.along_k %}
        {{name}}_element(base, first + run.x, k + run.y + {{lane}}u, k_end),
        {%- else %}
        {{name}}_element(base, first + run.x + {{lane}}u, k + run.y, k_end),
        {%- endif %}
        {%- endfor %}
    );
    {%- endif %}
}
{%- endif %}
