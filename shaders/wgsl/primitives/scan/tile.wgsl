// What a scan and a reduction share: loading one tile, and combining it in order.
//
// A *run* is the few items that fill whole 16-byte vectors. Each team owns a stretch of the tile, and takes it in
// `ROUNDS` rounds of a run a lane, so its loads are contiguous. Operands are never swapped, unless the operator is
// known to commute.
const THREADS = {{ tile.threads }}u;
const ROUNDS = {{ tile.rounds }}u;
const RUN = {{ tile.run() }}u;
const TILE = THREADS * ROUNDS * RUN;
const BLOCK = 16u;
const BLOCKS = THREADS / BLOCK;

// A value{% if tile.segmented %}, and whether a segment begins among the items that it covers{% endif %}.
// To naga each alias of an array is a type of its own, and passing one for another makes invalid SPIR-V.
alias Sum = {% if tile.segmented %}array<u32, {{ tile.sum_words() }}>{% else %}Value{% endif %};

{% let words = tile.algebra.words() -%}
{% if tile.segmented -%}
fn value_in(sum: Sum) -> Value { return Value({% for word in 0..words %}sum[{{ word }}], {% endfor %}); }
fn sum_of(value: Value, head: u32) -> Sum { return Sum({% for word in 0..words %}value[{{ word }}], {% endfor %}head); }
fn zero() -> Sum { return sum_of(neutral(), 0u); }

fn add(a: Sum, b: Sum) -> Sum {
    return either(sum_of(join(value_in(a), value_in(b)), a[{{ words }}]), b, b[{{ words }}] != 0u);
}
{%- else -%}
fn zero() -> Sum { return neutral(); }
fn add(a: Sum, b: Sum) -> Sum { return join(a, b); }
{%- endif %}

fn either(a: Sum, b: Sum, second: bool) -> Sum {
    return Sum({% for word in 0..tile.sum_words() %}select(a[{{ word }}], b[{{ word }}], second), {% endfor %});
}

fn run_start(tile: u32, round: u32) -> u32 {
    return tile * TILE + ((team * ROUNDS + round) * lanes + lane) * RUN;
}

// Addresses are clamped rather than tested, so that no branch keeps a thread's loads from being issued together.
fn load_run(first: u32, len: u32) -> array<Sum, RUN> {
{%- let width = tile.input_words() %}
    let start = p.{{ source }}_at + first * {{ width }}u;
    let last = p.{{ source }}_at + max(p.len * {{ width }}u, 1u) - 1u;
{%- if tile.vectors %}
{%- for vector in 0..tile.run() * width / 4 %}
    let vector{{ vector }} = {{ source }}[min(start / 4u + {{ vector }}u, last / 4u)];
{%- endfor %}
{%- endif %}
{%- for word in 0..tile.run() * width %}
{%- if tile.vectors %}
    let word{{ word }} = vector{{ word / 4 }}[{{ word % 4 }}];
{%- else %}
    let word{{ word }} = {{ source }}[min(start + {{ word }}u, last)];
{%- endif %}
{%- endfor %}
{%- if tile.segmented %}
    let heads = marks[min(first, len) / 32u] >> (first % 32u);
{%- endif %}
    return array<Sum, RUN>(
{%- for item in 0..tile.run() %}
        either(zero(),
{%- if tile.lifted %} lift(key_of(word{{ item * width }}, word{{ item * width + width - 1 }}), p.first + first + {{ item }}u)
{%- else %} Sum({% for word in 0..width %}word{{ item * width + word }}, {% endfor %}{% if tile.segmented %}(heads >> {{ item }}u) & 1u{% endif %})
{%- endif %}, first + {{ item }}u < len),
{%- endfor %}
    );
}

var<workgroup> sums: array<Sum, THREADS>;
var<workgroup> block_sums: array<Sum, BLOCKS>;

// The sum of the teams before this one, and of all.
struct Spine {
    before: Sum,
    total: Sum,
}

{% if tile.subgroups -%}
fn shuffle_up(sum: Sum, by: u32) -> Sum {
    return Sum({% for word in 0..tile.sum_words() %}subgroupShuffleUp(sum[{{ word }}], by), {% endfor %});
}

fn last_lane(sum: Sum) -> Sum {
    return Sum({% for word in 0..tile.sum_words() %}subgroupShuffle(sum[{{ word }}], lanes - 1u), {% endfor %});
}

// One step of an inclusive scan over a team's lanes.
fn add_below(sum: Sum, by: u32) -> Sum {
    return either(sum, add(shuffle_up(sum, by), sum), lane >= by);
}

fn scan_teams(total: Sum) -> Spine {
    if lane == 0u {
        sums[team] = total;
    }
    workgroupBarrier();
    var spine = Spine(zero(), sums[0]);
    for (var other = 1u; other < THREADS / lanes; other++) {
        spine = Spine(either(spine.before, spine.total, other == team), add(spine.total, sums[other]));
    }
    return spine;
}
{%- else -%}
fn last_lane(sum: Sum) -> Sum { return sum; }

fn scan_teams(total: Sum) -> Spine {
    // Transposed, so that the threads that walk the blocks read different banks.
    let slot = thread % BLOCK * BLOCKS + thread / BLOCK;
    sums[slot] = total;
    workgroupBarrier();
    if thread < BLOCKS {
        var sum = zero();
        for (var at = thread; at < THREADS; at += BLOCKS) {
            let next = sums[at];
            sums[at] = sum;
            sum = add(sum, next);
        }
        block_sums[thread] = sum;
    }
    workgroupBarrier();
    var spine = Spine(zero(), block_sums[0]);
    for (var other = 1u; other < BLOCKS; other++) {
        let before = either(spine.before, spine.total, other == thread / BLOCK);
        spine = Spine(before, add(spine.total, block_sums[other]));
    }
    return Spine(add(spine.before, sums[slot]), spine.total);
}
{%- endif %}
