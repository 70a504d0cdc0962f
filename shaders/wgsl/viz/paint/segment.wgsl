// From two samples to a segment in pixels.
{% include "viz/common/axis.wgsl" %}

// The first coordinate of a segment that is not drawn.
const NO_SEGMENT = 1e30;

// Within this many pixels of the view, f32 places an end to a 256th of a pixel.
const NEAR = 16384.0;

// Distances from the axes' low ends.
struct Place { x: Sum, y: Sum }

fn place_of(x: Number, y: Number) -> Place { return Place(distance_of(x_axis(), x), distance_of(y_axis(), y)); }

fn pixels_of(place: Place) -> vec2<f32> {
    return vec2(on_screen(x_axis(), in_bins(x_axis(), place.x)), on_screen(y_axis(), in_bins(y_axis(), place.y)));
}

// The sides on which `at` is more than `margin` out of view.
fn beyond(at: vec2<f32>, margin: f32) -> vec4<bool> {
    return vec4((at < vec2(-margin)), (at > vec2(f32(p.x_bins), f32(p.y_bins)) + margin));
}

fn halfway(a: Sum, b: Sum) -> Sum {
    // Normalising keeps the digits that halving would push out, and the shift leaves room for the next carry.
    let both = plus(a, b);
    let n = normal(both);
    let digits = right96(n.digits, 2u);
    return Sum(select(digits, negate96(digits), both.digits.z >= SIGN), select(n.exponent + 1, 0, n.digits.z == 0u));
}

// Slides `start` toward `end` until it is near the view, by halving in 96 bits: in a deep zoom both may be so far
// away that f32 would put the line between them anywhere. If the segment misses the view, the result may stay far.
fn approach(start: Place, end: Place) -> vec2<f32> {
    var outer = start;
    var inner = end;
    var at = pixels_of(outer);
    for (var step = 0u; step < 2200u && any(beyond(at, NEAR)); step++) {
        if any(beyond(at, 0.5 * NEAR) & beyond(pixels_of(inner), 0.5 * NEAR)) { break; }
        let middle = Place(halfway(outer.x, inner.x), halfway(outer.y, inner.y));
        let there = pixels_of(middle);
        if any(beyond(at, 0.5 * NEAR) & beyond(there, 0.5 * NEAR)) {
            outer = middle;
            at = there;
        } else {
            inner = middle;
        }
    }
    return at;
}

fn segment(a: Place, b: Place) -> vec4<f32> {
    var ends = vec4(0.0);
    var from_ = a;
    var to = b;
    // A loop, so that the compiler has one copy of `approach`.
    for (var side = 0u; side < 2u; side++) {
        ends = vec4(ends.zw, approach(from_, to));
        from_ = b;
        to = a;
    }
    return select(ends, vec4(NO_SEGMENT), any(beyond(ends.xy, NEAR) | beyond(ends.zw, NEAR)));
}
