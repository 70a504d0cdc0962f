// The values in one cell of a grid, reduced to a form that merges.
{% include "viz/aggregate/rank.wgsl" %}

// `body` is a `Sum`, or for the reductions that pick one value, its rank. All zeros is an empty cell.
struct Cell { count: vec2<u32>, body: vec4<u32> }

fn body_of(s: Sum) -> vec4<u32> { return vec4(s.digits, u32(s.exponent)); }
fn sum_in(body: vec4<u32>) -> Sum { return Sum(body.xyz, i32(body.w)); }

fn cell_of(n: Number) -> Cell {
    if adds() { return Cell(vec2(1u, 0u), body_of(unpack(n))); }
    return Cell(vec2(1u, 0u), vec4(rank(n), 0u, 0u));
}

fn merge(a: Cell, b: Cell) -> Cell {
    let count = add64(a.count, b.count);
    if adds() { return Cell(count, body_of(plus(sum_in(a.body), sum_in(b.body)))); }
    return Cell(count, select(a.body, b.body, below(a.body.xy, b.body.xy)));
}

fn value_of(cell: Cell) -> Number {
    if is_zero(cell.count) { return MISSING; }
    if p.reduce == COUNT { return pack(of_whole(cell.count)); }
    if !adds() { return unrank(cell.body.xy); }
    let sum = pack(sum_in(cell.body));
    if p.reduce == SUM || !is_finite(sum) || all(cell.count == vec2(1u, 0u)) { return sum; }
    return quotient(sum_in(cell.body), cell.count);
}

// Merges `part` into cell `at` of the running grid, where `p.stage` says that there is one, and keeps the result there
// or as the cell's value. A grid of counts has no bodies.
fn deliver(at: u32, part: Cell) {
    var cell = part;
    let bodies = p.cells + 2u * at;
    if (p.stage & {{ RESUMES }}u) != 0u {
        var old = Cell(running[at], vec4(0u));
        if p.reduce != COUNT { old.body = vec4(running[bodies], running[bodies + 1u]); }
        cell = merge(old, cell);
    }
    if (p.stage & {{ FINISHES }}u) != 0u {
        values[at] = value_of(cell);
        return;
    }
    running[at] = cell.count;
    if p.reduce != COUNT {
        running[bodies] = cell.body.xy;
        running[bodies + 1u] = cell.body.zw;
    }
}
