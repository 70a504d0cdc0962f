// The reduction `p.reduce`, and the order in which it prefers values if it picks one.

const COUNT = {{ Reduction::Count.code() }}u;
const SUM = {{ Reduction::Sum.code() }}u;
const MEAN = {{ Reduction::Mean.code() }}u;
const MIN = {{ Reduction::Min.code() }}u;
const MAX = {{ Reduction::Max.code() }}u;

fn adds() -> bool { return p.reduce == SUM || p.reduce == MEAN; }

// A u64 that is greatest for the value to pick. Of two with one magnitude, the positive one wins.
fn rank(n: Number) -> vec2<u32> {
    if p.reduce == MIN { return ~key(n); }
    if p.reduce == MAX { return key(n); }
    return vec2((n.x << 1u) | (~n.y >> 31u), (n.y << 1u) | (n.x >> 31u));
}

fn unrank(r: vec2<u32>) -> Number {
    if p.reduce == MIN { return unkey(~r); }
    if p.reduce == MAX { return unkey(r); }
    return Number((r.x >> 1u) | (r.y << 31u), (r.y >> 1u) | (~r.x << 31u));
}
