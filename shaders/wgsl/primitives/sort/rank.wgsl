// Numbers each key among the keys of its *squad* that have the same digit, in order. A squad takes its keys a row at a
// time, and has a counter for each digit.
//
// With wide enough subgroups a squad is one, and eight ballots find a key's peers in its row. Otherwise it is 32
// threads, which find theirs by setting a bit in workgroup memory between barriers.
//
// One atomic add for each key would be faster than ballots, but no API promises that lanes are served in order.
const SQUADS = {{ self.squads() }}u;
// Squads to a word. No count passes 16 bits, so two share one where memory is short.
const SHARING = {{ self.sharing() }}u;
const COUNTER_WORDS = SQUADS / SHARING * DIGITS;

var<private> squad: u32;
var<private> member: u32;

fn counter(digit: u32) -> u32 { return COUNTERS_AT + squad / SHARING * DIGITS + digit; }
fn my_share(count: u32) -> u32 { return count << (squad % SHARING * 16u); }
fn my_count(word: u32) -> u32 { return {% if self.sharing() == 2 %}(word >> (squad % 2u * 16u)) & 0xffffu{% else %}word{% endif %}; }

// A key's rank and its counter wait in one word. Apart, they take three registers a key from NVIDIA's compiler.
fn ranked(digit: u32, rank: u32) -> u32 { return counter(digit) * 0x10000u + rank; }

// The key's place in the tile, once the counters hold places.
fn slot_of(word: u32) -> u32 { return my_count(atomicLoad(&memory[word >> 16u])) + (word & 0xffffu); }

{% if let Some(ballots) = ballots -%}
// A key's rank among the peers in its row; the lane that counts them all, and in that lane the count before.
struct Pending {
    rank: u32,
    leader: u32,
    before: u32,
}

fn begin_rank(digit: u32) -> Pending {
{%- for bit in 0..8 %}
    let set{{ bit }} = (digit & {{ 1 << bit }}u) != 0u;
    let votes{{ bit }} = subgroupBallot(set{{ bit }}){% if ballots.most <= 32 %}.x{% endif %};
    let alike{{ bit }} = select(~votes{{ bit }}, votes{{ bit }}, set{{ bit }});
{%- endfor %}
    let peers = alike0 & alike1 & alike2 & alike3 & alike4 & alike5 & alike6 & alike7;
{%- if ballots.most <= 32 %}
    let rank = countOneBits(peers & ((1u << lane) - 1u));
    let leader = firstLeadingBit(peers & (~0u >> (32u - lanes)));
{%- else %}
    let rank = dot(countOneBits(peers & lanes_below(lane)), vec4(1u));
    let present = peers & lanes_below(lanes);
    let highest = select(vec4(0u), firstLeadingBit(present) + vec4(0u, 32u, 64u, 96u), present != vec4(0u));
    let leader = max(max(highest.x, highest.y), max(highest.z, highest.w));
{%- endif %}
    var before = 0u;
    if lane == leader { before = atomicAdd(&memory[counter(digit)], my_share(rank + 1u)); }
    return Pending(ranked(digit, rank), leader, before);
}

// Called a row later, by when the atomic has answered.
fn end_rank(pending: Pending) -> u32 {
    return my_count(subgroupShuffle(pending.before, pending.leader)) + pending.rank;
}
{%- if ballots.most > 32 %}

fn lanes_below(end: u32) -> vec4<u32> {
    let words = vec4(0u, 1u, 2u, 3u);
    let partly = select(vec4(0u), vec4((1u << (end % 32u)) - 1u), words == vec4(end / 32u));
    return select(partly, vec4(~0u), words < vec4(end / 32u));
}
{%- endif %}
{%- endif %}

{% if self.ranks_by_barriers() -%}
const PEER_WORDS = THREADS / 32u * DIGITS;

// The last peer clears the bits and counts them after the second barrier. That commutes with what others do for
// the next row, so no third barrier is needed.
fn rank_by_barriers(digit: u32) -> u32 {
    let at = squad * DIGITS + digit;
    atomicXor(&memory[at], 1u << member);
    workgroupBarrier();
    let peers = atomicLoad(&memory[at]);
    let before = my_count(atomicLoad(&memory[counter(digit)]));
    workgroupBarrier();
    if firstLeadingBit(peers) == member {
        atomicXor(&memory[at], peers);
        atomicAdd(&memory[counter(digit)], my_share(countOneBits(peers)));
    }
    return ranked(digit, before + countOneBits(peers & ((1u << member) - 1u)));
}
{%- endif %}
