// Colours a grid of values onto the canvas, or a list of them into marks. `table` has 256 colours, and if `p.mapped`
// the grid's column for each column of pixels and its row for each row.
{% include "viz/common/number.wgsl" %}
{% include "viz/paint/limits.wgsl" %}
{% include "viz/paint/blend.wgsl" %}

const THREADS = 256u;

// From `low` to `n` on matplotlib's symmetric logarithm, as the sum of its three pieces, so that nothing cancels.
fn symlog_span(low: Number, n: Number) -> f32 {
    let edge = pivot();
    let inner = minus(greatest(least(n, edge), negated(edge)), greatest(least(low, edge), negated(edge)));
    let up = log_ratio(greatest(n, edge), greatest(low, edge));
    let down = log_ratio(greatest(negated(n), edge), greatest(negated(low), edge));
    return ratio(inner, unpack(edge)) / 0.9 + 0.30103 * (up - down);
}

// A limit that is not given mirrors the other one, so that equal departures from the centre look equal.
fn diverging(n: Number, low: Number, high: Number) -> f32 {
    let under = minus(pivot(), least(low, pivot()));
    let over = minus(greatest(high, pivot()), pivot());
    let free = vec2(!is_finite(Number(p.low0, p.low1)), !is_finite(Number(p.high0, p.high1)));
    let wider_over = plus(over, Sum(negate96(under.digits), under.exponent)).digits.z < SIGN;
    var takes_over = select(!less(n, pivot()), free.x, any(free));
    if all(free) { takes_over = wider_over; }
    var half_ = under;
    if takes_over { half_ = over; }
    if all(half_.digits == vec3(0u)) { return 0.5; }
    return 0.5 + 0.5 * ratio(minus(n, pivot()), half_);
}

// Where `n` lies on the scale, from 0 to 1.
fn share_of(n: Number) -> f32 {
    let ends = limits();
    let low = ends[0];
    let high = ends[1];
    if p.norm == DIVERGING { return diverging(n, low, high); }
    if less(n, low) { return 0.0; }
    if less(high, n) { return 1.0; }
    if !less(low, high) { return 0.5; }
    if p.norm == LOG { return log_ratio(n, low) / log_ratio(high, low); }
    if p.norm == SYMLOG && less(pivot(), greatest(magnitude(low), magnitude(high))) {
        return symlog_span(low, n) / symlog_span(low, high);
    }
    if p.norm == EQUALIZED && is_finite(steps[0]) {
        var color = 0u;
        for (var stride = 128u; stride > 0u; stride /= 2u) {
            if !less(n, steps[color + stride]) { color += stride; }
        }
        return (f32(color) + 0.5) / 256.0;
    }
    return ratio(minus(n, low), minus(high, low));
}

fn color_of(at: u32) -> u32 {
    var n = values[at];
    var mixed = vec4(0.0);
    if p.categories != 0u {
        // The grid has a plane of counts for each category. Their colours mix, and the total sets the opacity.
        for (var category = 0u; category < p.categories; category++) {
            let count = values[category * p.plane + at];
            if !is_finite(count) { continue; }
            let size = rough(unpack(count));
            mixed += narrow(size.fraction, size.exponent) * vec4(unpack4x8unorm(table[category]).rgb, 1.0);
        }
        n = widen(bitcast<u32>(mixed.a));
    }
    if !is_finite(n) || (p.norm == LOG && !less(ZERO, n)) { return p.missing; }
    let share = saturate(share_of(n));
    if p.categories != 0u { return pack4x8unorm(vec4(mixed.rgb / mixed.a, mix({{ FAINTEST }}, 1.0, share))); }
    return table[min(u32(share * 256.0), 255u)];
}

fn work(group: u32, thread: u32) {
    let index = group * THREADS + thread;
    if index >= p.width * p.height { return; }
    let pixel = vec2(index % p.width, index / p.width);
    var at = index;
    if p.mapped != 0u { at = table[256u + p.width + pixel.y] * p.mapped + table[256u + pixel.x]; }
    let color = color_of(at);
    if p.marks != 0u {
        canvas[8u * index + 1u] = color;
    } else if color >= 0xff000000u && p.opacity == 1.0 {
        canvas[on_canvas(pixel)] = color;
    } else {
        canvas[on_canvas(pixel)] = blend(canvas[on_canvas(pixel)], color, p.opacity);
    }
}

{% include "viz/common/entry.wgsl" %}
