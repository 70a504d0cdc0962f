// Strokes a list of segments.
{% include "viz/paint/stroke.wgsl" %}

const THREADS = 256u;

fn work(group: u32, thread: u32) {
    let index = group * THREADS + thread;
    if index / p.lanes >= p.len { return; }
    let ends = segments[index / p.lanes];
    stroke(ends.xy, ends.zw, index % p.lanes);
}

{% include "viz/common/entry.wgsl" %}
