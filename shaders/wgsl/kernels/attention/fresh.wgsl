// The one new token, whose write to the cache is done here to spare a dispatch. Every workgroup turns its queries and the
// key for itself, and none reads that key from the cache, so none need wait for the one that writes it.
const QUADS = 2u * RUNS;

// The rows of the queries, of the key and of the value.
var<workgroup> fresh: array<vec4<f32>, (HEADS + 2u) * QUADS>;

fn fresh_run(row: u32, run: u32) -> Eight { return Eight(fresh[row * QUADS + 2u * run], fresh[row * QUADS + 2u * run + 1u]); }

fn fresh_quad(batch: u32, head: u32, row: u32, quad: u32) -> vec4<f32> {
    var eight: Eight;
    if row < HEADS {
        eight = q_values(q_load(q_row(batch, head + row, 0u), quad / 2u));
    } else if row == HEADS {
        eight = new_k_values(new_k_load(new_k_row(batch, head / p.sharing, 0u), quad / 2u));
    } else {
        eight = new_v_values(new_v_load(new_v_row(batch, head / p.sharing, 0u), quad / 2u));
    }
    return select(eight.low, eight.high, quad % 2u == 1u);
}

{% let pairing = fresh.pairing %}
{% include "kernels/attention/rotary.wgsl" %}

{%- for name in ["query", "cached"] %}
{%- let format = formats[loop.index0] %}
fn as_{{name}}(v: vec4<f32>) -> vec4<f32> {
    return {% if let KvFormat::F32 = format %}v{% else %}unpack4_{{format}}(pack4_{{format}}(v)){% endif %};
}
{%- endfor %}

{%- for name in ["k", "v"] %}
fn {{name}}_store(row: u32, run: u32, eight: Eight) {
    {%- if let KvFormat::F32 = formats[1] %}
    {{name}}[(row + run) * 2u] = eight.low;
    {{name}}[(row + run) * 2u + 1u] = eight.high;
    {%- else %}
    {{name}}[row + run] = vec4(pack4_{{formats[1]}}(eight.low), pack4_{{formats[1]}}(eight.high));
    {%- endif %}
}
{%- endfor %}

// Fills `fresh` for the position `at`, with each value rounded as if it had been stored.
fn take_fresh(thread: u32, batch: u32, head: u32, at: u32) {
    for (var index = thread; index < (HEADS + 2u) * QUADS; index += THREADS) {
        let row = index / QUADS;
        let quad = index % QUADS;
        var value = fresh_quad(batch, head, row, quad);
        let other = fresh_quad(batch, head, row, (quad + RUNS) % QUADS);
        if row <= HEADS { value = turned(value, other, quad, at); }
        fresh[index] = select(as_cached(value), as_query(value), row < HEADS);
    }
    workgroupBarrier();
}
