// Attention for many queries, on plain threads.
//
// Queries and sums stay in registers, and only keys and values pass through workgroup memory. Staging the queries and
// weights too, as a matmul would, takes over 24 KiB, and then a multiprocessor runs one workgroup alone.
//
// A team shares four queries, and each member holds up to 16 of their columns, so a quad that is read feeds 16
// multiply-adds. Member m keeps query m ^ j in its slot j. Exchanging slots by XOR then leaves each member with the whole
// scores of its own query, and hands its weights back, with no selects. Without shuffles that goes through memory.
{% let quads = 2 * each %}
const TEAM = {{team}}u;
const KEYS = {{keys}}u;
const QUADS = TEAM * {{quads}}u;
const TILE_RUNS = KEYS * QUADS / 2u;

var<workgroup> k_slab: array<vec4<f32>, KEYS * QUADS>;
var<workgroup> v_slab: array<vec4<f32>, KEYS * QUADS>;

// For each slot, the weights of four keys and what its sums are first multiplied by.
struct Weighed {
    weights: array<vec4<f32>, 4>,
    factors: vec4<f32>,
}
{% if shuffles %}
fn own_products(thread: u32, a: vec4<f32>, b: vec4<f32>, c: vec4<f32>, d: vec4<f32>) -> vec4<f32> {
    var own = a + subgroupShuffleXor(b, 1u) + subgroupShuffleXor(c + subgroupShuffleXor(d, 1u), 2u);
    {%- for level in 2..team.ilog2() %}
    own += subgroupShuffleXor(own, 1u << {{level}}u);
    {%- endfor %}
    return own;
}

fn share(thread: u32, weights: vec4<f32>, factor: f32) -> Weighed {
    return Weighed(
        array(weights{% for j in 1..4 %}, subgroupShuffleXor(weights, {{j}}u){% endfor %}),
        vec4(factor{% for j in 1..4 %}, subgroupShuffleXor(factor, {{j}}u){% endfor %}),
    );
}
{% else %}
var<workgroup> partials: array<vec4<f32>, 4u * THREADS>;
var<workgroup> all_weights: array<vec4<f32>, THREADS>;
var<workgroup> all_factors: array<f32, THREADS>;

// The two functions alternate, so the barrier of each also ends the reads of the other.
fn own_products(thread: u32, a: vec4<f32>, b: vec4<f32>, c: vec4<f32>, d: vec4<f32>) -> vec4<f32> {
    partials[thread] = a;
    partials[THREADS + thread] = b;
    partials[2u * THREADS + thread] = c;
    partials[3u * THREADS + thread] = d;
    workgroupBarrier();
    var own = vec4(0.0);
    for (var first = thread / TEAM * TEAM + thread % 4u; first < (thread / TEAM + 1u) * TEAM; first += 4u) {
        {% for j in 0..4 %}own += partials[{{j}}u * THREADS + (first ^ {{j}}u)]; {% endfor %}
    }
    return own;
}

fn share(thread: u32, weights: vec4<f32>, factor: f32) -> Weighed {
    all_weights[thread] = weights;
    all_factors[thread] = factor;
    workgroupBarrier();
    return Weighed(
        array(weights{% for j in 1..4 %}, all_weights[thread ^ {{j}}u]{% endfor %}),
        vec4(factor{% for j in 1..4 %}, all_factors[thread ^ {{j}}u]{% endfor %}),
    );
}
{% endif %}

{%- for name in ["k", "v"] %}
// Keys past `end` repeat the last, and runs past the width meet zeros in the queries.
fn {{name}}_fetch(first: u32, key: u32, end: u32, index: u32) -> {{name}}_Held {
    return {{name}}_load(first + min(key + index / (QUADS / 2u), end - 1u) * p.{{name}}_token, min(index % (QUADS / 2u), RUNS - 1u));
}

// A key's first quads lie before its second ones, so that a team reads neighbours.
fn {{name}}_stage(index: u32, held: {{name}}_Held) {
    if TILE_RUNS % THREADS != 0u && index >= TILE_RUNS { return; }
    let at = index / TEAM * 2u * TEAM + index % TEAM;
    let values = {{name}}_values(held);
    {{name}}_slab[at] = values.low;
    {{name}}_slab[at + TEAM] = values.high;
}
{% endfor %}

fn run(group: u32, thread: u32) {
    const QUERIES = THREADS / TEAM * 4u;
    let tile = first_of_tile(group, QUERIES);
    let member = thread % TEAM;
    let token = tile.token + thread / TEAM * 4u + thread % 4u;
    let query = query_at(tile.batch, tile.head, token);
    {%- for j in 0..4 %}
    {%- for e in 0..each %}
    var q{{j}}_{{e}} = Eight();
    if member + {{e}}u * TEAM < RUNS {
        q{{j}}_{{e}} = q_values(q_load(q_row(tile.batch, tile.head, min(token ^ {{j}}u, p.queries - 1u)), member + {{e}}u * TEAM));
    }
    {%- endfor %}
    {% for c in 0..quads %}var sum{{j}}_{{c}} = vec4(0.0); {% endfor %}
    {%- endfor %}
    var reference = NO_REFERENCE;
    var total = 0.0;

    let split = group % p.splits;
    let part = part_of(max(key_limit(tile.token + QUERIES - 1u), 1u), split, KEYS);
    let end = part.y;
    {%- for name in ["k", "v"] %}
    let {{name}}_first = {{name}}_row(tile.batch, tile.head / p.sharing, 0u);
    {%- for n in 0..loads %}
    var {{name}}_held{{n}} = {{name}}_fetch({{name}}_first, part.x, end, thread + {{n}}u * THREADS);
    {%- endfor %}
    {%- endfor %}
    for (var key = part.x; key < end; key += KEYS) {
        {%- for name in ["k", "v"] %}
        {%- for n in 0..loads %}
        {{name}}_stage(thread + {{n}}u * THREADS, {{name}}_held{{n}});
        {{name}}_held{{n}} = {{name}}_fetch({{name}}_first, key + KEYS, end, thread + {{n}}u * THREADS);
        {%- endfor %}
        {%- endfor %}
        workgroupBarrier();
        for (var block = 0u; block < min(KEYS, end - key); block += 4u) {
            let at = block * QUADS + member;
            {% for j in 0..4 %}var dots{{j}} = vec4(0.0); {% endfor %}
            {%- for c in 0..quads %}
            {%- for i in 0..4 %}
            {
                let quad = k_slab[at + {{i}}u * QUADS + {{c}}u * TEAM];
                {%- for j in 0..4 %}
                dots{{j}}[{{i}}] = dot_add(q{{j}}_{{c / 2}}.{% if c % 2 == 0 %}low{% else %}high{% endif %}, quad, dots{{j}}[{{i}}]);
                {%- endfor %}
            }
            {%- endfor %}
            {%- endfor %}

            let scores = scored(query, key + block + vec4(0u, 1u, 2u, 3u), own_products(thread, dots0, dots1, dots2, dots3));
            let next = next_reference(reference, largest(scores));
            let factor = rescaling(reference, next);
            let weights = exp2(scores - next);
            total = fma(total, factor, total_of(weights));
            reference = next;
            let slots = share(thread, weights, factor);
            if any(slots.factors != vec4(1.0)) {
                {%- for j in 0..4 %}
                {% for c in 0..quads %}sum{{j}}_{{c}} *= slots.factors[{{j}}]; {% endfor %}
                {%- endfor %}
            }

            {%- for i in 0..4 %}
            {%- for c in 0..quads %}
            {
                let quad = v_slab[at + {{i}}u * QUADS + {{c}}u * TEAM];
                {%- for j in 0..4 %}
                sum{{j}}_{{c}} = fma(vec4(slots.weights[{{j}}][{{i}}]), quad, sum{{j}}_{{c}});
                {%- endfor %}
            }
            {%- endfor %}
            {%- endfor %}
        }
        workgroupBarrier();
    }

    let factors = share(thread, vec4(0.0), final_factor(total)).factors;
    if token < p.queries && member < 4u { store_state(query, split, reference, total); }
    {%- for j in 0..4 %}
    if (token ^ {{j}}u) < p.queries {
        let first = first_result(query_at(tile.batch, tile.head, token ^ {{j}}u), split);
        {%- for c in 0..quads %}
        if member + {{c / 2}}u * TEAM < RUNS {
            store(first + (member + {{c / 2}}u * TEAM) * 8u + {{c % 2 * 4}}u, sum{{j}}_{{c}} * factors[{{j}}]);
        }
        {%- endfor %}
    }
    {%- endfor %}
}
