// The sum of all tiles before a given one, from what other workgroups have published.
//
// `state` holds a ticket counter, each tile's total, and for each block of 16 tiles the sum of all blocks before it.
// Atomics are relaxed, so a sum is published as 16-bit pieces that each say they are ready. A piece only ever goes
// from zero to its one value: whoever computes a sum gets the same bits, because totals are always added left to
// right within a block, and then block by block. That also makes float scans repeatable, in a single pass.
//
// Many threads look at once, a thread to a tile, since a large GPU finishes more tiles in the time of one read than
// a subgroup would keep up with. Each sum has a cache line to itself: packed together, the stores queue behind the
// polling, which nearly doubles the time on an H100.
const NONE = ~0u;
const READY = 0x10000u;
const SPACING = {{ tile.spacing() }}u;
// The blocks that are looked at together.
const WINDOW = 8u;

fn total_at(tile: u32) -> u32 { return (tile + 1u) * SPACING; }
fn prefix_at(block: u32) -> u32 { return total_at(p.groups + block); }

fn publish(at: u32, sum: Sum) {
{%- for word in 0..tile.sum_words() %}
    atomicStore(&state[at + {{ 2 * word }}u], READY | (sum[{{ word }}] & 0xffffu));
    atomicStore(&state[at + {{ 2 * word + 1 }}u], READY | (sum[{{ word }}] >> 16u));
{%- endfor %}
}

struct Fetched {
    sum: Sum,
    ready: bool,
}

fn fetch(at: u32) -> Fetched {
{%- for piece in 0..2 * tile.sum_words() %}
    let piece{{ piece }} = atomicLoad(&state[at + {{ piece }}u]);
{%- endfor %}
    return Fetched(
        Sum({% for word in 0..tile.sum_words() %}(piece{{ 2 * word }} & 0xffffu) | (piece{{ 2 * word + 1 }} << 16u), {% endfor %}),
        (READY{% for piece in 0..2 * tile.sum_words() %} & piece{{ piece }}{% endfor %}) != 0u,
    );
}

// The sum of the launches before this one, where the input is longer than a binding.
fn carried() -> Sum {
    if p.part == 0u {
        return zero();
    }
    return Sum({% for word in 0..tile.sum_words() %}carry[(p.part - 1u) * {{ tile.sum_words() }}u + {{ word }}u], {% endfor %});
}

// Hides a sum from compilers that regroup float additions, which would make it depend on where a walk began.
fn sealed(sum: Sum) -> Sum {
    return Sum({% for word in 0..tile.sum_words() %}sum[{{ word }}] ^ p.zero, {% endfor %});
}

// One more than the latest block whose prefix is known, and than the latest tile that has not answered; or zero.
var<workgroup> known: atomic<u32>;
var<workgroup> missing: atomic<u32>;
var<workgroup> findings: vec2<u32>;

var<private> prefix: Sum;

// Sets `prefix` and gives NONE, or gives a tile whose total did not come within `p.patience` reads.
fn look_back(own: u32) -> u32 {
    // The window is counted back from this block. A prefix is about to appear in it, so it moves only after a while.
    var last = own / BLOCK;
    var retries = p.patience / 4u;
    loop {
        if thread == 0u {
            atomicStore(&known, 0u);
            atomicStore(&missing, 0u);
        }
        workgroupBarrier();
        let back = thread / BLOCK;
        var total = Fetched(zero(), false);
        if back <= min(last, WINDOW - 1u) {
            let block = last - back;
            let tile = block * BLOCK + thread % BLOCK;
            let leads = thread % BLOCK == 0u;
            var before: Fetched;
            for (var reads = 0u; !total.ready; reads++) {
                if leads { before = fetch(prefix_at(block)); }
                if tile >= own { break; }
                total = fetch(total_at(tile));
                if !total.ready && reads >= p.patience {
                    atomicMax(&missing, tile + 1u);
                    break;
                }
            }
            if leads && block == 0u { before = Fetched(carried(), true); }
            if before.ready {
                block_sums[back] = before.sum;
                atomicMax(&known, block + 1u);
            }
        }
        sums[thread % BLOCK * BLOCKS + back] = total.sum;
        workgroupBarrier();
        if thread < BLOCKS {
            var sum = sums[thread];
            for (var at = 1u; at < BLOCK; at++) { sum = add(sum, sums[at * BLOCKS + thread]); }
            sums[thread] = sum;
        }
        if thread == 0u { findings = vec2(atomicLoad(&known), atomicLoad(&missing)); }
        let found = workgroupUniformLoad(&findings);

        let first = max(found.x, 1u) - 1u;
        if found.y > first * BLOCK { return found.y - 1u; }
        if found.x == 0u {
            if retries == 0u { last -= WINDOW - 1u; } else { retries--; }
            continue;
        }
        var sum = sealed(block_sums[last - first]);
        for (var block = first; block < last; block++) { sum = sealed(add(sum, sums[last - block])); }
        let arrived = last == own / BLOCK;
        if thread == 0u && first < last && (p.stall == 0u || !arrived) { publish(prefix_at(last), sum); }
        if arrived {
            prefix = add(sum, sums[0]);
            break;
        }
        // The next window overlaps this one by the block just published.
        storageBarrier();
        last = min(last + WINDOW - 1u, own / BLOCK);
    }
    return NONE;
}
