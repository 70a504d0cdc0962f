// A softmax that is taken as the keys go by, so that no row of scores is ever stored.
//
// Scores are in units of ln 2. A query keeps a reference score, the total of 2^(score - reference), and the sum of the
// values under those weights. The reference need not be the maximum: it moves only for a score more than SLACK above
// it, and only then must the sums be rescaled. So weights stay below 2^SLACK, which f16 holds too.
//
// WGSL may assume that there are no infinities, so finite numbers stand for a masked score and for no reference yet.
const MASKED = -3e38f;
const NO_REFERENCE = -1e38f;
const SLACK = 10.0;

fn largest(v: vec4<f32>) -> f32 { return max(max(v.x, v.y), max(v.z, v.w)); }
fn total_of(v: vec4<f32>) -> f32 { return (v.x + v.y) + (v.z + v.w); }

fn next_reference(reference: f32, peak: f32) -> f32 { return select(reference, peak, peak > reference + SLACK); }

// What sums under the reference `old` are multiplied by to be under `next`.
fn rescaling(old: f32, next: f32) -> f32 { return select(exp2(old - next), 1.0, old == next); }

// A query that saw any key has a total of at least 1. The others give zeros.
fn reciprocal(total: f32) -> f32 { return select(1.0 / total, 0.0, magnitude(total) < bitcast<u32>(0.5)); }
