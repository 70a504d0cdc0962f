{%- import "kernels/matmul/steps.wgsl" as steps -%}
// The engine of matrix units: each subgroup accumulates {{down}} by {{across}} hardware matrices in f32.
//
// Slabs lie in workgroup memory as they do in the factors, each row padded by 16 bytes to spread it over the
// banks; the hardware's loads transpose where needed. Halves travel as words until they are staged: as vectors
// of f16 they are loaded 8 bytes at a time and taken apart. A matrix's lanes cannot be addressed, so results
// reach the epilogue through workgroup memory, one matrix a subgroup at a time.
//
// A second buffer measured slower, because on NVIDIA's driver a second workgroup runs on a multiprocessor only
// while each uses under 24 KiB. On a queue that only computes, which lifts that limit, slabs twice as deep measured a fifth faster.
// One large workgroup with two buffers and its matrices loaded a step ahead gained a twentieth on one layout and lost it on
// another. That driver also refuses to load matrices from an array of another type.
{% let matrix = "coop_mat{0}x{0}"|format(tile.size) %}
const SIZE = {{tile.size}}u;
const LANES = {{tile.lanes}}u;
const SUBGROUPS_ACROSS = {{tile.subgroups[1]}}u;
// What a slab is an array of, and the halves in one.
alias Slot = {% if tile.vector_slabs %}vec4<f16>{% else %}f16{% endif %};
const SLOT = {% if tile.vector_slabs %}4u{% else %}1u{% endif %};

var<workgroup> results: array<f32, THREADS / LANES * SIZE * SIZE>;
{% for loader in loaders %}
{%- let name = loader.name %}
{%- if loader.operand.along_k %}
const {{name|upper}}_STRIDE = (TILE_K + 8u) / SLOT;
var<workgroup> {{name}}_slab: array<Slot, {{loader.outer}}u * {{name|upper}}_STRIDE>;
fn {{name}}_at(outer: u32, k: u32) -> u32 { return outer * {{name|upper}}_STRIDE + k / SLOT; }
{%- else %}
const {{name|upper}}_STRIDE = ({{loader.outer}}u + 8u) / SLOT;
var<workgroup> {{name}}_slab: array<Slot, TILE_K * {{name|upper}}_STRIDE>;
fn {{name}}_at(outer: u32, k: u32) -> u32 { return k * {{name|upper}}_STRIDE + outer / SLOT; }
{%- endif %}

fn {{name}}_stage(index: u32, loaded: {{loader.held()}}) {
    let held = {% if loader.quantized %}b_decode(loaded){% else %}loaded{% endif %};
    let run = {{name}}_run(index);
    let at = {{name}}_at(run.x, run.y);
    {%- if tile.vector_slabs %}
    {{name}}_slab[at] = bitcast<Slot>(held.xy);
    {{name}}_slab[at + 1u] = bitcast<Slot>(held.zw);
    {%- else %}
    {%- for word in 0..4 %}
    let pair{{word}} = bitcast<vec2<f16>>(held[{{word}}]);
    {{name}}_slab[at + {{2 * word}}u] = pair{{word}}.x;
    {{name}}_slab[at + {{2 * word + 1}}u] = pair{{word}}.y;
    {%- endfor %}
    {%- endif %}
}
{% endfor %}
// Emits the matrix that this subgroup has put in `results`, which belongs at `row` and `column` of the tile.
fn emit_results(place: Place, row: u32, column: u32, subgroup: u32, lane: u32) {
    subgroupBarrier();
    for (var at = lane * 4u; at < SIZE * SIZE; at += LANES * 4u) {
        let first = subgroup * SIZE * SIZE + at;
        let sums = Quad(results[first], results[first + 1u], results[first + 2u], results[first + 3u]);
        emit(place, row + at / SIZE, column + at % SIZE, sums);
    }
    subgroupBarrier();
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_invocation_id) lane: u32,
) {
    // naga takes the result of any call as non-uniform, and would refuse the matrix operations after the return.
    if p.first_group + id.x + grid.x * (id.y + grid.y * id.z) >= p.groups { return; }
    let place = find_place(group_index(id, grid));

    let row = subgroup / SUBGROUPS_ACROSS * {{down}}u * SIZE;
    let column = subgroup % SUBGROUPS_ACROSS * {{across}}u * SIZE;
    {%- for i in 0..down %}
    {% for j in 0..across %}var sum{{i}}_{{j}} = {{matrix}}<f32, C>(); {% endfor %}
    {%- endfor %}
    {% call steps::declare() %}{% endcall %}
    {%- if tile.prefetch %}
    {%- call steps::fetch("place.k") %}{% endcall %}
    {%- endif %}

    let steps = (place.k_end - place.k + TILE_K - 1u) / TILE_K;
    for (var step = 0u; step < steps; step++) {
        {%- if !tile.prefetch %}
        {%- call steps::fetch("place.k + step * TILE_K") %}{% endcall %}
        {%- endif %}
        workgroupBarrier();
        {%- call steps::stage() %}{% endcall %}
        workgroupBarrier();
        {%- if tile.prefetch %}
        // The last step fetches its own slabs again: a branch here makes the compiler spill.
        {%- call steps::fetch("place.k + min(step + 1u, steps - 1u) * TILE_K") %}{% endcall %}
        {%- endif %}
        {%- for step in 0..tile.k / tile.size %}
        {
            {%- for j in 0..across %}
            let b{{j}} = coopLoad{% if !loaders[1].operand.along_k %}T{% endif %}<{{matrix}}<f16, B>>(&b_slab[b_at(column + {{j}}u * SIZE, {{step}}u * SIZE)], B_STRIDE);
            {%- endfor %}
            {%- for i in 0..down %}
            let a{{i}} = coopLoad{% if loaders[0].operand.along_k %}T{% endif %}<{{matrix}}<f16, A>>(&a_slab[a_at(row + {{i}}u * SIZE, {{step}}u * SIZE)], A_STRIDE);
            {%- for j in 0..across %}
            sum{{i}}_{{j}} = coopMultiplyAdd(a{{i}}, b{{j}}, sum{{i}}_{{j}});
            {%- endfor %}
            {%- endfor %}
        }
        {%- endfor %}
    }
{% for i in 0..down %}
    {%- for j in 0..across %}
    coopStoreT(sum{{i}}_{{j}}, &results[subgroup * SIZE * SIZE], SIZE);
    emit_results(place, row + {{i}}u * SIZE, column + {{j}}u * SIZE, subgroup, lane);
    {%- endfor %}
    {%- endfor %}
}
