// Attention's frame: which keys a query sees, and where its results go. They lie `[batch, query, head, width]`.

// The keys that exist.
fn key_count() -> u32 { return {% if cached %}min(position[0] + p.queries, p.keys){% else %}p.keys{% endif %}; }

// The end of the keys that `query` may see. Under a causal mask the last query lines up with the last key.
fn key_limit(query: u32) -> u32 {
    let hidden = (p.queries - 1u - min(query, p.queries - 1u)) * p.causal;
    return key_count() - min(hidden, key_count());
}

struct Query {
    batch: u32,
    head: u32,
    token: u32,
    limit: u32,
}

// Tokens past the last repeat it.
fn query_at(batch: u32, head: u32, token: u32) -> Query {
    return Query(batch, head, min(token, p.queries - 1u), key_limit(token));
}

fn out_row(query: Query) -> u32 { return (query.batch * p.queries + query.token) * p.heads + query.head; }

// The first query of a workgroup that takes `size` of one head. Later ones see more keys, and so start first.
fn first_of_tile(group: u32, size: u32) -> Query {
    let tiles = (p.queries + size - 1u) / size;
    let tile = group / p.splits;
    return query_at(tile / tiles / p.heads, tile / tiles % p.heads, (tiles - 1u - tile % tiles) * size);
}

// The first key of part `split` of `limit` keys, in whole steps, and its end. They are cut here, since a replay's keys grow.
fn part_of(limit: u32, split: u32, step: u32) -> vec2<u32> {
    let part = (limit + p.splits * step - 1u) / (p.splits * step) * step;
    return vec2(split * part, min((split + 1u) * part, limit));
}

{% if partial -%}
// The keys are split, so results are parts for `merge.wgsl`: sums as they are, and then their state.
fn final_factor(total: f32) -> f32 { return 1.0; }
fn first_result(query: Query, split: u32) -> u32 { return (out_row(query) * p.splits + split) * (RUNS * 8u + 4u); }

fn store_state(query: Query, split: u32, reference: f32, total: f32) {
    store(first_result(query, split) + RUNS * 8u, vec4(reference, total, 0.0, 0.0));
}
{%- else -%}
fn final_factor(total: f32) -> f32 { return reciprocal(total); }
fn first_result(query: Query, split: u32) -> u32 { return out_row(query) * RUNS * 8u; }
fn store_state(query: Query, split: u32, reference: f32, total: f32) {}
{%- endif %}

// The scores of `query`'s products with `keys`.
fn scored(query: Query, keys: vec4<u32>, products: vec4<f32>) -> vec4<f32> {
    var seen = keys < vec4(query.limit);
    {%- if masked %}
    let row = p.mask_first + query.batch * p.mask_batch + query.head * p.mask_head + query.token * p.mask_query;
    let at = row + min(keys, vec4(p.keys - 1u)) * p.mask_key;
    let words = vec4(mask[at.x / 4u], mask[at.y / 4u], mask[at.z / 4u], mask[at.w / 4u]);
    seen &= ((words >> (at % 4u * 8u)) & vec4(0xffu)) != vec4(0u);
    {%- endif %}
    return select(vec4(MASKED), products * p.scale, seen);
}

fn dot_add(a: vec4<f32>, b: vec4<f32>, sum: f32) -> f32 {
    return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, sum))));
}
