// One pass of a stable radix sort, on the 8 bits from `p.shift` up.
//
// A group ranks a tile of keys, puts them in order in workgroup memory, and writes each digit's keys out as one
// contiguous piece. Where each piece goes comes from one of three places, by `p.plan`:
//
// - ALONE: this is the only tile.
// - SWEEP: the counts of all keys, made once for all passes, and a look back over earlier tiles.
// - TABLE: `state` has it for each digit and tile, from a count and a scan before each pass.
//
// The last tile is filled with a key that sorts last. Being stable, the sort leaves those behind every real key.
const ALONE = 0u;
const SWEEP = 1u;

const THREADS = {{ threads }}u;
const ROWS = {{ rows }}u;
const TILE = THREADS * ROWS;

// `memory` holds the tile from 0 on, and until then the bits of peers. The counters may lie under it too.
const COUNTERS_AT = {{ self.counters_at() }}u;
var<workgroup> memory: array<atomic<u32>, {{ self.memory_words() }}>;
// For each digit, a key's place in the output less its place in the tile.
var<workgroup> offsets: array<atomic<u32>, DIGITS>;
var<workgroup> ticket: u32;

fn digit_of(key: Key) -> u32 { return digit_at(key, p.shift); }

{% include "primitives/sort/rank.wgsl" %}

{% include "primitives/sort/digit_scan.wgsl" %}

{% include "primitives/sort/sweep.wgsl" %}

// This thread's digit, over all squads.
fn count_in_tile(squads: u32) -> u32 {
    var sum = 0u;
    for (var word = 0u; word * SHARING < squads; word++) { sum += atomicLoad(&memory[COUNTERS_AT + word * DIGITS + thread]); }
    return {% if self.sharing() == 2 %}(sum & 0xffffu) + (sum >> 16u){% else %}sum{% endif %};
}

// Turns this digit's counters into the place in the tile of each squad's first such key.
fn place_squads(squads: u32, start: u32) {
    var next = start;
    for (var word = 0u; word * SHARING < squads; word++) {
        let at = COUNTERS_AT + word * DIGITS + thread;
        let counts = atomicLoad(&memory[at]);
{%- if self.sharing() == 2 %}
        atomicStore(&memory[at], next | ((next + (counts & 0xffffu)) << 16u));
        next += (counts & 0xffffu) + (counts >> 16u);
{%- else %}
        atomicStore(&memory[at], next);
        next += counts;
{%- endif %}
    }
}

fn work(group: u32, width: u32) {
{%- if let Some(ballots) = ballots %}
    let by_ballots = {% if self.ranks_by_barriers() %}width >= {{ ballots.fewest }}u{% else %}true{% endif %};
{%- else %}
    const by_ballots = false;
{%- endif %}
    let members = select(32u, width, by_ballots);
    squad = thread / members;
    member = thread % members;

    if thread == 0u {
        atomicStore(&stalled, 0u);
        ticket = group;
        // Tiles that are handed out in order of arrival wait only for groups that have started.
        if p.tickets != 0u { ticket = atomicAdd(&state[p.place], 1u); }
    }
    for (var at = 0u; at < COUNTER_WORDS; at += THREADS) { atomicStore(&memory[COUNTERS_AT + at + thread], 0u); }
{%- if self.ranks_by_barriers() %}
    if !by_ballots {
        for (var at = thread; at < PEER_WORDS; at += THREADS) { atomicStore(&memory[at], 0u); }
    }
{%- endif %}
    let tile = workgroupUniformLoad(&ticket);
    let len = live();
    if tile * TILE >= len { return; }
    let filled = min(len - tile * TILE, TILE);

    let first = tile * TILE + squad * members * ROWS + member;
{%- for row in 0..rows %}
    var key{{ row }} = key_of(p.last_low, p.last_high);
    var slot{{ row }}: u32;
{%- endfor %}
    if filled == TILE {
{%- for row in 0..rows %}
        key{{ row }} = load_key(first + {{ row }}u * members);
{%- endfor %}
    } else {
{%- for row in 0..rows %}
        key{{ row }} = select(key{{ row }}, load_key(min(first + {{ row }}u * members, len - 1u)), first + {{ row }}u * members < len);
{%- endfor %}
    }
    var overall = 0u;
    if p.plan == SWEEP && thread < DIGITS { overall = atomicLoad(&state[p.totals + thread]); }

{%- if ballots.is_some() %}
    if by_ballots {
        let pending0 = begin_rank(digit_of(key0));
{%- for row in 1..rows %}
        let pending{{ row }} = begin_rank(digit_of(key{{ row }}));
        slot{{ row - 1 }} = end_rank(pending{{ row - 1 }});
{%- endfor %}
        slot{{ rows - 1 }} = end_rank(pending{{ rows - 1 }});
    }
{%- endif %}
{%- if self.ranks_by_barriers() %}
    if !by_ballots {
{%- for row in 0..rows %}
        slot{{ row }} = rank_by_barriers(digit_of(key{{ row }}));
{%- endfor %}
    }
{%- endif %}
    workgroupBarrier();

    var count = 0u;
    if thread < DIGITS {
        count = count_in_tile(THREADS / members);
        if p.plan == SWEEP { publish(tile, OWN, count); }
    }
    // Where this digit begins in the tile, and in the output.
    let starts = scan_digits(vec2(count, overall));
    if thread < DIGITS { place_squads(THREADS / members, starts.x); }
    workgroupBarrier();
{%- for row in 0..rows %}
    slot{{ row }} += my_count(atomicLoad(&memory[counter(digit_of(key{{ row }}))]));
{%- endfor %}
{%- if overlaid %}
    workgroupBarrier();
{%- endif %}
{%- for row in 0..rows %}
{%- if scalar.words() == 2 %}
    atomicStore(&memory[slot{{ row }}], key{{ row }}.x);
    atomicStore(&memory[TILE + slot{{ row }}], key{{ row }}.y);
{%- else %}
    atomicStore(&memory[slot{{ row }}], key{{ row }});
{%- endif %}
{%- endfor %}

{%- if self.has_values() %}
    // The values' first words travel while the group looks back.
{%- for row in 0..rows %}
    var value{{ row }} = p.first + first + {{ row }}u * members;
{%- endfor %}
    if p.indices == 0u {
{%- for row in 0..rows %}
        value{{ row }} = values[p.values_at + min(first + {{ row }}u * members, len - 1u) * {{ self.value_words() }}];
{%- endfor %}
    }
{%- endif %}

    if p.plan == SWEEP {
        look_back(tile, count, starts.y - starts.x);
    } else {
        if thread < DIGITS {
            var start = starts.x;
            if p.plan != ALONE { start = atomicLoad(&state[thread * p.groups + tile]); }
            atomicStore(&offsets[thread], start - starts.x);
        }
        workgroupBarrier();
    }

{%- for row in 0..rows %}
    let place{{ row }} = {{ row }}u * THREADS + thread;
    let sorted{{ row }} = key_of(atomicLoad(&memory[place{{ row }}]), {% if scalar.words() == 2 %}atomicLoad(&memory[TILE + place{{ row }}]){% else %}0u{% endif %});
{%- if row % 4 == 3 || row + 1 == rows %}
{%- for row in row / 4 * 4..row + 1 %}
    let to{{ row }} = atomicLoad(&offsets[digit_of(sorted{{ row }})]) + place{{ row }};
{%- endfor %}
{%- for row in row / 4 * 4..row + 1 %}
    if place{{ row }} < filled {
{%- if scalar.words() == 2 %}
        output[p.output_at + 2u * to{{ row }}] = sorted{{ row }}.x;
        output[p.output_at + 2u * to{{ row }} + 1u] = sorted{{ row }}.y;
{%- else %}
        output[p.output_at + to{{ row }}] = sorted{{ row }};
{%- endif %}
    }
{%- endfor %}
{%- endif %}
{%- endfor %}

{%- if self.has_values() %}

    // Values follow their keys through the same slots, a word at a time.
    for (var word = 0u; word < {{ self.value_words() }}; word++) {
        if word > 0u {
{%- for row in 0..rows %}
            value{{ row }} = values[p.values_at + min(first + {{ row }}u * members, len - 1u) * {{ self.value_words() }} + word];
{%- endfor %}
        }
        workgroupBarrier();
{%- for row in 0..rows %}
        atomicStore(&memory[slot{{ row }}], value{{ row }});
{%- endfor %}
        workgroupBarrier();
{%- for row in 0..rows %}
        value{{ row }} = atomicLoad(&memory[place{{ row }}]);
{%- endfor %}
{%- for row in 0..rows %}
        if place{{ row }} < filled { moved[p.moved_at + to{{ row }} * {{ self.value_words() }} + word] = value{{ row }}; }
{%- endfor %}
    }
{%- endif %}
}
