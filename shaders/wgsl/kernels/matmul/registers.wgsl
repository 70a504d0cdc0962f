{%- import "kernels/matmul/steps.wgsl" as steps -%}
// The engine of plain threads: each accumulates {{tile.thread_m}} by {{tile.thread_n}} sums in named vectors, by outer products.
//
// Both slabs lie in workgroup memory K-major, so a thread reads four rows or four columns at once. The array is
// of scalars because a transposing store writes single ones, and two threads may not write parts of one vector;
// compilers still merge the aligned reads. After every four rows of K come 8 words of padding, which puts a
// transposing store's 32 writes in 32 banks. The next slabs wait in registers while these are multiplied.
//
// A second buffer, to save a barrier, measured no faster and does not fit WebGPU's default 16 KiB. Slabs kept
// in the factors' own orientation measured a tenth slower, and 8 by 16 sums a thread no faster. The order of the multiply-adds
// decides which registers the compiler gives them, and moves the time by a fifth; this is the best of ten.
{% let quads_m = tile.thread_m / 4 %}
{%- let quads_n = tile.thread_n / 4 %}
const SLICES = {{tile.slices}}u;
const SLICE_K = TILE_K / SLICES;
const DOWN = TILE_M / {{tile.thread_m}}u;
const ACROSS = TILE_N / {{tile.thread_n}}u;
// 32 neighbouring threads form a block, whose reads are few and contiguous.
const BLOCK_ACROSS = min(ACROSS, 8u);
const BLOCK_DOWN = min(DOWN, 32u / BLOCK_ACROSS);

var<workgroup> slabs: array<Scalar, {{words}}>;

fn a_at(outer: u32, k: u32) -> u32 { return k * TILE_M + k / 4u * 8u + outer; }
fn b_at(outer: u32, k: u32) -> u32 { return TILE_K * (TILE_M + 2u) + k * TILE_N + k / 4u * 8u + outer; }
fn read_quad(at: u32) -> Quad { return Quad(slabs[at], slabs[at + 1u], slabs[at + 2u], slabs[at + 3u]); }

fn write_quad(at: u32, stride: u32, v: Quad) {
    slabs[at] = v.x;
    slabs[at + stride] = v.y;
    slabs[at + 2u * stride] = v.z;
    slabs[at + 3u * stride] = v.w;
}
{% for loader in loaders %}
fn {{loader.name}}_stage(index: u32, held: {{loader.held()}}) {
    let run = {{loader.name}}_run(index);
    let v = {% if loader.quantized %}b_decode(held){% else if loader.operand.vector && loader.operand.dtype.size() == 2 %}unpack4_{{loader.operand.dtype}}(held){% else %}held{% endif %};
    write_quad({{loader.name}}_at(run.x, run.y), {% if loader.operand.along_k %}{{loader.outer}}u{% else %}1u{% endif %}, v);
}
{% endfor %}
@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = group_index(id, grid);
    if group >= p.groups { return; }
    let place = find_place(group);

    // A thread's quads lie a block apart, beginning at `row` and `column`.
    let slice = thread / (DOWN * ACROSS) % SLICES;
    let block = thread % (DOWN * ACROSS) / (BLOCK_DOWN * BLOCK_ACROSS);
    let row = (block / (ACROSS / BLOCK_ACROSS) * BLOCK_DOWN * {{quads_m}}u + thread / BLOCK_ACROSS % BLOCK_DOWN) * 4u;
    let column = (block % (ACROSS / BLOCK_ACROSS) * BLOCK_ACROSS * {{quads_n}}u + thread % BLOCK_ACROSS) * 4u;
    let a_first = a_at(row, slice * SLICE_K);
    let b_first = b_at(column, slice * SLICE_K);
    {%- for i in 0..tile.thread_m %}
    {% for j in 0..quads_n %}var sum{{i}}_{{j}} = Quad(); {% endfor %}
    {%- endfor %}
    {% call steps::declare() %}{% endcall %}
    {
        {%- call steps::fetch("place.k") %}{% endcall %}
    }

    for (var k = place.k; k < place.k_end; k += TILE_K) {
        {%- call steps::stage() %}{% endcall %}
        workgroupBarrier();
        {%- if loaders[0].whole_steps %}
        // The last step fetches its own slabs again, which measured faster than a branch.
        {%- call steps::fetch("min(k + TILE_K, place.k_end - TILE_K)") %}{% endcall %}
        {%- else %}
        // Only the last slab pays for masks.
        if k + 2u * TILE_K <= place.k_end {
            {%- call steps::fetch("k + TILE_K", "NO_END") %}{% endcall %}
        } else {
            {%- call steps::fetch("k + TILE_K") %}{% endcall %}
        }
        {%- endif %}
        {%- for step in 0..tile.k / tile.slices %}
        {
            {%- for i in 0..quads_m %}
            let a{{i}} = read_quad(a_first + {{step * tile.m + step / 4 * 8}}u + {{i}}u * BLOCK_DOWN * 4u);
            {%- endfor %}
            {%- for j in 0..quads_n %}
            let b{{j}} = read_quad(b_first + {{step * tile.n + step / 4 * 8}}u + {{j}}u * BLOCK_ACROSS * 4u);
            {%- endfor %}
            {%- for j in 0..quads_n %}
            {%- for turn in 0..tile.thread_m %}
            {%- let i = self.visited(*j, *turn) %}
            {%- if float %}
            sum{{i}}_{{j}} = fma(Quad(a{{i / 4}}[{{i % 4}}]), b{{j}}, sum{{i}}_{{j}});
            {%- else %}
            sum{{i}}_{{j}} += a{{i / 4}}[{{i % 4}}] * b{{j}};
            {%- endif %}
            {%- endfor %}
            {%- endfor %}
        }
        {%- endfor %}
        workgroupBarrier();
    }
{% if tile.slices == 1 && loads_to_finish %}
    // Away from the edges nothing is tested, so that the epilogue's loads for four rows are in flight at once.
    if place.row + TILE_M <= p.m && place.column + TILE_N <= p.n {
        {%- for quad in 0..quads_m %}
        {%- for j in 0..quads_n %}
        {
            let first = out_index(place, row + {{quad}}u * BLOCK_DOWN * 4u, column + {{j}}u * BLOCK_ACROSS * 4u);
            {%- for i in 0..4 %}
            let result{{i}} = finish(first + {{i}}u * p.out_stride, sum{{quad * 4 + i}}_{{j}});
            {%- endfor %}
            {%- for i in 0..4 %}
            store(first + {{i}}u * p.out_stride, result{{i}});
            {%- endfor %}
        }
        {%- endfor %}
        {%- endfor %}
        return;
    }
{%- endif %}
    {%- for i in 0..tile.thread_m %}
    {%- for j in 0..quads_n %}
    {
        let at = vec2(row + {{i / 4}}u * BLOCK_DOWN * 4u + {{i % 4}}u, column + {{j}}u * BLOCK_ACROSS * 4u);
        {%- if tile.slices == 1 %}
        emit(place, at.x, at.y, sum{{i}}_{{j}});
        {%- else %}
        write_quad((slice * TILE_M + at.x) * TILE_N + at.y, 1u, sum{{i}}_{{j}});
        {%- endif %}
    }
    {%- endfor %}
    {%- endfor %}
    {%- if tile.slices > 1 %}

    // The slices' sums now lie where the slabs did. They are added in order, a quad to a thread.
    workgroupBarrier();
    for (var at = thread * 4u; at < TILE_M * TILE_N; at += THREADS * 4u) {
        var sums = read_quad(at);
        for (var other = 1u; other < SLICES; other++) {
            sums += read_quad(other * TILE_M * TILE_N + at);
        }
        emit(place, at / TILE_N, at % TILE_N, sums);
    }
    {%- endif %}
}
