// Combines value[outer, pick, inner] into out[outer, keys[pick], inner]. Keys are clamped, having been checked before.
{%- if self.is_atomic() %}
//
// Integer results do not depend on the order, so atomics do.
{%- else %}
//
// There are no float atomics, and a sum by them would not repeat. So the keys come sorted, and a thread walks CHUNK
// of them. A run of equal keys ends in one chunk only, whose thread adds what it has of that run to `out`. The sum
// of each chunk's last run is carried to the next level, which has an item for each chunk. So no two threads of a
// level write one place, and the time does not depend on how many keys are equal.
{%- endif %}
{% let dtype = values.dtype().widened() %}
const THREADS = {{THREADS}}u;
const CHUNK = {{Self::CHUNK}}u;

// The key of `item`, which stands for `span` sorted picks and has the key of their last.
fn key_of(item: u32) -> u32 {
    let first = item * p.span;
    return min(keys[first + min(p.span, p.picks - first) - 1u], p.size - 1u);
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = group_index(id, grid);
    let at = group * THREADS + thread;
    if group >= p.groups || at >= p.count { return; }
    let inner = at % p.inner;
    let chunk = at / p.inner % p.chunks;
    let outer = at / p.inner / p.chunks;
    let plane = outer * p.size * p.inner + inner;
{% if self.is_atomic() %}
    atomic{% if op == Reduction::Max %}Max{% else %}Add{% endif %}(&out[plane + key_of(chunk) * p.inner], value(at, 0.0));
{%- else %}
    {%- let combine = "{}_{}"|format(op.binary().name(), dtype) %}
    let first = chunk * CHUNK;
    var key = key_of(first);
    var total = {{dtype.scalar()}}();
    for (var item = first; item < min(first + CHUNK, p.items); item++) {
        var pick = item;
        if p.span == 1u { pick = min(order[item], p.picks - 1u); }
        let next = value((outer * p.items + pick) * p.inner + inner, 0.0);
        let its_key = key_of(item);
        if its_key != key { out[plane + key * p.inner] = {{combine}}(out[plane + key * p.inner], total); }
        total = select({{combine}}(total, next), next, its_key != key || item == first);
        key = its_key;
    }
    if p.chunks == 1u {
        out[plane + key * p.inner] = {{combine}}(out[plane + key * p.inner], total);
    } else {
        carries[at] = total;
    }
{%- endif %}
}
