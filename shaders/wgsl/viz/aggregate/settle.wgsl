// Merges the tally of one chunk of points into the running grid, whose counts have 64 bits.
{% include "viz/common/number.wgsl" %}
{% include "viz/aggregate/reduce.wgsl" %}

const THREADS = 256u;

fn work(group: u32, thread: u32) {
    let at = group * THREADS + thread;
    if at >= p.cells { return; }
    if at == 0u { masked[0] = add64(select(vec2(0u), masked[0], (p.stage & {{ RESUMES }}u) != 0u), vec2(tally[0], 0u)); }
    var cell = Cell(vec2(0u), vec4(0u));
    for (var copy = 0u; copy < p.copies; copy++) {
        let first = {{ Tally::HEADER }}u + (copy * p.cells + at) * p.words;
        var part = Cell(vec2(tally[first], 0u), vec4(0u));
        if adds() {
            part.body = vec4(tally[first + 2u], tally[first + 3u], tally[first + 4u], tally[first + 1u]);
        } else if p.reduce != COUNT {
            part.body = vec4(tally[first + 2u], tally[first + 1u], 0u, 0u);
        }
        cell = merge(cell, part);
    }
    deliver(at, cell);
}

{% include "viz/common/entry.wgsl" %}
