{%- macro multiply_keys(block) %}
        {%- for n in 0..16 / size %}
        {% for i in 0..down %}var dots{{block}}_{{n}}_{{i}} = {{matrix}}<f32, C>(); {% endfor %}
        {%- for d in 0..across %}
        {
            let keys = coopLoad<{{matrix}}<f16, B>>(&k_slab[({{block}}u * BLOCK + {{n}}u * SIZE) * SLAB_STRIDE + {{d}}u * SIZE / SLOT], SLAB_STRIDE);
            {%- for i in 0..down %}
            dots{{block}}_{{n}}_{{i}} = coopMultiplyAdd(q{{i}}_{{d}}, keys, dots{{block}}_{{n}}_{{i}});
            {%- endfor %}
        }
        {%- endfor %}
        {%- endfor %}
{%- endmacro -%}

{%- macro show_sums(d) %}
    {%- for i in 0..down %}
    coopStoreT(sum{{i}}_{{d}}, &floats[(row + {{i}}u * SIZE) * FLOATS_STRIDE], FLOATS_STRIDE);
    {%- endfor %}
    meet();
{%- endmacro -%}

// Attention for many queries of halves, on matrix units. Sums are f32, and the weights are rounded to f16.
//
// A subgroup keeps its queries and sums in hardware matrices, whose lanes WGSL cannot address. So each block's products
// go through workgroup memory to a thread a query, which needs no shuffles for its softmax, and come back as weights.
// Rescaling the sums takes the same trip, and is affordable because the reference so seldom moves. That trip is the limit;
// the benchmark `ceiling_scores` times it alone.
//
// Those rows of memory are the subgroup's own, so the workgroup meets only to stage keys and values. Its subgroups then drift
// apart, and one's softmax overlaps another's products; with workgroup barriers throughout it measured two fifths slower.
// Two threads a query, to halve the registers, and blocks of 32 keys both measured slower; and letting a subgroup skip the
// keys that it cannot see, a quarter slower.
const SIZE = {{size}}u;
const KEYS = {{keys}}u;
const BLOCK = 16u;
// The runs of a row, with those that make up its last matrix.
const ROW_RUNS = {{across * size / 8}}u;
const TILE_RUNS = KEYS * ROW_RUNS;
// What the arrays of halves are made of, and the numbers in an element of any array. Rows are padded by 16 bytes, to spread over the banks.
alias Slot = {% if vector_slabs %}vec4<f16>{% else %}f16{% endif %};
const SLOT = {% if vector_slabs %}4u{% else %}1u{% endif %};
const SLAB_STRIDE = (ROW_RUNS * 8u + 8u) / SLOT;
const HALVES_STRIDE = (BLOCK + 8u) / SLOT;
const FLOATS_STRIDE = (BLOCK + 4u) / SLOT;

// Each is a multiple of 16 bytes: NVIDIA's driver packs these variables, and its matrix loads need rows that are aligned so.
var<workgroup> k_slab: array<Slot, KEYS * SLAB_STRIDE>;
var<workgroup> v_slab: array<Slot, KEYS * SLAB_STRIDE>;
// A row for each query: of weights, and of products. Queries come in through the first and sums leave through the second.
var<workgroup> halves: array<Slot, THREADS * HALVES_STRIDE>;
var<workgroup> floats: array<{% if vector_slabs %}vec4<f32>{% else %}f32{% endif %}, THREADS * FLOATS_STRIDE>;

fn meet() { {% if !lockstep %}subgroupBarrier(); {% endif %}}

fn read_quad(at: u32) -> vec4<f32> {
    return {% if vector_slabs %}floats[at]{% else %}vec4(floats[at], floats[at + 1u], floats[at + 2u], floats[at + 3u]){% endif %};
}

{% for name in ["k_slab", "v_slab", "halves"] %}
fn put_{{name}}(at: u32, low: vec4<f16>, high: vec4<f16>) {
    {%- if vector_slabs %}
    {{name}}[at] = low;
    {{name}}[at + 1u] = high;
    {%- else %}
    {% for lane in 0..4 %}{{name}}[at + {{lane}}u] = low[{{lane}}]; {{name}}[at + {{lane + 4}}u] = high[{{lane}}]; {% endfor %}
    {%- endif %}
}
{% endfor %}

{%- for name in ["k", "v"] %}
// Keys past `end` repeat the last, and runs past the width meet zeros in the queries.
fn {{name}}_fetch(first: u32, key: u32, end: u32, index: u32) -> {{name}}_Held {
    return {{name}}_load(first + min(key + index / ROW_RUNS, end - 1u) * p.{{name}}_token, min(index % ROW_RUNS, RUNS - 1u));
}

fn {{name}}_stage(index: u32, held: {{name}}_Held) {
    if TILE_RUNS % THREADS != 0u && index >= TILE_RUNS { return; }
    let at = index / ROW_RUNS * SLAB_STRIDE + index % ROW_RUNS * 8u / SLOT;
    {%- if converts %}
    let values = {{name}}_values(held);
    put_{{name}}_slab(at, vec4<f16>(values.low), vec4<f16>(values.high));
    {%- else %}
    put_{{name}}_slab(at, bitcast<vec4<f16>>(held.xy), bitcast<vec4<f16>>(held.zw));
    {%- endif %}
}
{% endfor %}

// A query's reference and total, and what its sums must be multiplied by.
struct Softmax {
    reference: f32,
    total: f32,
    factor: f32,
}

// Masks this thread's products with the block of keys from `key`, if any need it, and gives what they must still be scaled by.
// It stands apart from `weigh`, which with no branch in it can be interleaved with the next block's products.
fn mask_products(thread: u32, query: Query, key: u32) -> f32 {
    if !{{masked}} && key + BLOCK <= query.limit { return p.scale; }
    for (var first = 0u; first < BLOCK; first += 4u) {
        let at = thread * FLOATS_STRIDE + first / SLOT;
        let scores = scored(query, key + first + vec4(0u, 1u, 2u, 3u), read_quad(at));
        {%- if vector_slabs %}
        floats[at] = scores;
        {%- else %}
        {% for lane in 0..4 %}floats[at + {{lane}}u] = scores[{{lane}}]; {% endfor %}
        {%- endif %}
    }
    return 1.0;
}

// Turns them into weights.
fn weigh(thread: u32, scale: f32, before: Softmax) -> Softmax {
    {%- for n in 0..4 %}
    let scores{{n}} = read_quad(thread * FLOATS_STRIDE + {{n * 4}}u / SLOT) * scale;
    {%- endfor %}
    let next = next_reference(before.reference, largest(max(max(scores0, scores1), max(scores2, scores3))));
    // Before a query's first key its sums are zeros.
    let factor = select(rescaling(before.reference, next), 1.0, before.reference == NO_REFERENCE);
    {% for n in 0..4 %}let weights{{n}} = exp2(scores{{n}} - next); {% endfor %}
    put_halves(thread * HALVES_STRIDE, vec4<f16>(weights0), vec4<f16>(weights1));
    put_halves(thread * HALVES_STRIDE + 8u / SLOT, vec4<f16>(weights2), vec4<f16>(weights3));
    return Softmax(next, fma(before.total, factor, total_of((weights0 + weights1) + (weights2 + weights3))), factor);
}

fn run(group: u32, thread: u32) {
    let tile = first_of_tile(group, THREADS);
    let query = query_at(tile.batch, tile.head, tile.token + thread);
    let row = subgroupBroadcastFirst(thread / LANES) * LANES;
    let own_floats = thread * FLOATS_STRIDE;
    let split = group % p.splits;
    let part = part_of(max(key_limit(tile.token + THREADS - 1u), 1u), split, KEYS);
    {%- for name in ["k", "v"] %}
    let {{name}}_first = {{name}}_row(tile.batch, tile.head / p.sharing, 0u);
    {%- for n in 0..loads %}
    var {{name}}_held{{n}} = {{name}}_fetch({{name}}_first, part.x, part.y, thread + {{n}}u * THREADS);
    {%- endfor %}
    {%- endfor %}

    {%- for run in 0..across * size / 8 %}
    let q_run{{run}} = {% if run < width / 8 %}q_load(q_row(query.batch, query.head, query.token), {{run}}u){% else %}vec4(0u){% endif %};
    {%- endfor %}
    {%- for d in 0..across %}
    {%- for n in 0..size / 8 %}
    {%- let run = d * size / 8 + n %}
    put_halves(thread * HALVES_STRIDE + {{n * 8}}u / SLOT, bitcast<vec4<f16>>(q_run{{run}}.xy), bitcast<vec4<f16>>(q_run{{run}}.zw));
    {%- endfor %}
    meet();
    {%- for i in 0..down %}
    let q{{i}}_{{d}} = coopLoadT<{{matrix}}<f16, A>>(&halves[(row + {{i}}u * SIZE) * HALVES_STRIDE], HALVES_STRIDE);
    var sum{{i}}_{{d}} = {{matrix}}<f32, C>();
    {%- endfor %}
    meet();
    {%- endfor %}

    var softmax = Softmax(NO_REFERENCE, 0.0, 1.0);
    for (var key = part.x; key < part.y; key += KEYS) {
        workgroupBarrier();
        {%- for name in ["k", "v"] %}
        {%- for n in 0..loads %}
        {{name}}_stage(thread + {{n}}u * THREADS, {{name}}_held{{n}});
        {{name}}_held{{n}} = {{name}}_fetch({{name}}_first, key + KEYS, part.y, thread + {{n}}u * THREADS);
        {%- endfor %}
        {%- endfor %}
        workgroupBarrier();

        {%- call multiply_keys(0) %}{% endcall %}
        {%- for block in 0..keys / 16 %}
        {%- for n in 0..16 / size %}
        {%- for i in 0..down %}
        coopStoreT(dots{{block}}_{{n}}_{{i}}, &floats[(row + {{i}}u * SIZE) * FLOATS_STRIDE + {{n}}u * SIZE / SLOT], FLOATS_STRIDE);
        {%- endfor %}
        {%- endfor %}
        meet();
        let scale{{block}} = mask_products(thread, query, key + {{block}}u * BLOCK);
        {%- if !loop.last %}
        {%- call multiply_keys(block + 1) %}{% endcall %}
        {%- endif %}
        softmax = weigh(thread, scale{{block}}, softmax);
        meet();
        // naga allows matrix operations after a subgroup's own `break`, though not within its own `if`.
        loop {
            if subgroupAll(softmax.factor == 1.0) { break; }
            {%- for d in 0..across %}
            {%- call show_sums(d) %}{% endcall %}
            for (var column = 0u; column < SIZE / SLOT; column++) { floats[own_floats + column] *= softmax.factor; }
            meet();
            {%- for i in 0..down %}
            sum{{i}}_{{d}} = coopLoadT<{{matrix}}<f32, C>>(&floats[(row + {{i}}u * SIZE) * FLOATS_STRIDE], FLOATS_STRIDE);
            {%- endfor %}
            meet();
            {%- endfor %}
            break;
        }
        {%- for n in 0..16 / size %}
        {
            {%- for i in 0..down %}
            let weights{{i}} = coopLoadT<{{matrix}}<f16, A>>(&halves[(row + {{i}}u * SIZE) * HALVES_STRIDE + {{n}}u * SIZE / SLOT], HALVES_STRIDE);
            {%- endfor %}
            {%- for d in 0..across %}
            let v{{d}} = coopLoadT<{{matrix}}<f16, B>>(&v_slab[({{block}}u * BLOCK + {{n}}u * SIZE) * SLAB_STRIDE + {{d}}u * SIZE / SLOT], SLAB_STRIDE);
            {%- for i in 0..down %}
            sum{{i}}_{{d}} = coopMultiplyAdd(weights{{i}}, v{{d}}, sum{{i}}_{{d}});
            {%- endfor %}
            {%- endfor %}
        }
        {%- endfor %}
        {%- endfor %}
    }

    let is_there = tile.token + thread < p.queries;
    let factor = final_factor(softmax.total);
    if is_there { store_state(query, split, softmax.reference, softmax.total); }
    {%- for d in 0..across %}
    meet();
    {%- call show_sums(d) %}{% endcall %}
    if is_there {
        {%- for n in 0..size / 4 %}
        {%- if d * size + n * 4 < width %}
        store(first_result(query, split) + {{d * size + n * 4}}u, read_quad(own_floats + {{n * 4}}u / SLOT) * factor);
        {%- endif %}
        {%- endfor %}
    }
    {%- endfor %}
}
