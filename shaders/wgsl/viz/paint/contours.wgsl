// Strokes the level lines of a grid, by marching squares. `nodes` has the pixel of each column and then of each row.
// A value at a level counts as above it. The mean of its corners settles a saddle.
{% include "viz/common/number.wgsl" %}
{% include "viz/paint/stroke.wgsl" %}

const THREADS = 256u;

// Clockwise from the first.
var<private> corners: array<Number, 4>;
var<private> places: array<vec2<f32>, 4>;

fn crossing(side: u32, level: Number) -> vec2<f32> {
    let next = (side + 1u) % 4u;
    let share = ratio(minus(level, corners[side]), minus(corners[next], corners[side]));
    return places[side] + saturate(share) * (places[next] - places[side]);
}

fn work(group: u32, thread: u32) {
    let index = group * THREADS + thread;
    let square = p.first + index / p.lanes;
    if square >= p.len { return; }
    var low = MISSING;
    var high = negated(MISSING);
    for (var which = 0u; which < 4u; which++) {
        let column = square % (p.across - 1u) + u32(which == 1u || which == 2u);
        let row = square / (p.across - 1u) + which / 2u;
        corners[which] = values[row * p.across + column];
        if !is_finite(corners[which]) { return; }
        places[which] = vec2(nodes[column], nodes[p.across + row]);
        low = least(low, corners[which]);
        high = greatest(high, corners[which]);
    }
    for (var number = 0u; number < p.levels && !less(high, levels[number]); number++) {
        let level = levels[number];
        if !less(low, level) { continue; }
        var above = 0u;
        var excess = Sum(vec3(0u), 0);
        for (var which = 0u; which < 4u; which++) {
            above |= u32(!less(corners[which], level)) << which;
            excess = plus(excess, minus(corners[which], level));
        }
        // Bit k is set where the side after corner k is crossed. A saddle's lines cut off the corners that differ
        // from its middle.
        var sides = (above ^ ((above >> 1u) | (above << 3u))) & 15u;
        let turn = u32(sides == 15u && (excess.digits.z < SIGN) != ((above & 1u) == 1u));
        while sides != 0u {
            let one = firstTrailingBit(sides);
            sides &= sides - 1u;
            let other = firstTrailingBit(sides);
            sides &= sides - 1u;
            stroke(crossing((one + turn) % 4u, level), crossing((other + turn) % 4u, level), index % p.lanes);
        }
    }
}

{% include "viz/common/entry.wgsl" %}
