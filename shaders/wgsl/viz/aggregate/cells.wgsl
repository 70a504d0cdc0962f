// Shrinks a matrix: each thread reduces one block of its cells. `starts` has the first column of each block and the
// end of the last, and then the same for rows.
//
// The binding may hold only a run of the matrix, in row-major order, and a dispatch takes only one window of each
// block, so that no thread runs for long.
{%- import "viz/common/column.wgsl" as read %}
{% include "viz/common/number.wgsl" %}
{% include "viz/common/elements.wgsl" %}
{% include "viz/aggregate/reduce.wgsl" %}
{% call read::column("data") %}{% endcall %}

const THREADS = 256u;

// Part `turn` of `from_..to`, in parts of `size`.
fn window(from_: u32, to: u32, turn: u32, size: u32) -> vec2<u32> {
    let start = from_ + min(turn * size, max(to, from_) - from_);
    return vec2(start, start + min(size, max(to, start) - start));
}

fn work(group: u32, thread: u32) {
    let at = p.first_block + group * THREADS + thread;
    if at >= p.end_block { return; }
    let across = at % p.across;
    let down = p.across + 1u + at / p.across;
    let rows = window(max(starts[down], p.first_row), min(starts[down + 1u], p.end_row), p.row_turn, p.window_rows);
    let columns = window(starts[across], starts[across + 1u], p.column_turn, p.window_columns);

    var cell = Cell(vec2(0u), vec4(0u));
    for (var row = rows.x; row < rows.y; row++) {
        let first = select(columns.x, max(columns.x, p.first_column), row == p.first_row);
        let end = select(columns.y, min(columns.y, p.end_column), row + 1u == p.end_row);
        let base = (row - p.first_row) * p.columns - p.first_column;
        for (var column = first; column < end; column++) {
            let n = data(base + column);
            if is_finite(n) { cell = merge(cell, cell_of(n)); }
        }
    }
    deliver(at, cell);
}

{% include "viz/common/entry.wgsl" %}
