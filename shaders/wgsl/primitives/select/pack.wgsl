// Moves the marked items, or their indices, to the front of the output in order. With `p.others`, the rest follow,
// also in order. `kept` gets the number marked; with `p.append` it instead says where to begin.
const THREADS = {{ THREADS }}u;
const NOWHERE = ~0u;

{% include "primitives/common/mask.wgsl" %}

fn destination(index: u32, len: u32, start: u32, total: u32) -> u32 {
    let at = min(index, len);
    let before = marked_before(at);
    let slot = select(select(NOWHERE, total + at - before, p.others != 0u), start + before, is_marked(at));
    return select(NOWHERE, slot, index < len && slot < p.capacity);
}

fn work(group: u32, width: u32) {
    let len = live();
    let total = marked_before(p.len);
    var start = 0u;
    if p.append != 0u {
        start = kept[p.kept_at];
    } else if group == 0u && thread == 0u {
        kept[p.kept_at] = total;
    }
    let first = group * {{ Pack::ITEMS }}u + thread;
    if first >= len { return; }
{%- let steps = Pack::ITEMS / THREADS %}
{%- for step in 0..steps %}
    let slot{{ step }} = destination(first + {{ step }}u * THREADS, len, start, total);
{%- endfor %}
    for (var word = 0u; word < p.words; word++) {
{%- for step in 0..steps %}
        var value{{ step }} = first + {{ step }}u * THREADS;
{%- endfor %}
        if p.indices == 0u {
{%- for step in 0..steps %}
            value{{ step }} = input[p.input_at + min(value{{ step }}, len - 1u) * p.words + word];
{%- endfor %}
        }
{%- for step in 0..steps %}
        if slot{{ step }} != NOWHERE { output[p.output_at + slot{{ step }} * p.words + word] = value{{ step }}; }
{%- endfor %}
    }
}
