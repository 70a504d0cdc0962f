// Samples the lattice with the tapes of its smallest tiles. A workgroup takes a block that lies within one tile,
// so its threads walk the same tape in step. They share nothing, and there is no barrier.
//
// It runs twice. First a workgroup for every block takes the tiles that are decided or whose tapes fit in
// workgroup memory. Then, with `p.spills` set, as many workgroups as `scratch` has room for take the wide ones.

{% include "expr/shapes/apply.wgsl" %}
{% include "expr/shapes/lattice.wgsl" %}
{% include "expr/shapes/registers.wgsl" %}
{% include "expr/shapes/walk_values.wgsl" %}

const BLOCK = vec2({{self.block()[0]}}u, {{self.block()[1]}}u);

fn leaf_at(at: vec3<u32>) -> vec2<u32> {
    if p.table == NONE { return whole_register_tape(); }
    return tile_at(p.table, p.shift, at);
}

fn is_for_this_pass(tape: vec2<u32>) -> bool { return (tape.y >= WIDE) == (p.spills != 0u); }

// A pixel's place in `out`, which may be a piece of the picture that begins and ends within a row; or `NONE`.
fn place_of(pixel: vec2<u32>) -> u32 {
    let at = (pixel.y + p.top) * p.columns + pixel.x - p.out_start;
    return select(NONE, at, all(pixel < lattice_size().xy) & (at < p.out_len));
}

{% match self -%}
{% when Self::Mask -%}
{% include "expr/shapes/mask.wgsl" %}
{% when Self::Crossings -%}
{% include "expr/shapes/crossings.wgsl" %}
{% when Self::Surface -%}
{% include "expr/shapes/surface.wgsl" %}
{% endmatch %}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) index: u32,
) {
    let group = group_index(id, grid);
    if group >= p.groups || (p.spills != 0u && p.table != NONE && words[ANY_WIDE] == 0u) { return; }
    claim_registers(group, index);
    let across = (p.columns + BLOCK.x - 1u) / BLOCK.x;
    for (var block = p.first + group; block < p.end; block += p.groups) {
        sample_block(vec2(block % across, block / across) * BLOCK);
    }
}
