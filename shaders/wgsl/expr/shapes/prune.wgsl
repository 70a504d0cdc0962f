// Decides each tile of one level, or shortens its parent's tape for it. A whole workgroup takes one tile.
//
// A thread that walked thousands of instructions alone would spend milliseconds waiting on itself, with too few
// tiles to fill the GPU. So tapes are kept sorted by depth, and the workgroup goes through one in waves: runs of
// instructions whose operands all come before the run. An operand is the place of an instruction, and a target is
// its rank in the order that needs few registers.
//
//   1. Forwards, each instruction gets a cell: its interval, and the instruction that stands for it, which is
//      another where a `min`, a `max` or a condition is decided.
//   2. Backwards, the instructions still needed are marked in two bit sets, by place and by rank.
//   3. Counting those bits renumbers the survivors, which are written to the arena.
//   4. On the last level they are written by rank, and one thread gives them registers.
//
// A tile that finds the arena full keeps a longer tape, which gives the same pixels.

{% include "expr/shapes/apply.wgsl" %}
{% include "expr/shapes/interval.wgsl" %}
{% include "expr/shapes/lattice.wgsl" %}
{% include "expr/shapes/prune_memory.wgsl" %}

const REGISTERS = {{REGISTERS}}u;

var<workgroup> first_blocked: atomic<u32>;

// Every lattice point of a tile, with its rounding, and the layer before, where a surface is sought too.
fn tile_box(corner: vec3<u32>) -> mat2x3<f32> {
    let last = min(corner + (1u << p.shift) - 1u + vec3(p.overlap, p.overlap, 0u), lattice_size() - 1u);
    let layers = vec2(f32(max(corner.z, 1u) - 1u), f32(last.z));
    var low = position(corner.xy, layers.x);
    var high = low;
    for (var which = 1u; which < 8u; which++) {
        let far = (vec3(which) & vec3(1u, 2u, 4u)) != vec3(0u);
        let point = position(select(corner.xy, last.xy, far.xy), select(layers.x, layers.y, far.z));
        low = min(low, point);
        high = max(high, point);
    }
    let slack = 0x1p-21f * (affine(absolute(starts()), last.xy) + layers.y * affine(absolute(steps()), last.xy));
    return mat2x3(low - slack, high + slack);
}

fn absolute(map: mat3x3<f32>) -> mat3x3<f32> { return mat3x3(abs(map[0]), abs(map[1]), abs(map[2])); }

// A cell is (low, high, flags and from bit 2 the start of its wave, the operand that stands for it).
fn operand_cell(operand: u32) -> vec4<u32> {
    if operand < CONSTANT { return cell(operand); }
    let constant = constants[operand - CONSTANT];
    return vec4(bitcast<vec2<u32>>(constant.xy), u32(constant.z), operand);
}

fn cell_interval(of_operand: vec4<u32>) -> Interval {
    return Interval(bitcast<f32>(of_operand.x), bitcast<f32>(of_operand.y), of_operand.z & POLE);
}

fn evaluate(code: vec4<u32>, at: u32, box: mat2x3<f32>) -> vec4<u32> {
    let op = opcode(code);
    if op == OP_INPUT { return vec4(bitcast<vec2<u32>>(vec2(box[0][code.y & 3u], box[1][code.y & 3u])), 0u, at); }
    let a = operand_cell(code.y);
    let b = operand_cell(code.z);
    let c = operand_cell(code.w);
    let chosen = choice(op, cell_interval(a), cell_interval(b), (code.x & p.sign_only) != 0u);
    if chosen != 0u { return select(select(c, b, chosen == 2u), a, chosen == 1u); }
    let result = interval(op, cell_interval(a), cell_interval(b), cell_interval(c));
    return vec4(bitcast<u32>(result.low), bitcast<u32>(result.high), result.flags, at);
}

// Gives the number of waves.
fn forwards(tape: vec2<u32>, box: mat2x3<f32>) -> u32 {
    var waves = 0u;
    for (var start = 0u; start < tape.y; waves++) {
        let at = start + thread;
        if at < tape.y {
            let code = instruction(tape.x + at);
            // Constants are negative here. Whatever is ready past the wave's end is evaluated again in the next.
            if all(bitcast<vec3<i32>>(code.yzw) < vec3(i32(start))) {
                let result = evaluate(code, at, box);
                set_cell(at, vec4(result.xy, (result.z & POLE) | (start << 2u), result.w));
            } else {
                atomicMin(&first_blocked, at);
            }
        }
        synchronise(tape.y);
        var blocked = 0u;
        if thread == 0u { blocked = atomicExchange(&first_blocked, NONE); }
        start = min(from_first_thread(vec2(blocked)).x, min(start + THREADS, tape.y));
    }
    return waves;
}

fn mark_operand(operand: u32) {
    if operand >= CONSTANT { return; }
    let source = cell(operand).w;
    if source < CONSTANT { mark(BY_PLACE, source); }
}

fn backwards(tape: vec2<u32>, waves: u32) {
    var end = tape.y;
    for (var left = waves; left > 0u; left--) {
        let start = cell(end - 1u).z >> 2u;
        let at = start + thread;
        if at < end && is_marked(BY_PLACE, at) {
            let code = instruction(tape.x + at);
            mark(BY_RANK, code.x >> 8u);
            mark_operand(code.y);
            mark_operand(code.z);
            mark_operand(code.w);
        }
        end = start;
        synchronise(tape.y);
    }
}

fn renumbered(tape: vec2<u32>, operand: u32) -> u32 {
    let source = operand_cell(operand).w;
    if source >= CONSTANT { return source; }
    if p.leaves == 0u { return marked_before(BY_PLACE, source); }
    return marked_before(BY_RANK, instruction(tape.x + source).x >> 8u);
}

fn write_survivors(tape: vec2<u32>, start: u32) {
    for (var at = thread; at < tape.y; at += THREADS) {
        if !is_marked(BY_PLACE, at) { continue; }
        let code = instruction(tape.x + at);
        let rank = marked_before(BY_RANK, code.x >> 8u);
        let operands = vec3(renumbered(tape, code.y), renumbered(tape, code.z), renumbered(tape, code.w));
        arena[start + select(rank, marked_before(BY_PLACE, at), p.leaves == 0u)] = vec4((code.x & 255u) | (rank << 8u), operands);
    }
}

// While registers are given out, a cell is (register, operands). Once an instruction is passed its register is
// free, and its cell joins a list through its second word. `free` holds that list's head and the registers made.
fn give_register(operand: u32, free: ptr<function, vec2<u32>>) {
    if operand >= CONSTANT { return; }
    let wanting = cell(operand);
    if wanting.x != NONE { return; }
    if (*free).x == NONE {
        set_cell(operand, vec4((*free).y, wanting.yzw));
        (*free).y++;
    } else {
        let head = cell((*free).x);
        set_cell(operand, vec4(head.x, wanting.yzw));
        (*free).x = head.y;
    }
}

fn register_of(operand: u32) -> u32 {
    if operand >= CONSTANT { return operand; }
    return cell(operand).x;
}

// Gives the number of registers, which is the most values live at once and so no more than the whole formula's.
fn allocate(start: u32, len: u32) -> u32 {
    storageBarrier();
    workgroupBarrier();
    for (var at = thread; at < len; at += THREADS) { set_cell(at, vec4(select(NONE, 0u, at == len - 1u), arena[start + at].yzw)); }
    synchronise(len);
    var free = vec2(NONE, 1u);
    if thread == 0u {
        for (var left = len; left > 0u; left--) {
            let passed = cell(left - 1u);
            set_cell(left - 1u, vec4(passed.x, free.x, 0u, 0u));
            free.x = left - 1u;
            give_register(passed.y, &free);
            give_register(passed.z, &free);
            give_register(passed.w, &free);
        }
    }
    synchronise(len);
    for (var at = thread; at < len; at += THREADS) {
        let code = arena[start + at];
        arena[start + at] = vec4((code.x & 255u) | (cell(at).x << 8u), register_of(code.y), register_of(code.z), register_of(code.w));
    }
    return from_first_thread(free).y;
}

// The start of `len` instructions of the arena, or `NONE`.
fn reserve(len: u32) -> u32 {
    var start = NONE;
    if thread == 0u {
        start = atomicAdd(&words[ARENA_USED], len);
        if start + len > p.arena_len {
            // Held at the arena's end, the count cannot wrap.
            atomicMin(&words[ARENA_USED], p.arena_len);
            start = NONE;
        }
    }
    return from_first_thread(vec2(start)).x;
}

fn prune(tape: vec2<u32>, corner: vec3<u32>) -> vec2<u32> {
    clear_marks(tape.y);
    let waves = forwards(tape, tile_box(corner));

    let result = cell(tape.y - 1u);
    let range = cell_interval(result);
    var verdict = vec2(NONE);
    if is_defined(range) & (range.high < 0.0) {
        verdict = INSIDE;
    } else if (range.low >= 0.0) | (result.w >= CONSTANT) {
        verdict = OUTSIDE;
    } else if thread == 0u {
        mark(BY_PLACE, result.w);
    }
    synchronise(tape.y);
    let decided = from_first_thread(verdict);
    if decided.y == 0u { return decided; }

    backwards(tape, waves);
    let len = count_marks(tape.y);
    let longer = select(whole_register_tape(), tape, p.leaves == 0u);
    // A small gain is not worth the space.
    let longer_len = longer.y & ~WIDE;
    if len >= longer_len - longer_len / 8u { return longer; }
    let start = reserve(len);
    if start == NONE { return longer; }

    write_survivors(tape, start);
    var wide = false;
    if p.leaves != 0u { wide = allocate(start, len) > REGISTERS; }
    return vec2(2u * p.root_len + start, len | select(0u, WIDE, wide));
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) index: u32,
) {
    let group = group_index(id, grid);
    thread = index;
    var longest = p.root_len;
    if thread == 0u {
        atomicStore(&first_blocked, NONE);
        if p.level > 0u { longest = atomicLoad(&words[LONGEST + p.level - 1u]); }
    }
    let groups = claim_memory(group, from_first_thread(vec2(longest)).x);
    if group >= groups { return; }

    let counts = tile_counts(p.shift);
    for (var tile = p.first + group; tile < p.end; tile += groups) {
        let corner = vec3(tile % counts.x, tile / counts.x % counts.y, tile / (counts.x * counts.y)) << vec3(p.shift);
        var parent = vec2(0u, p.root_len);
        if p.level > 0u { parent = tile_at(p.parent_table, p.parent_shift, corner); }
        var entry = from_first_thread(parent);
        if entry.y != 0u {
            let len = entry.y;
            entry = prune(entry, corner);
            synchronise(len);
        }
        if thread == 0u {
            tiles[p.table + tile] = entry;
            if entry.y >= WIDE { atomicStore(&words[ANY_WIDE], 1u); }
            if entry.y != 0u && p.leaves == 0u { atomicMax(&words[LONGEST + p.level], entry.y); }
        }
    }
}
