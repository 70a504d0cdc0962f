// How many keys of each digit lie in earlier tiles, by looking back: thread d does it for digit d.
//
// A word of `state` is a 30-bit count under a 2-bit status: nothing yet, the tile's own count, or the count up to
// and including it. A pass leaves every status at the last, and odd passes read statuses turned by two, to which
// that means "nothing yet". So the words are cleared once for a whole sort.
const OWN = 1u;
const INCLUSIVE = 2u;
const COUNT_BITS = 0x3fffffffu;

fn status_at(tile: u32) -> u32 { return p.statuses + tile * DIGITS + thread; }

fn publish(tile: u32, status: u32, count: u32) {
    atomicStore(&state[status_at(tile)], ((status << 30u) | count) ^ (p.place << 31u));
}

// One more than the latest tile that some thread gave up on, or zero.
var<workgroup> stalled: atomic<u32>;

// Tiles before `next` are yet to be added to `sum`.
struct Walk {
    next: u32,
    sum: u32,
}

// Reads two tiles at a time. On an H100 one is a tenth slower, and more gain nothing.
fn walk_back(start: Walk) -> Walk {
    var walk = start;
    var idle = 0u;
    while walk.next > 0u && idle <= p.patience {
        let first = walk.next;
{%- for back in 0..2 %}
        let word{{ back }} = atomicLoad(&state[status_at(max(first, {{ back + 1 }}u) - {{ back + 1 }}u)]) ^ (p.place << 31u);
{%- endfor %}
{%- for back in 0..2 %}
        if walk.next + {{ back }}u == first && walk.next > 0u && word{{ back }} >= OWN << 30u {
            walk = Walk(select(walk.next - 1u, 0u, word{{ back }} >= INCLUSIVE << 30u), walk.sum + (word{{ back }} & COUNT_BITS));
        }
{%- endfor %}
        idle = select(0u, idle + 1u, walk.next == first);
    }
    return walk;
}

// Sets `offsets` to `start` plus the count in earlier tiles. No wait is unbounded: the group counts the digits of a
// tile that does not answer.
fn look_back(tile: u32, count: u32, start: u32) {
    var walk = Walk(select(0u, tile, thread < DIGITS), 0u);
    loop {
        // Tests force the fallback by having every `p.stall`th tile hear nothing from the one before it.
        if p.stall == 0u || walk.next != tile || tile % max(p.stall, 1u) != 0u { walk = walk_back(walk); }
        if walk.next > 0u {
            atomicMax(&stalled, walk.next);
        } else if thread < DIGITS {
            publish(tile, INCLUSIVE, walk.sum + count);
            atomicStore(&offsets[thread], start + walk.sum);
        }
        let late = workgroupUniformLoad(&stalled);
        if late == 0u { break; }

        if thread < DIGITS { atomicStore(&offsets[thread], 0u); }
        if thread == 0u { atomicStore(&stalled, 0u); }
        workgroupBarrier();
        for (var index = (late - 1u) * TILE + thread; index < late * TILE; index += THREADS) {
            atomicAdd(&offsets[digit_of(load_key(index))], 1u);
        }
        workgroupBarrier();
        if walk.next == late { walk = Walk(late - 1u, walk.sum + atomicLoad(&offsets[thread])); }
    }
}
