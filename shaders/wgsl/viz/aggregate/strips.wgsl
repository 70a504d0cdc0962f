// Reduces a line whose x is sorted to the first, last, least and greatest sample of each column of pixels, which is
// all that shows of it (Jugel and others, "M4", 2014). One more strip on each side holds the samples out of view.
//
// A workgroup finds its column's samples by bisection. Whole tiles among them come from the survey, so it reads
// only the two ragged ends, and columns that differ a millionfold in samples cost about the same. There are no
// atomics in memory, and the result is exact.
{%- import "viz/common/column.wgsl" as read %}
{% include "viz/common/number.wgsl" %}
{% include "viz/common/elements.wgsl" %}
{% include "viz/aggregate/summary.wgsl" %}
{% include "viz/aggregate/strip.wgsl" %}
{% call read::column("xs") %}{% endcall %}
{% call read::column("ys") %}{% endcall %}

const THREADS = 256u;

// How many samples come before the line crosses `edge`.
fn before(edge: Number) -> u32 {
    var low = 0u;
    var high = p.len;
    while low < high {
        let middle = low + (high - low) / 2u;
        if less(xs(middle), edge) != (p.falls != 0u) { low = middle + 1u; } else { high = middle; }
    }
    return low;
}

var<workgroup> ends: array<u32, 2>;

fn keep(at: u32, i: u32) {
    strips[at] = add64(vec2(p.start0, p.start1), vec2(i, 0u));
    strips[at + 1u] = xs(i);
    strips[at + 2u] = ys(i);
}

fn work(strip: u32, thread: u32) {
    if thread < 2u { ends[thread] = before(edges[strip + thread]); }
    workgroupBarrier();
    let start = min(ends[0], ends[1]);
    let end = max(ends[0], ends[1]);
    let head = min((start + TILE - 1u) / TILE * TILE, end);
    let tail = max(end / TILE * TILE, head);

    var own = NOTHING;
    for (var ragged = thread; ragged < head - start + end - tail; ragged += THREADS) {
        let i = start + ragged + select(0u, tail - head, ragged >= head - start);
        own = join(own, summary_of(ys(i), i, vec2(p.floor0, p.floor1)));
    }
    for (var tile = head / TILE + thread; tile < tail / TILE; tile += THREADS) {
        own = join(own, summary_from(tiles[2u * tile], tiles[2u * tile + 1u]));
    }
    let whole = pool(own, thread);
    if thread != 0u || whole.valid == 0u { return; }

    // Chunks come in order, so an earlier one keeps the first sample.
    let at = strip * STRIP;
    let fresh = is_zero(strips[at + SAMPLES]);
    if fresh { keep(at + FIRST, whole.first); }
    keep(at + LAST, whole.last);
    if fresh || below(whole.low, key(strips[at + LOW])) { strips[at + LOW] = unkey(whole.low); }
    if fresh || below(key(strips[at + HIGH]), whole.high) { strips[at + HIGH] = unkey(whole.high); }
    strips[at + SAMPLES] = add64(strips[at + SAMPLES], vec2(whole.valid, 0u));
}

{% include "viz/common/entry.wgsl" %}
