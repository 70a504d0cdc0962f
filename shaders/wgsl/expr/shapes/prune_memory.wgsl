// What a workgroup knows of the tape that it prunes: a cell for each instruction, and two bit sets.
//
// Both begin in workgroup memory, which holds a short tape whole, and run on in the workgroup's share of
// `scratch` and of `words`. For each 32 instructions there are four words: the bits of each set, and how many
// bits of each come before them.

const THREADS = {{threads}}u;
const NEAR_CELLS = {{self.near_cells()}}u;
const NEAR_WORDS = 4u * THREADS;
const COUNTERS = {{COUNTERS}}u;
const BY_PLACE = 0u;
const BY_RANK = 1u;

var<workgroup> near_cells: array<vec4<u32>, NEAR_CELLS>;
var<workgroup> near_words: array<atomic<u32>, NEAR_WORDS>;
var<workgroup> totals: array<vec2<u32>, THREADS>;
var<workgroup> message: vec2<u32>;
var<private> thread: u32;
var<private> first_cell: u32;

// Shares are sized by the longest tape of the level above. Gives how many workgroups get one.
fn claim_memory(group: u32, longest: u32) -> u32 {
    if longest <= NEAR_CELLS { return p.groups; }
    let share = (longest + 31u) & ~31u;
    first_cell = group * share;
    return min(p.groups, p.scratch_len / share);
}

// A barrier for the memory of a tape of `len` instructions. That for storage costs far more.
fn synchronise(len: u32) {
    if len > NEAR_CELLS { storageBarrier(); }
    workgroupBarrier();
}

fn from_first_thread(value: vec2<u32>) -> vec2<u32> {
    if thread == 0u { message = value; }
    return workgroupUniformLoad(&message);
}

fn cell(at: u32) -> vec4<u32> {
    if at < NEAR_CELLS { return near_cells[at]; }
    return scratch[first_cell + at];
}

fn set_cell(at: u32, value: vec4<u32>) {
    if at < NEAR_CELLS { near_cells[at] = value; } else { scratch[first_cell + at] = value; }
}

fn far_word(at: u32) -> u32 { return COUNTERS + first_cell / 8u + at; }

fn word(at: u32) -> u32 {
    if at < NEAR_WORDS { return atomicLoad(&near_words[at]); }
    return atomicLoad(&words[far_word(at)]);
}

fn set_word(at: u32, value: u32) {
    if at < NEAR_WORDS { atomicStore(&near_words[at], value); } else { atomicStore(&words[far_word(at)], value); }
}

fn clear_marks(len: u32) {
    for (var at = thread; at < (len + 31u) / 32u * 4u; at += THREADS) { set_word(at, 0u); }
}

fn mark(which: u32, index: u32) {
    let at = index / 32u * 4u + which;
    let bit = 1u << (index % 32u);
    if at < NEAR_WORDS { atomicOr(&near_words[at], bit); } else { atomicOr(&words[far_word(at)], bit); }
}

fn is_marked(which: u32, index: u32) -> bool { return ((word(index / 32u * 4u + which) >> (index % 32u)) & 1u) != 0u; }

// Valid after `count_marks`.
fn marked_before(which: u32, index: u32) -> u32 {
    let at = index / 32u * 4u + which;
    return word(at + 2u) + countOneBits(word(at) & ((1u << (index % 32u)) - 1u));
}

fn bits_in(block: u32) -> vec2<u32> { return countOneBits(vec2(word(4u * block), word(4u * block + 1u))); }

// Scans both sets, a run of words to a thread, and gives the size that they share.
fn count_marks(len: u32) -> u32 {
    let blocks = (len + 31u) / 32u;
    let run = (blocks + THREADS - 1u) / THREADS;
    let end = min((thread + 1u) * run, blocks);
    var own = vec2(0u);
    for (var block = thread * run; block < end; block++) { own += bits_in(block); }
    var upto = own;
    for (var reach = 1u; reach * run < blocks; reach *= 2u) {
        totals[thread] = upto;
        workgroupBarrier();
        if thread >= reach { upto += totals[thread - reach]; }
        workgroupBarrier();
    }
    var before = upto - own;
    for (var block = thread * run; block < end; block++) {
        set_word(4u * block + 2u, before.x);
        set_word(4u * block + 3u, before.y);
        before += bits_in(block);
    }
    if thread == (blocks - 1u) / run { message = upto; }
    synchronise(len);
    return workgroupUniformLoad(&message).x;
}
