// Counts keys into bins. A group takes `p.span` keys and, where the bins fit, counts in workgroup memory first.
//
// `edges` has the least key of each bin and then the greatest of the last, all `ordered`. Comparing with those is
// exact; float arithmetic only guesses where to look.
const THREADS = {{ THREADS }}u;
const LOCAL_BINS = {{ Histogram::LOCAL_BINS }}u;
const OUTSIDE = ~0u;

fn edge(index: u32) -> Key {
    return key_of(edges[{{ scalar.words() }}u * index], edges[{{ scalar.words() }}u * index + {{ scalar.words() - 1 }}u]);
}

fn guess(key: Key) -> u32 {
{%- match scalar %}
{%- when Scalar::U32 %}
    let number = f32(key);
{%- when Scalar::I32 %}
    let number = f32(bitcast<i32>(key));
{%- when Scalar::F32 %}
    let number = bitcast<f32>(key);
{%- else %}
    let number = p.origin;
{%- endmatch %}
    return min(u32(max((number - p.origin) * p.scale, 0.0)), p.bins - 1u);
}

fn bin_of(key: Key) -> u32 {
    if p.direct != 0u {
        return select(OUTSIDE, bits_from(key, 0u), less(key, key_of(p.bins, 0u)));
    }
    let place = ordered(key);
    if less(place, edge(0u)) || less(edge(p.bins), place) { return OUTSIDE; }
    // The answer is the last bin whose least key is not above this one; it lies in `low..high`.
    var low = 0u;
    var high = p.bins;
    let near = guess(key);
    if less(place, edge(near)) {
        high = near;
    } else {
        low = near;
        if less(place, edge(near + 1u)) { return near; }
    }
    while high - low > 1u {
        let middle = low + (high - low) / 2u;
        if less(place, edge(middle)) { high = middle; } else { low = middle; }
    }
    return low;
}

var<workgroup> tally: array<atomic<u32>, LOCAL_BINS>;

fn note(key: Key) {
    let bin = bin_of(key);
    if bin == OUTSIDE { return; }
    if p.bins <= LOCAL_BINS { atomicAdd(&tally[bin], 1u); } else { atomicAdd(&output[p.output_at + bin], 1u); }
}

fn work(group: u32, width: u32) {
    let local_bins = select(0u, p.bins, p.bins <= LOCAL_BINS);
    for (var bin = thread; bin < local_bins; bin += THREADS) { atomicStore(&tally[bin], 0u); }
    workgroupBarrier();
    let end = min((group + 1u) * p.span, live());
    for (var first = group * p.span + thread; first < end; first += 4u * THREADS) {
{%- for step in 0..4 %}
        let key{{ step }} = load_key(min(first + {{ step }}u * THREADS, end - 1u));
{%- endfor %}
{%- for step in 0..4 %}
        if first + {{ step }}u * THREADS < end { note(key{{ step }}); }
{%- endfor %}
    }
    workgroupBarrier();
    for (var bin = thread; bin < local_bins; bin += THREADS) {
        let seen = atomicLoad(&tally[bin]);
        if seen != 0u { atomicAdd(&output[p.output_at + bin], seen); }
    }
}
