// Joins the tiles of a survey in one workgroup. The column's two ends follow, for the host to order its parts by.
{%- import "viz/common/column.wgsl" as read %}
{% include "viz/common/number.wgsl" %}
{% include "viz/common/elements.wgsl" %}
{% include "viz/aggregate/summary.wgsl" %}
{% call read::column("data") %}{% endcall %}

const THREADS = 256u;

fn work(group: u32, thread: u32) {
    let last = (p.len - 1u) / TILE;
    var own = NOTHING;
    for (var first = thread; first <= last; first += 4u * THREADS) {
{%- for step in 0..4 %}
        let at{{ step }} = 2u * min(first + {{ step }}u * THREADS, last);
        let tile{{ step }} = summary_from(tiles[at{{ step }}], tiles[at{{ step }} + 1u]);
{%- endfor %}
{%- for step in 0..4 %}
        if first + {{ step }}u * THREADS <= last { own = join(own, tile{{ step }}); }
{%- endfor %}
    }
    let whole = pool(own, thread);
    if thread == 0u {
        extent[0] = vec4(unkey(whole.low), unkey(whole.high));
        extent[1] = vec4(data(0u), data(p.len - 1u));
        extent[2] = vec4(whole.valid, whole.under, whole.order, 0u);
    }
}

{% include "viz/common/entry.wgsl" %}
