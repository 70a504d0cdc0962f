// The second half of a pass over keys that fill several bindings.
//
// Each part has been sorted by the digit on its own, and `totals` has each part's count of each digit. A key's place in
// the whole rises with its place in its part, so those of part `p.part` that belong in one part of the output are
// contiguous. This moves just them, so a pass moves every key twice however many parts there are.
const THREADS = DIGITS;

{% include "primitives/sort/digit_scan.wgsl" %}

// For each digit, a key's place in this part of the output less its place in the input.
var<workgroup> offsets: array<u32, DIGITS>;
// The places in the input at which the keys to move begin and end.
var<workgroup> bounds: array<atomic<u32>, 2>;

fn work(group: u32, width: u32) {
    if thread < 2u { atomicStore(&bounds[thread], 0u); }
    var overall = 0u;
    var earlier = 0u;
    for (var part = 0u; part < p.parts; part++) {
        earlier = select(earlier, overall, part == p.part);
        overall += totals[p.totals_at + part * DIGITS + thread];
    }
    let seen = totals[p.totals_at + p.part * DIGITS + thread];
    let starts = scan_digits(vec2(seen, overall));
    let lands = starts.y + earlier;
    offsets[thread] = lands - p.first - starts.x;
    atomicAdd(&bounds[0], min(max(p.first, lands) - lands, seen));
    atomicAdd(&bounds[1], min(max(p.first + p.len, lands) - lands, seen));
    workgroupBarrier();

    let end = atomicLoad(&bounds[1]);
    for (var index = atomicLoad(&bounds[0]) + group * THREADS + thread; index < end; index += p.groups * THREADS) {
        let key = load_key(index);
        let to = offsets[digit_at(key, p.shift)] + index;
{%- if scalar.words() == 2 %}
        output[p.output_at + 2u * to] = key.x;
        output[p.output_at + 2u * to + 1u] = key.y;
{%- else %}
        output[p.output_at + to] = key;
{%- endif %}
{%- if values %}
        for (var word = 0u; word < p.words; word++) {
            moved[p.moved_at + to * p.words + word] = values[p.values_at + index * p.words + word];
        }
{%- endif %}
    }
}
