// The small steps between the large kernels. Each does one thing for every index below `live()`.
const THREADS = {{ THREADS }}u;

{% match chore -%}
{% when Chore::Clear -%}
fn chore(index: u32) {
    output[p.output_at + index] = 0u;
}

{%- when Chore::Copy -%}
fn chore(index: u32) {
    for (var word = index * p.words; word < (index + 1u) * p.words; word++) {
        output[p.output_at + word] = input[p.input_at + word];
    }
}

{%- when Chore::Gather -%}
// The indices are a sort's own, so all are in range.
fn chore(index: u32) {
    let source = p.input_at + indices[p.indices_at + index] * p.words;
    for (var word = 0u; word < p.words; word++) {
        output[p.output_at + index * p.words + word] = input[source + word];
    }
}

{%- when Chore::CheckCount -%}
fn chore(index: u32) {
    let given = input[p.input_at];
    output[p.output_at] = min(given, p.items);
    if given > p.items {
        fault[0] = 1u;
        fault[1] = given;
        fault[2] = p.items;
    }
}

{%- when Chore::MarkOffsets -%}
// `input` has the offsets, and `total` the number of items. A bad offset marks nothing, so later steps stay in range.
fn chore(index: u32) {
    let items = select(p.items, total[p.total_at], p.items_counted != 0u);
    let offset = input[p.input_at + index];
    let previous = input[p.input_at + max(index, 1u) - 1u];
    let is_last = index + 1u == p.len;
    if offset < previous || offset > items || (index == 0u && offset != 0u) || (is_last && offset != items) {
        if atomicAdd(&fault[0], 1u) == 0u {
            atomicStore(&fault[1], index);
            atomicStore(&fault[2], offset);
            atomicStore(&fault[3], items);
        }
    } else if offset < items {
        atomicOr(&output[offset / 32u], 1u << (offset % 32u));
    }
    if index == 0u && items > 0u {
        atomicOr(&output[0], 1u);
    }
}

{%- when Chore::CountBits -%}
fn chore(index: u32) {
    output[index] = countOneBits(input[index]);
}

{%- when Chore::SegmentOf -%}
{% include "primitives/common/mask.wgsl" %}

fn chore(index: u32) {
    output[p.output_at + index] = marked_before(indices[p.indices_at + index] + 1u) - 1u;
}

{%- when Chore::SpreadTotals -%}
{% include "primitives/common/mask.wgsl" %}

// `input` has the totals of the segments that are not empty, and the operator's identity at `p.items`.
fn chore(index: u32) {
    let start = min(indices[p.indices_at + index], p.spare);
    let is_empty = start >= indices[p.indices_at + index + 1u] || !is_marked(start);
    let source = p.input_at + select(marked_before(start), p.items, is_empty) * p.words;
    for (var word = 0u; word < p.words; word++) {
        output[p.output_at + index * p.words + word] = input[source + word];
    }
}

{%- when Chore::Lengths -%}
// `input` has the index at which each run begins, and `total` the number of items.
fn chore(index: u32) {
    var end = select(p.items, total[p.total_at], p.items_counted != 0u);
    if index + 1u < live() {
        end = input[p.input_at + index + 1u];
    }
    output[p.output_at + index] = end - input[p.input_at + index];
}
{%- endmatch %}

fn work(group: u32, width: u32) {
    let len = live();
    let first = group * {{ Chore::ITEMS }}u + thread;
{%- for step in 0..Chore::ITEMS / THREADS %}
    if first + {{ step }}u * THREADS < len { chore(first + {{ step }}u * THREADS); }
{%- endfor %}
}
