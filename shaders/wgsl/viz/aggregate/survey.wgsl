// Sums up each tile of a column. The tiles give the limits of an axis, the range of a colour scale, and most of a
// line's columns, so a line reads its samples once.
{%- import "viz/common/column.wgsl" as read %}
{% include "viz/common/number.wgsl" %}
{% include "viz/common/elements.wgsl" %}
{% include "viz/aggregate/summary.wgsl" %}
{% call read::column("data") %}{% endcall %}

// Few threads with many elements each, so that pooling costs little.
const THREADS = 64u;

fn one_by_one(start: u32, end: u32) -> Summary {
    var own = NOTHING;
    for (var i = start; i < end; i += THREADS) {
        let n = data(i);
        own = join(own, summary_of(n, i, vec2(p.floor0, p.floor1)));
        if p.ordered != 0u {
            let next = data(min(i + 1u, p.len - 1u));
            // A NaN has no place in any order.
            let lost = below(Number(0u, 0x7ff00000u), magnitude(n));
            own.order |= select(0u, RISES, lost || less(n, next)) | select(0u, FALLS, lost || less(next, n));
        }
    }
    return own;
}

// The bits of an f32 as an integer that orders as it does, and back.
fn ordered(bits: u32) -> u32 { return bits ^ (bitcast<u32>(bitcast<i32>(bits) >> 31u) | SIGN); }
fn key_from(order: u32) -> vec2<u32> { return key(widen(select(~order, order ^ SIGN, order >= SIGN))); }

// A whole tile of f32 takes four instructions an element, which keeps up with memory. If the extremes are valid so is
// all between; a thread that finds otherwise reads its elements again, from the cache.
fn singles(start: u32) -> Summary {
    var low = NONE;
    var high = 0u;
    var order = 0u;
    for (var at = p.data_at + start; at < p.data_at + start + TILE; at += 16u * THREADS) {
{%- for step in 0..16 %}
        let own{{ step }} = ordered(data_words[at + {{ step }}u * THREADS]);
{%- endfor %}
{%- for step in 0..16 %}
        low = min(low, own{{ step }});
        high = max(high, own{{ step }});
{%- endfor %}
        if p.ordered != 0u {
{%- for step in 0..16 %}
            order |= step_between(own{{ step }}, ordered(data_words[at + {{ step }}u * THREADS + 1u]));
{%- endfor %}
        }
    }
    let own = Summary(key_from(low), key_from(high), TILE / THREADS, start, start + TILE - THREADS, 0u, order);
    if is_finite(unkey(own.high)) && !below(own.low, vec2(p.floor0, p.floor1)) { return own; }
    return one_by_one(start, start + TILE - THREADS + 1u);
}

fn step_between(own: u32, next: u32) -> u32 {
    // -0 lies just under +0, and equals it.
    let a = select(own, SIGN, own == ~SIGN);
    let b = select(next, SIGN, next == ~SIGN);
    return select(0u, RISES, a < b) | select(0u, FALLS, b < a);
}

fn work(tile: u32, thread: u32) {
    let start = tile * TILE;
    var own: Summary;
    if p.data_kind == {{ Element::F32.code() }}u && start + TILE < p.len {
        own = singles(start + thread);
    } else {
        own = one_by_one(start + thread, min(start + TILE, p.len));
    }
    let whole = pool(own, thread);
    if thread == 0u {
        tiles[2u * tile] = extremes_of(whole);
        tiles[2u * tile + 1u] = counts_of(whole);
    }
}

{% include "viz/common/entry.wgsl" %}
