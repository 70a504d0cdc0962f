// Drops points into bins, with 32-bit atomics alone.
//
// A point's bin is what comparing it with the f64 edges gives. Arithmetic in f32 finds it unless the point is within
// `slack` of an edge, as about one in a thousand is; only then are the edges read. Reading them for every point would
// cost more than the atomics.
//
// Values take two passes. The first counts, and finds each bin's largest exponent or the high word of its best rank.
// The second adds the values as 96-bit integers at that exponent, or finds the rank's low word. So a sum keeps the
// precision of f64 whatever the other bins hold, and does not depend on the order of the threads.
//
// `tally` has the count of masked points, a cache line of padding, and `p.copies` grids of `p.words` words a bin. Copies
// spread the atomics of a small grid, such as a histogram's.
{%- import "viz/common/column.wgsl" as read %}
{% include "viz/common/number.wgsl" %}
{% include "viz/common/elements.wgsl" %}
{% include "viz/common/axis.wgsl" %}
{% include "viz/aggregate/rank.wgsl" %}
{% call read::column("xs") %}{% endcall %}
{% call read::column("ys") %}{% endcall %}
{% call read::column("vs") %}{% endcall %}

const THREADS = 256u;
const SPAN = {{ Tally::SPAN }}u;
const OUTSIDE = 0xfffffffeu;
const MASKED = NONE;

// The bin of `n`, which lies about `place` bins past the low end.
fn exact_bin(axis: Axis, n: Number, place: f32) -> u32 {
    if less(n, edges[axis.edges]) || less(edges[axis.edges + axis.bins], n) { return OUTSIDE; }
    var low = u32(clamp(place - axis.slack, 0.0, f32(axis.bins - 1u)));
    var high = u32(clamp(place + axis.slack, 0.0, f32(axis.bins - 1u)));
    while low < high {
        let middle = (low + high + 1u) / 2u;
        if less(n, edges[axis.edges + middle]) { high = middle - 1u; } else { low = middle; }
    }
    return low;
}

fn is_clear_of_edges(axis: Axis, place: f32) -> bool { return abs(fract(place) - 0.5) < 0.5 - axis.slack; }
fn rough_bin(axis: Axis, place: f32) -> u32 { return select(OUTSIDE, u32(place), place >= 0.0 && place < f32(axis.bins)); }

{%- if singles %}
// Both columns are f32, on linear axes within its range.
alias Raw = u32;
fn raw_x(i: u32) -> Raw { return xs_words[p.xs_at + i]; }
fn raw_y(i: u32) -> Raw { return ys_words[p.ys_at + i]; }

fn bin_of(axis: Axis, bits: Raw) -> u32 {
    if (bits & 0x7f800000u) == 0x7f800000u { return MASKED; }
    // The clamp keeps the product finite, and keeps a driver from multiplying out the difference.
    let place = clamp(bitcast<f32>(bits) - axis.origin, -axis.bound, axis.bound) * axis.single_scale + axis.offset;
    if is_clear_of_edges(axis, place) { return rough_bin(axis, place); }
    return exact_bin(axis, widen(bits), place);
}
{%- else %}
alias Raw = Number;
fn raw_x(i: u32) -> Raw { return xs(i); }
fn raw_y(i: u32) -> Raw { return ys(i); }

fn bin_of(axis: Axis, n: Raw) -> u32 {
    if !has_place(axis, n) { return MASKED; }
    let place = in_bins(axis, distance_of(axis, n));
    if is_clear_of_edges(axis, place) { return rough_bin(axis, place); }
    return exact_bin(axis, n, place);
}
{%- endif %}

fn flipped(axis: Axis, bin: u32) -> u32 { return select(bin, axis.bins - 1u - bin, axis.flip != 0u); }

fn cell_at(x: Raw, y: Raw) -> u32 {
    let column = bin_of(x_axis(), x);
    var row = 0u;
    if p.planar != 0u { row = bin_of(y_axis(), y); }
    if max(column, row) >= OUTSIDE { return max(column, row); }
    return flipped(y_axis(), row) * p.x_bins + flipped(x_axis(), column);
}

// A thread counts a run of points in one bin by itself, so sorted or equal points do not queue on one word.
var<private> run_at: u32;
var<private> run: u32;
var<private> masked: u32;

fn count(at: u32) {
    if at != run_at {
        if run != 0u { atomicAdd(&tally[run_at], run); }
        run_at = at;
        run = 0u;
    }
    run++;
}

{%- if valued %}
{% include "viz/common/category.wgsl" %}

fn raise(at: u32, word: u32) {
    if word > atomicLoad(&tally[at]) { atomicMax(&tally[at], word); }
}

// Adds `word` and a carry, and gives the next carry.
fn add_word(at: u32, word: u32, carry: u32) -> u32 {
    let both = word + carry;
    if both == 0u { return carry; }
    return u32(atomicAdd(&tally[at], both) + both < both);
}

fn note(cell: u32, i: u32, base: u32) {
    let n = vs(i);
    var at = base + cell * p.words;
    if p.categories != 0u { at += category_of(n) * p.x_bins * p.y_bins; }
    let valid = cell != MASKED && is_valid_value(n);
    if !valid { masked++; }
    if !valid || cell == OUTSIDE { return; }
    if p.second == 0u {
        count(at);
        if p.reduce != COUNT { raise(at + 1u, select(rank(n).y, u32(exponent_of(n)), adds())); }
    } else if adds() {
        let size = right96(unpack(magnitude(n)).digits, atomicLoad(&tally[at + 1u]) - u32(exponent_of(n)));
        let digits = select(size, negate96(size), n.y >= SIGN);
        add_word(at + 4u, digits.z, add_word(at + 3u, digits.y, add_word(at + 2u, digits.x, 0u)));
    } else if rank(n).y == atomicLoad(&tally[at + 1u]) {
        raise(at + 2u, rank(n).x);
    }
}
{%- else %}
fn note(cell: u32, i: u32, base: u32) {
    if cell < OUTSIDE { count(base + cell); }
    masked += u32(cell == MASKED);
}
{%- endif %}

fn work(group: u32, thread: u32) {
    let base = {{ Tally::HEADER }}u + group % p.copies * p.cells * p.words;
    let end = min((group + 1u) * SPAN, p.len);
    for (var first = group * SPAN + thread; first < end; first += {{ self.unrolled() }}u * THREADS) {
{%- for step in 0..self.unrolled() %}
        let i{{ step }} = min(first + {{ step }}u * THREADS, end - 1u);
        let x{{ step }} = raw_x(i{{ step }});
        var y{{ step }} = x{{ step }};
        if p.planar != 0u { y{{ step }} = raw_y(i{{ step }}); }
{%- endfor %}
{%- for step in 0..self.unrolled() %}
        if first + {{ step }}u * THREADS < end { note(cell_at(x{{ step }}, y{{ step }}), i{{ step }}, base); }
{%- endfor %}
    }
    if run != 0u { atomicAdd(&tally[run_at], run); }
    if masked != 0u && p.second == 0u { atomicAdd(&tally[0], masked); }
}

{% include "viz/common/entry.wgsl" %}
