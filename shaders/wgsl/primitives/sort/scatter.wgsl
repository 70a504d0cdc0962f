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

// The ordered tile passes through `memory` a window at a time: under wgpu an H100 has 48 KiB for all the workgroups
// of a multiprocessor, and far more in registers. Until then `memory` holds the bits of peers and the counters.
const WINDOW = TILE / {{ windows }}u;
const COUNTERS_AT = {{ self.counters_at() }}u;
var<workgroup> memory: array<atomic<u32>, {{ self.memory_words() }}>;
// For each digit, a key's place in the output less its place in the tile.
var<workgroup> offsets: array<atomic<u32>, DIGITS>;
var<workgroup> ticket: u32;

fn digit_of(key: Key) -> u32 { return digit_at(key, p.shift); }

fn in_window(at: u32) -> bool { return {% if windows == 1 %}true{% else %}at < WINDOW{% endif %}; }

fn stage_word(at: u32, word: u32) {
    if in_window(at) { atomicStore(&memory[at], word); }
}

fn stage_key(at: u32, key: Key) {
{%- if scalar.words() == 2 %}
    if in_window(at) {
        atomicStore(&memory[at], key.x);
        atomicStore(&memory[WINDOW + at], key.y);
    }
{%- else %}
    stage_word(at, key);
{%- endif %}
}

fn staged_word(at: u32) -> u32 { return atomicLoad(&memory[at]); }
fn staged_key(at: u32) -> Key { return key_of(staged_word(at), {% if scalar.words() == 2 %}staged_word(WINDOW + at){% else %}0u{% endif %}); }

fn store_key(index: u32, key: Key) {
{%- if scalar.words() == 2 %}
    output[p.output_at + 2u * index] = key.x;
    output[p.output_at + 2u * index + 1u] = key.y;
{%- else %}
    output[p.output_at + index] = key;
{%- endif %}
}

{% if self.has_values() -%}
fn store_value(index: u32, word: u32, value: u32) { moved[p.moved_at + index * {{ self.value_words() }} + word] = value; }
{%- endif %}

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
    slot{{ row }} = slot_of(slot{{ row }});
{%- endfor %}
{%- let each = rows / windows %}
{%- for window in 0..windows %}

    workgroupBarrier();
{%- for row in 0..rows %}
    stage_key(slot{{ row }} - {{ window }}u * WINDOW, key{{ row }});
{%- endfor %}
{%- if self.has_values() && window + 1 == windows %}
    // The values' first words travel while the last keys are written.
{%- for row in 0..rows %}
    var value{{ row }} = p.first + first + {{ row }}u * members;
{%- endfor %}
    if p.indices == 0u {
{%- for row in 0..rows %}
        value{{ row }} = values[p.values_at + min(first + {{ row }}u * members, len - 1u) * {{ self.value_words() }}];
{%- endfor %}
    }
{%- endif %}
{%- if window == 0 %}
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
{%- else %}
    workgroupBarrier();
{%- endif %}
{%- for batch in self.batches(window) %}
{%- for row in batch.clone() %}
    let sorted{{ row }} = staged_key({{ row % each }}u * THREADS + thread);
{%- endfor %}
{%- for row in batch.clone() %}
    let to{{ row }} = atomicLoad(&offsets[digit_of(sorted{{ row }})]) + {{ row }}u * THREADS + thread;
{%- endfor %}
    if filled == TILE {
{%- for row in batch.clone() %}
        store_key(to{{ row }}, sorted{{ row }});
{%- endfor %}
    } else {
{%- for row in batch %}
        if {{ row }}u * THREADS + thread < filled { store_key(to{{ row }}, sorted{{ row }}); }
{%- endfor %}
    }
{%- endfor %}
{%- endfor %}

{%- if self.has_values() %}

    // Values follow their keys through the same slots, a word at a time.
    for (var word = 0u; word < {{ self.value_words() }}; word++) {
        if word > 0u {
{%- for row in 0..rows %}
            value{{ row }} = values[p.values_at + min(first + {{ row }}u * members, len - 1u) * {{ self.value_words() }} + word];
{%- endfor %}
        }
{%- for window in 0..windows %}
        workgroupBarrier();
{%- for row in 0..rows %}
        stage_word(slot{{ row }} - {{ window }}u * WINDOW, value{{ row }});
{%- endfor %}
        workgroupBarrier();
{%- for batch in self.batches(window) %}
{%- for row in batch.clone() %}
        let carried{{ row }} = staged_word({{ row % each }}u * THREADS + thread);
{%- endfor %}
        if filled == TILE {
{%- for row in batch.clone() %}
            store_value(to{{ row }}, word, carried{{ row }});
{%- endfor %}
        } else {
{%- for row in batch %}
            if {{ row }}u * THREADS + thread < filled { store_value(to{{ row }}, word, carried{{ row }}); }
{%- endfor %}
        }
{%- endfor %}
{%- endfor %}
    }
{%- endif %}
}
