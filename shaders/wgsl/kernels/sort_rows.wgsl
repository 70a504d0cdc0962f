// Sorts spans of up to SLOTS values, each within one workgroup, so that memory is read once and written once.
//
// It is a bitonic network on pairs of a key and a position, of which no two are equal, so the sort is stable. In a round a
// thread takes the eight slots that differ in three bits of their number, and does those bits' stages in registers. The
// loops over rounds are not unrolled, so one shader serves every length, and short spans share a workgroup.
const SLOTS = {{slots}}u;
const THREADS = SLOTS / 8u;
const NOWHERE = 0xffffffffu;
alias Item = vec2<u32>;

var<workgroup> items: array<Item, SLOTS>;

{% include "kernels/rank.wgsl" %}

// Whichever three bits a round takes, sixteen neighbouring threads then reach sixteen different pairs of banks.
fn placed(slot: u32) -> u32 { return slot ^ ((slot >> 3u) & 15u); }

fn exchange(a: ptr<function, Item>, b: ptr<function, Item>, falling: bool) {
    let x = *a;
    let y = *b;
    let swaps = ((y.x < x.x) | ((y.x == x.x) & (y.y < x.y))) != falling;
    *a = select(x, y, swaps);
    *b = select(y, x, swaps);
}

// For a slot of a workgroup: its row, its span of that row, and its place in that span.
fn locate(group: u32, slot: u32) -> vec3<u32> {
    let span = group * (SLOTS >> p.shift) + (slot >> p.shift);
    return vec3(span / p.spans, span % p.spans, slot & ((1u << p.shift) - 1u));
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = group_index(id, grid);
    if group >= p.groups { return; }
    {%- for n in 0..8 %}
    let at{{n}} = locate(group, thread + {{n}}u * THREADS);
    let column{{n}} = (at{{n}}.y << p.shift) + at{{n}}.z;
    let bits{{n}} = values[min(at{{n}}.x, p.rows - 1u) * p.len + min(column{{n}}, p.len - 1u)];
    {%- endfor %}
    {%- for n in 0..8 %}
    let key{{n}} = select(bits{{n}}, bitcast<u32>(order_of_float(bits{{n}})), p.is_float != 0u) ^ p.flip;
    items[placed(thread + {{n}}u * THREADS)] = select(Item(NOWHERE), Item(key{{n}}, column{{n}}), column{{n}} < p.len);
    {%- endfor %}

    // Level L merges runs of 2^L slots, by stages for the bits below L. Runs rise and fall by turns, until the last level.
    for (var level = 3u; level <= p.shift; level++) {
        for (var bits = level; bits > 0u; bits -= min(bits, 3u)) {
            let low = max(bits, 3u) - 3u;
            let first = ((thread >> low) << (low + 3u)) | (thread & ((1u << low) - 1u));
            let falling = (level < p.shift) & (((first >> level) & 1u) == 1u);
            workgroupBarrier();
            {%- for n in 0..8 %}
            let slot{{n}} = placed(first | ({{n}}u << low));
            var item{{n}} = items[slot{{n}}];
            {%- endfor %}
            if level == 3u {
                {%- for (a, b, falling) in Self::FIRST_LEVELS %}
                exchange(&item{{a}}, &item{{b}}, {{falling}});
                {%- endfor %}
            }
            {%- for (bit, step) in [(2, 4), (1, 2), (0, 1)] %}
            if bits > {{bit}}u {
                {%- for pair in 0..4 %}
                {%- let a = pair / step * 2 * step + pair % step %}
                exchange(&item{{a}}, &item{{a + step}}, falling);
                {%- endfor %}
            }
            {%- endfor %}
            {% for n in 0..8 %}items[slot{{n}}] = item{{n}}; {% endfor %}
        }
    }
    workgroupBarrier();

    // A key does not tell a zero's sign or a NaN's bits, so each value is read again.
    {%- for n in 0..8 %}
    let found{{n}} = items[placed(thread + {{n}}u * THREADS)].y;
    let to{{n}} = locate(group, thread + {{n}}u * THREADS);
    if (to{{n}}.x < p.rows) & (to{{n}}.z < p.keep) & (found{{n}} != NOWHERE) {
        let source = to{{n}}.x * p.len + found{{n}};
        let at = to{{n}}.x * p.kept + to{{n}}.y * p.keep + to{{n}}.z;
        sorted[at] = values[source];
        places[at] = found{{n}};
        if p.has_order != 0u { places[at] = order[source]; }
    }
    {%- endfor %}
}
