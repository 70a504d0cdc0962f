// Turns new queries and keys by their positions, and writes the keys and values into a cache.
//
// A workgroup takes one row: a token's head of the queries, the keys or the values. A thread takes a quad.
const QUADS = 2u * RUNS;

{% if cache == KvFormat::Q8 %}
var<workgroup> peaks: array<u32, QUADS>;
{% endif %}

// Quad `quad` of the row of `slot`, which counts the heads of the queries, the keys and the values in turn.
fn quad_of(batch: u32, slot: u32, token: u32, quad: u32) -> vec4<f32> {
    var eight: Eight;
    if slot < p.heads {
        eight = q_values(q_load(q_row(batch, slot, token), quad / 2u));
    } else if slot < p.heads + p.kv_heads {
        eight = k_values(k_load(k_row(batch, slot - p.heads, token), quad / 2u));
    } else {
        eight = v_values(v_load(v_row(batch, slot - p.heads - p.kv_heads, token), quad / 2u));
    }
    return select(eight.low, eight.high, quad % 2u == 1u);
}

{% include "kernels/attention/rotary.wgsl" %}

fn put(is_key: bool, at: u32, word: u32) {
    if is_key { keys[at] = word; } else { values[at] = word; }
}

fn run(group: u32, thread: u32) {
    let slots = p.heads + 2u * p.kv_heads;
    let slot = group % slots;
    let token = group / slots % p.tokens;
    let batch = group / slots / p.tokens;
    let quad = min(thread, QUADS - 1u);
    let at = position[0] + token;
    let is_turned = slot < p.heads + p.kv_heads;

    var value = quad_of(batch, slot, token, quad);
    let other = quad_of(batch, slot, token, (quad + RUNS) % QUADS);
    if is_turned { value = turned(value, other, quad, at); }

    {%- if cache == KvFormat::Q8 %}
    // As bits, so that a NaN wins.
    let sizes = bitcast<vec4<u32>>(value) & vec4(~SIGN_BIT);
    if thread < QUADS { peaks[thread] = max(max(sizes.x, sizes.y), max(sizes.z, sizes.w)); }
    workgroupBarrier();
    {%- endif %}
    if thread >= QUADS { return; }
    if slot < p.heads {
        store((((batch * p.heads + slot) * p.tokens + token) * QUADS + quad) * 4u, value);
        return;
    }
    // A replay can run past the end of the cache.
    if at >= p.capacity { return; }
    let row = (batch * p.kv_heads + (slot - p.heads) % p.kv_heads) * p.capacity + at;
    {%- match cache %}
    {%- when KvFormat::F32 %}
    {% for lane in 0..4 %}put(is_turned, (row * QUADS + quad) * 4u + {{lane}}u, bitcast<u32>(value[{{lane}}])); {% endfor %}
    {%- when KvFormat::Q8 %}
    var peak = LEAST_NORMAL_BITS;
    for (var each = 0u; each < QUADS; each++) { peak = max(peak, peaks[each]); }
    put(is_turned, row * (QUADS + 2u) + quad, pack4x8snorm(value / from_bits(peak)));
    if thread == 0u { put(is_turned, row * (QUADS + 2u) + QUADS, peak); }
    {%- else %}
    let words = pack4_{{cache}}(value);
    put(is_turned, (row * QUADS + quad) * 2u, words.x);
    put(is_turned, (row * QUADS + quad) * 2u + 1u, words.y);
    {%- endmatch %}
}
