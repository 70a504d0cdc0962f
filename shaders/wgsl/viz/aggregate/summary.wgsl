// What a run of numbers holds. A number is valid if it is finite and its key is at least the floor.

const RISES = {{ RISES }}u;
const FALLS = {{ FALLS }}u;
const TILE = {{ TILE }}u;

struct Summary {
    // The keys of the least and greatest valid numbers.
    low: vec2<u32>,
    high: vec2<u32>,
    // How many are valid, and the places of the first and last of those.
    valid: u32,
    first: u32,
    last: u32,
    // How many are finite but under the floor.
    under: u32,
    order: u32,
}

const NOTHING = Summary(vec2(NONE), vec2(0u), 0u, NONE, 0u, 0u, 0u);

fn join(a: Summary, b: Summary) -> Summary {
    return Summary(
        select(a.low, b.low, below(b.low, a.low)),
        select(a.high, b.high, below(a.high, b.high)),
        a.valid + b.valid,
        min(a.first, b.first),
        max(a.last, b.last),
        a.under + b.under,
        a.order | b.order,
    );
}

fn summary_of(n: Number, place: u32, floor: vec2<u32>) -> Summary {
    var one = NOTHING;
    if !is_finite(n) { return one; }
    if !below(key(n), floor) { return Summary(key(n), key(n), 1u, place, place, 0u, 0u); }
    one.under = 1u;
    return one;
}

fn summary_from(a: vec4<u32>, b: vec4<u32>) -> Summary {
    return Summary(a.xy, a.zw, b.x, b.y, b.z, b.w >> 2u, b.w & 3u);
}
fn extremes_of(s: Summary) -> vec4<u32> { return vec4(s.low, s.high); }
fn counts_of(s: Summary) -> vec4<u32> { return vec4(s.valid, s.first, s.last, (s.under << 2u) | s.order); }

// Every field is kept so that zero is neutral.
var<workgroup> pooled: array<atomic<u32>, 9>;

// Joins the summaries of a workgroup's threads. Atomics have 32 bits, so the keys' high words are settled first.
fn pool(own: Summary, thread: u32) -> Summary {
    if thread < 9u { atomicStore(&pooled[thread], 0u); }
    workgroupBarrier();
    atomicMax(&pooled[1], ~own.low.y);
    atomicMax(&pooled[3], own.high.y);
    atomicAdd(&pooled[4], own.valid);
    atomicMax(&pooled[5], ~own.first);
    atomicMax(&pooled[6], own.last);
    if own.under != 0u { atomicAdd(&pooled[7], own.under); }
    if own.order != 0u { atomicOr(&pooled[8], own.order); }
    workgroupBarrier();
    if ~own.low.y == atomicLoad(&pooled[1]) { atomicMax(&pooled[0], ~own.low.x); }
    if own.high.y == atomicLoad(&pooled[3]) { atomicMax(&pooled[2], own.high.x); }
    workgroupBarrier();
    return Summary(
        ~vec2(atomicLoad(&pooled[0]), atomicLoad(&pooled[1])),
        vec2(atomicLoad(&pooled[2]), atomicLoad(&pooled[3])),
        atomicLoad(&pooled[4]),
        ~atomicLoad(&pooled[5]),
        atomicLoad(&pooled[6]),
        atomicLoad(&pooled[7]),
        atomicLoad(&pooled[8]),
    );
}
