// Turns a line's strips into segments, four to a strip: three through its own samples, and one on to the next strip
// that has any, unless a sample between them is missing.
{% include "viz/common/number.wgsl" %}
{% include "viz/aggregate/strip.wgsl" %}
{% include "viz/paint/segment.wgsl" %}

const THREADS = 64u;

fn sample_at(at: u32) -> Place { return place_of(strips[at + 1u], strips[at + 2u]); }
fn follows(later: u32, earlier: u32) -> bool { return all(strips[later] == add64(strips[earlier], vec2(1u, 0u))); }

// Corner `which` of the path from a strip's first sample, through its extremes, to its last.
fn corner(at: u32, which: u32) -> Place {
    let first = sample_at(at + FIRST);
    let last = sample_at(at + LAST);
    let rises = less(strips[at + FIRST + 2u], strips[at + LAST + 2u]);
    let y = strips[at + select(HIGH, LOW, rises == (which == 1u))];
    if which == 0u || (which == 1u && all(key(y) == key(strips[at + FIRST + 2u]))) { return first; }
    if which == 3u || (which == 2u && all(key(y) == key(strips[at + LAST + 2u]))) { return last; }
    return Place(halfway(first.x, last.x), distance_of(y_axis(), y));
}

// Whether the strip's one sample is joined to none.
fn is_lone(strip: u32, count: u32) -> bool {
    let at = strip * STRIP;
    if any(strips[at + SAMPLES] != vec2(1u, 0u)) { return false; }
    for (var side = 0u; side < 2u; side++) {
        let step = 2u * side - 1u;
        var other = strip + step;
        while other < count && is_zero(strips[other * STRIP + SAMPLES]) { other += step; }
        if other < count && (follows(other * STRIP + FIRST, at + LAST) || follows(at + FIRST, other * STRIP + LAST)) {
            return false;
        }
    }
    return true;
}

// Corner `which`, in pixels, of the triangle that is stroked about such a sample, so that it shows.
fn lone_corner(which: u32) -> vec2<f32> {
    return select(vec2(select(-0.875, 0.875, which == 1u), 0.5), vec2(0.0, -1.0), which % 3u == 0u);
}

fn work(group: u32, thread: u32) {
    let index = group * THREADS + thread;
    let strip = index / 4u;
    let count = p.x_bins + 2u;
    if strip >= count { return; }
    segments[index] = vec4(NO_SEGMENT);
    let at = strip * STRIP;
    if is_zero(strips[at + SAMPLES]) { return; }

    var ends: array<Place, 2>;
    if index % 4u < 3u {
        if strip == 0u || strip + 1u == count { return; }
        for (var side = 0u; side < 2u; side++) { ends[side] = corner(at, index % 4u + side); }
    } else {
        var next = at + STRIP;
        while next < count * STRIP && is_zero(strips[next + SAMPLES]) { next += STRIP; }
        if next == count * STRIP { return; }
        let onward = follows(next + FIRST, at + LAST);
        if !onward && !follows(at + FIRST, next + LAST) { return; }
        ends = array(sample_at(at + select(FIRST, LAST, onward)), sample_at(next + select(LAST, FIRST, onward)));
    }
    var found = segment(ends[0], ends[1]);
    if index % 4u < 3u && found.x != NO_SEGMENT && is_lone(strip, count) {
        found += vec4(lone_corner(index % 4u), lone_corner(index % 4u + 1u));
    }
    segments[index] = found;
}

{% include "viz/common/entry.wgsl" %}
