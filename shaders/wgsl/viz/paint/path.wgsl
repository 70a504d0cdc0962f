// Turns samples in any order into segments: each from the sample before, or a dot where that one is missing.
// `carry` hands a chunk's last sample to the next chunk, in two slots by turns, and then counts the masked ones.
{%- import "viz/common/column.wgsl" as read %}
{% include "viz/common/number.wgsl" %}
{% include "viz/common/elements.wgsl" %}
{% include "viz/paint/segment.wgsl" %}
{% call read::column("xs") %}{% endcall %}
{% call read::column("ys") %}{% endcall %}

const THREADS = 64u;

fn is_placed(sample: vec4<u32>) -> bool { return has_place(x_axis(), sample.xy) && has_place(y_axis(), sample.zw); }

fn work(group: u32, thread: u32) {
    let i = group * THREADS + thread;
    if i >= p.len { return; }
    let own = vec4(xs(i), ys(i));
    var earlier = own;
    if i > 0u { earlier = vec4(xs(i - 1u), ys(i - 1u)); }
    for (var word = 0u; word < 4u; word++) {
        if i == 0u && p.turn > 0u { earlier[word] = atomicLoad(&carry[(p.turn & 1u) * 4u + word]); }
        if i + 1u == p.len { atomicStore(&carry[(~p.turn & 1u) * 4u + word], own[word]); }
    }
    if !is_placed(own) {
        if atomicAdd(&carry[8], 1u) == NONE { atomicAdd(&carry[9], 1u); }
        segments[i] = vec4(NO_SEGMENT);
        return;
    }
    earlier = select(own, earlier, is_placed(earlier));
    segments[i] = segment(place_of(earlier.xy, earlier.zw), place_of(own.xy, own.zw));
}

{% include "viz/common/entry.wgsl" %}
