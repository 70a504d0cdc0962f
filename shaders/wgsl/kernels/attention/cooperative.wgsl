{%- macro multiply_keys() %}
    {%- for n in 0..keys / size %}
    {
        {% for i in 0..down %}var dots{{i}} = {{matrix}}<f32, C>(); {% endfor %}
        {%- for d in 0..across %}
        let k{{d}} = coopLoad<{{matrix}}<f16, B>>(&k_slab[{{n}}u * SIZE * SLAB_STRIDE + {{d}}u * SIZE / SLOT], SLAB_STRIDE);
        {%- for i in 0..down %}
        dots{{i}} = coopMultiplyAdd(q{{i}}_{{d}}, k{{d}}, dots{{i}});
        {%- endfor %}
        {%- endfor %}
        {%- for i in 0..down %}
        coopStoreT(dots{{i}}, &floats[(row + {{i}}u * SIZE) * FLOATS_STRIDE + {{n}}u * SIZE / SLOT], FLOATS_STRIDE);
        {%- endfor %}
    }
    {%- endfor %}
{%- endmacro -%}

{%- macro show_sums(d) %}
    {%- for i in 0..down %}
    coopStoreT(sum{{i}}_{{d}}, &floats[(row + {{i}}u * SIZE) * FLOATS_STRIDE], FLOATS_STRIDE);
    {%- endfor %}
    workgroupBarrier();
{%- endmacro -%}

// Attention for many queries of halves, on matrix units. Sums are f32, and the weights are rounded to f16.
//
// A subgroup keeps its queries and sums in hardware matrices, whose lanes WGSL cannot address. So each step's products
// go through workgroup memory to a thread a query, which needs no shuffles for its softmax, and come back as weights.
// Rescaling the sums takes the same trip, and is affordable because the reference so seldom moves.
//
// A step has two phases. The threads weigh its keys, and stage its values and the next step's keys; then the matrix
// units add those values and multiply those keys.
const SIZE = {{size}}u;
const KEYS = {{keys}}u;
const TILE_RUNS = KEYS * RUNS;
// What the arrays of halves are made of, and the numbers in an element of any array. Rows are padded by 16 bytes, to spread over the banks.
alias Slot = {% if vector_slabs %}vec4<f16>{% else %}f16{% endif %};
const SLOT = {% if vector_slabs %}4u{% else %}1u{% endif %};
const SLAB_STRIDE = (RUNS * 8u + 8u) / SLOT;
const HALVES_STRIDE = (KEYS + 8u) / SLOT;
const FLOATS_STRIDE = (KEYS + 4u) / SLOT;

var<workgroup> k_slab: array<Slot, KEYS * SLAB_STRIDE>;
var<workgroup> v_slab: array<Slot, KEYS * SLAB_STRIDE>;
// A row for each query: of weights, and of products. Queries come in through the first and sums leave through the second.
var<workgroup> halves: array<Slot, THREADS * HALVES_STRIDE>;
var<workgroup> floats: array<{% if vector_slabs %}vec4<f32>{% else %}f32{% endif %}, THREADS * FLOATS_STRIDE>;
// One flag in 16 bytes: NVIDIA's driver packs these variables, and its matrix loads need rows that are aligned so.
var<workgroup> has_moved: array<atomic<u32>, 4>;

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
// Keys past `end` repeat the last.
fn {{name}}_fetch(first: u32, key: u32, end: u32, index: u32) -> {{name}}_Held {
    return {{name}}_load(first + min(key + index / RUNS, end - 1u) * p.{{name}}_token, index % RUNS);
}

fn {{name}}_stage(index: u32, held: {{name}}_Held) {
    if TILE_RUNS % THREADS != 0u && index >= TILE_RUNS { return; }
    let at = index / RUNS * SLAB_STRIDE + index % RUNS * 8u / SLOT;
    {%- if converts %}
    let values = {{name}}_values(held);
    put_{{name}}_slab(at, vec4<f16>(values.low), vec4<f16>(values.high));
    {%- else %}
    put_{{name}}_slab(at, bitcast<vec4<f16>>(held.xy), bitcast<vec4<f16>>(held.zw));
    {%- endif %}
}
{% endfor %}

fn run(group: u32, thread: u32) {
    let tile = first_of_tile(group, THREADS);
    let query = query_at(tile.batch, tile.head, tile.token + thread);
    let row = thread / LANES * LANES;
    let own_floats = thread * FLOATS_STRIDE;
    let own_halves = thread * HALVES_STRIDE;
    let end = max(key_limit(tile.token + THREADS - 1u), 1u);
    {%- for name in ["k", "v"] %}
    let {{name}}_first = {{name}}_row(tile.batch, tile.head / p.sharing, 0u);
    {%- for n in 0..loads %}
    var {{name}}_held{{n}} = {{name}}_fetch({{name}}_first, 0u, end, thread + {{n}}u * THREADS);
    {%- endfor %}
    {%- endfor %}

    {%- for run in 0..across * size / 8 %}
    let q_run{{run}} = q_load(q_row(query.batch, query.head, query.token), {{run}}u);
    {%- endfor %}
    {%- for d in 0..across %}
    {%- for n in 0..size / 8 %}
    {%- let run = d * size / 8 + n %}
    put_halves(own_halves + {{n * 8}}u / SLOT, bitcast<vec4<f16>>(q_run{{run}}.xy), bitcast<vec4<f16>>(q_run{{run}}.zw));
    {%- endfor %}
    workgroupBarrier();
    {%- for i in 0..down %}
    let q{{i}}_{{d}} = coopLoadT<{{matrix}}<f16, A>>(&halves[(row + {{i}}u * SIZE) * HALVES_STRIDE], HALVES_STRIDE);
    var sum{{i}}_{{d}} = {{matrix}}<f32, C>();
    {%- endfor %}
    workgroupBarrier();
    {%- endfor %}

    {%- for n in 0..loads %}
    k_stage(thread + {{n}}u * THREADS, k_held{{n}});
    k_held{{n}} = k_fetch(k_first, KEYS, end, thread + {{n}}u * THREADS);
    {%- endfor %}
    atomicStore(&has_moved[0], 0u);
    workgroupBarrier();
    {%- call multiply_keys() %}{% endcall %}

    var reference = NO_REFERENCE;
    var total = 0.0;
    for (var key = 0u; key < end; key += KEYS) {
        workgroupBarrier();
        {%- for n in 0..keys / 4 %}
        var scores{{n}} = read_quad(own_floats + {{n * 4}}u / SLOT);
        {%- endfor %}
        if {{masked}} || key + KEYS > query.limit {
            {%- for n in 0..keys / 4 %}
            scores{{n}} = scored(query, key + {{n * 4}}u + vec4(0u, 1u, 2u, 3u), scores{{n}});
            {%- endfor %}
        } else {
            {% for n in 0..keys / 4 %}scores{{n}} *= p.scale; {% endfor %}
        }
        var peaks = scores0;
        {% for n in 1..keys / 4 %}peaks = max(peaks, scores{{n}}); {% endfor %}
        let next = next_reference(reference, largest(peaks));
        let factor = rescaling(reference, next);
        // Before a query's first key its sums are zeros.
        if next != reference && reference != NO_REFERENCE { atomicStore(&has_moved[0], 1u); }
        reference = next;
        var totals = vec4(0.0);
        {%- for n in 0..keys / 8 %}
        {
            let low = exp2(scores{{2 * n}} - next);
            let high = exp2(scores{{2 * n + 1}} - next);
            totals += low + high;
            put_halves(own_halves + {{n * 8}}u / SLOT, vec4<f16>(low), vec4<f16>(high));
        }
        {%- endfor %}
        total = fma(total, factor, total_of(totals));
        {%- for n in 0..loads %}
        k_stage(thread + {{n}}u * THREADS, k_held{{n}});
        v_stage(thread + {{n}}u * THREADS, v_held{{n}});
        k_held{{n}} = k_fetch(k_first, key + 2u * KEYS, end, thread + {{n}}u * THREADS);
        v_held{{n}} = v_fetch(v_first, key + KEYS, end, thread + {{n}}u * THREADS);
        {%- endfor %}
        workgroupBarrier();

        if atomicLoad(&has_moved[0]) != 0u {
            {%- for d in 0..across %}
            {%- call show_sums(d) %}{% endcall %}
            for (var column = 0u; column < SIZE / SLOT; column++) { floats[own_floats + column] *= factor; }
            atomicStore(&has_moved[0], 0u);
            workgroupBarrier();
            {%- for i in 0..down %}
            sum{{i}}_{{d}} = coopLoadT<{{matrix}}<f32, C>>(&floats[(row + {{i}}u * SIZE) * FLOATS_STRIDE], FLOATS_STRIDE);
            {%- endfor %}
            workgroupBarrier();
            {%- endfor %}
        }

        {%- call multiply_keys() %}{% endcall %}
        {%- for n in 0..keys / size %}
        {
            {%- for i in 0..down %}
            let weights{{i}} = coopLoadT<{{matrix}}<f16, A>>(&halves[(row + {{i}}u * SIZE) * HALVES_STRIDE + {{n}}u * SIZE / SLOT], HALVES_STRIDE);
            {%- endfor %}
            {%- for d in 0..across %}
            let v{{d}} = coopLoadT<{{matrix}}<f16, B>>(&v_slab[{{n}}u * SIZE * SLAB_STRIDE + {{d}}u * SIZE / SLOT], SLAB_STRIDE);
            {%- for i in 0..down %}
            sum{{i}}_{{d}} = coopMultiplyAdd(weights{{i}}, v{{d}}, sum{{i}}_{{d}});
            {%- endfor %}
            {%- endfor %}
        }
        {%- endfor %}
    }

    let factor = reciprocal(total);
    {%- for d in 0..across %}
    workgroupBarrier();
    {%- call show_sums(d) %}{% endcall %}
    if tile.token + thread < p.queries {
        {%- for n in 0..size / 4 %}
        store(out_row(query) * RUNS * 8u + {{d * size + n * 4}}u, read_quad(own_floats + {{n * 4}}u / SLOT) * factor);
        {%- endfor %}
    }
    {%- endfor %}
}
